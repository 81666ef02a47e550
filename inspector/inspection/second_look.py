"""The one step at which the template guides the search: what would reject is measured again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from inspector.findings import Floats, Pixels, Rim, Scale
from inspector.judgement.lines import points_of
from inspector.judgement.result import AreaStatus, Ellipse, HoleStatus, Result
from inspector.observation import Ring, View
from inspector.parts.template import AreaKind
from inspector.reasons import Cause
from inspector.vision.edges import Guess
from inspector.vision.engine import Vision
from inspector.vision.quality import Specks
from inspector.vision.ribbon import Rays

_MOST_DOUBTS, _MOST_STRAYS = 12, 2
"""Past either, the panel is bad or another part, and a second look would only delay its reject."""
_SURE = 0.8
_MOST_LOST_MM = 1.0
"""Sawdust or a chip pulls a rim no further. What lies beyond is a twin hole, or an oval's end."""
_IN_DOUBT = (
    HoleStatus.MISSING,
    HoleStatus.MISPLACED,
    HoleStatus.WRONG_DIAMETER,
    HoleStatus.MISSHAPEN,
)


def places_in_doubt(result: Result) -> list[Rim]:
    """A hole that was found is read again where it was found, so its drawing cannot sway that."""
    doubts = [hole for hole in result.holes if hole.status in _IN_DOUBT]
    strays = sum(hole.status is HoleStatus.UNEXPECTED for hole in result.holes)
    if len(doubts) > _MOST_DOUBTS or strays > _MOST_STRAYS:
        return []
    return [_as_rim(place) for hole in doubts if (place := hole.measured_px or hole.expected_px)]


def lines_in_doubt(result: Result, scale: Scale) -> list[Guess]:
    """The drawn contour and areas that were found, but not all the way round."""
    if not result.panel or len(result.deviations) > _MOST_DOUBTS:
        return []
    wrong = [area for area in result.areas if area.status is AreaStatus.WRONG]
    lines = [_line(ring, scale, area.kind) for area in wrong for ring in area.rings_px]
    if any(reason.code in (Cause.WRONG_CONTOUR, Cause.NO_OUTLINE) for reason in result.reasons):
        lines.append(_line(result.panel.contour_px, scale, None))
    return lines


def look_again(vision: Vision, pixels: Pixels, scale: Scale, view: View, result: Result) -> View:
    if view.specks_px:
        pixels = Specks.of(pixels, scale).removed_from(pixels)
    found = vision.measure_rims(pixels, scale, places_in_doubt(result))
    probes = vision.measure_edges(pixels, lines_in_doubt(result, scale))
    view = with_rims(view, [rim for rim in found if rim], scale)
    return view.model_copy(update={"probes": tuple(probes)})


def _line(ring: Ring, scale: Scale, kind: AreaKind | None) -> Guess:
    """Around an area of that kind, or with None around the panel."""
    dense = points_of(shapely.LinearRing(ring).segmentize(2))[:-1]
    is_clockwise = np.vdot(dense, np.roll(dense, -1)).imag < 0
    rays = Rays.along(dense if is_clockwise == (kind is None) else dense[::-1], scale)
    return Guess(rays, np.full(len(rays), float(kind in (AreaKind.GROOVE, AreaKind.POCKET))))


def with_rims(view: View, found: Sequence[Rim], scale: Scale) -> View:
    """Each takes the place of the rim that it is a better reading of: a hole never counts twice."""
    clear, faint = list(view.rims), list(view.faint_rims)
    for rim in found:
        known = [
            (rims, i) for rims in (clear, faint) for i, old in enumerate(rims) if _is_same(rim, old)
        ]
        if not known:
            faint.append(replace(rim, map_score=float(not _lies_in_the_face(rim, view))))
            continue
        rims, index = known[0]
        old = rims[index]
        if rim.score >= min(old.score, _SURE) and _lost_mm(old, rim, scale) <= _MOST_LOST_MM:
            rims[index] = replace(rim, map_score=old.map_score)
    return view.model_copy(update={"rims": tuple(clear), "faint_rims": tuple(faint)})


def _lies_in_the_face(rim: Rim, view: View) -> bool:
    rings = [shapely.Polygon(edge.points_px) for edge in view.edges]
    return bool(np.count_nonzero(shapely.contains_xy(rings, rim.x_px, rim.y_px)) % 2)


def _lost_mm(old: Rim, new: Rim, scale: Scale) -> float:
    """How far the old reading reaches past the new. No other check looks at what lay in it."""
    turns = np.exp(2j * np.pi * np.arange(16) / 16)

    def reach_mm(rim: Rim) -> Floats:
        centre = complex(rim.x_px * scale.x, rim.y_px * scale.y)
        width_mm, height_mm = rim.width_px * scale.x, rim.height_px * scale.y
        oval_mm = complex(width_mm - height_mm, rim.slant * (width_mm + height_mm) / 2)
        return np.asarray(
            (centre / turns + oval_mm / turns**2 / 4).real + (width_mm + height_mm) / 4
        )

    return float(np.max(reach_mm(old) - reach_mm(new)))


def _is_same(one: Rim, other: Rim) -> bool:
    return (
        abs(one.x_px - other.x_px) < min(one.width_px, other.width_px) / 2
        and abs(one.y_px - other.y_px) < min(one.height_px, other.height_px) / 2
    )


def _as_rim(place: Ellipse) -> Rim:
    return Rim(place.x_px, place.y_px, place.width_px, place.height_px)
