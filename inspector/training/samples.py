"""Labelled images, as the trainers take them."""

from dataclasses import dataclass

from inspector.findings import Defect, Pixels, Rim, Scale


@dataclass(frozen=True, slots=True)
class Sample:
    pixels: Pixels
    scale: Scale
    defects: tuple[Defect, ...] = ()
    rims: tuple[Rim, ...] = ()
    name: str = ""
