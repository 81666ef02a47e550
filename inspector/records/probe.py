"""Keeps the alarm true that says whether a result could be stored, and read back, right now."""

from pathlib import Path

from inspector.alarms import Alarms
from inspector.records import recovery
from inspector.records.database import Database, StorageError
from inspector.records.last_id import LastId
from inspector.records.worker import Worker

_UNWRITABLE = "records.unwritable"
_PROBE_BYTES = 128_000
_LOOK_AT_DISK = (
    "Free some space on that disk, or check the disk, the folder's permissions and that no other "
    "program is writing to the file. The station then resumes by itself."
)
_RESTART = "Restart the station. It then saves every record that can still be read."


class Probe:
    def __init__(self, database: Database, last_id: LastId, alarms: Alarms) -> None:
        self._database, self._last_id, self._alarms = database, last_id, alarms
        self._is_proven = False
        self._wreck: Path | None = None
        self._is_given_up = False
        self.worker = Worker("probe", self.look, 0.5, alarms)

    def look(self) -> None:
        if self._is_given_up:
            return
        try:
            self._read_back()
            # A station that is not ready gets no panels, so only a trial write can end the alarm.
            if not self._is_proven:
                self._database.checkpoint()
                with self._database.write() as db:
                    db.execute("REPLACE INTO probe VALUES (1, randomblob(?))", (_PROBE_BYTES,))
                    self._last_id.offer(0)
                self._is_proven = True
                self._alarms.clear(_UNWRITABLE)
        except (StorageError, OSError) as error:
            self.stop_the_line(error)
            if self._database.is_in_doubt:
                self._settle_doubt()

    def stop_the_line(self, error: Exception) -> None:
        if not self._is_given_up:
            self._raise_alarm("", _LOOK_AT_DISK, str(error))

    def _raise_alarm(self, cause: str, remedy: str, detail: str = "") -> None:
        message = f"Results cannot be stored, so no panel can pass. {cause}".strip()
        self._alarms.set(_UNWRITABLE, message, remedy, blocking=True, detail=detail)
        self._is_proven = False

    def _read_back(self) -> None:
        self._database.check_files()
        stored = self._last_id.stored
        with self._database.read() as db:
            if recovery.newest_id(db) < stored:
                self._database.is_in_doubt = True
                raise StorageError(f"{self._database.path}: record {stored} is gone")

    def _settle_doubt(self) -> None:
        database, stored = self._database, self._last_id.stored
        if database.trust(lambda: recovery.is_sound(database.path, stored, thoroughly=True)):
            self.worker.wake()
            return
        self._wreck = self._wreck or recovery.new_wreck(database.folder)
        database.set_aside(self._wreck)
        self._is_given_up = True
        self._raise_alarm(f"{database.path} was damaged, overwritten or deleted.", _RESTART)
