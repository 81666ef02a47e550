"""The defect model against labelled images."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from inspector.findings import Defect, DefectKind
from inspector.training.evaluation.precision import PUBLISHED_KINDS, PerImage, rank
from inspector.training.evaluation.rates import (
    Outcomes,
    Rates,
    length_mm,
    past_limits,
    rates,
    ratio,
    serious_labels,
)
from inspector.training.evaluation.report import Curve, Mistake, Report, Table, shown
from inspector.training.samples import Sample
from inspector.vision.boxes import iou
from inspector.vision.engine import Vision

_RANKED_FROM_SCORE = 0.01
_FOUND_IOU = 0.1


@dataclass(frozen=True, slots=True)
class ClassScores:
    labels: int
    ap50: float | None
    threshold: float | None
    """None if the model does not know the kind. The rest holds at this threshold."""
    reported: int
    recall: float | None
    precision: float | None


def evaluate_defects(
    vision: Vision, images: Iterable[Sample], min_scores: Mapping[DefectKind, float]
) -> Report:
    """`min_scores` are a station's own, in place of the model's thresholds."""
    thresholds = {kind: min_scores.get(kind, own) for kind, own in vision.thresholds.items()}
    samples, ranked, working = [], list[list[Defect]](), list[list[Defect]]()
    for sample in images:
        samples.append(sample)
        # Thresholds change what is stitched, so the station's findings take a run of their own.
        for findings, floor in ((ranked, _RANKED_FROM_SCORE), (working, None)):
            survey = vision.survey(
                sample.scale, holes=False, thresholds=thresholds, min_score=floor
            )
            findings.append(survey.finish(sample.pixels)[1])
    return score_defects(samples, ranked, working, thresholds)


def score_defects(
    samples: Sequence[Sample],
    ranked: PerImage,
    working: PerImage,
    thresholds: Mapping[DefectKind, float],
) -> Report:
    """`ranked` holds each image's findings down to a low score, `working` those reported."""
    labels = [sample.defects for sample in samples]
    rankings, at_work = rank(labels, ranked), rank(labels, working)
    reported = Counter(defect.kind for found in working for defect in found)
    classes = {}
    for kind in DefectKind:
        if kind in rankings or kind in reported:
            count, matched = (
                (at_work[kind].labels, at_work[kind].matched) if kind in at_work else (0, 0)
            )
            classes[kind] = ClassScores(
                count,
                rankings[kind].average_precision if count else None,
                thresholds.get(kind),
                reported[kind],
                ratio(matched, count),
                ratio(matched, reported[kind]),
            )
    averages = {kind: ranking.average_precision for kind, ranking in rankings.items()}
    published = [averages[kind] for kind in sorted(PUBLISHED_KINDS & averages.keys())]
    mean = ratio(sum(averages.values()), len(averages))
    seven = sum(published) / len(published) if len(published) == len(PUBLISHED_KINDS) else None
    costs = rates(samples, working)
    means = [("the seven published classes", seven), ("all labelled classes", mean)]
    return Report(
        figures={
            "map50": mean,
            "map50_seven": seven,
            "classes": {kind: asdict(scores) for kind, scores in classes.items()},
            **asdict(costs),
        },
        tables={
            "Classes": [_class_row(kind, scores) for kind, scores in classes.items()],
            "Mean AP50": [{"over": over, "mAP50": shown(value)} for over, value in means],
            **_rate_tables(costs),
        },
        curves=[
            Curve(
                f"{kind}: AP50 {ranking.average_precision:.3f}",
                np.column_stack([np.linspace(0, 1, len(ranking.precisions)), ranking.precisions]),
                _working_point(classes[kind]),
            )
            for kind, ranking in rankings.items()
        ],
        galleries=_mistakes(samples, working),
    )


def _working_point(scores: ClassScores) -> tuple[float, float] | None:
    if scores.recall is None or scores.precision is None:
        return None
    return scores.recall, scores.precision


def _class_row(kind: DefectKind, scores: ClassScores) -> dict[str, str]:
    return {
        "class": kind,
        "labels": str(scores.labels),
        "AP50": shown(scores.ap50),
        "threshold": shown(scores.threshold, ".2f"),
        "reported": str(scores.reported),
        "recall": shown(scores.recall),
        "precision": shown(scores.precision),
    }


def _rate_tables(costs: Rates) -> dict[str, Table]:
    groups: dict[str, Outcomes] = {
        "any serious defect": costs.serious,
        **{f"serious {kind}": group for kind, group in costs.serious_by_kind.items()},
        "no label (clean)": costs.clean,
    }
    per_m2 = [
        ("serious images not flagged", costs.area_m2, costs.escapes_per_m2),
        ("serious images not rejected", costs.area_m2, costs.wrong_passes_per_m2),
        ("flags on clean wood", costs.clean_area_m2, costs.false_flags_per_m2),
        ("rejecting flags on clean wood", costs.clean_area_m2, costs.false_rejects_per_m2),
    ]
    return {
        "Images, at the working thresholds and the default limits": [
            {
                "images with": name,
                "count": str(group.images),
                "flagged": f"{group.flagged} ({shown(group.flagged_share, '.1%')})",
                "rejected": f"{group.rejected} ({shown(group.rejected_share, '.1%')})",
            }
            for name, group in groups.items()
            if group.images
        ],
        "Mistakes per square metre": [
            {"mistake": name, "over m²": f"{area:.2f}", "per m²": shown(rate, ".2f")}
            for name, area, rate in per_m2
        ],
    }


def _mistakes(samples: Sequence[Sample], working: PerImage) -> dict[str, list[Mistake]]:
    escapes, false_flags, missed = [], [], []
    for sample, found in zip(samples, working, strict=True):
        rejected = past_limits(found, sample) > 0
        passed = [] if rejected else serious_labels(sample)
        boxes = np.reshape([defect.box_px for defect in found], (-1, 4))
        for label in sample.defects:
            size_mm = length_mm(label, sample)
            caption = f"{label.kind} of {size_mm:.0f} mm"
            mistake = Mistake(caption, size_mm, sample, label, sample.defects, found)
            if label in passed:
                escapes.append(mistake)
            elif not (iou(np.array(label.box_px), boxes) >= _FOUND_IOU).any():
                missed.append(mistake)
        for defect in () if sample.defects else found:
            rejects = past_limits([defect], sample)
            caption = f"{defect.kind} at {defect.score:.2f}{', rejected' if rejects else ''}"
            false_flags.append(Mistake(caption, rejects + defect.score, sample, defect, (), found))
    return {
        "Serious defects in images that pass": escapes,
        "Flags on clean wood": false_flags,
        "Other labels that nothing was reported on": missed,
    }
