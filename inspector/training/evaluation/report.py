"""What an evaluation has to show, whether as JSON, as tables or as a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inspector.findings import Defect, Floats, Rim
from inspector.training.samples import Sample

Table = Sequence[Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class Curve:
    title: str
    points: Floats
    """Rows of recall and precision."""
    working_point: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class Mistake:
    caption: str
    badness: float
    """Orders a gallery, worst first."""
    sample: Sample
    subject: Defect | Rim
    labels: Sequence[Defect | Rim]
    found: Sequence[Defect | Rim]


@dataclass(frozen=True, slots=True)
class Report:
    figures: Mapping[str, object]
    tables: Mapping[str, Table]
    curves: Sequence[Curve]
    galleries: Mapping[str, Sequence[Mistake]]


def shown(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)


def box_of(shape: Defect | Rim) -> tuple[float, float, float, float]:
    if isinstance(shape, Defect):
        return shape.box_px
    x, y = shape.x_px + 0.5 - shape.width_px / 2, shape.y_px + 0.5 - shape.height_px / 2
    return x, y, x + shape.width_px, y + shape.height_px
