"""The U-Net that maps a scan: belt, face, machined or label, for each cell of 2 x 2 pixels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspector.training.layers import Residual, Rise, conv, on_log_scale
from inspector.vision.description import Ground

_ORDINARY_LOSS = 0.15


class _BeltStem(nn.Module):
    """Features of the scan against the empty belt, which is read once for all rows."""

    def __init__(self, maps: int) -> None:
        super().__init__()
        self.scan = nn.Conv2d(1, maps, 8, 4, 2, bias=False)
        self.belt = nn.Conv2d(1, maps, (1, 8), (1, 4), (0, 2), bias=False)
        self.norm = nn.BatchNorm2d(maps)
        with torch.no_grad():  # most filters start on texture, and a few on gray levels
            self.scan.weight -= self.scan.weight.mean((2, 3), keepdim=True)
            self.belt.weight.zero_()
            for index, (scan, belt) in enumerate([(1, 1), (1, -1), (-1, 1), (-1, -1)] * 2):
                self.scan.weight[index] += scan * 0.02
                self.belt.weight[index] += belt * 0.16

    def forward(self, pixels: Tensor) -> Tensor:
        with torch.autocast(pixels.device.type, enabled=False):
            scan, belt = on_log_scale(pixels[:, :1]), on_log_scale(pixels[:, 1:, :1])
            features = self.scan(scan) + self.belt(belt)
        return functional.relu(self.norm(features.contiguous(memory_format=torch.channels_last)))


class MapNetwork(nn.Module):
    """Takes the scan and, as a second channel, the empty belt of each column.

    It has wide layers on a coarse grid, which in int8 cost less than narrow ones on a fine grid.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_BeltStem(48), conv(48, 48))
        self.middle = nn.Sequential(conv(48, 64, 2), Residual(64))
        self.deep = nn.Sequential(conv(64, 96, 2), Residual(96), Residual(96), Residual(96))
        self.to_middle, self.to_fine = Rise(96, 64, 64), Rise(64, 48, 48)
        self.head = nn.Conv2d(48, len(Ground) * 4, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        fine = self.fine(pixels)
        middle = self.middle(fine)
        merged = self.to_fine(self.to_middle(self.deep(middle), middle), fine)
        return functional.pixel_shuffle(self.head(merged), 2)


def map_loss(network: nn.Module, pixels: Tensor, shares: Tensor) -> Tensor:
    """`shares` (n x grounds x h x w) is how much of each cell each ground covers."""
    log_p = network(pixels).float().log_softmax(1)
    log_belt, log_face, log_machined, log_label = log_p.unbind(1)
    face = shares[:, Ground.FACE] + shares[:, Ground.LABEL]
    open_ = shares[:, Ground.BELT] + shares[:, Ground.MACHINED]
    # Where the face ends matters most; whether belt or a recess lies beyond, far less.
    misses = -face * log_face.logaddexp(log_label) - open_ * log_belt.logaddexp(log_machined)
    misses = misses + torch.special.xlogy(face, face) + torch.special.xlogy(open_, open_)
    near_edge = functional.max_pool2d(face, 5, 1, 2) + functional.max_pool2d(-face, 5, 1, 2)
    weights = 1 + 5 * near_edge + 4 * near_edge * shares[:, Ground.MACHINED]
    # One stray blob rejects a panel, however few its cells.
    worst = misses.flatten(1).topk(32, sorted=False).values.clamp(max=6).mean(1)
    kinds = -(shares * log_p).sum(1) + torch.special.xlogy(shares, shares).sum(1)
    by_crop = (misses * weights + 0.4 * kinds).mean((1, 2)) + 0.02 * worst
    # In a few scenes nobody could tell panel from belt. They must not drown out the others.
    return torch.log1p(by_crop / _ORDINARY_LOSS).mean()
