"""Augmented crops for the coarse and the fine hole network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inspector.findings import Floats, Pixels, Scale
from inspector.simulation.rendering.canvas import Rng
from inspector.training.augment import box_batch, exposed, warped_crop
from inspector.training.loop import Batch
from inspector.training.samples import Sample
from inspector.vision.polar import DIRECTIONS, RAYS, STEPS, as_ellipses, ray_radii, rounded, unroll

COARSE_SCALE = Scale(0.64, 0.64)
_COARSE_CROP_PX = 160


class CoarseBatches:
    def __init__(self, samples: Sequence[Sample], size: int = 24) -> None:
        small = {sample: sample.at_scale(COARSE_SCALE) for sample in set(samples)}
        self._samples = [small[sample] for sample in samples]
        self._size = size

    def __call__(self, rng: Rng) -> Batch:
        return box_batch([self._crop(rng) for _ in range(self._size)])

    def _crop(self, rng: Rng) -> tuple[Pixels, Floats]:
        sample = self._samples[rng.integers(len(self._samples))]
        centres, halves = np.hsplit(sample.ellipses(), 2)
        boxes = np.hstack([centres - halves, centres + halves]) + 0.5
        focus_px = rng.random(2) * sample.pixels.shape[::-1]
        if len(centres) and rng.random() < 0.7:
            focus_px = rng.choice(centres)
        # A plain flip keeps the pixels as sharp as the station will see them.
        zoom = np.exp(rng.uniform(-0.05, 0.2)) if rng.random() < 0.5 else 1.0
        linear = rng.permutation(np.diag(rng.choice([-zoom, zoom], 2)))
        crop_wh = (_COARSE_CROP_PX, _COARSE_CROP_PX)
        pixels, boxes = warped_crop(sample.pixels, boxes, linear, focus_px, crop_wh, rng)
        middles = (boxes[:, :2] + boxes[:, 2:]) / 2
        boxes = boxes[((middles > -1) & (middles < _COARSE_CROP_PX + 1)).all(1)]
        return exposed(pixels, rng), np.column_stack([np.zeros(len(boxes)), boxes])


@dataclass(frozen=True, slots=True)
class Decoy:
    """Something that was proposed as a hole and is none."""

    sample: Sample
    ellipse: Floats
    weight: float


class RimBatches:
    def __init__(self, samples: Sequence[Sample], decoys: Sequence[Decoy], size: int = 48) -> None:
        self._holes = [(s, row) for s in samples for row in as_ellipses(s.exact_rims())]
        self._decoys, self._size = decoys, size
        self._shares = np.cumsum([decoy.weight for decoy in decoys])

    def __call__(self, rng: Rng) -> Batch:
        crops = np.empty((self._size, 1, RAYS, STEPS), np.uint8)
        steps = np.zeros((self._size, RAYS), np.float32)
        is_hole = np.arange(self._size) >= (self._size * 0.3 if self._decoys else 0)
        for index in range(self._size):
            if is_hole[index]:
                sample, truth = self._holes[rng.integers(len(self._holes))]
                # The first guess is the coarse network's; the second is this network's own.
                error = 0.1 if rng.random() < 0.35 else min(0.04, 0.8 / truth[2:].mean())
            else:
                decoy = self._decoys[
                    np.searchsorted(self._shares, rng.uniform(0, self._shares[-1]))
                ]
                sample, truth = decoy.sample, decoy.ellipse
                error = 0.11 if rng.random() < 0.3 else 0.03
            slip = rng.normal(0, error, 4).clip(-0.3, 0.3)
            guess = np.concatenate([truth[:2] + slip[:2] * truth[2:], truth[2:] * np.exp(slip[2:])])
            guess = rounded(guess[None], sample.scale)[0]
            order = np.roll(np.arange(RAYS), rng.integers(RAYS))[:: rng.choice([-1, 1])]
            crops[index, 0] = exposed(unroll(sample.pixels, guess[None])[0, order], rng)
            steps[index] = rim_steps(guess, truth)[order]
        return crops, steps, is_hole.astype(np.float32)


def rim_steps(guess: Floats, truth: Floats) -> Floats:
    """The step at which each ray of the guess leaves the true ellipse."""
    start = (guess[:2] - truth[:2]) / truth[2:]
    stride = DIRECTIONS * guess[2:] / truth[2:]
    square, along = (stride**2).sum(1), stride @ start
    radius = (np.sqrt(along**2 + square * (1 - start @ start)) - along) / square
    return np.asarray(np.interp(radius, ray_radii(guess[None])[0], np.arange(STEPS)))
