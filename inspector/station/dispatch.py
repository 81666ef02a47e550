"""Stores each verdict, then sends it to the PLC, and records what became of it."""

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from inspector.acquisition.scan import Scan
from inspector.judgement.result import Result, Verdict
from inspector.judgement.rules import Evidence
from inspector.plc.link import Delivery, Receipt
from inspector.plc.registers import Report
from inspector.reasons import Cause, Reason
from inspector.records.database import BusyError, StorageError
from inspector.records.entries import DeliveryState
from inspector.records.rows import Details
from inspector.records.store import Records
from inspector.station.gate_log import GateLog
from inspector.station.line_settings import LineSettings
from inspector.station.tracking import Binding

_log = logging.getLogger(__name__)

_SENDING_SHARE = 0.1
"""Of the deadline. Until only this is left, a verdict waits for records that are locked."""
_NOT_STORED = Result.not_inspected(Reason(Cause.INTERNAL_ERROR, "the result could not be stored"))


@dataclass(frozen=True, slots=True)
class Outcome:
    """A verdict whose delivery is settled."""

    verdict: Verdict
    delivery: DeliveryState
    latency_s: float | None
    """From the end of the scan to the PLC's acknowledgement, if there were both."""


@dataclass(frozen=True, slots=True)
class _Judged:
    result: Result
    evidence: Evidence | None
    binding: Binding
    scan: Scan | None
    expires_at: float


class Dispatch:
    """`add` and `work` belong to one thread, and `settle` to the PLC link's."""

    def __init__(
        self,
        settings: LineSettings,
        records: Records,
        gate: GateLog,
        deliver: Callable[[Delivery], None],
    ) -> None:
        self._settings, self._records, self._gate, self._deliver = settings, records, gate, deliver
        self._unstored: deque[_Judged] = deque()
        self._sent: deque[Verdict] = deque()
        self.result_listeners: list[Callable[[int, Result], None]] = []
        self.outcome_listeners: list[Callable[[Outcome], None]] = []

    @property
    def is_idle(self) -> bool:
        return not self._unstored

    def add(
        self,
        result: Result,
        binding: Binding,
        scan: Scan | None = None,
        evidence: Evidence | None = None,
    ) -> None:
        ended_at = (scan and scan.ended_at) or time.monotonic()
        expires_at = ended_at + self._settings.deadline_s
        self._unstored.append(_Judged(result, evidence, binding, scan, expires_at))

    def work(self, *, may_wait: bool = True) -> bool:
        """Send the next verdict. False if there is none, or if it must wait for the records."""
        if not self._unstored:
            return False
        judged = self._unstored[0]
        details = self._details(judged)
        try:
            record_id = self._records.add(judged.result, judged.evidence, **details)
        except StorageError as error:
            left_s = judged.expires_at - time.monotonic()
            has_time = may_wait and left_s > _SENDING_SHARE * self._settings.deadline_s
            if isinstance(error, BusyError) and has_time:
                return False
            _log.error("a %s is rejected, as it cannot be stored: %s", judged.result.verdict, error)
            self._records.add_later(error, judged.result, judged.evidence, **details)
            self._send(judged, _NOT_STORED, 0)
        else:
            self._send(judged, judged.result, record_id)
            self._publish(judged, record_id)
        self._unstored.popleft()
        return True

    def settle(self, receipt: Receipt) -> None:
        """Receipts come in the order of their verdicts."""
        record_id, ended_at = receipt.delivery.report.record_id, receipt.delivery.ended_at
        if self._settings.observe_only:
            state = DeliveryState.OBSERVED
        else:
            state = DeliveryState.TAKEN if record_id and receipt.taken else DeliveryState.MISSED
            if record_id:
                self._records.settle(record_id, state)
        latency_s = receipt.at - ended_at if receipt.taken and ended_at is not None else None
        _tell(self.outcome_listeners, Outcome(self._sent.popleft(), state, latency_s))

    def _details(self, judged: _Judged) -> Details:
        announcement, barcode = judged.binding.announcement, judged.binding.barcode
        came_at = judged.scan.started_at if judged.scan else time.monotonic()
        return {
            "panel_id": announcement.panel_id if announcement else None,
            "code": judged.binding.code,
            "barcode": barcode.text if barcode else None,
            "serial": barcode.serial if barcode else None,
            "order": barcode.order if barcode else None,
            "observing": self._settings.observe_only,
            "bypassed": self._gate.was_bypassed_since(came_at),
        }

    def _send(self, judged: _Judged, told: Result, record_id: int) -> None:
        announcement, observing = judged.binding.announcement, self._settings.observe_only
        panel_id = announcement.panel_id if announcement else 0
        report = Report.of(told, panel_id, record_id, observing=observing)
        announced_at = announcement.before if announcement else None
        ended_at = judged.scan.ended_at if judged.scan else None
        self._sent.append(judged.result.verdict)
        self._deliver(Delivery(report, announced_at, ended_at, judged.expires_at))

    def _publish(self, judged: _Judged, record_id: int) -> None:
        result = judged.result
        if judged.scan:
            self._records.archive(record_id, result, judged.scan.pixels)
        facts = {"record": record_id, "verdict": result.verdict, "part": result.part}
        why = "".join(f": {reason.message}" for reason in result.reasons[:1])
        _log.info("record %d %s%s", record_id, result.verdict, why, extra=facts)
        _tell(self.result_listeners, record_id, result)


def _tell(listeners: list[Callable[..., None]], *news: object) -> None:
    for listener in listeners:
        try:
            listener(*news)
        except Exception:
            _log.exception("a listener failed")
