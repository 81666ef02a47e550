"""Ribbons along what a map takes for edges, rightly or wrongly, for the edge network."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from inspector.findings import Floats, Pixels
from inspector.simulation.rendering.canvas import Rng, noise
from inspector.training.augment import exposed
from inspector.training.device import BATCH_FACTOR
from inspector.training.loop import Batch
from inspector.training.panel_scenes import PanelScene
from inspector.training.stock import Rows, Stock
from inspector.vision.edges import traced
from inspector.vision.map import FACE, ScanMap, map_strip
from inspector.vision.network import Network
from inspector.vision.ribbon import RAYS, STEPS, Rays, with_recesses
from inspector.vision.tiling import Span

_BATCH, _RUN = 8 * BATCH_FACTOR, 64
"""Each crop is joined from runs of so many rays, as a short one has most of an edge's look."""
_HOLES_KEPT = 0.2
"""In use, the outline of a plain hole is left to the rim network."""
_LEVELS = (*(0.5,) * 6, 0.25, 0.75)
"""Traced at a high level, a map also outlines the knots and prints that nearly fooled it."""


def ray_rows(scene: PanelScene, mapper: Network, rng: Rng) -> Rows:
    """For each ray: its two channels, the step at which it leaves the face or -1, and the blur."""
    height, width = scene.pixels.shape
    whole = Span(0, height, 0, height)
    layers = map_strip(mapper, scene.pixels, scene.empty_belt, scene.scale, whole)
    face = np.rint(scene.cover(scene.face, (height, width)) * 255).astype(np.uint8)
    if rng.random() < 0.12:  # as a drawn line does, the guess runs straight across small gaps
        layers[FACE] = cv2.morphologyEx(layers[FACE], cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8))
    scan_map = ScanMap(layers, scene.scale)
    pixels, steps = [np.empty((2, 0, STEPS), np.uint8)], [np.empty(0)]
    for rays, recesses, _ in traced(scan_map, scan_map.rings(FACE, rng.choice(_LEVELS))):
        rays = _astray(rays, rng)
        crossings = _crossings(rays.unroll(face))
        if _is_hole(rays, crossings) and rng.random() > _HOLES_KEPT:
            continue
        ends = rays.points_px(np.array([[-4.0], [4.0]]))
        x, y = ends.real, ends.imag
        in_view = ((x > 0) & (x < width - 1) & (y > 0) & (y < height - 1)).all(0)
        pixels.append(with_recesses(rays.unroll(scene.pixels), recesses)[:, in_view])
        steps.append(crossings[in_view])
    truth = np.concatenate(steps, dtype=np.float32)
    gray, recess = np.concatenate(pixels, axis=1)
    return gray, recess[:, :1], truth, np.full_like(truth, scene.blur_mm)


def _is_hole(rays: Rays, crossings: Floats) -> bool:
    radii_mm = np.abs(rays.centres - rays.centres.mean())
    return bool((crossings >= 0).all() and radii_mm.std() < 0.15 * radii_mm.mean() + 0.4)


def _astray(rays: Rays, rng: Rng) -> Rays:
    """A map errs more on real scans than on these."""
    error_mm = rng.choice([0.05, 0.2, 0.6, 1.4, 2.4], p=(0.3, 0.25, 0.2, 0.17, 0.08))
    offsets_mm = (noise(rng, (1, len(rays)), (30, 1))[0] + rng.normal(0, 0.7)) * error_mm
    return replace(rays, centres=rays.centres + rays.outward * offsets_mm)


def _crossings(face: Pixels) -> Floats:
    """The step, nearest to each ray's middle, at which it leaves the face."""
    level = face - 127.5
    leaves = (level[:, :-1] > 0) & (level[:, 1:] < 0)
    nearest = np.where(leaves, np.abs(np.arange(STEPS - 1) - (STEPS - 2) / 2), STEPS).argmin(1)
    before, after = (level[np.arange(len(level)), nearest + step] for step in (0, 1))
    return np.where(leaves.any(1), nearest + before / np.maximum(before - after, 1), -1)


def edge_batch(stock: Stock, rng: Rng) -> Batch:
    starts = rng.integers(len(stock), size=(_BATCH * RAYS // _RUN, 1))
    runs = starts + rng.choice([-1, 1], starts.shape) * np.arange(_RUN)
    gray, recess, steps, blur_mm = stock[runs]
    channels = [
        part.reshape(-1, RAYS, STEPS) for part in (exposed(gray, rng), recess.expand_as(gray))
    ]
    return torch.stack(channels, 1), steps.view(-1, RAYS), blur_mm.view(-1, RAYS)
