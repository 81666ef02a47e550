"""The three classical hole finders that Augustauskas et al. (2021) compare their U-Net with."""

from collections.abc import Callable
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.findings import Pixels
from inspector.vision.tiling import tiles

Mask = NDArray[np.bool_]
_TILE_PX, _OVERLAP_PX = 320, 80
_CLUSTER_PX = 5
_LEAST_AREA_PX, _MOST_OF_TILE = 5, 0.2


def _gradient(tile: Pixels) -> NDArray[np.float32]:
    across, along = (cv2.Sobel(tile, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0))
    return np.asarray(cv2.magnitude(across, along), np.float32)


def _sobel(tile: Pixels) -> Mask:
    response = _gradient(tile)
    return np.asarray(response > response.max() / 2)


def _laplace(tile: Pixels) -> Mask:
    response = np.abs(cv2.Laplacian(tile, cv2.CV_32F, ksize=5))  # smaller ones see mostly noise
    return np.asarray(response > response.max() / 2)


def _canny(tile: Pixels) -> Mask:
    strong = float(_gradient(tile).max()) / 2
    return np.asarray(cv2.Canny(tile, strong / 2, strong, L2gradient=True) > 0)


EDGE_FILTERS: dict[str, Callable[[Pixels], Mask]] = {
    "sobel": _sobel,
    "laplace": _laplace,
    "canny": _canny,
}


def segment(pixels: Pixels, edge_filter: Callable[[Pixels], Mask]) -> Mask:
    mask = np.empty(pixels.shape, bool)
    for rows, columns in product(*(tiles(side, _TILE_PX, _OVERLAP_PX) for side in pixels.shape)):
        hulls = _hulls(edge_filter(pixels[rows.all, columns.all]))
        mask[rows.core, columns.core] = hulls[rows.core_within, columns.core_within]
    return mask


def _hulls(edges: Mask) -> Mask:
    """The convex hull of each cluster of edge points, unless too small or too large for a hole."""
    grown = cv2.dilate(edges.view(np.uint8), np.ones((_CLUSTER_PX, _CLUSTER_PX)))
    clusters = cv2.connectedComponents(grown)[1][edges]
    points = np.argwhere(edges)[np.argsort(clusters), ::-1].astype(np.int32)
    filled = np.zeros(edges.shape, np.uint8)
    for cluster in np.split(points, np.cumsum(np.bincount(clusters)))[1:-1]:
        hull = cv2.convexHull(cluster)
        if _LEAST_AREA_PX <= cv2.contourArea(hull) <= _MOST_OF_TILE * edges.size:
            cv2.fillConvexPoly(filled, hull, 1)
    return filled > 0
