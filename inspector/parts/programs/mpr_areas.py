"""woodWOP's grooves, pockets and routed contours."""

from dataclasses import dataclass

from inspector.parts.programs import shapes
from inspector.parts.programs.draft import ASSUMED_CUTTER_MM, ASSUMED_SAW_MM, Draft, ProgramError
from inspector.parts.programs.formulas import Scope
from inspector.parts.programs.macro import Values
from inspector.parts.programs.mpr_frames import Frames
from inspector.parts.programs.mpr_syntax import Program
from inspector.parts.programs.shapes import Frame
from inspector.parts.settings import Profile
from inspector.parts.template import Face, Point

_GROOVES = ("macro 109", "macro 124")
_POCKETS = ("macro 112", "macro 123", "macro 141", "macro 151")
_POCKET_FROM_BELOW, _FREE_POCKET, _ROUTING = "macro 151", "macro 181", "macro 105"
KINDS = (*_GROOVES, *_POCKETS, _FREE_POCKET, _ROUTING)


@dataclass(frozen=True, slots=True)
class Areas:
    program: Program
    profile: Profile
    scope: Scope
    frames: Frames
    draft: Draft

    def add(self, macro: Values, lay: Frame, face: Face) -> None:
        with self.draft.area_of(macro.kind, macro.line):
            if macro.kind in (_ROUTING, _FREE_POCKET):
                self._follow_contour(macro, lay, face)
            elif frame := self.frames.get(macro):
                frame = frame.within(lay)
                polygon = self._groove(macro) if macro.kind in _GROOVES else _pocket(macro)
                face = face.opposite if macro.kind == _POCKET_FROM_BELOW else face
                through = self.draft.is_through(macro.get("TI"))
                self.draft.clear(map(frame.place, polygon), face, through)

    def _groove(self, macro: Values) -> list[Point]:
        width = macro.get("NB") or self._tool(macro.text("T_"), ASSUMED_SAW_MM)
        start, end = macro.point("XA", "YA"), macro.point("XE", "YE")
        return shapes.band([start, end], *_reach(macro, width))

    def _tool(self, number: str, assumed_mm: float) -> float:
        return self.profile.tools.get(number, assumed_mm) / self.draft.unit_mm

    def _follow_contour(self, macro: Values, lay: Frame, face: Face) -> None:
        number, _, first = macro.text("EA").partition(":")
        last = macro.text("EE").partition(":")[2]
        elements = [Values(e, self.scope) for e in self.program.contours.get(number, ())]
        self.draft.spend(len(elements))
        if not elements:
            raise ProgramError(f"contour {number!r:.20} is not defined")
        frame = self.frames.get(elements[0])
        if frame is None:
            return
        frame = frame.within(lay)
        steps = _trace(elements)
        if first != last and all(end.isdecimal() and len(end) < 7 for end in (first, last)):
            low, high = sorted((int(first), int(last)))
            # Each element ends at its point, so the stretch begins where the one before ends.
            steps = [step[-1:] for step in steps[max(low - 1, 0) : low]] + steps[low : high + 1]
        path = [frame.place(point) for step in steps for point in step]
        if macro.kind == _FREE_POCKET:
            self.draft.clear(path, face, self.draft.is_through(macro.get("TI")))
            return
        left, right = _reach(macro, self._tool(macro.text("TNO"), ASSUMED_CUTTER_MM))
        if frame.is_mirrored == bool(macro.number("RI", 1)):
            left, right = right, left
        height = macro.coordinate("ZA", elements[0].number("Z", 0))
        self.draft.route(path, left, right, face, through=height <= 0)


def _reach(macro: Values, width: float) -> tuple[float, float]:
    """How far the tool reaches to the left and to the right of its path."""
    sides = {"WRKL": (width, 0.0), "WRKR": (0.0, width)}
    return sides.get(macro.text("RK").upper(), (width / 2, width / 2))


def _pocket(macro: Values) -> list[Point]:
    centre, (length, width) = macro.point("XA", "YA"), macro.point("LA", "BR")
    if length == width <= 2 * macro.number("RD", 0):
        return shapes.circle(centre, length / 2)[:-1]
    return shapes.rectangle(centre, length, width, macro.number("WI", 0))[:-1]


def _trace(elements: list[Values]) -> list[list[Point]]:
    """The points that each element adds. Rounded and chamfered corners are taken as sharp."""
    steps: list[list[Point]] = []
    at = (0.0, 0.0)
    for element in elements:
        end = (element.coordinate("X", at[0]), element.coordinate("Y", at[1]))
        has_end = element.text("X") or element.text("Y")
        if element.kind == "KL" and not has_end:
            step = [shapes.polar(element.number("L"), element.number("WI"), at)]
        elif element.kind == "KA" and has_end:
            way = element.number("DS", 0)
            step = shapes.arc_to(at, end, element.number("R"), way in (0, 2), long=way >= 2)
        elif element.kind in ("KP", "KL", "KR", "KF"):
            step = [end]
        else:
            raise ProgramError(f"the contour's element {element.kind:.20} is not read")
        steps.append(step)
        at = step[-1]
    return steps
