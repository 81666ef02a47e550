"""The station's records: the one object that the line writes to and the page reads from."""

import time
from datetime import UTC, datetime
from pathlib import Path

from inspector.alarms import Alarms
from inspector.findings import Pixels
from inspector.judgement.result import Result
from inspector.records.archive import Archive
from inspector.records.audit import AuditLog
from inspector.records.database import Database, StorageError
from inspector.records.drift.charts import Charts
from inspector.records.drift.monitor import DriftMonitor
from inspector.records.entries import Shift, Usage
from inspector.records.history import History
from inspector.records.retention import Retention
from inspector.records.reviews import Reviews
from inspector.records.rows import Row
from inspector.records.settings import RecordsSettings
from inspector.records.shifts import shift_at
from inspector.records.worker import Worker

_UNWRITABLE = "records.unwritable"
_SWEEP_S = 10
_CHECKPOINT_S = 10
_PROBE_BYTES = 128_000


class Records:
    """Safe to use from any thread. Any call but `archive` may raise `StorageError`."""

    def __init__(self, folder: Path, settings: RecordsSettings, alarms: Alarms) -> None:
        self._settings, self._alarms = settings, alarms
        self._database = Database(folder)
        self._archive = Archive(self._database, settings, alarms)
        self._retention = Retention(self._database, settings, alarms)
        self._monitor = DriftMonitor(self._database, alarms)
        self._follower = Worker("drift", self._follow_results, 5, alarms)
        self._sweeper = Worker("retention", self._retention.sweep, _SWEEP_S, alarms)
        self._prober = Worker("probe", self._probe, 0.5, alarms)
        self._workers = (self._archive.worker, self._follower, self._sweeper, self._prober)
        self._in_doubt = True
        self._checkpointed_at = time.monotonic()
        self.history = History(self._database)
        self.reviews = Reviews(self._database, self._retention)
        self.audit = AuditLog(self._database)
        self.charts = Charts(self._database)

    def start(self) -> None:
        self._probe()
        self._monitor.announce()
        for worker in self._workers:
            worker.start()

    def close(self) -> None:
        """Finishes the images that are waiting."""
        for worker in self._workers:
            worker.stop()
        self._database.close()

    def add(
        self,
        result: Result,
        *,
        panel_id: int | None = None,
        code: str | None = None,
        observing: bool = False,
    ) -> int:
        """Store a result and return its id. Once this returns, not even a power cut loses it."""
        row = Row.of(result)
        try:
            with self._database.write(urgent=True) as db:
                record_id = row.insert(db, datetime.now(UTC), panel_id, code, observing)
        except StorageError as error:
            self._stop_the_line(error)
            self._sweeper.wake()
            raise
        self._follower.wake()
        return record_id

    def archive(self, record_id: int, result: Result, pixels: Pixels) -> None:
        """Keep images of a stored panel. Returns at once, so `pixels` must not change after."""
        self._archive.offer(record_id, result, pixels)

    def shift(self, at: datetime | None = None) -> Shift:
        return shift_at(at or datetime.now(UTC), self._settings)

    def usage(self) -> Usage:
        return self._retention.usage()

    def _follow_results(self) -> None:
        followed = False
        while self._monitor.advance():
            followed = True
            if self._follower.stopping.is_set():
                return
        # Just after a panel, the next verdict is furthest away.
        if followed and time.monotonic() - self._checkpointed_at > _CHECKPOINT_S:
            self._checkpointed_at = time.monotonic()
            self._database.checkpoint()

    def _probe(self) -> None:
        """A station that is not ready gets no panels, so only a trial write can end the alarm."""
        try:
            self._database.check_file()
            if self._in_doubt:
                self._database.checkpoint()
                with self._database.write() as db:
                    db.execute("REPLACE INTO probe VALUES (1, randomblob(?))", (_PROBE_BYTES,))
                self._in_doubt = False
                self._alarms.clear(_UNWRITABLE)
        except StorageError as error:
            self._stop_the_line(error)

    def _stop_the_line(self, error: StorageError) -> None:
        self._alarms.set(
            _UNWRITABLE,
            f"Results cannot be stored, so no panel can pass. {error}",
            "Free some space on that disk, or check the disk, the folder's permissions and that "
            "no other program is writing to the file. The station then resumes by itself.",
            blocking=True,
        )
        self._in_doubt = True
