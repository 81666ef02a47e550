"""What both papers' training has in common."""

import numpy as np
import torch
from torch import nn

from inspector.findings import Floats, Pixels
from inspector.simulation.rendering.canvas import Rng


def adam(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    return [torch.optim.Adam(network.parameters(), rate, fused=True)]


def turned(rng: Rng) -> Floats:
    """The matrix of a random quarter turn."""
    return np.linalg.matrix_power(np.array([[0.0, -1.0], [1.0, 0.0]]), int(rng.integers(4)))


def relit(pixels: Pixels, rng: Rng, gamma: float = 1.0, noise: float = 0.0) -> Pixels:
    """With a brightness up to 10 gray levels off."""
    levels = (255 * np.linspace(0, 1, 256) ** gamma + rng.uniform(-10, 10)).astype(np.float32)
    image = levels[pixels]
    if noise:
        image += noise * rng.standard_normal(image.shape, np.float32)
    return np.asarray(np.clip(image + 0.5, 0, 255), np.uint8)
