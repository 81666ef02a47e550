"""Biesse's sides and corners, and its routed paths, pockets and saw cuts."""

from functools import lru_cache

from inspector.parts.programs import shapes
from inspector.parts.programs.draft import ASSUMED_CUTTER_MM, ASSUMED_SAW_MM, Draft, ProgramError
from inspector.parts.programs.macro import Values
from inspector.parts.programs.shapes import Frame
from inspector.parts.settings import Profile
from inspector.parts.template import Face, Point

FACES: dict[float, Face] = {0: Face.TOP, 5: Face.BOTTOM}
EDGES = (1, 2, 3, 4)
_CORNERS = {"1": (False, True), "2": (False, False), "3": (True, False), "4": (True, True)}
_ELEMENTS = (
    *("START_POINT", "LINE_", "LINC_", "ARC_", "AINC_", "CIRCLE_", "CONN", "CHAMFER"),
    *("RECTANGLE", "ELLIPSE", "OVAL", "POLYGON", "STAR"),
)
_CLOCKWISE = 1


def corner_frames(macro: Values, draft: Draft) -> tuple[Frame, ...]:
    if frames := _frames(macro.text("CRN"), (draft.length, draft.width)):
        return frames
    raise ProgramError(
        f"the corner CRN={macro.text('CRN')!r:.20} must be one or more of 1, 2, 3 and 4", macro.line
    )


@lru_cache
def _frames(listed: str, size: Point) -> tuple[Frame, ...]:
    corners = [corner.strip() for corner in listed.split(",")]
    if len(corners) > len(_CORNERS) or not set(corners) <= _CORNERS.keys():
        return ()
    return tuple(Frame.at_corner(size, *_CORNERS[corner]) for corner in corners)


class Areas:
    """Follows the macros in order: a ROUT or GEO opens a path, and elements extend it."""

    def __init__(self, draft: Draft, profile: Profile) -> None:
        self._draft, self._profile = draft, profile
        self._owner: Values | None = None
        self._elements: list[Values] = []
        self._geometries: dict[str, tuple[Values, list[Values]]] = {}

    def take(self, macro: Values, is_moved: bool) -> bool:
        """Whether this is a macro that cuts or draws, and so drills nothing."""
        if macro.kind.startswith(_ELEMENTS):
            self._elements.append(macro)
            return True
        if not macro.kind.startswith("CUT_") and macro.kind not in (
            *("ROUT", "GEO", "ROUTG", "POCK", "ENDPATH"),
        ):
            return False
        self.end_path()
        if macro.kind == "ENDPATH":
            return True
        with self._draft.area_of(macro.kind[:40], macro.line):
            if is_moved:
                raise ProgramError("a move before it is not applied")
            if macro.kind in ("ROUT", "GEO"):
                self._owner = macro
            elif macro.kind in ("CUT_X", "CUT_Y"):
                self._saw(macro)
            elif geometry := self._geometries.get(macro.text("GID").upper()):
                self._cut(macro, *geometry)
            else:
                raise ProgramError("its geometry is not read")
        return True

    def end_path(self) -> None:
        """Elements without an owner belong to a macro that is switched off."""
        owner, elements = self._owner, self._elements
        self._owner, self._elements = None, []
        if owner and owner.kind == "GEO":
            self._geometries[owner.text("ID").upper()] = (owner, elements)
        elif owner:
            with self._draft.area_of(owner.kind, owner.line):
                self._cut(owner, owner, elements)

    def _cut(self, macro: Values, owner: Values, elements: list[Values]) -> None:
        face = FACES.get(owner.number("SIDE", 0))
        if face is None:
            return
        through = bool(macro.get("THR")) or self._draft.is_through(macro.get("DP"))
        tool_mm = self._profile.tools.get(macro.text("TNM"), ASSUMED_CUTTER_MM)
        # The side that the cutter keeps to is unconfirmed, so the area allows for either.
        reach = macro.get("DIA") or tool_mm / self._draft.unit_mm
        for frame in corner_frames(owner, self._draft):
            self._draft.spend(len(elements))
            for path in _trace(elements, frame):
                if macro.kind == "POCK":
                    self._draft.clear(path, face, through)
                else:
                    self._draft.route(path, reach, reach, face, through)

    def _saw(self, macro: Values) -> None:
        if face := FACES.get(macro.number("SIDE", 0)):
            start, length = macro.point("X", "Y"), macro.number("L")
            end = shapes.polar(length, 0 if macro.kind == "CUT_X" else 90, start)
            reach = macro.get("TH") or ASSUMED_SAW_MM / self._draft.unit_mm
            through = self._draft.is_through(macro.get("DP"))
            for frame in corner_frames(macro, self._draft):
                path = [frame.place(start), frame.place(end)]
                self._draft.clear(shapes.band(path, reach, reach), face, through)


def _trace(elements: list[Values], frame: Frame) -> list[list[Point]]:
    """The paths on the panel. Rounded and chamfered corners are taken as sharp."""
    paths: list[list[Point]] = []
    for element in elements:
        if element.kind == "START_POINT":
            paths.append([element.point("X", "Y")])
        elif element.kind == "CIRCLE_CR":
            paths.append(shapes.circle(element.point("XC", "YC"), element.number("R")))
        elif element.kind == "RECTANGLE":
            centre, size = element.point("XC", "YC"), element.point("L", "H")
            paths.append(shapes.rectangle(centre, *size, element.number("A", 0)))
        elif not paths:
            raise ProgramError(f"it starts with {element.kind:.40}, which is not read")
        elif element.kind not in ("CONNECTOR", "CHAMFER"):
            paths[-1] += _step(element, paths[-1][-1], frame)
    return [[frame.place(point) for point in path] for path in paths]


def _step(element: Values, at: Point, frame: Frame) -> list[Point]:
    if element.kind == "LINE_EP":
        return [element.point("XE", "YE")]
    if element.kind == "LINC_EP":
        return [Frame(at).place(element.point("XI", "YI"))]
    if element.kind not in ("ARC_EPRA", "ARC_EPCE"):
        raise ProgramError(f"its element {element.kind:.40} is not read")
    end = element.point("XE", "YE")
    clockwise = (element.number("DIR") == _CLOCKWISE) != frame.is_mirrored
    if element.kind == "ARC_EPRA":
        return shapes.arc_to(at, end, element.number("R"), clockwise, long=False)
    return shapes.arc_about(element.point("XC", "YC"), at, end, clockwise)
