"""The panel's face as it lay on the belt, in millimetres: which edges are its own, and where."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from inspector.calibration.model import Geometry
from inspector.errors import NotInspectableError
from inspector.findings import Floats
from inspector.judgement.lines import Wall, as_xy, enclosed, nested, sides_of
from inspector.observation import Edge, Ring, View, as_points
from inspector.reasons import Cause

_DENIED, _FAINT, _CONFIRMED, _SURE, _BEYOND_DOUBT = 0.2, 0.35, 0.5, 0.6, 0.8
"""Scores of the close look at an edge."""
_SMALL_MM2, _PAST_THE_HULL_MM2 = 150.0, 1.0
SMALLEST_PANEL_MM = 40.0
_WIDEST_GROOVE_MM = 30.0
_BORDER_MM = 1.0


@dataclass(frozen=True, eq=False)
class Outline:
    face: BaseGeometry
    """In pieces, where a groove runs from end to end."""
    wall: Wall
    scores: Floats
    """For each point of the wall."""
    probes: Wall
    """What a second look made of the drawn lines."""
    probe_scores: Floats

    @classmethod
    def of(cls, view: View, geometry: Geometry, thickness_mm: float | None) -> "Outline":
        """Raises NotInspectableError unless the scan shows one whole panel."""
        # An opening that is denied all the way round need not be measured.
        doubted = (
            e for e in view.edges if not (e.is_opening and all(s < _DENIED for s in e.scores))
        )
        seen = [_Seen.of(edge, view, geometry, thickness_mm) for edge in doubted]
        machined = regions_mm(view.machined, geometry, thickness_mm)
        pieces = _pieces_of_the_panel([s for s in seen if not s.edge.is_opening], machined)
        for piece in pieces:
            geometry.require_covered(view.size_px[0], as_points(piece.edge.points_px))
        whole = shapely.union_all([piece.shape for piece in pieces])
        shapely.prepare(whole)
        openings = [
            s
            for s in seen
            if s.edge.is_opening and _is_confirmed(s.scores, s.shape) and whole.intersects(s.shape)
        ]
        edges = [*pieces, *openings]
        face = nested([s.shape for s in edges])
        probes = [_Seen.of(edge, view, geometry, thickness_mm) for edge in view.probes]
        return cls(
            face,
            Wall.joined([s.wall for s in edges]),
            np.concatenate([s.scores for s in edges]),
            Wall.joined([probe.wall for probe in probes]),
            np.concatenate([np.empty(0), *(probe.scores for probe in probes)]),
        )

    @cached_property
    def hull(self) -> BaseGeometry:
        return self.face.convex_hull

    def confirms(self, shape: BaseGeometry) -> bool:
        """Whether the edges that border a shape are real. Where none does, nothing is in doubt.

        An unsure edge may be a crumb or a print. Neither takes a whole corner away, so what lies
        outside all of the face is missing, however ragged the break.
        """
        scores = self._scores_around(shape)
        if not len(scores) or _is_confirmed(scores, shape):
            return True
        return (shape - self.hull).area > _PAST_THE_HULL_MM2

    def doubts(self, shape: BaseGeometry) -> bool:
        """Whether under a quarter of the edges that border a shape are beyond doubt."""
        scores = self._scores_around(shape)
        return bool(len(scores) and np.quantile(scores, 0.75) < _BEYOND_DOUBT)

    def probed_gaps(self, wall: Wall, limit_mm: float) -> Floats:
        """The gap at each point where a second look found an edge within the limit, just there.

        Elsewhere, not a number.
        """
        if not len(self.probes):
            return np.full(len(wall), np.nan)
        gaps = wall.gaps_to(self.probes, limit_mm)
        scores = self.probe_scores[self.probes.nearest(wall.points, limit_mm + 0.5)]
        return np.where((scores >= _CONFIRMED) & (np.abs(gaps) <= limit_mm), gaps, np.nan)

    def _scores_around(self, shape: BaseGeometry) -> Floats:
        near = self.wall.nearest(Wall.around(shape, 0.5).points, 0.7)
        return self.scores[near[near >= 0]]


def _is_confirmed(scores: Floats, shape: BaseGeometry) -> bool:
    """Crumbs and flecks are many, so a small shape needs a fair score; a large one, no denial."""
    return bool(scores.mean() >= (_CONFIRMED if shape.area < _SMALL_MM2 else _DENIED))


def regions_mm(
    rings: tuple[Ring, ...], geometry: Geometry, thickness_mm: float | None
) -> BaseGeometry:
    return nested([enclosed(geometry.to_mm(as_points(ring), thickness_mm)) for ring in rings])


@dataclass(frozen=True, slots=True)
class _Seen:
    edge: Edge
    shape: BaseGeometry
    wall: Wall
    scores: Floats
    borders: tuple[str, ...]
    """Of the scan, that it touches."""

    @classmethod
    def of(cls, edge: Edge, view: View, geometry: Geometry, thickness_mm: float | None) -> "_Seen":
        ring_px = as_points(edge.points_px)
        if not (np.isfinite(ring_px).all() and np.isfinite(edge.scores).all()):
            raise NotInspectableError(Cause.INTERNAL_ERROR, "an edge was measured as not a number")
        low, high = as_xy(ring_px).min(0), np.subtract(view.size_px, 1) - as_xy(ring_px).max(0)
        touched = np.concatenate([low, high]) * np.tile(geometry.scale, 2) < _BORDER_MM
        borders = tuple(np.array(["left", "top", "right", "bottom"])[touched].tolist())

        ring = geometry.to_mm(np.append(ring_px, ring_px[0]), thickness_mm)
        run_mm = np.append(0, np.cumsum(np.abs(np.diff(ring))))
        stations = np.linspace(0, run_mm[-1], max(4, round(run_mm[-1])), endpoint=False)
        points = np.interp(stations, run_mm, ring)
        ahead = np.exp(1j * np.angle(np.roll(points, -1) - np.roll(points, 1)))
        face_is_left = (np.vdot(ring[:-1], ring[1:]).imag > 0) != edge.is_opening
        wall = Wall(points, ahead * (-1j if face_is_left else 1j))
        scores = np.interp(stations, run_mm, [*edge.scores, edge.scores[0]])
        return cls(edge, enclosed(ring), wall, scores, borders)

    @property
    def score(self) -> float:
        return float(self.scores.mean())

    @property
    def could_be_a_panel(self) -> bool:
        """Rather than a speck, or a lane of the belt."""
        is_long = abs(sides_of(self.shape)[0]) >= SMALLEST_PANEL_MM
        return is_long and (self.score >= _DENIED or bool(self.borders)) and not self.is_rail

    @property
    def is_rail(self) -> bool:
        return {"top", "bottom"} <= set(self.borders)

    @property
    def is_large(self) -> bool:
        return self.shape.area > 0 and abs(sides_of(self.shape)[1]) >= SMALLEST_PANEL_MM


def _pieces_of_the_panel(pieces: list[_Seen], machined: BaseGeometry) -> list[_Seen]:
    """The largest piece of face, and those that only grooves or pockets part from it."""
    pieces = sorted((p for p in pieces if p.shape.area > 0), key=lambda p: -p.shape.area)
    if not pieces or not pieces[0].could_be_a_panel:
        raise NotInspectableError(
            Cause.NO_PANEL, "no panel shows; check that the scan starts before it and ends after it"
        )
    own, others = pieces[:1], [piece for piece in pieces[1:] if piece.score >= _FAINT]
    recesses = shapely.get_parts(machined.buffer(2.0))
    while True:
        body = shapely.union_all([piece.shape for piece in own])
        bridges = shapely.union_all(recesses[shapely.intersects(recesses, body)])
        joining = [p for p in others if bridges.intersects(p.shape) or _lies_beside(p, body)]
        if not joining:
            break
        own, others = own + joining, [p for p in others if all(p is not q for q in joining)]
    if borders := [border for piece in own for border in piece.borders]:
        raise NotInspectableError(
            Cause.PANEL_CUT, f"the panel reaches the scan's {borders[0]} border"
        )
    if own[0].score < _FAINT:
        raise NotInspectableError(
            Cause.NO_OUTLINE, "the panel's edges cannot be made out; clean or replace the belt"
        )
    if any(abs(sides_of(p.shape)[0]) >= SMALLEST_PANEL_MM and _is_board(p) for p in others):
        raise NotInspectableError(
            Cause.SEVERAL_PANELS, "the scan shows more than one panel; widen the gap between them"
        )
    return own


def _lies_beside(piece: _Seen, body: BaseGeometry) -> bool:
    """A deep groove can be as dark as the belt. Beyond it lies a piece as long as the groove."""
    if body.convex_hull.contains(piece.shape.centroid):
        return True
    near = piece.shape.distance(body) <= _WIDEST_GROOVE_MM
    long = abs(sides_of(piece.shape)[0]) >= SMALLEST_PANEL_MM
    return near and long and piece.score >= _SURE and (piece.is_large or not piece.borders)


def _is_board(piece: _Seen) -> bool:
    """Rather than a streak, or a rail that runs the whole length of the scan."""
    return not piece.is_rail and abs(sides_of(piece.shape)[1]) >= (10 if piece.borders else 25)
