import math

import numpy as np
import pytest
from rich.console import Console
from scipy.ndimage import gaussian_filter1d

from inspector.commissioning.display import draw_profile
from inspector.commissioning.profile import Profile

STRIPES = np.where(np.arange(1800) // 60 % 2, 200.0, 30.0)


def rows(levels):
    noise = np.random.default_rng(0).normal(0, 2, (64, len(levels)))
    return np.clip(np.rint(levels + noise), 0, 255).astype(np.uint8)


def drawn(levels, width=65):
    console = Console(width=width)
    with console.capture() as screen:
        console.print(draw_profile(Profile.of(rows(levels)), width, "[sensor]"))
    return screen.get()


@pytest.mark.parametrize("sigma_px", [1, 2, 5])
@pytest.mark.parametrize("exposure", [0.4, 1.2])
def test_the_edge_width_is_that_of_the_blur_at_any_exposure(sigma_px, exposure):
    profile = Profile.of(rows(gaussian_filter1d(STRIPES, sigma_px) * exposure))
    expected = pytest.approx(sigma_px * math.sqrt(2 * math.pi), rel=0.1)
    assert [zone.edge_px for zone in profile.zones] == [expected] * 3
    assert [zone.level for zone in profile.zones] == [pytest.approx(200 * exposure, abs=2)] * 3


def test_a_tilted_camera_shows_as_one_soft_end():
    levels = np.concatenate([STRIPES[:1200], gaussian_filter1d(STRIPES[1200:], 3)])
    widths = [zone.edge_px for zone in Profile.of(rows(levels)).zones]
    assert widths == pytest.approx([1, 1, 7.5], rel=0.1)


@pytest.mark.parametrize("levels", [np.zeros(16), np.full(900, 300), np.linspace(20, 220, 900)])
def test_neither_noise_nor_fall_off_is_an_edge(levels):
    assert [zone.edge_px for zone in Profile.of(rows(levels)).zones] == [None] * 3


def test_saturation_is_counted_and_named():
    assert Profile.of(rows(STRIPES * 2)).saturated == 0.5
    assert "50.0% saturated: too bright" in drawn(STRIPES * 2)
    assert "dark; add light" in drawn(STRIPES / 2)
    assert "0.0% saturated: well exposed" in drawn(STRIPES)


def test_the_chart_shows_one_dirty_column():
    levels = np.full(6000, 200.0)
    levels[3050] = 100
    screen = drawn(levels)
    assert f" 170 {'█' * 30}░{'█' * 29}\n" in screen
    assert "[sensor]" in screen
