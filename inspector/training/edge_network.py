"""The U-Net that measures edges: on each ray of a ribbon, where the face ends, and if it does."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspector.training.layers import Residual, Stem, TopDown, conv
from inspector.vision.ribbon import PEAK_STEPS, STEPS


class EdgeNetwork(nn.Module):
    """Gives logits for the edge's step (n x rays x steps) and for there being one (n x rays), and
    the logarithm of the blur in millimetres (n x rays)."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                Stem(24, size=6, stride=2, channels=2),
                nn.Sequential(conv(24, 32, 2), conv(32, 32)),
                nn.Sequential(conv(32, 48, 2), Residual(48)),
            ]
        )
        # Telling the face's edge from a side face's or a shadow's takes a view of the whole ray.
        self.across = nn.Sequential(
            nn.Conv2d(48, 48, (3, STEPS // 8), padding=(1, 0), bias=False),
            nn.BatchNorm2d(48),
            nn.ReLU(inplace=True),
        )
        self.up = TopDown((24, 32, 48))
        self.blend = conv(24, 16)
        self.edge = nn.Conv2d(16, 4, 3, padding=1)
        self.present = nn.Conv2d(16, 1, (3, STEPS // 2), padding=(1, 0))
        self.blur = nn.Conv2d(48, 1, 1)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        levels = []
        features = pixels
        for stage in self.stages:
            features = stage(features)
            levels.append(features)
        across = self.across(features)
        levels[-1] = features + across
        merged = self.blend(self.up(levels))
        with torch.autocast(pixels.device.type, enabled=False):
            edge = functional.pixel_shuffle(self.edge(merged.float()), 2)
        present = functional.interpolate(self.present(merged), scale_factor=(2.0, 1.0))
        blur = functional.interpolate(self.blur(across), scale_factor=(8.0, 1.0))
        return edge[:, 0], present[:, 0, :, 0], blur[:, 0, :, 0]


def edge_loss(network: nn.Module, pixels: Tensor, steps: Tensor, blur_mm: Tensor) -> Tensor:
    """`steps` (n x rays) is where each ray meets the true edge, and negative where it does not."""
    edge_logits, present_logits, log_blur = (output.float() for output in network(pixels))
    present = (steps >= 0).float()
    # To deny a true edge may pass a bad panel, which is worse than to confirm a false one.
    loss = functional.binary_cross_entropy_with_logits(
        present_logits, present, 1.5 + 1.5 * present, reduction="none"
    )
    log_likelihood, grid = edge_logits.log_softmax(2), torch.arange(STEPS, device=pixels.device)
    away = grid - steps[..., None]
    wanted = (1 - away.abs()).clamp(min=0)
    misses = (torch.special.xlogy(wanted, wanted) - wanted * log_likelihood).sum(2)
    loss = loss + (misses + 0.5 * (log_blur - blur_mm.log()).abs()) * present
    # Scatter between rays averages out. What moves a whole stretch of the edge does not.
    peak = (edge_logits - 1e4 * (away.abs() > PEAK_STEPS)).softmax(2)
    drift = ((peak * away).sum(2) * present).unflatten(1, (-1, 16)).mean(2).abs()
    # Some edges nobody could place. They must not drown out the others.
    return torch.log1p((loss.unflatten(1, (-1, 16)).mean(2) + 4 * drift) / 6).mean()
