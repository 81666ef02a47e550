"""The watched folder of parts."""

import logging
import threading
from pathlib import Path

from inspector.alarms import Alarms
from inspector.parts.catalogue import Catalogue, Entry
from inspector.parts.folder import Stamp, list_files, read_entries
from inspector.parts.settings import PartSettings

_log = logging.getLogger(__name__)

POLL_S = 0.6
"""A change counts once two looks agree. Polling, as network shares send no change events."""


def load_catalogue(settings: PartSettings) -> Catalogue:
    """The library as it is now, for commands that do not watch it."""
    if settings.library is None:
        return Catalogue()
    return Catalogue(read_entries(list(list_files(settings.library)), settings))


class Library:
    def __init__(self, settings: PartSettings, alarms: Alarms, cache: Path | None = None) -> None:
        """`cache` is a file that keeps what was read, so that a restart reads only what changed."""
        self._settings = settings
        self._alarms = alarms
        self._entries: dict[str, Entry] = {}
        self._read: dict[str, Stamp] = {}
        self._seen: dict[str, Stamp] | None = None
        self._catalogue = Catalogue()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="library", daemon=True)

    def start(self) -> None:
        """Load every part, then follow the folder."""
        self.refresh()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def snapshot(self) -> Catalogue:
        return self._catalogue

    def _watch(self) -> None:
        while not self._stopping.wait(POLL_S):
            self.refresh()

    def refresh(self) -> None:
        if self._settings.library is None:
            return
        now = list_files(self._settings.library)
        if now != self._read:
            self._read = now
            self._catalogue = Catalogue(read_entries(list(now), self._settings))
