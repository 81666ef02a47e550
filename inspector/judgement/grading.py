"""Grading solid wood: how large, and how many, defects of each kind may be."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, field_validator

from inspector.errors import NotInspectableError
from inspector.findings import Defect, DefectKind, Scale
from inspector.judgement.result import DefectResult, Point
from inspector.parts.settings import folded
from inspector.parts.template import Template
from inspector.reasons import Cause, Reason
from inspector.settings import Settings


@dataclass(frozen=True, slots=True)
class Limit:
    max_size_mm: float
    """Of one defect's longer side. With 0, the kind is not allowed at all."""
    max_count: int
    """On the inspected face."""


DEFAULT_LIMITS: Mapping[DefectKind, Limit] = {
    DefectKind.CRACK: Limit(0, 10),
    DefectKind.KNOT_WITH_CRACK: Limit(0, 10),
    DefectKind.KNOT_MISSING: Limit(0, 10),
    DefectKind.DECAY: Limit(0, 10),
    DefectKind.DEAD_KNOT: Limit(10, 100),
    DefectKind.PINHOLE: Limit(4, 50),  # midway between 3 mm, which must pass, and 5, which must not
    DefectKind.LIVE_KNOT: Limit(60, 200),
    DefectKind.MILDEW: Limit(50, 20),
    DefectKind.RESIN: Limit(100, 50),
    DefectKind.MARROW: Limit(300, 20),
    DefectKind.QUARTZITY: Limit(500, 50),
}


class LimitSettings(Settings):
    """What is left out stays as the less specific rule has it."""

    max_size_mm: NonNegativeFloat | None = None
    max_count: NonNegativeInt | None = None


Limits = dict[DefectKind, LimitSettings]


class GradingSettings(Settings):
    limits: Limits = Field(default_factory=dict)
    grades: dict[str, Limits] = Field(default_factory=dict)
    parts: dict[str, Limits] = Field(default_factory=dict)
    min_scores: dict[DefectKind, Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=dict)
    """In place of the model's own working thresholds."""

    @field_validator("grades", "parts")
    @classmethod
    def _ignore_case(cls, rules: dict[str, Limits]) -> dict[str, Limits]:
        """As the library does: a stricter rule must not be lost to a capital letter."""
        by_name = {folded(name): rule for name, rule in rules.items()}
        if len(by_name) < len(rules):
            raise ValueError("two names differ only in letter case; merge them")
        return by_name

    @property
    def version(self) -> str:
        text = json.dumps(self.model_dump(mode="json", exclude_none=True), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def limits_for(self, part: Template) -> dict[DefectKind, Limit]:
        """The defaults, then the site's limits, then the part's grade, then the part's own."""
        if part.grade is not None and folded(part.grade) not in self.grades:
            raise NotInspectableError(
                Cause.UNUSABLE_TEMPLATE,
                f"{part.name} has the grade {part.grade!r}, which the config does not define; "
                "add it under [grading.grades]",
            )
        limits = dict(DEFAULT_LIMITS)
        graded = {} if part.grade is None else self.grades[folded(part.grade)]
        for rules in (self.limits, graded, self.parts.get(folded(part.name), {})):
            for kind, rule in rules.items():
                old = limits[kind]
                limits[kind] = Limit(
                    old.max_size_mm if rule.max_size_mm is None else rule.max_size_mm,
                    old.max_count if rule.max_count is None else rule.max_count,
                )
        return limits


def defect_size_mm(defect: Defect, scale: Scale) -> float:
    x0, y0, x1, y1 = defect.box_px
    return max((x1 - x0) * scale.x, (y1 - y0) * scale.y)


def grade(
    defects: Sequence[Defect],
    scale: Scale,
    limits: Mapping[DefectKind, Limit],
    locate: Callable[[Defect], Point] | None = None,
) -> tuple[list[DefectResult], list[Reason]]:
    """Each defect with its size and whether it may stay, and a reason for each kind that fails.

    `locate` gives a defect's place on the part, if there is a part.
    """
    counts = Counter(defect.kind for defect in defects)
    results = []
    for defect in defects:
        size_mm, limit = defect_size_mm(defect, scale), limits[defect.kind]
        allowed = 0 < size_mm <= limit.max_size_mm and counts[defect.kind] <= limit.max_count
        x_mm, y_mm = locate(defect) if locate else (None, None)
        results.append(
            DefectResult(
                kind=defect.kind,
                score=round(defect.score, 3),
                box_px=defect.box_px,
                size_mm=round(size_mm, 1),
                allowed=allowed,
                x_mm=x_mm,
                y_mm=y_mm,
            )
        )
    reasons = []
    for kind in counts:
        if refused := [r for r in results if r.kind == kind and not r.allowed]:
            reasons.append(Reason(Cause.SURFACE_DEFECT, _describe(kind, refused, limits[kind])))
    return results, reasons


def _describe(kind: DefectKind, refused: list[DefectResult], limit: Limit) -> str:
    name, largest = kind.replace("_", " "), max(refused, key=lambda defect: defect.size_mm)
    found = f"{name} of {largest.size_mm:.1f} mm"
    if largest.x_mm is not None:
        found += f" at x {largest.x_mm:.1f}, y {largest.y_mm:.1f}"
    if len(refused) > 1:
        found += f", and {len(refused) - 1} more"
    if limit.max_size_mm == 0 or limit.max_count == 0:
        return f"{found}; none is allowed"
    if len(refused) > limit.max_count:
        return f"{name}: {len(refused)} found; limit {limit.max_count}"
    return f"{found}; limit {limit.max_size_mm:g} mm"
