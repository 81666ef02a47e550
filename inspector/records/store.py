"""The station's records: the one object that the line writes to and the page reads from."""

import sqlite3
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Unpack

from inspector.alarms import Alarms
from inspector.findings import Pixels
from inspector.judgement.result import Result
from inspector.judgement.rules import Evidence
from inspector.records.archive import Archive
from inspector.records.audit import STATION, AuditLog
from inspector.records.backlog import Backlog
from inspector.records.database import BusyError, StorageError, storable
from inspector.records.drift.charts import Charts
from inspector.records.drift.monitor import DriftMonitor
from inspector.records.entries import DeliveryState, Shift, Usage
from inspector.records.history import History
from inspector.records.last_id import LastId
from inspector.records.late import LateRecord, LateRecords
from inspector.records.probe import Probe
from inspector.records.recovery import open_database
from inspector.records.retention import Retention
from inspector.records.reviews import Reviews
from inspector.records.rows import Details, Row
from inspector.records.settings import RecordsSettings
from inspector.records.shifts import shift_at
from inspector.records.worker import Worker

_SWEEP_S = 10
_CHECKPOINT_S = 10
_HUNG_DISK_S = 10


class Records:
    """Safe to use from any thread. A call may raise `StorageError`, unless it returns at once."""

    def __init__(self, folder: Path, settings: RecordsSettings, alarms: Alarms) -> None:
        self._settings = settings
        self._last_id = LastId(folder)
        self._database, loss = open_database(folder, self._last_id)
        self._archive = Archive(self._database, settings, alarms)
        self._backlog = Backlog(self._database, alarms)
        self._late = LateRecords(folder, self._backlog, self._last_id)
        self._probe = Probe(self._database, self._last_id, alarms)
        self._retention = Retention(self._database, settings, alarms)
        self._monitor = DriftMonitor(self._database, alarms)
        self._follower = Worker("drift", self._follow_results, 5, alarms)
        self._sweeper = Worker("retention", self._retention.sweep, _SWEEP_S, alarms)
        self._workers = (
            *(self._backlog.worker, self._archive.worker),
            *(self._follower, self._sweeper, self._probe.worker),
        )
        self._checkpointed_at = time.monotonic()
        self.history = History(self._database)
        self.reviews = Reviews(self._database, self._retention)
        self.audit = AuditLog(self._database, self._backlog)
        self.charts = Charts(self._database)
        self._miss_what_was_pending()
        if loss:
            self.audit.note(STATION, "records recovered", loss)
            alarms.report(
                "records.lost",
                loss,
                "Find out what touched the data folder. No id is given out again. Delete its "
                "folder `damaged` once nobody needs that, and acknowledge this alarm.",
            )

    def start(self) -> None:
        self._probe.look()
        self._monitor.announce()
        for worker in self._workers:
            worker.start()

    def close(self) -> None:
        """Finishes the writes and the images that are waiting."""
        for worker in self._workers:
            worker.stop(_HUNG_DISK_S)
        self._database.close()
        self._late.put_by()

    def add(
        self, result: Result, evidence: Evidence | None = None, **details: Unpack[Details]
    ) -> int:
        """Store a result and return its id. Once this returns, not even a power cut loses it.

        After a `BusyError`, try again for as long as there is time.
        """
        row = Row.of(result, evidence)
        try:
            with self._database.write(urgent=True) as db:
                record_id = row.insert(db, datetime.now(UTC), **details)
                self._claim(record_id)
        except BusyError:
            self._probe.worker.wake()
            raise
        except StorageError as error:
            self._probe.stop_the_line(error)
            self._sweeper.wake()
            raise
        self._last_id.confirm(record_id)
        self._follower.wake()
        return record_id

    def add_later(
        self,
        error: StorageError,
        result: Result,
        evidence: Evidence | None,
        **details: Unpack[Details],
    ) -> None:
        """Keep a result that `add` could not store in time, until it can be. Returns at once."""
        self._probe.stop_the_line(error)
        details["code"] = storable(details.get("code"))
        row = Row.of(result, evidence)
        self._late.add(LateRecord(row=row, at=datetime.now(UTC), details=dict(details)))

    def settle(self, record_id: int, delivery: DeliveryState) -> None:
        """Say what became of a pending verdict. Returns at once."""
        self._backlog.add(lambda db: _settle(db, delivery, record_id, record_id))

    def archive(self, record_id: int, result: Result, pixels: Pixels) -> None:
        """Keep images of a stored panel. Returns at once, so `pixels` must not change after."""
        self._archive.offer(record_id, result, pixels)

    def shift(self, at: datetime | None = None) -> Shift:
        return shift_at(at or datetime.now(UTC), self._settings)

    @property
    def last_id(self) -> int:
        """No record so far has a higher id."""
        return self._last_id.offered

    def usage(self) -> Usage:
        return self._retention.usage()

    def _claim(self, record_id: int) -> None:
        try:
            self._last_id.offer(record_id)
        except OSError as error:
            raise StorageError(f"{self._database.folder}: {error.strerror}") from error

    def _miss_what_was_pending(self) -> None:
        """The station's last life ended before it saw these acknowledged."""
        last = self._last_id.offered
        self._backlog.add(lambda db: _settle(db, DeliveryState.MISSED, 0, last))

    def _follow_results(self) -> None:
        followed = False
        while self._monitor.advance():
            followed = True
            if self._follower.is_stopping:
                return
        # Just after a panel, the next verdict is furthest away.
        if followed and time.monotonic() - self._checkpointed_at > _CHECKPOINT_S:
            self._checkpointed_at = time.monotonic()
            self._database.checkpoint()


def _settle(db: sqlite3.Connection, delivery: DeliveryState, first_id: int, last_id: int) -> None:
    db.execute(
        "UPDATE panels INDEXED BY panels_by_delivery SET delivery = ?"
        " WHERE delivery = ? AND id BETWEEN ? AND ?",
        (delivery, DeliveryState.PENDING, first_id, last_id),
    )
