"""The U-Net that maps a scan: belt, face, machined or label, for each cell of 2 x 2 pixels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspector.training.layers import Residual, Rise, Stem, conv
from inspector.vision.description import Ground

_ORDINARY_LOSS = 0.15


class MapNetwork(nn.Module):
    """Takes the scan and, as a second channel, the empty belt of each column."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = Stem(16, size=6, stride=2, channels=2)
        self.stages = nn.ModuleList(
            [
                nn.Sequential(conv(16, 32, 2), conv(32, 32)),
                nn.Sequential(conv(32, 48, 2), conv(48, 48)),
                nn.Sequential(conv(48, 64, 2), Residual(64), Residual(64)),
            ]
        )
        with torch.no_grad():  # a stem starts blind to gray levels, which here tell much
            self.stem.filters.weight[0] += 0.02
            self.stem.filters.weight[1] += torch.tensor([0.02, -0.02])[:, None, None]
            self.stem.filters.weight[2] += torch.tensor([-0.02, 0.02])[:, None, None]
        self.rises = nn.ModuleList([Rise(64, 48, 48), Rise(48, 32, 32), Rise(32, 16, 16)])
        self.head = nn.Conv2d(16, len(Ground), 1)

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.stem(pixels)
        skips = []
        for stage in self.stages:
            skips.append(features)
            features = stage(features)
        for rise in self.rises:
            features = rise(features, skips.pop())
        logits: Tensor = self.head(features)
        return logits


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
