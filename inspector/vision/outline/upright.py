"""The overview's edges, turned so that the panel's sides run along rows and columns."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.findings import Floats
from inspector.vision.outline.lines import vote
from inspector.vision.outline.overview import Map

_MOST_SKEW = float(np.tan(np.radians(8)))
_MOST_SHEAR = float(np.tan(np.radians(1.5)))
_VOTERS = 700


@dataclass(frozen=True, slots=True)
class Upright:
    """An affine map from upright cells to the overview's."""

    matrix: Floats
    size: tuple[int, int]

    def image(self, cells: Map, outside: float = 0.0) -> Map:
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        warped = cv2.warpAffine(cells, self.matrix, self.size, flags=flags, borderValue=outside)
        return np.asarray(warped)

    def edges(self, level: Map, plumb: Map) -> tuple[Map, Map]:
        """Both are widened by a cell, as a lens leaves no side quite straight or parallel."""
        return (
            np.asarray(cv2.dilate(self.image(level), np.ones((3, 1), np.uint8))),
            np.asarray(cv2.dilate(self.image(plumb), np.ones((1, 3), np.uint8))),
        )

    def to_overview(self, points: Floats) -> Floats:
        return points @ self.matrix[:, :2].T + self.matrix[:, 2]


def straighten(level: Map, plumb: Map, faintest: float) -> Upright:
    """Find the skew at which both kinds of edge line up best, then each kind's own (shear)."""
    rows, columns = level.shape
    steps = int(_MOST_SKEW * max(rows, columns) / 1.5) + 1
    slopes = np.linspace(-_MOST_SKEW, _MOST_SKEW, 2 * steps + 1)
    scores = _alignment(level, slopes, faintest), _alignment(plumb.T, -slopes, faintest)
    skew = slopes[(scores[0] * scores[1]).argmax()]
    near = 1 - 0.2 * np.abs(slopes - skew) / _MOST_SHEAR
    near[np.abs(slopes - skew) > _MOST_SHEAR] = 0
    down, back = (slopes[(score * near).argmax()] for score in scores)
    linear = np.array([[1, -back], [down, 1]])
    extent = np.array([columns, rows]) - 1
    size = np.ceil(np.abs(np.linalg.inv(linear)) @ extent) + 1
    shift = (extent - linear @ (size - 1)) / 2
    return Upright(np.column_stack([linear, shift]), (int(size[0]), int(size[1])))


def _alignment(edges: Map, slopes: Floats, faintest: float) -> Floats:
    """For each slope, how well the crests of the edges gather on a few lines."""
    stride = max(1, edges.shape[1] // 60)
    sample = np.ascontiguousarray(edges[:, stride // 2 :: stride])
    crests = (sample >= cv2.dilate(sample, np.ones((5, 1), np.uint8))) & (sample > faintest)
    y, x = np.nonzero(crests)
    if not len(x):
        return np.ones(len(slopes))
    strongest = np.argsort(sample[y, x])[-_VOTERS:]
    y, x = y[strongest], x[strongest]
    weights = np.sqrt(np.minimum(sample[y, x], 1.0), dtype=np.float64)
    votes, _ = vote((x * stride).astype(float), y.astype(float), weights, slopes)
    squares = votes * votes
    return np.asarray(np.einsum("ij,ij->i", squares, squares) ** 0.25)
