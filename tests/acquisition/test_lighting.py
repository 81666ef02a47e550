from functools import cache

import numpy as np
import pytest

from inspector.acquisition.lighting import dark_streak, lamp_failed
from inspector.findings import Scale
from inspector.parts.template import Material
from inspector.simulation.rendering.panel import Decor, render_panel
from inspector.simulation.rendering.parts import random_part

SEEDS = range(16)


@cache
def scan(seed):
    """With rails, shadows, side faces and belts of 4 to 45 gray levels."""
    part = random_part(np.random.default_rng(seed), 300, 200, 6, Material.LAMINATE, "part")
    decor = list(Decor)[seed % len(Decor)]
    return render_panel(
        part, Scale(0.6, 0.6), seed, quarter_turns=1, skew_deg=seed % 3, decor=decor, margin_mm=25
    ).pixels


@pytest.mark.parametrize("seed", SEEDS)
def test_a_sound_scan_is_left_alone(seed):
    assert not lamp_failed(scan(seed))
    assert dark_streak(scan(seed)) is None


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rows", [slice(None), slice(300, None), slice(200, 240)], ids=str)
def test_a_lamp_that_is_off_fails_or_flickers(seed, rows):
    pixels = scan(seed).copy()
    pixels[rows] = 1
    assert lamp_failed(pixels)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_streak_is_found_where_it_is(seed):
    pixels = scan(seed).copy()
    pixels[:, 200:206] //= 3
    assert dark_streak(pixels) in range(200, 206)


def test_a_seam_in_the_belt_is_no_streak():
    pixels = np.full((400, 300), 40, np.uint8)
    pixels[:, 20:24] = pixels[:, 150:154] = 5
    pixels[30:-30, 50:250] = 180
    assert dark_streak(pixels) is None
