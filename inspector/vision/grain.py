"""A rough look at a strip of wood: which way its grain runs, and where the belt is bare."""

import cv2
import numpy as np

from inspector.findings import Pixels, Scale
from inspector.vision.resampling import resample

_GRAIN_SCALE = Scale(0.9, 0.9)
_CELL_MM = 2.5
_KEPT_BELT_CELLS = 8


def grain_runs_along_y(pixels: Pixels, scale: Scale) -> bool:
    """Brightness changes faster across the grain than along it.

    Every spot has one vote, so that edges and knots cannot outweigh the wood, and dim spots count
    for little, because the belt is streaked along y.
    """
    image = resample(pixels, scale, _GRAIN_SCALE)
    across, along = (
        np.abs(cv2.Sobel(image, cv2.CV_16S, dx, 1 - dx)[::3, ::3], dtype=np.float32)
        for dx in (1, 0)
    )
    level = image[::3, ::3].astype(np.float32)
    votes = (across - along) / (across + along + 0.1 * level + 1)
    return bool((votes * level * level * level).sum() >= 0)


def columns_with_wood(pixels: Pixels, scale: Scale) -> slice:
    """All but the bare belt at both sides: what is dark, and also the same all the way down."""
    cells = resample(pixels, scale, Scale(_CELL_MM, _CELL_MM))
    darkest, brightest = cells.min(0).astype(float), cells.max(0).astype(float)
    bare = (brightest < 0.35 * brightest.max()) & (brightest - darkest < 0.2 * brightest + 4)
    used = np.flatnonzero(~bare)
    cell_px = pixels.shape[1] / cells.shape[1]
    first, last = used[0] - _KEPT_BELT_CELLS, used[-1] + 1 + _KEPT_BELT_CELLS
    return slice(max(0, round(first * cell_px)), min(pixels.shape[1], round(last * cell_px)))
