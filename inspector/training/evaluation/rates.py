"""Escapes and false rejects: what a mill pays for. Pure functions of labels and findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inspector.findings import Defect, DefectKind
from inspector.judgement.grading import DEFAULT_LIMITS, Limit, grade
from inspector.training.samples import Sample

SERIOUS_OVER_MM = {DefectKind.CRACK: 0.0, DefectKind.KNOT_MISSING: 0.0, DefectKind.DEAD_KNOT: 10.0}
"""By the longer side of the label's box."""
Limits = Mapping[DefectKind, Limit]


@dataclass(frozen=True, slots=True)
class Outcomes:
    """Of a group of images. A share is None if the group is empty."""

    images: int
    flagged: int
    """Images in which any defect was reported."""
    rejected: int
    """Images that the limits fail."""
    flagged_share: float | None
    rejected_share: float | None


@dataclass(frozen=True, slots=True)
class Rates:
    serious: Outcomes
    clean: Outcomes
    serious_by_kind: dict[DefectKind, Outcomes]
    area_m2: float
    clean_area_m2: float
    escapes_per_m2: float | None
    """Images with a serious defect that were not flagged, over the area of all images."""
    wrong_passes_per_m2: float | None
    """Likewise, those that were not rejected."""
    false_flags_per_m2: float | None
    """Defects reported in clean images, over the area of those images."""
    false_rejects_per_m2: float | None
    """Likewise, those past their limits."""


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def area_m2(sample: Sample) -> float:
    return sample.pixels.size * sample.scale.x * sample.scale.y / 1e6


def length_mm(label: Defect, sample: Sample) -> float:
    x0, y0, x1, y1 = label.box_px
    return max((x1 - x0) * sample.scale.x, (y1 - y0) * sample.scale.y)


def serious_labels(sample: Sample) -> list[Defect]:
    return [
        label
        for label in sample.defects
        if label.kind in SERIOUS_OVER_MM and length_mm(label, sample) > SERIOUS_OVER_MM[label.kind]
    ]


def past_limits(found: Sequence[Defect], sample: Sample, limits: Limits = DEFAULT_LIMITS) -> int:
    """How many of the findings reject the image."""
    return sum(not result.allowed for result in grade(found, sample.scale, limits)[0])


def rates(
    samples: Sequence[Sample], findings: Sequence[Sequence[Defect]], limits: Limits = DEFAULT_LIMITS
) -> Rates:
    """`findings` holds what is reported in each sample, already thresholded."""
    flags = [len(found) for found in findings]
    rejects = [
        past_limits(f, s, limits) if f else 0 for s, f in zip(samples, findings, strict=True)
    ]
    kinds = [{label.kind for label in serious_labels(sample)} for sample in samples]

    def outcomes(group: list[int]) -> Outcomes:
        flagged, rejected = (sum(each[i] > 0 for i in group) for each in (flags, rejects))
        size = len(group)
        return Outcomes(size, flagged, rejected, ratio(flagged, size), ratio(rejected, size))

    clean = [i for i, sample in enumerate(samples) if not sample.defects]
    serious = outcomes([i for i, shown in enumerate(kinds) if shown])
    all_m2, clean_m2 = sum(map(area_m2, samples)), sum(area_m2(samples[i]) for i in clean)
    return Rates(
        serious=serious,
        clean=outcomes(clean),
        serious_by_kind={
            kind: outcomes([i for i, shown in enumerate(kinds) if kind in shown])
            for kind in SERIOUS_OVER_MM
        },
        area_m2=all_m2,
        clean_area_m2=clean_m2,
        escapes_per_m2=ratio(serious.images - serious.flagged, all_m2),
        wrong_passes_per_m2=ratio(serious.images - serious.rejected, all_m2),
        false_flags_per_m2=ratio(sum(flags[i] for i in clean), clean_m2),
        false_rejects_per_m2=ratio(sum(rejects[i] for i in clean), clean_m2),
    )
