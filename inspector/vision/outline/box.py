"""Where the panel lies, to a cell or two: the rectangle that its edges close."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.findings import Floats
from inspector.vision.outline.lines import longest_run, median
from inspector.vision.outline.overview import Map, Overview, level_edges, turned, without_rails
from inspector.vision.outline.upright import Upright, straighten

SMALLEST_PANEL_MM = 40.0

# Contrast is a difference of log gray: 0.05 is a step of 5%.
_FAINTEST_CONTRAST, _UNMISTAKABLE_CONTRAST = 0.05, 0.35
_GAP_COST = 0.4
"""What a cell without an edge costs a side, where a cell with a clear edge earns the rest of 1."""


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle in the upright overview.

    Sides count clockwise from the top. `turned(image, side)` brings a side to the top, so all
    that is done to a side is written once, for the top.
    """

    upright: Upright
    insets: tuple[int, ...]
    """Cells from each side to the border that it faces."""

    def bounds(self, side: int = 0) -> tuple[int, int, int, int]:
        """The top and bottom row and the left and right column, with `side` turned to the top."""
        top, right, bottom, left = self.insets[side:] + self.insets[:side]
        width, height = self.upright.size[:: -1 if side % 2 else 1]
        return top, height - 1 - bottom, left, width - 1 - right

    def moved(self, side: int, inset: int) -> "Box":
        return Box(self.upright, (*self.insets[:side], inset, *self.insets[side + 1 :]))

    def corners(self, margin: int = 0) -> Floats:
        """In the overview's cells, clockwise from the top left."""
        top, bottom, left, right = np.add(self.bounds(), [-margin, margin, -margin, margin])
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)
        return self.upright.to_overview(corners)


@dataclass(frozen=True, slots=True)
class Edges:
    """Upright edge contrasts: those that run along rows, and those that run along columns."""

    maps: tuple[Map, Map]
    faintest: float

    def facing(self, side: int) -> tuple[Map, Map]:
        """With `side` turned to the top: the edges parallel to it, and those square to it."""
        return turned(self.maps[side % 2], side), turned(self.maps[1 - side % 2], side)

    def contrast(self, box: Box, side: int) -> float:
        top, _, left, right = box.bounds(side % 4)
        near = self.facing(side % 4)[0][max(0, top - 2) : top + 3, left : right + 1]
        return median(near.max(axis=0))

    def flank(self, box: Box, side: int, turn: int) -> tuple[Map, float]:
        """The contrast down the line of a side's neighbour (-1 left, 1 right), from the border
        that the side faces to the opposite side; and the least that counts as that neighbour."""
        _, bottom, left, right = box.bounds(side)
        column = left if turn < 0 else right
        near = self.facing(side)[1][: bottom + 1, max(0, column - 2) : column + 3]
        return near.max(axis=1), self.clear(self.contrast(box, side + turn))

    def clear(self, contrast: float) -> float:
        """The least contrast that counts as more of an edge with the given one."""
        return max(self.faintest, min(0.3 * contrast, _UNMISTAKABLE_CONTRAST))


@dataclass(frozen=True, slots=True)
class Sighting:
    box: Box
    edges: Edges
    """Rails left out."""
    contrasts: list[float]
    """Of the four sides, the faintest first."""


def sight(view: Overview) -> Sighting | None:
    """The best-supported rectangle, or None where no straight edge is long enough for a panel."""
    log = view.log
    level, plumb = level_edges(log), level_edges(log.T)
    noise = min(median(level[::3, ::3]), median(plumb[::3, ::3]))
    faintest = max(_FAINTEST_CONTRAST, 5 * noise)
    # In the dark, rounding to whole gray levels draws contours that are no edges.
    one_level = np.exp(-log)
    level, plumb = np.maximum(level - one_level, 0), np.maximum(plumb - one_level.T, 0)
    own = without_rails(level), without_rails(plumb).T
    upright = straighten(*own, faintest)
    edges = Edges(upright.edges(*own), faintest)
    box = _close(edges, upright, view.cells(SMALLEST_PANEL_MM))
    if box is None:
        return None
    for contrast, side in sorted((edges.contrast(box, side), side) for side in range(4)):
        neighbours = min(edges.contrast(box, side + turn) for turn in (-1, 1))
        if contrast < max(faintest, edges.clear(neighbours)):
            box = _trim(box, edges, side, view)
    strict = without_rails(level, at_both_ends=False), without_rails(plumb, at_both_ends=False).T
    box = _grow(box, Edges(upright.edges(*strict), faintest), view)
    contrasts = sorted(edges.contrast(box, side) for side in range(4))
    return Sighting(box, edges, contrasts)


def _gain(contrast: Map, clear: float) -> Map:
    squared = contrast * contrast
    return np.asarray(squared / (squared + np.float32(clear * clear)) - np.float32(_GAP_COST))


def _close(edges: Edges, upright: Upright, least: int) -> Box | None:
    """From the longest edge of either kind, move one side at a time to where it earns most."""
    # The second term settles a side on the crest of its edge, not on the glow beside it.
    level, plumb = (
        np.asarray(_gain(found, edges.faintest) + 0.3 * np.minimum(found, 1), np.float32)
        for found in edges.maps
    )
    gains = Edges((level, plumb), 0)
    best, best_total = None, -np.inf
    for seed in (0, 1):
        parallel, _ = gains.facing(seed)
        height, width = parallel.shape
        earned, row, first, last = longest_run(parallel)
        if earned < 0.3 * least or last - first < least or height <= least:
            continue
        rows = parallel[:, first : last + 1].sum(axis=1)
        rows[max(0, row - least) : row + least] = -np.inf
        top, bottom = sorted((row, int(rows.argmax())))
        insets = (top, width - 1 - last, height - 1 - bottom, first)
        box = Box(upright, insets[4 - seed :] + insets[: 4 - seed])
        for turn in (1, 3, 0, 2, 1, 3):
            side = (seed + turn) % 4
            parallel, square = gains.facing(side)
            _, bottom, left, right = box.bounds(side)
            flanks = square[: bottom + 1, left] + square[: bottom + 1, right]
            totals = parallel[: bottom + 1, left : right + 1].sum(axis=1) + _from_below(flanks)
            inset = int(totals[: max(1, bottom - least)].argmax())
            box = box.moved(side, inset)
        total = totals[inset] + parallel[bottom, left : right + 1].sum()
        if total > best_total:
            best, best_total = box, total
    return best


def _from_below(gains: Map) -> Map:
    return np.cumsum(gains[::-1])[::-1]


def _trim(box: Box, edges: Edges, side: int, view: Overview) -> Box:
    """Let a side lie where its two neighbours end.

    A long faint streak on the belt or the face may earn more than a side that hardly shows.
    """
    parallel, _ = edges.facing(side)
    _, bottom, left, right = box.bounds(side)
    least = view.cells(SMALLEST_PANEL_MM)
    shown = [turn for turn in (-1, 1) if edges.contrast(box, side + turn) > 2 * edges.faintest]
    if not shown:
        return box
    flanks = 2 * np.max([_gain(*edges.flank(box, side, turn)) for turn in shown], axis=0)
    own = _gain(parallel[: bottom + 1, left : right + 1], 2 * edges.faintest).mean(axis=1)
    totals = _from_below(flanks) + view.cells(10) * own
    return box.moved(side, int(totals[: max(1, bottom - least)].argmax()))


def _grow(box: Box, edges: Edges, view: Overview) -> Box:
    """Take in what hangs on to the box: the strip beyond a groove, the limb beside a notch."""
    contrasts = sorted(edges.contrast(box, side) for side in range(4))
    shown = [contrast for contrast in contrasts if contrast > 2 * edges.faintest] or contrasts
    clear = 1.2 * edges.clear(shown[(len(shown) - 1) // 2])
    level, plumb = ((contrast > clear).view(np.uint8) for contrast in edges.maps)
    straight, bridge = max(5, view.cells(12)), view.cells(10)
    for side in (0, 1, 2, 3, 0, 1, 2):
        top, _, left, right = box.bounds(side)
        parallel = np.ascontiguousarray(turned(plumb if side % 2 else level, side)[: top + 1])
        runs = cv2.erode(parallel, np.ones((1, straight), np.uint8), borderValue=0)
        if not runs[: max(0, top - 3)].any():
            continue
        square = turned(level if side % 2 else plumb, side)[: top + 1]
        # Only edges square to the side may leap a groove: a streak beside the panel has none.
        leaps = cv2.dilate(np.ascontiguousarray(square), np.ones((bridge, 1), np.uint8))
        links = np.asarray(leaps, np.uint8) | parallel
        links[top, left : right + 1] = 1
        _, pieces = cv2.connectedComponents(links)
        rows = np.flatnonzero((runs & (pieces == pieces[top, left])).any(axis=1))
        if len(rows) and rows[0] < top - 3:
            box = box.moved(side, int(rows[0]) + 1)
    return box
