"""The U-Net's tiles, augmentation, loss and schedule, as published."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inspector.findings import Floats, Pixels, Scale
from inspector.simulation.rendering.canvas import Rng
from inspector.training.loop import Batch, Lesson
from inspector.training.papers.common import adam, relit, turned
from inspector.training.papers.unet import OPTIONS, TILE_PX, UNet
from inspector.training.recipe import Recipe
from inspector.training.samples import Sample
from inspector.vision.description import Description, Task
from inspector.vision.tiling import tiles

_SCALE = Scale(0.25, 0.25)
_OVERLAP_PX = 80
_BATCH = 8
_EPOCHS, _HALVING_EPOCHS = 15, 3
_KEPT_WITHOUT_HOLES, _KEPT_OF_BELT = 0.5, 0.1
_BELT_LEVEL = 25


def unet_recipe(
    options: frozenset[str], samples: Sequence[Sample], crop_px: int = TILE_PX
) -> Recipe:
    """With a `crop_px` under the tile's side, a multiple of 8, each step is cheaper."""
    network, batches = UNet(options), TileBatches(samples, crop_px)
    return Recipe(
        Lesson(network, batches, dice_and_cross_entropy, 0.001, adam, halving),
        # An epoch shows each kept tile in each of its four turns.
        steps=round(_EPOCHS * 4 * batches.kept_tiles / _BATCH) + 1,
        description=describe_unet(options, _SCALE),
        trial=batches.tile(np.random.default_rng(0))[0][None, None],
    )


def describe_unet(options: frozenset[str], scale: Scale) -> Description:
    return Description(
        format=1,
        task=Task.HOLE_MASK,
        architecture="+".join(["unet", *(option for option in OPTIONS if option in options)]),
        classes=("hole",),
        thresholds=(0.5,),
        mm_per_px=scale,
        tile_overlap_px=_OVERLAP_PX,
    )


def halving(done: float) -> float:
    return 0.5 ** int(done * _EPOCHS / _HALVING_EPOCHS)


def dice_and_cross_entropy(
    network: nn.Module, pixels: Tensor, masks: Tensor, corners_px: Tensor
) -> Tensor:
    logits: Tensor = network(pixels, corners_px)
    likelihood = torch.sigmoid(logits)
    dice = (2 * (likelihood * masks).sum() + 1) / (likelihood.sum() + masks.sum() + 1)
    return 0.5 * (1 - dice) + 0.5 * functional.binary_cross_entropy_with_logits(logits, masks)


class TileBatches:
    """A tile that the paper would drop is drawn that much less often, which wastes no image."""

    def __init__(self, samples: Sequence[Sample], crop_px: int) -> None:
        self._crop_px = crop_px
        self._tiles: list[tuple[Pixels, Pixels, Floats]] = []
        shares = []
        for original, repeats in Counter(samples).items():
            sample = original.at_scale(_SCALE)
            mask = sample.hole_mask().view(np.uint8) * np.uint8(255)
            for rows, columns in product(*(tiles(n, TILE_PX, _OVERLAP_PX) for n in mask.shape)):
                middle = np.array([columns.start + columns.stop, rows.start + rows.stop]) / 2 - 0.5
                self._tiles.append((sample.pixels, mask, middle))
                belt = sample.pixels[rows.all, columns.all].mean() < _BELT_LEVEL
                empty = _KEPT_OF_BELT if belt else _KEPT_WITHOUT_HOLES
                shares.append(repeats * (1.0 if mask[rows.all, columns.all].any() else empty))
        self._shares = np.cumsum(shares)
        self.kept_tiles = float(self._shares[-1])

    def __call__(self, rng: Rng) -> Batch:
        crops = [self._crop(*self.tile(rng), rng) for _ in range(_BATCH)]
        pixels, masks, corners_px = (np.stack(part) for part in zip(*crops, strict=True))
        return pixels[:, None], masks.astype(np.float32) / 255, corners_px.astype(np.float32)

    def tile(self, rng: Rng) -> tuple[Pixels, Pixels]:
        chosen = np.searchsorted(self._shares, rng.uniform(0, self.kept_tiles))
        image, mask, middle = self._tiles[chosen]
        linear = turned(rng) * rng.choice([0.9, 1.0, 1.1])
        matrix = np.column_stack([linear, (TILE_PX - 1) / 2 - linear @ middle])
        pixels, mask = (
            np.asarray(cv2.warpAffine(plane, matrix, (TILE_PX, TILE_PX)), np.uint8)
            for plane in (image, mask)
        )
        gamma = rng.choice([1 / 1.2, 1.0, 1.2])
        return relit(pixels, rng, gamma, noise=rng.choice([0, 3])), mask

    def _crop(self, pixels: Pixels, mask: Pixels, rng: Rng) -> tuple[Pixels, Pixels, Floats]:
        focus = rng.random(2) * TILE_PX
        if mask.any() and rng.random() < 0.7:
            focus = rng.choice(np.argwhere(mask))[::-1]
        corner = np.clip(focus - rng.random(2) * self._crop_px, 0, TILE_PX - self._crop_px) // 1
        left, top = corner.astype(int)
        window = np.s_[top : top + self._crop_px, left : left + self._crop_px]
        return pixels[window], mask[window], corner
