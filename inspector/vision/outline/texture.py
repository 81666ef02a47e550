"""The edge of a smooth face on a worn belt of the same gray."""

import numpy as np

from inspector.findings import Floats
from inspector.vision.outline.lines import median
from inspector.vision.outline.strip import Facing, Strip

_STATIONS = 320
_GROUPS = 16
_BAND_MM = 2.0
_LEAST_RATIO = 1.7
"""How much rougher than the face the belt must be."""
_MOST_SCATTER_MM = 1.0


def texture_edge(facing: Facing, ends: Floats, slack_px: int) -> Floats | None:
    """Points on the line where the face's even gray ends, or None if there is no clear one.

    Single stations say little here, so the points lie on the line that fits them all.
    """
    band = max(4, round(_BAND_MM / facing.scale.y))
    reach = slack_px + 3 * band
    strip = Strip.cut(facing, ends, reach, reach, _STATIONS)
    if len(strip.columns) < 3 * _GROUPS:
        return None
    gray = strip.gray
    uneven = np.abs(np.roll(gray, 2, axis=0) - np.roll(gray, -2, axis=0))
    by_depth = np.minimum(uneven, 0.2 * median(gray)).mean(axis=0)
    smooth, rough = median(by_depth[-2 * band :]), float(by_depth.max())
    if rough <= _LEAST_RATIO * smooth or rough < 0.5:
        return None

    # Glints and chips must weigh no more than the rest of the belt.
    unlike = np.square(uneven) / (np.square(uneven) + np.float32(rough**2))
    depth = np.flatnonzero(by_depth > (smooth + rough) / 2)[-1]
    line = np.asarray(strip.first_rows + depth, np.float64)
    size = len(line) // _GROUPS
    groups = np.linspace(0, len(line) - size, _GROUPS).round().astype(int)[:, None] + np.arange(
        size
    )
    columns = strip.columns[groups].mean(axis=1)
    for _ in range(6):
        across = strip.along(unlike, line, np.arange(-2 * band, 2 * band))[groups].mean(axis=1)
        outside, inside = across[:, :band].mean(), across[:, 3 * band :].mean()
        if outside < inside + 0.1:
            return None
        # Summing how much each pixel is like the belt averages noise out; a threshold would not.
        belt = np.interp(
            (across[:, band : 3 * band] - inside) / (outside - inside), [0.25, 0.75], [0, 1]
        )
        errors_px = belt.sum(axis=1) - band - 0.5
        weights = 1 / np.hypot(1, errors_px / (0.5 * band))
        line = line + np.polyval(np.polyfit(columns, errors_px, 1, w=weights), strip.columns)
    near = strip.along(gray, line, np.arange(-2 * band, 2 * band))
    darker, lighter = sorted((median(near[:, :band]), median(near[:, -band:])))
    strayed = np.abs(line - strip.first_rows - reach).max() > slack_px + band
    scattered = median(np.abs(errors_px)) * facing.scale.y > _MOST_SCATTER_MM
    # A clear step in gray that could not be followed is a soft shadow's.
    if strayed or scattered or darker < 0.7 * lighter:
        return None
    return np.column_stack([strip.columns, line])[::3]
