"""A background thread that outlives the faults of its job."""

import logging
import threading
from collections.abc import Callable

from inspector.alarms import Alarms

_log = logging.getLogger(__name__)


class Worker:
    """Runs `job` when woken and at every interval. While the job fails, an alarm says so."""

    def __init__(
        self, name: str, job: Callable[[], None], interval_s: float, alarms: Alarms
    ) -> None:
        self._name, self._job, self._interval_s, self._alarms = name, job, interval_s, alarms
        self._woken = threading.Event()
        self._failing = False
        self._thread = threading.Thread(target=self._run, name=f"records-{name}", daemon=True)
        self.stopping = threading.Event()

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Returns after a last run of the job, or after ten seconds if the disk hangs."""
        self.stopping.set()
        self.wake()
        if self._thread.is_alive():
            self._thread.join(10)

    def _run(self) -> None:
        while not self.stopping.is_set():
            self._attempt()
            self._woken.wait(self._interval_s)
            self._woken.clear()
        self._attempt()

    def _attempt(self) -> None:
        code = f"records.{self._name}"
        try:
            self._job()
        except Exception as error:
            if not self._failing:
                _log.exception("the records' %s failed", self._name)
            self._failing = True
            self._alarms.set(
                code,
                f"The records' {self._name} failed and will be tried again: {error}",
                "Check the data folder's disk and permissions; the log has the details.",
            )
        else:
            self._failing = False
            self._alarms.clear(code)
