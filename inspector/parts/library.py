"""The watched folder of parts."""

import gc
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from inspector.alarms import Alarms
from inspector.errors import UnusableError
from inspector.parts.cache import Cache
from inspector.parts.catalogue import Catalogue, Entry
from inspector.parts.folder import FILES_PER_PROCESS, Stamp, by_format, list_files, read_files
from inspector.parts.part_file import printable
from inspector.parts.settings import PartSettings

_log = logging.getLogger(__name__)

POLL_S = 0.6
"""A change counts once two looks agree. Polling, as network shares send no change events."""
_QUICK_FILES = 200
"""More take so long to read that their old versions must not be used meanwhile."""


def load_catalogue(settings: PartSettings) -> Catalogue:
    """The library as it is now, for commands that do not watch it."""
    paths = by_format(list_files(settings.library) if settings.library else ())
    readings = zip(paths, read_files(paths, settings), strict=True)
    with _long_lived(len(paths)):
        return Catalogue(reading.entry(path) for path, reading in readings)


@contextmanager
def _long_lived(files: int) -> Iterator[None]:
    """Keep the garbage collector from walking a large library, now and while panels wait."""
    if files < 2 * FILES_PER_PROCESS:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Library:
    def __init__(self, settings: PartSettings, alarms: Alarms, cache: Path | None = None) -> None:
        """`cache` is a file that keeps what was read, so that a restart reads only what changed."""
        self._settings = settings
        self._alarms = alarms
        self._cache = Cache(cache, settings) if cache and settings.library else None
        self._entries: dict[str, Entry] = {}
        self._read: dict[str, Stamp] = {}
        """The stamps that the entries are current for."""
        self._seen: dict[str, Stamp] | None = None
        self._changing: set[str] = set()
        self._is_changed = False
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
        """Take one look at the folder."""
        if self._settings.library is None:
            return
        try:
            self._follow(list_files(self._settings.library))
        except Exception as error:
            # Changes would now go unseen, so no part may be trusted.
            if not isinstance(error, UnusableError):
                _log.exception("cannot follow the library")
            remedy = "Restore the folder, or the share that holds it."
            self._alarms.set("templates.folder", str(error), remedy, blocking=True)
            for path in self._entries:
                self._suspend(path, str(error))
            self._publish()
        else:
            self._publish()
            self._alarms.clear("templates.folder")

    def _follow(self, now: dict[str, Stamp]) -> None:
        before, self._seen = self._seen, now
        if before is None:
            with _long_lived(len(now)):
                self._recall(now)
                self._catch_up(now, now)
        else:
            self._catch_up(before, now)

    def _catch_up(self, before: dict[str, Stamp], now: dict[str, Stamp]) -> None:
        changing = {path for path, stamp in now.items() if before.get(path) != stamp}
        for path in changing & self._changing:
            self._suspend(path, f"{path}: still being written")
        self._changing = changing
        if now == self._read and len(now) == len(self._entries):
            return

        # An editor removes a file just before it puts the new one there, so that too must last.
        gone = self._entries.keys() - now.keys() - before.keys()
        for path in gone:
            del self._entries[path]
            self._read.pop(path, None)
            self._is_changed = True
        due = by_format(p for p in now.keys() - changing if self._read.get(p) != now[p])
        if len(due) > _QUICK_FILES and self._catalogue.templates:
            for path in due:
                self._suspend(path, f"{path}: changed, and not yet read")
            self._publish()
        self._load({path: now[path] for path in due}, gone)

    def _recall(self, now: dict[str, Stamp]) -> None:
        if self._cache is None:
            return
        for path, mark, reading in self._cache.load():
            with suppress(ValidationError):  # written by a later release
                self._entries[path] = reading.entry(path)
                self._is_changed = True
                if mark == self._cache.mark(now.get(path)):
                    self._read[path] = now[path]

    def _load(self, due: dict[str, Stamp], gone: set[str]) -> None:
        good = []
        readings = read_files(list(due), self._settings)
        for (path, stamp), reading in zip(due.items(), readings, strict=True):
            entry = reading.entry(path)
            if not entry.error:
                good.append((path, stamp, reading))
            elif last := self._entries.get(path):
                size_mm = entry.size_mm or last.size_mm
                entry = replace(entry, templates=last.templates, size_mm=size_mm)
            self._put(path, entry)
            if not reading.may_heal:
                self._read[path] = stamp
        if self._cache and (good or gone):
            self._cache.update(good, gone)

    def _suspend(self, path: str, message: str) -> None:
        last = self._entries.get(path) or Entry(printable(path), ())
        self._put(path, replace(last, error=printable(message)))
        self._read.pop(path, None)

    def _put(self, path: str, entry: Entry) -> None:
        self._is_changed |= self._entries.get(path) != entry
        self._entries[path] = entry

    def _publish(self) -> None:
        if not self._is_changed:
            return
        self._is_changed = False
        self._catalogue = Catalogue(self._entries.values())
        if errors := list(dict.fromkeys(self._catalogue.errors.values())):
            more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
            self._alarms.set(
                "templates.unusable",
                errors[0] + more,
                "Correct the file; until then its part is not inspected. "
                "`inspector templates check` lists every fault.",
            )
        else:
            self._alarms.clear("templates.unusable")
