"""Rendered panels whose truth is known, and how they are put on the belt."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from inspector.findings import Floats, Pixels, Scale
from inspector.parts.template import Template
from inspector.simulation.belt import Fault, Load
from inspector.simulation.rendering.panel import Blemish, Decor, render_panel


@dataclass(frozen=True, eq=False, slots=True)
class Sample:
    part: Template
    """What it should be."""
    made: Template
    """What it is."""
    faulty: bool
    pixels: Pixels
    corners_px: Floats
    """Clockwise from the top left."""

    @classmethod
    def render(
        cls,
        part: Template,
        scale: Scale,
        width_px: int,
        seed: int,
        *,
        made: Template | None = None,
        blemishes: Sequence[Blemish] = (),
        decor: Decor | None = None,
        skew_deg: float = 0.0,
        plain: bool = False,
    ) -> "Sample":
        """With its length along the belt. It is faulty if `made` or `blemishes` are given."""
        scan = render_panel(
            made or part,
            scale,
            seed,
            quarter_turns=1,
            skew_deg=skew_deg,
            size_px=(width_px, None),
            decor=decor,
            defects=blemishes,
            plain=plain,
        )
        # Turned once, the template's origin is at the top left, and its length runs down the image.
        corners_px = scan.corners_px[[0, 3, 2, 1]]
        return cls(part, made or part, bool(made or blemishes), scan.pixels, corners_px)


class TriggerFault(StrEnum):
    """Of the sensor's signal on its way to the PLC; the camera's side is in `belt.Fault`."""

    MISSED = "missed_announcement"
    SPURIOUS = "spurious_announcement"


@dataclass(frozen=True, slots=True)
class Ticket:
    """What travels with a load, as its tag."""

    sample: Sample
    code: str | None
    """The part code that the PLC announces."""
    trigger_fault: TriggerFault | None = None
    label: str | None = None
    """Its barcode."""

    def load(self, gap_mm: float, fault: Fault | None = None, fault_s: float = 1.0) -> Load:
        sample = self.sample
        return Load(
            sample.pixels,
            sample.corners_px,
            gap_mm=gap_mm,
            fault=fault,
            fault_s=fault_s,
            exposure_us=sample.part.exposure_us,
            tag=self,
        )
