"""The scan unrolled along a guess at an edge, with a short ray across the edge in each row.

Unrolled, a contour of any shape is one narrow image, in which a true edge runs nearly straight.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.findings import Floats, Pixels, Points, Scale, stretched

RAYS = 256
"""In one crop."""
STEPS = 48
PITCH_MM = 1.0
PEAK_STEPS = 3
BEYOND_MM = 2.0
OFFSETS_MM = (np.arange(STEPS) - (STEPS - 1) / 2) * 0.25
"""Where each ray is sampled, from the face outward."""


@dataclass(frozen=True, slots=True)
class Rays:
    """In millimetres along the image's axes, where pixel (0, 0) is centred on 0."""

    centres: Points
    outward: Points
    scale: Scale

    @classmethod
    def along(cls, ring_px: Points, scale: Scale) -> "Rays":
        ring = _smoothed(stretched(ring_px, *scale), 1.0)
        ring = np.append(ring, ring[0])
        run = np.append(0, np.cumsum(np.abs(np.diff(ring))))
        stations = np.linspace(0, run[-1], max(8, round(run[-1] / PITCH_MM)), endpoint=False)
        centres = np.interp(stations, run, ring)
        ahead = _smoothed(np.roll(centres, -1) - np.roll(centres, 1), 1.5)
        return cls(centres, np.exp(1j * np.angle(ahead)) * 1j, scale)

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def is_opening(self) -> bool:
        """Whether the face lies outside the ring."""
        return bool(np.vdot(self.centres, np.roll(self.centres, -1)).imag > 0)

    def points_px(self, offsets_mm: Floats | float) -> Points:
        return stretched(
            self.centres + self.outward * offsets_mm, 1 / self.scale.x, 1 / self.scale.y
        )

    def unroll(self, pixels: Pixels) -> Pixels:
        """n x STEPS gray levels."""
        ribbon = np.empty((len(self), STEPS), np.uint8)
        samples = self.points_px(OFFSETS_MM[:, None]).T
        # OpenCV cannot remap from an image of 32,767 rows or more, so each piece takes its own.
        for first in range(0, len(self), RAYS):
            piece = samples[first : first + RAYS]
            top = int(np.clip(piece.imag.min(), 0, len(pixels) - 1))
            rows = pixels[top : max(top, int(piece.imag.max())) + 2]
            x, y = piece.real.astype(np.float32), (piece.imag - top).astype(np.float32)
            out = ribbon[first : first + RAYS]
            cv2.remap(rows, x, y, cv2.INTER_LINEAR, out, cv2.BORDER_REPLICATE)
        return ribbon


def with_recesses(ribbon: Pixels, recesses: Floats) -> Pixels:
    """2 x n x STEPS: the ribbon, and for each ray how likely a recess lies beyond the edge.

    A bright line at the panel's edge belongs to the face, and one in a groove to its wall. Nothing
    on so short a ray tells the two apart.
    """
    return np.stack(np.broadcast_arrays(ribbon, (recesses * 255).astype(np.uint8)[:, None]))


def peaks(likelihood: NDArray[np.float32]) -> tuple[Floats, Floats]:
    """The offset and the weight of the peak on each ray that it and its neighbours favour."""
    favoured = cv2.GaussianBlur(likelihood, (5, 5), 1.2).argmax(1)
    peak = (likelihood + 1e-9) * (np.abs(np.arange(STEPS) - favoured[:, None]) <= PEAK_STEPS)
    weights = peak.sum(1, dtype=float)
    return peak @ OFFSETS_MM / weights, weights


def _smoothed(ring: Points, sigma: float) -> Points:
    reach = np.arange(-4, 5)
    weights = np.exp(-0.5 * (reach / sigma) ** 2)
    wrapped = ring.take(np.arange(-4, len(ring) + 4), mode="wrap")
    return np.asarray(np.convolve(wrapped, weights / weights.sum(), "valid"), complex)
