"""Training the map network, and the edge network on what a map draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from inspector.simulation.rendering.canvas import Rng
from inspector.training.backdrops import Backdrops
from inspector.training.edge_batches import edge_batch, ray_rows
from inspector.training.edge_network import EdgeNetwork, edge_loss
from inspector.training.job import Job, helper_network
from inspector.training.loop import Batch, Lesson
from inspector.training.map_batches import MAP_SCALE, map_batch, map_rows
from inspector.training.map_network import MapNetwork, map_loss
from inspector.training.panel_scenes import panel_scene, sides_scene
from inspector.training.recipe import Recipe
from inspector.training.stock import Rows, Supply, joined
from inspector.vision.description import Description, Ground, Task

_STEPS = 40_000
_BLANKS = 3
"""For each scene of a panel."""
_CAPACITIES = {"scenes": 20_000, "rays": 10_000_000}


@dataclass(frozen=True)
class PanelSource:
    backdrops: Backdrops
    models: Path
    """The map in this folder draws the guesses, with the mistakes that a map makes on the line."""

    def __call__(self, rng: Rng) -> Mapping[str, Rows]:
        scene = panel_scene(self.backdrops, rng)
        mapper = helper_network(self.models / "map.onnx", Task.MAP)
        blanks = [sides_scene(self.backdrops, rng) for _ in range(_BLANKS)]
        rays = joined([ray_rows(each, mapper, rng) for each in (scene, *blanks)])
        return {"scenes": map_rows(scene, rng), "rays": rays}


def train_map(job: Job, backdrops: Backdrops) -> list[Path]:
    job.claim_folder("map", "edges")
    with Supply(PanelSource(backdrops, job.helpers), _CAPACITIES) as supply:
        return job.publish(*job.train(map=map_recipe(supply), edges=edge_recipe(supply)))


def map_recipe(supply: Supply) -> Recipe:
    def batch(rng: Rng) -> Batch:
        return map_batch(supply.stock("scenes", rng), rng)

    description = Description(
        format=1,
        task=Task.MAP,
        architecture="shipped",
        classes=tuple(ground.name.lower() for ground in Ground),
        thresholds=(0.5,) * len(Ground),
        mm_per_px=MAP_SCALE,
    )
    lesson = Lesson(MapNetwork(), batch, map_loss, rate=3e-3, bfloat16=True)
    return Recipe(lesson, _STEPS, description, free_size=True)


def edge_recipe(supply: Supply) -> Recipe:
    def batch(rng: Rng) -> Batch:
        return edge_batch(supply.stock("rays", rng), rng)

    description = Description(
        format=1, task=Task.EDGES, architecture="shipped", classes=("edge",), thresholds=(0.5,)
    )
    lesson = Lesson(EdgeNetwork(), batch, edge_loss, rate=3e-3, bfloat16=True)
    return Recipe(lesson, _STEPS, description)
