"""The template: what a part must look like.

x runs along the length and y along the width, from the lower left corner seen from the top face.
"""

from bisect import bisect_left, bisect_right
from enum import StrEnum
from math import hypot
from typing import Annotated

from pydantic import Field

from inspector.settings import Settings

MAX_HOLES = 5_000
MAX_AREAS = 2_000
MAX_SIZE_MM = 20_000.0
SAME_MM = 0.01
"""Lengths closer than this are the same length, written with other rounding."""

Length = Annotated[float, Field(strict=True, gt=0, le=MAX_SIZE_MM)]
Coordinate = Annotated[float, Field(strict=True, ge=-10 * MAX_SIZE_MM, le=10 * MAX_SIZE_MM)]
Exposure = Annotated[float, Field(strict=True, gt=0)]
Point = tuple[float, float]


class Material(StrEnum):
    LAMINATE = "laminate"
    SOLID_WOOD = "solid_wood"


class Face(StrEnum):
    TOP = "top"
    BOTTOM = "bottom"

    @property
    def opposite(self) -> "Face":
        return Face.BOTTOM if self is Face.TOP else Face.TOP


class Tolerances(Settings):
    position_mm: Length = 0.5
    offset_mm: Length = 0.5
    diameter_mm: Length = 0.5
    size_mm: Length = 1.0


class HoleTolerances(Settings):
    position_mm: Length | None = None
    diameter_mm: Length | None = None


class Hole(Settings):
    x_mm: Coordinate
    y_mm: Coordinate
    diameter_mm: Length
    depth_mm: Length | None = None
    face: Face = Face.TOP
    through: bool = False
    tolerances: HoleTolerances | None = None

    def covers(self, other: "Hole") -> bool:
        """Whether `other` lies wholly within this hole's rim."""
        apart_mm = hypot(self.x_mm - other.x_mm, self.y_mm - other.y_mm)
        return apart_mm <= (self.diameter_mm - other.diameter_mm) / 2 + SAME_MM


class Area(Settings):
    """A groove, pocket or cut-out: no unexpected hole or surface defect is raised inside it."""

    points_mm: tuple[tuple[Coordinate, Coordinate], ...] = Field(min_length=3)
    face: Face = Face.TOP
    through: bool = False


class Template(Settings):
    name: str = Field(min_length=1, max_length=255)
    length_mm: Length
    width_mm: Length
    thickness_mm: Length | None = None
    material: Material | None = None
    grade: str | None = None
    exposure_us: Exposure | None = None
    holes: tuple[Hole, ...] = Field(max_length=MAX_HOLES)
    areas: tuple[Area, ...] = Field(default=(), max_length=MAX_AREAS)
    tolerances: Tolerances = Tolerances()
    version: str = ""
    """A digest of everything above, rules applied, set when the template is loaded."""

    def contains(self, hole: Hole) -> bool:
        return 0 < hole.x_mm < self.length_mm and 0 < hole.y_mm < self.width_mm

    def holes_seen_from(self, face: Face) -> tuple[Hole, ...]:
        """The rims in that face, in the template's order and frame.

        These are its own holes and those drilled through from the other face, less any that lie
        within a larger one. Opposed blind holes that meet each keep the rim in their own face.
        """
        rims = [
            hole
            for hole in self.holes
            if (hole.face is face or self.is_drilled_through(hole)) and self.contains(hole)
        ]
        by_x = sorted(range(len(rims)), key=lambda i: rims[i].x_mm)
        xs = [rims[i].x_mm for i in by_x]
        ys = [rim.y_mm for rim in rims]
        hidden: set[int] = set()
        for i, rim in enumerate(rims):
            if i not in hidden:
                reach = rim.diameter_mm / 2
                near = by_x[bisect_left(xs, rim.x_mm - reach) : bisect_right(xs, rim.x_mm + reach)]
                near = [j for j in near if abs(ys[j] - rim.y_mm) < reach and j != i]
                hidden.update(j for j in near if rim.covers(rims[j]))
        return tuple(rim for i, rim in enumerate(rims) if i not in hidden)

    def areas_seen_from(self, face: Face) -> tuple[Area, ...]:
        return tuple(area for area in self.areas if area.face is face or area.through)

    def goes_through(self, hole: Hole) -> bool:
        """Whether light passes: the hole is drilled through, or meets one from the other face."""
        return self.is_drilled_through(hole) or any(
            other.face is not hole.face
            and self._spans_thickness((hole.depth_mm or 0) + (other.depth_mm or 0))
            and (hole.covers(other) or other.covers(hole))
            for other in self.holes
        )

    def is_drilled_through(self, hole: Hole) -> bool:
        return hole.through or self._spans_thickness(hole.depth_mm or 0)

    def _spans_thickness(self, depth_mm: float) -> bool:
        return self.thickness_mm is not None and depth_mm > self.thickness_mm - SAME_MM
