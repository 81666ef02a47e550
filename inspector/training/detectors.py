"""The shipped networks that find things: the coarse U-Net for holes and the SSD for defects."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from inspector.training.layers import Pyramid, Residual, Stem, TopDown, cell_centres, conv


class Cells(NamedTuple):
    """What a detector says at each of its cells."""

    logits: Tensor
    """n x cells x classes."""
    reach: Tensor
    """n x cells x 4: from the cell's centre to the box's left, top, right and bottom."""
    centres: Tensor
    """cells x 2."""

    def boxes(self) -> Tensor:
        return torch.cat(
            [self.centres - self.reach[..., :2], self.centres + self.reach[..., 2:]], 2
        )


def _head(maps: int, classes: int) -> nn.Sequential:
    last = nn.Conv2d(maps, 4 + classes, 1)
    assert last.bias is not None
    nn.init.normal_(last.weight, std=0.01)
    last.bias.data = torch.tensor([1.0] * 4 + [-6.0] * classes)
    return nn.Sequential(conv(maps, maps), last)


def _cells(raw: Tensor, stride: int) -> Cells:
    cells = raw.flatten(2).transpose(1, 2)
    # sinh reaches both the far end of a crack and a pinhole that lies beside the cell's centre.
    growth = torch.exp(cells[..., :4].clamp(-3.0, 5.0))
    reach = (growth - 1 / growth) * (stride / 2)
    return Cells(cells[..., 4:], reach, cell_centres(raw, stride).flatten(1).T)


class DefectNetwork(nn.Module):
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
        self.head = _head(48, classes)

    def forward(self, pixels: Tensor) -> Cells:
        return _cells(self.head(self.pyramid(self.stem(pixels))), stride=8)


class CoarseNetwork(nn.Module):
    """Proposes small holes at stride 4, and large ones on its way up, at stride 16."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = Stem(16, size=8, stride=4)
        self.middle = nn.Sequential(conv(16, 32, 2), conv(32, 32))
        self.deep = Pyramid(
            [
                nn.Sequential(conv(32, 32, 2), conv(32, 32)),
                nn.Sequential(conv(32, 48, 2), Residual(48)),
            ],
            maps=(32, 48),
        )
        self.up = TopDown((16, 32, 32))
        self.small, self.large = _head(16, 1), _head(32, 1)

    def forward(self, pixels: Tensor) -> Cells:
        fine = self.fine(pixels)
        middle = self.middle(fine)
        deep = self.deep(middle)
        small = _cells(self.small(self.up([fine, middle, deep])), stride=4)
        large = _cells(self.large(deep), stride=16)
        return Cells(*(torch.cat(pair, -2) for pair in zip(small, large, strict=True)))
