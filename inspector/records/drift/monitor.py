"""Follows the stored results and keeps the `drift.*` alarms true to them.

It reads what was committed and stores how far it has come, so a restart loses nothing.
"""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from pydantic import TypeAdapter

from inspector.alarms import Alarms
from inspector.records.database import Database, Reader, from_ms
from inspector.records.drift.samples import (
    FEATURES,
    WINDOW,
    Deviations,
    Sample,
    read_window,
    samples_of,
)
from inspector.records.drift.trends import Trend, heading_out
from inspector.records.entries import DriftWarning, Feature, Quantity
from inspector.records.rows import unzip_result

LAPSE_PANELS = 500
"""A warning ends when this many panels have come without its part or drill."""
_TRACKS_IN_MEMORY = 64
_FEATURE = TypeAdapter(Feature)
_REMEDIES = {
    Quantity.POSITION: "Check that spindle: its drill, its holder and its place in the block.",
    Quantity.DIAMETER: "Check that drill for wear, run-out and built-up resin.",
    Quantity.PATTERN: "Check the drilling machine's stops and clamps, and clear them of chips.",
    Quantity.CONTOUR: "Check the saw's or the router's fence, its tool and the hold on the part.",
    Quantity.AREA_POSITION: "Check that saw's or cutter's offset, and the stops.",
    Quantity.AREA_WIDTH: "Check that saw or cutter for wear and run-out.",
}


@dataclass(frozen=True, slots=True)
class _Track:
    basis: str
    ids: list[int]
    window: Deviations
    warned: set[int]
    first_ids: dict[int, int]
    """Of the features that have started afresh."""


class DriftMonitor:
    def __init__(self, database: Database, alarms: Alarms) -> None:
        self._database, self._alarms = database, alarms
        self._tracks: dict[str, _Track] = {}
        self._announced: set[Feature] = set()

    def advance(self) -> bool:
        """Take in the next stored panel, if there is one."""
        with self._database.read() as db:
            row = db.execute(
                "SELECT id, at_ms, zipped_json FROM panels JOIN results USING (id)"
                " WHERE id > (SELECT last_id FROM drift_progress) ORDER BY id LIMIT 1"
            ).fetchone()
        if not row:
            return False
        record_id, at_ms, zipped = row
        outcomes = [
            (sample, *self._assess(sample, record_id))
            for sample in samples_of(unzip_result(zipped))
        ]
        with self._database.write(durable=False) as db:
            for sample, track, trends in outcomes:
                _store_sample(db, sample, track)
                _store_warnings(db, sample, track, trends, at_ms)
            lapsed = db.execute(
                "DELETE FROM warnings WHERE last_id <= ?", (record_id - LAPSE_PANELS,)
            ).rowcount
            db.execute("UPDATE drift_progress SET last_id = ?", (record_id,))
        for sample, track, trends in outcomes:
            ended = dict.fromkeys(track.warned - set(trends), record_id)
            self._tracks[sample.track] = replace(
                track, warned=set(trends), first_ids=track.first_ids | ended
            )
        while len(self._tracks) > (0 if lapsed else _TRACKS_IN_MEMORY):
            del self._tracks[next(iter(self._tracks))]
        self.announce()
        return True

    def announce(self) -> None:
        warnings = active_warnings(self._database)
        for quantity, remedy in _REMEDIES.items():
            code = f"drift.{quantity}"
            if found := [w for w in warnings if w.feature.quantity == quantity]:
                others = f" {len(found) - 1} more like it." if found[1:] else ""
                anew = any(warning.feature not in self._announced for warning in found)
                self._alarms.set(code, found[0].message + others, remedy, anew=anew)
            else:
                self._alarms.clear(code)
        self._announced = {warning.feature for warning in warnings}

    def _assess(self, sample: Sample, record_id: int) -> tuple[_Track, dict[int, Trend]]:
        track = self._tracks.pop(sample.track, None)
        if not track or track.basis != sample.basis:
            track = self._load(sample)
        ids = [*track.ids[1 - WINDOW :], record_id]
        window = np.vstack([track.window[1 - WINDOW :], sample.deviations])
        limits_mm = np.array([feature.limit_mm for feature in sample.features])
        warned = np.zeros(len(limits_mm), bool)
        warned[list(track.warned)] = True
        starts = np.zeros(len(limits_mm), int)
        starts[list(track.first_ids)] = np.searchsorted(ids, list(track.first_ids.values()))
        trends: dict[int, Trend] = {}
        peers = defaultdict(list)
        for place, feature in enumerate(sample.features):
            peers[feature.quantity, starts[place]].append(place)
        for (_, start), places in peers.items():
            found = heading_out(window[start:, places], limits_mm[places], warned[places])
            trends |= {places[column]: trend for column, trend in found.items()}
        return replace(track, ids=ids, window=window), trends

    def _load(self, sample: Sample) -> _Track:
        key, features = (sample.track,), len(sample.features)
        with self._database.read() as db:
            stored = db.execute("SELECT basis FROM tracks WHERE track = ?", key).fetchone()
            if stored != (sample.basis,):
                return _Track(sample.basis, [], np.empty((0, features), np.complex64), set(), {})
            return _Track(
                sample.basis,
                *read_window(db, sample.track, features),
                {p for (p,) in db.execute("SELECT place FROM warnings WHERE track = ?", key)},
                dict(db.execute("SELECT place, first_id FROM fresh_starts WHERE track = ?", key)),
            )


def active_warnings(reader: Reader) -> list[DriftWarning]:
    """Those nearest to their limit first."""
    with reader.read() as db:
        rows = db.execute(
            "SELECT feature, message, at_ms FROM warnings ORDER BY used DESC"
        ).fetchall()
    return [
        DriftWarning(_FEATURE.validate_json(feature), message, from_ms(at_ms))
        for feature, message, at_ms in rows
    ]


def _store_sample(db: sqlite3.Connection, sample: Sample, track: _Track) -> None:
    if len(track.ids) == 1:
        db.execute("DELETE FROM tracks WHERE track = ?", (sample.track,))
        db.execute(
            "INSERT INTO tracks VALUES (?, ?, ?, ?)",
            (sample.track, sample.part, sample.basis, FEATURES.dump_json(sample.features).decode()),
        )
    db.execute("DELETE FROM samples WHERE track = ? AND id < ?", (sample.track, track.ids[0]))
    db.execute(
        "INSERT INTO samples VALUES (?, ?, ?)", (track.ids[-1], sample.track, sample.stored())
    )


def _store_warnings(
    db: sqlite3.Connection, sample: Sample, track: _Track, trends: dict[int, Trend], at_ms: int
) -> None:
    record_id = track.ids[-1]
    for place in track.warned - set(trends):
        db.execute("DELETE FROM warnings WHERE track = ? AND place = ?", (sample.track, place))
        db.execute("REPLACE INTO fresh_starts VALUES (?, ?, ?)", (sample.track, place, record_id))
    for place, trend in trends.items():
        feature = sample.features[place]
        db.execute(
            "INSERT INTO warnings VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET message = excluded.message, used = excluded.used, last_id = excluded.last_id",
            (
                sample.track,
                place,
                _FEATURE.dump_json(feature).decode(),
                _describe(feature, trend),
                trend.now_mm / feature.limit_mm,
                at_ms,
                record_id,
            ),
        )


def _describe(feature: Feature, trend: Trend) -> str:
    if feature.quantity == Quantity.PATTERN:
        name = f"The hole pattern of {feature.part}"
    elif feature.quantity == Quantity.CONTOUR:
        name = f"The contour of {feature.part}"
    elif feature.area:
        quantity = feature.quantity.removeprefix("area_")
        name = f"The {quantity} of area {feature.area} on {feature.part}"
    elif feature.part is None:
        name = f"The diameter of the Ø{feature.diameter_mm:g} drill"
    else:
        hole = f"hole {feature.hole}, Ø{feature.diameter_mm:g}"
        name = f"The {feature.quantity} of {hole}, on {feature.part}"
    state = f"{name} is {trend.now_mm:.2f} mm off (limit {feature.limit_mm:g})"
    if not trend.rate_mm:
        return f"{state}, so that its usual scatter causes rejects."
    # The estimate is rough, and a round figure says so.
    panels = round(trend.panels_left, -1)
    when = f"in about {panels} panels" if panels else "at any time"
    return f"{state} and drifts {trend.rate_mm:.2g} mm a panel: rejects may begin {when}."
