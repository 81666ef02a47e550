"""The request to stop the line when one cause rejects panel after panel."""

import threading

from inspector.alarms import Alarms
from inspector.judgement.result import Result
from inspector.reasons import Cause

_ALARM = "line.stop"


class StopLine:
    """Stays raised until it is reset or its alarm is acknowledged."""

    def __init__(self, limit: int, alarms: Alarms) -> None:
        self._limit, self._alarms = limit, alarms
        self._lock = threading.RLock()
        self._runs: dict[Cause, int] = {}
        self._raised = False

    def count(self, result: Result) -> None:
        if not self._limit:
            return
        with self._lock:
            self._heed_acknowledgement()
            self._runs = {r.code: self._runs.get(r.code, 0) + 1 for r in result.reasons}
            for reason in result.reasons:
                if (run := self._runs[reason.code]) >= self._limit:
                    self._raised = True
                    self._alarms.set(
                        _ALARM,
                        f"{run} panels in a row were rejected for one cause: {reason.message}",
                        "Put the cause right, then acknowledge this alarm or reset it at the PLC.",
                    )
                    return

    def reset(self) -> None:
        with self._lock:
            self._runs, self._raised = {}, False
            self._alarms.clear(_ALARM)

    def is_raised(self) -> bool:
        with self._lock:
            self._heed_acknowledgement()
            return self._raised

    def _heed_acknowledgement(self) -> None:
        if any(alarm.code == _ALARM and alarm.acknowledged for alarm in self._alarms.active()):
            self.reset()
