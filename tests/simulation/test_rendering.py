import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.findings import Scale
from inspector.parts.template import Hole, Template
from inspector.simulation.rendering.panel import Decor, render_panel
from inspector.simulation.rendering.parts import Fault, random_part, with_fault

PART = Template(name="p", length_mm=90, width_mm=60, holes=[Hole(x_mm=20, y_mm=10, diameter_mm=8)])


def test_an_unturned_panel_has_its_origin_at_the_lower_left():
    scan = render_panel(PART, Scale(0.25, 0.5), 0)
    (rim,), origin = scan.rims, scan.corners_px[0]
    assert (rim.x_px - origin[0], rim.y_px - origin[1]) == pytest.approx((80, -20))
    assert (rim.width_px, rim.height_px) == (32, 16)


@settings(max_examples=15)
@given(st.integers(0, 99), st.integers(0, 3), st.floats(-5, 5), st.floats(0.16, 0.4))
def test_the_painted_face_lies_where_the_corners_say(seed, quarter_turns, skew_deg, x_mm):
    scale, blank = Scale(x_mm, 0.3), PART.model_copy(update={"holes": ()})
    pose = {"quarter_turns": quarter_turns, "skew_deg": skew_deg}
    scan = render_panel(blank, scale, seed, decor=Decor.WHITE, plain=True, **pose)
    face = (
        scan.pixels > (int(scan.pixels[:20].mean()) + np.median(scan.pixels[scan.pixels > 99])) / 2
    )
    assert face.sum() * scale.x * scale.y == pytest.approx(90 * 60, rel=0.01)
    assert np.argwhere(face).mean(0)[::-1] == pytest.approx(scan.corners_px.mean(0), abs=0.51)


def test_a_seed_gives_the_same_pixels():
    first, again, other = (render_panel(PART, Scale(0.3, 0.3), seed).pixels for seed in (4, 4, 5))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("fault", Fault)
def test_every_fault_changes_the_part(fault):
    rng = np.random.default_rng(0)
    part = random_part(rng)
    assert with_fault(part, fault, rng) != part
