"""An audit entry in plain words. A write is stored as its request, which is exact but not clear."""

import json
import re
from collections.abc import Callable
from typing import Any

from inspector.records.entries import AuditEntry

_WRITE = re.compile(r"(?:PUT|POST|DELETE|PATCH) /.*", re.DOTALL)
_REFUSALS = {
    "403": "their role does not allow it",
    "404": "there was no such thing",
    "409": "something had changed meanwhile",
    "413": "it was too large",
    "422": "it was not valid",
    "503": "the records were unavailable",
}

_Deed = tuple[str, str, str]
"""A verb, its past, and the rest of the sentence."""


def in_words(entry: AuditEntry) -> str:
    if not _WRITE.fullmatch(entry.action):
        return _joined(entry.action.capitalize(), entry.detail)
    status, _, body = entry.detail.partition(" ")
    verb, past, rest = _deed(entry.action.replace(" /api/v1/", " ", 1), body)
    if status.startswith("2"):
        return f"{past} {rest}"
    return f"Tried to {verb} {rest}. Refused: {_REFUSALS.get(status, 'it could not be done')}"


def _deed(request: str, body: str) -> _Deed:
    for pattern, describe in _DEEDS.items():
        if found := re.fullmatch(pattern, request):
            return describe(body, *found.groups())
    return "send", "Sent", f"the request {request}"


def _select(body: str) -> _Deed:
    if (part := _fields(body).get("part", "?")) is None:
        return "end", "Ended", "the selection of a part"
    return "select", "Selected", f"the part {part}"


def _review(body: str, panel: str) -> _Deed:
    opinion = _fields(body)
    mark = str(opinion.get("mark", "reviewed")).replace("_", " ")
    return "mark", "Marked", _joined(f"panel {panel} as {mark}", opinion.get("note"))


_DEEDS: dict[str, Callable[..., _Deed]] = {
    "PUT selected-part": _select,
    "PUT panels/(.+)/review": _review,
    "DELETE panels/(.+)/review": lambda _, panel: (
        "withdraw",
        "Withdrew",
        f"the review of panel {panel}",
    ),
    r"POST alarms/line\.stop/acknowledgement": lambda message: (
        "release",
        "Released",
        _joined("the line", message),
    ),
    "POST alarms/(.+)/acknowledgement": lambda message, code: (
        "acknowledge",
        "Acknowledged",
        _joined(f"the alarm {code}", message),
    ),
    "POST models/rollback": lambda model: ("roll back", "Rolled back", model or "a model"),
    "PUT models/(.+)": lambda file, task: ("swap", "Swapped", _joined(f"the {task} model", file)),
}


def _fields(body: str) -> dict[str, Any]:
    """A refused body may be anything, and a long one is stored only in part."""
    try:
        fields = json.loads(body)
        json.dumps(fields, ensure_ascii=False).encode()  # JSON can hold what no reply can
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _joined(what: str, detail: object) -> str:
    return f"{what}: {detail}" if detail else what
