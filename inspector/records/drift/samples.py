"""What one panel says about the machine that drilled it, and how that is stored."""

import hashlib
import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from inspector.judgement.result import Result, Verdict
from inspector.reasons import Cause
from inspector.records.entries import Feature, Quantity

Deviations = NDArray[np.complex64]
"""In millimetres, as x + iy. A diameter has no imaginary part."""

WINDOW = 500
"""The panels of one track that are kept and charted."""
FEATURES = TypeAdapter(list[Feature])

_STORED = np.dtype("<c8")
# On such a panel, the holes that were measured may not be the ones that they are taken for.
_MIXED_UP = {Cause.MISSING_HOLE, Cause.WRONG_HAND, Cause.WRONG_FACE}


@dataclass(frozen=True, slots=True)
class Sample:
    track: str
    part: str | None
    basis: str
    """Changes with the drawing, its limits and the calibration, which each start a new chart."""
    features: list[Feature]
    deviations: Deviations

    def stored(self) -> bytes:
        return self.deviations.astype(_STORED).tobytes()


def samples_of(result: Result) -> list[Sample]:
    """One for the part and one for each of its drills; none if the panel says nothing."""
    part, panel = result.part, result.panel
    if result.verdict == Verdict.NOT_INSPECTED or not part:
        return []
    if any(reason.code in _MIXED_UP for reason in result.reasons):
        return []
    measured: list[tuple[Feature, complex]] = []
    drills: dict[tuple[float, float], list[float]] = defaultdict(list)
    drawing = []
    for hole in sorted(result.holes, key=lambda hole: hole.number or 0):
        if not hole.expected:
            continue
        if not hole.measured:
            return []
        drawing.append(hole.expected)
        drawn_mm = hole.expected.diameter_mm
        if hole.residual_mm and (limit_mm := hole.position_limit_mm):
            position = Feature(Quantity.POSITION, part, hole.number, drawn_mm, limit_mm)
            measured.append((position, complex(*hole.residual_mm)))
        if limit_mm := hole.diameter_limit_mm:
            oversize_mm = hole.measured.diameter_mm - drawn_mm
            diameter = Feature(Quantity.DIAMETER, part, hole.number, drawn_mm, limit_mm)
            measured.append((diameter, oversize_mm))
            drills[round(drawn_mm, 2), limit_mm].append(oversize_mm)
    if panel and panel.offset_mm and panel.offset_limit_mm:
        pattern = Feature(Quantity.PATTERN, part, None, None, panel.offset_limit_mm)
        measured.append((pattern, complex(*panel.offset_mm)))
    if not measured or not np.isfinite([value for _, value in measured]).all():
        return []

    calibration = result.versions.get("calibration", "")
    places = [(circle.x_mm, circle.y_mm) for circle in drawing]
    samples = [_sample(f"part {part}", part, f"{calibration} {places}", measured)]
    for (drawn_mm, limit_mm), oversizes_mm in drills.items():
        drill = Feature(Quantity.DIAMETER, None, None, drawn_mm, limit_mm)
        track = f"drill {drawn_mm} {limit_mm}"
        samples.append(_sample(track, None, calibration, [(drill, median(oversizes_mm))]))
    return samples


def read_window(db: sqlite3.Connection, track: str, features: int) -> tuple[list[int], Deviations]:
    """The ids of a track's panels, oldest first, and a row of deviations for each."""
    rows = db.execute(
        "SELECT id, deviations FROM samples WHERE track = ? ORDER BY id", (track,)
    ).fetchall()
    values = np.frombuffer(b"".join(stored for _, stored in rows), _STORED)
    return [record_id for record_id, _ in rows], values.reshape(len(rows), features)


def _sample(
    track: str, part: str | None, circumstances: str, measured: list[tuple[Feature, complex]]
) -> Sample:
    features = [feature for feature, _ in measured]
    basis = hashlib.sha256(circumstances.encode() + FEATURES.dump_json(features)).hexdigest()
    deviations = np.array([value for _, value in measured], np.complex64)
    return Sample(track, part, basis[:16], features, deviations)
