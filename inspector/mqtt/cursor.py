"""How far the broker has been told. It may lag, which repeats messages, but never leads."""

import logging
import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from inspector.errors import UnusableError
from inspector.whole_file import write_whole

_log = logging.getLogger(__name__)

_FILE = "mqtt.json"
_SAVE_EVERY_S = 2.0


class Told(BaseModel):
    format: Literal[1] = 1
    panel: int = 0
    """The id of the last one."""
    alarms: set[str] = set()
    """The beginnings and ends among the recent alarms."""


class Cursor:
    def __init__(self, folder: Path, first: Told, last_id: int) -> None:
        """`first` holds if there is no cursor yet. No record has an id above `last_id`."""
        self._path = folder / _FILE
        self._saved: Told | None = None
        try:
            self.told = Told.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            self.told = first
        except (OSError, ValidationError):
            _log.warning("%s: unreadable, so every stored panel is sent again", self._path)
            self.told = Told()
        if self.told.panel > last_id:
            _log.warning("%s: of other records, so every stored panel is sent", self._path)
            self.told.panel = 0
        self.save()

    def save_if_due(self) -> None:
        if time.monotonic() - self._tried_at > _SAVE_EVERY_S:
            self.save()

    def save(self) -> None:
        self._tried_at = time.monotonic()
        if self.told == self._saved:
            return
        try:
            write_whole(self._path, self.told.model_dump_json().encode())
        except UnusableError as error:
            _log.warning("messages may be repeated after a restart: %s", error)
        else:
            self._saved = self.told.model_copy(deep=True)
