"""The lamp, the window and the lens, as the pipeline judges them in any scan."""

from functools import cache

import cv2
import numpy as np
import pytest

from inspector.alarms import Alarms
from inspector.findings import Scale
from inspector.parts.template import Material
from inspector.simulation.rendering.panel import Decor, render_panel
from inspector.simulation.rendering.parts import random_part
from inspector.station.picture_alarms import CLEAN_SCANS_TO_CLEAR, PictureAlarms
from inspector.vision.quality import Specks
from tests.inspection.scenes import Scene, inspector_at
from tests.judgement.panels import causes, part

SCALE = Scale(0.4, 0.4)
every_seed = pytest.mark.parametrize("seed", range(8))


@cache
def rendered(seed):
    """With rails, shadows, side faces and belts of 4 to 45 gray levels."""
    decor = list(Decor)[seed % len(Decor)]
    material = Material.SOLID_WOOD if decor is Decor.WOOD else Material.LAMINATE
    template = random_part(np.random.default_rng(seed), 200, 140, 4, material)
    scan = render_panel(template, SCALE, seed, quarter_turns=1, skew_deg=seed % 3, decor=decor)
    return template, scan.pixels


@pytest.fixture
def inspect(vision):
    return lambda seed, pixels: inspector_at(vision, SCALE).inspect(pixels, rendered(seed)[0])


def shaded(seed, columns, gain):
    pixels = rendered(seed)[1].copy()
    pixels[:, columns] = np.rint(pixels[:, columns] * gain)
    return pixels


@every_seed
def test_a_sound_scan_is_left_alone(inspect, seed):
    result = inspect(seed, rendered(seed)[1])
    assert (result.reasons, result.specks_px) == ((), ())


@every_seed
@pytest.mark.parametrize("rows", [slice(None), slice(300, None), slice(200, 240)], ids=str)
def test_a_lamp_that_is_off_fails_or_flickers(inspect, seed, rows):
    pixels = rendered(seed)[1].copy()
    pixels[rows] = 1
    assert causes(inspect(seed, pixels)) == {"bad_exposure"}


@every_seed
@pytest.mark.parametrize("width_px", [4, 40])
def test_dirt_that_blinds_columns_is_found_where_it_is(inspect, seed, width_px):
    (reason,) = inspect(seed, shaded(seed, slice(200, 200 + width_px), 0.1)).reasons
    assert reason.code == "dirty_window"
    assert reason.message.endswith("from pixel 200")


@every_seed
def test_a_speck_is_taken_out_and_reported(inspect, seed):
    result = inspect(seed, shaded(seed, slice(220, 223), 0.55))
    assert (result.reasons, result.defects, result.specks_px) == ((), (), (221,))


@pytest.mark.parametrize("seed", range(20))
def test_a_line_along_the_whole_panel_is_not_wiped_out_as_a_speck(seed):
    scene = Scene(belt=8).panel((160, 280), 180)
    for x_mm in (-50, -10, 30):
        scene.paint(x_mm, -140, x_mm + 1.6, 140, 110)
    assert Specks.of(scene.scan(noise=2, seed=seed), scene.scale).middles_px() == ()


def test_neither_a_stripe_of_the_belt_nor_a_cut_along_the_whole_panel_is_dirt(vision):
    scene = Scene(belt=40).rail(-110, -108, 5).rail(10, 12, 5).panel((160, 200), 180)
    pixels = scene.paint(-40, -100, -38, 100, 60).scan()
    assert Specks.of(pixels, scene.scale).middles_px() == ()
    result = inspector_at(vision, scene.scale).inspect(
        pixels, part([], length_mm=200, width_mm=160)
    )
    assert result.verdict == "fail"


@every_seed
def test_blur_is_measured_and_too_much_is_refused(inspect, vision, seed):
    def blurred(sigma_mm):
        soft = cv2.GaussianBlur(rendered(seed)[1].astype("f4"), (0, 0), sigma_mm / SCALE.x)
        return cv2.convertScaleAbs(soft + np.random.default_rng(0).normal(0, 1.5, soft.shape))

    view = inspector_at(vision, SCALE).view(blurred(0.4), surface=False)
    assert view.blur_mm == pytest.approx(0.5, abs=0.15)
    assert causes(inspect(seed, blurred(1.4))) == {"out_of_focus"}


@pytest.mark.parametrize(("gain", "code"), [(0.55, "camera.speck"), (0.05, "camera.dirty_window")])
def test_maintenance_is_called_until_the_window_is_clean(inspect, gain, code):
    alarms = Alarms()
    watch = PictureAlarms(alarms)
    watch.observe(inspect(0, shaded(0, slice(220, 224), gain)))
    clean = inspect(0, rendered(0)[1])
    for _ in range(CLEAN_SCANS_TO_CLEAR):
        assert [(alarm.code, alarm.blocking) for alarm in alarms.active()] == [(code, False)]
        watch.observe(clean)
    assert not alarms.active()
