"""The loss of the shipped detectors: each box is learnt by the few cells that predict it best."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspector.training.detectors import Cells

_CELLS_PER_BOX = 8
_FAIR_IOU = 0.7


def aligned_loss(network: nn.Module, pixels: Tensor, labels: Tensor) -> Tensor:
    """Each row of `labels` is image index, class, x0, y0, x1, y1."""
    cells: Cells = network(pixels)
    boxes = cells.boxes()
    wanted = torch.zeros_like(cells.logits)
    box_loss = boxes.sum() * 0
    if len(labels):
        image, kind, truth = labels[:, 0].long(), labels[:, 1].long(), labels[:, 2:]
        with torch.no_grad():
            label, cell, quality = _assign(cells, boxes, image, kind, truth)
        wanted[image[label], cell, kind[label]] = quality
        _, generalised = overlap(boxes[image[label], cell], truth[label])
        box_loss = ((1 - generalised) * quality).sum()
    class_loss = functional.binary_cross_entropy_with_logits(cells.logits, wanted, reduction="sum")
    return (class_loss + 4 * box_loss) / wanted.sum().clamp(min=len(pixels))


def _assign(
    cells: Cells, boxes: Tensor, image: Tensor, kind: Tensor, truth: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Pairs of a label and a cell, and the score that the cell is to learn."""
    finest_stride = float(cells.centres[1, 0] - cells.centres[0, 0])
    middle = (truth[:, None, :2] + truth[:, None, 2:]) / 2
    half = ((truth[:, None, 2:] - truth[:, None, :2]) / 2).clamp(min=finest_stride * 0.75)
    label, cell = ((cells.centres - middle).abs() <= half).all(2).nonzero(as_tuple=True)
    iou = overlap(boxes[image[label], cell], truth[label])[0].clamp(min=1e-3)

    def most(values: Tensor, group: Tensor) -> Tensor:
        peaks = values.new_zeros(max(len(truth), boxes[..., 0].numel()))
        return peaks.scatter_reduce_(0, group, values, "amax")[group]

    # A cell inside two boxes serves the one that it predicts better.
    iou = iou * (iou == most(iou, image[label] * len(cells.centres) + cell))
    fit = cells.logits[image[label], cell, kind[label]].sigmoid().sqrt() * iou**3
    table = fit.new_zeros(len(truth), len(cells.centres)).index_put_((label, cell), fit)
    chosen = (fit > 0) & (fit >= table.topk(_CELLS_PER_BOX).values[label, -1])
    # A loose box around a crack is still a crack, so a fair overlap earns the full score.
    ceiling = (most(iou, label) / _FAIR_IOU).clamp(0.3, 1.0)
    quality = fit / most(fit, label).clamp(min=1e-20) * ceiling
    return label[chosen], cell[chosen], quality[chosen]


def overlap(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU of x0, y0, x1, y1 boxes."""

    def area(low: Tensor, high: Tensor) -> Tensor:
        size = (high - low).clamp(min=0)
        return size[..., 0] * size[..., 1]

    lows, highs = (first[..., :2], second[..., :2]), (first[..., 2:], second[..., 2:])
    shared = area(torch.maximum(*lows), torch.minimum(*highs))
    union = area(lows[0], highs[0]) + area(lows[1], highs[1]) - shared + 1e-6
    hull = area(torch.minimum(*lows), torch.maximum(*highs)) + 1e-6
    return shared / union, shared / union - 1 + union / hull
