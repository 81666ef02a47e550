"""A fault map as SVG, which the report's style sheet colours."""

from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

from inspector.parts.drawing import draw
from inspector.web.reports.faults import FaultMap, Place

LISTED_PLACES = 8
_MOST_PLACES = 500


def draw_map(faults: FaultMap) -> Markup:
    """A ring's area grows with its panels. The worst have the letters that the list gives them."""
    part, places = faults.part, faults.places[:_MOST_PLACES]
    unit = max(part.length_mm, part.width_mm) / 60
    svg = draw(part)
    del svg.attrib["style"]  # The content security policy forbids it.
    svg.attrib |= {"class": "map", "role": "img", "font-size": f"{1.3 * unit:.3g}"}
    for rank, place in reversed(list(enumerate(places))):
        share = place.panels / max(places[0].panels, 6)
        radius = unit * max(1.0 if rank < LISTED_PLACES else 0.4, 2.4 * share**0.5)
        x, y = _on_paper(place, faults, unit)
        _add(svg, "circle", cx=x, cy=y, r=radius, stroke_width=unit / 6).set("class", "fault")
        if rank < LISTED_PLACES:
            text = _add(svg, "text", x=x, y=y, stroke_width=unit / 4)
            text.set("class", "letter")
            text.text = letter(rank)
    return Markup(tostring(svg, encoding="unicode"))


def letter(rank: int) -> str:
    """Numbers would be taken for those of holes."""
    return chr(ord("A") + rank)


def _on_paper(place: Place, faults: FaultMap, unit: float) -> tuple[float, float]:
    """On a panel that is too large, a fault may lie beyond the drawing's margin."""
    length, width = faults.part.length_mm, faults.part.width_mm
    x, y = min(max(place.x_mm, -unit), length + unit), min(max(place.y_mm, -unit), width + unit)
    return x, width - y


def _add(svg: Element, tag: str, **numbers: float) -> Element:
    return SubElement(svg, tag, {key.replace("_", "-"): f"{n:g}" for key, n in numbers.items()})
