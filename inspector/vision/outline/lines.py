"""Nearly level lines through scattered points, some of which belong to something else."""

import numpy as np
from numpy.typing import NDArray

from inspector.findings import Floats

Mask = NDArray[np.bool_]


def median(values: NDArray[np.number]) -> float:
    """np.median costs ten times as much on the short arrays that an outline has hundreds of."""
    ordered = values.flatten()
    ordered.sort()
    return (float(ordered[len(ordered) // 2]) + float(ordered[(len(ordered) - 1) // 2])) / 2


def vote(x: Floats, y: Floats, weights: Floats, slopes: Floats) -> tuple[Floats, float]:
    """The weight within one unit of each line (slopes x heights), and the first line's height."""
    heights = y - slopes[:, None] * x
    lowest = float(heights.min()) - 1
    bins = (heights - lowest).astype(np.intp)
    count = int(bins.max()) + 2
    bins += np.arange(len(slopes))[:, None] * count
    votes = np.bincount(bins.ravel(), np.tile(weights, len(slopes)), len(slopes) * count)
    table = votes.reshape(len(slopes), count)
    return np.asarray(table[:, :-1] + table[:, 1:], np.float64), lowest + 1


def longest_run(gains: NDArray[np.floating]) -> tuple[float, int, int, int]:
    """The stretch of any row with the largest sum: that sum, its row, first and last column."""
    totals = np.cumsum(gains, axis=1)
    sums = totals - np.minimum.accumulate(totals - gains, axis=1)
    row, last = divmod(int(sums.argmax()), gains.shape[1])
    first = int((totals[row] - gains[row])[: last + 1].argmin())
    return float(sums[row, last]), row, first, last
