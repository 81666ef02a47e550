"""One step in gray, followed along a side."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.findings import Floats
from inspector.vision.outline.lines import Mask, median
from inspector.vision.outline.overview import Map
from inspector.vision.outline.strip import Strip, crests

FEWEST_POINTS = 5
_MOST_SCATTER_MM = 0.4
_RAGGEDNESS_MM = 0.6
_CLIMB_PX = 5


@dataclass(frozen=True, slots=True)
class Trace:
    rows: Floats
    """Where the step is at each station; meaningful where `found`."""
    found: Mask
    line: Floats
    scatter_px: float

    @property
    def is_tight(self) -> bool:
        return self.scatter_px < 0.6 and bool(self.found.mean() > 0.5)

    @property
    def is_patchy(self) -> bool:
        return self.scatter_px >= 0.6 and bool(self.found.mean() < 0.7)


def follow(strip: Strip, rows: Floats, pixel_mm: float) -> Trace | None:
    """Find the step near `rows` at each station, and the smooth line through most of them."""
    nearby = strip.along(strip.slope, rows, np.arange(-_CLIMB_PX, _CLIMB_PX + 1))
    # Wood may be lighter than the belt in one place and darker in the next.
    rising = nearby[:, _CLIMB_PX - 1 : _CLIMB_PX + 2].sum(axis=1)
    signs = np.sign(np.convolve(rising, np.ones(5, np.float32), "same"))
    slope = strip.slope * signs[:, None]
    # `rows` come from log gray, where a soft step is steepest towards its dark end.
    summits = np.flatnonzero(crests((signs @ nearby)[None], 0)[0]) - _CLIMB_PX
    rows = rows + min(summits, key=abs, default=0)
    least = max(0.1, 2.5 * median(np.abs(slope[::4, : slope.shape[1] // 4])))
    reach = max(2, round(_RAGGEDNESS_MM / pixel_mm))
    trace = _fit(strip.columns, *_steepest(slope, strip, rows, reach, least))
    if trace and np.abs(trace.line - rows).max() > reach / 2:
        trace = _fit(strip.columns, *_steepest(slope, strip, trace.line, reach, least))
    return trace if trace and trace.scatter_px <= max(_MOST_SCATTER_MM / pixel_mm, 1.0) else None


def _steepest(
    slope: Map, strip: Strip, rows: Floats, reach: int, least: float
) -> tuple[Floats, Mask]:
    """On linear gray, a blurred step is steepest where the face covers half a pixel."""
    stations = np.arange(len(rows))[:, None]
    centres = np.rint(rows - strip.first_rows).astype(np.intp)
    depths = (centres[:, None] + np.arange(-reach - 1, reach + 2)).clip(0, slope.shape[1] - 1)
    window = np.maximum(slope[stations, depths], 1e-3)
    peaks = window[:, 1:-1].argmax(axis=1)
    # The slope is a bell curve, so its logarithm is a parabola.
    before, peak, after = np.log(window[stations, peaks[:, None] + np.arange(3)]).T
    fraction = (before - after) / (2 * np.minimum(before - 2 * peak + after, -1e-6))
    faintest = max(np.log(least), np.sort(peak)[-FEWEST_POINTS] - np.log(5))
    seen = (peak >= np.maximum(before, after)) & (peak > faintest)
    return strip.first_rows + centres - reach + peaks + fraction, seen


def _fit(columns: Floats, rows: Floats, seen: Mask) -> Trace | None:
    """Drop chips, dust and rounded corners. A lens bends a skewed side, so long ones may curve."""
    position = (columns - columns[len(columns) // 2]) / (columns[-1] - columns[0])
    powers = np.vander(position, 3, increasing=True)
    found = seen
    for _ in range(3):
        used = position[found]
        if len(used) < FEWEST_POINTS:
            return None
        terms = powers[:, : 3 if used[-1] - used[0] > 0.7 and len(used) > 30 else 2]
        line = terms @ cv2.solve(terms[found], rows[found, None], flags=cv2.DECOMP_QR)[1].ravel()
        error = np.abs(rows - line)
        scatter = 1.48 * median(error[found])
        found, before = seen & (error <= max(2.5 * scatter, 0.25)), found
        if (found == before).all():
            break
    return Trace(rows, found, line, scatter) if found.sum() >= FEWEST_POINTS else None
