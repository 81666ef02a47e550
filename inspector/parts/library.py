"""The watched folder of parts."""

import gc
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from inspector.alarms import Alarms
from inspector.errors import NotInspectableError, UnusableError
from inspector.parts.cache import Cache
from inspector.parts.catalogue import Catalogue, Entry
from inspector.parts.folder import FILES_PER_PROCESS, Stamp, by_format, list_files, read_files
from inspector.parts.part_file import printable
from inspector.parts.settings import PartSettings
from inspector.reasons import Cause
from inspector.stage import Periodic

_log = logging.getLogger(__name__)

POLL_S = 0.6
"""A change counts once two looks agree. Polling, as network shares send no change events."""
_QUICK_FILES = 200
"""More take so long to read that their old versions must not be used meanwhile."""
_BULK_TIMEOUT_S = 30.0
"""While that many are read, other processes must start and do a batch before anything shows."""
_LOOKS_TO_CATCH_UP = 3
"""The one that hung, and the two that a change needs."""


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
    def __init__(
        self,
        settings: PartSettings,
        alarms: Alarms,
        cache: Path | None = None,
        on_change: Callable[[Catalogue], None] = lambda catalogue: None,
    ) -> None:
        """`cache` is a file that keeps what was read, so that a restart reads only what changed.

        `on_change` gets each new state of a folder that could be read, on the library's thread.
        """
        self._settings, self._on_change = settings, on_change
        self._alarms = alarms
        self._cache = Cache(cache, settings) if cache and settings.library else None
        self.revision = 0
        """Rises whenever the snapshot or `other_files` changes."""
        self.other_files: frozenset[str] = frozenset()
        """Those in the folder whose type is not read."""
        self._entries: dict[str, Entry] = {}
        self._read: dict[str, Stamp] = {}
        """The stamps that the entries are current for."""
        self._seen: dict[str, Stamp] | None = None
        self._changing: set[str] = set()
        self._is_changed = False
        self._catalogue = Catalogue()
        self._told: Catalogue | None = None
        self._answer_due_at = math.inf
        self._timeout_s = max(settings.timeout_s, _BULK_TIMEOUT_S)
        self._looks_behind = 0
        self._watcher = Periodic("library", self.refresh, POLL_S)

    def start(self) -> None:
        """Load every part, then follow the folder."""
        self.refresh()
        self._watcher.start()

    def stop(self) -> None:
        self._watcher.stop(self._settings.timeout_s)

    def snapshot(self) -> Catalogue:
        """As it was last seen, however long ago."""
        return self._catalogue

    def current(self) -> Catalogue:
        """To judge panels by."""
        if self._is_stale():
            raise NotInspectableError(Cause.UNUSABLE_TEMPLATE, self._stale_message())
        return self.snapshot()

    def check_progress(self) -> None:
        """Call it now and then from another thread, as one that hangs cannot raise an alarm."""
        if self._is_stale():
            remedy = "Restore the share, or if it is only slow, raise parts.timeout_s."
            self._alarms.set("templates.stale", self._stale_message(), remedy, blocking=True)
        else:
            self._alarms.clear("templates.stale")

    def refresh(self) -> None:
        """Take one look at the folder."""
        if self._settings.library is None:
            return
        try:
            self._progress()
            self._follow(self._look(self._settings.library))
        except Exception as error:
            # Changes would now go unseen, so no part may be trusted.
            message = str(error)
            if not isinstance(error, UnusableError):
                _log.exception("cannot follow the library")
                message = "The part library cannot be read; the log says why"
            remedy = "Restore the folder, or the share that holds it."
            self._alarms.set("templates.folder", message, remedy, blocking=True)
            for path in self._entries:
                self._suspend(path, message)
            self._publish()
        else:
            self._publish()
            self._alarms.clear("templates.folder")
            if self._told is not self._catalogue:
                self._told = self._catalogue
                self._on_change(self._catalogue)
        self._timeout_s = self._settings.timeout_s
        self._progress()
        self._looks_behind = max(self._looks_behind - 1, 0)

    def _look(self, folder: Path) -> dict[str, Stamp]:
        others: set[str] = set()
        files = list_files(folder, self._progress, others.add)
        if others != self.other_files:
            self.other_files = frozenset(others)
            self.revision += 1
        return files

    def _progress(self) -> None:
        if self._is_overdue():
            self._looks_behind = _LOOKS_TO_CATCH_UP
        self._answer_due_at = time.monotonic() + self._timeout_s

    def _is_overdue(self) -> bool:
        return time.monotonic() > self._answer_due_at

    def _is_stale(self) -> bool:
        return self._is_overdue() or self._looks_behind > 0

    def _stale_message(self) -> str:
        return printable(
            f"{self._settings.library} has not answered for {self._settings.timeout_s:g} s, "
            "so its parts may have changed unseen"
        )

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
            self._timeout_s = max(self._timeout_s, _BULK_TIMEOUT_S)
            self._progress()
            for path in due:
                self._suspend(path, f"{path}: changed, and not yet read")
            self._publish()
        self._load({path: now[path] for path in due}, gone)

    def _recall(self, now: dict[str, Stamp]) -> None:
        if self._cache is None:
            return
        for path, mark, reading in self._cache.load():
            self._progress()
            with suppress(ValidationError):  # written by a later release
                self._entries[path] = reading.entry(path)
                self._is_changed = True
                if mark == self._cache.mark(now.get(path)):
                    self._read[path] = now[path]

    def _load(self, due: dict[str, Stamp], gone: set[str]) -> None:
        good = []
        readings = read_files(list(due), self._settings)
        for (path, stamp), reading in zip(due.items(), readings, strict=True):
            self._progress()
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
        before, self._catalogue = self._catalogue, Catalogue(self._entries.values())
        self.revision += 1
        if errors := list(dict.fromkeys(self._catalogue.errors.values())):
            more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
            self._alarms.set(
                "templates.unusable",
                errors[0] + more,
                "Correct the file; until then its part is not inspected. "
                "`inspector templates check` lists every fault.",
                anew=bool(self._catalogue.errors.keys() - before.errors.keys()),
            )
        else:
            self._alarms.clear("templates.unusable")
