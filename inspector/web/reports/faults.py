"""Where on its part a panel's faults lie, and where those of many panels gather."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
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
_Key = int | tuple[float, float]
_CELLS = 40
"""Along the part's longer side. The faults in one cell are one place, unless holes are named."""


class Fault(NamedTuple):
    what: str
    """A cause, or a kind of defect."""
    x_mm: float
    y_mm: float
    hole: int | None = None


@dataclass(slots=True)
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
        self._places: dict[_Key, Place] = {}

    @classmethod
    def of_part(cls, history: History, record_id: int, result: Result) -> "FaultMap | None":
        """An empty map on the drawing that this panel was judged against, if it was measured."""
        if not (result.part and result.panel):
            return None
        evidence = history.evidence(record_id)
        return cls(evidence.rules.part if evidence else _sketch(result.part, result, result.panel))

    def add(self, result: Result) -> None:
        cell_mm = max(self.part.length_mm, self.part.width_mm) / _CELLS
        found: dict[_Key, set[str]] = {}
        for fault in faults_of(result):
            key = fault.hole or (fault.x_mm // cell_mm, fault.y_mm // cell_mm)
            self._places.setdefault(key, Place(fault.x_mm, fault.y_mm, fault.hole))
            found.setdefault(key, set()).add(fault.what)
        for key, kinds in found.items():
            self._places[key].panels += 1
            self._places[key].kinds.update(sorted(kinds))
        self.panels += 1
        self.unplaced += not found

    @property
    def places(self) -> list[Place]:
        """Worst first."""
        return sorted(self._places.values(), key=lambda place: -place.panels)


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
