"""Rendered pieces of panels on a belt, with the truth about every pixel."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from shapely.affinity import rotate, scale, translate
from shapely.geometry.base import BaseGeometry

from inspector.findings import Pixels, Scale
from inspector.parts.geometry import polygons_in
from inspector.simulation.rendering import marks
from inspector.simulation.rendering.belt import lay_on_belt, new_belt, worn_belt
from inspector.simulation.rendering.canvas import Canvas, Light, Rng, noise, ramp, spread
from inspector.simulation.rendering.edges import finish_edges
from inspector.simulation.rendering.holes import drill
from inspector.simulation.rendering.milling import mill, random_recess
from inspector.simulation.rendering.shapes import ragged
from inspector.training.backdrops import Backdrops
from inspector.training.scenes import as_jpeg, litter_rim

SCENE_MM = 160.0
_BLANK_MM = 44.0
_PITCH_SHARES = (0.22, 0.65, 0.13)


@dataclass(frozen=True, slots=True, eq=False)
class PanelScene:
    pixels: Pixels
    scale: Scale
    empty_belt: Pixels
    """One row: the belt as it looked before the panel came."""
    body: BaseGeometry
    """In millimetres, like the next two, which lie on it."""
    machined: BaseGeometry
    labels: BaseGeometry
    blur_mm: float

    @property
    def face(self) -> BaseGeometry:
        return self.body - self.machined

    def cover(self, shape: BaseGeometry, size_hw: tuple[int, int]) -> Light:
        """The share of each cell that a shape covers, on a grid over the whole scene."""
        cell_mm = np.multiply(self.scale, self.pixels.shape[::-1]) / size_hw[::-1]
        on_grid = translate(shape, *((self.scale - cell_mm) / 2))
        grid = Canvas(np.empty(size_hw, np.float32), Scale(*cell_mm))
        return grid.cover_in((slice(0, size_hw[0]), slice(0, size_hw[1])), on_grid)


def panel_scene(backdrops: Backdrops, rng: Rng) -> PanelScene:
    canvas, lamp = backdrops.canvas(SCENE_MM, _scale(rng), rng), _lamp(rng)
    body = _body(canvas, rng)
    recesses = _recesses(canvas, body, lamp, rng)
    machined = shapely.union_all([recesses, *_chips(canvas, body, rng)])
    machined |= _holes(canvas, body, lamp, rng)
    labels: BaseGeometry = shapely.Polygon()
    if rng.random() < 0.4:
        labels = marks.sticker(canvas, canvas.anywhere(rng), rng, rng.choice([18, 30]))
    return _scanned(canvas, body, machined, labels, backdrops, lamp, rng)


def sides_scene(backdrops: Backdrops, rng: Rng) -> PanelScene:
    """A small blank with all four sides in view. Every position is measured from such sides."""
    canvas = backdrops.canvas(_BLANK_MM + 26, _scale(rng), rng)
    blank = shapely.box(13, 13, 13 + _BLANK_MM, 13 + _BLANK_MM)
    body: BaseGeometry = translate(
        rotate(blank, rng.normal(0, rng.choice([0.3, 3]))), *rng.random(2)
    )
    lamp, machined = _lamp(rng), list[BaseGeometry]()
    if rng.random() < 0.5:  # with faults so small that a map may miss them
        for _ in range(rng.integers(1, 4)):
            at_mm, diameter_mm = _on_edge(body.buffer(-0.5), canvas, rng), spread(rng, 4, 9)
            drill(canvas, at_mm, (diameter_mm,) * 2, lamp, rng, worn=False)
            machined.append(shapely.Point(at_mm).buffer(diameter_mm / 2))
    if rng.random() < 0.4:
        middle, step = np.full(2, _BLANK_MM / 2 + 13), rng.normal(0, 4, 2)
        if rng.random() < 0.5:  # twins
            for x_mm, y_mm in (middle, middle + step):
                drill(canvas, (x_mm, y_mm), (5, 5), lamp, rng, worn=False)
                machined.append(shapely.Point(x_mm, y_mm).buffer(2.5))
        else:
            half_mm = rng.permutation([spread(rng, 1.5, 6), rng.uniform(6, 15)])
            body -= shapely.box(*(middle - half_mm), *(middle + half_mm))
    return _scanned(
        canvas, body, shapely.union_all(machined), shapely.Polygon(), backdrops, lamp, rng
    )


def _scale(rng: Rng) -> Scale:
    x_mm = spread(rng, *((0.16, 0.24), (0.24, 0.42), (0.42, 0.72))[rng.choice(3, p=_PITCH_SHARES)])
    aspect = spread(rng, 0.8, 1.25) if rng.random() < 0.7 else spread(rng, 0.55, 1.9)
    return Scale(x_mm, min(max(x_mm * aspect, 0.16), 0.75))


def _lamp(rng: Rng) -> float:
    return float(rng.choice([-1, 1]) * np.pi / 2 + rng.normal(0, rng.choice([0.02, 0.3])))


def _scanned(
    canvas: Canvas,
    body: BaseGeometry,
    machined: BaseGeometry,
    labels: BaseGeometry,
    backdrops: Backdrops,
    lamp: float,
    rng: Rng,
) -> PanelScene:
    """The painted face with its edges, on a belt and through a camera."""
    belt = worn_belt(canvas, body, rng) if rng.random() < 0.6 else new_belt(canvas, rng)
    if rng.random() < 0.15:
        belt.light[:] *= backdrops.weave(belt, rng)
    belt_before = _earlier(belt, rng)
    plain = rng.random() < 0.25
    if not plain:
        finish_edges(canvas, body, machined, lamp, rng)
    lay_on_belt(canvas, body, belt, lamp, rng, plain=plain)
    for _ in range(rng.poisson(canvas.size_mm[0] / 80)):  # crumbs and fibres cling to edges
        at_mm = _on_edge(machined if rng.random() < 0.5 and machined.area else body, canvas, rng)
        (marks.dust, marks.dust, marks.fibres)[rng.integers(3)](canvas, at_mm, rng)

    lighting = _lighting(canvas, rng)
    canvas.light[:] *= lighting
    if rng.random() < 0.35:
        _veil(canvas, rng)
    is_sharp = rng.random() < 0.85
    blur_px = spread(rng, 0.4, 1.2) if is_sharp else spread(rng, 0.3, 1.6) / canvas.scale.x
    pixels = canvas.develop(rng, blur_px, spread(rng, 0.4, 5))
    if rng.random() < 0.15:
        pixels = as_jpeg(pixels, rng)
    empty_belt = Canvas(belt_before * lighting, canvas.scale).develop(rng, blur_px, 0.5)
    blur_mm = float(np.hypot(blur_px, 12**-0.5) * np.mean(canvas.scale))
    machined = (machined - labels) & body
    return PanelScene(pixels, canvas.scale, empty_belt, body, machined, labels & body, blur_mm)


def _body(canvas: Canvas, rng: Rng) -> BaseGeometry:
    """A corner, an edge, the middle or none of a panel of any shape."""
    kind = rng.random()
    if kind < 0.03:
        return shapely.Polygon()
    low = np.where(rng.random(2) < 0.6, rng.uniform(8, SCENE_MM * 0.6, 2), -60)
    high = np.where(rng.random(2) < 0.2, low + rng.uniform(60, 200, 2), SCENE_MM + 60)
    body: BaseGeometry = shapely.box(*low, *np.maximum(high, 60))
    if rng.random() < 0.3:  # a notch or a sloped corner
        x_mm, y_mm = _on_edge(body, canvas, rng)
        half_x, half_y = spread(rng, 4, 60), spread(rng, 4, 60)
        notch = shapely.box(x_mm - half_x, y_mm - half_y, x_mm + half_x, y_mm + half_y)
        radius_mm = min(half_x, half_y, 14) * rng.uniform(0, 0.9) * (rng.random() < 0.6)
        angle = rng.uniform(0, 90) * (rng.random() < 0.3)
        body -= rotate(notch.buffer(-radius_mm).buffer(radius_mm, quad_segs=5), angle)
    radius_mm = spread(rng, 0.5, 3) if rng.random() < 0.8 else spread(rng, 3, 28)
    if rng.random() < 0.45:
        body = body.buffer(-radius_mm).buffer(radius_mm, quad_segs=8)
    if rng.random() < 0.22:
        at_mm = canvas.anywhere(rng)
        round_ = shapely.Point(at_mm).buffer(spread(rng, 10, 70))
        body -= random_recess(at_mm, rng) if rng.random() < 0.7 else round_
    for _ in range(rng.poisson(0.6)):
        body -= _break(body, canvas, rng)
    flip_x, flip_y = rng.choice([-1, 1], 2)
    flipped = scale(body, flip_x, flip_y, origin=(SCENE_MM / 2,) * 2)
    return rotate(flipped, rng.normal(0, rng.choice([0.3, 2, 2, 6])), (SCENE_MM / 2,) * 2)


def _on_edge(body: BaseGeometry, canvas: Canvas, rng: Rng) -> tuple[float, float]:
    edges = shapely.clip_by_rect(
        shapely.segmentize(polygons_in(body).boundary, 3), 0, 0, *canvas.size_mm
    )
    points = shapely.get_coordinates(edges)
    x_mm, y_mm = rng.choice(points) if len(points) else canvas.anywhere(rng)
    return float(x_mm), float(y_mm)


def _break(body: BaseGeometry, canvas: Canvas, rng: Rng) -> BaseGeometry:
    """A bite, a broken corner or a split."""
    at_mm, half_mm = _on_edge(body, canvas, rng), spread(rng, 1.5, 18)
    corners = shapely.get_coordinates(body.convex_hull.simplify(3))
    if len(corners) and rng.random() < 0.35:
        at_mm = tuple(corners[np.abs(corners - SCENE_MM / 2).max(1).argmin()])
    half = [half_mm, half_mm * spread(rng, 0.5, 2)]
    if rng.random() < 0.12:
        half = [spread(rng, 1, 2.5), spread(rng, 20, 80)][:: rng.choice([-1, 1])]
    return ragged(at_mm, half, rng).buffer(0)


def _recesses(canvas: Canvas, body: BaseGeometry, lamp: float, rng: Rng) -> BaseGeometry:
    recesses: BaseGeometry = shapely.Polygon()
    for _ in range(rng.choice(3, p=(0.3, 0.5, 0.2))):
        recess = random_recess(canvas.anywhere(rng), rng)
        if rng.random() < 0.3 and not body.is_empty:  # for a back or a bottom, along an edge
            recess = _groove_along_an_edge(body, rng)
        if rng.random() < 0.35:  # stopped, or behind banding
            recess &= body.buffer(-spread(rng, 1, 8), quad_segs=2)
        mill(canvas, recess, lamp, rng)
        recesses |= recess
    return recesses


def _groove_along_an_edge(body: BaseGeometry, rng: Rng) -> BaseGeometry:
    half_mm = spread(rng, 1.5, 6)
    inset_mm = half_mm + (spread(rng, 4, 30) if rng.random() < 0.9 else -half_mm / 4)  # or a rebate
    corners = shapely.get_coordinates(shapely.orient_polygons(body.oriented_envelope))
    sides = shapely.linestrings(np.stack([corners[:-1], corners[1:]], axis=1))
    middle = shapely.Point(SCENE_MM / 2, SCENE_MM / 2)
    nearest = np.argmin(shapely.distance(sides, middle) + rng.uniform(0, 60, len(corners) - 1))
    middle_line: BaseGeometry = shapely.offset_curve(shapely.get_parts(sides)[nearest], inset_mm)
    return middle_line.buffer(half_mm, cap_style="square")


def _chips(canvas: Canvas, body: BaseGeometry, rng: Rng) -> list[BaseGeometry]:
    """Breaks that do not go through, and so show the core."""
    chips, face = [], canvas.level()
    for _ in range(rng.poisson(0.35)):
        chips.append(_break(body, canvas, rng))
        pale = face < 110 and rng.random() < 0.6
        core = face * (rng.uniform(1.6, 3) if pale else rng.uniform(0.05, 0.65))
        canvas.fill(chips[-1], canvas.grainy(core, spread(rng, 0.04, 0.3), 1.5, rng))
    return chips


def _holes(canvas: Canvas, body: BaseGeometry, lamp: float, rng: Rng) -> BaseGeometry:
    """Sound ones, and ovals, twins and holes that break an edge."""
    holes = []
    at_mm, diameter_mm = canvas.anywhere(rng), 0.0
    for _ in range(rng.poisson(4)):
        where, before_mm = rng.random(), diameter_mm
        diameter_mm = spread(rng, 2.5, 12) if rng.random() < 0.75 else spread(rng, 12, 60)
        if where < 0.17:
            diameter_mm = spread(rng, 2.5, 8) if where < 0.11 else before_mm or 5
            step = (
                (before_mm + diameter_mm * rng.uniform(-0.7, 1.3)) / 2 * np.exp(7j * rng.random())
            )
            at_mm = (at_mm[0] + step.real, at_mm[1] + step.imag)
        elif where < 0.27:
            x_mm, y_mm = _on_edge(body, canvas, rng) + rng.normal(0, diameter_mm * 0.7, 2)
            at_mm = (x_mm, y_mm)
        else:
            at_mm = canvas.anywhere(rng)
        oval = spread(rng, 0.75, 1.33) if rng.random() < 0.1 else 1
        width_mm, height_mm = diameter_mm * oval, diameter_mm / oval
        light = lamp + rng.normal(0, 0.2)
        if rng.random() < 0.2:
            litter_rim(canvas, at_mm, diameter_mm, rng)
        drill(canvas, at_mm, (width_mm, height_mm), light, rng, worn=rng.random() < 0.35)
        holes.append(scale(shapely.Point(at_mm).buffer(0.5, quad_segs=8), width_mm, height_mm))
    return shapely.union_all(holes)


def _veil(canvas: Canvas, rng: Rng) -> None:
    """The lens scatters a little of all that is bright, which shows on a black belt."""
    small = cv2.resize(canvas.light, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    for reach_mm in (spread(rng, 1.5, 4), spread(rng, 5, 20)):
        halo = cv2.GaussianBlur(small, (0, 0), reach_mm / 8 / canvas.scale.x)
        canvas.light[:] += cv2.resize(halo, canvas.light.shape[::-1]) * spread(rng, 0.01, 0.08)


def _earlier(belt: Canvas, rng: Rng) -> Light:
    """A belt drifts and changes along its length, and the first rows may hold a seam or shade."""
    row = belt.light[:8].mean(0, keepdims=True)
    if rng.random() < 0.4:
        row = np.roll(row, rng.integers(-12, 13))
        row *= np.exp(noise(rng, row.shape, (spread(rng, 4, 200), 1)) * rng.uniform(0, 0.2))
    row *= np.exp(rng.normal(0, rng.choice([0.03, 0.1, 0.35])))
    if rng.random() < 0.05:
        row += rng.uniform(0, 40)
    if rng.random() < 0.05:
        row[:, rng.integers(row.shape[1]) :][:, :: rng.choice([-1, 1])] *= spread(rng, 0.1, 0.7)
    return np.asarray(row, np.float32)


def _lighting(canvas: Canvas, rng: Rng) -> Light:
    """The lamp's fall-off and the dirt on the window, which are the same in every row."""
    x_mm = np.arange(canvas.light.shape[1], dtype=np.float32)[None] * canvas.scale.x
    gains = np.exp((x_mm / SCENE_MM - 0.5) * rng.normal(0, rng.choice([0.05, 0.4])))
    if rng.random() < 0.12:
        half_mm = spread(rng, 0.2, 8)
        dirt = ramp(half_mm - abs(x_mm - rng.uniform(0, SCENE_MM)), half_mm * spread(rng, 0.3, 2))
        gains *= 1 - dirt * rng.uniform(0.1, 0.6)
    return np.asarray(gains * (spread(rng, 0.6, 1.45) if rng.random() < 0.4 else 1), np.float32)
