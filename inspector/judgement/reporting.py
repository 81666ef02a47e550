"""A match as the records of a result, and its faults in plain words."""

from collections.abc import Iterator

import numpy as np

from inspector.findings import Rim
from inspector.judgement.matching import Match
from inspector.judgement.result import Circle, Ellipse, HoleResult, HoleStatus, PanelResult, Point
from inspector.reasons import Cause, Reason

MAX_REASONS_PER_CAUSE = 5


def panel_result(match: Match) -> PanelResult:
    frame = match.frame
    corners = np.array([0, frame.length_mm, frame.length_mm, 0]) + 1j * np.array(
        [0, 0, frame.width_mm, frame.width_mm]
    )
    first, second, third, fourth = map(_point, match.sighting.to_px(frame, corners).tolist())
    has_pattern = not match.missing.all()
    return PanelResult(
        length_mm=round(frame.length_mm, 3),
        width_mm=round(frame.width_mm, 3),
        corners_px=(first, second, third, fourth),
        size_error_mm=_point(
            complex(frame.length_mm - match.part.length_mm, frame.width_mm - match.part.width_mm)
        ),
        offset_mm=_point(match.offset) if has_pattern else None,
        offset_limit_mm=match.part.tolerances.offset_mm if has_pattern else None,
    )


def hole_results(match: Match) -> list[HoleResult]:
    """The template's holes in its order, then the unexpected ones."""
    pattern, sighting = match.pattern, match.sighting
    rims = sighting.findings.rims
    circles = np.transpose([match.seen.real, match.seen.imag, sighting.diameters_mm]).round(3)
    measured = [Circle(x_mm=x, y_mm=y, diameter_mm=d) for x, y, d in circles.tolist()]
    statuses = np.select(
        [match.missing, match.misplaced, match.wrong_diameter],
        [HoleStatus.MISSING, HoleStatus.MISPLACED, HoleStatus.WRONG_DIAMETER],
        HoleStatus.OK,
    )
    results = [
        HoleResult(
            status=status,
            number=number,
            expected=Circle(x_mm=hole.x_mm, y_mm=hole.y_mm, diameter_mm=hole.diameter_mm),
            measured=None if rim < 0 else measured[rim],
            residual_mm=None if rim < 0 else (residual.real, residual.imag),
            position_limit_mm=position_limit,
            diameter_limit_mm=diameter_limit,
            expected_px=_ellipse(drawn),
            measured_px=None if rim < 0 else _ellipse(rims[rim]),
        )
        for status, number, hole, rim, residual, position_limit, diameter_limit, drawn in zip(
            statuses.tolist(),
            pattern.numbers(),
            pattern.holes,
            match.partners.tolist(),
            match.residuals.round(3).tolist(),
            pattern.position_limits_mm.tolist(),
            pattern.diameter_limits_mm.tolist(),
            sighting.rims_at(match.frame, pattern.centres, pattern.diameters_mm),
            strict=True,
        )
    ]
    return results + [
        HoleResult(
            status=HoleStatus.UNEXPECTED, measured=measured[i], measured_px=_ellipse(rims[i])
        )
        for i in np.flatnonzero(match.unexpected)
    ]


def size_reasons(match: Match) -> Iterator[Reason]:
    part, frame = match.part, match.frame
    for name, nominal, ends in (
        ("length", part.length_mm, frame.lengths_mm),
        ("width", part.width_mm, frame.widths_mm),
    ):
        worst = ends[abs(ends[1] - nominal) > abs(ends[0] - nominal)]
        if abs(worst - nominal) > part.tolerances.size_mm:
            yield Reason(
                Cause.WRONG_SIZE,
                f"{name} {worst:.2f} mm in place of {nominal:g}; limit {part.tolerances.size_mm:g}",
            )


def hole_reasons(match: Match) -> Iterator[Reason]:
    pattern, diameters_mm = match.pattern, match.sighting.diameters_mm
    numbers = pattern.numbers() if match.faults else []

    def hole(i: int) -> str:
        return f"hole {numbers[i]}, Ø{pattern.diameters_mm[i]:g}"

    def missing(i: int) -> str:
        return f"{hole(i)}: missing at {_place(pattern.centres[i])}"

    def unexpected(i: int) -> str:
        return f"unexpected hole, Ø{diameters_mm[i]:.1f}, at {_place(match.seen[i])}"

    def misplaced(i: int) -> str:
        return f"{hole(i)}: {_toward(match.residuals[i])}; limit {pattern.position_limits_mm[i]:g}"

    def wrong_diameter(i: int) -> str:
        measured = diameters_mm[match.partners[i]]
        return f"{hole(i)}: measures Ø{measured:.2f}; limit {pattern.diameter_limits_mm[i]:g}"

    if match.is_shifted:
        limit = match.part.tolerances.offset_mm
        yield Reason(
            Cause.SHIFTED_PATTERN, f"hole pattern: {_toward(match.offset)}; limit {limit:g}"
        )
    for cause, faulty, describe in (
        (Cause.MISSING_HOLE, match.missing, missing),
        (Cause.UNEXPECTED_HOLE, match.unexpected, unexpected),
        (Cause.MISPLACED_HOLE, match.misplaced, misplaced),
        (Cause.WRONG_DIAMETER, match.wrong_diameter, wrong_diameter),
    ):
        indices = np.flatnonzero(faulty).tolist()
        yield from (Reason(cause, describe(i)) for i in indices[:MAX_REASONS_PER_CAUSE])
        if rest := indices[MAX_REASONS_PER_CAUSE:]:
            yield Reason(cause, f"{cause.replace('_', ' ')}: {len(rest)} more")


def _toward(error: complex) -> str:
    """Edges are named as in the part's drawing, with its origin at the front left."""
    if abs(error.real) > abs(error.imag):
        edge = "right" if error.real > 0 else "left"
    else:
        edge = "back" if error.imag > 0 else "front"
    return f"{abs(error):.2f} mm toward the {edge} edge"


def _place(point: complex) -> str:
    return f"x {point.real:.1f}, y {point.imag:.1f}"


def _point(point: complex) -> Point:
    return round(point.real, 3), round(point.imag, 3)


def _ellipse(rim: Rim) -> Ellipse:
    return Ellipse(
        x_px=round(rim.x_px, 2),
        y_px=round(rim.y_px, 2),
        width_px=round(rim.width_px, 2),
        height_px=round(rim.height_px, 2),
    )
