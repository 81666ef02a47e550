"""The faces of panels, with the grain along y."""

from enum import StrEnum

import cv2
import numpy as np

from inspector.findings import Scale
from inspector.simulation.rendering.canvas import Light, Rng, noise, speckle, spread


class Decor(StrEnum):
    WHITE = "white"
    DARK = "dark"
    PRINT = "print"
    WOOD = "wood"


_LEVELS = {
    Decor.WHITE: (160, 215),
    Decor.DARK: (48, 85),
    Decor.PRINT: (75, 160),
    Decor.WOOD: (140, 195),
}


def surface(decor: Decor, shape: tuple[int, int], scale: Scale, rng: Rng) -> Light:
    # Nothing but the speckle changes quickly along the grain, so few rows carry the pattern.
    rows = max(2, int(shape[0] * scale.y / 1.5))
    coarse, coarse_scale = (rows, shape[1]), Scale(scale.x, 1.5)

    def cloud(across_mm: float, along_mm: float) -> Light:
        return noise(rng, coarse, (across_mm / coarse_scale.x, along_mm / coarse_scale.y))

    pattern = 1 + cloud(70, 120) * rng.uniform(0, 0.03) + cloud(3, 4) * rng.uniform(0, 0.012)
    if decor in (Decor.PRINT, Decor.WOOD):
        printed = decor is Decor.PRINT
        period_mm = spread(rng, 1.3, 5) if printed else spread(rng, 2.5, 6)
        across_mm = np.arange(shape[1], dtype=np.float32) * scale.x
        phase = (across_mm + cloud(45, 260) * rng.uniform(1, 6) + cloud(9, 400)) / period_mm
        latewood = (0.5 + 0.5 * np.sin(2 * np.pi * phase)) ** 3
        pattern *= 1 - latewood * (spread(rng, 0.08, 0.5) if printed else rng.uniform(0.06, 0.15))
        pattern *= 1 + cloud(0.6, 8) * (rng.uniform(0.01, 0.09) if printed else 0.015)
    pattern *= rng.uniform(*_LEVELS[decor])
    face = np.asarray(cv2.resize(pattern, shape[::-1]), np.float32)
    grit = speckle(rng, shape, (spread(rng, 0.25, 0.7) / scale.x, spread(rng, 0.25, 1) / scale.y))
    grit *= spread(rng, 0.005, 0.025 if decor is Decor.WOOD else 0.06)
    cv2.accumulateProduct(face, grit, face)
    return face
