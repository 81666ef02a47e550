"""A failed lamp and a dirty window, seen in a sample of a scan's rows."""

import cv2
import numpy as np

from inspector.findings import Pixels

_UNLIT = 8
"""A scan with no gray level above this shows nothing."""
_BLACK = 3
"""Nothing can be told to be darker than a belt under this gray level."""
_BANDS = 24
_WIDEST_STREAK_PX = 61


def lamp_failed(pixels: Pixels) -> bool:
    """Whether all is black, or some rows are far darker than the empty belt at the start."""
    sample = pixels[::4, :: max(1, pixels.shape[1] // 64)]
    brightest = sample.max(axis=1)
    belt = float(np.median(sample[0]))
    return bool(brightest.max() < _UNLIT or (belt >= _BLACK and brightest.min() < 0.4 * belt))


def dark_streak(pixels: Pixels) -> int | None:
    """A column that is dark over the panel and over the belt before and after it.

    A groove or a crack ends with the panel, and a stripe on the belt is hidden by it.
    """
    tops = np.linspace(0, max(0, len(pixels) - 4), _BANDS).astype(int)
    bands = np.stack([pixels[top : top + 4].mean(axis=0, dtype=np.float32) for top in tops])
    around = cv2.morphologyEx(bands, cv2.MORPH_CLOSE, np.ones((1, _WIDEST_STREAK_PX), np.uint8))
    dark = (bands < 0.6 * around) & (around >= _BLACK)
    dark[1:-1] |= around[1:-1] < _BLACK  # a black hole in the panel says nothing against it
    covered = (np.abs(around - around[0]) > 0.4 * around[0]).sum(axis=0) >= 3
    columns = np.flatnonzero(dark.all(axis=0) & covered)
    return int(columns[len(columns) // 2]) if len(columns) else None
