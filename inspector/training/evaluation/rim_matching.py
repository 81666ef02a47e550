"""Which reported rim belongs to which labelled hole, and how far apart they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inspector.findings import DefectKind, Floats, Rim
from inspector.training.evaluation.report import box_of
from inspector.training.samples import Sample
from inspector.vision.boxes import iou

_SAME_HOLE_IOU = 0.3


@dataclass(frozen=True, slots=True)
class Pair:
    label: Rim
    found: Rim
    exact: bool
    """Whether the label is good enough to measure against."""

    def errors(self, unit: Sequence[float]) -> tuple[float, float]:
        """The distance of the centres, and the excess of the mean diameter."""
        label, found = self.label, self.found
        shift = np.multiply((found.x_px - label.x_px, found.y_px - label.y_px), unit)
        growth = (found.width_px - label.width_px, found.height_px - label.height_px)
        return float(np.hypot(*shift)), float(np.multiply(growth, unit).mean())


@dataclass(frozen=True, slots=True)
class Matching:
    """A hole that the image's border cuts is neither found, missed nor false."""

    sample: Sample
    rims: Sequence[Rim]
    pairs: list[Pair]
    missed: list[Rim]
    false: list[Rim]
    in_missing_knots: list[Rim]
    """These are holes, if not drilled ones, so they do not count as false."""


def match_rims(sample: Sample, rims: Sequence[Rim]) -> Matching:
    ious = iou(_visible_boxes(sample.rims, sample)[:, None], _visible_boxes(rims, sample))
    # The label of a cut hole is a guess, which any overlap satisfies.
    least = [1e-9 if i in sample.partial_rims else _SAME_HOLE_IOU for i in range(len(ious))]
    close = np.argwhere(ious >= np.reshape(least, (-1, 1)))
    partners: dict[int, int] = {}
    free = dict(enumerate(rims))
    for label, found in close[np.argsort(-ious[tuple(close.T)], kind="stable")].tolist():
        if label not in partners and found in free:
            del free[found]
            partners[label] = found
    whole = [(i, rim) for i, rim in enumerate(sample.rims) if i not in sample.partial_rims]
    knots = [d.box_px for d in sample.defects if d.kind is DefectKind.KNOT_MISSING]
    excused = [
        rim
        for rim in free.values()
        if any(
            x0 <= rim.x_px + 0.5 <= x1 and y0 <= rim.y_px + 0.5 <= y1 for x0, y0, x1, y1 in knots
        )
    ]
    return Matching(
        sample,
        rims,
        pairs=[
            Pair(rim, rims[partners[i]], exact=i not in sample.unsure_rims)
            for i, rim in whole
            if i in partners
        ],
        missed=[rim for i, rim in whole if i not in partners],
        false=[rim for rim in free.values() if rim not in excused],
        in_missing_knots=excused,
    )


def _visible_boxes(rims: Sequence[Rim], sample: Sample) -> Floats:
    boxes = np.array([box_of(rim) for rim in rims], float).reshape(-1, 4)
    return np.asarray(np.clip(boxes, 0, np.tile(sample.pixels.shape[::-1], 2)))
