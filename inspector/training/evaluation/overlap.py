"""How well masks agree, pixel by pixel."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from inspector.training.evaluation.baselines import Mask


class Counts(NamedTuple):
    both: int
    labelled: int
    found: int
    pixels: int


@dataclass(frozen=True, slots=True)
class Overlap:
    accuracy: float
    recall: float
    precision: float
    iou: float
    dice: float


@dataclass(frozen=True, slots=True)
class PixelScores:
    pooled: Overlap
    """Over all the pixels of all the images."""
    per_image: Overlap
    """The mean over the images that show a hole."""


def count(labelled: Mask, found: Mask) -> Counts:
    both, marked, claimed = (int(np.count_nonzero(m)) for m in (labelled & found, labelled, found))
    return Counts(both, marked, claimed, labelled.size)


def pixel_scores(counts: Sequence[Counts]) -> PixelScores:
    """At least one image must show a hole."""
    each = [astuple(_overlap(image)) for image in counts if image.labelled]
    pooled = _overlap(Counts(*map(sum, zip(*counts, strict=True))))
    return PixelScores(pooled, Overlap(*np.mean(each, 0).tolist()))


def _overlap(counts: Counts) -> Overlap:
    both, labelled, found, pixels = counts
    either = labelled + found - both
    return Overlap(
        accuracy=1 - (either - both) / pixels,
        recall=both / labelled,
        precision=both / max(found, 1),
        iou=both / either,
        dice=2 * both / (labelled + found),
    )
