"""The hole models, and the classical baselines, against labelled images."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

import cv2
import numpy as np

from inspector.findings import Defect, Rim
from inspector.training.evaluation import baselines
from inspector.training.evaluation.overlap import Counts, count, pixel_scores
from inspector.training.evaluation.rates import area_m2
from inspector.training.evaluation.report import Curve, Mistake, Report, Table, shown
from inspector.training.evaluation.rim_matching import Matching, match_rims
from inspector.training.samples import Sample
from inspector.vision import dense
from inspector.vision.description import Task
from inspector.vision.engine import Vision
from inspector.vision.resampling import resample


@dataclass(frozen=True, slots=True)
class Spread:
    """The mean keeps the errors' signs; the others are of their sizes."""

    mean: float
    median: float
    p95: float
    worst: float


def evaluate_holes(vision: Vision, images: Iterable[Sample], *, by_pixel: bool) -> Report:
    """`by_pixel` adds the scores of masks, which need at least one labelled hole."""
    matchings, counts = [], defaultdict(list)
    for sample in images:
        rims = vision.survey(sample.scale, surface=False).finish(sample.pixels)[0]
        matchings.append(match_rims(sample, rims))
        if by_pixel:
            labelled = sample.hole_mask()
            for method, mask in _masks(vision, sample, rims).items():
                counts[method].append(count(labelled, mask))
    return score_holes(matchings, counts)


def _masks(vision: Vision, sample: Sample, rims: list[Rim]) -> dict[str, baselines.Mask]:
    masks = {"model": Sample(sample.pixels, sample.scale, rims=tuple(rims)).hole_mask()}
    if vision.holes.task is Task.HOLE_MASK:  # as published: before any ellipse is fitted
        description = vision.holes.description
        image = resample(sample.pixels, sample.scale, description.scale)
        likelihood = cv2.resize(dense.segment(vision.holes, image), sample.pixels.shape[::-1])
        masks["raw_mask"] = likelihood >= description.thresholds[0]
    for name, edge_filter in baselines.EDGE_FILTERS.items():
        masks[name] = baselines.segment(sample.pixels, edge_filter)
    return masks


def score_holes(matchings: Sequence[Matching], counts: Mapping[str, Sequence[Counts]]) -> Report:
    found, missed = sum(len(m.pairs) for m in matchings), sum(len(m.missed) for m in matchings)
    false, area = sum(len(m.false) for m in matchings), sum(area_m2(m.sample) for m in matchings)
    tally = {
        "found": found,
        "missed": missed,
        "false": false,
        "cut": sum(len(m.sample.partial_rims) for m in matchings),
        "in_missing_knots": sum(len(m.in_missing_knots) for m in matchings),
    }
    exact = [(pair, m.sample.scale) for m in matchings for pair in m.pairs if pair.exact]
    errors = {}
    for unit in ("px", "mm") if exact else ():
        rows = np.array([pair.errors(scale if unit == "mm" else (1, 1)) for pair, scale in exact])
        for name, column in zip(("centre", "diameter"), rows.T, strict=True):
            sizes = np.percentile(np.abs(column), [50, 95, 100]).tolist()
            errors[f"{name}_{unit}"] = asdict(Spread(float(column.mean()), *sizes))
    pixels = {method: asdict(pixel_scores(each)) for method, each in counts.items()}

    holes_row = {name.replace("_", " "): str(value) for name, value in tally.items()}
    return Report(
        figures={
            **tally,
            "area_m2": area,
            "false_per_m2": false / area,
            "measured": len(exact),
            "errors": errors,
            "pixels": pixels,
        },
        tables={
            "Holes": [holes_row | {"m²": f"{area:.2f}", "false per m²": f"{false / area:.2f}"}],
            f"Errors on {len(exact)} exactly labelled holes": _table("error", errors),
            "Pixels, pooled": _table("method", {m: s["pooled"] for m, s in pixels.items()}),
            "Pixels, mean over the images with a hole": _table(
                "method", {m: s["per_image"] for m, s in pixels.items()}
            ),
        },
        curves=[_curve(matchings, found + missed)] if found else [],
        galleries=_mistakes(matchings),
    )


def _table(heading: str, rows: Mapping[str, Mapping[str, float]]) -> Table:
    return [
        {heading: name.replace("_", " ")} | {key: shown(value) for key, value in row.items()}
        for name, row in rows.items()
    ]


def _curve(matchings: Sequence[Matching], labels: int) -> Curve:
    scored = [(pair.found.score, 1) for m in matchings for pair in m.pairs]
    scored += [(rim.score, 0) for m in matchings for rim in m.false]
    hits = np.cumsum([hit for _, hit in sorted(scored, key=lambda row: (-row[0], row[1]))])
    points = np.column_stack([hits / labels, hits / np.arange(1, len(hits) + 1)])
    start = [0, points[0, 1]]
    return Curve("holes, down to the working threshold", np.vstack([start, points]), (*points[-1],))


def _mistakes(matchings: Sequence[Matching]) -> dict[str, list[Mistake]]:
    missed, false, misplaced = [], [], []
    for m in matchings:
        labels: list[Defect | Rim] = [*m.sample.rims, *m.sample.defects]
        scale, scene = m.sample.scale, (labels, m.rims)
        for rim in m.missed:
            size_mm = rim.width_px * scale.x
            missed.append(Mistake(f"{size_mm:.1f} mm", size_mm, m.sample, rim, *scene))
        for rim in m.false:
            caption = f"{rim.width_px * scale.x:.1f} mm at {rim.score:.2f}"
            false.append(Mistake(caption, rim.score, m.sample, rim, *scene))
        for pair in m.pairs:
            if pair.exact:
                centre_mm, diameter_mm = pair.errors(scale)
                caption = f"centre {centre_mm:.2f} mm, diameter {diameter_mm:+.2f} mm"
                badness = max(centre_mm, abs(diameter_mm))
                misplaced.append(Mistake(caption, badness, m.sample, pair.label, *scene))
    return {"Missed holes": missed, "False holes": false, "Furthest from their labels": misplaced}
