"""Training a defect detector."""

from collections.abc import Sequence
from pathlib import Path

from inspector.training import papers
from inspector.training.box_loss import aligned_loss
from inspector.training.defect_batches import DEFECT_SCALE, KINDS, DefectBatches, Spots
from inspector.training.detectors import DefectNetwork
from inspector.training.export import amended
from inspector.training.job import Job
from inspector.training.loop import Lesson
from inspector.training.recipe import Recipe
from inspector.training.samples import Sample
from inspector.training.scenes import defect_scene, rendered
from inspector.training.thresholds import choose_thresholds
from inspector.vision.description import Description, Task
from inspector.vision.grain import grain_runs_along_y

_STEPS = 25_000
_COMPOSITES = 2_500
_UNVALIDATED_THRESHOLD = 0.4


def train_defects(job: Job, samples: Sequence[Sample], validation: Sequence[Sample]) -> list[Path]:
    job.claim_folder("defects")
    upright = [s if grain_runs_along_y(s.pixels, s.scale) else s.transposed() for s in samples]
    if job.architecture == "ssd-vgg16":
        recipe = papers.ssd_recipe("vgg16", upright)
    elif job.architecture == "ssd-resnet101":
        recipe = papers.ssd_recipe("resnet101", upright)
    else:
        recipe = _shipped_recipe(job, [sample.at_scale(DEFECT_SCALE) for sample in upright])
    (network,) = job.train(defects=recipe)
    if validation:
        network = amended(network, thresholds=choose_thresholds(network, validation))
    return job.publish(network)


def _shipped_recipe(job: Job, samples: Sequence[Sample]) -> Recipe:
    count = min(_COMPOSITES, job.steps_of(_STEPS) + 10)
    scenes = rendered(lambda rng: defect_scene(samples, rng), count, job.seed)
    batches = DefectBatches(Spots(samples), Spots(scenes))
    description = Description(
        format=1,
        task=Task.DEFECTS,
        architecture="shipped",
        classes=KINDS,
        thresholds=(_UNVALIDATED_THRESHOLD,) * len(KINDS),
        mm_per_px=DEFECT_SCALE,
    )
    lesson = Lesson(DefectNetwork(len(KINDS)), batches, aligned_loss, rate=3e-3)
    return Recipe(lesson, _STEPS, description, free_size=True, int8=True)
