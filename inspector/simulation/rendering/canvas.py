"""A picture being painted in millimetres, and the textures that every painter uses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from inspector.findings import Pixels, Scale
from inspector.simulation.rendering.shapes import coverage

Light = NDArray[np.floating[Any]]
Rng = np.random.Generator
Window = tuple[slice, slice]

_TILE_PX = 768


def spread(rng: Rng, low: float, high: float) -> float:
    """A number whose logarithm is uniform, as suits sizes and gains."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def noise(rng: Rng, shape: tuple[int, ...], cell_px: tuple[float, float]) -> Light:
    """Smooth noise of about unit deviation, with features of the given width and height."""
    cell_x, cell_y = max(cell_px[0], 1.0), max(cell_px[1], 1.0)
    knots = rng.standard_normal(
        (int(shape[0] / cell_y) + 2, int(shape[1] / cell_x) + 2), np.float32
    )
    smooth = cv2.resize(knots, None, fx=cell_x, fy=cell_y, interpolation=cv2.INTER_CUBIC)
    return np.asarray(smooth[: shape[0], : shape[1]], np.float32)


def speckle(rng: Rng, shape: tuple[int, ...], cell_px: tuple[float, float]) -> Light:
    """Fine noise. It repeats on a large picture, where drawing it afresh would take seconds."""
    tile = noise(rng, (min(shape[0], 509), min(shape[1], 499)), cell_px)
    return np.pad(tile, ((0, shape[0] - tile.shape[0]), (0, shape[1] - tile.shape[1])), "wrap")


def ramp(inside: Light, width: float | Light) -> Light:
    """0 to 1 across a boundary, from the distance inside it."""
    return np.asarray(np.clip(inside / width + 0.5, 0, 1), np.float32)


@dataclass(frozen=True, slots=True)
class Patch:
    """A writable window on a canvas, with each pixel's offset from the window's centre."""

    light: Light
    dx_mm: Light
    dy_mm: Light
    scale: Scale

    @property
    def pixel_mm(self) -> float:
        return (self.scale.x + self.scale.y) / 2

    def turned(self, angle: float) -> tuple[Light, Light]:
        """Offsets along and across the direction `angle`."""
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        return self.dx_mm * cos + self.dy_mm * sin, self.dy_mm * cos - self.dx_mm * sin

    def noise(self, rng: Rng, size_mm: float, stretch: float = 1.0) -> Light:
        cell_px = (size_mm / self.scale.x, size_mm * stretch / self.scale.y)
        return noise(rng, self.light.shape, cell_px)

    def blend(self, level: float | Light, cover: Light) -> None:
        self.light[:] += (level - self.light) * cover


@dataclass(frozen=True, slots=True)
class Canvas:
    """Gray levels before the sensor clips them. Pixel (0, 0) is centred on 0 mm."""

    light: Light
    scale: Scale

    @property
    def size_mm(self) -> tuple[float, float]:
        return self.light.shape[1] * self.scale.x, self.light.shape[0] * self.scale.y

    def level(self) -> float:
        """The usual gray."""
        return max(float(np.median(self.light[::16, ::16])), 10.0)

    def contrast(self) -> float:
        """How much the gray varies within a few millimetres, as a share of it."""
        step = max(1, round(3 / self.scale.x))
        levels = np.log(np.maximum(self.light[::step, ::step], 0) + 6)
        return max(float(np.median(np.abs(np.diff(levels, axis=axis)))) for axis in (0, 1))

    def anywhere(self, rng: Rng) -> tuple[float, float]:
        width_mm, height_mm = self.size_mm
        return rng.uniform(0, width_mm - self.scale.x), rng.uniform(0, height_mm - self.scale.y)

    def patch(self, at_mm: tuple[float, float], reach_x_mm: float, reach_y_mm: float) -> Patch:
        """The pixels within reach of a point; never none, even for a point off the canvas."""

        def span(centre: float, reach: float, step: float, size: int) -> tuple[slice, Light]:
            first = min(max(int((centre - reach) / step) - 1, 0), size - 1)
            last = max(min(int((centre + reach) / step) + 3, size), first + 1)
            return slice(first, last), (np.arange(first, last) * step - centre).astype(np.float32)

        columns, dx_mm = span(at_mm[0], reach_x_mm, self.scale.x, self.light.shape[1])
        rows, dy_mm = span(at_mm[1], reach_y_mm, self.scale.y, self.light.shape[0])
        return Patch(self.light[rows, columns], dx_mm[None, :], dy_mm[:, None], self.scale)

    def covers(self, shape: BaseGeometry, soft_mm: float = 0.0) -> Iterator[tuple[Window, Light]]:
        """How much of each pixel a shape covers, by tiles: a thin one costs only its length."""
        height, width = self.light.shape
        fringe_mm = 3 * soft_mm + max(self.scale)
        reach_px = (
            np.reshape(shape.bounds, (2, 2)) + np.array([[-1], [2]]) * fringe_mm
        ) / self.scale
        for top, left in product(range(0, height, _TILE_PX), range(0, width, _TILE_PX)):
            low = np.array([left, top])
            high = np.minimum(low + _TILE_PX, (width, height))
            box_mm = *(low * self.scale - fringe_mm), *(high * self.scale + fringe_mm)
            if shape.intersects(shapely.box(*box_mm)):
                (x0, y0), (x1, y1) = np.clip(reach_px, low, high).astype(int).tolist()
                if x0 < x1 and y0 < y1:
                    window = slice(y0, y1), slice(x0, x1)
                    yield window, self.cover_in(window, shape, soft_mm)

    def cover_in(self, window: Window, shape: BaseGeometry, soft_mm: float = 0.0) -> Light:
        rows, columns = window
        soft_x, soft_y = (soft_mm / step for step in self.scale)
        pad = int(3 * max(soft_x, soft_y)) + 1
        origin = np.array([columns.start, rows.start]) - pad - 0.5
        cover = coverage(
            shapely.transform(shape, lambda points: points / self.scale - origin),
            rows.stop - rows.start + 2 * pad,
            columns.stop - columns.start + 2 * pad,
        )
        if soft_mm:
            cover = np.asarray(cv2.GaussianBlur(cover, (0, 0), soft_x, sigmaY=soft_y), np.float32)
        return cover[pad:-pad, pad:-pad]

    def fill(
        self, shape: BaseGeometry, level: float | Callable[[Window], Light], soft_mm: float = 0.0
    ) -> None:
        for window, cover in self.covers(shape, soft_mm):
            light = self.light[window]
            light += ((level(window) if callable(level) else level) - light) * cover

    def shade(self, shape: BaseGeometry, gain: float, soft_mm: float = 0.0) -> None:
        for window, cover in self.covers(shape, soft_mm):
            self.light[window] *= 1 + (gain - 1) * cover

    def grainy(
        self, level: float, contrast: float, size_mm: float, rng: Rng
    ) -> Callable[[Window], Light]:
        """A level for `fill` that has the look of chips or fibres."""
        stretch = spread(rng, 0.6, 1.7)
        cell_px = np.array([size_mm * stretch / self.scale.x, size_mm / stretch / self.scale.y])

        def chips(window: Window) -> Light:
            shape = self.light[window].shape
            coarse, fine = (noise(rng, shape, tuple(cell_px * share)) for share in (1, 0.4))
            return np.asarray(level * np.exp((coarse + 0.7 * fine) * contrast), np.float32)

        return chips

    @property
    def bounds(self) -> shapely.Polygon:
        """With room to spare, so that nothing soft fades at the picture's border."""
        return shapely.box(-30, -30, self.size_mm[0] + 30, self.size_mm[1] + 30)

    def develop(self, rng: Rng, blur_px: float, noise_level: float) -> Pixels:
        """The picture through a lens and a sensor. Spends the canvas."""
        np.clip(self.light, 0, 320, out=self.light)  # what is brighter blooms no further
        cv2.GaussianBlur(self.light, (0, 0), blur_px, dst=self.light)
        grain = speckle(rng, self.light.shape, (1, 1))
        developed = cv2.addWeighted(self.light, 1, grain, noise_level, 0, dtype=cv2.CV_8U)
        return np.asarray(developed, np.uint8)
