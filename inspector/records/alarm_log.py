"""The recent alarms. They have a file of their own, since the records may be what is at fault."""

import logging
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from inspector.alarms import Alarm
from inspector.errors import UnusableError
from inspector.records.database import storable
from inspector.stage import Periodic
from inspector.whole_file import write_whole

_log = logging.getLogger(__name__)

MAX_ALARMS = 200
MAX_OF_ONE_CODE = 25
"""So that a loose contact does not push out everything else."""
_MAX_TEXT = 1000
_FILE = "alarms.json"
_REST_S = 0.5
_SIGN_OF_LIFE_S = 30.0
_HUNG_DISK_S = 10.0


class RecentAlarm(BaseModel):
    """One spell of an alarm, in the words that it began with."""

    model_config = ConfigDict(frozen=True)

    code: str
    message: str
    remedy: str
    blocking: bool
    """It kept the station from being ready, at least for a while."""
    since: AwareDatetime
    until: AwareDatetime | None = None
    """None while it is active."""
    interrupted: bool = False
    """The station ended first, and `until` is when it was last known to run."""


class _Saved(BaseModel):
    format: Literal[1] = 1
    at: AwareDatetime
    alarms: list[RecentAlarm]


class AlarmLog(Periodic):
    """Alarms are noted and read in memory. Only its own thread waits for the disk."""

    def __init__(self, folder: Path) -> None:
        super().__init__("alarm-log", self._save_and_rest, _SIGN_OF_LIFE_S)
        self._path = folder / _FILE
        self._lock = threading.Lock()
        self._alarms = _load(self._path)
        self._saved = self._alarms.copy()
        self._is_failing = False

    def note(self, code: str, alarm: Alarm | None) -> None:
        """`alarm` is what is active under `code` from now on. Returns at once."""
        with self._lock:
            place = self._active_place(code)
            if place is not None:
                known = self._alarms[place]
                if alarm and alarm.since == known.since:
                    if alarm.blocking and not known.blocking:
                        self._alarms[place] = known.model_copy(update={"blocking": True})
                    return
                self._alarms[place] = known.model_copy(update={"until": datetime.now(UTC)})
            if alarm:
                self._alarms.append(_begun(alarm))
                self._forget_oldest(code)
        self.wake()

    def recent(self) -> list[RecentAlarm]:
        """Newest first."""
        with self._lock:
            return self._alarms[::-1]

    def close(self) -> None:
        self.stop(_HUNG_DISK_S)

    def _active_place(self, code: str) -> int | None:
        active = (i for i, a in enumerate(self._alarms) if a.code == code and not a.until)
        return next(active, None)

    def _forget_oldest(self, code: str) -> None:
        same = [alarm for alarm in self._alarms if alarm.code == code]
        if len(same) > MAX_OF_ONE_CODE:
            self._alarms.remove(same[0])
        elif len(self._alarms) > MAX_ALARMS:
            self._alarms.remove(next((a for a in self._alarms if a.until), self._alarms[0]))

    def _run(self) -> None:
        super()._run()
        self._save()

    def _save_and_rest(self) -> None:
        self._save()
        self._stopping.wait(_REST_S)

    def _save(self) -> None:
        alarms = self.recent()[::-1]
        if alarms == self._saved and all(alarm.until for alarm in alarms):
            return
        saved = _Saved(at=datetime.now(UTC), alarms=alarms)
        try:
            write_whole(self._path, saved.model_dump_json().encode())
        except UnusableError as error:
            if not self._is_failing:
                _log.warning("the recent alarms may not outlast a restart: %s", error)
            self._is_failing = True
        else:
            self._saved, self._is_failing = alarms, False


def _begun(alarm: Alarm) -> RecentAlarm:
    return RecentAlarm(
        code=alarm.code,
        message=storable(alarm.message[:_MAX_TEXT]) or "",
        remedy=storable(alarm.remedy[:_MAX_TEXT]) or "",
        blocking=alarm.blocking,
        since=alarm.since,
    )


def _load(path: Path) -> list[RecentAlarm]:
    try:
        saved = _Saved.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return []
    except (OSError, ValidationError):
        _log.warning("%s: unreadable, so the list of recent alarms starts anew", path)
        return []
    cut_short = {"until": saved.at, "interrupted": True}
    return [alarm if alarm.until else alarm.model_copy(update=cut_short) for alarm in saved.alarms]
