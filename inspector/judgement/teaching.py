"""A template from a good panel."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from inspector.judgement.differences import broken_off, is_significant
from inspector.judgement.lines import Mask, as_xy, loops_of, moved, opened, sides_of
from inspector.judgement.measurement import Measurement
from inspector.judgement.placement import Placement
from inspector.judgement.plan import Plan
from inspector.judgement.rules import DIAMETER_RANGE_MM
from inspector.observation import as_ring
from inspector.parts.geometry import Point, each_polygon, filled, without_islands
from inspector.parts.template import Area, AreaKind, Face, Hole, Template

_CHORD_MM = 0.3
"""How far a taught outline may cut a curve."""
_SCATTER_MM = 0.5
_NARROWEST_MM, _WIDEST_GROOVE_MM = 1.6, 25.0

_Areas = list[tuple[AreaKind, BaseGeometry]]


def teach(measurement: Measurement, known: Template) -> Template:
    """The simplest template on which the panel passes, with its longer side as the length.

    A round opening too large to be judged as a hole becomes an area.
    """
    box = max(
        (box for box in measurement.boxes if box.size.real >= box.size.imag),
        key=lambda box: box.axis.real + box.axis.imag,
    )
    centres, diameters_mm = box.from_belt(measurement.centres), measurement.diameters_mm
    discs = shapely.buffer(shapely.points(as_xy(centres)), diameters_mm / 2)
    drilled = measurement.drilled & ~measurement.worm_holes
    is_hole = drilled & (diameters_mm <= DIAMETER_RANGE_MM[1] + known.tolerances.diameter_mm)
    face = moved(measurement.outline.face, box.from_belt) - shapely.union_all(
        discs[drilled & ~is_hole]
    )
    lesson = _Lesson(
        measurement,
        box,
        face,
        moved(measurement.machined, box.from_belt),
        shapely.union_all(discs[is_hole | measurement.worm_holes]),
        known.tolerances.contour_limit_mm,
    )
    contour, areas = lesson.shapes()
    part = _with_shapes(known, measurement.geometry.face, contour, areas)
    # Holes count from the edges as an inspection will find them, and so as it will measure them.
    plan = Plan.of(part, measurement.geometry.face)
    placement = measurement.placement(plan, box.axis)
    is_hole &= ~plan.explains(placement.from_belt(measurement.centres), diameters_mm)
    return part.model_copy(update={"holes": _holes(measurement, is_hole, placement)})


@dataclass(frozen=True, slots=True)
class _Lesson:
    """The panel's shapes, in the frame of the box around it."""

    measurement: Measurement
    box: Placement
    face: BaseGeometry
    machined: BaseGeometry
    holes: BaseGeometry
    limit_mm: float

    def shapes(self) -> tuple[Polygon, _Areas]:
        """The contour and the areas: the blank, less each gap in it that would reject the panel."""
        blank = self._blank()
        inner = blank.buffer(-self.limit_mm) - self.holes.buffer(self.limit_mm)
        gaps = each_polygon(opened(blank - self.face, _NARROWEST_MM / 2))
        plan = Plan(self.box.size, each_polygon(blank)[0], (), self.limit_mm)
        beyond, in_place = each_polygon(inner - self.face), np.zeros(len(plan.contour_wall))
        rejecting = shapely.union_all([inner, *broken_off(plan, self.face, beyond, in_place)])
        areas: _Areas = []
        notches = []
        for gap in (gap for gap in gaps if self._counts(gap & rejecting)):
            if kind := self._kind_of(gap, blank):
                areas.append((kind, gap))
                continue
            # A groove may run into a notch, and a curve leaves the blank's side in a thin wedge.
            recesses = each_polygon(opened(gap & self.machined.buffer(1), _NARROWEST_MM / 2))
            long = [r for r in recesses if abs(sides_of(r)[0]) > _WIDEST_GROOVE_MM]
            areas += [(_recess_kind(recess), recess) for recess in long]
            wedges = each_polygon(opened(blank.buffer(1, join_style="mitre") - self.face, 0.6))
            notch = shapely.union_all([w for w in wedges if w.intersects(gap)]) & gap.buffer(30)
            notches.append(notch - shapely.union_all([g for g in gaps if g is not gap] + long))
        outside = self.face - blank.buffer(self.limit_mm, join_style="mitre")
        lugs = [
            p.buffer(2 * self.limit_mm) & self.face
            for p in each_polygon(outside)
            if self._counts(p)
        ]
        shaped = shapely.union_all([blank, *lugs]) - shapely.union_all(notches)
        shaped = shapely.union_all([shaped, *(area.buffer(0.1) & blank for _, area in areas)])
        whole = max(each_polygon(shaped), key=lambda piece: piece.area)
        return filled(each_polygon(filled(whole).simplify(_CHORD_MM))[0]), areas

    def _blank(self) -> BaseGeometry:
        """The four sides; square if they nearly are, and around a rebate along a whole side."""
        square = shapely.box(0, 0, self.box.size.real, self.box.size.imag)
        if self.measurement.body.area > self.measurement.outline.hull.area * (1 + 1e-6):
            return (square | moved(self.measurement.body, self.box.from_belt)).envelope
        sides = Polygon(as_xy(self.box.from_belt(self.box.corners())))
        return square if sides.hausdorff_distance(square) < _SCATTER_MM else sides

    def _counts(self, difference: BaseGeometry) -> bool:
        confirms = self.measurement.outline.confirms
        return any(
            is_significant(piece) and confirms(moved(piece, self.box.to_belt))
            for piece in each_polygon(difference)
        )

    def _kind_of(self, gap: Polygon, blank: BaseGeometry) -> AreaKind | None:
        """None for a notch."""
        machined = (gap & self.machined).area / gap.area
        if gap.distance(blank.boundary) > 0.1:
            return _recess_kind(gap) if machined > 0.5 else AreaKind.CUTOUT
        # However dark it is, what parts the face in two cannot go through.
        parts_the_face = sum(piece.distance(gap) < 0.1 for piece in each_polygon(self.face)) > 1
        return (
            _recess_kind(gap) if machined > 0.75 or (parts_the_face and _is_narrow(gap)) else None
        )


def _is_narrow(shape: BaseGeometry) -> bool:
    return bool(shape.buffer(-_WIDEST_GROOVE_MM / 2).is_empty)


def _recess_kind(recess: BaseGeometry) -> AreaKind:
    is_long = recess.length**2 > 24 * recess.area  # four times its width, or more
    return AreaKind.GROOVE if is_long and _is_narrow(recess) else AreaKind.POCKET


def _with_shapes(known: Template, face: Face, contour: Polygon, areas: _Areas) -> Template:
    left, bottom, right, top = contour.bounds

    def points(shape: BaseGeometry) -> tuple[Point, ...]:
        return as_ring(loops_of(shape)[0] - complex(left, bottom))

    taught = [
        Area(kind=kind, points_mm=points(piece), face=face)
        for kind, area in areas
        for whole in each_polygon(_tidied(area, contour))
        for piece in without_islands(whole)
    ]
    return Template(
        name=known.name,
        material=known.material,
        thickness_mm=known.thickness_mm,
        length_mm=round(right - left, 2),
        width_mm=round(top - bottom, 2),
        contour_mm=None if contour.area > contour.envelope.area - 1e-6 else points(contour),
        holes=(),
        areas=tuple(sorted(taught, key=lambda area: area.points_mm)),
    )


def _tidied(area: BaseGeometry, contour: Polygon) -> BaseGeometry:
    """A rectangle where that is what it nearly is, and open to the contour where it reaches it."""
    around = shapely.oriented_envelope(area)
    scatter_mm = (around.area - area.area) / around.length
    if area.hausdorff_distance(around) < 5 * _SCATTER_MM and scatter_mm < 2 * _SCATTER_MM:
        area = around.buffer(-max(scatter_mm, 0.001), join_style="mitre")
    ends = (area & contour.exterior.buffer(_SCATTER_MM)).buffer(1, join_style="mitre")
    return (area | (ends - contour.buffer(-_SCATTER_MM, join_style="mitre"))).simplify(_CHORD_MM)


def _holes(measurement: Measurement, taught: Mask, placement: Placement) -> tuple[Hole, ...]:
    centres = placement.from_belt(measurement.centres[taught]).round(2).tolist()
    diameters_mm = np.clip(measurement.diameters_mm[taught], *DIAMETER_RANGE_MM).round(2).tolist()
    holes = (
        Hole(x_mm=at.real, y_mm=at.imag, diameter_mm=diameter_mm, face=measurement.geometry.face)
        for at, diameter_mm in zip(centres, diameters_mm, strict=True)
    )
    return tuple(sorted(holes, key=lambda hole: (round(hole.y_mm / 4), hole.x_mm)))
