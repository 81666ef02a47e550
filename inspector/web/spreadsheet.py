"""Panels as CSV that a spreadsheet opens with a double click, and leaves as it is."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import islice

from inspector.parts.part_file import printable
from inspector.records.entries import Filter, PanelSummary
from inspector.records.history import History

_COLUMNS = (
    *("id", "time", "zone", "verdict", "part", "causes", "reason"),
    *("plc_panel_id", "code", "observing", "review", "reviewed_by", "note"),
    *("delivery", "bypassed", "barcode", "serial", "order", "further_reasons"),
)
_ROWS_PER_CHUNK = 250
_FORMULA = re.compile(
    r"""
    ^(?=[\s"]*[=+@-])
    # A spreadsheet that is set to the other separator also starts a cell after each of these.
    # There, a list's dash or a signed number is left alone: only a call or a link can do harm.
    | (?<=[,;\t\r\n]) (?=[\s"]*(?: = | [+@-].*(?:\w\(|\|) ))
    """,
    re.VERBOSE,
)
_NUMBER_OR_DATE = re.compile(
    r"(?:[\W\de]|jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)+|true|false", re.IGNORECASE
)


def as_text(text: str | None) -> str:
    """An apostrophe keeps `=1+1` from being run, and the barcode `007` from becoming 7."""
    if not text:
        return ""
    safe = _FORMULA.sub("'", text)
    return f"'{safe}" if _NUMBER_OR_DATE.fullmatch(text) and safe[0] != "'" else safe


def csv_chunks(
    history: History, where: Filter, separator: str, zone: tzinfo | None
) -> Iterator[bytes]:
    # Excel reads UTF-8 only after a byte order mark.
    yield _lines([_COLUMNS], separator).encode("utf-8-sig")
    rows = (_row(history, panel, zone) for panel in history.stream(where))
    while chunk := _lines(islice(rows, _ROWS_PER_CHUNK), separator):
        yield chunk.encode()


def _lines(rows: Iterable[Iterable[object]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _row(history: History, panel: PanelSummary, zone: tzinfo | None) -> tuple[object, ...]:
    # Spreadsheets know a time only without its offset, so that goes in the next column.
    local = panel.at.astimezone(zone).isoformat(" ", "seconds")
    reviewed = history.panel(panel.id) if panel.mark else None
    review = reviewed.review if reviewed else None
    return (
        panel.id,
        local[:19],
        f"UTC{local[19:]}",
        panel.verdict,
        as_text(panel.part),
        " ".join(panel.causes),
        as_text(panel.message),
        panel.panel_id,
        as_text(panel.code),
        int(panel.observing),
        panel.mark,
        as_text(review.by if review else None),
        as_text(review.note if review else None),
        panel.delivery,
        int(panel.bypassed),
        as_text(panel.barcode and printable(panel.barcode)),
        as_text(panel.serial),
        as_text(panel.order),
        as_text(" / ".join(panel.further_messages)),
    )
