"""Edges of the face: the map draws them roughly, and a second network measures them."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inspector.errors import NotInspectableError
from inspector.findings import Floats, Pixels, Points, Rim, Scale
from inspector.observation import Edge, as_ring
from inspector.reasons import Cause
from inspector.vision.map import FACE, MACHINED, ScanMap
from inspector.vision.network import Network
from inspector.vision.polar import as_ellipses
from inspector.vision.ribbon import BEYOND_MM, RAYS, STEPS, Rays, peaks, with_recesses
from inspector.vision.tiling import tiles

_RIM_SLACK_MM = 1.5
_MOST_RAYS, _MOST_RINGS = 100_000, 4_000
_CONTEXT = 8
"""The rays that the network gets to see on either side of those that it measures."""
_BACKED = (0.7, 1.0), (0.0, 0.75)
"""The least score of an edge, by how sure the map is."""
_RUN, _STRAIGHT_MM, _STEADY_SCORE = 8, 0.3, 0.3


class Guess(NamedTuple):
    """A closed line near which the face may end."""

    rays: Rays
    recesses: Floats
    """For each ray, how likely it leads into a recess rather than on to the belt."""
    backing: Floats | float = 0.0
    """For each ray, how sure the map is of machining or of an opening just beyond the line."""


def without_rims(rings: Sequence[Points], rims: Sequence[Rim], scale: Scale) -> list[Points]:
    """The rings that are more than the outline of one drilled hole."""
    if not rims:
        return list(rings)
    x, y, half_x, half_y = as_ellipses(rims).T
    centres = x + 1j * y
    reach_x, reach_y = half_x + _RIM_SLACK_MM / scale.x, half_y + _RIM_SLACK_MM / scale.y

    def is_rim(ring: Points) -> bool:
        nearest = np.abs(centres - ring.mean()).argmin()
        arms = ring - centres[nearest]
        return bool(np.hypot(arms.real / reach_x[nearest], arms.imag / reach_y[nearest]).max() <= 1)

    return [ring for ring in rings if not is_rim(ring)]


def traced(scan_map: ScanMap, rings: Sequence[Points]) -> list[Guess]:
    if len(rings) > _MOST_RINGS or sum(map(len, rings)) > _MOST_RAYS:
        raise NotInspectableError(Cause.NO_OUTLINE, "the scan is too cluttered to find a panel in")
    fans = (Rays.along(ring, scan_map.scale) for ring in rings)
    guesses = []
    for rays in fans:
        beyond = rays.points_px(BEYOND_MM)
        backing = (
            1 - scan_map.at(FACE, beyond) if rays.is_opening else scan_map.at(MACHINED, beyond)
        )
        guesses.append(Guess(rays, scan_map.recess_at(beyond), backing))
    return guesses


def measure_edges(
    network: Network, pixels: Pixels, guesses: Sequence[Guess], pool: Executor
) -> tuple[list[Edge], float]:
    """The edge near each guess, and the scan's blur in millimetres."""
    if not guesses:
        return [], 0.0
    ribbons = (with_recesses(rays.unroll(pixels), recesses) for rays, recesses, _ in guesses)
    wrapped = [np.pad(ribbon, ((0,), (_CONTEXT,), (0,)), "wrap") for ribbon in ribbons]
    readings = _read(network, np.concatenate(wrapped, axis=1), pool)
    ends = np.cumsum([ribbon.shape[1] for ribbon in wrapped])
    edges = []
    for (rays, _, backing), reading in zip(guesses, np.split(readings, ends[:-1]), strict=True):
        offsets, scores, _ = reading[_CONTEXT:-_CONTEXT].T
        # Where the close look finds no edge, the map's line stands.
        offsets = offsets * np.clip(4 * scores - 1, 0, 1)
        # The close look is unsure on the tight curves of small recesses, and may take a narrow
        # slot for a print, so the map backs it.
        scores = np.clip(scores * (1 + backing / 2), np.interp(backing, *_BACKED), 1)
        edges.append(_edge(rays, offsets, scores))
    clear = readings[:, 1] >= min(0.9, readings[:, 1].max())
    return edges, round(float(np.median(readings[clear, 2])), 3)


def _read(network: Network, ribbon: Pixels, pool: Executor) -> Floats:
    """A row for each ray: the edge's offset, its score, and the blur."""
    count = ribbon.shape[1]
    spans = tiles(count, RAYS, 2 * _CONTEXT)
    ribbon = np.pad(ribbon, ((0, 0), (0, max(0, RAYS - count)), (0, 0)), "reflect")
    crops = np.stack([ribbon[:, span.start : span.start + RAYS] for span in spans])

    def read(some: Pixels) -> Floats:
        likelihood, scores, blur_mm = network.run(some)
        offsets, weights = (p.reshape(scores.shape) for p in peaks(likelihood.reshape(-1, STEPS)))
        return np.dstack([offsets, scores * weights, blur_mm])

    read_crops = np.concatenate(list(pool.map(read, np.array_split(crops, min(2, len(crops))))))
    cores = [crop[span.core_within] for crop, span in zip(read_crops, spans, strict=True)]
    return np.concatenate(cores)


def _edge(rays: Rays, offsets: Floats, scores: Floats) -> Edge:
    """A straight and steady run of rays becomes its mean point, which keeps a record small."""
    points = rays.centres + rays.outward * offsets
    whole = len(points) // _RUN * _RUN
    around = sliding_window_view(np.pad(points, 3, "wrap"), _RUN + 6)[:whole:_RUN]
    arms = around - around.mean(1, keepdims=True)
    aside_mm = (arms * np.exp(-0.5j * np.angle((arms**2).sum(1, keepdims=True)))).imag
    is_bent = (np.abs(aside_mm).max(1) > _STRAIGHT_MM) | (whole < 4 * _RUN)
    is_broken = np.ptp(scores[:whole].reshape(-1, _RUN), axis=1) > _STEADY_SCORE
    apart = np.append(np.repeat(is_bent | is_broken, _RUN), [True] * _RUN)
    index = np.arange(len(points))
    starts = np.flatnonzero(apart[index] | (index % _RUN == 0))
    counts = np.diff(starts, append=len(points))
    return Edge(
        points_px=as_ring(
            np.asarray(np.add.reduceat(rays.points_px(offsets), starts) / counts, complex)
        ),
        scores=tuple((np.add.reduceat(scores, starts) / counts).round(2).tolist()),
        is_opening=rays.is_opening,
    )
