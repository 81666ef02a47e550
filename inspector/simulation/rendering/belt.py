"""The belt, and a panel laid on it."""

import numpy as np
from shapely.geometry.base import BaseGeometry

from inspector.simulation.rendering import marks
from inspector.simulation.rendering.canvas import Canvas, Light, Rng, noise, ramp, speckle, spread
from inspector.simulation.rendering.edges import cast_shadow, show_sides


def new_belt(canvas: Canvas, rng: Rng) -> Canvas:
    """Dark and even, as a belt should be. A line camera sees the same streaks in every row."""
    level = min(spread(rng, 4, 45), canvas.level() * 0.55)
    columns = level * (1 + _across(canvas, 6, rng) * rng.uniform(0, 0.08))
    weave = speckle(rng, canvas.light.shape, (2, 2))
    weave *= columns * spread(rng, 0.01, 0.1)
    weave += columns
    return Canvas(weave, canvas.scale)


def worn_belt(canvas: Canvas, body: BaseGeometry, rng: Rng) -> Canvas:
    """Of any gray, with rails, frayed lanes, rubbed patches, a seam and debris."""
    face, shape, scale = canvas.level(), canvas.light.shape, canvas.scale
    x_mm = np.arange(shape[1], dtype=np.float32)[None] * scale.x

    def lane(half_mm: float, soft_mm: float, share_at_sides: float) -> Light:
        sides = [
            x for x in body.bounds[::2] if 0 < x < x_mm.max() and rng.random() < share_at_sides
        ]
        at_mm = (
            rng.choice(sides) + half_mm * rng.normal(0, 0.4)
            if sides
            else rng.uniform(0, x_mm.max())
        )
        return ramp(half_mm - abs(x_mm - at_mm), soft_mm)

    kind = rng.random()
    level = min(spread(rng, 1, 50), face * 0.6)
    if kind < 0.4:
        level = min(face * (rng.uniform(0.4, 0.8) if kind < 0.22 else spread(rng, 1.25, 4.5)), 235)
    streaks = sum(_across(canvas, spread(rng, 0.8, 25), rng) for _ in range(2))
    columns = level * np.exp(streaks * spread(rng, 0.004, 0.14))
    roughness = np.full_like(columns, spread(rng, 0.004, 0.17))
    for _ in range(rng.poisson(0.7)):
        rail = lane(spread(rng, 0.5, 15), spread(rng, 0.5, 8), 0.2)
        columns += (spread(rng, 3, 110) - columns) * rail
    if kind > 0.8:  # a frayed lane that has the panel's own gray
        frayed = lane(rng.uniform(20, 80), spread(rng, 2, 15), 0.9)
        columns += (face * np.exp(rng.normal(0, 0.1) + streaks * 0.09) - columns) * frayed
        roughness = np.maximum(roughness, frayed * rng.uniform(0.05, 0.2))
    fibre_mm = spread(rng, 0.4, 1.3) if kind < 0.8 else spread(rng, 0.8, 2.2)
    cell_px = (fibre_mm / scale.x, fibre_mm * spread(rng, 0.6, 3) / scale.y)
    belt = Canvas(columns * np.exp(speckle(rng, shape, cell_px) * roughness), scale)
    if rng.random() < 0.4:
        cell_px = (spread(rng, 2, 30) / scale.x, spread(rng, 30, 250) / scale.y)
        rubbed = np.clip(noise(rng, shape, cell_px) - rng.uniform(0, 1.2), 0, 1)
        belt.light[:] += rubbed * rng.uniform(5, 40)
    if rng.random() < 0.25:
        seam = belt.patch(belt.anywhere(rng), 1e4, spread(rng, 1, 10))
        seam.light[:] = seam.light * rng.uniform(0.4, 1.5) + rng.uniform(0, 45)
    for _ in range(rng.poisson(1.5)):
        (marks.dust, marks.dust, marks.scratch)[rng.integers(3)](belt, belt.anywhere(rng), rng)
    return belt


def add_rail(belt: Canvas, body: BaseGeometry, rng: Rng) -> None:
    """A bright guide rail beside the panel."""
    x_mm = np.arange(belt.light.shape[1], dtype=np.float32) * belt.scale.x
    half_mm = rng.uniform(2, 8)
    away_mm = rng.uniform(6, 20) + half_mm
    rail_mm = rng.choice([body.bounds[0] - away_mm, body.bounds[2] + away_mm])
    belt.light[:] += ramp(half_mm - abs(x_mm - rail_mm), 1.5) * rng.uniform(15, 50)


def lay_on_belt(
    canvas: Canvas, body: BaseGeometry, belt: Canvas, lamp: float, rng: Rng, *, plain: bool
) -> None:
    """Replace all but the body with the belt. `plain` leaves out side faces and the shadow."""
    if not plain and not body.is_empty:
        cast_shadow(belt, body, lamp, rng)
        show_sides(canvas, belt, body, lamp, rng)
    canvas.fill(canvas.bounds - body, lambda window: belt.light[window])


def _across(canvas: Canvas, size_mm: float, rng: Rng) -> Light:
    return noise(rng, (1, canvas.light.shape[1]), (size_mm / canvas.scale.x, 1))
