"""The template: what a part must look like.

x runs along the length and y along the width, from the lower left corner seen from the top face.
"""

from enum import StrEnum

from pydantic import Field, PositiveFloat

from inspector.settings import Settings


class Material(StrEnum):
    LAMINATE = "laminate"
    SOLID_WOOD = "solid_wood"


class Face(StrEnum):
    TOP = "top"
    BOTTOM = "bottom"


class Tolerances(Settings):
    position_mm: PositiveFloat = 0.5
    offset_mm: PositiveFloat = 0.5
    diameter_mm: PositiveFloat = 0.5
    size_mm: PositiveFloat = 1.0


class HoleTolerances(Settings):
    position_mm: PositiveFloat | None = None
    diameter_mm: PositiveFloat | None = None


class Hole(Settings):
    x_mm: float
    y_mm: float
    diameter_mm: PositiveFloat
    depth_mm: PositiveFloat | None = None
    face: Face = Face.TOP
    through: bool = False
    tolerances: HoleTolerances | None = None


class Area(Settings):
    """A groove, pocket or cut-out: no unexpected hole or surface defect is raised inside it."""

    points_mm: tuple[tuple[float, float], ...] = Field(min_length=3)
    face: Face = Face.TOP
    through: bool = False


class Template(Settings):
    name: str = Field(min_length=1)
    length_mm: PositiveFloat
    width_mm: PositiveFloat
    thickness_mm: PositiveFloat | None = None
    material: Material | None = None
    grade: str | None = None
    exposure_us: PositiveFloat | None = None
    holes: tuple[Hole, ...]
    areas: tuple[Area, ...] = ()
    tolerances: Tolerances = Tolerances()
    version: str = ""
    """A digest of the file and the rules behind this template, set when it is loaded."""

    def holes_seen_from(self, face: Face) -> tuple[Hole, ...]:
        return tuple(hole for hole in self.holes if hole.face == face or hole.through)
