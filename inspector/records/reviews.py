"""What a person made of a verdict. The verdict stays; the panel and its images are kept."""

import sqlite3
from datetime import UTC, datetime
from typing import Literal

from inspector.judgement.result import Verdict
from inspector.records.archive import Shelf
from inspector.records.database import Database, from_ms, storable, to_ms, valid_id
from inspector.records.entries import Mark, Review
from inspector.records.retention import Retention

Seen = datetime | Literal["none"] | None
"""The time of the review that its replacer has read, "none" if there was none, None for any."""


class UnknownPanelError(LookupError):
    """No such record, or not any more."""


class WrongMarkError(ValueError):
    """The mark cannot be true of the panel's verdict."""


class ReviewChangedError(Exception):
    """A write would replace a review that its author has not read."""


class Reviews:
    def __init__(self, database: Database, retention: Retention) -> None:
        self._database, self._retention = database, retention

    def mark(
        self, record_id: int, mark: Mark, by: str, note: str = "", replaces: Seen = None
    ) -> Review:
        """Replaces an earlier review of that panel."""
        passed = self._verdict(record_id) == Verdict.PASS
        if mark == Mark.ESCAPE and not passed:
            raise WrongMarkError(f"panel {record_id} was rejected, so it is not an escape")
        if mark == Mark.FALSE_REJECT and passed:
            raise WrongMarkError(f"panel {record_id} passed, so it is not a false reject")
        at_ms = to_ms(datetime.now(UTC))
        with self._retention.paused, self._database.write() as db:
            _require_seen(db, record_id, replaces)
            db.execute(
                "REPLACE INTO reviews VALUES (?, ?, ?, ?, ?)",
                (record_id, mark, storable(by), storable(note), at_ms),
            )
            db.execute("UPDATE images SET shelf = ? WHERE id = ?", (Shelf.MARKED, record_id))
        return Review(mark, by, note, from_ms(at_ms))

    def withdraw(self, record_id: int, replaces: Seen = None) -> None:
        """Hands the panel back to retention."""
        self._verdict(record_id)
        with self._database.write() as db:
            _require_seen(db, record_id, replaces)
            if db.execute("DELETE FROM reviews WHERE id = ?", (record_id,)).rowcount:
                db.execute("UPDATE images SET shelf = ? WHERE id = ?", (Shelf.ARCHIVE, record_id))

    def _verdict(self, record_id: int) -> Verdict:
        with self._database.read() as db:
            row = db.execute(
                "SELECT verdict FROM panels WHERE id = ?", (valid_id(record_id),)
            ).fetchone()
        if not row:
            raise UnknownPanelError(f"there is no panel {record_id}")
        return Verdict(row[0])


def _require_seen(db: sqlite3.Connection, record_id: int, seen: Seen) -> None:
    row = db.execute("SELECT author, at_ms FROM reviews WHERE id = ?", (record_id,)).fetchone()
    if row and seen not in (None, from_ms(row[1])):
        raise ReviewChangedError(f"{row[0]} has reviewed panel {record_id} meanwhile.")
