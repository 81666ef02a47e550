"""Where on its part a panel's faults lie, and where those of many panels gather."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from math import hypot
from typing import NamedTuple

import numpy as np

from inspector.judgement.result import DefectResult, HoleStatus, PanelResult, Result
from inspector.parts.template import Hole, Template
from inspector.reasons import Cause
from inspector.records.history import History

_HOLE_CAUSES = {
    HoleStatus.MISSING: Cause.MISSING_HOLE,
    HoleStatus.UNEXPECTED: Cause.UNEXPECTED_HOLE,
    HoleStatus.MISPLACED: Cause.MISPLACED_HOLE,
    HoleStatus.WRONG_DIAMETER: Cause.WRONG_DIAMETER,
    HoleStatus.MISSHAPEN: Cause.MISSHAPEN_HOLE,
}
_NEAR = 1 / 40
"""Of the part's longer side. Faults so close are one place, but each drawn hole is its own."""


class Fault(NamedTuple):
    what: str
    """A cause, or a kind of defect."""
    x_mm: float
    y_mm: float
    hole: int | None = None


@dataclass(slots=True, eq=False)
class Place:
    x_mm: float
    y_mm: float
    hole: int | None
    panels: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    """The panels with each kind of fault here."""


class FaultMap:
    def __init__(self, part: Template) -> None:
        self.part, self.panels, self.unplaced = part, 0, 0
        self._by_hole: defaultdict[int | None, list[Place]] = defaultdict(list)

    @classmethod
    def of_part(cls, history: History, record_id: int, result: Result) -> "FaultMap | None":
        """An empty map on the drawing that this panel was judged against, if it was measured."""
        if not (result.part and result.panel):
            return None
        evidence = history.evidence(record_id)
        return cls(evidence.rules.part if evidence else _sketch(result.part, result, result.panel))

    def add(self, result: Result) -> None:
        found: defaultdict[Place, set[str]] = defaultdict(set)
        for fault in faults_of(result):
            found[self._place_of(fault)].add(fault.what)
        for place, kinds in found.items():
            place.panels += 1
            place.kinds.update(sorted(kinds))
        self.panels += 1
        self.unplaced += not found

    @property
    def places(self) -> list[Place]:
        """Worst first."""
        return sorted(chain(*self._by_hole.values()), key=lambda place: -place.panels)

    def _place_of(self, fault: Fault) -> Place:
        near_mm = _NEAR * max(self.part.length_mm, self.part.width_mm)
        places = self._by_hole[fault.hole]
        for place in places:
            if hypot(place.x_mm - fault.x_mm, place.y_mm - fault.y_mm) <= near_mm:
                return place
        places.append(Place(fault.x_mm, fault.y_mm, fault.hole))
        return places[-1]


def faults_of(result: Result) -> Iterator[Fault]:
    """Only those behind a reason: a panel of the wrong hand differs all over, to no purpose."""
    causes = {reason.code for reason in result.reasons}
    for hole in result.holes:
        cause, circle = _HOLE_CAUSES.get(hole.status), hole.expected or hole.measured
        if cause and circle and cause in causes:
            yield Fault(cause, circle.x_mm, circle.y_mm, hole.number)
    yield from (Fault(d.cause, d.x_mm, d.y_mm) for d in result.deviations if d.cause in causes)
    if panel := result.panel:
        yield from (Fault(d.kind, *_on_part(d, panel)) for d in result.defects if not d.allowed)


def _on_part(defect: DefectResult, panel: PanelResult) -> tuple[float, float]:
    if defect.x_mm is not None and defect.y_mm is not None:
        return defect.x_mm, defect.y_mm
    # Earlier records hold only its pixels.
    origin, along, _, across = np.array(panel.corners_px)
    middle = np.reshape(defect.box_px, (2, 2)).mean(axis=0) - 0.5
    x, y = np.linalg.pinv(np.column_stack([along - origin, across - origin])) @ (middle - origin)
    return float(x * panel.length_mm), float(y * panel.width_mm)


def _sketch(name: str, result: Result, panel: PanelResult) -> Template:
    """For records that kept no drawing: the rectangle and the holes that the result shows."""
    return Template.model_construct(
        name=name,
        length_mm=round(panel.length_mm - panel.size_error_mm[0], 1),
        width_mm=round(panel.width_mm - panel.size_error_mm[1], 1),
        holes=tuple(Hole(**dict(hole.expected)) for hole in result.holes if hole.expected),
        version=result.versions.get("template", ""),
    )
