"""The fine U-Net: on an unrolled crop, where the rim is and whether it is a drilled hole."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspector.training.device import on_device
from inspector.training.layers import Residual, Stem, TopDown, conv
from inspector.vision.polar import DIRECTIONS, STEPS


class RimNetwork(nn.Module):
    """Gives logits for the rim's step on each ray (n x rays x steps), and for a hole (n)."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                Stem(16, size=5, stride=1),
                nn.Sequential(conv(16, 32, 2), conv(32, 32)),
                nn.Sequential(conv(32, 48, 2), conv(48, 48)),
                nn.Sequential(conv(48, 64, 2), Residual(64)),
            ]
        )
        self.whole = nn.Sequential(conv(128, 64, size=1), conv(64, 64, size=1))
        self.hole = nn.Conv2d(64, 1, 1)
        self.up = TopDown((16, 32, 48, 64))
        self.rim = nn.Sequential(conv(16, 16), nn.Conv2d(16, 1, 3, padding=1))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        levels = []
        features = pixels
        for stage in self.stages:
            features = stage(features)
            levels.append(features)
        # Telling a rim from a shadow's edge takes a view of the whole hole.
        pooled = [features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)]
        whole = self.whole(torch.cat(pooled, 1))
        levels[-1] = features + whole
        merged = self.rim[0](self.up(levels))
        with torch.autocast(pixels.device.type, enabled=False):
            return self.rim[1](merged.float())[:, 0], self.hole(whole.float())[:, 0, 0, 0]


def rim_loss(network: nn.Module, pixels: Tensor, truth: Tensor) -> Tensor:
    """For the first crops, `truth` (holes x rays) is the step at which each ray meets the rim.

    The other crops show no hole.
    """
    rim_logits, hole_logits = network(pixels)
    is_hole = (torch.arange(len(pixels), device=pixels.device) < len(truth)).float()
    # A panel offers hundreds of look-alikes for each hole.
    kind_loss = functional.binary_cross_entropy_with_logits(hole_logits, is_hole, 3 - 2 * is_hole)
    log_likelihood = rim_logits[: len(truth)].log_softmax(2)
    grid = torch.arange(STEPS, device=pixels.device)
    wanted = (1 - (grid - truth[..., None]).abs()).clamp(min=0)
    misses = (torch.special.xlogy(wanted, wanted) - wanted * log_likelihood).sum(2).mean(1)
    # Scatter between rays averages out. What moves the centre or the radius does not.
    miss = (log_likelihood.exp() * grid).sum(2) - truth
    shift = (miss[..., None] * on_device(DIRECTIONS).float()).mean(1) * 2
    drift = miss.mean(1).abs() + shift.abs().sum(1)
    # Some worn rims nobody could place. They must not drown out the others.
    return torch.log1p((misses + drift) / 2).mean() + kind_loss
