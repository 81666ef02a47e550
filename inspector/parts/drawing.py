"""A drawing of a part, seen from the top."""

from xml.etree import ElementTree

from shapely.geometry.base import BaseGeometry

from inspector.parts.geometry import each_polygon
from inspector.parts.part_file import printable
from inspector.parts.report import describe_area
from inspector.parts.template import Face, Hole, Template

_INK, _BOARD, _FAR, _CUT, _DOUBT = "#1f2937", "#f3e9d7", "#2563eb", "#c9b48c", "#c2410c"


def draw_svg(template: Template) -> str:
    return ElementTree.tostring(draw(template), encoding="unicode")


def draw(template: Template) -> ElementTree.Element:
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
    hatch = add(svg, "pattern", id="hatch", width=unit / 2, height=unit / 2)
    hatch.attrib |= {"patternUnits": "userSpaceOnUse", "patternTransform": "rotate(45)"}
    add(hatch, "rect", width=unit / 8, height=unit / 2, fill=_DOUBT)
    add(part, "path", d=_path(template.shape()), fill=_BOARD, stroke=_INK)
    # Cut-outs go over the grooves that cross them, and hatching over both.
    by_layer = sorted(
        enumerate(template.areas, 1), key=lambda a: (not a[1].kind, a[1].goes_through)
    )
    for number, area in by_layer:
        style = stroke(area.face, area.goes_through)
        if area.kind is None:
            style |= {"fill": "url(#hatch)", "stroke": _DOUBT}
        else:
            style["fill"] = (
                "white" if area.goes_through else _CUT if area.face is Face.TOP else "none"
            )
        shape = add(part, "path", d=_path(template.shape_of(area)), fill_rule="evenodd", **style)
        add(shape, "title").text = f"{number}: {describe_area(template, area)}"
    by_size = sorted(enumerate(template.holes, 1), key=lambda item: -item[1].diameter_mm)
    for number, hole in by_size:
        through = template.is_drilled_through(hole)
        fill = _INK if through else "white" if hole.face is Face.TOP else "none"
        style = stroke(hole.face, through) | {"fill": fill}
        circle = add(part, "circle", cx=hole.x_mm, cy=hole.y_mm, r=hole.diameter_mm / 2, **style)
        add(circle, "title").text = f"{number}: {_describe(hole, through)}"
    numbers = add(svg, "g", fill=_INK, font_size=0.9 * unit)
    for number, hole in enumerate(template.holes, 1):
        aside_mm = 0.36 * hole.diameter_mm + unit / 8
        place = {"x": hole.x_mm + aside_mm, "y": width - hole.y_mm - aside_mm}
        add(numbers, "text", **place).text = str(number)

    sizes = (length, width, template.thickness_mm)
    size = " x ".join(f"{value:g}" for value in sizes if value)
    legend = (
        "From the top. Filled: through. Open: blind. Dashed: bottom face. Hatched: not checked."
    )
    add(svg, "text", x=0, y=-1.5 * unit, fill=_INK).text = f"{name}, {size} mm"
    add(svg, "text", x=-1.5 * unit, y=width + 1.6 * unit, fill=_INK).text = "0, 0"
    add(svg, "text", x=0, y=width + 3.8 * unit, fill=_INK).text = legend
    return svg


def _path(shape: BaseGeometry) -> str:
    rings = (
        ring for polygon in each_polygon(shape) for ring in (polygon.exterior, *polygon.interiors)
    )
    return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in r.coords[:-1]) + "Z" for r in rings)


def _describe(hole: Hole, through: bool) -> str:
    depth = ", through" if through else f", {hole.depth_mm:g} deep" if hole.depth_mm else ""
    return f"{hole.diameter_mm:g} mm at {hole.x_mm:g}, {hole.y_mm:g}{depth}"
