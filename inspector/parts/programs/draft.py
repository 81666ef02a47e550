"""A part while its program is being read, in the program's own units."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import isfinite
from typing import Any, Self

from inspector.parts.programs import shapes
from inspector.parts.settings import Profile
from inspector.parts.template import (
    MAX_AREAS,
    MAX_HOLES,
    MAX_SIZE_MM,
    SAME_MM,
    Face,
    Point,
    Template,
)

INCH_MM = 25.4
ASSUMED_CUTTER_MM = 20.0
ASSUMED_SAW_MM = 5.0
"""For the width of an area, when neither the program nor the profile gives the tool's."""
_EDGE_MM = 3.0
"""A cut this close to the edge only trims it."""
MAX_PATH_POINTS = 200_000


class ProgramError(Exception):
    """Why a program is refused, and the remedy."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.size_mm: Point | None = None


class LimitError(ProgramError):
    """The program is too large. Unlike other trouble with an area, this always ends the import."""


class Draft:
    """Used as a context, it adds the part's size to any refusal."""

    def __init__(
        self, length: float, width: float, thickness: float | None, unit_mm: float, line: int | None
    ) -> None:
        for name, value in (("length", length), ("width", width), ("thickness", thickness or 1)):
            if not SAME_MM <= value * unit_mm <= MAX_SIZE_MM:
                raise ProgramError(
                    f"the panel's {name} is {value * unit_mm:g} mm; it must be above 0 and at "
                    f"most {MAX_SIZE_MM:g} mm, so check the size and the units",
                    line,
                )
        self.length, self.width, self.thickness = length, width, thickness or None
        self.unit_mm = unit_mm
        self.edge_bores = 0
        self._holes: dict[tuple[float, float, float, Face], float | None] = {}
        self._drillings = 0
        self._drills_the_panel = False
        self._areas: list[dict[str, Any]] = []
        self._path_points = 0
        self._warnings: dict[str, list[int | None]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, ProgramError):
            error.size_mm = (self._mm(self.length), self._mm(self.width))

    @property
    def has_holes(self) -> bool:
        return bool(self._holes)

    def drills_like(self, other: "Draft") -> bool:
        return self._holes == other._holes

    def warn(self, message: str, line: int | None = None) -> None:
        self._warnings.setdefault(message, []).append(line)

    def warnings(self) -> tuple[str, ...]:
        return tuple(
            (f"line {lines[0]}: " if lines[0] else "")
            + message
            + (f" ({len(lines)} times)" if len(lines) > 1 else "")
            for message, lines in self._warnings.items()
        )

    def tool_diameter(self, tool: str, profile: Profile, line: int) -> float:
        if tool not in profile.tools:
            raise ProgramError(
                f"the hole names tool {tool!r} and no diameter; give the diameter in the program, "
                f'or add tools = {{ "{tool}" = DIAMETER_MM }} to its import profile',
                line,
            )
        return profile.tools[tool] / self.unit_mm

    def drill(
        self, at: Point, diameter: float, depth: float | None, face: Face, line: int | None
    ) -> None:
        """A `depth` of None is unknown, and an infinite one is through."""
        self._drillings += 1
        if self._drillings > MAX_HOLES:
            raise LimitError(f"more holes than the limit of {MAX_HOLES:,}", line)
        x_mm, y_mm, diameter_mm = self._mm(at[0]), self._mm(at[1]), self._mm(diameter)
        if not (0 < diameter_mm <= MAX_SIZE_MM and abs(x_mm) + abs(y_mm) <= 2 * MAX_SIZE_MM):
            raise ProgramError(
                f"a hole of {diameter_mm:g} mm at x {x_mm:g}, y {y_mm:g} cannot be drilled; "
                "correct its values",
                line,
            )
        if depth is not None and depth * self.unit_mm < -SAME_MM:
            raise ProgramError(
                f"a hole has the depth {self._mm(depth):g} mm; give it as a positive number, "
                "or switch the hole off",
                line,
            )
        if depth is not None and depth * self.unit_mm < SAME_MM:
            self.warn("a hole without depth drills nothing and is left out", line)
            return
        if 0 < at[0] < self.length and 0 < at[1] < self.width:
            self._drills_the_panel = True
        else:
            self.warn(f"the hole at x {x_mm:g}, y {y_mm:g} lies outside the panel", line)
        key = (x_mm, y_mm, diameter_mm, face)
        if key in self._holes:
            self.warn("a hole that is drilled twice counts once", line)
            depth = max(depth or 0, self._holes[key] or 0) or None
        self._holes[key] = depth

    def require_a_hole_in_the_panel(self) -> None:
        """Else a slip in size, origin or units makes a part that an undrilled blank passes as."""
        if self._drillings and not self._drills_the_panel:
            with self:
                raise ProgramError(
                    f"no hole drills the panel of {self._mm(self.length):g} x "
                    f"{self._mm(self.width):g} mm, as each lies outside it or has no depth; "
                    "check its size, the origin, the units and the depths"
                )

    def is_through(self, depth: float | None) -> bool:
        limit_mm = self.thickness * self.unit_mm if self.thickness else MAX_SIZE_MM
        return depth is not None and depth * self.unit_mm > limit_mm - SAME_MM

    @contextmanager
    def area_of(self, name: str, line: int) -> Iterator[None]:
        """An area that cannot be worked out hides no hole, so it is a warning and no refusal."""
        try:
            yield
        except LimitError:
            raise
        except ProgramError as error:
            self.warn(f"{name} gives no area and may show as a hole or defect: {error}", line)

    def clear(self, polygon: Iterable[Point], face: Face, through: bool) -> None:
        """A groove, pocket or cut-out."""
        points = [(self._mm(x), self._mm(y)) for x, y in polygon]
        if not all(abs(x) + abs(y) <= 2 * MAX_SIZE_MM for x, y in points):
            raise ProgramError("it lies far outside the panel")
        self.spend(len(points))
        if len(self._areas) >= MAX_AREAS:
            raise LimitError(f"more grooves and pockets than the limit of {MAX_AREAS:,}")
        if len(points) >= 3:
            self._areas.append({"points_mm": points, "face": face, "through": through})

    def spend(self, points: int) -> None:
        """Count work on paths, which a small file can multiply by using one path many times."""
        self._path_points += points
        if self._path_points > MAX_PATH_POINTS:
            raise LimitError(f"more points on paths than the limit of {MAX_PATH_POINTS:,}")

    def cut_outline(self, path: list[Point]) -> None:
        """The part's own outline: what lies between it and the rectangle is cut away."""
        edge = _EDGE_MM / self.unit_mm
        for waste in shapes.waste_around(path, (self.length, self.width), edge):
            self.clear(waste, Face.TOP, through=True)

    def route(
        self, path: list[Point], left: float, right: float, face: Face, through: bool
    ) -> None:
        """A cutter that follows `path` and reaches so far to its left and right."""
        edge, size = _EDGE_MM / self.unit_mm, (self.length, self.width)
        self.spend(len(path))
        if shapes.is_closed(path, SAME_MM / self.unit_mm):
            x0, y0, x1, y1 = shapes.bounds(path)
            spans = (x0 <= edge and x1 >= size[0] - edge, y0 <= edge and y1 >= size[1] - edge)
            if all(spans) or (through and any(spans)):
                self.cut_outline(path)
                return
            if through:
                self.clear(path[:-1], face, through=True)
        elif through:
            for piece in shapes.pieces_cut_off(path, size, edge):
                self.clear(piece, face, through=True)
        self.clear(shapes.band(path, left, right), face, through)

    def template(self, name: str) -> Template:
        holes = []
        for (x_mm, y_mm, diameter_mm, face), depth in self._holes.items():
            hole: dict[str, Any] = {"x_mm": x_mm, "y_mm": y_mm, "diameter_mm": diameter_mm}
            if face is not Face.TOP:
                hole["face"] = face
            if self.is_through(depth):
                hole["through"] = True
            elif depth:
                hole["depth_mm"] = self._mm(depth)
            holes.append(hole)
        return Template.model_validate(
            {
                "name": name,
                "length_mm": self._mm(self.length),
                "width_mm": self._mm(self.width),
                "thickness_mm": self.thickness and self._mm(self.thickness),
                "holes": holes,
                "areas": self._areas,
            }
        )

    def _mm(self, value: float) -> float:
        return (value * self.unit_mm * 1e4 + 0.5) // 1 / 1e4  # quicker than round, and never -0.0


def count_of(value: float, line: int) -> int:
    """A number of repeats, refused before anything is repeated that often."""
    if not (isfinite(value) and value <= MAX_HOLES):
        raise LimitError(f"{value:g} repeats are more than the limit of {MAX_HOLES:,} holes", line)
    if value < 0:
        raise ProgramError(f"the number of repeats is {value:g}; correct it", line)
    return int(value + 1e-6)
