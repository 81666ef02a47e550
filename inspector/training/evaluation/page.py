"""A report as one HTML page, with no script and nothing to fetch."""

import base64
from collections.abc import Mapping, Sequence
from html import escape

import cv2
import numpy as np

from inspector.findings import Defect, Rim
from inspector.training.evaluation.report import Curve, Mistake, Report, Table, box_of

GALLERY_SIZE = 24
_PICTURE_PX = 240
_LEAST_VIEW_MM = 16.0
_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; max-width: 1060px; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.15em; margin: 1.8em 0 .5em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: .2em .8em; border-bottom: 1px solid #ddd; text-align: right }
td:first-child, th:first-child { text-align: left; padding-left: 0 }
section { display: flex; flex-wrap: wrap; gap: 20px }
figure { margin: 0; width: 240px; font-size: 13px; overflow-wrap: anywhere }
svg { display: block; fill: none; font-size: 11px }
text { fill: #444; text-anchor: middle }
small { display: block; color: #666 }
.grid { stroke: #ddd } .curve { stroke: #0b63b6; stroke-width: 2 } .working { fill: #d95f00 }
.label { stroke: #19d3ff } .found { stroke: #ff8a1f; stroke-dasharray: 5 2 }
.found text { fill: #ffb566; stroke: #000; stroke-dasharray: none; stroke-width: 2.5;
  paint-order: stroke; text-anchor: start }
"""


def render_page(title: str, facts: Mapping[str, object], report: Report) -> str:
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>",
        "<p>" + "<br>".join(escape(f"{key}: {value}") for key, value in facts.items()) + "</p>",
    ]
    parts += [
        f"<h2>{escape(name)}</h2>{_table(rows)}" for name, rows in report.tables.items() if rows
    ]
    if report.curves:
        parts.append("<h2>Precision against recall</h2><p>The dot is the working threshold.</p>")
        parts.append(f"<section>{''.join(map(_plot, report.curves))}</section>")
    parts += [_gallery(name, mistakes) for name, mistakes in report.galleries.items()]
    return "\n".join([*parts, "</html>\n"])


def _table(rows: Table) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in rows[0])
    body = ("".join(f"<td>{escape(cell)}</td>" for cell in row.values()) for row in rows)
    return "<table>" + "".join(f"<tr>{cells}</tr>" for cells in (head, *body)) + "</table>"


def _plot(curve: Curve) -> str:
    def place(recall: float, precision: float) -> tuple[float, float]:
        return round(36 + 196 * float(recall), 1), round(204 - 196 * float(precision), 1)

    marks = []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x, y = place(tick, tick)
        marks.append(f'<path class="grid" d="M{x} 8V204M36 {y}H232"/>')
        if tick in (0, 0.5, 1):
            marks.append(
                f'<text x="{x}" y="218">{tick}</text><text x="25" y="{y + 4}">{tick}</text>'
            )
    points = " ".join("{},{}".format(*place(*point)) for point in curve.points)
    marks.append(f'<polyline class="curve" points="{points}"/>')
    if curve.working_point:
        x, y = place(*curve.working_point)
        marks.append(f'<circle class="working" cx="{x}" cy="{y}" r="4"/>')
    marks.append('<text x="134" y="234">recall</text>')
    marks.append('<text transform="translate(9 106) rotate(-90)">precision</text>')
    return _figure(marks, curve.title)


def _gallery(name: str, mistakes: Sequence[Mistake]) -> str:
    if not mistakes:
        return f"<h2>{escape(name)}</h2><p>None.</p>"
    worst = sorted(mistakes, key=lambda mistake: -mistake.badness)[:GALLERY_SIZE]
    return (
        f"<h2>{escape(name)}</h2><p>The worst {len(worst)} of {len(mistakes)}. "
        "Labels are solid blue, findings dashed orange.</p>"
        f"<section>{''.join(map(_picture, worst))}</section>"
    )


def _picture(mistake: Mistake) -> str:
    """A square of the image around the mistake, true to shape however oblong its pixels are."""
    pixels, scale = mistake.sample.pixels, np.array(mistake.sample.scale)
    corners = np.reshape(box_of(mistake.subject), (2, 2))
    side_mm = float(((corners[1] - corners[0]) * scale).max())
    view_px = (side_mm + max(_LEAST_VIEW_MM, 0.3 * side_mm)) / scale
    origin, zoom = corners.mean(0) - view_px / 2, _PICTURE_PX / view_px
    left, top = np.clip(origin.astype(int), 0, np.subtract(pixels.shape[::-1], 1))
    crop = pixels[top : top + int(view_px[1]) + 2, left : left + int(view_px[0]) + 2]
    (x, y), size = ((left, top) - origin) * zoom, crop.shape[::-1] * zoom
    if zoom.min() < 1:
        reduced_wh = np.maximum(np.minimum(size, crop.shape[::-1]), 1).astype(int).tolist()
        crop = np.asarray(cv2.resize(crop, reduced_wh, interpolation=cv2.INTER_AREA), np.uint8)
    coded = base64.b64encode(cv2.imencode(".jpg", crop)[1].tobytes()).decode()
    marks = [
        f'<image x="{x:.1f}" y="{y:.1f}" width="{size[0]:.1f}" height="{size[1]:.1f}" '
        f'preserveAspectRatio="none" href="data:image/jpeg;base64,{coded}"/>'
    ]
    for role, shapes in (("label", mistake.labels), ("found", mistake.found)):
        for shape in shapes:
            low, high = (np.reshape(box_of(shape), (2, 2)) - origin) * zoom
            if (high > 0).all() and (low < _PICTURE_PX).all():
                marks.append(f'<g class="{role}">{_outline(shape, role, *low, *(high - low))}</g>')
    return _figure(marks, mistake.caption, mistake.sample.name)


def _outline(shape: Defect | Rim, role: str, x: float, y: float, wide: float, high: float) -> str:
    corners = f' rx="{wide / 2:.1f}" ry="{high / 2:.1f}"' if isinstance(shape, Rim) else ""
    outline = f'<rect x="{x:.1f}" y="{y:.1f}" width="{wide:.1f}" height="{high:.1f}"{corners}/>'
    if isinstance(shape, Rim) or role == "label":
        return outline
    place = f'x="{np.clip(x, 2, _PICTURE_PX - 100):.0f}" y="{max(y - 4, 12):.0f}"'
    return f"{outline}<text {place}>{shape.kind} {shape.score:.2f}</text>"


def _figure(marks: Sequence[str], caption: str, note: str = "") -> str:
    return (
        f'<figure><svg width="{_PICTURE_PX}" height="{_PICTURE_PX}" role="img" '
        f'aria-label="{escape(caption)}">{"".join(marks)}</svg>'
        f"<figcaption>{escape(caption)}<small>{escape(note)}</small></figcaption></figure>"
    )
