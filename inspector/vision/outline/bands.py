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
    steepness = np.abs(rise(np.log(profile + np.float32(pedestal))[None]))[0]
    steps = [*_steps(steepness), len(profile)]
    levels = [
        median(profile[outer + 1 : max(inner, outer + 2)]) for outer, inner in pairwise(steps)
    ]
    belt = float(profile[:3].mean())

    def is_face(band: int) -> bool:
        outer, inner = steps[band : band + 2]
        level, next_level = levels[band : band + 2]
        if inner - outer <= _thin_px(pixel_mm):
            halo = level < 0.93 * min(belt, face) or steepness[outer] < steepness[inner] / 3
            # A rounded edge darkens gradually; a narrow side face levels off.
            changes = np.abs(np.diff(profile[outer : inner + 2]))
            flat = changes[:-2].min() < changes[-2:].max() / 3
            return level > (0.72 if flat else 0.5) * face and not halo
        if (inner - LEAD_IN_PX) * pixel_mm > _WIDEST_SIDE_FACE_MM:
            return level > min(0.5 * face, 0.8 * belt)
        # On a bright belt, a shadow may be nearly as light as a dark face.
        shadow = level < 0.8 * belt and abs(level - face) > abs(next_level - face) + 0.04 * face
        darkest = 0.72 if (inner - outer) * pixel_mm < _NARROWEST_STAVE_MM else 0.62
        return darkest * face < level < 1.7 * face and not shadow

    band = next((band for band in range(len(levels) - 1) if is_face(band)), len(levels) - 1)
    if band and max(levels[:band]) > 2.5 * max(face, belt):
        return steps[band], _BLOOM_MM / pixel_mm

    edge = _past_narrow_side_face(profile, steps[band], face, pixel_mm)
    return _past_light_side_face(profile, edge, face, pixel_mm), 0.0


def _steps(steepness: Map) -> list[int]:
    steps = [LEAD_IN_PX]
    for peak in np.flatnonzero(crests(steepness[None], 0.015)[0, :-2]).tolist():
        between = steepness[steps[-1] : peak + 1]
        if len(between) <= 2:
            continue
        # Without a lull between them, two like peaks belong to one soft step.
        if between.min() < 0.85 * min(between[0], between[-1]) or between[-1] > 2.5 * between[0]:
            steps.append(peak)
    return steps


def _past_narrow_side_face(profile: Map, edge: int, face: float, pixel_mm: float) -> int:
    """Blur joins its two steps into one on a log scale. On linear gray, a lull still parts them."""
    first = edge - 1
    climb = np.diff(profile[first : edge + round(_thin_px(pixel_mm))])
    for lull in range(1, len(climb) - 1):
        outer, inner = climb[:lull].max(), climb[lull + 1 :].max()
        parted = 0 <= climb[lull] < 0.65 * min(outer, inner) and inner > 0.1 * face
        if parted and 0.25 * face < profile[first + lull + 1] < 0.7 * face:
            return first + lull + 1 + int(climb[lull + 1 :].argmax())
    return edge


def _past_light_side_face(profile: Map, edge: int, face: float, pixel_mm: float) -> int:
    """A side face nearly as light as the face is given away by the glint of the edge above it."""
    thin = round(_thin_px(pixel_mm))
    stretch = profile[edge + thin : edge + thin + round(_WIDEST_SIDE_FACE_MM / pixel_mm)]
    glint = edge + thin + int(stretch.argmax()) if len(stretch) else len(profile)
    if glint + 2 * thin > len(profile):
        return edge
    wall, beyond = median(profile[edge:glint]), median(profile[glint + thin // 2 :][:thin])
    unlike, like = abs(wall - face) > 0.12 * face, abs(beyond - face) < 0.15 * face
    if unlike and like and profile[glint] > 1.2 * max(wall, beyond):
        return glint - thin + int(np.diff(profile[glint - thin : glint + 1]).argmax())
    return edge


def _thin_px(pixel_mm: float) -> float:
    return max(_WIDEST_ROUNDING_MM / pixel_mm, 4)
