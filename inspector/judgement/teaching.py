"""A template from a good panel."""

import numpy as np

from inspector.judgement.sighting import Sighting
from inspector.judgement.verdict import DIAMETER_RANGE_MM
from inspector.parts.template import Hole, Template


def teach(sighting: Sighting, known: Template) -> Template:
    """The panel as it measures, with its longer side as the length."""
    frame = max(
        (frame for frame in sighting.frames if frame.length_mm >= frame.width_mm),
        key=lambda frame: frame.axis.real + frame.axis.imag,
    )
    taught = sighting.drilled & ~sighting.worm_holes
    centres = frame.from_belt(sighting.centres[taught]).round(2)
    diameters_mm = np.clip(sighting.diameters_mm[taught], *DIAMETER_RANGE_MM).round(2)
    holes = [
        Hole(x_mm=centre.real, y_mm=centre.imag, diameter_mm=size, face=sighting.geometry.face)
        for centre, size in zip(centres.tolist(), diameters_mm.tolist(), strict=True)
    ]
    return Template(
        name=known.name,
        material=known.material,
        thickness_mm=known.thickness_mm,
        length_mm=round(frame.length_mm, 2),
        width_mm=round(frame.width_mm, 2),
        holes=tuple(sorted(holes, key=lambda hole: (round(hole.y_mm / 4), hole.x_mm))),
    )
