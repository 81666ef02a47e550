"""One side of the face, to a fraction of a pixel."""

from dataclasses import replace

import cv2
import numpy as np

from inspector.findings import Floats
from inspector.vision.outline import bands
from inspector.vision.outline.lines import median, vote
from inspector.vision.outline.overview import Map, Overview, border_line
from inspector.vision.outline.strip import Facing, Strip, crests, rise
from inspector.vision.outline.texture import texture_edge
from inspector.vision.outline.trace import FEWEST_POINTS, Trace, follow

_STATIONS = 112
_MOST_STEPS = 5
_RETRY_MM = 2.0
_FACE_DEPTHS_MM = np.linspace(11, 35, 7)
_BOX_ERROR_CELLS = 3.5
# Steepness is the change of log gray for each pixel: about a third of a sharp step's contrast.
_FAINTEST, _PLAIN, _UNMISTAKABLE = 0.018, 0.05, 0.13


def measure_side(facing: Facing, ends: Floats, face: float, view: Overview) -> Floats | None:
    """Points on the face's edge near the line between `ends`, or None where there is doubt."""
    slack_px = round(_BOX_ERROR_CELLS * view.cell_mm / facing.scale.y) + 4
    shadow_px = round(bands.WIDEST_SHADOW_MM / facing.scale.y)
    strip = Strip.cut(facing, ends, slack_px + 3, slack_px + shadow_px, _STATIONS)
    if len(strip.columns) < FEWEST_POINTS:
        return None
    trace, steepness = _outermost(facing, strip, ends, face, slack_px, view)
    if trace is None or not (trace.is_tight or steepness > _UNMISTAKABLE):
        by_texture = texture_edge(facing, ends, slack_px)
        if by_texture is not None or trace is None or trace.is_patchy:
            return by_texture
    return _peel(facing, strip, trace, view)


def _outermost(
    facing: Facing, strip: Strip, ends: Floats, face: float, slack_px: int, view: Overview
) -> tuple[Trace | None, float]:
    """The outermost step that is the panel's own, its shadow's included, and its steepness."""
    best, best_steepness = None, 0.0
    rough = np.interp(strip.columns, *ends.T)
    for order, (rows, steepness) in enumerate(_steps(facing, strip, rough, slack_px, view)):
        # A step may be a rail's edge mixed with the panel's: a cleaner one just inside it wins.
        if best and median(rows - best.line) * facing.scale.y > _RETRY_MM:
            break
        if best and best.is_tight and steepness < 1.5 * best_steepness:
            continue
        trace = follow(strip, rows, facing.scale.y)
        expected = order == 0 and median(rows - rough) <= slack_px
        if trace is None or not _bounds_face(strip, trace, face, expected):
            continue
        # Dirt or weave on the belt, with no face behind it.
        behind = median(strip.along(strip.gray, trace.line, np.arange(3, 7)))
        if trace.is_patchy and steepness < _UNMISTAKABLE and behind < 0.6 * face:
            continue
        if best is None or (trace.is_tight and trace.scatter_px < best.scatter_px / 2):
            best, best_steepness = trace, steepness
    return best, best_steepness


def _steps(
    facing: Facing, strip: Strip, rough: Floats, slack_px: int, view: Overview
) -> list[tuple[Floats, float]]:
    """Straight steps in gray near the rough line and their steepness, from the outside in."""
    steep = _own_steepness(strip, facing, view)
    guide = _guide(strip, steep, rough, slack_px)
    offsets = np.arange(-slack_px, steep.shape[1] // 2)
    spacing_mm = (strip.columns[1] - strip.columns[0]) * facing.scale.x
    strength = _strength(strip.along(steep, guide, offsets), max(4, round(10 / spacing_mm)))
    noise = median(np.abs(steep[:, :slack_px]))
    least = max(_FAINTEST, 1.5 * noise, min(0.4 * strength.max(), _PLAIN))
    steps = np.flatnonzero(crests(strength[None], least)[0])[:_MOST_STEPS]
    return [(guide + offsets[step], float(strength[step])) for step in steps]


def _bounds_face(strip: Strip, step: Trace, face: float, expected: bool) -> bool:
    """Whether a step can be the panel's own, and not a mark on it or the next panel's edge."""
    across = strip.along(strip.gray, step.line, np.array([-6, -4, 4, 6]))
    outside, inside = median(across[step.found, :2]), median(across[step.found, 2:])
    if 0.8 * face < outside < 1.25 * face and not expected:
        return False
    # Where most of a step is missing, so must the face be.
    partial = step.found.mean() < 0.4
    return not (partial and 0.88 * inside < median(across[~step.found, 2:]) < 1.14 * inside)


def _peel(facing: Facing, strip: Strip, trace: Trace, view: Overview) -> Floats | None:
    """Go in from the outermost step, past shadow and side face."""
    pixel_mm = facing.scale.y
    offsets = np.arange(-bands.LEAD_IN_PX, round(bands.WIDEST_SHADOW_MM / pixel_mm))
    across = strip.along(strip.gray, trace.line, offsets)[trace.found]
    profile = np.sort(across, axis=0)[len(across) // 2]
    points = np.column_stack([strip.columns, trace.line])[trace.found][::2]
    inwards = np.outer(_FACE_DEPTHS_MM / pixel_mm, [0, 1])
    face = median(view.gray_at(facing.to_scan(points[:, None] + inwards)))
    edge, bloom_px = bands.face_edge(profile, face, view.pedestal, pixel_mm)
    if edge != bands.LEAD_IN_PX:
        inner = follow(strip, trace.line + offsets[edge], pixel_mm)
        # A wavy step is the wood's own figure: neither a shadow nor a side face ends in one.
        if inner and inner.scatter_px <= max(2 * trace.scatter_px, 0.2 / pixel_mm):
            trace = replace(inner, rows=inner.rows - bloom_px)
        elif median(profile[bands.LEAD_IN_PX : edge]) < 0.45 * face:
            return None
    return np.column_stack([strip.columns, trace.rows])[trace.found]


def _own_steepness(strip: Strip, facing: Facing, view: Overview) -> Map:
    """Steepness at each station and depth, less the steps that both ends of the scan show too."""
    log = np.log(strip.gray + np.float32(view.pedestal))
    steep = rise(log)
    first = int(strip.first_rows.min())
    rows = np.arange(first, strip.first_rows.max() + steep.shape[1])
    rows = rows.clip(0, len(facing.pixels) - 1)
    span = facing.pixels[rows[0] : rows[-1] + 1].T
    borders = np.stack([border_line(span), border_line(span[::-1])])[:, rows - rows[0]]
    borders = np.log(borders + np.float32(view.pedestal))
    ends = rise(borders)
    noise = median(np.abs(ends))
    near = np.ones((1, 5), np.uint8)
    up, down = (cv2.dilate(signed, near).min(axis=0) for signed in (ends, -ends))
    up, down = (1.6 * rail * (rail > 3 * noise) for rail in (up, down))
    at = (strip.first_rows - first)[:, None] + np.arange(steep.shape[1])
    # A panel guided along a rail has its edge where the rail's is, but covers the belt inside it.
    bare = np.roll(np.abs(log - borders.mean(axis=0)[at]) < 0.5, -3, axis=1)
    return np.asarray(steep - bare * np.minimum(np.maximum(steep, -down[at]), up[at]))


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
