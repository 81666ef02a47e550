import numpy as np
import pytest

from inspector.vision.boxes import Boxes
from inspector.vision.stitching import one_kind_each, stitch

UPPER, LOWER, THIRD = [0, 0, 1000, 550], [0, 450, 1000, 1050], [0, 950, 1000, 1500]
KNOT, CRACK = 0, 1
STREAK_LENGTHS_PX = np.array([[np.inf, np.inf], [200, 200]])


def boxes(*rows):
    xyxy, scores, classes, windows = zip(*rows, strict=True)
    return Boxes(
        np.array(xyxy, float), np.array(scores), np.array(classes), np.array(windows, float)
    )


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        pytest.param(
            [([100, 480, 140, 520], 0.9, KNOT, UPPER), ([98, 478, 143, 523], 0.8, KNOT, LOWER)],
            [[100, 480, 140, 520]],
            id="seen whole twice: the better box",
        ),
        pytest.param(
            [([100, 420, 240, 552], 0.7, KNOT, UPPER), ([100, 450, 240, 600], 0.8, KNOT, LOWER)],
            [[100, 420, 240, 600]],
            id="cut in both strips: the union",
        ),
        pytest.param(
            [
                ([100, 400, 110, 550], 0.9, CRACK, UPPER),
                ([101, 960, 111, 1100], 0.8, CRACK, THIRD),
                ([100, 450, 112, 1050], 0.4, CRACK, LOWER),
            ],
            [[100, 400, 112, 1100]],
            id="a crack over three strips",
        ),
        pytest.param(
            [([100, 10, 110, 230], 0.9, CRACK, UPPER), ([102, 225, 112, 330], 0.5, CRACK, UPPER)],
            [[100, 10, 112, 330]],
            id="a crack longer than the detector's reach",
        ),
        pytest.param(
            [([100, 10, 110, 230], 0.9, CRACK, UPPER), ([102, 225, 112, 330], 0.05, CRACK, UPPER)],
            [[100, 10, 110, 230], [102, 225, 112, 330]],
            id="a faint box lends no extent",
        ),
        pytest.param(
            [([100, 10, 110, 230], 0.9, CRACK, UPPER), ([115, 10, 125, 230], 0.8, CRACK, UPPER)],
            [[100, 10, 110, 230], [115, 10, 125, 230]],
            id="cracks side by side",
        ),
        pytest.param(
            [([100, 480, 140, 520], 0.9, KNOT, UPPER), ([138, 480, 180, 520], 0.8, KNOT, LOWER)],
            [[100, 480, 140, 520], [138, 480, 180, 520]],
            id="neighbouring knots",
        ),
    ],
)
def test_stitching(pieces, expected):
    assert stitch(boxes(*pieces), 0.2, STREAK_LENGTHS_PX).xyxy.tolist() == expected


def test_a_defect_keeps_the_kind_that_is_furthest_above_its_threshold():
    both = boxes(([0, 0, 40, 40], 0.7, 0, UPPER), ([1, 1, 41, 41], 0.5, 1, UPPER))
    assert one_kind_each(both, both.scores / [0.6, 0.3]).classes.tolist() == [1]
