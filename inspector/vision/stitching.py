"""Joining what neighbouring strips and tiles saw of one defect."""

import numpy as np

from inspector.findings import Floats
from inspector.vision.boxes import Boxes, area, common, iou

_BORDER_PX = 12.0
"""A box that ends this near its window's border may go on beyond it."""


def stitch(boxes: Boxes, sure: float, streak_length_px: Floats) -> Boxes:
    """One box for each defect, best first.

    A box lends its extent to another only with a score of `sure` or more. Two boxes of a
    class that meet end to end are one streak if the longer is `streak_length_px` (classes x 2)
    long: a detector cannot see both ends of a longer one.
    """
    boxes = boxes[np.argsort(-boxes.scores, kind="stable")]
    xyxy = common(boxes.xyxy, boxes.windows)
    owner = np.arange(len(boxes))
    whole = xyxy.copy()

    def root(index: int) -> int:
        while owner[index] != index:
            index = owner[index]
        return index

    strong = boxes.scores >= sure
    for one in range(len(boxes)):
        near = np.flatnonzero(
            (boxes.classes[:one] == boxes.classes[one])
            & (xyxy[:one, :2] < xyxy[one, 2:] + _BORDER_PX).all(1)
            & (xyxy[:one, 2:] > xyxy[one, :2] - _BORDER_PX).all(1)
        )
        for other in near.tolist():
            pair, windows = xyxy[[other, one]], boxes.windows[[other, one]]
            streak = strong[one] and _end_to_end(pair, streak_length_px[boxes.classes[one]])
            if streak or _seen_twice(pair, windows):
                kept, gone = sorted((root(other), root(one)))
                owner[gone] = kept
                if strong[one] and (streak or _is_cut(pair, windows)):
                    whole[kept, :2] = np.minimum(whole[kept, :2], whole[gone, :2])
                    whole[kept, 2:] = np.maximum(whole[kept, 2:], whole[gone, 2:])
                if not strong[one]:  # a faint box must not bridge two defects
                    break
    kept_boxes = owner == np.arange(len(boxes))
    return Boxes(whole, boxes.scores, boxes.classes, boxes.windows)[kept_boxes]


def _seen_twice(pair: Floats, windows: Floats) -> bool:
    """Whether two windows agree on the ground that they share."""
    if (windows[0] == windows[1]).all():
        return False
    first, second = common(pair, common(windows[0], windows[1]))
    return bool(area(common(first, second)) > 0.4 * min(area(first), area(second)))


def _is_cut(pair: Floats, windows: Floats) -> bool:
    """Whether the better box ends at a border that the other window sees past."""
    outward = np.array([-1, -1, 1, 1])
    at_border = (windows[0] - pair[0]) * outward < _BORDER_PX
    beyond = (pair[1] - windows[0]) * outward > 0
    return bool(at_border.any() or beyond.any())


def _end_to_end(pair: Floats, streak_length_px: Floats) -> bool:
    sizes = pair[:, 2:] - pair[:, :2]
    shared = np.diff(common(pair[0], pair[1]).reshape(2, 2), axis=0)[0]
    long_enough = sizes.max(0) >= streak_length_px
    in_line = (shared > 0.3 * sizes.min(0))[::-1]
    return bool((long_enough & in_line).any())


def one_kind_each(boxes: Boxes, margins: Floats) -> Boxes:
    """Where several classes claim one defect, the one furthest above its threshold keeps it."""
    boxes = boxes[np.argsort(-margins, kind="stable")]
    kept = np.ones(len(boxes), bool)
    for index in range(len(boxes)):
        if kept[index]:
            kept[index + 1 :] &= iou(boxes.xyxy[index], boxes.xyxy[index + 1 :]) < 0.6
    return boxes[kept]
