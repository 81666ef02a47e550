"""Lists and counts of stored panels, in a time that does not grow with the store."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from inspector.judgement.result import Verdict
from inspector.judgement.rules import Evidence
from inspector.reasons import Cause
from inspector.records.database import MAX_ID, Reader, from_ms, storable, valid_id
from inspector.records.entries import (
    Breakdown,
    CauseCount,
    DeliveryState,
    Filter,
    Image,
    ImageKind,
    Mark,
    Page,
    Panel,
    PanelSummary,
    Review,
    Statistics,
)
from inspector.records.evidence import read_evidence
from inspector.records.filters import ids_between, matching_ids, span_ms
from inspector.records.pictures import PREVIEW, THUMBNAIL
from inspector.records.rows import unzip_result
from inspector.records.schema import HOUR_MS

_SUMMARIES = """
    SELECT id, p.at_ms, verdict, part, causes, message, panel_id, code, barcode, serial,
        order_number, observing, delivery, bypassed, further_messages, mark
    FROM panels p LEFT JOIN reviews USING (id)
    -- Stands in for the later columns in records that no station has upgraded yet.
    NATURAL LEFT JOIN (
        SELECT 'unknown' AS delivery, 0 AS bypassed, NULL AS barcode, NULL AS serial,
            NULL AS order_number, NULL AS further_messages)
"""
_GROUP = "verdict, causes, count(*), sum(verdict = 'pass' AND delivery = 'missed'), sum(bypassed)"
_ALL = Filter()
_MISSED, _BYPASSED = "missed", "bypassed"
"""The labels of the tallies that are neither a verdict nor a cause."""


def image_folder(data_folder: Path, record_id: int) -> Path:
    return data_folder / "images" / f"{record_id // 1000:06}"


def image_file(data_folder: Path, record_id: int, name: str) -> Path:
    return image_folder(data_folder, record_id) / f"{record_id}-{name}"


class History:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def page(self, where: Filter = _ALL, *, limit: int = 50, before: int | None = None) -> Page:
        """The newest panels that match, among those with an id below `before`."""
        with self._reader.read() as db:
            panels = _matches(db, where, 0, before, limit + 1, "DESC")
        return Page(panels[:limit], panels[limit - 1].id if len(panels) > limit else None)

    def after(self, record_id: int, where: Filter = _ALL, *, limit: int = 50) -> list[PanelSummary]:
        """The next panels that match, oldest first.

        They end before the first whose delivery is pending, so a follower skips none.
        """
        with self._reader.read() as db:
            (pending,) = db.execute(
                "SELECT min(id) FROM panels INDEXED BY panels_by_delivery WHERE delivery = ?",
                (DeliveryState.PENDING,),
            ).fetchone()
            return _matches(db, where, record_id, pending, limit, "ASC")

    def rejects(self, where: Filter = _ALL, *, limit: int = 50) -> list[PanelSummary]:
        """The newest that did not pass, or whose pass the PLC missed."""
        kinds = (
            replace(where, verdict=Verdict.FAIL),
            replace(where, verdict=Verdict.NOT_INSPECTED),
            replace(where, verdict=Verdict.PASS, delivery=DeliveryState.MISSED),
        )
        panels = [panel for kind in kinds for panel in self.page(kind, limit=limit).panels]
        return sorted(panels, key=lambda panel: -panel.id)[:limit]

    def stream(self, where: Filter = _ALL) -> Iterator[PanelSummary]:
        """Every match, newest first. A slow consumer, on any thread, holds nothing open."""
        before: int | None = MAX_ID
        while before:
            page = self.page(where, limit=1000, before=before)
            yield from page.panels
            before = page.next_before

    def panel(self, record_id: int) -> Panel | None:
        key = (valid_id(record_id),)
        with self._reader.read() as db:
            if not (row := db.execute(f"{_SUMMARIES} WHERE id = ?", key).fetchone()):
                return None
            (zipped,) = db.execute("SELECT zipped_json FROM results WHERE id = ?", key).fetchone()
            images = db.execute(
                "SELECT name, kind, box_px FROM images WHERE id = ?", key
            ).fetchall()
            review = db.execute(
                "SELECT mark, author, note, at_ms FROM reviews WHERE id = ?", key
            ).fetchone()
        kept = {
            name: Image(name, ImageKind(kind), tuple(json.loads(box)))
            for name, kind, box in images
            if image_file(self._reader.folder, record_id, name).is_file()
        }
        if PREVIEW in kept:  # Clients expect one preview, and want the best.
            kept.pop(THUMBNAIL, None)
        return Panel(
            _summary(row),
            unzip_result(zipped),
            list(kept.values()),
            review and Review(Mark(review[0]), review[1], review[2], from_ms(review[3])),
        )

    def evidence(self, record_id: int) -> Evidence | None:
        """None if the panel never came to judgement, or if a release that kept none stored it."""
        with self._reader.read() as db:
            return read_evidence(db, valid_id(record_id))

    def image_path(self, record_id: int, name: str) -> Path | None:
        """The file of an image. Only names that the archive gave are ever made into a path."""
        with self._reader.read() as db:
            known = db.execute(
                "SELECT 1 FROM images WHERE id = ? AND name = ?",
                (valid_id(record_id), storable(name)),
            ).fetchone()
        path = image_file(self._reader.folder, record_id, name) if known else None
        return path if path and path.is_file() else None

    def parts(self) -> list[str]:
        """Every part that has a record, in order."""
        with self._reader.read() as db:
            # Hops from name to name, where DISTINCT would read the whole index.
            (names,) = db.execute(
                """
                WITH RECURSIVE names (part) AS (
                    SELECT min(part) FROM panels UNION ALL
                    SELECT (SELECT min(part) FROM panels WHERE part > names.part)
                    FROM names WHERE part IS NOT NULL)
                SELECT json_group_array(part) FROM names WHERE part IS NOT NULL
                """
            ).fetchone()
        return list(json.loads(names))

    def statistics(
        self, since: datetime | None = None, until: datetime | None = None, part: str | None = None
    ) -> Statistics:
        since_ms, until_ms = span_ms(since, until)
        part = storable(part) or ""
        # Whole hours come from the tallies; only the two ends are counted panel by panel.
        whole_since = min(-(-since_ms // HOUR_MS) * HOUR_MS, until_ms)
        whole_until = max(until_ms // HOUR_MS * HOUR_MS, whole_since)
        with self._reader.read() as db:
            counts = _tallied(db, whole_since // HOUR_MS, whole_until // HOUR_MS, part)
            counts += _counted(db, since_ms, whole_since, part)
            counts += _counted(db, max(whole_until, since_ms), until_ms, part)
        return _statistics(counts)

    def breakdown(self, where: Filter) -> Breakdown:
        """Unlike `statistics`, it takes any filter, and a time that grows with the matches."""
        with self._reader.read() as db:
            ids, values = matching_ids(db, where)
            rows = db.execute(
                f"SELECT part, min(at_ms), max(at_ms), {_GROUP} FROM panels WHERE id IN ({ids})"
                " GROUP BY part, verdict, causes",
                values,
            ).fetchall()
        overall: Counter[str] = Counter()
        by_part: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        for part, _, _, *group in rows:
            by_part[part].update(counts := _labelled(*group))
            overall.update(counts)
        return Breakdown(
            _statistics(overall),
            {part: _statistics(counts) for part, counts in by_part.items()},
            min((from_ms(row[1]) for row in rows), default=None),
            max((from_ms(row[2]) for row in rows), default=None),
        )


def _statistics(counts: Counter[str]) -> Statistics:
    total = sum(counts[verdict] for verdict in Verdict)
    passed = counts[Verdict.PASS] - counts[_MISSED]
    causes = [CauseCount(cause, counts[cause]) for cause in Cause if counts[cause]]
    return Statistics(
        total=total,
        passed=passed,
        missed=counts[_MISSED],
        failed=counts[Verdict.FAIL],
        not_inspected=counts[Verdict.NOT_INSPECTED],
        bypassed=counts[_BYPASSED],
        yield_percent=100 * passed / total if total else None,
        causes=sorted(causes, key=lambda count: -count.panels),
    )


def _matches(
    db: sqlite3.Connection, where: Filter, after: int, before: int | None, limit: int, order: str
) -> list[PanelSummary]:
    ids, values = matching_ids(db, where, after, before)
    rows = db.execute(
        f"{_SUMMARIES} WHERE id IN ({ids} ORDER BY 1 {order} LIMIT :limit) ORDER BY id {order}",
        values | {"limit": limit},
    )
    return [_summary(row) for row in rows]


def _tallied(db: sqlite3.Connection, since_hour: int, until_hour: int, part: str) -> Counter[str]:
    rows = db.execute(
        "SELECT label, sum(panels) FROM tallies WHERE part = ? AND hour >= ? AND hour < ?"
        " AND label IN (SELECT value FROM json_each(?)) GROUP BY label",
        (part, since_hour, until_hour, json.dumps([*Verdict, *Cause, _MISSED, _BYPASSED])),
    )
    return Counter(dict(rows))


def _counted(db: sqlite3.Connection, since_ms: int, until_ms: int, part: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    if since_ms < until_ms:
        for group in db.execute(
            f"SELECT {_GROUP} FROM panels NOT INDEXED WHERE id BETWEEN ? AND ?"
            " AND at_ms >= ? AND at_ms < ? AND ? IN ('', part) GROUP BY verdict, causes",
            (*ids_between(db, since_ms, until_ms), since_ms, until_ms, part),
        ):
            counts.update(_labelled(*group))
    return counts


def _labelled(verdict: str, causes: str, panels: int, missed: int, bypassed: int) -> dict[str, int]:
    """The columns of `_GROUP` under the labels of the tallies."""
    counts = dict.fromkeys([verdict, *_causes(causes)], panels)
    return counts | {_MISSED: missed, _BYPASSED: bypassed}


@lru_cache(maxsize=1024)
def _causes(stored: str) -> tuple[Cause, ...]:
    return tuple(map(Cause, json.loads(stored)))


def _summary(row: tuple[Any, ...]) -> PanelSummary:
    record_id, at_ms, verdict, part, causes, message, panel_id, code, *rest = row
    barcode, serial, order, observing, delivery, bypassed, further, mark = rest
    return PanelSummary(
        record_id,
        from_ms(at_ms),
        Verdict(verdict),
        part,
        _causes(causes),
        message,
        tuple(json.loads(further)) if further else (),
        panel_id,
        code,
        barcode,
        serial,
        order,
        bool(observing),
        DeliveryState(delivery),
        bool(bypassed),
        mark and Mark(mark),
    )
