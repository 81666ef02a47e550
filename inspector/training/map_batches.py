"""Augmented crops for the map network."""

import numpy as np
import torch
from torch.nn import functional

from inspector.findings import Scale
from inspector.simulation.rendering.canvas import Rng, spread
from inspector.training.augment import exposed
from inspector.training.device import BATCH_FACTOR, on_device
from inspector.training.loop import Batch
from inspector.training.panel_scenes import SCENE_MM, PanelScene
from inspector.training.stock import Rows, Stock
from inspector.vision.resampling import resample

MAP_SCALE = Scale(0.8, 0.8)
_SCENE_PX = round(SCENE_MM / MAP_SCALE.x)
_CROP_PX = 256
"""More than a scene, which is mirrored to fill it. In a smaller crop every cell would have the
border in view, and the network would not know the middle of a large panel."""
_BATCH = 6 * BATCH_FACTOR


def map_rows(scene: PanelScene, rng: Rng) -> Rows:
    """At the map's scale: the pixels, the empty belt, and the share of each ground but belt."""
    scale = Scale(*np.multiply(scene.scale, scene.pixels.shape[::-1]) / _SCENE_PX)
    pixels, belt = (resample(p, scene.scale, scale) for p in (scene.pixels, scene.empty_belt))
    grounds = scene.face - scene.labels, scene.machined, scene.labels
    shares = np.stack([scene.cover(ground, pixels.shape) for ground in grounds])
    if rng.random() < 0.08:  # a file that was turned: its first rows are one lane of the belt
        pixels, shares = pixels.T, shares.transpose(0, 2, 1)
        belt = np.full_like(belt, min(rng.choice(belt[0]) * spread(rng, 0.6, 1.6), 255))
    return pixels[None], belt[None], np.rint(shares * 255).astype(np.uint8)[None]


def map_batch(stock: Stock, rng: Rng) -> Batch:
    pixels, belt, shares = stock.draw(_BATCH, rng)
    rows, columns = (on_device(_mirrored_span(rng)) for _ in range(2))
    both = exposed(torch.cat([belt, pixels[:, rows]], 1)[..., columns], rng)
    inputs = torch.stack(torch.broadcast_tensors(both[:, 1:], both[:, :1]), 1)  # type: ignore[no-untyped-call]
    cells = functional.avg_pool2d(shares[:, :, rows][..., columns] / 255, 2)
    cells = torch.cat([(1 - cells.sum(1, keepdim=True)).clamp(min=0), cells], 1)
    return inputs, cells / cells.sum(1, keepdim=True)


def _mirrored_span(rng: Rng) -> np.ndarray:
    before = rng.integers(_CROP_PX - _SCENE_PX, endpoint=True)
    span = np.pad(np.arange(_SCENE_PX), (before, _CROP_PX - _SCENE_PX - before), "symmetric")
    return span[:: rng.choice([-1, 1])].copy()
