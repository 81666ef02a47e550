"""The outline of the panel's face."""

import cv2
import numpy as np

from inspector.errors import NotInspectableError
from inspector.findings import Floats, Outline, Pixels, Scale
from inspector.reasons import Cause


def find_outline(pixels: Pixels, scale: Scale) -> Outline:
    """The four sides of the one whole panel in a scan, or NotInspectableError."""
    step = max(1, round(pixels.size**0.5 / 600))
    small = cv2.blur(np.ascontiguousarray(pixels[::step, ::step]), (3, 3))
    if small.max() < 12 or np.mean(small > 252) > 0.2:
        raise NotInspectableError(Cause.BAD_EXPOSURE, "The scan is black or blown out.")
    _, mask = cv2.threshold(small, 0, 1, cv2.THRESH_OTSU)
    if np.median(np.r_[mask[0], mask[-1], mask[:, 0], mask[:, -1]]):
        mask = 1 - mask
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    large = [c for c in contours if cv2.contourArea(c) * step**2 * scale.x * scale.y > 1500]
    inside = [c for c in large if c.min() > 0 and (c.max((0, 1)) + 1 < mask.shape[::-1]).all()]
    if not large or small.std() < 4:
        raise NotInspectableError(Cause.NO_PANEL, "The scan shows no panel.")
    if not inside:
        raise NotInspectableError(Cause.PANEL_CUT, "The panel is cut by the scan's border.")
    if len(inside) > 1:
        raise NotInspectableError(Cause.SEVERAL_PANELS, "The scan holds several panels.")
    box = cv2.boxPoints(cv2.minAreaRect((np.concatenate(inside) * scale).astype(np.float32)))
    box = np.roll(box, -box.sum(1).argmin(), 0) / np.array(scale) * step
    top, right, bottom, left = (_side(pixels, box[i], box[(i + 1) % 4], step) for i in range(4))
    sides = (top, right, bottom, left)
    lines = [np.linalg.lstsq(side, np.ones(len(side)))[0] for side in sides]
    corners = [np.linalg.solve([lines[i - 1], lines[i]], [1, 1]) for i in range(4)]
    return Outline(sides, np.array(corners))


def _side(pixels: Pixels, start: Floats, end: Floats, step: int) -> Floats:
    if abs(end - start).argmax() == 1:
        return _side(pixels.T, start[::-1], end[::-1], step)[:, ::-1]
    x, y = np.linspace(start, end, 100)[4:-4].round().astype(int).T
    rows = y[:, None] + np.arange(-3 * step - 6, 3 * step + 7)
    profiles = pixels[rows.clip(0, len(pixels) - 1), x[:, None].clip(0, pixels.shape[1] - 1)]
    slope = abs(np.diff(profiles.astype(float)))
    slope *= abs(np.arange(slope.shape[1]) - slope.argmax(1)[:, None]) <= 2
    at = (slope * (rows[:, 1:] - 0.5)).sum(1) / (slope.sum(1) + 1e-9)
    keep = slope.sum(1) > 0.5 * np.percentile(slope.sum(1), 70)
    for limit in (4, 1):
        error = abs(at - np.polyval(np.polyfit(x[keep], at[keep], 1), x))
        keep &= error <= max(limit, np.median(error[keep]))
    return np.column_stack([x, at])[keep]
