"""What lies around a panel's face: the belt, its rails, a side face and a shadow."""

from dataclasses import dataclass

import numpy as np

from inspector.simulation.rendering.canvas import Canvas, Light, Rng, noise, ramp, speckle, spread

_BAND_ROWS = 256


@dataclass(frozen=True, slots=True)
class Footprint:
    """A rectangle on the canvas, its sides near the image's axes."""

    centre_mm: tuple[float, float]
    size_mm: tuple[float, float]
    skew: float


def lay_on_belt(canvas: Canvas, panel: Footprint, rng: Rng, *, plain: bool) -> Light:
    """Replace all but the panel's face with its surroundings. Returns the belt's columns."""
    height, width = canvas.light.shape
    face = float(canvas.light[::16, ::16].mean())
    x_mm = np.arange(width, dtype=np.float32)[None, :] * canvas.scale.x - panel.centre_mm[0]
    belt = _belt_columns(x_mm, panel, face, canvas.scale.x, rng, plain=plain)
    weave = 1 + speckle(rng, (_BAND_ROWS, width), (2, 2)) * spread(rng, 0.01, 0.1)
    lead, side = (int(sign) for sign in rng.choice([-1, 1], 2))
    shadow_mm, side_face_mm = rng.uniform(2, 8), rng.uniform(1, 4) * (rng.random() < 0.35)
    side_face, glint = face * rng.uniform(0.35, 0.65), rng.uniform(0, 0.5) * (rng.random() < 0.5)

    cos, sin = float(np.cos(panel.skew)), float(np.sin(panel.skew))
    half_x, half_y = panel.size_mm[0] / 2, panel.size_mm[1] / 2
    for top in range(0, height, _BAND_ROWS):
        band = canvas.light[top : top + _BAND_ROWS]
        rows = np.arange(top, top + len(band), dtype=np.float32)[:, None]
        y_mm = rows * canvas.scale.y - panel.centre_mm[1]
        across, along = x_mm * cos + y_mm * sin, y_mm * cos - x_mm * sin
        cover_x = ramp(half_x - abs(across), canvas.scale.x)
        cover_y = ramp(half_y - abs(along), canvas.scale.y)
        ground = belt * weave[: len(band)]
        if not plain:
            if abs(along).max() > half_y - 3:
                shade = ramp(half_y + shadow_mm - abs(along), 1.0) * (along * lead > 0)
                ground *= 1 - 0.8 * shade * cover_x
                band *= 1 + glint * ramp(-along * lead - half_y + 1.2, 0.8)
            if side_face_mm:
                wall = ramp(half_x + side_face_mm - abs(across), 0.5) * (across * side > 0)
                ground += (side_face - ground) * wall * cover_y
        band += (ground - band) * (1 - cover_x * cover_y)
    return belt


def _belt_columns(
    x_mm: Light, panel: Footprint, face: float, pixel_mm: float, rng: Rng, *, plain: bool
) -> Light:
    """A line camera sees the same belt in every row."""
    level = min(spread(rng, 4, 45), face * 0.55)
    belt = level * (1 + noise(rng, x_mm.shape, (6 / pixel_mm, 1)) * rng.uniform(0, 0.08))
    if not plain and rng.random() < 0.4:
        reach_mm = (panel.size_mm[0] + panel.size_mm[1] * abs(float(np.sin(panel.skew)))) / 2
        half_mm = rng.uniform(2, 8)
        rail_mm = (reach_mm + rng.uniform(6, 20) + half_mm) * float(rng.choice([-1, 1]))
        belt += ramp(half_mm - abs(x_mm - rail_mm), 1.5) * rng.uniform(15, 50)
    return np.asarray(belt, np.float32)
