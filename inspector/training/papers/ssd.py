"""The default-box SSD of "Surface Detection of Solid Wood Defects Based on SSD Improved with
ResNet", on VGG16 or ResNet101."""

from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspector.training.detectors import Cells
from inspector.training.layers import conv

Base = Literal["vgg16", "resnet101"]
TILE_PX = 300
_MAP_SIDES = (38, 19, 10, 5, 3, 1)
_ASPECTS = (1, 2, 3, 1 / 2, 1 / 3)
_BOXES_PER_CELL = len(_ASPECTS) + 1
_CENTRE_UNIT, _SIZE_UNIT = 0.1, 0.2
"""Offsets from a default box are learnt in these units, as in the original SSD."""


def default_boxes() -> Tensor:
    """x, y, width and height in pixels, in the order of the network's outputs."""
    step = (0.95 - 0.2) / (len(_MAP_SIDES) - 1)
    scales = [0.2 + step * level for level in range(len(_MAP_SIDES) + 1)]
    boxes = []
    for side, (scale, following) in zip(_MAP_SIDES, pairwise(scales), strict=True):
        sizes = [(scale * aspect**0.5, scale / aspect**0.5) for aspect in _ASPECTS]
        sizes.append(((scale * following) ** 0.5,) * 2)
        steps = (torch.arange(side) + 0.5) / side
        centres = torch.cartesian_prod(steps, steps).flip(1).repeat_interleave(len(sizes), 0)
        boxes.append(torch.cat([centres, torch.tensor(sizes).repeat(side * side, 1)], 1))
    return torch.cat(boxes) * TILE_PX


def encode(xyxy: Tensor, defaults: Tensor) -> Tensor:
    low, high = xyxy[..., :2], xyxy[..., 2:]
    shift = ((low + high) / 2 - defaults[..., :2]) / defaults[..., 2:]
    growth = torch.log((high - low) / defaults[..., 2:])
    return torch.cat([shift / _CENTRE_UNIT, growth / _SIZE_UNIT], -1)


def decode(offsets: Tensor, defaults: Tensor) -> Tensor:
    middle = defaults[..., :2] + offsets[..., :2] * _CENTRE_UNIT * defaults[..., 2:]
    half = torch.exp((offsets[..., 2:] * _SIZE_UNIT).clamp(max=4.0)) * defaults[..., 2:] / 2
    return torch.cat([middle - half, middle + half], -1)


class _Bottleneck(nn.Module):
    def __init__(self, maps_in: int, maps: int, stride: int) -> None:
        super().__init__()
        last = conv(maps // 4, maps, size=1)[:2]
        # Starting near the identity lets a hundred layers train from scratch.
        nn.init.constant_(last.get_parameter("1.weight"), 0.1)
        narrow = maps // 4
        self.body = nn.Sequential(conv(maps_in, narrow, size=1), conv(narrow, narrow, stride), last)
        self.shortcut = nn.Identity() if maps_in == maps else conv(maps_in, maps, stride, 1)[:2]

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.body(features) + self.shortcut(features))


def _resnet101() -> tuple[list[nn.Module], list[int]]:
    def layer(maps_in: int, maps: int, blocks: int, stride: int) -> nn.Sequential:
        rest = (_Bottleneck(maps, maps, 1) for _ in range(blocks - 1))
        return nn.Sequential(_Bottleneck(maps_in, maps, stride), *rest)

    stem = nn.Sequential(conv(3, 64, 2, size=7), nn.MaxPool2d(3, 2, 1), layer(64, 256, 3, 1))
    first = nn.Sequential(stem, layer(256, 512, 4, 2))
    return [first, layer(512, 1024, 23, 2), layer(1024, 2048, 3, 2)], [512, 1024, 2048]


def _vgg16() -> tuple[list[nn.Module], list[int]]:
    """With batch norm, without which it does not train from scratch. The export folds it away."""

    def block(*maps: int) -> nn.Sequential:
        return nn.Sequential(*(conv(maps_in, maps_out) for maps_in, maps_out in pairwise(maps)))

    pool = nn.MaxPool2d(2, ceil_mode=True)
    first = nn.Sequential(
        *(block(3, 64, 64), pool, block(64, 128, 128), pool),
        *(block(128, 256, 256, 256), pool, block(256, 512, 512, 512)),
    )
    second = nn.Sequential(
        *(pool, block(512, 512, 512, 512), nn.MaxPool2d(3, 1, 1)),
        *(nn.Conv2d(512, 1024, 3, padding=6, dilation=6), nn.ReLU(), conv(1024, 1024, size=1)),
    )
    return [first, second, _extra(1024, 512, stride=2)], [512, 1024, 512]


def _extra(maps_in: int, maps: int, stride: int) -> nn.Sequential:
    """Halves the map, or with a stride of 1 trims its border."""
    shrink = nn.Conv2d(maps // 2, maps, 3, stride, padding=stride - 1)
    return nn.Sequential(conv(maps_in, maps // 2, size=1), shrink, nn.ReLU())


class Ssd(nn.Module):
    defaults: Tensor

    def __init__(self, base: Base, classes: int) -> None:
        super().__init__()
        stages, maps = {"vgg16": _vgg16, "resnet101": _resnet101}[base]()
        for stride in (2, 1, 1):
            stages.append(_extra(maps[-1], 256, stride))
            maps.append(256)
        self.stages = nn.ModuleList(stages)
        self._values = 4 + 1 + classes
        self.heads = nn.ModuleList(self._head(count) for count in maps)
        self.register_buffer("defaults", default_boxes(), persistent=False)

    def _head(self, maps: int) -> nn.Conv2d:
        head = nn.Conv2d(maps, _BOXES_PER_CELL * self._values, 3, padding=1)
        assert head.bias is not None
        nn.init.normal_(head.weight, std=0.001)
        nn.init.zeros_(head.bias)
        head.bias.data[4 :: self._values] = 5.0  # nearly every box is background
        return head

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """For each default box, its offsets, and logits with the background's first."""
        features = (pixels.float() / 64 - 2).expand(-1, 3, -1, -1)
        outputs = []
        for stage, head, side in zip(self.stages, self.heads, _MAP_SIDES, strict=True):
            features = stage(features)
            boxes = side * side * _BOXES_PER_CELL
            outputs.append(head(features).permute(0, 2, 3, 1).reshape(-1, boxes, self._values))
        raw = torch.cat(outputs, 1)
        return raw[..., :4], raw[..., 4:]


class Decoded(nn.Module):
    """The SSD with the outputs of the shipped detectors, so that the same runner serves it."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        assert isinstance(network, Ssd)
        self.ssd = network

    def forward(self, pixels: Tensor) -> Cells:
        offsets, logits = self.ssd(pixels)
        xyxy, centres = decode(offsets, self.ssd.defaults), self.ssd.defaults[:, :2]
        reach = torch.cat([centres - xyxy[..., :2], xyxy[..., 2:] - centres], 2)
        return Cells(torch.logit(logits.softmax(2)[..., 1:], eps=1e-6), reach, centres)
