"""Rendered training scenes, on made-up decors and on photographs of wood."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np
import shapely
from rich.console import Console
from rich.progress import track
from shapely.affinity import rotate

from inspector.findings import Defect, DefectKind, Pixels, Rim, Scale
from inspector.simulation.rendering import marks
from inspector.simulation.rendering.belt import lay_on_belt, new_belt
from inspector.simulation.rendering.blemishes import blemish
from inspector.simulation.rendering.canvas import Canvas, Rng, noise, spread
from inspector.simulation.rendering.decors import Decor, surface
from inspector.simulation.rendering.edges import finish_edges
from inspector.simulation.rendering.holes import drill
from inspector.simulation.rendering.milling import mill, random_recess
from inspector.training.backdrops import Backdrops
from inspector.training.samples import Sample

Scene = TypeVar("Scene")

HOLE_SCENE_MM, _WOOD_SCENE_MM = 104.0, 176.0
_BOLD = 0.11
_LENGTHS_MM = {
    DefectKind.PINHOLE: (1.5, 8),
    DefectKind.DECAY: (15, 90),
    DefectKind.MILDEW: (25, 120),
    DefectKind.CRACK: (10, 150),
    DefectKind.LIVE_KNOT: (6, 35),
    DefectKind.DEAD_KNOT: (6, 30),
}


class _Floor:
    """Keeps the things in a scene apart, and off the belt in a photograph."""

    def __init__(self, canvas: Canvas, defects: Sequence[Defect] = ()) -> None:
        self._canvas = canvas
        self._dim = float(np.percentile(canvas.light[::8, ::8], 75)) * 0.45
        boxes = np.reshape([d.box_px for d in defects], (-1, 4)) * np.tile(canvas.scale, 2)
        self._taken = list(boxes)

    def claim(self, half_mm: tuple[float, float], rng: Rng) -> tuple[float, float] | None:
        for _ in range(8):
            at_mm = self._canvas.anywhere(rng)
            box = np.concatenate([np.subtract(at_mm, half_mm), np.add(at_mm, half_mm)])
            free = all((box[:2] > t[2:]).any() or (box[2:] < t[:2]).any() for t in self._taken)
            if free and (self._canvas.patch(at_mm, *half_mm).light < self._dim).mean() < 0.03:
                self._taken.append(box)
                return at_mm
        return None


def rendered(scene: Callable[[Rng], Scene], count: int, seed: int) -> list[Scene]:
    numbers = track(range(count), "rendering", console=Console(stderr=True))
    return [scene(np.random.default_rng([seed, number])) for number in numbers]


def hole_scene(backdrops: Backdrops, rng: Rng) -> Sample:
    """A square of panel with holes and look-alikes, at any resolution and exposure."""
    x_mm = spread(rng, 0.16, 0.36) if rng.random() < 0.85 else rng.uniform(0.36, 0.72)
    scale = Scale(x_mm, min(x_mm * spread(rng, 0.65, 1.6), 0.72))
    canvas = backdrops.canvas(HOLE_SCENE_MM, scale, rng)
    if rng.random() < 0.3:
        mill(canvas, random_recess(canvas.anywhere(rng), rng), rng.uniform(0, 7), rng)
    if rng.random() < 0.4:
        marks.sticker(canvas, canvas.anywhere(rng), rng)
    if rng.random() < 0.25:
        _show_edge(canvas, rng)
    rims = _drill_some(canvas, _Floor(canvas), int(rng.integers(3, 24)), rng)
    lighting = np.exp(noise(rng, canvas.light.shape, (300, 300)) * rng.uniform(0, 0.2))
    canvas.light[:] *= lighting * (spread(rng, 0.5, 1.3) if rng.random() < 0.4 else 1)
    pixels = canvas.develop(rng, spread(rng, 0.3, 1.8), spread(rng, 0.5, 6))
    return Sample(as_jpeg(pixels, rng) if rng.random() < 0.3 else pixels, canvas.scale, rims=rims)


def print_scene(backdrops: Backdrops, rng: Rng) -> Sample:
    """The boldest of a few decors, with no hole in it."""
    scale = Scale(*[spread(rng, 0.25, 0.45)] * 2)
    canvas = max(
        (backdrops.canvas(HOLE_SCENE_MM, scale, rng) for _ in range(3)), key=Canvas.contrast
    )
    return Sample(canvas.develop(rng, spread(rng, 0.5, 1.6), spread(rng, 0.5, 4)), scale)


def defect_scene(wood: Sequence[Sample], rng: Rng) -> Sample:
    """Wood with what no photograph shows: rare defects, drilled holes, dust and panel ends."""
    photograph = wood[int(rng.integers(len(wood)))]
    base = photograph.around(rng.random(2) * photograph.pixels.shape[::-1], _WOOD_SCENE_MM)
    kinds = [
        *(DefectKind.PINHOLE,) * 3,
        DefectKind.DECAY,
        DefectKind.MILDEW,
        *(DefectKind.CRACK,) * 2,
    ]
    if rng.random() < 0.25:
        canvas = Canvas(surface(Decor.WOOD, (224, 448), base.scale, rng), base.scale)
        defects = []
        kinds = [*_LENGTHS_MM, DefectKind.CRACK]
        if rng.random() < 0.6:
            _show_edge(canvas, rng)
    else:
        canvas, defects = Canvas(base.pixels.astype(np.float32), base.scale), list(base.defects)
    floor = _Floor(canvas, defects)
    if rng.random() < 0.3:
        defects += _crack_across_grain(canvas, floor, rng)
    for _ in range(rng.integers(1, 4)):
        kind = kinds[rng.integers(len(kinds))]
        size_mm = spread(rng, *_LENGTHS_MM[kind])
        half_mm = (5.0 if kind is DefectKind.CRACK else size_mm * 0.4 + 1, size_mm / 2 + 1)
        at_mm = floor.claim(half_mm, rng)
        if at_mm and (painted := blemish(canvas, kind, at_mm, size_mm, rng)):
            defects.append(painted)
    # Under 9 mm, only the template tells a dark drilled hole from a worm hole.
    _drill_some(canvas, floor, int(rng.integers(0, 3)), rng, least_mm=9)
    for crack in (defect for defect in defects if defect.kind is DefectKind.CRACK):
        if rng.random() < 0.25:  # wood often splits from a hole
            corners_mm = np.reshape(crack.box_px, (2, 2)) * canvas.scale
            x_mm, y_mm = corners_mm.mean(0) + np.ptp(corners_mm, axis=0) * rng.uniform(-0.4, 0.4)
            drill(
                canvas, (x_mm, y_mm), (spread(rng, 4, 12),) * 2, rng.uniform(0, 7), rng, worn=False
            )
    for _ in range(rng.poisson(2)):
        marks.dust(canvas, canvas.anywhere(rng), rng)
    if rng.random() < 0.1:
        mill(canvas, random_recess(canvas.anywhere(rng), rng), rng.uniform(0, 7), rng)
    pixels = canvas.develop(rng, rng.uniform(0.2, 0.45), rng.uniform(0, 1))
    pixels = as_jpeg(pixels, rng) if rng.random() < 0.5 else pixels
    return replace(base, pixels=pixels, defects=tuple(defects))


def _crack_across_grain(canvas: Canvas, floor: _Floor, rng: Rng) -> list[Defect]:
    length_mm = spread(rng, 18, 100)
    at_mm = floor.claim((length_mm / 2, 5.0), rng)
    turned = Canvas(canvas.light.T, Scale(*canvas.scale[::-1]))
    crack = at_mm and blemish(turned, DefectKind.CRACK, at_mm[::-1], length_mm, rng)
    return [crack.transposed()] if crack else []


def _show_edge(canvas: Canvas, rng: Rng) -> None:
    size_mm = np.array(canvas.size_mm)
    centre_mm = size_mm * (0.5 + rng.uniform(-0.4, 0.4, 2))
    half_mm = size_mm * rng.uniform(0.45, 0.75, 2)
    body = rotate(shapely.box(*(centre_mm - half_mm), *(centre_mm + half_mm)), rng.uniform(-5, 5))
    lamp = rng.choice([-1, 1]) * np.pi / 2
    finish_edges(canvas, body, shapely.Polygon(), lamp, rng)
    lay_on_belt(canvas, body, new_belt(canvas, rng), lamp, rng, plain=False)


def _drill_some(
    canvas: Canvas, floor: _Floor, count: int, rng: Rng, least_mm: float = 2.2
) -> tuple[Rim, ...]:
    rims = []
    least_mm = max(least_mm, 5 * max(canvas.scale))
    lamp = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.35)
    # In a bold print, a worn hole is one more blotch, and would teach that any blotch is a hole.
    worn_share = 0.5 if canvas.contrast() < _BOLD else 0.05
    sizes_mm = [spread(rng, least_mm, 20 if rng.random() < 0.8 else 68) for _ in range(count)]
    for diameter_mm in sorted(sizes_mm, reverse=True):
        # A wrong scale or a slipping encoder makes ovals.
        oval = float(np.exp(rng.normal(0, rng.choice([0.004, 0.04, 0.15], p=(0.6, 0.2, 0.2)))))
        oval = min(max(oval, 0.76), 1.32)
        size_mm = (diameter_mm * oval, diameter_mm / oval)
        if at_mm := floor.claim((size_mm[0] / 2 + 0.7, size_mm[1] / 2 + 0.7), rng):
            if rng.random() < 0.3:
                litter_rim(canvas, at_mm, diameter_mm, rng)
            light, worn = lamp + rng.normal(0, 0.2), rng.random() < worn_share
            rims.append(drill(canvas, at_mm, size_mm, light, rng, worn=worn))
            if rng.random() < 0.04:
                marks.dust(canvas, at_mm, rng)
    return tuple(rims)


def litter_rim(canvas: Canvas, at_mm: tuple[float, float], diameter_mm: float, rng: Rng) -> None:
    """Scuffs and dust gather around holes."""
    arm_mm = diameter_mm * 0.45 * np.exp(7j * rng.random())
    mark = (marks.glare, marks.scratch, marks.dust, marks.dust, marks.dust)[rng.integers(5)]
    mark(canvas, (at_mm[0] + arm_mm.real, at_mm[1] + arm_mm.imag), rng)


def as_jpeg(pixels: Pixels, rng: Rng) -> Pixels:
    _, coded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 96))])
    return np.asarray(cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE), np.uint8)
