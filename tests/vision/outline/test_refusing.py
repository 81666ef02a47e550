import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.errors import NotInspectableError
from inspector.findings import Scale
from inspector.reasons import Cause
from inspector.vision.outline import find_outline
from tests.vision.outline.scenes import FAR, Scene


def refusal(scene, **scanning):
    with pytest.raises(NotInspectableError) as caught:
        find_outline(scene.scan(**scanning), scene.scale)
    return caught.value.reason


@pytest.mark.parametrize("noise", [0, 2, 10])
def test_empty_belt_with_rails_and_dirt(noise):
    scene = Scene(belt=40).rail(-100, -88, 150).rail(60, 110, 8).paint(5, 5, 17, 12, 200)
    assert refusal(scene, noise=noise).code is Cause.NO_PANEL


@pytest.mark.parametrize(
    ("face", "belt", "word"),
    [(0, 0, "black"), (8, 1, "black"), (300, 60, "blown out"), (300, 300, "blown out")],
)
def test_black_or_blown_out(face, belt, word):
    reason = refusal(Scene(belt=belt).panel((160, 200), face), noise=1)
    assert reason.code is Cause.BAD_EXPOSURE
    assert word in reason.message


@pytest.mark.parametrize("skew", [0, 4])
@pytest.mark.parametrize("centre", [(51, 0), (-90, 0), (0, 55), (0, -120), (70, 70), (-55, 60)])
def test_panel_over_a_border(centre, skew):
    assert refusal(Scene().place(skew, centre).panel((160, 200), 170)).code is Cause.PANEL_CUT


def test_only_a_corner_over_the_border():
    assert refusal(Scene().place(5, (43, 0)).panel((160, 200), 170)).code is Cause.PANEL_CUT


@pytest.mark.parametrize("centre", [(0, 70), (70, 70)])
def test_groove_does_not_close_a_cut_panel(centre):
    scene = Scene().place(0, centre).panel((160, 200), 170).paint(-80, 50, 80, 58, 25)
    assert refusal(scene).code is Cause.PANEL_CUT


@pytest.mark.parametrize(
    ("size", "centre", "skew", "gray"),
    [
        ((160, 100), (0, 46), 0, 170),
        ((160, 100), (0, 80), 0, 170),
        ((90, 70), (40, 80), -5, 70),
        ((120, 200), (0, 235), 0, 170),
        ((200, 200), (170, 190), 0, 170),
    ],
    ids=["close behind", "behind", "unlike", "a sliver", "a corner"],
)
def test_second_panel(size, centre, skew, gray):
    scene = Scene().place(0, (0, -65)).panel((160, 110), 170)
    assert refusal(scene.place(skew, centre).panel(size, gray)).code is Cause.SEVERAL_PANELS


def test_side_that_does_not_show():
    scene = Scene().rail(-FAR, -60, 170).panel((160, 200), 170)
    with pytest.raises(NotInspectableError):
        find_outline(scene.scan(), scene.scale)


def test_panel_that_is_no_rectangle():
    scene = Scene().panel((160, 200), 170).place(4).paint(70, -FAR, FAR, FAR, 25)
    assert refusal(scene).code is Cause.NO_OUTLINE


def test_panel_fed_far_askew():
    scene = Scene().place(20).panel((120, 160), 170)
    assert refusal(scene).code in {Cause.NO_OUTLINE, Cause.NO_PANEL}


@given(
    shape=st.tuples(st.integers(1, 400), st.integers(1, 400)),
    scale=st.tuples(st.floats(0.05, 3), st.floats(0.05, 3)),
    block=st.tuples(st.integers(1, 150), st.integers(1, 150)),
    seed=st.integers(0, 1000),
)
@pytest.mark.filterwarnings("error")
def test_any_picture_gives_an_outline_inside_it_or_a_reason(shape, scale, block, seed):
    grays = np.random.default_rng(seed).integers(0, 240, shape, np.uint8)
    pixels = grays[np.arange(shape[0])[:, None] // block[0], np.arange(shape[1]) // block[1]]
    with contextlib.suppress(NotInspectableError):
        corners = find_outline(pixels, Scale(*scale)).corners_px
        assert (corners >= 0).all()
        assert (corners < shape[::-1]).all()


@pytest.mark.parametrize("stripe", [(-200, 20, 200, 28), (20, -200, 28, 200)])
@pytest.mark.parametrize(("gray", "word"), [(0, "black"), (300, "blown out")])
def test_a_blind_stripe_over_panel_and_belt(stripe, gray, word):
    reason = refusal(Scene(belt=40).panel((160, 200), 170).paint(*stripe, gray), noise=1)
    assert reason.code is Cause.BAD_EXPOSURE
    assert word in reason.message
