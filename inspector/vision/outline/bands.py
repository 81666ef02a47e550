"""Which step in a side's mean profile is the edge of the face.

Between belt and face may lie a shadow, the panel's side face, and the rounded edge, which is part
of the face. Further in may lie a groove or a darker stave, which change nothing.
"""

from itertools import pairwise

import numpy as np

from inspector.vision.outline.lines import median
from inspector.vision.outline.overview import Map
from inspector.vision.outline.strip import crests, rise

WIDEST_SHADOW_MM = 22.0
LEAD_IN_PX = 8
"""The index of the outermost step in a profile."""

_WIDEST_SIDE_FACE_MM = 9.0
_NARROWEST_STAVE_MM = 4.5
_WIDEST_ROUNDING_MM = 2.4
_BLOOM_MM = 1.2
"""A side face that saturates the sensor swallows the rounded edge, and spills over the face."""


def face_edge(profile: Map, face: float, pedestal: float, pixel_mm: float) -> tuple[int, float]:
    """The step to measure, and how many pixels outside it the face ends.

    `face` is the gray level inside the side, beyond any shadow.
    """
    steepness = np.abs(rise(np.log(profile + np.float32(pedestal))[None]))
    peaks = np.flatnonzero(crests(steepness, 0.015)[0])
    steps = [
        LEAD_IN_PX,
        *(int(peak) for peak in peaks if LEAD_IN_PX + 1 < peak < len(profile) - 2),
        len(profile),
    ]
    levels = [
        median(profile[outer + 1 : max(inner, outer + 2)]) for outer, inner in pairwise(steps)
    ]
    thin_px = max(_WIDEST_ROUNDING_MM / pixel_mm, 4)
    belt = float(profile[:3].mean())

    def is_face(band: int) -> bool:
        outer, inner = steps[band : band + 2]
        level, next_level = levels[band : band + 2]
        if inner - outer <= thin_px:
            halo = level < 0.93 * min(belt, face) or steepness[0, outer] < steepness[0, inner] / 3
            # A rounded edge darkens gradually; a narrow side face levels off.
            flat = steepness[0, outer:inner].min() < steepness[0, inner] / 3
            return level > (0.72 if flat else 0.5) * face and not halo
        if (inner - LEAD_IN_PX) * pixel_mm > _WIDEST_SIDE_FACE_MM:
            return level > min(0.5 * face, 0.8 * belt)
        # On a bright belt, a shadow may be nearly as light as a dark face.
        shadow = level < 0.8 * belt and abs(level - face) > abs(next_level - face) + 0.06 * face
        darkest = 0.72 if (inner - outer) * pixel_mm < _NARROWEST_STAVE_MM else 0.62
        return darkest * face < level < 1.7 * face and not shadow

    band = next((band for band in range(len(levels) - 1) if is_face(band)), len(levels) - 1)
    if band and max(levels[:band]) > 2.5 * max(face, belt):
        return steps[band], _BLOOM_MM / pixel_mm

    # A side face nearly as bright as the face is given away by the glint of the edge above it.
    for glint in range(band + 1, len(levels) - 1):
        outer, inner = steps[glint : glint + 2]
        wall = median(profile[steps[band] : outer])
        if (
            inner - outer <= thin_px < outer - steps[band] <= _WIDEST_SIDE_FACE_MM / pixel_mm
            and profile[outer:inner].max() > 1.2 * max(wall, levels[glint + 1])
            and abs(wall - face) > 0.15 * face > abs(levels[glint + 1] - face)
        ):
            return outer, 0.0
    return steps[band], 0.0
