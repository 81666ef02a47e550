"""A filter as a query that walks one index in id order, however rare the matches are."""

import sqlite3
from datetime import datetime

from inspector.judgement.result import Verdict
from inspector.records.database import MAX_ID, storable, to_ms, valid_id
from inspector.records.entries import DeliveryState, Filter
from inspector.records.schema import HOUR_MS, as_term

_FOREVER_MS = 2**60
_FEW = 10_000
"""So many panels can each be held against the other conditions in a few milliseconds."""
_TERM = as_term(":term")


def matching_ids(
    db: sqlite3.Connection, where: Filter, after: int = 0, before: int | None = None
) -> tuple[str, dict[str, object]]:
    """A query that may be followed by `ORDER BY 1`, and its values."""
    since_ms, until_ms = span_ms(where.since, where.until)
    first, last = ids_between(db, since_ms, until_ms)
    term = storable(where.order if where.search is None else where.search)
    values: dict[str, object] = {
        "since": since_ms,
        "until": until_ms,
        "first": max(first, valid_id(after + 1)),
        "last": last if before is None else min(last, valid_id(before - 1)),
        "part": storable(where.part),
        "cause": where.cause,
        "mark": where.mark,
        "delivery": where.delivery,
        "order": storable(where.order),
        "term": term,
    }
    return _query(where, by_term=term is not None and _leads(db, term, where)), values


def span_ms(since: datetime | None, until: datetime | None) -> tuple[int, int]:
    return to_ms(since) if since else 0, to_ms(until) if until else _FOREVER_MS


def ids_between(db: sqlite3.Connection, since_ms: int, until_ms: int) -> tuple[int, int]:
    """A span of ids that holds every panel of that time, and few others."""
    if (since_ms, until_ms) == (0, _FOREVER_MS):
        return 0, MAX_ID
    first, last = db.execute(
        "SELECT min(first_id), max(last_id) FROM hours WHERE hour BETWEEN ? AND ?",
        (since_ms // HOUR_MS, (until_ms - 1) // HOUR_MS),
    ).fetchone()
    return first or 0, last or 0


def _leads(db: sqlite3.Connection, term: str, where: Filter) -> bool:
    """Whether the term's index is the one to walk: it is rare, or nothing else may be."""
    if not (where.mark or where.cause or where.part or _is_unusual(where.delivery)):
        return True
    beyond_few = f"SELECT 1 FROM terms WHERE term = {_TERM} LIMIT 1 OFFSET {_FEW}"
    return not db.execute(beyond_few, {"term": term}).fetchone()


def _is_unusual(delivery: DeliveryState | None) -> bool:
    return delivery in (DeliveryState.MISSED, DeliveryState.PENDING)


def _query(where: Filter, *, by_term: bool) -> str:
    conditions = ["p.at_ms >= :since AND p.at_ms < :until", "x.id BETWEEN :first AND :last"]
    verdicts = [f"'{v}'" for v in Verdict if where.verdict in (None, v)]
    verdict_of = part_of = "x"
    if by_term:
        source, part_of = "terms x", "p"
        conditions.append(f"x.term = {_TERM}")
    elif where.mark:
        # People review few panels, so one run checks the other conditions on each.
        source, verdict_of, part_of = "reviews x", "p", "p"
        verdicts = [", ".join(verdicts)]
    elif where.delivery and (_is_unusual(where.delivery) or not (where.cause or where.part)):
        source = "panels x INDEXED BY panels_by_delivery"
        conditions.append("x.delivery = :delivery")
    elif where.cause:
        source = f"causes x {'' if where.part is None else 'INDEXED BY causes_by_part'}"
        conditions.append("cause = :cause")
    else:
        index = "panels_by_verdict" if where.part is None else "panels_by_part"
        source = f"panels x INDEXED BY {index}"
    if where.mark:
        conditions.append("(SELECT mark FROM reviews WHERE id = x.id) = :mark")
    if where.cause:
        conditions.append(":cause IN (SELECT value FROM json_each(p.causes))")
    if where.delivery:
        conditions.append("p.delivery = :delivery")
    if where.part is not None:
        conditions.append(f"{part_of}.part = :part")
    if where.order is not None:
        conditions.append("p.order_number = :order COLLATE NOCASE")
    if where.search is not None and not by_term:
        conditions.append(
            f"EXISTS (SELECT 1 FROM terms WHERE term = {_TERM}"
            f" AND verdict = {verdict_of}.verdict AND id = x.id)"
        )
    # The indexes hold each verdict apart; SQLite merges the three runs as it goes.
    return " UNION ALL ".join(
        f"SELECT x.id FROM {source} CROSS JOIN panels p ON p.id = x.id"
        f" WHERE {verdict_of}.verdict IN ({verdict}) AND {' AND '.join(conditions)}"
        for verdict in verdicts
    )
