"""One groove, pocket or cut-out of a plan, against what the panel shows in its place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from inspector.judgement.differences import Patch, gaps, overruled
from inspector.judgement.lines import Wall, as_xy, moved, within
from inspector.judgement.measurement import Measurement
from inspector.judgement.outline import Outline
from inspector.judgement.placement import Placement
from inspector.judgement.plan import DrawnArea, Plan
from inspector.judgement.result import AreaStatus
from inspector.parts.template import AreaKind

_SHORTEST_GAP_MM = 3
_LEAST_HIDDEN_MM2 = 20.0
_CLEAR_OF_WALLS_MM = 10.0
"""Nearer to its walls, a cut-out's shadow looks like a pocket's."""


@dataclass(frozen=True, slots=True)
class AreaMatch:
    area: DrawnArea
    status: AreaStatus
    faults: tuple[tuple[str, Patch | BaseGeometry], ...] = ()
    """What is wrong, and where on the plan; the worst first."""
    offset: complex | None = None
    oversize_mm: float | None = None
    """By how much it is wider than drawn."""


def match_area(
    area: DrawnArea,
    plan: Plan,
    measurement: Measurement,
    placement: Placement,
    patches: Sequence[Patch],
    holes: BaseGeometry,
) -> AreaMatch:
    """`patches` are the area's own, and `holes` the discs near it that other checks answer for."""
    if area.kind is None:
        return AreaMatch(area, AreaStatus.NOT_CHECKED)
    if _share(area.shape, measurement.labels, placement) * area.shape.area > _LEAST_HIDDEN_MM2:
        return AreaMatch(area, AreaStatus.HIDDEN)
    wall, face = plan.walls_of_areas[area.number], measurement.differences(plan, placement).face
    outline = measurement.outline
    gaps_mm = gaps(wall, plan, outline, placement)
    # A narrow groove lies wholly within the limit of its own walls, so only they can show it.
    across = wall.points[:, None] + np.outer(wall.outward, np.arange(0.5, plan.limit_mm + 3))
    is_face = within(face, across) & ~within(holes, wall.points)[:, None]
    uncut = ~(np.abs(gaps_mm) <= plan.limit_mm) & is_face[:, 0]
    if len(wall) and uncut.mean() > 0.9 and not any(patch.is_lacking for patch in patches):
        return AreaMatch(area, AreaStatus.MISSING, (("missing", area.shape),))

    faults: list[tuple[str, Patch | BaseGeometry]] = [
        ("cut too far" if patch.is_lacking else "not cut", patch)
        for patch in sorted(patches, key=lambda patch: -patch.shape.area)
    ]
    if not faults and (run := _uncut(wall.runs(np.all(is_face, axis=1)), plan, outline, placement)):
        faults.append(("not cut", _strip(run, 0, 0.5)))
    middle = area.shape.buffer(-_CLEAR_OF_WALLS_MM) if area.kind is AreaKind.CUTOUT else Polygon()
    if _share(middle, measurement.machined, placement) > 0.9:
        faults.append(("not cut through", area.shape))
    # Within other areas it has no wall in the face, and only a wide cut-out still shows.
    is_seen = len(wall) or not middle.is_empty
    status = AreaStatus.WRONG if faults else AreaStatus.OK if is_seen else AreaStatus.NOT_CHECKED
    if not (seen := np.isfinite(gaps_mm)).any():
        return AreaMatch(area, status, tuple(faults))
    terms = np.column_stack([as_xy(wall.outward[seen]), np.full(seen.sum(), -0.5)])
    x, y, oversize_mm = np.linalg.lstsq(terms, gaps_mm[seen], rcond=0.15)[0].tolist()
    return AreaMatch(area, status, tuple(faults), complex(x, y), oversize_mm)


def _uncut(runs: list[Wall], plan: Plan, outline: Outline, placement: Placement) -> Wall | None:
    """Of stretches that the first look saw no cut along, the longest that a second leaves so."""
    left = [
        run.runs(~overruled(_strip(run, 1.5, 1.5), run, plan, outline, placement))[0]
        for run in runs
        if len(run) >= _SHORTEST_GAP_MM
    ]
    return max((run for run in left if len(run) >= _SHORTEST_GAP_MM), key=len, default=None)


def _strip(wall: Wall, aside_mm: float, radius_mm: float) -> BaseGeometry:
    """Around a line that runs beside an unbroken wall, away from the face."""
    return shapely.LineString(as_xy(wall.points + wall.outward * aside_mm)).buffer(radius_mm)


def _share(on_plan: BaseGeometry, on_belt: BaseGeometry, placement: Placement) -> float:
    """Of the first shape, that the second covers."""
    if on_plan.is_empty or on_belt.is_empty:
        return 0.0
    return (moved(on_plan, placement.from_plan) & on_belt).area / on_plan.area
