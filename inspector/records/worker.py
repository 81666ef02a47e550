"""A background thread that outlives the faults of its job."""

import logging
from collections.abc import Callable

from inspector.alarms import Alarms
from inspector.stage import Periodic

_log = logging.getLogger(__name__)


class Worker(Periodic):
    """Also does its job first and last of all. While the job fails, an alarm says so."""

    def __init__(
        self, name: str, job: Callable[[], None], interval_s: float, alarms: Alarms
    ) -> None:
        super().__init__(f"records-{name}", self._attempt, interval_s)
        self._name, self._work, self._alarms = name, job, alarms
        self._failing = False

    def _run(self) -> None:
        self._attempt()
        super()._run()
        self._attempt()

    def _attempt(self) -> None:
        code = f"records.{self._name}"
        try:
            self._work()
        except Exception as error:
            if not self._failing:
                _log.exception("the records' %s failed", self._name)
            self._failing = True
            self._alarms.set(
                code,
                f"The records' {self._name} failed and will be tried again",
                "Check the data folder's disk and permissions; the log has the details.",
                detail=str(error),
            )
        else:
            self._failing = False
            self._alarms.clear(code)
