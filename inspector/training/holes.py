"""Training the coarse and the fine hole network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from inspector.simulation.rendering.canvas import Rng
from inspector.training import papers
from inspector.training.backdrops import Backdrops
from inspector.training.box_loss import aligned_loss
from inspector.training.decoys import mine_decoys
from inspector.training.detectors import CoarseNetwork
from inspector.training.hole_batches import (
    COARSE_SCALE,
    coarse_batch,
    coarse_rows,
    decoy_rows,
    hole_rows,
    rim_batch,
)
from inspector.training.job import Job, helper_network
from inspector.training.loop import Batch, Lesson
from inspector.training.recipe import Recipe
from inspector.training.rim_network import RimNetwork, rim_loss
from inspector.training.samples import Sample
from inspector.training.scenes import hole_scene, print_scene, rendered
from inspector.training.stock import Rows, Supply
from inspector.vision.description import Description, Task

_STEPS = 40_000
_CAPACITIES = {"scenes": 20_000, "holes": 600_000, "decoys": 300_000}
_SITE_SHARE, _WOOD_SHARE, _PRINT_SHARE = 0.4, 0.15, 0.35
_LARGEST_SCENE_MM = 200.0
_UNET_SCENES, _UNET_CROP_PX = 10_000, 128


@dataclass(frozen=True)
class HoleSource:
    site: Sequence[Sample]
    backdrops: Backdrops
    models: Path
    """The networks in this folder find the decoys: what fools them is worth learning."""

    def __call__(self, rng: Rng) -> Mapping[str, Rows]:
        sample = self.sample(rng)
        middles_px = [*sample.ellipses()[:, :2], rng.random(2) * sample.pixels.shape[::-1]]
        sample = sample.around(middles_px[rng.integers(len(middles_px))], _LARGEST_SCENE_MM)
        coarse = helper_network(self.models / "holes.onnx", Task.HOLE_BOXES)
        fine = helper_network(self.models / "rims.onnx", Task.RIMS)
        return {
            "scenes": coarse_rows(sample, rng),
            "holes": hole_rows(sample, rng),
            "decoys": decoy_rows(sample, mine_decoys(sample, coarse, fine, rng), rng),
        }

    def sample(self, rng: Rng) -> Sample:
        for samples, share in ((self.site, _SITE_SHARE), (self.backdrops.wood, _WOOD_SHARE)):
            if samples and rng.random() < share:
                return samples[int(rng.integers(len(samples)))]
        return (print_scene if rng.random() < _PRINT_SHARE else hole_scene)(self.backdrops, rng)


def train_holes(job: Job, site: Sequence[Sample], backdrops: Backdrops) -> list[Path]:
    job.claim_folder("holes", "rims")
    source = HoleSource(site, backdrops, job.helpers)
    if job.architecture != "shipped":
        options = frozenset(job.architecture.split("-")[1:])
        samples = rendered(
            source.sample, min(_UNET_SCENES, 4 * job.steps_of(_STEPS) + 20), job.seed
        )
        return job.publish(*job.train(holes=papers.unet_recipe(options, samples, _UNET_CROP_PX)))
    with Supply(source, _CAPACITIES) as supply:
        return job.publish(*job.train(holes=coarse_recipe(supply), rims=rim_recipe(supply)))


def coarse_recipe(supply: Supply) -> Recipe:
    def batch(rng: Rng) -> Batch:
        return coarse_batch(supply.stock("scenes", rng), rng)

    description = Description(
        format=1,
        task=Task.HOLE_BOXES,
        architecture="shipped",
        classes=("hole",),
        thresholds=(0.03,),  # low, since the fine network has the last word
        mm_per_px=COARSE_SCALE,
    )
    lesson = Lesson(CoarseNetwork(), batch, aligned_loss, rate=4e-3)
    return Recipe(lesson, _STEPS, description, free_size=True)


def rim_recipe(supply: Supply) -> Recipe:
    def batch(rng: Rng) -> Batch:
        return rim_batch(supply.stock("holes", rng), supply.stock("decoys", rng), rng)

    description = Description(
        format=1, task=Task.RIMS, architecture="shipped", classes=("hole",), thresholds=(0.5,)
    )
    lesson = Lesson(RimNetwork(), batch, rim_loss, rate=4e-3, bfloat16=True)
    return Recipe(lesson, _STEPS, description)
