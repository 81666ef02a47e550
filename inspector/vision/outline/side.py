"""One side of the face, to a fraction of a pixel."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from inspector.findings import Floats
from inspector.vision.outline import bands
from inspector.vision.outline.lines import Mask, fit, median, vote
from inspector.vision.outline.overview import Map, Overview, border_line
from inspector.vision.outline.strip import Facing, Strip, crests, rise
from inspector.vision.outline.texture import texture_edge

_STATIONS = 112
_FEWEST_POINTS = 5
_BOX_ERROR_CELLS = 3.5
# Steepness is the change of log gray for each pixel: about a third of a sharp step's contrast.
_FAINTEST, _PLAIN, _UNMISTAKABLE = 0.018, 0.05, 0.09
_MOST_SCATTER_MM = 0.4


@dataclass(frozen=True, slots=True)
class _Trace:
    """One step in gray, followed along the side."""

    rows: Floats
    found: Mask
    line: Floats
    scatter_px: float


def measure_side(facing: Facing, ends: Floats, face: float, view: Overview) -> Floats | None:
    """Points on the face's edge near the line between `ends`, or None where there is doubt."""
    pixel_mm = facing.scale.y
    slack_px = round(_BOX_ERROR_CELLS * view.cell_mm / pixel_mm) + 4
    shadow_px = round(bands.WIDEST_SHADOW_MM / pixel_mm)
    strip = Strip.cut(facing, ends, slack_px + 3, slack_px + shadow_px, _STATIONS)
    if len(strip.columns) < _FEWEST_POINTS:
        return None
    gray = strip.profiles()
    steep = _without_rails(rise(np.log(gray + np.float32(view.pedestal))), strip, facing, view)
    guide = _guide(strip, steep, np.interp(strip.columns, *ends.T), slack_px)
    offsets = np.arange(-slack_px, slack_px + shadow_px // 2)
    run = max(4, round(12 / facing.scale.x / (strip.columns[1] - strip.columns[0])))
    strength = _strength(strip.along(steep, guide, offsets), run)
    noise = median(np.abs(steep[:, :slack_px]))
    least = max(_FAINTEST, 1.5 * noise, min(0.4 * strength.max(), _PLAIN))
    steps = np.flatnonzero(crests(strength[None], least)[0])

    slope = rise(gray)
    trace, plain = None, False
    for step in steps:
        rows = guide + offsets[step]
        if (step == steps[0] and offsets[step] <= slack_px) or _is_shade(strip, gray, rows, face):
            trace = _follow(strip, slope, rows, pixel_mm)
        if trace:
            tight = trace.scatter_px < 0.6 and trace.found.mean() > 0.5
            plain = tight or strength[step] > _UNMISTAKABLE
            break
    if trace is None or not plain:
        by_texture = texture_edge(facing, ends, slack_px)
        if by_texture is not None or trace is None:
            return by_texture

    across = strip.along(gray, trace.line, np.arange(-bands.LEAD_IN_PX, shadow_px))[trace.found]
    profile = np.sort(across, axis=0)[len(across) // 2]
    edge, bloom_px = bands.face_edge(profile, face, view.pedestal, pixel_mm)
    if edge != bands.LEAD_IN_PX:
        inner = _follow(strip, slope, trace.line + edge - bands.LEAD_IN_PX, pixel_mm)
        # A wavy step is the wood's own figure: neither a shadow nor a side face ends in one.
        if inner and inner.scatter_px <= max(2 * trace.scatter_px, 0.25 / pixel_mm):
            trace = replace(inner, rows=inner.rows - bloom_px)
    return np.column_stack([strip.columns, trace.rows])[trace.found]


def _without_rails(steep: Map, strip: Strip, facing: Facing, view: Overview) -> Map:
    """Take out steps that both ends of the scan show in the same place."""
    first = int(strip.first_rows.min())
    rows = np.arange(first, strip.first_rows.max() + steep.shape[1])
    rows = rows.clip(0, len(facing.pixels) - 1)
    span = facing.pixels[rows[0] : rows[-1] + 1].T
    borders = np.stack([border_line(span), border_line(span[::-1])])[:, rows - rows[0]]
    ends = rise(np.log(borders + np.float32(view.pedestal)))
    noise = median(np.abs(ends))
    near = np.ones((1, 5), np.uint8)
    up, down = (cv2.dilate(signed, near).min(axis=0) for signed in (ends, -ends))
    up, down = (1.6 * rail * (rail > 3 * noise) for rail in (up, down))
    at = (strip.first_rows - first)[:, None] + np.arange(steep.shape[1])
    return np.asarray(steep - np.clip(steep, -down[at], up[at]))


def _guide(strip: Strip, steep: Map, rough: Floats, slack_px: int) -> Floats:
    """The rough line, tilted to run parallel to the steps near it."""
    size = np.abs(steep[:, : 2 * slack_px + 3])
    stations, depths = np.nonzero(crests(size, _FAINTEST))
    if not len(stations):
        return rough
    strongest = np.argsort(size[stations, depths])[-3 * len(rough) :]
    stations, depths = stations[strongest], depths[strongest]
    position = np.linspace(-1, 1, len(rough))
    tilts = np.arange(-(slack_px // 2), slack_px // 2 + 1.0)
    heights = depths + (strip.first_rows - rough)[stations]
    weights = np.sqrt(size[stations, depths], dtype=np.float64)
    votes, _ = vote(position[stations], heights, weights, tilts)
    squares = votes * votes
    score = np.einsum("ij,ij->i", squares, squares) * (1 - 0.2 * np.abs(tilts) / slack_px)
    return np.asarray(rough + tilts[score.argmax()] * position)


def _strength(steep: Map, run: int) -> Map:
    """For each offset, the steepness that the whole side shares, or `run` stations in a row.

    The first sees a faint edge through noise; the second sees what is left beside a notch.
    """
    kernel = np.ones((run, 1), np.uint8)
    rising, falling = (cv2.erode(signed, kernel, borderValue=0) for signed in (steep, -steep))
    stretch = np.maximum(rising, falling).max(axis=0)
    return np.asarray(np.maximum(np.abs(steep.mean(axis=0)), 0.6 * stretch))


def _is_shade(strip: Strip, gray: Map, rows: Floats, face: float) -> bool:
    """Whether what lies just outside a step is unlike the face. If not, it is a groove's wall."""
    return not 0.8 * face < median(strip.along(gray, rows, np.arange(-6, -2))) < 1.25 * face


def _follow(strip: Strip, slope: Map, rows: Floats, pixel_mm: float) -> _Trace | None:
    """Find the steepest point of a step at each station, and the smooth line through most.

    On linear gray, a blurred step is steepest where the face covers half a pixel.
    """
    stations = np.arange(len(rows))[:, None]
    x = strip.columns
    reach = max(2, round(0.6 / pixel_mm))
    nearby = strip.along(slope, rows, np.arange(-1, 2)).sum(axis=1)
    # Wood may be lighter than the belt in one place and darker in the next.
    sign = np.sign(np.convolve(nearby, np.ones(5), "same"))[:, None]
    for _ in range(2):
        centres = np.rint(rows - strip.first_rows).astype(np.intp)
        depths = (centres[:, None] + np.arange(-reach - 1, reach + 2)).clip(0, slope.shape[1] - 1)
        window = np.maximum(slope[stations, depths] * sign, 1e-3)
        peaks = window[:, 1:-1].argmax(axis=1)[:, None] + np.arange(3)
        before, peak, after = np.log(window[stations, peaks]).T
        bend = np.minimum(before - 2 * peak + after, -1e-6)
        rows = strip.first_rows + centres - reach + peaks[:, 0] + (before - after) / (2 * bend)
        height = np.exp(peak)
        seen = (peak >= np.maximum(before, after)) & (
            height > 0.2 * np.sort(height)[-_FEWEST_POINTS]
        )
        seen &= height > max(0.1, 2.5 * median(np.abs(slope[:, :4])))
        trace = _fit(x, rows, seen)
        if trace is None:
            return None
        rows = trace.line
    return trace if trace and trace.scatter_px <= max(_MOST_SCATTER_MM / pixel_mm, 1.0) else None


def _fit(x: Floats, rows: Floats, seen: Mask) -> _Trace | None:
    """Drop chips, dust and rounded corners. A lens bends a skewed side, so long ones may curve."""
    found = seen
    for _ in range(3):
        if found.sum() < _FEWEST_POINTS:
            return None
        spans = np.ptp(x[found]) > 0.7 * np.ptp(x) and found.sum() > 30
        line = fit(x, rows, found, 2 if spans else 1)
        error = np.abs(rows - line)
        scatter = 1.48 * median(error[found])
        found = seen & (error <= max(2.5 * scatter, 0.25))
    return _Trace(rows, found, line, scatter) if found.sum() >= _FEWEST_POINTS else None
