"""Building blocks of the shipped networks: plain convolutions, which every runtime runs fast."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv(maps_in: int, maps_out: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(maps_in, maps_out, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(maps_out),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, maps: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv(maps, maps), conv(maps, maps)[:2])

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.body(features))


class Stem(nn.Module):
    """Gray levels to features. On a log scale, a change of exposure is only an offset."""

    def __init__(self, maps: int, size: int, stride: int, channels: int = 1) -> None:
        super().__init__()
        self.filters = nn.Conv2d(channels, maps, size, stride, (size - stride) // 2, bias=False)
        self.norm = nn.BatchNorm2d(maps)
        with torch.no_grad():  # start blind to that offset, which would drown the texture
            self.filters.weight -= self.filters.weight.mean((2, 3), keepdim=True)

    def forward(self, pixels: Tensor) -> Tensor:
        with torch.autocast(pixels.device.type, enabled=False):  # half precision blurs gray levels
            features = self.filters(torch.log(pixels.float() + 6.0) - 4.5)
        return functional.relu(self.norm(features))


class Rise(nn.Module):
    """One step of a U-Net's way up, to a level twice the size."""

    def __init__(self, deep: int, skip: int, maps_out: int) -> None:
        super().__init__()
        self.narrow, self.blend = conv(deep, skip, size=1), conv(skip, maps_out)

    def forward(self, deep: Tensor, skip: Tensor) -> Tensor:
        merged: Tensor = self.blend(skip + _doubled(self.narrow(deep)))
        return merged


def _doubled(features: Tensor) -> Tensor:
    with torch.autocast(features.device.type, enabled=False):  # which would widen it to fp32
        doubled: Tensor = functional.interpolate(features, scale_factor=2.0)
    return doubled


class TopDown(nn.Module):
    """A U-Net's way up, with additive skips. Each level is half the size of the one before."""

    def __init__(self, maps: Sequence[int]) -> None:
        super().__init__()
        self.narrow = nn.ModuleList(conv(deep, wide, size=1) for wide, deep in pairwise(maps))

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        merged = levels[-1]
        for narrow, level in zip(reversed(self.narrow), reversed(levels[:-1]), strict=True):
            merged = level + _doubled(narrow(merged))
        return merged


class Pyramid(nn.Module):
    """Stages run in turn, then merged back to the size of the first one's output."""

    def __init__(self, stages: Sequence[nn.Module], maps: Sequence[int]) -> None:
        super().__init__()
        self.stages = nn.ModuleList(stages)
        self.up = TopDown(maps)

    def forward(self, features: Tensor) -> Tensor:
        levels = []
        for stage in self.stages:
            features = stage(features)
            levels.append(features)
        merged: Tensor = self.up(levels)
        return merged


def cell_centres(features: Tensor, stride: int) -> Tensor:
    """x and y (2 x h x w) of each feature cell, where pixel i spans i to i + 1."""
    rows, columns = (
        (torch.arange(size, device=features.device, dtype=torch.float32) + 0.5) * stride
        for size in features.shape[2:]
    )
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
