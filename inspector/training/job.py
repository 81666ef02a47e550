"""One run of `inspector train`, and the folder that it works in."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from inspector.errors import UnusableError
from inspector.training.export import amended, export
from inspector.training.loop import fit
from inspector.training.quantizing import int8_copy
from inspector.training.recipe import Recipe
from inspector.vision.description import Description, Task
from inspector.vision.network import Network
from inspector.vision.settings import SHIPPED, VisionSettings

_TUNING_STEPS, _TUNING_RATE = 0.05, 0.2
"""Fine-tuning takes these shares of the steps and the rate of a run from scratch."""
_INT8_BATCHES = 24
_CHECKPOINT_FORMAT = 2


@dataclass(frozen=True)
class Job:
    output: Path
    architecture: str
    data: str
    """What the models learn from, in words, for their provenance."""
    seed: int = 0
    steps: int | None = None
    start: Path | None = None
    """A folder with the models to fine-tune; None to train from scratch."""

    @property
    def work(self) -> Path:
        return self.output / "work"

    @property
    def helpers(self) -> Path:
        """The folder of the models whose mistakes the new ones learn from."""
        return self.start or SHIPPED

    def claim_folder(self, *roles: str) -> None:
        """Refuse a folder that holds a finished model, or the checkpoints of another run."""
        for role in roles:
            if (model := self.output / f"{role}.onnx").exists():
                raise UnusableError(
                    f"{model}: exists, and may be in use. Training never overwrites a model; "
                    "choose another --output"
                )
        ours = json.dumps(
            [_CHECKPOINT_FORMAT, self.architecture, self.data, self.seed, str(self.start)]
        )
        note = self.work / f"{roles[0]}.json"
        if note.exists() and note.read_text(encoding="utf-8") != ours:
            raise UnusableError(
                f"{self.output}: holds an unfinished run with other data or options, or of "
                "another version. Resume it as it was begun, or choose another --output"
            )
        try:
            self.work.mkdir(parents=True, exist_ok=True)
            note.write_text(ours, encoding="utf-8")
        except OSError as error:
            raise UnusableError(f"{self.output}: {error.strerror}") from error
        torch.manual_seed(self.seed)

    def steps_of(self, from_scratch: int) -> int:
        return self.steps or round(from_scratch * (_TUNING_STEPS if self.start else 1))

    def train(self, **recipes: Recipe) -> list[Network]:
        """Train or resume the models of these roles together, and export into the work folder."""
        steps = self.steps_of(max(recipe.steps for recipe in recipes.values()))
        recipes = {role: self._begun(role, recipe, steps) for role, recipe in recipes.items()}
        lessons = {role: recipe.lesson for role, recipe in recipes.items()}
        trained = fit(lessons, steps, self.seed, self.work / f"{'-'.join(recipes)}.pt")
        return [
            self._exported(network, recipe, self.work / f"{role}.onnx")
            for network, (role, recipe) in zip(trained, recipes.items(), strict=True)
        ]

    def _begun(self, role: str, recipe: Recipe, steps: int) -> Recipe:
        """With its starting weights, and their story in its description."""
        lesson, description, origin = recipe.lesson, recipe.description, "from scratch"
        if self.start:
            parent = _open(self.start / f"{role}.onnx", recipe)
            _load_weights(lesson.network, parent)
            lesson = replace(lesson, rate=lesson.rate * _TUNING_RATE)
            description = _with_thresholds_of(parent, description)
            origin = f"from {parent.version} ({parent.description.provenance})"
        provenance = f"{steps} steps, seed {self.seed}, on {self.data}; {origin}"
        description = description.model_copy(update={"provenance": provenance})
        return replace(recipe, lesson=lesson, description=description)

    def _exported(self, trained: nn.Module, recipe: Recipe, path: Path) -> Network:
        rng = np.random.default_rng(self.seed)
        trial = recipe.inputs(rng) if recipe.trial is None else recipe.trial
        export(recipe.deploy(trained), recipe.description, trial, path, free_size=recipe.free_size)
        if not recipe.int8:
            return _open(path, recipe)
        batches = (recipe.inputs(rng) for _ in range(_INT8_BATCHES))
        return amended(_open(path, recipe), int8=int8_copy(path, batches))

    def publish(self, *networks: Network) -> list[Path]:
        return [network.path.rename(self.output / network.path.name) for network in networks]


@cache
def helper_network(path: Path, task: Task) -> Network:
    """For one core of those that render. Each process opens its own."""
    return Network(path, [task], VisionSettings(device="cpu", threads=1))


def _open(path: Path, recipe: Recipe) -> Network:
    return Network(path, [recipe.description.task], VisionSettings(threads=torch.get_num_threads()))


def _with_thresholds_of(parent: Network, description: Description) -> Description:
    if parent.description.classes != description.classes:
        raise UnusableError(f"{parent.path}: knows other classes than {description.classes}")
    return description.model_copy(update={"thresholds": parent.description.thresholds})


def _load_weights(network: nn.Module, parent: Network) -> None:
    """An export keeps the weights' names, behind the prefixes of its wrappers."""
    graph = onnx.load(parent.path).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    # The exporter stores equal tensors once.
    copies = [node for node in graph.node if node.op_type == "Identity" and node.input[0] in stored]
    stored |= {node.output[0]: stored[node.input[0]] for node in copies}
    by_name = {name.replace("network.", ""): values for name, values in stored.items()}
    for name, weight in network.state_dict().items():
        if weight.is_floating_point():
            values = by_name.get(name.replace("network.", ""))
            if values is None or values.shape != weight.shape:
                raise UnusableError(
                    f"{parent.path}: a {parent.description.architecture} model without the weight "
                    f"{name}. Choose the same --architecture, or train --from-scratch"
                )
            weight.copy_(torch.tensor(values))
