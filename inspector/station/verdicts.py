"""The thread that gives every panel exactly one verdict, in time."""

import time
from collections import deque
from collections.abc import Callable

from inspector.acquisition.scan import Scan
from inspector.alarms import Alarms
from inspector.judgement.result import Result
from inspector.reasons import Cause, Reason
from inspector.stage import Stage
from inspector.station.dispatch import Dispatch
from inspector.station.inspection_stage import OVERLOAD, Panel
from inspector.station.line_settings import LineSettings
from inspector.station.tracking import Binding, Tracker

_BUSY_S = 0.01
_IDLE_S = 0.05
_INSPECTION_SHARE = 0.8
"""Of the deadline; the rest is kept for storing and sending the verdict."""


class VerdictStage(Stage):
    def __init__(
        self,
        settings: LineSettings,
        tracker: Tracker,
        dispatch: Dispatch,
        alarms: Alarms,
        inspect: Callable[[Panel], None],
    ) -> None:
        super().__init__("verdicts")
        self._settings, self._tracker = settings, tracker
        self._dispatch, self._alarms, self._inspect = dispatch, alarms, inspect
        # Scans are bounded by the camera's memory limit, and leave at their deadline.
        self._in_hand: deque[Panel] = deque()

    def admit(self, scan: Scan) -> None:
        self._in_hand.append(Panel(scan))
        self._wake.set()

    @property
    def in_hand(self) -> tuple[Panel, ...]:
        return tuple(self._in_hand)

    @property
    def is_idle(self) -> bool:
        return not self._in_hand and self._dispatch.is_idle

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._wake.wait(_IDLE_S if self.is_idle else _BUSY_S)
            self._wake.clear()
            self.progress_at = now = time.monotonic()
            if self._bind_scans(now):
                for announcement, reason in self._tracker.take_unscanned(now):
                    self._lose_track(reason)
                    barcode = self._tracker.barcode_of(announcement)
                    binding = Binding(announcement, announcement.code, barcode=barcode)
                    self._dispatch.add(Result.not_inspected(reason), binding)
            while self._in_hand and self._judge_if_due(self._in_hand[0]):
                self._in_hand.popleft()
            while self._dispatch.work():
                self.progress_at = time.monotonic()
        while self._dispatch.work(may_wait=False):
            pass

    def _bind_scans(self, now: float) -> bool:
        """True if no scan is left waiting for its announcement."""
        for panel in self.in_hand:
            if panel.binding:
                continue
            binding = self._tracker.bind(panel.scan.started_after, panel.scan.started_at, now)
            if binding is None:
                return False
            panel.binding = binding
            if binding.doubt is None:
                self._alarms.clear("line.tracking")
                self._inspect(panel)
            elif binding.doubt.code is Cause.TRACKING_LOST:
                self._lose_track(binding.doubt)
        return True

    def _judge_if_due(self, panel: Panel) -> bool:
        """Verdicts leave in the order of the scans, which a PLC without ids relies on."""
        if panel.binding is None or panel.scan.ended_at is None:
            return False
        result = panel.result
        evidence = panel.evidence if result else None
        if result is None:
            if reason := panel.scan.fault or panel.binding.doubt:
                result = Result.not_inspected(reason)
            elif panel.seconds_since_end() > self._settings.deadline_s * _INSPECTION_SHARE:
                result = Result.not_inspected(OVERLOAD)
            else:
                return False
        timings = {**result.timings_ms, "after_scan": round(panel.seconds_since_end() * 1000, 2)}
        self._watch_load(result)
        timed = result.model_copy(update={"timings_ms": timings})
        self._dispatch.add(timed, panel.binding, panel.scan, evidence)
        return True

    def _lose_track(self, reason: Reason) -> None:
        self._alarms.set(
            "line.tracking",
            f"A panel was rejected because {reason.message}",
            "Run it again. If this repeats, check the sensor's wiring to both the camera and the "
            "PLC, the gaps between panels, line.window_s and plc.cycle_s.",
            anew=True,
        )

    def _watch_load(self, result: Result) -> None:
        if any(reason.code is Cause.OVERLOAD for reason in result.reasons):
            self._alarms.set(
                "line.overload",
                "Panels come faster than this computer inspects them",
                "Slow the belt or widen the gaps; `inspector benchmark` gives the fastest belt.",
                anew=True,
            )
        elif result.checked:
            self._alarms.clear("line.overload")
