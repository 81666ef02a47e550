"""The one training loop: seeded, resumable, with averaged weights."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from torch import Tensor, nn

from inspector.training.device import DEVICE, has_bfloat16, on_device
from inspector.training.optimizer import muon_with_adam

Batch = Sequence[np.ndarray[Any, Any] | Tensor]
CHECKPOINT_EVERY = 200
_AVERAGE_EVERY = 4


def hold_then_decay(done: float) -> float:
    """The share of the full rate. It holds for the first half, so a run can be made longer."""
    return min(1.0, 0.02 + done * 100, 0.01 + 2 * (1 - done))


@dataclass(frozen=True)
class Lesson:
    """A network with its data and its loss."""

    network: nn.Module
    batch: Callable[[np.random.Generator], Batch]
    loss: Callable[..., Tensor]
    """Called with the network, then the batch's arrays as tensors."""
    rate: float
    optimizers: Callable[[nn.Module, float], list[torch.optim.Optimizer]] = muon_with_adam
    schedule: Callable[[float], float] = hold_then_decay
    bfloat16: bool = False
    """Whether the loss copes with it. It is used only on a processor that has it natively."""


class _Pupil:
    """A lesson under way."""

    def __init__(self, lesson: Lesson) -> None:
        self._lesson = lesson
        self._network = lesson.network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average: nn.Module = deepcopy(self._network).eval()
        self._optimizers = lesson.optimizers(self._network, lesson.rate)
        self.stateful: list[Any] = [self._network, self.average, *self._optimizers]
        self._weights = [
            [weight for weight in network.state_dict().values() if weight.is_floating_point()]
            for network in (self.average, self._network)
        ]
        self._in_bfloat16 = lesson.bfloat16 and has_bfloat16()
        self._losses: list[Tensor] = []

    def learn(self, rng: np.random.Generator, done: float) -> None:
        lesson, network = self._lesson, self._network
        batch = [on_device(part) for part in lesson.batch(rng)]
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=self._in_bfloat16):
            loss = lesson.loss(network, *batch)
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 10.0)
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = lesson.rate * lesson.schedule(done)
            optimizer.step()
        self._losses.append(loss.detach())

    def update_average(self, step: int) -> None:
        """It forgets fast at first, so that a short run does not average in its random start."""
        average, current = self._weights
        torch._foreach_lerp_(average, current, max(0.01, 10 / (10 + step // _AVERAGE_EVERY)))

    def recent_loss(self) -> float:
        losses, self._losses = self._losses, []
        return float(torch.stack(losses).mean())


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """Tiny gradients otherwise slow a CPU to a crawl."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_flushing_denormals()
def fit(lessons: Mapping[str, Lesson], steps: int, seed: int, checkpoint: Path) -> list[nn.Module]:
    """Train the named lessons in step, going on from `checkpoint` if it exists.

    Returns their networks with the recent weights averaged.
    """
    torch.backends.cudnn.benchmark = True
    pupils = {name: _Pupil(lesson) for name, lesson in lessons.items()}
    stateful = [part for pupil in pupils.values() for part in pupil.stateful]
    first = _resume(checkpoint, stateful)

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        bar = progress.add_task(" and ".join(lessons), total=steps, completed=first)
        for step in range(first, steps):
            rng, is_last = np.random.default_rng([seed, step]), step + 1 == steps
            for pupil in pupils.values():
                pupil.learn(rng, step / steps)
                if step % _AVERAGE_EVERY == 0 or is_last:
                    pupil.update_average(step)
            progress.advance(bar)
            if (step + 1) % CHECKPOINT_EVERY == 0 or is_last:
                _save(checkpoint, stateful, step + 1)
                losses = (f"{name} {pupil.recent_loss():.4f}" for name, pupil in pupils.items())
                progress.console.log(f"step {step + 1}, loss: {', '.join(losses)}")
    return [pupil.average.cpu() for pupil in pupils.values()]


def _resume(checkpoint: Path, stateful: list[Any]) -> int:
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, map_location=DEVICE)
    for part, state in zip(stateful, saved["states"], strict=True):
        part.load_state_dict(state)
    return int(saved["step"])


def _save(checkpoint: Path, stateful: list[Any], step: int) -> None:
    partial = checkpoint.with_suffix(".partial")
    torch.save({"step": step, "states": [part.state_dict() for part in stateful]}, partial)
    partial.replace(checkpoint)
