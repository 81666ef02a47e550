"""Everything needed to make one model."""

from collections.abc import Callable
from dataclasses import dataclass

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
    trial: Pixels
    """n x 1 x h x w, on which the export is compared with PyTorch."""
    free_size: bool = False
    """Whether the model takes sizes other than the trial's."""
    deploy: Callable[[nn.Module], nn.Module] = _unchanged
    """Wraps the trained network, where its outputs are not yet those of its task."""
