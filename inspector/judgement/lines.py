"""Between Shapely's shapes and points as complex numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from inspector.findings import Floats, Points
from inspector.parts.geometry import each_polygon, polygons_in

Mask = NDArray[np.bool_]
Shape = TypeVar("Shape", bound=BaseGeometry)


@dataclass(frozen=True, eq=False)
class Wall:
    """Points along edges of the face, evenly spaced, each with the direction away from the face."""

    points: Points
    outward: Points

    @classmethod
    def around(cls, shape: BaseGeometry, pitch_mm: float = 1.0) -> "Wall":
        rings = loops_of(shape)
        starts = np.concatenate([np.empty(0, complex), *rings])
        steps = np.concatenate([np.empty(0, complex), *(np.roll(r, -1) - r for r in rings)])
        ends_mm = np.cumsum(np.abs(steps))
        stations = np.arange(pitch_mm / 2, ends_mm.max(initial=0), pitch_mm)
        side = np.searchsorted(ends_mm, stations)
        ahead = steps[side] / np.abs(steps[side])
        return cls(starts[side] + steps[side] - ahead * (ends_mm[side] - stations), ahead * -1j)

    @classmethod
    def joined(cls, walls: Sequence["Wall"]) -> "Wall":
        pairs = [np.empty((2, 0), complex), *(np.array([w.points, w.outward]) for w in walls)]
        return cls(*np.concatenate(pairs, axis=1))

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(as_xy(self.points), balanced_tree=False, compact_nodes=False)

    def nearest(self, points: Points, reach_mm: float) -> NDArray[np.intp]:
        """For each point, the index of the wall's nearest; -1 if none is within reach."""
        _, found = self._tree.query(as_xy(points), distance_upper_bound=reach_mm)
        return np.asarray(np.where(found < len(self), found, -1), np.intp)

    def gaps_to(self, other: "Wall", reach_mm: float) -> Floats:
        """How far outside each point the other wall lies, where it is near and faces the same way.

        Elsewhere, not a number.
        """
        gaps, near = np.full(len(self), np.nan), other.nearest(self.points, reach_mm + 0.5)
        ours = np.flatnonzero(near >= 0)
        ours = ours[(other.outward[near[ours]] / self.outward[ours]).real > 0.5]
        apart = other.points[near[ours]] - self.points[ours]
        # Along the mean of both directions, which is exact on an arc too.
        between = other.outward[near[ours]] + self.outward[ours]
        gaps[ours] = 2 * (apart / between).real
        return gaps

    def runs(self, chosen: Mask) -> list["Wall"]:
        """The unbroken stretches of the chosen points, the longest first."""
        picked = np.flatnonzero(chosen)
        breaks = np.flatnonzero(np.abs(np.diff(self.points[picked])) > 1.5) + 1
        return sorted((self[run] for run in np.split(picked, breaks)), key=len, reverse=True)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: Mask | slice | NDArray[np.intp]) -> "Wall":
        return Wall(self.points[chosen], self.outward[chosen])


def loops_of(shape: BaseGeometry) -> list[Points]:
    """Each with the inside on its left, and without the closing point."""
    loops = []
    for polygon in each_polygon(shape):
        for index, ring in enumerate(shapely.get_rings(polygon)):
            # By the area: Shapely goes by one corner, and a hair there turns its answer round.
            points = points_of(ring)
            is_left_turn = np.vdot(points[:-1], points[1:]).imag > 0
            loops.append(points[:-1] if is_left_turn == (index == 0) else points[:0:-1])
    return loops


def points_of(shape: BaseGeometry) -> Points:
    return np.asarray(shapely.get_coordinates(shape) @ (1, 1j), complex)


def as_xy(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def enclosed(ring: Points) -> BaseGeometry:
    """What lies in a measured ring, which may cross itself in a corner."""
    return polygons_in(shapely.make_valid(Polygon(as_xy(ring)), method="structure"))


def nested(shapes: Sequence[BaseGeometry]) -> BaseGeometry:
    """Their union, in which a shape within another is a gap, and one within that an island."""
    if not shapes:
        return Polygon()
    all_, areas = np.array(shapes), shapely.area(shapes)
    inner, outer = shapely.STRtree(all_).query(shapely.point_on_surface(all_), "within")
    depths = np.bincount(inner[areas[outer] > areas[inner]], minlength=len(all_))
    region: BaseGeometry = Polygon()
    for depth in range(depths.max() + 1):
        level = shapely.disjoint_subset_union_all(all_[depths == depth])
        region = region - level if depth % 2 else region | level
    return region


def moved(shape: Shape, move: Callable[[Points], Points]) -> Shape:
    return shapely.transform(shape, lambda xy: as_xy(move(xy[:, 0] + 1j * xy[:, 1])))


def within(shape: BaseGeometry, points: Points) -> Mask:
    shapely.prepare(shape)
    return np.asarray(shapely.intersects_xy(shape, points.real, points.imag))


def opened(shape: BaseGeometry, radius_mm: float) -> BaseGeometry:
    """Without all that is narrower than twice the radius."""
    return (
        shape.buffer(-radius_mm, join_style="mitre").buffer(radius_mm, join_style="mitre") & shape
    )


def sides_of(shape: BaseGeometry) -> tuple[complex, complex]:
    """The longer and the shorter side of the smallest rectangle around a shape."""
    corners = points_of(shapely.oriented_envelope(shape))
    shorter, longer = sorted(np.diff(corners[:3]).tolist(), key=abs)
    return longer, shorter
