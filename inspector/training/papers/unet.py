"""The U-Net of Augustauskas, Lipnickas and Surgailis (Sensors 21(11):3633, 2021)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspector.errors import UnusableError

OPTIONS = ("res", "aspp", "se", "coord")
TILE_PX = 320
_MAPS = (16, 32, 64, 128)
_SLOPE = 0.1


def _activated(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(
        layer, nn.BatchNorm2d(layer.out_channels), nn.LeakyReLU(_SLOPE, inplace=True)
    )


def _conv(maps_in: int, maps: int, size: int = 3, dilation: int = 1) -> nn.Sequential:
    return _activated(nn.Conv2d(maps_in, maps, size, 1, size // 2 * dilation, dilation, bias=False))


class _SqueezeExcite(nn.Module):
    def __init__(self, maps: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Linear(maps, maps // 4), nn.ReLU(), nn.Linear(maps // 4, maps), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        gain: Tensor = self.gate(features.mean((2, 3)))
        return features * gain[:, :, None, None]


class _Aspp(nn.Module):
    def __init__(self, maps: int) -> None:
        super().__init__()
        self.dilated = nn.ModuleList(_conv(maps, maps, dilation=rate) for rate in (1, 2, 4))
        self.whole = nn.Sequential(nn.Conv2d(maps, maps, 1), nn.LeakyReLU(_SLOPE))
        self.reduce = _conv(4 * maps, maps, size=1)

    def forward(self, features: Tensor) -> Tensor:
        whole = self.whole(features.mean((2, 3), keepdim=True)).expand_as(features)
        reduced: Tensor = self.reduce(torch.cat([*(b(features) for b in self.dilated), whole], 1))
        return reduced


class _Stage(nn.Module):
    def __init__(self, maps_in: int, maps: int, options: frozenset[str], size: int = 3) -> None:
        super().__init__()
        self.indexed = "coord" in options
        self.body = nn.Sequential(
            _conv(maps_in + 2 * self.indexed, maps, size), _conv(maps, maps, size)
        )
        if "se" in options:
            self.body.append(_SqueezeExcite(maps))
        self.shortcut = _conv(maps_in, maps, size=1)[:2] if "res" in options else None

    def forward(self, features: Tensor, places: Tensor) -> Tensor:
        seen = torch.cat([features, places], 1) if self.indexed else features
        result: Tensor = self.body(seen)
        return result if self.shortcut is None else result + self.shortcut(features)


class UNet(nn.Module):
    def __init__(self, options: frozenset[str]) -> None:
        super().__init__()
        if unknown := sorted(options - set(OPTIONS)):
            raise UnusableError(f"the U-Net has no option {unknown}; choose from {list(OPTIONS)}")
        outermost = options - {"res"}
        self.first = _Stage(1, _MAPS[0], outermost, size=5)
        self.down = nn.ModuleList(_Stage(wide, deep, options) for wide, deep in pairwise(_MAPS))
        self.context = _Aspp(_MAPS[-1]) if "aspp" in options else nn.Identity()
        self.widen = nn.ModuleList(
            _activated(nn.ConvTranspose2d(deep, wide, 3, 2, 1, 1, bias=False))
            for wide, deep in pairwise(_MAPS)
        )
        self.up = nn.ModuleList(
            _Stage(2 * maps, maps, outermost if maps == _MAPS[0] else options)
            for maps in _MAPS[:-1]
        )
        self.last = nn.Conv2d(_MAPS[0], 1, 1)
        assert self.last.bias is not None
        nn.init.constant_(self.last.bias, -3.0)  # few pixels are holes

    def forward(self, pixels: Tensor, corners_px: Tensor | None = None) -> Tensor:
        """Logits, n x h x w. For crops of a tile, `corners_px` (n x 2) says where each begins."""
        gray = pixels.float() / 255
        places = [_places(gray, 2**level, corners_px) for level in range(len(_MAPS))]
        levels = [self.first(gray, places[0])]
        for stage, place in zip(self.down, places[1:], strict=True):
            levels.append(stage(functional.max_pool2d(levels[-1], 2), place))
        features = self.context(levels.pop())
        for level in reversed(range(len(levels))):
            joined = torch.cat([self.widen[level](features), levels[level]], 1)
            features = self.up[level](joined, places[level])
        logits: Tensor = self.last(features)
        return logits[:, 0]


def _places(gray: Tensor, stride: int, corners_px: Tensor | None) -> Tensor:
    """CoordConv's column and row channels, from -1 to 1 across a whole tile."""
    height, width = (int(side) for side in gray.shape[2:])
    columns, rows = (torch.arange(0, side, stride).to(gray) for side in (width, height))
    grid = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
    grid = grid[None].expand(gray.shape[0], -1, -1, -1)
    if corners_px is not None:
        grid = grid + corners_px[:, :, None, None]
    return grid * (2 / TILE_PX) - 1
