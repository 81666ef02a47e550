"""What a sound panel shows along its edges: banding, rounding, glints, side faces and shadows."""

import numpy as np
from shapely.affinity import scale
from shapely.geometry.base import BaseGeometry

from inspector.simulation.rendering.canvas import Canvas, Rng, ramp, spread
from inspector.simulation.rendering.shapes import flank, swept

_SWALLOWED_MM = 1.2
"""Glare hides where the rounded edge ends. This is how far into it the face is taken to reach."""


def finish_edges(
    canvas: Canvas, body: BaseGeometry, recesses: BaseGeometry, lamp: float, rng: Rng
) -> None:
    """Paint the last millimetres of the face. They all belong to the panel."""
    face, light = canvas.level(), complex(np.exp(1j * lamp))

    def band(width_mm: float) -> BaseGeometry:
        return body - body.buffer(-width_mm, quad_segs=2) - recesses

    if rng.random() < 0.15:
        canvas.fill(band(rng.uniform(0.5, 2)), face * spread(rng, 0.85, 1.6))
    if rng.random() < 0.35:  # rounded: darker as it falls away, and a mirror toward the lamp
        radius_mm = rng.uniform(0.5, 2.2)
        # At the very edge, half of this soft shade counts.
        outside = body.buffer(4, quad_segs=2) - body - recesses
        canvas.shade(outside, 1 - 2 * rng.uniform(0.2, 0.8), radius_mm * 0.4)
        lit = flank(body, -light * radius_mm * rng.uniform(0.5, 1)) - recesses
        canvas.shade(lit, spread(rng, 1.2, 7))
        if rng.random() < 0.5:  # and the last of it mirrors the belt's light
            far = flank(body, light * rng.uniform(0.4, 0.9)) - recesses
            canvas.fill(far, face * spread(rng, 0.7, 2))
    elif rng.random() < 0.6:  # the cut edge of the laminate catches the light, in crumbs or whole
        width_mm, bright = spread(rng, 0.25, 1.0), face * spread(rng, 1.2, 3) + 20
        toward = -light if rng.random() < 0.6 else complex(np.exp(2j * np.pi * rng.random()))
        line = band(width_mm) if rng.random() < 0.5 else flank(body, toward * width_mm) - recesses
        crumbs, gaps = canvas.grainy(1, 1, spread(rng, 0.8, 4), rng), rng.uniform(-2, 1.5)
        for window, cover in canvas.covers(line):
            glint = ramp(np.log(crumbs(window)) - gaps, 2.0) * cover
            canvas.light[window] += (bright - canvas.light[window]) * glint


def cast_shadow(ground: Canvas, body: BaseGeometry, lamp: float, rng: Rng) -> None:
    for direction, share in ((lamp, 0.75), (lamp + np.pi, 0.12)):
        if rng.random() < share:
            shadow = swept(body, complex(np.exp(1j * direction)) * spread(rng, 2, 22))
            outside = shadow - body.buffer(-4, quad_segs=1)
            ground.shade(outside, spread(rng, 0.05, 0.6), spread(rng, 0.2, 1.3))


def show_sides(canvas: Canvas, ground: Canvas, body: BaseGeometry, lamp: float, rng: Rng) -> None:
    """A camera that stands aside, or tilts, sees the board's side faces. They are not the face."""
    face, core = canvas.level(), body.buffer(-0.5, quad_segs=1)
    ahead = 1j * np.sign(np.sin(lamp))
    across = rng.choice([-1, 1]) * spread(rng, 1, 8) * (rng.random() < 0.4)
    along = spread(rng, 1.5, 7) * rng.choice([-1, 0, 1], p=(0.15, 0.7, 0.15))
    along -= 0.7 * (along < 0)  # a narrower bright line is a rounded edge
    if not across and not along:
        return
    by = complex(across + along * ahead)
    sides = swept(body, by) - core
    if across:
        gain, look = rng.uniform(0.15, 0.68), rng.random() if abs(across) > 2.7 else 1
        if look < 0.2 and face < 130:  # bare board is paler than a dark decor, never than a white
            gain = rng.uniform(1.5, 2.5)
            if face * gain > 225:
                canvas.fill(flank(body, np.sign(across) * _SWALLOWED_MM), face * gain)
        elif 0.2 <= look < 0.55:  # as light as the face, and told from it by the glint between
            gain = rng.uniform(0.5, 1.1)
            glint = flank(body, np.sign(across) * rng.uniform(0.5, 1.3))
            canvas.fill(glint, canvas.grainy(face * rng.uniform(1.5, 2.5), 0.12, 2.0, rng))
        contrast = spread(rng, 0.02, 0.3)
        ground.fill(sides, ground.grainy(face * gain, contrast, spread(rng, 0.6, 2), rng))
        ground.shade(sides - swept(body, by * 0.5), rng.uniform(0.55, 1), abs(across) / 8)
        middle = swept(body, by / 2).boundary
        for share in rng.random(12)[: max(0, rng.integers(-6, 12))]:
            bore = middle.interpolate(share, normalized=True)
            opening = scale(bore.buffer(4), abs(across) / 18, 1) & sides
            ground.shade(opening, rng.choice([0.15, 0.4, 2.0]))
    if along:
        ends = swept(body, by.imag * 1j) - core
        if along > 0:  # turned away from the lamp
            ground.fill(ends, ground.grainy(face * spread(rng, 0.03, 0.4), 0.2, 1.5, rng))
            return
        glare = face + spread(rng, 150, 1200)
        for soft_mm in (spread(rng, 0.8, 3), spread(rng, 3, 12)):  # it blooms in the lens
            ground.fill(ends.buffer(soft_mm, quad_segs=2), spread(rng, 10, 110), soft_mm)
        ground.fill(ends, glare)
        canvas.fill(flank(body, -ahead * _SWALLOWED_MM), glare)
