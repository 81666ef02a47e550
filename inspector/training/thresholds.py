"""Choosing each defect kind's working threshold on validation images, for the verdicts."""

from collections.abc import Sequence

import numpy as np

from inspector.findings import DefectKind, Floats
from inspector.training.samples import Sample
from inspector.vision.boxes import iou
from inspector.vision.defects import find_candidates
from inspector.vision.network import Network

CLEAN_FLAGGED = 0.03
"""The share of clean images on which anything at all may be reported."""
_SERIOUS = {
    DefectKind.CRACK,
    DefectKind.KNOT_WITH_CRACK,
    DefectKind.KNOT_MISSING,
    DefectKind.DEAD_KNOT,
    DefectKind.DECAY,
    DefectKind.PINHOLE,
}
_SERIOUS_WEIGHT = 8.0
_FEWEST_LABELS = 30
_ASSUMED_SCORES = np.linspace(0.5, 0.95, _FEWEST_LABELS).tolist()
"""For a kind with too few labels, which it would otherwise seem to cost nothing to silence."""
_GRID = np.arange(0.2, 0.96, 0.01).round(2)


def choose_thresholds(network: Network, validation: Sequence[Sample]) -> tuple[float, ...]:
    """In the order of the network's classes. A kind with too few labels starts from its own."""
    kinds = [DefectKind(name) for name in network.description.classes]
    # For each kind: the score at which each label is found, and that of each false box.
    found: list[list[float]] = [[] for _ in kinds]
    false: list[list[float]] = [[] for _ in kinds]
    clean_peaks = []
    for sample in validation:
        candidates = find_candidates(network, sample.pixels, sample.scale, float(_GRID[0]))
        peaks = []
        for index, kind in enumerate(kinds):
            ours = [defect for defect in candidates if defect.kind == kind]
            scores = np.array([defect.score for defect in ours])
            boxes = np.reshape([defect.box_px for defect in ours], (-1, 1, 4))
            labels = sample.defect_boxes()[[defect.kind == kind for defect in sample.defects]]
            hits = iou(boxes, labels) > 0.2  # a verdict needs no tight box
            found[index] += (hits * scores[:, None]).max(0, initial=0).tolist()
            false[index] += scores[~hits.any(1)].tolist()
            peaks.append(scores.max(initial=0))
        if not sample.defects:
            clean_peaks.append(peaks)

    weights = np.array([_SERIOUS_WEIGHT if kind in _SERIOUS else 1.0 for kind in kinds])
    thresholds = np.array(network.description.thresholds)
    for index, kind in enumerate(kinds):
        if len(found[index]) >= _FEWEST_LABELS:
            beta = 1.5 if kind in _SERIOUS else 1
            thresholds[index] = _balanced(found[index], false[index], beta)
        else:
            found[index] = _ASSUMED_SCORES
    peaks_of_clean = np.reshape(clean_peaks, (-1, len(kinds)))
    return tuple(quieten(thresholds, peaks_of_clean, found, weights).round(2).tolist())


def _balanced(found: list[float], false: list[float], beta: float) -> float:
    """The threshold with the best F score, in which a miss counts beta squared false boxes."""
    hits, alarms = ((np.array(scores)[:, None] >= _GRID).sum(0) for scores in (found, false))
    quality = hits / (beta**2 * len(found) + hits + alarms)
    # The peak is flat, and its upper end rejects far fewer good panels.
    return float(_GRID[quality >= 0.97 * quality.max()].max())


def quieten(
    thresholds: Floats, clean_peaks: Floats, found: Sequence[Sequence[float]], weights: Floats
) -> Floats:
    """Raise thresholds until few clean images are flagged, at the least loss of recall."""

    def recall(levels: Floats) -> float:
        shares = [np.greater_equal(s, level).mean() for s, level in zip(found, levels, strict=True)]
        return float(weights @ shares)

    while len(flagged := clean_peaks[(clean_peaks >= thresholds).any(1)]) > int(
        CLEAN_FLAGGED * len(clean_peaks)
    ):
        raised = np.where(flagged >= thresholds, np.ceil(flagged * 100 + 0.5) / 100, thresholds)
        thresholds = max(raised, key=recall)
    return np.minimum(thresholds, 0.99)
