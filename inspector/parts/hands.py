"""Mirror images: the other hand of a part, and a part drilled by one program for each face."""

from inspector.errors import UnusableError
from inspector.parts.template import SAME_MM, Face, Template

MIRRORED = "@mirrored"
"""Ends the name of the other hand, where one program makes both."""


def reversed_x(part: Template) -> Template:
    def flip(x_mm: float) -> float:
        return round(part.length_mm - x_mm, 4)

    holes = tuple(hole.model_copy(update={"x_mm": flip(hole.x_mm)}) for hole in part.holes)
    areas = tuple(
        area.model_copy(update={"points_mm": tuple((flip(x), y) for x, y in area.points_mm)})
        for area in part.areas
    )
    return part.model_copy(update={"holes": holes, "areas": areas})


def other_hand(part: Template, run_mirrored: Template) -> tuple[Template, ...]:
    """What the machine makes of `run_mirrored`, unless that is `part` again, perhaps turned."""
    twin = reversed_x(run_mirrored).model_copy(update={"name": part.name + MIRRORED})
    same = _pattern(twin, turned=False) in (_pattern(part, turned) for turned in (False, True))
    return () if same else (twin,)


def _pattern(part: Template, turned: bool) -> set[tuple[float, float, float, Face]]:
    return {
        (
            round(part.length_mm - hole.x_mm if turned else hole.x_mm, 2),
            round(part.width_mm - hole.y_mm if turned else hole.y_mm, 2),
            hole.diameter_mm,
            hole.face,
        )
        for hole in part.holes
    }


def with_other_face(part: Template, second: Template) -> Template:
    """Add the work of a second program, which ran with the part turned end over end."""
    if max(abs(part.length_mm - second.length_mm), abs(part.width_mm - second.width_mm)) > SAME_MM:
        raise UnusableError(
            f"{part.name} is {part.length_mm:g} x {part.width_mm:g} mm and {second.name} is "
            f"{second.length_mm:g} x {second.width_mm:g} mm, so they are not two faces of one part"
        )
    turned = reversed_x(second)
    taken = {(h.x_mm, h.y_mm, h.diameter_mm, h.face) for h in part.holes}
    holes = tuple(
        hole.model_copy(update={"face": hole.face.opposite})
        for hole in turned.holes
        if (hole.x_mm, hole.y_mm, hole.diameter_mm, hole.face.opposite) not in taken
    )
    areas = tuple(area.model_copy(update={"face": area.face.opposite}) for area in turned.areas)
    return part.model_copy(update={"holes": part.holes + holes, "areas": part.areas + areas})
