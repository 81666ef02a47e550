"""Brightness and focus along the camera's line, from rows that all show the same thing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inspector.findings import Pixels

Levels = NDArray[np.float64]

FULL_SCALE = 255
_ZONES = 3
_LEAST_STEP = 30
"""Grey levels; a smaller step may be noise or the target's texture."""
_WIDEST_EDGE_PX = 50
"""Anything wider is the fall-off of the light."""


@dataclass(frozen=True, slots=True)
class Zone:
    level: float
    """Of the bright parts, so that a target's dark stripes do not count."""
    edge_px: float | None
    """How many pixels a step from dark to bright takes: the lower, the sharper."""


@dataclass(frozen=True, slots=True)
class Profile:
    levels: Levels
    """Each column's mean."""
    saturated: float
    """The share of pixels at full scale."""
    zones: tuple[Zone, ...]
    """The line's first, middle and last third."""

    @classmethod
    def of(cls, rows: Pixels) -> "Profile":
        levels = rows.mean(axis=0)
        zones = tuple(
            Zone(float(np.percentile(zone, 90)), _edge_width_px(zone))
            for zone in np.array_split(levels, _ZONES)
        )
        return cls(levels, float(np.mean(rows == FULL_SCALE)), zones)

    @property
    def evenness(self) -> float:
        """The darkest column as a share of the brightest."""
        return float(self.levels.min() / max(self.levels.max(), 1))


def _edge_width_px(levels: Levels) -> float | None:
    """Height over steepest slope, which the exposure does not change, of the typical edge."""
    slopes = np.diff(levels)
    starts = np.flatnonzero(np.diff(np.sign(slopes), prepend=2))
    heights = np.abs(np.add.reduceat(slopes, starts))
    steepest = np.maximum.reduceat(np.abs(slopes), starts)
    is_edge = (heights >= _LEAST_STEP) & (heights <= _WIDEST_EDGE_PX * steepest)
    return float(np.median(heights[is_edge] / steepest[is_edge])) if is_edge.any() else None
