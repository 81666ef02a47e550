"""What a good panel may carry that is neither a hole nor a defect."""

import cv2
import numpy as np
import shapely
from shapely.affinity import rotate, translate
from shapely.geometry.base import BaseGeometry

from inspector.simulation.rendering.canvas import Canvas, Light, Patch, Rng, noise, ramp, spread

Place = tuple[float, float]


def dust(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A few chips and fibres."""
    for _ in range(rng.integers(1, 6)):
        size_mm = spread(rng, 0.15, 1.0)
        stretch = spread(rng, 1, 4)
        place = (at_mm[0] + rng.normal(0, 4), at_mm[1] + rng.normal(0, 4))
        patch = canvas.patch(place, size_mm * stretch * 2, size_mm * stretch * 2)
        along, across = patch.turned(rng.uniform(0, np.pi))
        shape = 1 - np.hypot(along / stretch, across) / size_mm + patch.noise(rng, size_mm) * 0.3
        level = (
            rng.uniform(170, 300) if size_mm > 0.4 or rng.random() < 0.8 else rng.uniform(20, 90)
        )
        patch.blend(level, ramp(shape, 0.8) * rng.uniform(0.4, 1))


def sticker(canvas: Canvas, at_mm: Place, rng: Rng, most_mm: float = 18) -> BaseGeometry:
    """A pale label, round or square, often printed. Returns its outline."""
    half_mm = spread(rng, most_mm / 7, most_mm)
    angle = rng.normal(0, 0.3 if rng.random() < 0.5 else 0.02) + rng.integers(2) * np.pi / 2
    if rng.random() < (0.6 if half_mm < 12 else 0.1):
        long_mm, outline = half_mm, shapely.Point(0, 0).buffer(half_mm)
    else:
        long_mm, corner_mm = half_mm * rng.uniform(1, 1.4 if most_mm <= 18 else 2.4), rng.random()
        outline = shapely.box(-long_mm, -half_mm, long_mm, half_mm)
        outline = outline.buffer(-2 * corner_mm).buffer(2 * corner_mm, quad_segs=3)
    placed = translate(rotate(outline, angle, (0, 0), use_radians=True), *at_mm)
    patch = canvas.patch(at_mm, *(np.ptp(np.reshape(placed.bounds, (2, 2)), axis=0) / 2))
    canvas.fill(placed, max(rng.uniform(140, 290), float(patch.light.mean()) * 1.08))
    along, across = patch.turned(angle)
    printable = (abs(along) < long_mm * 0.8) & (np.hypot(along / long_mm, across / half_mm) < 0.95)
    ink, kind = np.zeros_like(patch.light), rng.random()
    if kind < 0.55:
        bars = rng.random(64)[(along / rng.uniform(0.3, 0.9)).astype(int) % 64] < 0.5
        ink += bars & (abs(across / half_mm + rng.uniform(-0.3, 0.3)) < rng.uniform(0.2, 0.5))
    elif kind < 0.68:  # a matrix code
        cells = (np.abs([along, across]) / rng.uniform(0.5, 1.5)).astype(int) % 16
        square = np.maximum(abs(along), abs(across)) < half_mm * rng.uniform(0.3, 0.6)
        ink += (rng.random((16, 16)) < 0.5)[tuple(cells)] & square
    elif kind < 0.88:
        ink += _lettering(patch, half_mm * rng.uniform(0.3, 0.9), rng)
    if half_mm > 8 and rng.random() < 0.6:  # lines of small print
        lines = (across / rng.uniform(3, 6) % 1 < 0.55) & (abs(across) > half_mm * 0.45)
        ink = np.maximum(ink, lines & (patch.noise(rng, 0.7) > 0.4))
    patch.light[:] *= 1 - rng.uniform(0.7, 0.92) * ink * printable
    return placed


def print_code(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """Ink-jet or pencil characters, the round ones above all."""
    height_mm = spread(rng, 3, 14)
    patch = canvas.patch(at_mm, height_mm * 2, height_mm)
    level = rng.uniform(15, 90) if patch.light.mean() > 100 else rng.uniform(140, 240)
    patch.blend(level, _lettering(patch, height_mm, rng))


def _lettering(patch: Patch, height_mm: float, rng: Rng) -> Light:
    text = "".join(rng.choice(list("O0C8QD6AK42"), rng.integers(1, 4)))
    sheet = np.zeros((48, 96), np.uint8)
    origin = (48 - 10 * len(text), 34)
    cv2.putText(sheet, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 1, 255, int(rng.integers(1, 3)))
    along, across = patch.turned(rng.integers(4) * np.pi / 2)
    columns, rows = along * (22 / height_mm) + 48, across * (22 / height_mm) + 24
    return np.asarray(cv2.remap(sheet, columns, rows, cv2.INTER_LINEAR) / 255, np.float32)


def scratch(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """Pale scuffs."""
    length_mm = spread(rng, 4, 30)
    patch = canvas.patch(at_mm, length_mm, length_mm)
    along, across = patch.turned(rng.uniform(0, np.pi))
    bent = across + along**2 * rng.normal(0, 0.01)
    line = np.exp(-((bent / spread(rng, 0.2, 1)) ** 2)) * ramp(length_mm * 0.7 - abs(along), 4)
    patch.light[:] += line * rng.uniform(8, 50) * (1 + 0.4 * patch.noise(rng, 1.0))


def glare(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """Embossed laminate that sparkles."""
    reach_mm = (spread(rng, 6, 40), spread(rng, 6, 40))
    patch = canvas.patch(at_mm, *reach_mm)
    fade = np.clip(1 - np.hypot(patch.dx_mm / reach_mm[0], patch.dy_mm / reach_mm[1]), 0, 0.5)
    sparkle = patch.noise(rng, spread(rng, 0.4, 1.2), spread(rng, 0.5, 2)) + rng.uniform(0, 1.5)
    patch.light[:] += fade * np.maximum(sparkle, -0.5) * rng.uniform(15, 90)


def blotches(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A rough area: a stone print, a stain, or a worn belt."""
    reach_mm = spread(rng, 15, 60)
    patch = canvas.patch(at_mm, reach_mm, reach_mm)
    fade = np.clip(2 - 2 * np.hypot(patch.dx_mm, patch.dy_mm) / reach_mm, 0, 1)
    rough = sum(patch.noise(rng, spread(rng, 0.4, 5), spread(rng, 0.6, 1.6)) for _ in range(2))
    patch.light[:] *= np.exp(fade * rough * spread(rng, 0.04, 0.22))


def plug(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A round cap or filler in the colour of the face. A filled hole is a missing hole."""
    half_mm = spread(rng, 2, 20)
    patch = canvas.patch(at_mm, half_mm, half_mm)
    cover = ramp(half_mm - np.hypot(patch.dx_mm, patch.dy_mm), patch.pixel_mm)
    patch.blend(float(np.median(patch.light)) * rng.uniform(0.85, 1.15), cover)


def sawdust(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A drift of pale crumbs."""
    reach_mm = spread(rng, 4, 40)
    patch = canvas.patch(at_mm, reach_mm, reach_mm)
    thinning = np.hypot(patch.dx_mm, patch.dy_mm) / reach_mm
    crumbs = patch.noise(rng, spread(rng, 0.5, 1.3)) - rng.uniform(1.2, 2.2) - 2 * thinning**2
    patch.blend(float(patch.light.mean()) * 1.2 + rng.uniform(30, 130), ramp(crumbs, 0.5))


def sheen(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A band of glare across the belt, where a bowed panel mirrors the lamp."""
    half_mm = spread(rng, 3, 25)
    patch = canvas.patch(at_mm, 1e4 if rng.random() < 0.8 else 60, half_mm * 2.5)
    away = (patch.dy_mm + patch.noise(rng, 90) * half_mm * 0.2) / half_mm
    band = np.exp(-(away**2) * np.where(away > 0, 1, spread(rng, 1, 30)))
    band *= ramp(abs(patch.dx_mm).max() - abs(patch.dx_mm), 30) ** 2
    sparkle = 1 + patch.noise(rng, spread(rng, 0.4, 1), spread(rng, 0.4, 2.5)) * rng.uniform(0, 0.8)
    patch.light[:] += band * np.maximum(sparkle, 0) * rng.uniform(10, 90)


def scuffs(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """Many parallel rub marks."""
    reach_mm = spread(rng, 10, 70)
    patch = canvas.patch(at_mm, reach_mm, reach_mm)
    cell_px = (spread(rng, 0.4, 1.2) / patch.pixel_mm, spread(rng, 6, 40) / patch.pixel_mm)
    lines = noise(rng, patch.light.shape, cell_px if rng.random() < 0.5 else cell_px[::-1])
    fade = np.clip(3 - 3 * np.hypot(patch.dx_mm, patch.dy_mm) / reach_mm, 0, 1)
    patch.light[:] += np.maximum(lines - 0.3, 0) * fade * rng.uniform(10, 60)


def vein(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A printed vein or crack, which wanders and swells as no cutter's path does."""
    length_mm, half_mm = spread(rng, 15, 120), spread(rng, 0.2, 4)
    patch = canvas.patch(at_mm, length_mm, length_mm)
    along, across = patch.turned(rng.uniform(0, 7) if rng.random() < 0.5 else np.pi / 2)
    across = across + patch.noise(rng, 25) * rng.uniform(0.3, 3)
    across += patch.noise(rng, spread(rng, 0.8, 3)) * half_mm * rng.uniform(0.1, 0.6)
    taper = np.clip(1 - (along / length_mm) ** 2, 0, 1)
    cover = ramp(half_mm * taper - abs(across), half_mm * spread(rng, 0.3, 2)) * (taper > 0)
    gain = spread(rng, 1.2, 2.6) if rng.random() < 0.35 else rng.uniform(0.15, 0.8)
    patch.light[:] *= 1 + (gain - 1) * cover * np.clip(1 + 0.2 * patch.noise(rng, 1.5), 0, 1)


def fibres(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A tuft of pale threads."""
    level = canvas.level() * spread(rng, 1.3, 3) + 15
    for _ in range(rng.integers(1, 6)):
        start = np.add(at_mm, rng.normal(0, 2.5, 2))
        thread = shapely.LineString(start + np.cumsum(rng.normal(0, 1.6, (3, 2)), axis=0))
        canvas.fill(thread.buffer(spread(rng, 0.1, 0.35), quad_segs=1), level, 0.15)


def printed_crack(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A rustic decor's black crack. Its sides are splintered and its middle is not evenly dark."""
    length_mm, half_mm = spread(rng, 5, 140), spread(rng, 0.6, 4)
    patch = canvas.patch(at_mm, length_mm, length_mm)
    along, across = patch.turned(rng.integers(2) * np.pi / 2 + rng.normal(0, 0.08))
    splinters = patch.noise(rng, spread(rng, 0.8, 3.5))
    across = across + patch.noise(rng, spread(rng, 8, 30)) * rng.uniform(0.2, 1.5)
    taper = np.clip(1 - (along / length_mm) ** 2, 0, 1)
    swell = rng.uniform(0.1, 0.35) * patch.noise(rng, 9) + splinters * rng.uniform(0.12, 0.5)
    cover = ramp(half_mm * taper * np.exp(swell) - abs(across), spread(rng, 0.3, 1.5)) * (taper > 0)
    mottle = patch.noise(rng, spread(rng, 0.7, 2)) * rng.uniform(0.15, 0.7)
    depth = spread(rng, 0.04, 0.4) * np.exp(mottle)
    patch.light[:] *= 1 + (np.minimum(depth, 1) - 1) * cover
