"""Rims from what people draw: boxes, polygons and masks."""

import numpy as np

from inspector.findings import Floats, Rim, Scale

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1, half-open."""


def rim_in_box(box: Box) -> Rim:
    x0, y0, x1, y1 = box
    return Rim((x0 + x1) / 2 - 0.5, (y0 + y1) / 2 - 0.5, x1 - x0, y1 - y0)


def is_cut(box: Box, shape: tuple[int, ...]) -> bool:
    x0, y0, x1, y1 = box
    return min(x0, y0, shape[1] - x1, shape[0] - y1) < 0.5


def fit_rim(points: Floats, box: Box, shape: tuple[int, ...], scale: Scale) -> Rim:
    """The rim through `points`, which count from pixel corners as `box` does; else the box's.

    Of a hole that the image's border cuts only an arc is left, which can fix no more than a circle.
    """
    points = points[((points >= 0.75) & (points <= np.subtract(shape[::-1], 0.75))).all(1)]
    if len(points) < 6:
        return rim_in_box(box)
    middle = points.mean(0)
    mm = (points - middle) * scale
    squares = (mm**2).sum(1, keepdims=True) if is_cut(box, shape) else mm**2
    # a x^2 + b y^2 + c x + d y = 1, which holds as the points' mean lies inside the rim.
    conic = np.linalg.lstsq(np.hstack([squares, mm]), np.ones(len(mm)))[0]
    if (curvature := conic[:-2]).min() <= 0:
        return rim_in_box(box)
    centre = -conic[-2:] / (2 * curvature)
    size = 2 * np.sqrt((1 + (curvature * centre**2).sum()) / curvature) / scale
    if size.max() > 3 * max(box[2] - box[0], box[3] - box[1]):
        return rim_in_box(box)
    return Rim(*(centre / scale + middle - 0.5).tolist(), *size.tolist())
