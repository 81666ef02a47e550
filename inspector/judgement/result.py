"""The result of inspecting one panel: printed by `inspect`, stored, and served as JSON."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from inspector.findings import DefectKind
from inspector.observation import Ring
from inspector.parts.template import AreaKind
from inspector.reasons import Cause, Reason

Point = tuple[float, float]


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NOT_INSPECTED = "not_inspected"


class HoleStatus(StrEnum):
    OK = "ok"
    MISSING = "missing"
    UNEXPECTED = "unexpected"
    MISPLACED = "misplaced"
    WRONG_DIAMETER = "wrong_diameter"
    MISSHAPEN = "misshapen"
    HIDDEN = "hidden"


class AreaStatus(StrEnum):
    OK = "ok"
    MISSING = "missing"
    WRONG = "wrong"
    HIDDEN = "hidden"
    NOT_CHECKED = "not_checked"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Circle(_Record):
    """From the panel's edges, in the template's frame."""

    x_mm: float
    y_mm: float
    diameter_mm: float


class Ellipse(_Record):
    x_px: float
    y_px: float
    width_px: float
    height_px: float


class HoleResult(_Record):
    status: HoleStatus
    number: int | None = None
    """The hole's place in the template, from 1."""
    expected: Circle | None = None
    measured: Circle | None = None
    residual_mm: Point | None = None
    """The hole against the fitted pattern, which `position_limit_mm` holds."""
    position_limit_mm: float | None = None
    diameter_limit_mm: float | None = None
    expected_px: Ellipse | None = None
    measured_px: Ellipse | None = None


class AreaResult(_Record):
    number: int
    """The area's place in the template, from 1."""
    kind: AreaKind | None
    status: AreaStatus
    rings_px: tuple[Ring, ...]
    """Where the drawing has it."""
    offset_mm: Point | None = None
    """From its drawn place. A groove shows only the offset across it."""
    oversize_mm: float | None = None
    """By how much it is wider than drawn."""


class Deviation(_Record):
    """A place where the panel's shape is not the drawing's."""

    cause: Cause
    x_mm: float
    y_mm: float
    size_mm: Point
    """The longer and the shorter side of the smallest rectangle around it."""
    points_px: Ring


class DefectResult(_Record):
    kind: DefectKind
    score: float
    box_px: tuple[float, float, float, float]
    size_mm: float
    allowed: bool
    x_mm: float | None = None
    y_mm: float | None = None
    """The middle of the box, in the template's frame. Results of the first release have none."""


class PanelResult(_Record):
    length_mm: float
    width_mm: float
    corners_px: tuple[Point, Point, Point, Point]
    """In the template's order: the origin, along the length, the far corner, along the width."""
    size_error_mm: Point = (0.0, 0.0)
    """Length and width against the template's."""
    offset_mm: Point | None = None
    """The fitted pattern against the edges, at its worst hole, which `offset_limit_mm` holds."""
    offset_limit_mm: float | None = None
    contour_px: Ring = ()
    """Where the drawing has it."""
    contour_error_mm: float | None = None
    """The distance from the drawn contour within which 95% of the edge lies."""
    contour_limit_mm: float | None = None
    """For the contour, and for the edges of areas."""
    labels_px: tuple[Ring, ...] = ()


class Result(_Record):
    verdict: Verdict
    part: str | None = None
    reasons: tuple[Reason, ...] = ()
    checked: tuple[str, ...] = ()
    not_checked: tuple[str, ...] = ()
    holes: tuple[HoleResult, ...] = ()
    areas: tuple[AreaResult, ...] = ()
    deviations: tuple[Deviation, ...] = ()
    defects: tuple[DefectResult, ...] = ()
    panel: PanelResult | None = None
    scan_size_px: tuple[int, int] | None = None
    """Width and height."""
    mm_per_px: Point | None = None
    specks_px: tuple[int, ...] = ()
    """The columns of specks on the camera's window, whose shadow was taken out of the scan."""
    versions: dict[str, str] = {}
    """Of the `template`, the `grading`, the `calibration` and each model."""
    timings_ms: dict[str, float] = {}

    @classmethod
    def not_inspected(cls, reason: Reason, part: str | None = None) -> "Result":
        return cls(verdict=Verdict.NOT_INSPECTED, part=part, reasons=(reason,))
