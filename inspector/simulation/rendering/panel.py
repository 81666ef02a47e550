"""A whole panel on the belt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from inspector.findings import Defect, DefectKind, Floats, Pixels, Rim, Scale
from inspector.parts.template import Area, Face, Material, Template
from inspector.simulation.rendering import marks
from inspector.simulation.rendering.belt import Footprint, lay_on_belt
from inspector.simulation.rendering.blemishes import blemish
from inspector.simulation.rendering.canvas import Canvas, Light, Rng
from inspector.simulation.rendering.decors import Decor, surface
from inspector.simulation.rendering.holes import drill

__all__ = ["Blemish", "Decor", "RenderedScan", "render_panel"]

_Placement = Callable[[ArrayLike], Floats]


@dataclass(frozen=True, slots=True)
class Blemish:
    """A defect to paint, in the template's frame. `blemishes.PAINTERS` lists the kinds."""

    kind: DefectKind
    x_mm: float
    y_mm: float
    size_mm: float


@dataclass(frozen=True, slots=True)
class RenderedScan:
    pixels: Pixels
    rims: tuple[Rim, ...]
    """In the order of the template's holes that this face shows."""
    corners_px: Floats
    """The template's origin, then along the length, the far corner, and along the width."""
    defects: tuple[Defect, ...]


def render_panel(
    part: Template,
    scale: Scale,
    seed: int,
    *,
    face: Face = Face.TOP,
    quarter_turns: int = 0,
    skew_deg: float = 0.0,
    margin_mm: float = 20.0,
    size_px: tuple[int | None, int | None] = (None, None),
    decor: Decor | None = None,
    defects: Sequence[Blemish] = (),
    plain: bool = False,
    worn: bool = False,
) -> RenderedScan:
    """Draw exactly `part`, centred on a belt; unturned, its length runs along the image's x.

    A side of `size_px` that is None fits the panel and its margin. `plain` leaves out the side
    face, shadow, rail, dust and labels. `worn` makes the holes those of a worn drill.
    """
    rng = np.random.default_rng(seed)
    if decor is None:
        laminates = (Decor.WHITE, Decor.DARK, Decor.PRINT)
        decor = Decor.WOOD if part.material is Material.SOLID_WOOD else laminates[rng.integers(3)]
    skew = float(np.radians(skew_deg))
    angle = skew + quarter_turns * np.pi / 2
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = rotation @ np.diag([1 if face is Face.TOP else -1, -1])
    size_mm = np.array([part.length_mm, part.width_mm])
    fitted_px = np.ceil((np.abs(linear) @ size_mm + 2 * margin_mm) / scale)
    width, height = (given or int(fit) for given, fit in zip(size_px, fitted_px, strict=True))
    centre_mm = (np.array([width, height]) / 2 - rng.random(2)) * scale

    def place(points_mm: ArrayLike) -> Floats:
        return np.asarray((np.asarray(points_mm) - size_mm / 2) @ linear.T + centre_mm)

    lengthwise = quarter_turns % 2 == 1
    canvas, painted = _face(decor, (height, width), scale, lengthwise, defects, place, rng)
    if not plain:
        _soil(canvas, part, face, place, rng)
    lamp = float(rng.choice([-1, 1]) * np.pi / 2 + rng.normal(0, 0.3))
    rims = tuple(
        drill(
            canvas,
            _pair(place([hole.x_mm, hole.y_mm])),
            (hole.diameter_mm,) * 2,
            lamp,
            rng,
            worn=worn,
        )
        for hole in part.holes_seen_from(face)
    )
    footprint = Footprint(_pair(centre_mm), _pair(size_mm[::-1] if lengthwise else size_mm), skew)
    belt = lay_on_belt(canvas, footprint, rng, plain=plain)
    for area in part.areas:
        if area.through or area.face is face:
            _mill(canvas, area, place, belt, lamp, rng)
    pixels = canvas.develop(rng, rng.uniform(0.5, 0.9), rng.uniform(0.8, 2.5))
    corners_mm = place(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size_mm)
    return RenderedScan(pixels, rims, corners_mm / scale, painted)


def _pair(values: Floats) -> tuple[float, float]:
    return float(values[0]), float(values[1])


def _face(
    decor: Decor,
    shape: tuple[int, int],
    scale: Scale,
    lengthwise: bool,
    blemishes: Sequence[Blemish],
    place: _Placement,
    rng: Rng,
) -> tuple[Canvas, tuple[Defect, ...]]:
    """The decor and its defects. The grain follows the part's length, so may need transposing."""
    order = 1 if lengthwise else -1
    upright_scale = Scale(*scale[::order])
    rows, columns = shape[::order]
    canvas = Canvas(surface(decor, (rows, columns), upright_scale, rng), upright_scale)
    painted = [
        blemish(canvas, b.kind, _pair(place([b.x_mm, b.y_mm])[::order]), b.size_mm, rng)
        for b in blemishes
    ]
    defects = tuple(defect for defect in painted if defect)
    if lengthwise:
        return canvas, defects
    transposed = Canvas(np.asarray(cv2.transpose(canvas.light), np.float32), scale)
    return transposed, tuple(defect.transposed() for defect in defects)


def _soil(canvas: Canvas, part: Template, face: Face, place: _Placement, rng: Rng) -> None:
    for _ in range(rng.poisson(part.length_mm * part.width_mm / 15_000)):
        marks.dust(canvas, canvas.anywhere(rng), rng)
    # A label keeps clear of edges and holes; on solid wood it would hide what is to be graded.
    spot = rng.random(2) * [part.length_mm, part.width_mm]
    room_mm = min(*spot, part.length_mm - spot[0], part.width_mm - spot[1])
    for hole in part.holes_seen_from(face):
        distance_mm = np.hypot(hole.x_mm - spot[0], hole.y_mm - spot[1])
        room_mm = min(room_mm, distance_mm - hole.diameter_mm / 2)
    if room_mm > 35 and part.material is not Material.SOLID_WOOD:
        marks.sticker(canvas, _pair(place(spot)), rng)


def _mill(
    canvas: Canvas, area: Area, place: _Placement, belt: Light, lamp: float, rng: Rng
) -> None:
    points_mm = place(area.points_mm)
    centre_mm = (points_mm.min(0) + points_mm.max(0)) / 2
    patch = canvas.patch(_pair(centre_mm), *_pair(np.ptp(points_mm, axis=0) / 2 + 1))
    origin_mm = centre_mm + np.array([patch.dx_mm[0, 0], patch.dy_mm[0, 0]])
    mask = np.zeros(patch.light.shape, np.uint8)
    vertices = np.rint((points_mm - origin_mm) / canvas.scale * 16).astype(np.int32)
    cv2.fillPoly(mask, [vertices], 255, cv2.LINE_AA, shift=4)
    cover = mask / np.float32(255)
    if area.through:
        left = round(float(origin_mm[0]) / canvas.scale.x)
        patch.blend(belt[:, left : left + patch.light.shape[1]], cover)
    else:
        marks.recess(patch, cover, lamp, rng)
