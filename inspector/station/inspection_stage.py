"""The thread that inspects each panel while its rows arrive."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from inspector.acquisition.scan import Scan
from inspector.alarms import Alarms
from inspector.errors import NotInspectableError
from inspector.inspection.pipeline import Inspector
from inspector.judgement.result import Result
from inspector.judgement.rules import Evidence
from inspector.parts.catalogue import Catalogue
from inspector.parts.template import Template
from inspector.reasons import Cause, Reason
from inspector.stage import Stage
from inspector.station.tracking import Binding

OVERLOAD = Reason(Cause.OVERLOAD, "the inspection could not finish before the deadline")

_IDLE_S = 0.1
_BACKLOG = 32
_ERRORS_IN_A_ROW = 5


@dataclass(slots=True)
class Panel:
    """A panel in hand. Each field is set once, by one thread."""

    scan: Scan
    binding: Binding | None = None
    evidence: Evidence | None = None
    """Set before the result, which another thread is waiting for."""
    result: Result | None = None

    def seconds_since_end(self) -> float:
        ended_at = self.scan.ended_at
        return 0.0 if ended_at is None else time.monotonic() - ended_at


class InspectionStage(Stage):
    def __init__(
        self,
        find_part: Callable[[str | None], Template | Catalogue],
        on_result: Callable[[], None],
        alarms: Alarms,
        *,
        deadline_s: float,
        default_exposure_us: float,
    ) -> None:
        super().__init__("inspection")
        self._find_part, self._on_result, self._alarms = find_part, on_result, alarms
        self._deadline_s, self._default_exposure_us = deadline_s, default_exposure_us
        # A panel that falls off the end gets no result here, and so is rejected at its deadline.
        self._waiting: deque[Panel] = deque(maxlen=_BACKLOG)
        self._errors = 0

    def start_with(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self.start()

    def submit(self, panel: Panel) -> None:
        self._waiting.append(panel)
        self._wake.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            self.progress_at = time.monotonic()
            if self._waiting:
                self._serve(self._waiting.popleft(), self._inspector)
            else:
                self._wake.wait(_IDLE_S)
                self._wake.clear()

    def _serve(self, panel: Panel, inspector: Inspector) -> None:
        try:
            panel.result = self._inspect(panel, inspector)
        except NotInspectableError as error:
            panel.result = Result.not_inspected(error.reason)
        self._on_result()
        self._count_errors(panel.result)

    def _inspect(self, panel: Panel, inspector: Inspector) -> Result:
        # Behind a backlog, giving up early lets some panels through; trying for each lets none.
        if panel.seconds_since_end() > self._deadline_s / 2:
            return Result.not_inspected(OVERLOAD)
        scan = panel.scan
        part = self._find_part(panel.binding.code if panel.binding else None)
        template = part if isinstance(part, Template) else None
        inspection = inspector.begin(part)
        rows = 0
        while scan.ended_at is None and not self._stopping.is_set():
            if len(pixels := scan.pixels) > rows and scan.fault is None:
                inspection.advance(pixels)
            rows = len(pixels)
            self.progress_at = time.monotonic()
            scan.wait(rows, _IDLE_S)
        if scan.ended_at is None:
            raise NotInspectableError(Cause.CAMERA_FAULT, "the station stopped during the scan")
        scan.require_exposure((template and template.exposure_us) or self._default_exposure_us)
        if scan.fault:
            return Result.not_inspected(scan.fault, template.name if template else None)
        result = inspection.finish(scan.pixels)
        panel.evidence = inspection.evidence
        return result

    def _count_errors(self, result: Result) -> None:
        error = next((r for r in result.reasons if r.code is Cause.INTERNAL_ERROR), None)
        if error is None:
            self._errors = 0
            self._alarms.clear("inference.error")
            return
        self._errors += 1
        self._alarms.set(
            "inference.error",
            "The software failed on a panel, which was rejected",
            "The station restarts itself if this persists. Report it with the log and the scan.",
            anew=True,
            detail=error.message,
        )
        if self._errors >= _ERRORS_IN_A_ROW:
            # Only a new process gets a lost GPU back, and the watchdog sees to that.
            raise RuntimeError(f"{self._errors} inspections in a row failed: {error.message}")
