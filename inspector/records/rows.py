"""A result as it lies in the tables."""

import json
import sqlite3
import zlib
from datetime import datetime
from typing import NamedTuple, TypedDict, Unpack

from inspector.judgement.result import Result
from inspector.judgement.rules import Evidence
from inspector.records.database import storable, to_ms
from inspector.records.entries import DeliveryState
from inspector.records.evidence import PackedEvidence


class Details(TypedDict, total=False):
    """What the line knows of a panel, besides its result."""

    panel_id: int | None
    code: str | None
    barcode: str | None
    serial: str | None
    order: str | None
    observing: bool
    bypassed: bool


class Row(NamedTuple):
    """A result made ready before the write lock is taken."""

    verdict: str
    part: str | None
    causes: str
    message: str | None
    zipped_json: bytes
    evidence: PackedEvidence | None
    further_messages: str | None = None

    @classmethod
    def of(cls, result: Result, evidence: Evidence | None = None) -> "Row":
        causes = list(dict.fromkeys(reason.code for reason in result.reasons))
        further = [storable(reason.message) for reason in result.reasons[1:]]
        return cls(
            result.verdict,
            storable(result.part),
            json.dumps(causes),
            storable(result.reasons[0].message) if result.reasons else None,
            zlib.compress(_to_json(result), 1),
            PackedEvidence.of(evidence) if evidence else None,
            json.dumps(further) if further else None,
        )

    @property
    def size_bytes(self) -> int:
        return len(self.zipped_json) + sum(map(len, self.evidence or ()))

    def insert(
        self,
        db: sqlite3.Connection,
        at: datetime,
        delivery: DeliveryState = DeliveryState.PENDING,
        **details: Unpack[Details],
    ) -> int:
        panel_id, code = details.get("panel_id"), storable(details.get("code"))
        observing, bypassed = details.get("observing", False), details.get("bypassed", False)
        label = details.get("barcode"), details.get("serial"), details.get("order")
        outcome = observing, DeliveryState.OBSERVED if observing else delivery, bypassed
        record_id = db.execute(
            "INSERT INTO panels (at_ms, verdict, part, causes, message, panel_id, code, observing,"
            " delivery, bypassed, barcode, serial, order_number, further_messages)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (to_ms(at), *self[:4], panel_id, code, *outcome, *label, self.further_messages),
        ).lastrowid
        assert record_id is not None
        db.execute("INSERT INTO results VALUES (?, ?)", (record_id, self.zipped_json))
        if self.evidence:
            self.evidence.insert(db, record_id)
        return record_id


def _to_json(result: Result) -> bytes:
    # Unlike pydantic's writer, this one keeps a NaN, so that every stored result reads back.
    text = json.dumps(result.model_dump(), separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="replace")


def unzip_result(zipped_json: bytes) -> Result:
    return Result.model_validate_json(zlib.decompress(zipped_json))
