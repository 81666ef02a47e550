"""A small picture of the scan, and the edges in it that are not the conveyor's own."""

from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.findings import Floats, Pixels, Scale

Map = NDArray[np.float32]
_Cell = TypeVar("_Cell", bound=np.generic)

RIM = 2
"""Cells added all round that hold the scan's outermost pixels, so that a thin margin shows."""

_CELLS = 40_000
_FINEST_CELL_MM, _COARSEST_CELL_MM = 1.0, 4.5
_MOST_CELLS = 250_000
_BORDER_PX = 3


@dataclass(frozen=True, slots=True)
class Overview:
    """The scan in cells that are square in millimetres."""

    gray: Map
    log: Map
    cell_mm: float
    cell_px: Floats
    brightest: float
    """The gray level that half a percent of the scan exceeds."""
    pedestal: float
    """Added before taking logarithms, so that noise in the dark does not look like an edge."""

    def cells(self, length_mm: float) -> int:
        return max(1, round(length_mm / self.cell_mm))

    def to_pixels(self, points: Floats) -> Floats:
        return (points - RIM + 0.5) * self.cell_px - 0.5

    def gray_at(self, points_px: Floats) -> Map:
        """Beyond the scan, that of its outermost pixels."""
        cells = np.floor((points_px + 0.5) / self.cell_px).astype(np.intp) + RIM
        rows, columns = self.gray.shape
        x, y = cells[..., 0].clip(0, columns - 1), cells[..., 1].clip(0, rows - 1)
        return np.asarray(self.gray[y, x])


def shrink(pixels: Pixels, scale: Scale) -> Overview:
    """Average 64 samples for each cell, so that the cost hardly grows with the scan."""
    size_px = np.array(pixels.shape[::-1])
    area_mm2 = pixels.size * scale.x * scale.y
    cell_mm = min(max((area_mm2 / _CELLS) ** 0.5, _FINEST_CELL_MM), _COARSEST_CELL_MM)
    cell_mm = max(cell_mm, (area_mm2 / _MOST_CELLS) ** 0.5, 2 * max(scale))
    columns, rows = (max(1, round(cells)) for cells in size_px * scale / cell_mm)
    inner = cv2.resize(pixels, (4 * columns, 4 * rows), interpolation=cv2.INTER_LINEAR)
    for factor in (2, 1):
        inner = cv2.resize(inner, (factor * columns, factor * rows), interpolation=cv2.INTER_AREA)
    gray = np.pad(inner, RIM, mode="edge").astype(np.float32)
    for side in range(4):
        rim = turned(gray, side)[:RIM]
        line = border_line(turned(pixels, side))[None]
        cells = cv2.resize(line, (rim.shape[1] - 2 * RIM, 1), interpolation=cv2.INTER_AREA)
        rim[:, RIM:-RIM], rim[:, :RIM], rim[:, -RIM:] = cells, cells[0, 0], cells[0, -1]
    bright = float(np.sort(gray[::3, ::3], axis=None)[-1 - gray.size // 1800])
    pedestal = max(7.0, 0.06 * bright)
    log = np.log(gray + np.float32(pedestal))
    return Overview(gray, log, cell_mm, size_px / (columns, rows), bright, pedestal)


def turned(image: NDArray[_Cell], side: int) -> NDArray[_Cell]:
    """A view with `side` on top, counting clockwise from the top: np.rot90, ten times as fast."""
    if side % 2:
        return image.T[::-1] if side == 1 else image.T[:, ::-1]
    return image[::-1, ::-1] if side else image


def border_line(pixels: Pixels) -> Map:
    """The gray levels along the top border."""
    return np.asarray(pixels[:_BORDER_PX].astype(np.float32).mean(axis=0))


def level_edges(log: Map) -> Map:
    """The contrast of edges that run along the rows, above that of the shading around them."""
    smooth = cv2.blur(log, (3, 1))
    step = np.abs(cv2.Sobel(smooth, cv2.CV_32F, 0, 1, ksize=1))
    return np.asarray(cv2.morphologyEx(step, cv2.MORPH_TOPHAT, np.ones((9, 1), np.uint8)))


def without_rails(edges: Map, *, at_both_ends: bool = True) -> Map:
    """Take out edges that run along the rows from border to border, as a whole panel's cannot.

    Rails, belt edges and streaks do. The same is done on both axes, as a file may be turned.
    """
    ends = cv2.dilate(edges[:, [0, -1]], np.ones((3, 1), np.uint8))
    rails = ends.min(axis=1) if at_both_ends else ends.max(axis=1)
    return np.asarray(np.maximum(edges - 1.5 * rails[:, None], 0), np.float32)
