"""Which of the detector's findings are defects of the wood, rather than the belt or machining."""

import numpy as np

from inspector.findings import Defect, DefectKind
from inspector.judgement.matching import Match

EDGE_MARGIN_MM = 1.0
CRACK_MARGIN_MM = 1.5
"""How far a "crack" may reach past a drilled rim and still be only its shadow."""
HOLE_MARGIN_MM = 2.5
_SPINE_INSETS_MM = (0.0, 1.5, 3.0)
_SPINE_STEPS = np.linspace(-1, 1, 17)


def defects_of_the_wood(match: Match) -> list[Defect]:
    return [
        defect
        for defect in match.sighting.findings.defects
        if not _is_drilled_hole(defect, match) and not _is_off_the_face(defect, match)
    ]


def _is_drilled_hole(defect: Defect, match: Match) -> bool:
    """Whether the whole box lies on one hole. A crack that runs out of a hole does not."""
    sighting = match.sighting
    holes = match.partners[~match.missing]
    if defect.kind != DefectKind.PINHOLE:  # a large worm hole stays a defect, rim or not
        holes = np.append(holes, np.flatnonzero(match.unexpected))
    corners = sighting.geometry.to_mm(np.array(_corners_px(defect)), sighting.thickness_mm)
    arms = np.subtract.outer(corners, sighting.centres[holes])
    reach_mm = np.maximum(np.abs(arms.real), np.abs(arms.imag)).max(axis=0)
    radii_mm = sighting.diameters_mm[holes] / 2
    if defect.kind == DefectKind.CRACK:
        return bool(np.any(reach_mm <= radii_mm + CRACK_MARGIN_MM))
    return bool(np.any(reach_mm <= radii_mm + np.maximum(HOLE_MARGIN_MM, radii_mm / 4)))


def _is_off_the_face(defect: Defect, match: Match) -> bool:
    """Whether the defect lies, from end to end, off the panel or in the template's areas.

    The box of a skewed edge or groove is mostly sound wood, so its diagonals are tested, not its
    area. They stop short of the corners by half the width of such a line, which is unknown.
    """
    sighting, scale = match.sighting, match.sighting.geometry.scale
    first, last = _corners_px(defect)
    half = (last - first) / 2
    insets_mm = np.minimum(_SPINE_INSETS_MM, min(half.real * scale.x, half.imag * scale.y))
    arms = half - insets_mm * complex(1 / scale.x, 1 / scale.y)
    spines_px = np.asarray(first + half + np.outer(np.append(arms, arms.conj()), _SPINE_STEPS))
    spines = match.frame.from_belt(sighting.geometry.to_mm(spines_px, sighting.thickness_mm))
    on_panel = match.frame.depth_mm(spines) > EDGE_MARGIN_MM
    return any(
        all(match.pattern.in_area(point, EDGE_MARGIN_MM) for point in spine[inside].tolist())
        for spine, inside in zip(spines, on_panel, strict=True)
    )


def _corners_px(defect: Defect) -> tuple[complex, complex]:
    x0, y0, x1, y1 = defect.box_px
    return complex(x0 - 0.5, y0 - 0.5), complex(x1 - 0.5, y1 - 0.5)
