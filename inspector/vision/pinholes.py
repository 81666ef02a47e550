"""Sizing a worm hole. Its limit is a few millimetres, which is finer than the detector's boxes."""

import cv2
import numpy as np

from inspector.findings import Floats, Pixels, Scale

_LONGEST_FLECK_MM = 4.0


def is_fleck(box: Floats, scale: Scale) -> bool:
    """A worm hole is round. A tiny dark dash is bark or dirt."""
    short_mm, long_mm = np.sort((box[2:] - box[:2]) * scale)
    return bool(1.5 * short_mm < long_mm < _LONGEST_FLECK_MM)


def around_dark_spot(pixels: Pixels, box: Floats) -> Floats:
    """The box of the dark spot in `box`, at half its contrast; `box` if it has no clear end."""
    room = (box[2:] - box[:2]) / 2 + 3
    left, top = np.maximum(box[:2] - room, 0).astype(int)
    right, bottom = (box[2:] + room).astype(int) + 1
    patch = pixels[top:bottom, left:right]
    if min(patch.shape) < 5:
        return box
    rows, columns = np.ogrid[top : top + patch.shape[0], left : left + patch.shape[1]]
    boxed = (columns + 1 > box[0]) & (columns < box[2]) & (rows + 1 > box[1]) & (rows < box[3])
    darkest = np.where(boxed, patch, 255).argmin()
    dark = patch < (float(patch.flat[darkest]) + np.median(patch)) / 2
    _, labels, spots, _ = cv2.connectedComponentsWithStats(dark.astype(np.uint8))
    x, y, width, height, _ = spots[int(labels.flat[darkest])]
    enclosed = min(x, y) > 0 and x + width < patch.shape[1] and y + height < patch.shape[0]
    # A spot far smaller than the box is only the deepest part of the hole.
    if not enclosed or (np.array([width, height]) < 0.35 * (box[2:] - box[:2])).all():
        return box
    return np.array([left + x, top + y, left + x + width, top + y + height], float)
