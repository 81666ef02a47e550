"""Drilled holes: a cheap pass proposes them everywhere, and a fine one measures each."""

from collections.abc import Sequence

import numpy as np

from inspector.findings import Floats, Pixels, Rim, Scale
from inspector.vision.boxes import detect
from inspector.vision.network import Network
from inspector.vision.polar import RAYS, STEPS, as_ellipses, fit_rims, rounded, unroll

MIN_HOLE_PX = 6.0
"""A hole of fewer pixels across cannot be measured."""
_DIAMETERS_MM = (2.0, 90.0)
"""Past the stated 2.5-60 mm, so that a hole at either end is never lost to measuring error."""
_PLAIN_OVAL, _MOST_OVAL = 1.28, 2.0
_WORTH_ANOTHER_PASS = 0.03
_EXPECTED_SHARE = 0.4
_LARGE_MM, _LARGE_SHARE = 8.0, 0.1
_SETTLED_MM, _SURE = 0.04, 0.8

# A view is an order of the rays. The network reads a crop a little differently in each.
_TURNS = (np.arange(RAYS) + np.arange(4)[:, None] * RAYS // 4) % RAYS
_MIRRORED = _TURNS[:, ::-1]
_PASSES = (_TURNS[:1], _MIRRORED[2:3], _TURNS, np.vstack([_TURNS, _MIRRORED]))


def propose(coarse: Network, pixels: Pixels, scale: Scale) -> Floats:
    """Rough ellipses around whatever might be a hole."""
    least = coarse.description.thresholds[0]
    boxes = detect(coarse, pixels, scale, np.array([least * _LARGE_SHARE]))
    # A large, half-lit bore in a scuffed face scores low, but few other things of its size score.
    large = ((boxes.xyxy[:, 2:] - boxes.xyxy[:, :2]) * scale).min(1) >= _LARGE_MM
    xyxy = boxes.xyxy[large | (boxes.scores >= least)]
    halves = np.maximum((xyxy[:, 2:] - xyxy[:, :2]) / 2, 1.5)
    return np.hstack([(xyxy[:, :2] + xyxy[:, 2:]) / 2 - 0.5, halves])


def refine(fine: Network, pixels: Pixels, scale: Scale, guesses: Floats) -> tuple[Floats, Floats]:
    """Each guess moved on to its rim, and the score that it is a drilled hole.

    A clear rim settles in two passes. A doubtful one gets more, each the mean of several views.
    """
    ellipses, scores = guesses.copy(), np.ones(len(guesses))
    open_ = np.arange(len(guesses))
    for number, views in enumerate(_PASSES):
        if not len(open_):
            break
        circles = rounded(ellipses[open_], scale)
        if number:  # a plain oval, as a wrong scale makes, is better read around its own shape
            oval = (ellipses[open_, 2:] / circles[:, 2:]).max(1) > _PLAIN_OVAL**0.5
            oval &= scores[open_] >= _SURE  # a knot would look rounder too
            circles[oval] = ellipses[open_[oval]]
        likelihood, scores[open_] = _look(fine, unroll(pixels, circles), views)
        fitted = fit_rims(circles, likelihood)
        moved_mm = (np.abs(fitted - ellipses[open_]) * np.tile(scale, 2)).max(1)
        ellipses[open_] = fitted
        unsettled = (number == 0) | (moved_mm > _SETTLED_MM) | (scores[open_] < _SURE)
        open_ = open_[unsettled & (scores[open_] >= _WORTH_ANOTHER_PASS)]
    return ellipses, scores


def _look(fine: Network, crops: Pixels, views: np.ndarray) -> tuple[Floats, Floats]:
    likelihood, scores = fine.run(crops[:, views].reshape(-1, RAYS, STEPS))
    by_view = likelihood.reshape(len(crops), len(views), RAYS, STEPS)
    upright = by_view[:, np.arange(len(views))[:, None], views.argsort(1)]
    return upright.mean(1, dtype=float), scores.reshape(len(crops), -1).mean(1, dtype=float)


def measure(
    fine: Network, pixels: Pixels, scale: Scale, guesses: Floats, *, expected: bool = False
) -> list[Rim | None]:
    """The drilled hole at each guess, if there is one.

    Where a hole is `expected`, less evidence will do: a knot would hardly have just its place and
    size, which the judgement goes on to check.
    """
    ellipses, scores = refine(fine, pixels, scale, guesses)
    least = fine.description.thresholds[0] * (_EXPECTED_SHARE if expected else 1)
    is_hole = (scores >= least) & hole_shaped(ellipses, scale)
    return [
        Rim(x, y, 2 * half_x, 2 * half_y, score) if found else None
        for (x, y, half_x, half_y), score, found in zip(
            ellipses.tolist(), scores.tolist(), is_hole, strict=True
        )
    ]


def hole_shaped(ellipses: Floats, scale: Scale) -> np.ndarray:
    axes_mm = ellipses[:, 2:] * scale * 2
    least, most = _DIAMETERS_MM
    sized = (axes_mm.mean(1) >= least) & (axes_mm.mean(1) <= most)
    return np.asarray(sized & (axes_mm.max(1) <= _MOST_OVAL * axes_mm.min(1)))


def distinct(rims: Sequence[Rim]) -> list[Rim]:
    """Without repeats, and without what lies in a larger hole; from the top of the scan down."""
    by_size = sorted(rims, key=lambda rim: -rim.width_px * rim.height_px * rim.score)
    rows = as_ellipses(by_size)
    kept = np.ones(len(by_size), bool)
    for index, row in enumerate(rows):
        if kept[index]:
            rest = rows[index + 1 :]
            room = np.maximum(row[2:] - rest[:, 2:] * 0.7, row[2:] * 0.5)
            kept[index + 1 :] &= (((rest[:, :2] - row[:2]) / room) ** 2).sum(1) > 1
    survivors = [rim for rim, keep in zip(by_size, kept, strict=True) if keep]
    return sorted(survivors, key=lambda rim: (rim.y_px, rim.x_px))
