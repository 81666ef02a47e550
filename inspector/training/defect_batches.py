"""Augmented crops for a defect detector, with the grain along y."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inspector.findings import DefectKind, Floats, Pixels, Scale
from inspector.simulation.rendering.canvas import Rng
from inspector.training.augment import box_batch, exposed, warped_crop
from inspector.training.device import on_device
from inspector.training.loop import Batch
from inspector.training.samples import Sample

DEFECT_SCALE = Scale(0.275, 0.686)
"""Fine across the grain, where cracks are thin, and coarse along it."""
KINDS = tuple(DefectKind)
_COMPOSITE_SHARE = 0.12


class Spots:
    """Places to look in a set of images: mostly at a defect, and at rare kinds more often."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._defects = [(sample, defect) for sample in samples for defect in sample.defects]
        counts = Counter(defect.kind for _, defect in self._defects)
        self._shares = np.cumsum([counts[defect.kind] ** -0.4 for _, defect in self._defects])

    def draw(self, rng: Rng) -> tuple[Sample, Floats]:
        if self._defects and rng.random() < 0.75:
            chosen = np.searchsorted(self._shares, rng.uniform(0, self._shares[-1]))
            sample, defect = self._defects[chosen]
            return sample, np.reshape(defect.box_px, (2, 2)).mean(0)
        sample = self._samples[int(rng.integers(len(self._samples)))]
        return sample, rng.random(2) * sample.pixels.shape[::-1]


@dataclass(frozen=True)
class DefectBatches:
    """Both sets must be near `scale` already, as the crops are not filtered."""

    photographs: Spots
    composites: Spots
    size: int = 20
    crop_wh: tuple[int, int] = (192, 224)
    scale: Scale = DEFECT_SCALE

    def __call__(self, rng: Rng) -> Batch:
        pixels, labels = box_batch([self._crop(rng) for _ in range(self.size)])
        return exposed(on_device(pixels[:, 0]), rng)[:, None], labels

    def _crop(self, rng: Rng) -> tuple[Pixels, Floats]:
        spots = self.composites if rng.random() < _COMPOSITE_SHARE else self.photographs
        sample, focus_px = spots.draw(rng)
        zoom = np.exp(rng.uniform(-0.15, 0.18) + rng.uniform(-0.1, 0.1, 2))
        linear = np.diag(zoom * rng.choice([-1, 1], 2) * sample.scale)
        linear[0, 1] = rng.normal(0, 0.02) * sample.scale.y
        if rng.random() < 0.02:  # the grain's direction is estimated, and is sometimes wrong
            linear = linear[::-1]
        linear = linear / np.reshape(self.scale, (2, 1))
        pixels, boxes = warped_crop(
            sample.pixels, sample.defect_boxes(), linear, focus_px, self.crop_wh, rng
        )
        if rng.random() < 0.15:  # a camera with coarser pixels
            coarse_wh = (int(self.crop_wh[0] / rng.uniform(1.1, 2.5)), self.crop_wh[1])
            coarse = cv2.resize(pixels, coarse_wh, interpolation=cv2.INTER_AREA)
            pixels = np.asarray(cv2.resize(coarse, self.crop_wh), np.uint8)

        cut = np.clip(boxes, 0, np.tile(self.crop_wh, 2))
        whole_wh, cut_wh = boxes[:, 2:] - boxes[:, :2], cut[:, 2:] - cut[:, :2]
        visible = (cut_wh >= np.minimum(whole_wh * 0.3, 12)).all(1)
        kinds = [KINDS.index(defect.kind) for defect in sample.defects]
        return pixels, np.column_stack([kinds, cut])[visible]
