"""The last good reading of each file of the library, kept across restarts.

It makes a restart quick, and keeps the size of a part whose file has broken since. It holds
nothing that the files did not, so one that cannot be used is simply replaced.
"""

import hashlib
import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from inspector.parts.folder import Reading, Stamp
from inspector.parts.settings import PartSettings

_log = logging.getLogger(__name__)

_SCHEMA = """
CREATE TABLE IF NOT EXISTS readings (path BLOB PRIMARY KEY, mark TEXT, templates BLOB);
CREATE TABLE IF NOT EXISTS warnings (path BLOB PRIMARY KEY, warnings TEXT);  -- a JSON list
"""


class Cache:
    def __init__(self, path: Path, settings: PartSettings) -> None:
        self._path = path
        # Other rules or another importer may read the same file differently.
        digest = hashlib.sha256(settings.model_dump_json(exclude_unset=True).encode())
        for source in sorted(Path(__file__).parent.rglob("*.py")):
            digest.update(source.read_bytes())
        self._reader = digest.hexdigest()[:16]

    def mark(self, stamp: Stamp | None) -> str:
        """A stored reading is current if it carries the mark of its file's stamp."""
        return f"{self._reader} {stamp}"

    def load(self) -> list[tuple[str, str, Reading]]:
        """Path, mark and reading."""
        with self._discarded_on_error(), self._database() as database:
            rows = database.execute(
                "SELECT path, mark, templates, coalesce(warnings, '[]')"
                " FROM readings LEFT JOIN warnings USING (path)"
            )
            return [
                (os.fsdecode(path), mark, Reading(templates, warnings=tuple(json.loads(warnings))))
                for path, mark, templates, warnings in rows
            ]
        return []

    def update(self, read: Iterable[tuple[str, Stamp, Reading]], gone: Iterable[str]) -> None:
        with self._discarded_on_error(), self._database() as database:
            for path, stamp, reading in read:
                key, warnings = os.fsencode(path), json.dumps(reading.warnings)
                row = (key, self.mark(stamp), reading.templates_json)
                database.execute("REPLACE INTO readings VALUES (?, ?, ?)", row)
                database.execute("REPLACE INTO warnings VALUES (?, ?)", (key, warnings))
            for key in map(os.fsencode, gone):
                database.execute("DELETE FROM readings WHERE path = ?", (key,))
                database.execute("DELETE FROM warnings WHERE path = ?", (key,))

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path)) as database, database:
            database.executescript(_SCHEMA)
            yield database

    @contextmanager
    def _discarded_on_error(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, json.JSONDecodeError) as error:
            _log.warning("discarding the library's cache %s: %s", self._path, error)
            with suppress(OSError):
                self._path.unlink()
