"""Which way the grain runs."""

import cv2
import numpy as np

from inspector.findings import Pixels, Scale
from inspector.vision.resampling import resample

_SCALE = Scale(0.9, 0.9)


def grain_runs_along_y(pixels: Pixels, scale: Scale) -> bool:
    """Brightness changes faster across the grain than along it.

    Every spot has one vote, so that edges and knots cannot outweigh the wood, and dim spots count
    for little, because the belt is streaked along y.
    """
    image = resample(pixels, scale, _SCALE)
    across, along = (
        np.abs(cv2.Sobel(image, cv2.CV_16S, dx, 1 - dx)[::3, ::3], dtype=np.float32)
        for dx in (1, 0)
    )
    level = image[::3, ::3].astype(np.float32)
    return bool(((across - along) / (across + along + 0.1 * level + 1) * level**3).sum() >= 0)
