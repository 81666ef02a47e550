"""The SSD's tiles, augmentation, matching and multibox loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inspector.errors import UnusableError
from inspector.findings import DefectKind, Floats, Pixels, Scale
from inspector.simulation.rendering.canvas import Rng
from inspector.training.augment import box_batch, warped_crop
from inspector.training.box_loss import overlap
from inspector.training.defect_batches import Spots
from inspector.training.loop import Batch, Lesson
from inspector.training.papers.common import adam, relit, turned
from inspector.training.papers.ssd import TILE_PX, Base, Decoded, Ssd, decode, encode
from inspector.training.recipe import Recipe
from inspector.training.samples import Sample
from inspector.vision.boxes import area
from inspector.vision.description import Description, Task

_SCALE = Scale(0.25, 0.25)
"""The smallest default box is then 15 mm, the size of a common knot."""
_OVERLAP_PX = 60
_BATCH = 8
_VISIBLE_PX = 30
_MATCH_IOU = 0.5
_NEGATIVES_PER_MATCH = 3


def ssd_recipe(base: Base, samples: Sequence[Sample]) -> Recipe:
    """The model knows the kinds that the samples show."""
    shown = {defect.kind for sample in samples for defect in sample.defects}
    if not (kinds := [kind for kind in DefectKind if kind in shown]):
        raise UnusableError("the dataset has no labelled defect to learn from")
    batches = DefectTiles(samples, kinds)
    return Recipe(
        Lesson(Ssd(base, len(kinds)), batches, multibox_loss, 0.0003, adam),
        steps=20_000,
        description=describe_ssd(base, kinds, _SCALE, _OVERLAP_PX),
        trial=np.asarray(batches(np.random.default_rng(0))[0][:1]),
        deploy=Decoded,
    )


def describe_ssd(
    base: Base, kinds: Sequence[DefectKind], scale: Scale, overlap_px: int
) -> Description:
    return Description(
        format=1,
        task=Task.DEFECTS,
        architecture=f"ssd-{base}",
        classes=tuple(kinds),
        thresholds=(0.5,) * len(kinds),
        mm_per_px=scale,
        tile_overlap_px=overlap_px,
    )


def multibox_loss(network: Ssd, pixels: Tensor, labels: Tensor) -> Tensor:
    """Each row of `labels` is image index, class, x0, y0, x1, y1."""
    offsets, logits = network(pixels)
    matches = [match(labels[labels[:, 0] == i, 1:], network.defaults) for i in range(len(pixels))]
    classes, wanted = (torch.stack(part) for part in zip(*matches, strict=True))
    matched = classes > 0
    location = functional.smooth_l1_loss(offsets[matched], wanted[matched], reduction="sum")
    errors = functional.cross_entropy(logits.transpose(1, 2), classes, reduction="none")
    # Mined over the whole batch, so that tiles of clean wood teach too.
    count, background = max(1, int(matched.sum())), errors[~matched]
    hardest = background.topk(min(_NEGATIVES_PER_MATCH * count, len(background))).values
    return (errors[matched].sum() + hardest.sum() + location) / count


def match(labels: Tensor, defaults: Tensor) -> tuple[Tensor, Tensor]:
    """Each default box's class, 0 for background, and offsets, from rows of class and box."""
    if not len(labels):
        return defaults.new_zeros(len(defaults), dtype=torch.long), torch.zeros_like(defaults)
    ious = overlap(labels[:, None, 1:], decode(torch.zeros_like(defaults), defaults))[0]
    best, label = ious.max(0)
    matched = best >= _MATCH_IOU
    # Each label also takes its best box. One smaller than every default box lies wholly within
    # hundreds of them, all at the same IoU, and the nearest of those is the one that sees it.
    middles = (labels[:, 1:3] + labels[:, 3:]) / 2
    fits = ious * (1 - 1e-4 * torch.cdist(middles, defaults[:, :2]))
    for index, fit in enumerate(fits):
        own = int(fit.argmax())
        matched[own], label[own], fits[:, own] = True, index, -1
    return (labels[label, 0].long() + 1) * matched, encode(labels[label, 1:], defaults)


class DefectTiles:
    def __init__(self, samples: Sequence[Sample], kinds: Sequence[DefectKind]) -> None:
        # Tiles are cut without filtering, so finer images are reduced first.
        self._spots = Spots([s.at_scale(Scale(*map(max, s.scale, _SCALE))) for s in samples])
        self._kinds = kinds

    def __call__(self, rng: Rng) -> Batch:
        return box_batch([self._tile(rng) for _ in range(_BATCH)])

    def _tile(self, rng: Rng) -> tuple[Pixels, Floats]:
        sample, focus_px = self._spots.draw(rng)
        stretch = np.divide(sample.scale, _SCALE) * [rng.choice([-1, 1]), 1]
        linear = turned(rng) * stretch * rng.choice([0.8, 1.0, 1.2])
        pixels, boxes = warped_crop(
            sample.pixels, sample.defect_boxes(), linear, focus_px, (TILE_PX, TILE_PX), rng
        )
        kinds = [self._kinds.index(defect.kind) for defect in sample.defects]
        cut = boxes.clip(0, TILE_PX)
        visible = area(cut) >= np.minimum(0.3 * area(boxes), _VISIBLE_PX**2)
        return relit(pixels, rng), np.column_stack([kinds, cut])[visible]
