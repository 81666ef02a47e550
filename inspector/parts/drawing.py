"""A drawing of a part, seen from the top."""

from xml.etree import ElementTree

from inspector.parts.part_file import printable
from inspector.parts.template import Face, Hole, Template

_INK, _BOARD, _FAR, _CUT = "#1f2937", "#f3e9d7", "#2563eb", "#c9b48c"


def draw_svg(template: Template) -> str:
    """Through holes are filled, blind ones open, and what is on the bottom face is dashed."""
    length, width = template.length_mm, template.width_mm
    unit = max(length, width) / 60
    svg = ElementTree.Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"{-3 * unit:g} {-4 * unit:g} {length + 6 * unit:g} {width + 9 * unit:g}",
        style=f"background:white;font:{1.2 * unit:.3g}px sans-serif",
    )

    def add(parent: ElementTree.Element, tag: str, **values: float | str) -> ElementTree.Element:
        attributes = {
            key.replace("_", "-"): value if isinstance(value, str) else f"{value:g}"
            for key, value in values.items()
        }
        return ElementTree.SubElement(parent, tag, attributes)

    def stroke(face: Face, through: bool) -> dict[str, str]:
        if face is Face.TOP or through:
            return {"stroke": _INK}
        return {"stroke": _FAR, "stroke_dasharray": f"{unit / 8:g}"}

    name = printable(template.name)
    add(svg, "title").text = name
    part = add(svg, "g", transform=f"matrix(1 0 0 -1 0 {width:g})", stroke_width=unit / 16)
    add(part, "rect", width=length, height=width, fill=_BOARD, stroke=_INK)
    for area in template.areas:
        points = " ".join(f"{x:g},{y:g}" for x, y in area.points_mm)
        fill = "white" if area.through else _CUT if area.face is Face.TOP else "none"
        add(part, "polygon", points=points, fill=fill, **stroke(area.face, area.through))
    by_size = sorted(enumerate(template.holes, 1), key=lambda item: -item[1].diameter_mm)
    for number, hole in by_size:
        through = template.is_drilled_through(hole)
        fill = _INK if through else "white" if hole.face is Face.TOP else "none"
        style = stroke(hole.face, through) | {"fill": fill}
        circle = add(part, "circle", cx=hole.x_mm, cy=hole.y_mm, r=hole.diameter_mm / 2, **style)
        add(circle, "title").text = f"{number}: {_describe(hole, through)}"

    sizes = (length, width, template.thickness_mm)
    size = " x ".join(f"{value:g}" for value in sizes if value)
    legend = "From the top. Filled: through. Open: blind. Dashed blue: bottom face."
    add(svg, "text", x=0, y=-1.5 * unit, fill=_INK).text = f"{name}, {size} mm"
    add(svg, "text", x=-1.5 * unit, y=width + 1.6 * unit, fill=_INK).text = "0, 0"
    add(svg, "text", x=0, y=width + 3.8 * unit, fill=_INK).text = legend
    return ElementTree.tostring(svg, encoding="unicode")


def _describe(hole: Hole, through: bool) -> str:
    depth = ", through" if through else f", {hole.depth_mm:g} deep" if hole.depth_mm else ""
    return f"{hole.diameter_mm:g} mm at {hole.x_mm:g}, {hole.y_mm:g}{depth}"
