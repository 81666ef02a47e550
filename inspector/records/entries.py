"""What the records answer with. Every time is aware and in UTC."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from inspector.judgement.result import Result, Verdict
from inspector.reasons import Cause


class Mark(StrEnum):
    RIGHT = "right"
    FALSE_REJECT = "false_reject"
    ESCAPE = "escape"


class DeliveryState(StrEnum):
    """What became of a verdict. Only `pending` ever changes."""

    PENDING = "pending"
    TAKEN = "taken"
    """The PLC acknowledged it in time."""
    MISSED = "missed"
    OBSERVED = "observed"
    """The station only observed, and had no say."""
    UNKNOWN = "unknown"
    """Recorded by a release that did not keep track."""


@dataclass(frozen=True, slots=True)
class Filter:
    """Every condition that is given must hold. A time without a zone is the computer's."""

    since: datetime | None = None
    until: datetime | None = None
    """Exclusive."""
    part: str | None = None
    verdict: Verdict | None = None
    cause: Cause | None = None
    mark: Mark | None = None
    delivery: DeliveryState | None = None
    search: str | None = None
    """A whole barcode, serial, order, part name or code, or the PLC's number. A-Z match a-z."""
    order: str | None = None


@dataclass(frozen=True, slots=True)
class PanelSummary:
    id: int
    at: datetime
    verdict: Verdict
    part: str | None
    causes: tuple[Cause, ...]
    message: str | None
    """The first reason, in plain words."""
    further_messages: tuple[str, ...]
    """The other reasons. Records of the first release have them only in their result."""
    panel_id: int | None
    """The PLC's number for the panel."""
    code: str | None
    """The part code that came with it, from the PLC or from its barcode."""
    barcode: str | None
    """The whole label, with its separators."""
    serial: str | None
    order: str | None
    observing: bool
    delivery: DeliveryState
    bypassed: bool
    """The PLC's gate was in bypass, and let the panel through whatever its verdict."""
    mark: Mark | None


@dataclass(frozen=True, slots=True)
class Page:
    panels: list[PanelSummary]
    """Newest first, unless they were asked for `after` an id."""
    next_before: int | None
    """Gives the next page as `before`; None on the last one."""


class ImageKind(StrEnum):
    PREVIEW = "preview"
    CROP = "crop"
    SCAN = "scan"


@dataclass(frozen=True, slots=True)
class Image:
    name: str
    kind: ImageKind
    box_px: tuple[int, int, int, int]
    """The part of the scan that it shows. Only a preview is scaled down."""


@dataclass(frozen=True, slots=True)
class Review:
    mark: Mark
    by: str
    note: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Panel:
    summary: PanelSummary
    result: Result
    images: list[Image]
    review: Review | None


@dataclass(frozen=True, slots=True)
class CauseCount:
    cause: Cause
    panels: int


@dataclass(frozen=True, slots=True)
class Statistics:
    total: int
    """The sum of the next four."""
    passed: int
    missed: int
    """Passes that the PLC did not take in time, so that it rejected the panel."""
    failed: int
    not_inspected: int
    bypassed: int
    """Panels of any verdict that came while the gate was in bypass."""
    yield_percent: float | None
    """`passed` among all panels; None without panels."""
    causes: list[CauseCount]
    """Commonest first. A panel counts once under each of its causes."""


@dataclass(frozen=True, slots=True)
class Breakdown:
    overall: Statistics
    by_part: dict[str | None, Statistics]
    """None stands for the panels whose part is not known."""
    first_at: datetime | None
    last_at: datetime | None


@dataclass(frozen=True, slots=True)
class Shift:
    since: datetime
    until: datetime


@dataclass(frozen=True, slots=True)
class AuditEntry:
    id: int
    at: datetime
    by: str
    action: str
    detail: str


@dataclass(frozen=True, slots=True)
class Usage:
    results_bytes: int
    images_bytes: int
    free_bytes: int


class Quantity(StrEnum):
    POSITION = "position"
    DIAMETER = "diameter"
    PATTERN = "pattern"
    CONTOUR = "contour"
    AREA_POSITION = "area_position"
    AREA_WIDTH = "area_width"

    @property
    def axes(self) -> int:
        return 2 if self in (Quantity.POSITION, Quantity.PATTERN, Quantity.AREA_POSITION) else 1


@dataclass(frozen=True, slots=True)
class Feature:
    """One thing whose deviation from the drawing is followed from panel to panel."""

    quantity: Quantity
    part: str | None
    """None for a drill, which is followed across parts."""
    hole: int | None
    """The hole's number in its template."""
    diameter_mm: float | None
    limit_mm: float
    area: int | None = None
    """The number of the groove, pocket or cut-out in its template."""


@dataclass(frozen=True, slots=True)
class Capability:
    feature: Feature
    panels: int
    mean_mm: tuple[float, ...]
    """x and y for a position or a pattern, one value for the rest."""
    sigma_mm: tuple[float, ...]
    """Short-term spread, from moving ranges. The control limits are the mean ± 3 sigma."""
    cpk: float | None
    """Of the latest panels. None until there are enough, or if they do not vary."""
    warning: str | None
    chart_cpk: float | None
    """Of all `panels`, from `mean_mm` and `sigma_mm`."""
    outside: int
    """How many of the latest panels lie outside the limit."""


@dataclass(frozen=True, slots=True)
class ControlChart:
    capability: Capability
    ids: list[int]
    """Of the panels, oldest first."""
    deviations_mm: list[list[float]]
    """One series for each entry of `mean_mm`."""


@dataclass(frozen=True, slots=True)
class DriftWarning:
    feature: Feature
    message: str
    since: datetime
