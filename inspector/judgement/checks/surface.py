"""Solid wood has no defect past its grading rules."""

from functools import partial

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from inspector.findings import Defect, DefectKind
from inspector.judgement.checks.report import Report
from inspector.judgement.grading import grade
from inspector.judgement.lines import within
from inspector.judgement.matching import Match
from inspector.judgement.result import Point
from inspector.judgement.rules import Rules

EDGE_MARGIN_MM = 1.0
CRACK_MARGIN_MM = 1.5
"""How far a "crack" may reach past a drilled rim and still be only its shadow."""
HOLE_MARGIN_MM = 2.5
_SPINE_INSETS_MM = (0.0, 1.5, 3.0)
_SPINE_STEPS = np.linspace(-1, 1, 17)


def check(match: Match, rules: Rules) -> Report:
    view, limits = match.measurement.view, rules.surface_limits
    if limits is None:
        return Report(not_checked=["surface"])
    if not view.defect_kinds:
        raise ValueError("solid wood was scanned without a search of its surface")
    scale = match.measurement.geometry.scale
    defects, reasons = grade(_of_the_wood(match), scale, limits, partial(_place_of, match=match))
    # A site's own model may know fewer kinds of defect than the rules name.
    unknown = [kind.value for kind in limits if kind not in view.defect_kinds]
    return Report(reasons, checked=["surface"], not_checked=unknown, defects=defects)


def _of_the_wood(match: Match) -> list[Defect]:
    """Rather than of the belt, or of the machining."""
    plan = match.drawing.plan
    face = plan.contour - shapely.union_all([area.shape for area in plan.areas])
    sound = face.buffer(-EDGE_MARGIN_MM)
    return [
        defect
        for defect in match.measurement.view.defects
        if not _is_drilled_hole(defect, match) and not _is_off_the_face(defect, match, sound)
    ]


def _place_of(defect: Defect, match: Match) -> Point:
    measurement, middle_px = match.measurement, np.array([sum(_corners_px(defect)) / 2])
    (at,) = match.placement.to_plan(measurement.geometry.to_mm(middle_px, measurement.thickness_mm))
    return round(float(at.real), 1), round(float(at.imag), 1)


def _is_drilled_hole(defect: Defect, match: Match) -> bool:
    """Whether the whole box lies on one hole. A crack that runs out of a hole does not."""
    measurement = match.measurement
    holes = match.partners[~match.missing]
    if defect.kind != DefectKind.PINHOLE:  # a large worm hole stays a defect, rim or not
        holes = np.append(holes, np.flatnonzero(match.unexpected))
    corners = measurement.geometry.to_mm(np.array(_corners_px(defect)), measurement.thickness_mm)
    arms = np.subtract.outer(corners, measurement.centres[holes])
    reach_mm = np.maximum(np.abs(arms.real), np.abs(arms.imag)).max(axis=0)
    radii_mm = measurement.diameters_mm[holes] / 2
    if defect.kind == DefectKind.CRACK:
        return bool(np.any(reach_mm <= radii_mm + CRACK_MARGIN_MM))
    return bool(np.any(reach_mm <= radii_mm + np.maximum(HOLE_MARGIN_MM, radii_mm / 4)))


def _is_off_the_face(defect: Defect, match: Match, sound: BaseGeometry) -> bool:
    """Whether the defect lies, from end to end, off the panel or in the template's areas.

    The box of a skewed edge or groove is mostly sound wood, so its diagonals are tested, not its
    area. They stop short of the corners by half the width of such a line, which is unknown.
    """
    measurement, scale = match.measurement, match.measurement.geometry.scale
    first, last = _corners_px(defect)
    half = (last - first) / 2
    insets_mm = np.minimum(_SPINE_INSETS_MM, min(half.real * scale.x, half.imag * scale.y))
    arms = half - insets_mm * complex(1 / scale.x, 1 / scale.y)
    spines_px = np.asarray(first + half + np.outer(np.append(arms, arms.conj()), _SPINE_STEPS))
    spines = match.placement.to_plan(
        measurement.geometry.to_mm(spines_px, measurement.thickness_mm)
    )
    return not within(sound, spines).any(axis=1).all()


def _corners_px(defect: Defect) -> tuple[complex, complex]:
    x0, y0, x1, y1 = defect.box_px
    return complex(x0 - 0.5, y0 - 0.5), complex(x1 - 0.5, y1 - 0.5)
