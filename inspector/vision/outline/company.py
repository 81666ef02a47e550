"""Whether the rectangle is the whole of one panel, and alone in the scan."""

import cv2
import numpy as np

from inspector.findings import Floats
from inspector.vision.outline.box import SMALLEST_PANEL_MM, Sighting
from inspector.vision.outline.lines import longest_run, median
from inspector.vision.outline.overview import RIM, Map, Overview, level_edges, turned, without_rails
from inspector.vision.outline.strip import Facing
from inspector.vision.outline.upright import straighten

_SHADOW_MM = 12.0
_WIDEST_GROOVE_MM = 12.0


def runs_off(sighting: Sighting, gray: Map, face: float) -> bool:
    """Whether the face and its edges go on past a side, right up to the border.

    That side is then a groove or a joint. `gray` is upright, and negative outside the scan.
    """
    box, edges = sighting.box, sighting.edges
    for side in range(4):
        top, _, left, right = box.bounds(side)
        facing = turned(gray, side)
        for turn, column in ((-1, left), (1, right)):
            inner = facing[:, column - 4 * turn]
            shaded = inner[(inner >= 0).argmax()] < 0.5 * face
            contrast, clear = edges.flank(box, side, turn)
            border = int((facing[:, column] >= 0).argmax())
            beyond = contrast[border : max(top, border + RIM) + 1] > clear
            if shaded or beyond[: RIM + 1].sum() <= RIM or beyond.mean() < 0.7:
                break
        else:
            return True
    return False


def meets_border(sighting: Sighting, view: Overview, facing: Facing, points: Floats) -> bool:
    """Whether a side close to the border is a mark on the face, with more face outside it."""
    cell_px = view.cell_mm / facing.scale.y
    close = points[points[:, 1] < 5 * cell_px]
    if len(close) < len(points) / 2:
        return False
    outside = view.gray_at(facing.to_scan(close * [1, 0] - [0, cell_px]))
    inside = view.gray_at(facing.to_scan(close + np.array([0, 2 * cell_px])))
    contrast = median(np.abs(np.log((outside + view.pedestal) / (inside + view.pedestal))))
    return contrast < max(0.1, sighting.edges.clear(sighting.contrasts[2]))


def faces_outwards(view: Overview, facing: Facing, points: Floats, face: float) -> bool:
    """Whether a side has belt inside it and a face outside: it is the next panel's."""
    step = np.array([0, 1.5 * view.cell_mm / facing.scale.y])
    outside, inside = (median(view.gray_at(facing.to_scan(points + way))) for way in (-step, step))
    return inside < 0.3 * face and 0.6 * face < outside < 1.5 * face


def is_split(sighting: Sighting, view: Overview, face: float) -> bool:
    """Whether belt crosses the box from side to side, between two things that are not belt.

    A gap as narrow as a groove must have just the belt's gray, and a whole panel on both sides.
    """
    box, edges, log = sighting.box, sighting.edges, view.log
    bare, dim = np.zeros((2, *log.shape), np.bool_)
    for belt in (log[:1], log[-1:], log[:, :1], log[:, -1:]):
        contrast = np.float32(np.log(face + view.pedestal)) - belt
        # A rail as light as the face says nothing about where the belt is.
        bare |= np.abs(log - belt) < np.minimum(1.3 * edges.faintest, 0.4 * np.abs(contrast))
        dim |= log < np.where(contrast > 0.9, belt + 0.25 * contrast, -np.inf)
    least, groove = view.cells(SMALLEST_PANEL_MM), view.cells(_WIDEST_GROOVE_MM) + 1
    return any(
        _has_gap(sighting, box.upright.image(belt.astype(np.float32)), side, gap, piece, view)
        for belt, gap, piece in ((bare, 1, least), (bare | dim, groove, 3))
        for side in (0, 1)
    )


def _has_gap(
    sighting: Sighting, belt: Map, side: int, gap: int, piece: int, view: Overview
) -> bool:
    box, edges = sighting.box, sighting.edges
    top, bottom, left, right = box.bounds(side)
    inside = np.s_[top : bottom + 1, left + 2 : right - 1]
    share = turned(belt, side)[inside].mean(axis=1)
    solid = np.cumsum(share < 0.6)
    crossing = (share > 0.85) & (piece <= solid) & (solid <= solid[-1] - piece)
    if np.convolve(crossing, np.ones(gap)).max() < gap:
        return False
    # Beside a deep cut-out, a limb of the panel and its edge go on.
    limb = [np.greater(*edges.flank(box, side, turn))[top:] for turn in (-1, 1)]
    rows = np.flatnonzero(crossing & ((share > 0.98) | ~(limb[0] | limb[1])))
    if not len(rows):
        return False
    # A stave or a shade may pass through the belt's gray, but has no sharp edge on both sides.
    sharp = max(2 * edges.faintest, min(0.5 * sighting.contrasts[2], 0.6))
    edged = (edges.facing(side)[0][inside] > sharp).mean(axis=1) > 0.4
    reach = view.cells(_SHADOW_MM)
    before, after = edged[max(0, rows[0] - reach) : rows[0] - 1], edged[rows[-1] + 2 :][:reach]
    return bool(before.any() and after.any())


def has_neighbour(sighting: Sighting, view: Overview) -> bool:
    """Whether the belt around the rectangle shows the long, straight edge of something solid."""
    box, edges = sighting.box, sighting.edges
    contrast = sighting.contrasts[1]
    clear = max(2.5 * edges.faintest, min(0.5 * contrast, 0.4))
    least_contrast = np.full(view.gray.shape, clear, np.float32)
    # Close by, a faint edge is that of the panel's shadow.
    for margin, limit in ((view.cells(_SHADOW_MM) + 4, 1.5 * clear), (4, np.inf)):
        cv2.fillConvexPoly(least_contrast, np.rint(box.corners(margin)).astype(np.int32), limit)
    least, limits = view.cells(SMALLEST_PANEL_MM), box.upright.image(least_contrast, np.inf)
    if sum(np.count_nonzero(found > limits) for found in edges.maps) < least:
        return False
    # The median takes out scratches, threads and dust, and leaves the edges of areas.
    solid = np.asarray(cv2.medianBlur(view.log, 5), np.float32)
    level, plumb = without_rails(level_edges(solid)), without_rails(level_edges(solid.T)).T
    level, plumb = ((found > least_contrast).astype(np.float32) for found in (level, plumb))
    along, across = straighten(level, plumb, 0.5).edges(level, plumb)
    return any(longest_run(4 * marks - 3)[0] >= least for marks in (along, across.T))
