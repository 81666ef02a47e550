"""Pairing two sets of points, in time linear in their size."""

import numpy as np
from numpy.typing import NDArray

from inspector.findings import Floats, Points

Indices = NDArray[np.intp]

UNPAIRED = -1

_LANE_MM = 1e6
"""Longer than any panel, so that keys sort by lane first and by x within it."""


class Neighbours:
    """Finds the points within a radius, as flat arrays rather than a k-d tree's lists."""

    def __init__(self, points: Points, radius_mm: float) -> None:
        self._points = points
        self._radius_mm = radius_mm
        keys = self._keys_of(points)
        self._order = np.argsort(keys)
        self._keys = keys[self._order]

    def around(self, queries: Points) -> tuple[Indices, Indices]:
        """Every close pair, as an index into `queries` and one into the points."""
        keys = np.add.outer(self._keys_of(queries), (-_LANE_MM, 0, _LANE_MM)).ravel()
        starts = np.searchsorted(self._keys, keys - self._radius_mm)
        counts = np.searchsorted(self._keys, keys + self._radius_mm, side="right") - starts
        windows = np.repeat(np.arange(len(keys)), counts)
        found = self._order[
            np.arange(len(windows)) + (starts - np.cumsum(counts) + counts)[windows]
        ]
        asked = windows // 3
        close = np.abs(queries[asked] - self._points[found]) <= self._radius_mm
        return asked[close], found[close]

    def _keys_of(self, points: Points) -> Floats:
        return np.asarray(np.floor(points.imag / self._radius_mm) * _LANE_MM + points.real)


def pair_up(
    expected: Points, expected_mm: Floats, seen: Points, seen_mm: Floats, radius_mm: float
) -> Indices:
    """The seen hole, or UNPAIRED, for each expected one: closest in place and diameter first."""
    left, right = Neighbours(seen, radius_mm).around(expected)
    costs = np.abs(expected[left] - seen[right]) + np.abs(expected_mm[left] - seen_mm[right]) / 2
    order = np.argsort(costs, kind="stable")
    left, right = left[order], right[order]
    partners = np.full(len(expected), UNPAIRED)
    taken = np.zeros(len(seen), bool)
    while len(left):
        mutual = _is_first(left) & _is_first(right)
        partners[left[mutual]] = right[mutual]
        taken[right[mutual]] = True
        free = (partners[left] == UNPAIRED) & ~taken[right]
        left, right = left[free], right[free]
    return partners


def _is_first(indices: Indices) -> NDArray[np.bool_]:
    places = np.arange(len(indices))
    first = np.full(indices.max() + 1, len(indices))
    np.minimum.at(first, indices, places)
    return np.asarray(first[indices] == places)
