"""Augmented crops for the defect detector, with the grain along y."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from inspector.findings import DefectKind, Floats, Pixels, Scale
from inspector.training.loop import Batch
from inspector.training.samples import Sample

SCALE = Scale(0.275, 0.686)
"""Fine across the grain, where cracks are thin, and coarse along it."""
KINDS = tuple(DefectKind)


class DefectBatches:
    def __init__(
        self, samples: Sequence[Sample], size: int = 20, crop_wh: tuple[int, int] = (192, 224)
    ) -> None:
        self._samples, self._size, self._crop_wh = samples, size, crop_wh
        self._defects = [(sample, defect) for sample in samples for defect in sample.defects]
        counts = Counter(defect.kind for _, defect in self._defects)
        self._shares = np.cumsum([counts[defect.kind] ** -0.4 for _, defect in self._defects])

    def __call__(self, rng: np.random.Generator) -> Batch:
        crops, labels = [], []
        for index in range(self._size):
            pixels, rows = self._crop(rng)
            crops.append(_expose(pixels, rng))
            labels.append(np.column_stack([np.full(len(rows), index), rows]))
        return np.stack(crops)[:, None], np.concatenate(labels).astype(np.float32)

    def _crop(self, rng: np.random.Generator) -> tuple[Pixels, Floats]:
        if self._defects and rng.random() < 0.75:  # around a defect, rare kinds more often
            chosen = np.searchsorted(self._shares, rng.uniform(0, self._shares[-1]))
            sample, defect = self._defects[chosen]
            focus = np.reshape(defect.box_px, (2, 2)).mean(0)
        else:
            sample = self._samples[rng.integers(len(self._samples))]
            focus = rng.uniform(0, sample.pixels.shape[::-1])
        return _warp(sample, focus, self._crop_wh, rng)


def _warp(
    sample: Sample, focus_px: Floats, crop_wh: tuple[int, int], rng: np.random.Generator
) -> tuple[Pixels, Floats]:
    """A flipped, zoomed and sheared crop near the focus; its labels as class, x0, y0, x1, y1."""
    zoom = np.exp(rng.uniform(-0.15, 0.18) + rng.uniform(-0.1, 0.1, 2)) * rng.choice([-1, 1], 2)
    linear = np.diag(zoom * sample.scale)
    linear[0, 1] = rng.normal(0, 0.02) * sample.scale.y
    if rng.random() < 0.02:  # the grain's direction is estimated, and is sometimes wrong
        linear = linear[::-1]
    linear = linear / np.reshape(SCALE, (2, 1))
    crop = np.array(crop_wh)
    source_wh = np.array(sample.pixels.shape[::-1])
    extent = _mapped(np.array([[0, 0, *source_wh]]), linear)[0]
    slack = np.sort([extent[:2], extent[2:] - crop], axis=0)
    origin = np.clip(linear @ focus_px - rng.uniform(0.1, 0.9, 2) * crop, *slack)
    if rng.random() < 0.1:  # past the image's end, as at a panel's leading edge
        origin[1] += rng.uniform(-60, 60)
    # Boxes count from pixel corners, OpenCV from pixel centres.
    matrix = np.column_stack([linear, linear @ [0.5, 0.5] - origin - 0.5])
    belt = float(rng.uniform(0, 25))
    pixels = cv2.warpAffine(sample.pixels, matrix, crop_wh, borderValue=belt)

    boxes = _mapped(np.reshape([d.box_px for d in sample.defects], (-1, 4)), linear)
    boxes -= np.tile(origin, 2)
    cut = np.clip(boxes, 0, np.tile(crop, 2))
    whole_wh, cut_wh = boxes[:, 2:] - boxes[:, :2], cut[:, 2:] - cut[:, :2]
    visible = (cut_wh >= np.minimum(whole_wh * 0.3, 12)).all(1)
    kinds = [KINDS.index(defect.kind) for defect in sample.defects]
    return np.asarray(pixels, np.uint8), np.column_stack([kinds, cut])[visible]


def _mapped(boxes: Floats, linear: Floats) -> Floats:
    """The boxes around the ellipses inscribed in `boxes`, after a linear map."""
    middle = (boxes[:, :2] + boxes[:, 2:]) / 2 @ linear.T
    half = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ linear.T**2)
    return np.hstack([middle - half, middle + half])


def _expose(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Another camera: coarser pixels, exposure, gamma and noise."""
    height, width = pixels.shape
    image: cv2.typing.MatLike = pixels
    if rng.random() < 0.15:
        coarse = (int(width / rng.uniform(1.1, 2.5)), height)
        image = cv2.resize(cv2.resize(image, coarse, interpolation=cv2.INTER_AREA), (width, height))
    gain = np.exp(rng.uniform(-1.3, 0.3) if rng.random() < 0.35 else rng.normal(0, 0.1))
    levels = 255 * gain * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.12))
    image = cv2.LUT(image, levels.astype(np.float32))
    if rng.random() < 0.2:
        image = image + rng.standard_normal(image.shape, np.float32) * rng.uniform(0.5, 3)
    return np.asarray(np.clip(image + 0.5, 0, 255), np.uint8)
