"""`evaluate`: the station's models against labelled images."""

from __future__ import annotations

import importlib.util
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from inspector.cli import options
from inspector.errors import UnusableError

if TYPE_CHECKING:
    from inspector.station.config import Config
    from inspector.training.evaluation.report import Report
    from inspector.training.samples import Sample
    from inspector.vision.engine import Vision

app = typer.Typer()
evaluate = typer.Typer(help="Score a model on labelled images.", no_args_is_help=True)
app.add_typer(evaluate, name="evaluate")

Dataset = Annotated[
    Path,
    typer.Argument(
        readable=False, help="A COCO file or export, rim labels, or images/ and masks/ in a folder."
    ),
]
Model = Annotated[
    Path | None,
    typer.Option(help="An ONNX file, or a folder from `train`; the shipped models by default."),
]
ReportFolder = Annotated[
    Path | None,
    typer.Option("--report", metavar="DIR", help="Write a page with curves and worst mistakes."),
]


@evaluate.command()
def holes(
    dataset: Dataset,
    mm_per_px: options.MmPerPx = None,
    calibration: options.CalibrationFile = None,
    config: options.ConfigFile = None,
    model: Model = None,
    report: ReportFolder = None,
    as_json: options.AsJson = False,
) -> None:
    """Holes found, missed and false, their errors, and Dice beside three classical baselines."""
    run = _prepare("holes", dataset, (mm_per_px, calibration, config), model, report)
    from inspector.training.evaluation.holes import evaluate_holes

    by_pixel = any(sample.hole_mask().any() for sample in run.samples if sample.rims)
    run.show(evaluate_holes(run.vision, _with_progress(run.samples), by_pixel=by_pixel), as_json)


@evaluate.command()
def defects(
    dataset: Dataset,
    mm_per_px: options.MmPerPx = None,
    calibration: options.CalibrationFile = None,
    config: options.ConfigFile = None,
    model: Model = None,
    transposed: Annotated[
        bool, typer.Option("--transposed", help="Swap the axes, and so the grain's direction.")
    ] = False,
    report: ReportFolder = None,
    as_json: options.AsJson = False,
) -> None:
    """AP50 for each class, and escapes and false rejects at the working thresholds."""
    run = _prepare("defects", dataset, (mm_per_px, calibration, config), model, report)
    from inspector.training.evaluation.defects import evaluate_defects

    images: Iterable[Sample] = _with_progress(run.samples)
    if transposed:
        images = (sample.transposed() for sample in images)
    min_scores = run.config.grading.min_scores if run.config else {}
    run.show(evaluate_defects(run.vision, images, min_scores), as_json, transposed=transposed)


@dataclass(frozen=True)
class _Run:
    task: str
    dataset: Path
    samples: Sequence[Sample]
    config: Config | None
    vision: Vision
    models: dict[str, str]
    folder: Path | None

    def show(self, report: Report, as_json: bool, **settings: object) -> None:
        from inspector.cli.tables import print_rows
        from inspector.training.evaluation.page import render_page

        facts = {"dataset": str(self.dataset), "images": len(self.samples), **settings}
        facts["provider"] = self.vision.provider
        readable = facts | {f"{role} model": version for role, version in self.models.items()}
        if as_json:
            print(json.dumps({**facts, "models": self.models, **report.figures}))
        else:
            print(*(f"{key}: {value}" for key, value in readable.items()), "", sep="\n")
            for title, rows in report.tables.items():
                if rows:
                    print_rows(title, rows)
        if self.folder:
            page = render_page(f"Evaluation of {self.task}", readable, report)
            options.write_file(self.folder / f"{self.task}.html", page.encode(errors="replace"))


def _prepare(
    task: Literal["holes", "defects"],
    dataset: Path,
    scale_options: tuple[str | None, Path | None, Path | None],
    model: Path | None,
    folder: Path | None,
) -> _Run:
    """Everything that can be refused is refused here, before the work."""
    if importlib.util.find_spec("pycocotools") is None:
        raise UnusableError(
            "this needs pycocotools: in the project's folder, pip install '.[train]'"
        )
    from inspector.training.datasets import read_dataset
    from inspector.vision.engine import Vision, VisionSettings

    # A dataset may state its own scale, so unlike elsewhere none of the three is required.
    setup = options.resolve(*scale_options) if any(scale_options) else None
    config = setup.config if setup else None
    settings = config.vision if config else VisionSettings()
    roles = ("holes", "rims") if task == "holes" else ("defects",)
    vision = Vision(settings.model_copy(update=_model_files(model, roles)))
    samples = read_dataset(dataset, setup.geometry.scale if setup else None)
    if task == "defects" and not (samples := [s for s in samples if s.surface_labelled]):
        raise UnusableError(f"{dataset}: labels holes only; give a dataset of surface defects")
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UnusableError(f"{folder}: cannot hold the report: {error.strerror}") from error
    models = {role: vision.versions[role] for role in roles}
    return _Run(task, dataset, samples, config, vision, models, folder)


def _model_files(model: Path | None, roles: Sequence[str]) -> dict[str, Path]:
    if model is None:
        return {}
    if not model.is_dir():
        return {roles[0]: model}
    files = {role: model / f"{role}.onnx" for role in roles}
    if not (present := {role: file for role, file in files.items() if file.exists()}):
        raise UnusableError(f"{model}: holds no {roles[0]}.onnx; name a model or its folder")
    return present


def _with_progress(samples: Sequence[Sample]) -> Iterator[Sample]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    yield from track(samples, "evaluating", console=console, disable=not console.is_terminal)
