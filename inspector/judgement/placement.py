"""Laying a plan on the panel's edges, which gives the part's frame and the panel's size."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from inspector.findings import Floats, Points, stretched
from inspector.judgement.lines import Wall, as_xy, points_of, sides_of
from inspector.judgement.outline import Outline
from inspector.judgement.plan import Plan

_SAMPLES = 500
_SCALES_MM = (24.0, 6.0, 1.5, 0.6, 0.6)
"""In each round of the fit, an edge that is this far off has lost most of its say."""
_AREA_WEIGHT = 0.003
"""The edges of areas place a part only where its contour cannot."""
_STIFFNESS = np.array([0, 0, 0, 1, 1, 10, 30, 30]) * 1e-3 + 1e-6
_ANGLES = np.exp(1j * np.pi * np.arange(1800) / 1800)
_MOST_ANGLES = 6
_STRAIGHT_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Placement:
    """The part's frame on the belt. Its origin is the corner of the panel as it measures."""

    origin: complex
    axis: complex
    drawn: complex
    size: complex
    """Length and width, as drawn and as measured."""
    taper: complex = 0
    """How much longer the back edge is than the front, and the right edge than the left."""
    lean_mm: float = 0.0
    """How far one end of a short side is ahead of the other."""

    def from_belt(self, points: Points) -> Points:
        return (points - self.origin) * self.axis.conjugate()

    def to_belt(self, points: Points) -> Points:
        return points * self.axis + self.origin

    def to_plan(self, points: Points) -> Points:
        """As if the panel had just the drawn size, which has its own tolerance."""
        return _stretched(self.from_belt(points), self.drawn, self.size)

    def from_plan(self, points: Points) -> Points:
        return self.to_belt(_stretched(points, self.size, self.drawn))

    def wall_from_plan(self, wall: Wall) -> Wall:
        return Wall(self.from_plan(wall.points), wall.outward * self.axis)

    @property
    def lengths_mm(self) -> tuple[float, float]:
        return self.size.real - self.taper.real / 2, self.size.real + self.taper.real / 2

    @property
    def widths_mm(self) -> tuple[float, float]:
        return self.size.imag - self.taper.imag / 2, self.size.imag + self.taper.imag / 2

    @property
    def size_error_mm(self) -> float:
        return max(
            side_error_mm(self.drawn.real, self.lengths_mm),
            side_error_mm(self.drawn.imag, self.widths_mm),
        )

    def corners(self) -> Points:
        """Of the drawn box, where the panel's sides put them: from the origin, along the length."""
        corners = np.array([0, 1, 1 + 1j, 1j])
        bends = np.array([0, 0, 0, 0, 0, self.lean_mm, self.taper.real, self.taper.imag])
        shifts = bends @ _motions(corners - 0.5 - 0.5j, self.drawn)
        return self.to_belt(_stretched(corners, self.size, 1 + 1j) + shifts)

    def quarter_turned(self) -> "Placement":
        """The same box, with the next corner as its origin."""
        drawn, size = (complex(z.imag, z.real) for z in (self.drawn, self.size))
        origin = self.origin + self.axis * self.size.real
        return Placement(origin, self.axis * 1j, drawn, size, self.taper * 1j, -self.lean_mm)


def side_error_mm(nominal_mm: float, ends_mm: tuple[float, float]) -> float:
    """The error in the middle. At an end it counts half, as a fitted edge is half as sure there."""
    first, last = ends_mm[0] - nominal_mm, ends_mm[1] - nominal_mm
    return max(abs(first + last), abs(first), abs(last)) / 2


def box_around(outline: Outline) -> Placement:
    """The smallest box around the panel, on its sides where it has four straight ones."""
    longer, shorter = sides_of(outline.hull)
    size = complex(abs(longer), abs(shorter))
    box = Plan(size, shapely.box(0, 0, size.real, size.imag), (), 1.0)
    rough = rough_placement(box, outline, longer / abs(longer))
    fitted = refined(rough, box, outline)
    sides = Wall.around(shapely.Polygon(as_xy(fitted.corners())), pitch_mm=5)
    is_on_edge = np.abs(sides.gaps_to(outline.wall, 1.0)) <= 1.0
    side = np.rint(np.angle(sides.outward / fitted.axis) / (np.pi / 2)) % 4
    shares = [
        is_on_edge[side == number].sum() / max(1, np.sum(side == number)) for number in range(4)
    ]
    return fitted if min(shares) >= _STRAIGHT_SHARE else rough


def likely_axes(plan: Plan, outline: Outline) -> list[complex]:
    """The directions on the belt that the part's length might have."""
    turn = sides_of(outline.hull)[0] / (1 if plan.is_boxlike else sides_of(plan.hull)[0])
    axes = [turn / abs(turn) * 1j**quarter for quarter in range(4)]
    if not plan.is_boxlike:
        # Two shapes are aligned where their widths agree in every direction.
        seen, drawn = (np.fft.rfft(_widths_mm(hull)) for hull in (outline.hull, plan.hull))
        agreement = np.fft.irfft(seen * drawn.conj())
        peaks = np.flatnonzero(
            (agreement > np.roll(agreement, 1)) & (agreement >= np.roll(agreement, -1))
        )
        for axis in _ANGLES[peaks[np.argsort(-agreement[peaks])[:_MOST_ANGLES]]].tolist():
            if np.abs(np.subtract(axes, axis)).min() > 0.02:
                axes += [axis, -axis]
    return axes


def is_round(plan: Plan) -> bool:
    """Then the contour says nothing of how the part is turned."""
    return not plan.is_boxlike and float(np.ptp(_widths_mm(plan.hull))) < 2 * plan.limit_mm


def rough_placement(plan: Plan, outline: Outline, axis: complex) -> Placement:
    """With the boxes around the drawn and the seen face on one another, by the sides that hold."""
    seen, drawn = (
        np.array([as_xy(points).min(0), as_xy(points).max(0)])
        for points in (points_of(outline.hull) / axis, points_of(plan.hull))
    )
    zoom = np.where(plan.held_sizes, np.ptp(seen, axis=0) / np.ptp(drawn, axis=0), 1)
    corner = np.average(seen - drawn * zoom, axis=0, weights=plan.held_sides + 1e-9)
    size = complex(*(zoom * (plan.size.real, plan.size.imag)))
    return Placement(complex(*corner) * axis, axis, plan.size, size)


def refined(start: Placement, plan: Plan, outline: Outline) -> Placement:
    """A robust fit, in which a bite or a notch does not move the sides.

    It lets the sides lean and taper, as otherwise a crooked side would settle just anywhere.
    """
    walls = [wall[:: len(wall) // _SAMPLES + 1] for wall in (plan.contour_wall, plan.area_wall)]
    points, outward = (drawn := Wall.joined(walls)).points, drawn.outward
    trust = np.repeat([1, _AREA_WEIGHT], [len(wall) for wall in walls])
    motions = _motions(_stretched(points, 1 + 1j, plan.size) - 0.5 - 0.5j, plan.size)
    terms = (motions * outward.conj()).real.T
    loose_x, loose_y = (0 if held else 1e9 for held in plan.held_sizes)
    stiffness = np.diag(_STIFFNESS + np.array([0, 0, 0, loose_x, loose_y, 0, loose_x, loose_y]))
    origin, axis, size, bends = start.origin, start.axis, start.size, np.zeros(3)
    for scale_mm in _SCALES_MM:
        placed = origin + axis * (_stretched(points, size, plan.size) + bends @ motions[5:])
        gaps = Wall(placed, outward * axis).gaps_to(outline.wall, 3 * scale_mm)
        weights = np.nan_to_num(trust / (1 + (gaps / scale_mm) ** 2) ** 2)
        weighted = terms.T * weights
        step = np.linalg.solve(weighted @ terms + stiffness, weighted @ np.nan_to_num(gaps))
        middle = origin + axis * (size / 2 + complex(step[0], step[1]))
        axis *= np.exp(1j * step[2] / abs(plan.size))
        size, bends = size + complex(step[3], step[4]), bends + step[5:]
        origin = middle - axis * size / 2
    lean_mm, *taper = bends.tolist()
    return Placement(complex(origin), complex(axis), plan.size, size, complex(*taper), lean_mm)


def _motions(places: Points, size: complex) -> Points:
    """How points move for a millimetre of: two shifts, a turn, two stretches, a lean, two tapers.

    `places` run from -0.5 to 0.5 on each axis. The long sides set the direction; the short lean.
    """
    x, y, ones = places.real, places.imag, np.ones(len(places))
    turn = 1j * _stretched(places, size, 1 + 1j) / abs(size)
    lean = y if size.real >= size.imag else 1j * x
    return np.array([ones, 1j * ones, turn, x, 1j * y, lean, x * y, 1j * x * y])


def _stretched(points: Points, to: complex, of: complex) -> Points:
    return stretched(points, to.real / of.real, to.imag / of.imag)


def _widths_mm(hull: BaseGeometry) -> Floats:
    corners = points_of(shapely.simplify(hull, 0.1))
    return np.asarray(np.ptp(np.outer(_ANGLES.conj(), corners).real, axis=1))
