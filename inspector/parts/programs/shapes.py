"""Plane geometry for the areas that grooves, pockets and cut-outs take up."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import atan2, ceil, cos, dist, hypot, radians, sin, sqrt, tau
from typing import NamedTuple

from inspector.parts.template import Point

_ARC_STEP = tau / 32


class Frame(NamedTuple):
    """A coordinate system: its origin and the unit steps of its axes, on the panel."""

    origin: Point = (0.0, 0.0)
    x_axis: Point = (1.0, 0.0)
    y_axis: Point = (0.0, 1.0)

    @classmethod
    def at_corner(cls, size: Point, right: bool, upper: bool) -> "Frame":
        """With both axes pointing into the panel."""
        origin = (size[0] if right else 0.0, size[1] if upper else 0.0)
        return cls(origin, (-1.0 if right else 1.0, 0.0), (0.0, -1.0 if upper else 1.0))

    @classmethod
    def turned(cls, origin: Point, degrees: float) -> "Frame":
        return cls(origin, polar(1, degrees), polar(1, degrees + 90))

    def place(self, point: Point) -> Point:
        (x0, y0), (xx, xy), (yx, yy) = self
        x, y = point
        return (x0 + x * xx + y * yx, y0 + x * xy + y * yy)

    def within(self, outer: "Frame") -> "Frame":
        steps = outer._replace(origin=(0.0, 0.0))
        return Frame(outer.place(self.origin), steps.place(self.x_axis), steps.place(self.y_axis))

    @property
    def is_mirrored(self) -> bool:
        return self.x_axis[0] * self.y_axis[1] < self.x_axis[1] * self.y_axis[0]


def polar(length: float, degrees: float, start: Point = (0.0, 0.0)) -> Point:
    angle = radians(degrees)
    return (start[0] + length * cos(angle), start[1] + length * sin(angle))


def row(start: Point, step: Point, count: int) -> list[Point]:
    return [(start[0] + i * step[0], start[1] + i * step[1]) for i in range(count)]


def bounds(points: Sequence[Point]) -> tuple[float, float, float, float]:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def signed_area(polygon: Sequence[Point]) -> float:
    """Positive for a polygon that runs anticlockwise."""
    return sum(a[0] * b[1] - b[0] * a[1] for a, b in pairwise([*polygon, polygon[0]])) / 2


def encloses(polygon: Sequence[Point], point: Point) -> bool:
    x, y = point
    crossings = sum(
        (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
        for (x0, y0), (x1, y1) in pairwise([*polygon, polygon[0]])
    )
    return crossings % 2 == 1


def is_closed(path: Sequence[Point], tolerance: float) -> bool:
    return len(path) > 3 and dist(path[0], path[-1]) <= tolerance


def arc_about(centre: Point, start: Point, end: Point, clockwise: bool) -> list[Point]:
    """The points after `start`. An arc that ends where it starts is a whole circle."""
    first, last = (atan2(p[1] - centre[1], p[0] - centre[0]) for p in (start, end))
    sweep = -((first - last) % tau or tau) if clockwise else (last - first) % tau or tau
    radius, steps = dist(centre, start), ceil(abs(sweep) / _ARC_STEP)
    angles = (first + sweep * i / steps for i in range(1, steps))
    return [*((centre[0] + radius * cos(a), centre[1] + radius * sin(a)) for a in angles), end]


def arc_to(start: Point, end: Point, radius: float, clockwise: bool, long: bool) -> list[Point]:
    chord = dist(start, end)
    if chord == 0:
        return [end]
    rise = sqrt(max(radius * radius - chord * chord / 4, 0)) / chord
    rise *= 1 if clockwise == long else -1
    centre = (
        (start[0] + end[0]) / 2 - (end[1] - start[1]) * rise,
        (start[1] + end[1]) / 2 + (end[0] - start[0]) * rise,
    )
    return arc_about(centre, start, end, clockwise)


def circle(centre: Point, radius: float) -> list[Point]:
    start = (centre[0] + radius, centre[1])
    return [start, *arc_about(centre, start, start, clockwise=False)]


def rectangle(centre: Point, length: float, width: float, degrees: float) -> list[Point]:
    frame, x, y = Frame.turned(centre, degrees), length / 2, width / 2
    return [frame.place(corner) for corner in ((-x, -y), (x, -y), (x, y), (-x, y), (-x, -y))]


def band(path: Sequence[Point], left: float, right: float) -> list[Point]:
    """The polygon swept along `path`, reaching so far to its left and its right."""
    lefts: list[Point] = []
    rights: list[Point] = []
    for a, b in pairwise(path):
        if length := dist(a, b):
            nx, ny = (a[1] - b[1]) / length, (b[0] - a[0]) / length
            lefts += [(x + nx * left, y + ny * left) for x, y in (a, b)]
            rights += [(x - nx * right, y - ny * right) for x, y in (a, b)]
    return lefts + rights[::-1]


def waste_around(outline: Sequence[Point], size: Point, edge: float) -> Iterator[list[Point]]:
    """The pieces of the panel's rectangle that lie outside a closed outline."""
    points = [_clamp(point, size) for point in outline]
    if signed_area(points) < 0:
        points.reverse()
    first = next((i for i, point in enumerate(points) if _inset(point, size) <= edge), 0)
    for run in _inland_runs(points[first:] + points[: first + 1], size, edge):
        yield _closed_on_the_right(run, size)


def pieces_cut_off(path: Sequence[Point], size: Point, edge: float) -> Iterator[list[Point]]:
    """Where a cut runs from edge to edge, the smaller piece falls away."""
    for run in _inland_runs([_clamp(point, size) for point in path], size, edge):
        sides = _closed_on_the_right(run, size), _closed_on_the_right(run[::-1], size)
        yield min(sides, key=lambda piece: abs(signed_area(piece)))


def _clamp(point: Point, size: Point) -> Point:
    return (min(max(point[0], 0.0), size[0]), min(max(point[1], 0.0), size[1]))


def _gaps(point: Point, size: Point) -> tuple[float, float, float, float]:
    """To the lower, right, upper and left side: anticlockwise from the origin."""
    return point[1], size[0] - point[0], size[1] - point[1], point[0]


def _inset(point: Point, size: Point) -> float:
    return min(_gaps(point, size))


def _inland_runs(path: list[Point], size: Point, edge: float) -> Iterator[list[Point]]:
    """The stretches that leave the panel's edge and come back to it."""
    run: list[Point] = []
    for a, b in pairwise(path):
        middle = ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2)
        if not run and _inset(a, size) <= edge < max(_inset(middle, size), _inset(b, size)):
            run = [a]
        if run:
            run.append(b)
            if _inset(b, size) <= edge:
                yield run
                run = []


def _closed_on_the_right(run: list[Point], size: Point) -> list[Point]:
    """Close a run by going clockwise along the panel's edge from its end to its start."""
    corners = ((0.0, 0.0), (size[0], 0.0), size, (0.0, size[1]))

    def around(point: Point) -> float:
        gaps = _gaps(point, size)
        side = gaps.index(min(gaps))
        along = hypot(point[0] - corners[side][0], point[1] - corners[side][1])
        return side + min(along / size[side % 2], 1.0)

    start, end = around(run[0]), around(run[-1])
    passed = sorted(((end - i) % 4, corner) for i, corner in enumerate(corners))
    return run + [corner for way, corner in passed if 0 < way < (end - start) % 4]
