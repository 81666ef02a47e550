"""A picture being painted in millimetres, and the textures that every painter uses."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.findings import Pixels, Scale

Light = NDArray[np.floating[Any]]
Rng = np.random.Generator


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

    def develop(self, rng: Rng, blur_px: float, noise_level: float) -> Pixels:
        """The picture through a lens and a sensor. Spends the canvas."""
        np.clip(self.light, 0, 320, out=self.light)  # what is brighter blooms no further
        cv2.GaussianBlur(self.light, (0, 0), blur_px, dst=self.light)
        grain = speckle(rng, self.light.shape, (1, 1))
        developed = cv2.addWeighted(self.light, 1, grain, noise_level, 0, dtype=cv2.CV_8U)
        return np.asarray(developed, np.uint8)
