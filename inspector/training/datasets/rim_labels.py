"""Rim labels: a JSON object that gives each image's holes as ellipses."""

from pathlib import Path

from pydantic import PositiveFloat, RootModel

from inspector.findings import Rim
from inspector.settings import validate
from inspector.training.datasets.intake import Entry, Intake, MmPerPx
from inspector.training.samples import Sample


class _Hole(Entry):
    cx: float
    cy: float
    rx: PositiveFloat
    ry: PositiveFloat
    partial: bool = False
    unsure: bool = False


class _Image(Entry):
    holes: list[_Hole]
    mm_per_px: MmPerPx | None = None


def read_rim_labels(data: object, file: Path, intake: Intake) -> None:
    for name, entry in validate(RootModel[dict[str, _Image]], data, file).root.items():
        path = file.parent / name.replace("\\", "/")
        if (pixels := intake.image(path)) is None:
            continue
        height, width = pixels.shape
        for h in entry.holes:
            if not (-h.rx < h.cx < width + h.rx and -h.ry < h.cy < height + h.ry):
                place = f"the hole at {h.cx:g}, {h.cy:g}"
                intake.report(path, f"{place} lies outside the image of {width} x {height} px")
        intake.add(
            Sample(
                pixels,
                intake.scale(entry.mm_per_px),
                rims=tuple(Rim(h.cx, h.cy, 2 * h.rx, 2 * h.ry) for h in entry.holes),
                name=name,
                partial_rims=frozenset(i for i, h in enumerate(entry.holes) if h.partial),
                unsure_rims=frozenset(i for i, h in enumerate(entry.holes) if h.unsure),
                surface_labelled=False,
            )
        )
