"""Whether a set of models sees anything at all. A blind one would pass every panel."""

import cv2
import numpy as np

from inspector.errors import UnusableError
from inspector.findings import Pixels, Scale
from inspector.vision.engine import Vision

_SCALE = Scale(0.25, 0.25)


def require_sight(vision: Vision) -> None:
    """Refuse models that miss every plain hole, or both a gaping crack and a black knot."""
    drilled, flawed = _wood(), _wood()
    for x_px, radius_px in ((120, 10), (300, 16), (480, 30)):
        cv2.circle(drilled, (x_px, 300), radius_px, 20, cv2.FILLED, cv2.LINE_AA)
    crack = np.array([(200, 120), (203, 220), (199, 300), (204, 400), (202, 480)])
    cv2.polylines(flawed, [crack], False, 30, 3, cv2.LINE_AA)
    for axes_px, level in (((36, 48), 35), ((30, 41), 75), ((5, 6), 35)):
        cv2.ellipse(flawed, (420, 300), axes_px, 10, 0, 360, level, cv2.FILLED, cv2.LINE_AA)
    if not vision.survey(_SCALE, surface=False).finish(drilled)[0]:
        raise UnusableError("The hole models find none of three plain holes in a test image.")
    if not vision.survey(_SCALE, holes=False).finish(flawed)[1]:
        raise UnusableError("The defect model sees neither a crack nor a knot in a test image.")


def _wood() -> Pixels:
    grain = 170 + 10 * np.sin(np.arange(600) / 2.5)
    return np.asarray(grain + np.random.default_rng(0).normal(0, 2, (600, 600)), np.uint8)
