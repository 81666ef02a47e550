"""Augmented crops for the coarse and the fine hole network."""

import numpy as np
import torch

from inspector.findings import Floats, Pixels, Scale
from inspector.simulation.rendering.canvas import Rng
from inspector.training.augment import exposed, warped_crop
from inspector.training.device import BATCH_FACTOR, on_device
from inspector.training.loop import Batch
from inspector.training.samples import Sample
from inspector.training.stock import Rows, Stock
from inspector.vision.polar import DIRECTIONS, RAYS, STEPS, as_ellipses, ray_radii, rounded, unroll

COARSE_SCALE = Scale(0.64, 0.64)
_COARSE_CROP_PX = 160
_MOST_BOXES = 128
_MOST_HOLES, _GUESSES = 24, 4
"""From one image, and for each hole."""
_COARSE_BATCH, _HOLES_IN_BATCH, _DECOYS_IN_BATCH = (n * BATCH_FACTOR for n in (8, 40, 24))


def coarse_rows(sample: Sample, rng: Rng) -> Rows:
    """One crop and its boxes, with empty ones to fill the row."""
    sample = sample.at_scale(COARSE_SCALE)
    centres, halves = np.hsplit(sample.ellipses(), 2)
    boxes = np.hstack([centres - halves, centres + halves]) + 0.5
    focus_px = rng.random(2) * sample.pixels.shape[::-1]
    if len(centres) and rng.random() < 0.7:
        focus_px = rng.choice(centres)
    # At its own size, the picture stays as sharp as the station will see it.
    zoom = np.exp(rng.uniform(-0.05, 0.2)) if rng.random() < 0.5 else 1.0
    linear, crop_wh = rng.permutation(np.eye(2) * zoom), (_COARSE_CROP_PX, _COARSE_CROP_PX)
    pixels, boxes = warped_crop(sample.pixels, boxes, linear, focus_px, crop_wh, rng)
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    boxes = boxes[((middles > -1) & (middles < _COARSE_CROP_PX + 1)).all(1)][:_MOST_BOXES]
    filled = np.pad(boxes, ((0, _MOST_BOXES - len(boxes)), (0, 0)))
    return pixels[None], filled.astype(np.float32)[None]


def coarse_batch(stock: Stock, rng: Rng) -> Batch:
    pixels, boxes = stock.draw(_COARSE_BATCH, rng)
    crops, places = (boxes[..., 2] > boxes[..., 0]).nonzero(as_tuple=True)
    corners = boxes[crops, places].view(-1, 2, 2)
    for axis in np.flatnonzero(rng.random(2) < 0.5).tolist():
        pixels = pixels.flip(2 - axis)
        corners[..., axis] = _COARSE_CROP_PX - corners[..., axis].flip(1)
    labels = torch.column_stack([crops, torch.zeros_like(crops), corners.flatten(1)])
    return exposed(pixels, rng)[:, None], labels


def hole_rows(sample: Sample, rng: Rng) -> Rows:
    """Crops around guesses at the holes, and the step at which each ray meets the rim."""
    holes = rng.permutation(as_ellipses(sample.exact_rims()))[:_MOST_HOLES].repeat(_GUESSES, 0)
    # The first guess is the coarse network's, which a bold print may lead far astray.
    first_errors = np.where(rng.random(len(holes)) < 0.4, 0.3, 0.1)
    own_errors = np.minimum(0.04, 0.8 / holes[:, 2:].mean(1))
    errors = np.where(rng.random(len(holes)) < 0.5, first_errors, own_errors)
    guesses, crops = _crops_near(sample, holes, errors, rng)
    steps = np.reshape([rim_steps(*pair) for pair in zip(guesses, holes, strict=True)], (-1, RAYS))
    return crops, steps.astype(np.float32)


def decoy_rows(sample: Sample, decoys: Floats, rng: Rng) -> Rows:
    errors = np.where(rng.random(len(decoys)) < 0.3, 0.11, 0.03)
    return (_crops_near(sample, decoys, errors, rng)[1],)


def _crops_near(
    sample: Sample, ellipses: Floats, errors: Floats, rng: Rng
) -> tuple[Floats, Pixels]:
    shifts, growth = np.hsplit(rng.normal(0, errors[:, None], (len(ellipses), 3)), [2])
    centres, halves = np.hsplit(ellipses, 2)
    guesses = np.hstack(
        [centres + shifts.clip(-0.45, 0.45) * halves, halves * np.exp(growth.clip(-0.35, 0.55))]
    )
    guesses = rounded(guesses, sample.scale)
    return guesses, unroll(sample.pixels, guesses)


def rim_batch(holes: Stock, decoys: Stock, rng: Rng) -> Batch:
    """Crops, of which the first are of holes, and the rims of those."""
    crops, steps = holes.draw(_HOLES_IN_BATCH, rng)
    crops = torch.cat([crops, *decoys.draw(_DECOYS_IN_BATCH, rng)])
    order = on_device((rng.integers(RAYS) + rng.choice([-1, 1]) * np.arange(RAYS)) % RAYS)
    return exposed(crops[:, order], rng)[:, None], steps[:, order]


def rim_steps(guess: Floats, truth: Floats) -> Floats:
    """The step at which each ray of the guess leaves the true ellipse."""
    start = (guess[:2] - truth[:2]) / truth[2:]
    stride = DIRECTIONS * guess[2:] / truth[2:]
    square, along = (stride**2).sum(1), stride @ start
    radius = (np.sqrt(along**2 + square * (1 - start @ start)) - along) / square
    return np.asarray(np.interp(radius, ray_radii(guess[None])[0], np.arange(STEPS)))
