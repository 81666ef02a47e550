"""The panel's outer edge follows the drawing all the way round."""

import numpy as np

from inspector.judgement.checks.report import (
    MAX_DEVIATIONS,
    Report,
    deviation,
    listed,
    place,
    untaught_hint,
    where,
)
from inspector.judgement.lines import within
from inspector.judgement.matching import Match
from inspector.judgement.rules import Rules
from inspector.reasons import Cause, Reason

_LONGEST_UNSEEN_MM = 25
_ALL_SEEN = 0.9
"""Of the contour's length. Grooves' ends and inner corners take a little of it on any part."""


def check(match: Match, rules: Rules) -> Report:
    plan = match.drawing.plan
    patches = [patch for patch in match.patches if patch.on_contour]
    found, messages = [], []
    for patch in sorted(patches, key=lambda patch: -patch.shape.area)[:MAX_DEVIATIONS]:
        found.append(deviation(Cause.WRONG_CONTOUR, patch, match))
        if patch.is_lacking:
            messages.append(
                f"contour: a piece is missing, {where(found[-1])}{untaught_hint(match)}"
            )
        else:
            messages.append(f"contour: material is left outside it, {where(found[-1])}")
    # Each end of a side is off by half of its lean.
    if not abs(lean_mm := match.placement.lean_mm) <= 2 * plan.limit_mm:
        side_mm = min(plan.size.real, plan.size.imag)
        limit = f"limit {2 * plan.limit_mm:g}"
        messages.insert(0, f"out of square by {abs(lean_mm):.1f} mm over {side_mm:g} mm; {limit}")
    reasons = list(listed(Cause.WRONG_CONTOUR, messages)) or _unseen(match)
    has_gaps = len(plan.contour_wall) < _ALL_SEEN * plan.contour.length
    return Report(
        reasons,
        checked=["contour"] if len(plan.contour_wall) else [],
        not_checked=["contour_along_areas"] if has_gaps and plan.areas else [],
        deviations=found,
    )


def _unseen(match: Match) -> list[Reason]:
    """A stretch with no edge in its place and no fault to show for it was not measured."""
    plan = match.drawing.plan
    wall, unseen = plan.contour_wall, ~(np.abs(match.differences.contour_gaps) <= plan.limit_mm + 1)
    if unseen.sum() < _LONGEST_UNSEEN_MM or match.faults:
        return []
    unseen &= ~within(match.holes_near(plan.contour), wall.points)
    if len(run := wall.runs(unseen)[0]) < _LONGEST_UNSEEN_MM:
        return []
    message = f"{len(run)} mm of the contour cannot be made out at {place(run.points.mean())}"
    return [Reason(Cause.NO_OUTLINE, message)]
