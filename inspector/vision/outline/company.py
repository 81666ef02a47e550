"""Whether the rectangle is the whole of one panel, and alone in the scan."""

import cv2
import numpy as np

from inspector.vision.outline.box import SMALLEST_PANEL_MM, Box, Sighting
from inspector.vision.outline.lines import Mask, longest_run
from inspector.vision.outline.overview import RIM, Map, Overview, level_edges, without_rails
from inspector.vision.outline.upright import straighten

_SHADOW_MM = 12.0


def runs_off(sighting: Sighting, gray: Map, faces: list[float]) -> bool:
    """Whether the face and its edges go on past a side, right up to the border.

    That side is then a groove or a joint. `gray` is upright, and negative outside the scan.
    """
    box, edges = sighting.box, sighting.edges
    for side in range(4):
        top, _, left, right = box.bounds(side)
        turned = np.rot90(gray, side)
        for turn, column in ((-1, left), (1, right)):
            inner = turned[:, np.clip(column - 4 * turn, left, right)]
            shaded = inner[(inner >= 0).argmax()] < 0.5 * faces[side]
            contrast, clear = edges.flank(box, side, turn)
            border = int((turned[:, column] >= 0).argmax())
            beyond = contrast[border : max(top, border) + 1] > clear
            if shaded or not beyond[: RIM + 1].all() or beyond.mean() < 0.7:
                break
        else:
            return True
    return False


def is_split(sighting: Sighting, view: Overview) -> bool:
    """Whether bare belt crosses the box, with room for a panel on both sides of it."""
    box, edges, log = sighting.box, sighting.edges, view.log
    least = view.cells(SMALLEST_PANEL_MM)
    bare = np.zeros(log.shape, np.bool_)
    for belt in (log[:1], log[-1:], log[:, :1], log[:, -1:]):
        bare |= np.abs(log - belt) < 1.3 * edges.faintest
    upright = box.upright.image(bare.astype(np.float32))
    for side in (0, 1):
        top, bottom, left, right = box.bounds(side)
        inside = np.s_[top : bottom + 1, left + 2 : right - 1]
        share = np.rot90(upright, side)[inside].mean(axis=1)
        solid = np.cumsum(share < 0.7)
        gaps = np.flatnonzero((share > 0.9) & (least <= solid) & (solid <= solid[-1] - least))
        if len(gaps):
            # A face that merely shades through the belt's gray has no edges there.
            reach = view.cells(_SHADOW_MM)
            near = edges.facing(side)[0][inside][max(0, gaps[0] - reach) : gaps[-1] + reach]
            if (near > 2 * edges.faintest).mean(axis=1).max() > 0.3:
                return True
    return False


def has_neighbour(sighting: Sighting, view: Overview) -> bool:
    """Whether the belt around the rectangle shows the long, straight edge of something solid."""
    box, edges = sighting.box, sighting.edges
    contrast = sorted(edges.contrast(box, side) for side in range(4))[1]
    clear = max(2.5 * edges.faintest, min(0.5 * contrast, 0.4))
    # The median takes out scratches, threads and dust, and leaves the edges of areas.
    solid = np.asarray(cv2.medianBlur(view.log, 5))
    level, plumb = without_rails(level_edges(solid)), without_rails(level_edges(solid.T)).T
    around = _around(box, view)
    level, plumb = (np.asarray((found > clear) & around, np.float32) for found in (level, plumb))
    least = view.cells(SMALLEST_PANEL_MM)
    if level.sum() + plumb.sum() < least:
        return False
    along, across = straighten(level, plumb, 0.5).edges(level, plumb)
    return any(longest_run(4.0 * marks - 3)[0] >= least for marks in (along, across.T))


def _around(box: Box, view: Overview) -> Mask:
    around = np.ones(view.gray.shape, np.uint8)
    corners = box.corners(view.cells(_SHADOW_MM) + 2)
    cv2.fillConvexPoly(around, np.rint(corners).astype(np.int32), 0)
    return around.view(np.bool_)
