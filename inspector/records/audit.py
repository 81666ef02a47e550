"""Who changed what, and when. Entries are never changed or deleted."""

from datetime import UTC, datetime

from inspector.records.database import MAX_ID, Database, from_ms, storable, to_ms, valid_id
from inspector.records.entries import AuditEntry


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, by: str, action: str, detail: str = "") -> None:
        with self._database.write() as db:
            db.execute(
                "INSERT INTO audit (at_ms, author, action, detail) VALUES (?, ?, ?, ?)",
                (to_ms(datetime.now(UTC)), storable(by), storable(action), storable(detail)),
            )

    def page(self, *, limit: int = 50, before: int | None = None) -> list[AuditEntry]:
        """Newest first, among the entries with an id below `before`."""
        with self._database.read() as db:
            rows = db.execute(
                "SELECT id, at_ms, author, action, detail FROM audit"
                " WHERE id < ? ORDER BY id DESC LIMIT ?",
                (MAX_ID if before is None else valid_id(before), limit),
            ).fetchall()
        return [AuditEntry(entry_id, from_ms(at_ms), *texts) for entry_id, at_ms, *texts in rows]
