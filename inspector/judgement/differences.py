"""Where the panel's face departs from a plan that has been laid on it, in the plan's frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from inspector.findings import Floats
from inspector.judgement.lines import Mask, Wall, as_xy, loops_of, moved, opened, within
from inspector.judgement.outline import Outline
from inspector.judgement.placement import Placement
from inspector.judgement.plan import DrawnArea, Plan
from inspector.parts.geometry import each_polygon

_THINNEST_MM, _SMALLEST_MM2 = 0.7, 10.0
"""What is both thinner and smaller than this past the limit is the measurement's own scatter."""
_SHORTEST_RING_MM = 7.0
"""Around the smallest hole, less the error of measuring it."""
_DEEP_MM = 1.0
"""A piece of the edge that is missing to this far past the limit counts, however narrow it is."""
_ROUNDEST_MM = 6.0
"""A corner that is drawn sharp is broken if it lacks more than a radius of this would take."""
_SIDES_MM = (6.0, 16.0)
"""From a corner, the stretch of each side that says where the corner would have been."""
_DETACHED_MM = 3.0
_PROBE_INTO_FACE_MM, _PROBE_OUT_MM = 4.5, 6.0
"""What a second look along a drawn line may overrule: more outward, where side faces show."""


@dataclass(frozen=True, slots=True)
class Patch:
    """A place where face is lacking or is left, beyond the limit."""

    shape: Polygon
    is_lacking: bool
    area: DrawnArea | None
    """The area that it borders or lies in."""
    on_contour: bool


@dataclass(frozen=True, slots=True)
class Differences:
    face: BaseGeometry
    patches: tuple[Patch, ...]
    contour_gaps: Floats
    """For each point of the plan's `contour_wall`, as `gaps` gives them."""

    @classmethod
    def of(cls, plan: Plan, outline: Outline, placement: Placement) -> "Differences":
        face = moved(outline.face, placement.to_plan)
        beyond, left = each_polygon(plan.least_face - face), each_polygon(face - plan.most_face)
        # A run-out is the groove going on. What lies by itself in that lane is none.
        in_lanes = each_polygon(opened(plan.run_outs - plan.unchecked - face, _THINNEST_MM))
        detached = [shape for shape in in_lanes if not plan.areas_near(shape.buffer(_DETACHED_MM))]
        lacking, left = (list(filter(is_significant, s)) for s in (beyond + detached, left))
        gaps_mm = gaps(plan.contour_wall, plan, outline, placement)
        for piece in broken_off(plan, face, beyond, gaps_mm):
            lacking += [] if shapely.intersects(piece, lacking).any() else [piece]
        found = [
            _patch(shape, shapes is lacking, plan) for shapes in (lacking, left) for shape in shapes
        ]
        patches = [p for p in found if not _is_refuted(p, face, plan, outline, placement)]
        wall = placement.wall_from_plan(plan.contour_wall)
        probed_mm = outline.probed_gaps(wall, plan.limit_mm)
        return cls(face, tuple(patches), np.where(np.isnan(probed_mm), gaps_mm, probed_mm))

    def whole(self, patch: Patch, plan: Plan) -> BaseGeometry:
        """The patch with what lies within the limit too, which is what a person would measure."""
        around = patch.shape.buffer(2 * plan.limit_mm, quad_segs=4)
        seen, drawn = self.face & around, plan.face & around
        return patch.shape | opened(drawn - seen if patch.is_lacking else seen - drawn, 0.3)


def is_significant(shape: BaseGeometry) -> bool:
    if shape.area >= _SMALLEST_MM2:
        return True
    return shape.length >= _SHORTEST_RING_MM and not shape.buffer(-_THINNEST_MM / 2).is_empty


def broken_off(
    plan: Plan, face: BaseGeometry, beyond: Sequence[Polygon], contour_gaps: Floats
) -> list[Polygon]:
    """Narrow bites and small broken corners, each whole: past the limit there is little of them.

    `beyond` is where face is lacking past the limit.
    """
    edge, deep_mm, pieces = plan.contour.exterior, plan.limit_mm + _DEEP_MM, []
    for tip in beyond:
        if is_significant(tip) or tip.distance(edge) > plan.limit_mm + 0.1:
            continue
        is_deep = shapely.distance(shapely.points(shapely.get_coordinates(tip)), edge) > deep_mm
        if is_deep.any() or _is_broken_corner(tip, plan, face, contour_gaps):
            lost = (plan.face & tip.buffer(2 * plan.limit_mm, quad_segs=4)) - face
            pieces += [p for p in each_polygon(opened(lost, 0.3)) if p.intersects(tip)]
    return pieces


def _is_broken_corner(tip: Polygon, plan: Plan, face: BaseGeometry, contour_gaps: Floats) -> bool:
    corners, wall = loops_of(plan.contour.simplify(0.01))[0], plan.contour_wall
    index = int(shapely.distance(shapely.points(as_xy(corners)), tip).argmin())
    before, corner, after = corners.take([index - 1, index, index + 1], mode="wrap").tolist()
    turn = np.angle((after - corner) / (corner - before))
    limit_mm = max(plan.limit_mm + _DEEP_MM, _ROUNDEST_MM * (1 / np.cos(turn / 2) - 1))
    drawn = shapely.Point(corner.real, corner.imag)
    if turn <= 0 or drawn.distance(tip) > limit_mm or drawn.distance(plan.face) > 0.1:
        return False
    # A side that falls short within its limit takes the corner with it.
    away_mm, shift = np.abs(wall.points - corner), 0j
    near = (away_mm >= _SIDES_MM[0]) & (away_mm <= _SIDES_MM[1]) & np.isfinite(contour_gaps)
    for side in (corner - before, after - corner):
        outward = side / abs(side) * -1j
        if (on_side := near & ((wall.outward / outward).real > 0.9)).any():
            shift += outward * min(0.0, float(np.median(contour_gaps[on_side])))
    return bool(
        face.distance(shapely.Point((corner + shift).real, (corner + shift).imag)) > limit_mm
    )


def gaps(wall: Wall, plan: Plan, outline: Outline, placement: Placement) -> Floats:
    """How far the face reaches past each point of a wall; not a number where no edge is near."""
    return placement.wall_from_plan(wall).gaps_to(outline.wall, plan.limit_mm + 10)


def overruled(
    shape: BaseGeometry, wall: Wall, plan: Plan, outline: Outline, placement: Placement
) -> Mask:
    """Where a second look found a wall in place, if the first was unsure of the shape beside it.

    Along a drawn line, the edge network takes a print, a shadow or the mere run of the edge to
    either side for the edge. So it may settle a doubt, but never outweighs a clear edge.
    """
    found = np.isfinite(outline.probed_gaps(placement.wall_from_plan(wall), plan.limit_mm))
    return np.asarray(found & outline.doubts(moved(shape, placement.from_plan)))


def _is_refuted(
    patch: Patch, face: BaseGeometry, plan: Plan, outline: Outline, placement: Placement
) -> bool:
    """Whether a second look took in the whole patch, and found the edge that it displaces."""
    if not len(outline.probes):
        return False
    reach_mm = _PROBE_OUT_MM if patch.on_contour and not patch.is_lacking else _PROBE_INTO_FACE_MM
    near = plan.wall[within(patch.shape.buffer(reach_mm, quad_segs=2), plan.wall.points)]
    nearest = near.nearest(Wall.around(patch.shape).points, reach_mm)
    if not len(nearest) or (nearest < 0).any():
        return False
    beside = near[np.unique(nearest)]
    # An edge in its place says nothing against a slot or an island that lies apart from it.
    across = np.outer(beside.outward, np.linspace(-1, 1, 9) * plan.limit_mm)
    is_crossed = (within(face, beside.points[:, None] + across) != patch.is_lacking).all(1).any()
    return bool(is_crossed and overruled(patch.shape, beside, plan, outline, placement).all())


def _patch(shape: Polygon, is_lacking: bool, plan: Plan) -> Patch:
    reach_mm = plan.limit_mm + 0.1
    if is_lacking:
        on_contour = shape.distance(plan.contour.exterior) <= reach_mm
        beside = shape.buffer(reach_mm, quad_segs=2)
    else:
        on_contour, beside = not plan.contour.contains(shape.representative_point()), shape
    # The area that it runs along for the longest, unless it has more to do with the contour.
    areas = plan.areas_near(beside)
    shared = [(beside & area.shape.buffer(0.2)).area for area in areas]
    with_contour = (beside - plan.contour.buffer(-0.2)).area if on_contour else 0.0
    if max(shared, default=0) > with_contour:
        return Patch(shape, is_lacking, areas[int(np.argmax(shared))], on_contour=False)
    return Patch(shape, is_lacking, None, on_contour)
