"""A view in millimetres, as it measures on a part of one thickness."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from inspector.calibration.model import Geometry
from inspector.errors import NotInspectableError
from inspector.findings import Defect, DefectKind, Floats, Points
from inspector.judgement.differences import Differences
from inspector.judgement.lines import Mask, opened, within
from inspector.judgement.outline import Outline, regions_mm
from inspector.judgement.placement import Placement, box_around, refined, rough_placement
from inspector.judgement.plan import Plan
from inspector.observation import View
from inspector.parts.geometry import each_polygon
from inspector.reasons import Cause

MIN_DRILLED_MM = 2.3
"""The smallest drill, 2.5 mm, less the error of measuring it. What is smaller is dust or a pore."""
MAX_WORM_HOLE_MM = 3.0
NARROWEST_REBATE_MM = 8.0
"""Anything narrower looks like a side face."""
_AGREED = 0.49
"""The mean of the rim network's and the map's scores from which an undrawn rim is a hole."""
_BACKED = 0.25
"""The same, from which a faint rim may stand for a drawn hole. A plug or a print falls short."""


@dataclass(frozen=True, eq=False)
class Measurement:
    view: View
    geometry: Geometry
    thickness_mm: float | None
    outline: Outline
    machined: BaseGeometry
    """Roughly, where the map saw a recess."""
    body: BaseGeometry
    """Around the face and its rebates."""
    rims_px: Floats
    """Rows of x, y, width and height: the clear rims, then the faint."""
    centres: Points
    diameters_mm: Floats
    ovalities_mm: Floats
    """The longest diameter less the shortest."""
    drilled: Mask
    """The rims that are drilled holes in the panel, whatever its drawing says."""
    worm_holes: Mask
    _placements: dict[tuple[Plan, complex], Placement] = field(default_factory=dict)
    _differences: dict[tuple[Plan, Placement], Differences] = field(default_factory=dict)

    @classmethod
    def of(cls, view: View, geometry: Geometry, thickness_mm: float | None) -> "Measurement":
        rows = [
            (rim.x_px, rim.y_px, rim.width_px, rim.height_px, rim.slant, rim.score + rim.map_score)
            for rim in (*view.rims, *view.faint_rims)
        ]
        rims = np.array(rows, float).reshape(-1, 6)
        if not np.isfinite(rims).all():
            raise NotInspectableError(Cause.INTERNAL_ERROR, "a hole was measured as not a number")
        rims = rims[(np.arange(len(rims)) < len(view.rims)) | (rims[:, 5] / 2 >= _BACKED)]
        x_px, y_px, width_px, height_px, slants, scores = rims.T
        across_mm = width_px * geometry.calibration.mm_per_column(x_px, thickness_mm)
        along_mm = height_px * geometry.scale.y
        diameters_mm = (across_mm + along_mm) / 2
        centres = geometry.to_mm(x_px + 1j * y_px, thickness_mm)
        outline = Outline.of(view, geometry, thickness_mm)
        machined = regions_mm(view.machined, geometry, thickness_mm)
        # A rebate along a whole side lies outside all of the face.
        rebates = each_polygon(opened(machined - outline.hull, NARROWEST_REBATE_MM / 2))
        body = shapely.union_all(
            [outline.hull, *(r for r in rebates if r.distance(outline.hull) < 2)]
        )
        body = body.convex_hull
        is_clear = (np.arange(len(rims)) < len(view.rims)) & (scores / 2 >= _AGREED)
        return cls(
            view,
            geometry,
            thickness_mm,
            outline,
            machined,
            body,
            rims[:, :4],
            centres,
            diameters_mm,
            np.hypot(across_mm - along_mm, slants * diameters_mm),
            is_clear & within(body, centres) & (diameters_mm >= MIN_DRILLED_MM),
            (diameters_mm < MAX_WORM_HOLE_MM) & _in_pinhole(x_px, y_px, view.defects),
        )

    @cached_property
    def boxes(self) -> tuple[Placement, ...]:
        """The box around the panel in its four quarter turns, which needs no template."""
        boxes = [box_around(self.outline)]
        for _ in range(3):
            boxes.append(boxes[-1].quarter_turned())
        return tuple(boxes)

    @cached_property
    def labels(self) -> BaseGeometry:
        return regions_mm(self.view.labels, self.geometry, self.thickness_mm) & self.outline.hull

    def placement(self, plan: Plan, axis: complex) -> Placement:
        if (plan, axis) not in self._placements:
            rough = rough_placement(plan, self.outline, axis)
            self._placements[plan, axis] = refined(rough, plan, self.outline)
        return self._placements[plan, axis]

    def differences(self, plan: Plan, placement: Placement) -> Differences:
        if (plan, placement) not in self._differences:
            self._differences[plan, placement] = Differences.of(plan, self.outline, placement)
        return self._differences[plan, placement]

    def to_px(self, points_on_belt: Points) -> Points:
        return self.geometry.to_px(points_on_belt, self.thickness_mm)

    def rims_at(self, points_on_belt: Points, diameters_mm: Floats) -> Floats:
        """How holes at these places would look in the scan, as in `rims_px`."""
        centres = self.to_px(points_on_belt)
        mm_per_column = self.geometry.calibration.mm_per_column(centres.real, self.thickness_mm)
        sizes = diameters_mm / mm_per_column, diameters_mm / self.geometry.scale.y
        return np.column_stack([centres.real, centres.imag, *sizes])


def _in_pinhole(x_px: Floats, y_px: Floats, defects: Sequence[Defect]) -> Mask:
    inside = np.zeros(len(x_px), bool)
    for defect in defects:
        if defect.kind == DefectKind.PINHOLE:
            x0, y0, x1, y1 = (edge - 0.5 for edge in defect.box_px)
            inside |= (x0 <= x_px) & (x_px <= x1) & (y0 <= y_px) & (y_px <= y1)
    return inside
