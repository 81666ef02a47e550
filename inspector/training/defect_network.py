"""The shipped single-shot defect detector and its loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspector.training.layers import Pyramid, Residual, Stem, cell_centres, conv

STRIDE = 8
_CELLS_PER_DEFECT = 8


class DefectNetwork(nn.Module):
    """Gives class logits (n x cells x classes) and boxes (n x cells x 4) at stride 8."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.stem = Stem(32, size=8, stride=4)
        self.pyramid = Pyramid(
            [
                nn.Sequential(conv(32, 48, 2), conv(48, 48)),
                nn.Sequential(conv(48, 80, 2), Residual(80)),
                nn.Sequential(conv(80, 112, 2), Residual(112), Residual(112)),
            ],
            maps=(48, 80, 112),
        )
        last = nn.Conv2d(48, 4 + classes, 1)
        assert last.bias is not None
        nn.init.normal_(last.weight, std=0.01)
        last.bias.data = torch.tensor([1.0] * 4 + [-6.0] * classes)
        self.head = nn.Sequential(conv(48, 48), last)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        raw = self.head(self.pyramid(self.stem(pixels)))
        centres = cell_centres(raw, STRIDE).flatten(1).T
        cells = raw.flatten(2).transpose(1, 2)
        # sinh reaches both the far end of a crack and a pinhole that lies beside the cell's centre.
        growth = torch.exp(cells[..., :4].clamp(-3.0, 5.0))
        reach = (growth - 1 / growth) * (STRIDE / 2)
        return cells[..., 4:], torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], 2)


def defect_loss(network: nn.Module, pixels: Tensor, labels: Tensor) -> Tensor:
    """Task-aligned loss. Each row of `labels` is image index, class, x0, y0, x1, y1."""
    logits, boxes = network(pixels)
    wanted = torch.zeros_like(logits)
    box_loss = boxes.sum() * 0
    if len(labels):
        centres = cell_centres(pixels[..., ::STRIDE, ::STRIDE], STRIDE).flatten(1).T
        image, kind, truth = labels[:, 0].long(), labels[:, 1].long(), labels[:, 2:]
        with torch.no_grad():
            quality = _assign(logits[image, :, kind].sigmoid(), boxes[image], truth, image, centres)
        label, cell = quality.nonzero(as_tuple=True)
        wanted[image[label], cell, kind[label]] = quality[label, cell]
        _, generalised = overlap(boxes[image[label], cell], truth[label])
        box_loss = ((1 - generalised) * quality[label, cell]).sum()
    class_loss = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
    return (class_loss + 4 * box_loss) / wanted.sum().clamp(min=len(pixels))


def _assign(scores: Tensor, boxes: Tensor, truth: Tensor, image: Tensor, centres: Tensor) -> Tensor:
    """For each label and cell, the score to learn: above zero for the cells that fit it best."""
    middle = (truth[:, None, :2] + truth[:, None, 2:]) / 2
    half = ((truth[:, None, 2:] - truth[:, None, :2]) / 2).clamp(min=STRIDE * 0.75)
    inside = ((centres - middle).abs() <= half).all(2)
    iou = overlap(boxes, truth[:, None])[0].clamp(min=1e-3) * inside
    # A cell inside two boxes serves the one that it predicts better.
    best = iou.new_zeros(int(image.max()) + 1, iou.shape[1])
    best.scatter_reduce_(0, image[:, None].expand_as(iou), iou, "amax")
    iou = iou * (iou == best[image])
    fit = scores.sqrt() * iou**3
    fit = fit * (fit >= fit.topk(_CELLS_PER_DEFECT).values[:, -1:])
    ceiling = iou.amax(1, keepdim=True).clamp(min=0.3)
    return fit / fit.amax(1, keepdim=True).clamp(min=1e-20) * ceiling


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
