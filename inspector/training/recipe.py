"""Everything needed to make one model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from inspector.findings import Pixels
from inspector.training.loop import Lesson
from inspector.vision.description import Description


def _unchanged(network: nn.Module) -> nn.Module:
    return network


@dataclass(frozen=True)
class Recipe:
    lesson: Lesson
    steps: int
    """The length of a run from scratch."""
    description: Description
    trial: Pixels | None = None
    """n x c x h x w, on which the export is compared with PyTorch; by default, a batch."""
    free_size: bool = False
    """Whether the model takes sizes other than the trial's."""
    deploy: Callable[[nn.Module], nn.Module] = _unchanged
    """Wraps the trained network, where its outputs are not yet those of its task."""
    int8: bool = False
    """Whether the model carries a quantized copy."""

    def inputs(self, rng: np.random.Generator) -> Pixels:
        """A few from a batch."""
        return np.asarray(torch.as_tensor(self.lesson.batch(rng)[0][:4]).cpu(), np.uint8)
