"""DXF drawings of one panel."""

import math
from itertools import pairwise
from pathlib import Path

from inspector.parts.programs import shapes
from inspector.parts.programs.draft import ASSUMED_SAW_MM, INCH_MM, Draft, LimitError, ProgramError
from inspector.parts.programs.dxf_loops import Round, as_circle, circle_through, joined
from inspector.parts.programs.dxf_strokes import Drawing, Stroke
from inspector.parts.settings import Profile, Role
from inspector.parts.template import MAX_HOLES, Point

LARGEST_HOLE_MM = 60.0
"""A larger circle is a cut-out, unless its layer says that it is drilled."""
_UNIT_CODES_MM = {1: INCH_MM, 2: 12 * INCH_MM, 4: 1.0, 5: 10.0, 6: 1000.0}
_PANEL_MM = (20.0, 6000.0)
_LONGEST_IN_INCHES = 130
_JOIN = 5e-6
"""Ends are joined across this share of the drawing's extent, as its units are not yet known."""
_NESTED = "export each part to a file of its own, or name the outline's layer in the import profile"


def read(path: Path, profile: Profile) -> Draft:
    drawing = Drawing(path, profile)
    strokes = [s for s in drawing.strokes if s.meaning.role is not Role.IGNORE]
    if sheet := next((s for s in strokes if s.meaning.is_sheet), None):
        raise ProgramError(
            f"layer {sheet.layer!r:.60} shows a nested sheet, not a panel; export each part "
            "to a file of its own"
        )
    if not strokes:
        raise ProgramError("the model space holds no lines; export the panel's face as 2D geometry")
    x0, y0, x1, y1 = shapes.bounds([point for stroke in strokes for point in stroke.points])
    loops, lines = joined(strokes, max(x1 - x0, y1 - y0, 1e-3) * _JOIN)
    if len(loops) > MAX_HOLES:
        raise LimitError(f"more shapes than the limit of {MAX_HOLES:,} holes")
    outline = _outline(loops, lines)
    found = [(loop, as_circle(loop.points)) for loop in loops if loop is not outline]

    x0, y0, x1, y1 = shapes.bounds(outline.points)
    unit_mm, doubt = _unit_mm(drawing, profile, max(x1 - x0, y1 - y0), [c for _, c in found if c])
    size = ((x1 - x0) * unit_mm, (y1 - y0) * unit_mm)
    with Draft(*size, outline.meaning.thickness_mm, 1.0, None) as draft:
        if doubt:
            draft.warn(doubt)
        draft.edge_bores = drawing.edge_bores
        panel = _Panel(draft, outline, unit_mm)
        for loop, circle in found:
            if circle:
                panel.add_circle(loop, circle)
        panel.add_shapes([loop for loop, circle in found if not circle])
        panel.add_lines(lines)
        panel.report_ignored([s for s in drawing.strokes if s.meaning.role is Role.IGNORE])
    return draft


def _outline(loops: list[Stroke], lines: list[Stroke]) -> Stroke:
    named = [s for s in loops + lines if s.meaning.role is Role.OUTLINE]
    roles = (Role.OUTLINE,) if named else (None, Role.AREA)
    # Drill layers come last: some exports put everything on one.
    candidates = [loop for loop in loops if loop.meaning.role in roles] or ([] if named else loops)
    outline = max(candidates, key=lambda s: abs(shapes.signed_area(s.points)), default=None)
    longest = max((s for s in lines if s.meaning.role in roles), key=_extent, default=None)
    if longest and (outline is None or _is_larger_and_bent(longest, outline)):
        raise ProgramError(f"the outline is not closed: {longest} ends there; close the gap")
    if outline is None:
        raise ProgramError("no closed outline gives the panel's size; draw one")
    x0, y0, x1, y1 = shapes.bounds(outline.points)
    slack = 1e-4 * _extent(outline)
    along_sides = sum(
        math.dist(a, b)
        for a, b in pairwise(outline.points)
        for axis, side in ((0, x0), (0, x1), (1, y0), (1, y1))
        if abs(a[axis] - side) + abs(b[axis] - side) <= slack
    )
    if along_sides < 0.5 * (x1 - x0 + y1 - y0):
        raise ProgramError(
            f"{outline} is the largest, but is no panel with straight sides along x "
            "and y; draw the panel's outline closed and square to the axes"
        )
    return outline


def _extent(stroke: Stroke) -> float:
    x0, y0, x1, y1 = shapes.bounds(stroke.points)
    return max(x1 - x0, y1 - y0)


def _is_larger_and_bent(line: Stroke, loop: Stroke) -> bool:
    return abs(shapes.signed_area(line.points)) > abs(shapes.signed_area(loop.points))


def _unit_mm(
    drawing: Drawing, profile: Profile, longest: float, circles: list[Round]
) -> tuple[float, str | None]:
    """The drawing's unit, and a warning if it had to be inferred."""
    if profile.units:
        return (INCH_MM if profile.units == "inch" else 1.0), None
    stated = _UNIT_CODES_MM.get(drawing.unit_code)
    smallest = min((circle.diameter for circle in circles), default=0)
    if stated and _PANEL_MM[0] <= longest * stated <= _PANEL_MM[1]:
        # CAD programs default to inches, which would turn all of a small part's holes to cut-outs.
        is_default = stated == INCH_MM and smallest * stated > LARGEST_HOLE_MM
        if not (is_default and longest > _LONGEST_IN_INCHES):
            return stated, None
    # In inches, such a panel would be over 3.3 m long, or have no hole under 50 mm.
    if longest <= _PANEL_MM[1] and (longest > _LONGEST_IN_INCHES or smallest >= 2):
        cause = "the drawing's units give no likely panel" if stated else "the drawing has no units"
        return 1.0, f"{cause}; it is read in millimetres"
    raise ProgramError(
        f"the panel is {longest:g} units long, and the drawing does not say of what; "
        'set units = "mm" or "inch" in the import profile, or --units of `templates`'
    )


class _Panel:
    """Sorts what lies on and around the outline into holes, edge bores and areas."""

    def __init__(self, draft: Draft, outline: Stroke, unit_mm: float) -> None:
        self._draft, self._unit_mm = draft, unit_mm
        x0, y0, _, _ = shapes.bounds(outline.points)
        self._frame = shapes.Frame((-x0 * unit_mm, -y0 * unit_mm), (unit_mm, 0), (0, unit_mm))
        self._is_named = outline.meaning.role is Role.OUTLINE
        self._outline = self._placed(outline)
        self._centres: list[Point] = []
        draft.cut_outline(self._outline)

    def _placed(self, stroke: Stroke) -> list[Point]:
        return [self._frame.place(point) for point in stroke.points]

    def _inset(self, point: Point) -> float:
        x, y = point
        return min(x, y, self._draft.length - x, self._draft.width - y)

    def add_circle(self, loop: Stroke, circle: Round) -> None:
        meaning = loop.meaning
        x, y = self._frame.place(circle.centre)
        diameter_mm = round(circle.diameter * self._unit_mm, 2)
        if meaning.role is Role.AREA or (
            meaning.role is not Role.HOLE and diameter_mm > LARGEST_HOLE_MM
        ):
            self._clear(loop)
        elif meaning.is_doubtful:
            raise ProgramError(
                f"{loop} may be a hole in another side than the top; "
                "give its layer a role and a face in the import profile"
            )
        else:
            self._centres.append((x, y))
            at = (round(x, 3), round(y, 3))
            self._draft.drill(at, diameter_mm, meaning.depth_mm, meaning.face, None)

    def add_shapes(self, loops: list[Stroke]) -> None:
        covered: list[float] = []
        for loop in loops:
            points, role = self._placed(loop), loop.meaning.role
            x0, y0, x1, y1 = shapes.bounds(points)
            is_large = max(x1 - x0, y1 - y0) > 1.5 * LARGEST_HOLE_MM
            gap = max(x0 - self._draft.length, y0 - self._draft.width, -x1, -y1)
            if max(x0, y0, self._draft.length - x1, self._draft.width - y1) < 0.01:
                self._draft.cut_outline(points)  # the routed outline, or the outline drawn twice
            elif role is Role.HOLE and gap <= 0.01 and min(map(self._inset, points)) <= 0.01:
                self._draft.edge_bores += 1
            elif gap > -0.01 and self._is_named and role is not Role.OUTLINE:
                self._draft.warn(f"a shape beside the panel, on layer {loop.layer!r}, is left out")
            elif gap > -0.01:
                raise ProgramError(f"{loop} is a second panel or a title block; {_NESTED}")
            elif role is Role.AREA:
                self._clear(loop)
            elif is_large and self._holds_a_hole(points):
                raise ProgramError(f"{loop} has holes of its own, as on a nested sheet; {_NESTED}")
            else:
                if is_large:
                    covered.append(abs(shapes.signed_area(points)))
                else:
                    self._draft.warn(f"{loop} is not round, so it is an area and not a hole")
                self._clear(loop)
        if len(covered) > 1 and sum(covered) > 0.6 * self._draft.length * self._draft.width:
            raise ProgramError(
                f"{len(covered)} shapes fill the outline, as on a nested sheet; {_NESTED}"
            )

    def _holds_a_hole(self, polygon: list[Point]) -> bool:
        x0, y0, x1, y1 = shapes.bounds(polygon)
        near = [(x, y) for x, y in self._centres if x0 < x < x1 and y0 < y < y1]
        self._draft.spend(len(near) * len(polygon) // 10)
        return any(shapes.encloses(polygon, centre) for centre in near)

    def _clear(self, loop: Stroke) -> None:
        meaning = loop.meaning
        through = meaning.role in (None, Role.OUTLINE) or self._draft.is_through(meaning.depth_mm)
        self._draft.clear(self._placed(loop)[:-1], meaning.face, through)

    def add_lines(self, lines: list[Stroke]) -> None:
        bores: set[tuple[int, int]] = set()
        centres = {(round(x, 1), round(y, 1)) for x, y in self._centres}
        for line in lines:
            points, meaning = self._placed(line), line.meaning
            x0, y0, x1, y1 = shapes.bounds(points)
            middle = ((x0 + x1) / 2, (y0 + y1) / 2)
            if meaning.role is Role.AREA:
                reach = ASSUMED_SAW_MM
                self._draft.route(
                    points, reach, reach, meaning.face, self._draft.is_through(meaning.depth_mm)
                )
            elif self._is_broken_circle(points):
                raise ProgramError(
                    f"{line} is most of a circle, but not closed; close or remove it"
                )
            elif (round(middle[0], 1), round(middle[1], 1)) in centres:
                continue  # a centre mark
            elif meaning.role is not Role.HOLE:
                if self._inset(middle) > 0.01:
                    self._draft.warn(f"an open line on layer {line.layer!r} is left out")
            elif min(map(self._inset, points)) <= 0.01:
                bores.add((round(middle[0]), round(middle[1])))  # two lines of a cross count once
            else:
                raise ProgramError(f"{line} may mark a hole, but has no diameter; draw a circle")
        self._draft.edge_bores += len(bores)

    def _is_broken_circle(self, points: list[Point]) -> bool:
        if found := circle_through(points):
            circle, widest = found
            is_hole = circle.diameter <= LARGEST_HOLE_MM and self._inset(circle.centre) > 0
            return is_hole and widest < 1.1 * math.pi
        return False

    def report_ignored(self, circles: list[Stroke]) -> None:
        for circle in circles:
            if self._inset(self._frame.place(circle.points[0])) <= 0:
                continue
            if circle.meaning.is_doubtful:
                raise ProgramError(
                    f"{circle} may be a hole or a note; give its layer a role in the import profile"
                )
            self._draft.warn(f"a circle on the ignored layer {circle.layer!r} is left out")
