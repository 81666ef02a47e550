"""A template from a good panel."""

import numpy as np

from inspector.judgement.sighting import Sighting
from inspector.judgement.verdict import DIAMETER_RANGE_MM
from inspector.parts.template import Area, Hole, Template

_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)


def teach(sighting: Sighting, known: Template) -> Template:
    """The panel as it measures, with its longer side as the length.

    A round opening too large to be judged as a hole becomes an area.
    """
    frame = max(
        (frame for frame in sighting.frames if frame.length_mm >= frame.width_mm),
        key=lambda frame: frame.axis.real + frame.axis.imag,
    )
    taught = sighting.drilled & ~sighting.worm_holes
    centres = frame.from_belt(sighting.centres[taught]).round(2).tolist()
    face, (smallest_mm, largest_mm) = sighting.geometry.face, DIAMETER_RANGE_MM
    holes, areas = [], []
    for centre, measured_mm in zip(centres, sighting.diameters_mm[taught].tolist(), strict=True):
        if measured_mm > largest_mm + known.tolerances.diameter_mm:
            outline = (centre + measured_mm / 2 * _CIRCLE).round(2).tolist()
            areas.append(Area(points_mm=tuple((p.real, p.imag) for p in outline), face=face))
        else:
            diameter_mm = round(min(max(measured_mm, smallest_mm), largest_mm), 2)
            holes.append(
                Hole(x_mm=centre.real, y_mm=centre.imag, diameter_mm=diameter_mm, face=face)
            )
    return Template(
        name=known.name,
        material=known.material,
        thickness_mm=known.thickness_mm,
        length_mm=round(frame.length_mm, 2),
        width_mm=round(frame.width_mm, 2),
        holes=tuple(sorted(holes, key=lambda hole: (round(hole.y_mm / 4), hole.x_mm))),
        areas=tuple(areas),
    )
