"""What a good panel may carry that is neither a hole nor a defect."""

import cv2
import numpy as np

from inspector.simulation.rendering.canvas import Canvas, Light, Patch, Rng, ramp, spread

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


def sticker(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A pale label, round or square, often printed."""
    half_mm = spread(rng, 2.5, 18)
    patch = canvas.patch(at_mm, half_mm * 1.8, half_mm * 1.8)
    along, across = patch.turned(rng.normal(0, 0.3))
    if rng.random() < 0.6:
        inside_mm = half_mm - np.hypot(along, across)
    else:
        inside_mm = np.minimum(half_mm * rng.uniform(1, 1.4) - abs(along), half_mm - abs(across))
    paper = np.full_like(patch.light, max(rng.uniform(140, 290), float(patch.light.mean()) * 0.9))
    ink = rng.random()
    if ink < 0.3:
        bars = rng.random(64)[(along / rng.uniform(0.35, 0.8)).astype(int) % 64] < 0.5
        paper[bars & (inside_mm > half_mm * 0.25) & (abs(across) < half_mm * 0.45)] *= 0.2
    elif ink < 0.65:
        paper *= 1 - 0.8 * _lettering(patch, half_mm * rng.uniform(0.3, 0.9), rng)
    patch.blend(paper, ramp(inside_mm, patch.pixel_mm))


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


def recess(patch: Patch, cover: Light, lamp: float, rng: Rng) -> None:
    """A groove or pocket over `cover`, with one wall shaded and the other lit."""
    face = float(patch.light.mean())

    def wall(width_mm: float) -> Light:
        shift = [np.cos(lamp) * width_mm / patch.scale.x, np.sin(lamp) * width_mm / patch.scale.y]
        matrix = np.column_stack([np.eye(2), shift])
        moved = cv2.warpAffine(cover, matrix, cover.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(np.clip(cover - moved, 0, 1), np.float32)

    floor = face * spread(rng, 0.08, 1.4) * (1 + patch.noise(rng, 0.8) * rng.uniform(0, 0.15))
    patch.blend(floor, cover)
    patch.blend(face * spread(rng, 0.05, 0.5), wall(rng.uniform(0.3, 3)))
    if rng.random() < 0.6:
        patch.blend(face * spread(rng, 1, 4), wall(-rng.uniform(0.3, 1.2)))


def slot(canvas: Canvas, at_mm: Place, rng: Rng) -> None:
    """A groove, mortise or square pocket near one of the axes, its ends round or square."""
    half_mm = spread(rng, 1.5, 7)
    rounded = rng.random() < 0.65
    run_mm = half_mm * (spread(rng, 1.6, 25) if rounded else spread(rng, 1, 25))
    upright = rng.random() < 0.5
    reach_mm = (run_mm + half_mm + 1, half_mm * 1.2 + run_mm * 0.09 + 1)
    patch = canvas.patch(at_mm, *(reach_mm[::-1] if upright else reach_mm))
    along, across = patch.turned(upright * np.pi / 2 + rng.uniform(-0.09, 0.09))
    if rounded:
        inside_mm = half_mm - np.hypot(np.maximum(abs(along) - run_mm, 0), across)
    else:
        inside_mm = np.minimum(run_mm - abs(along), half_mm - abs(across))
    recess(patch, ramp(inside_mm, patch.pixel_mm), rng.uniform(0, 2 * np.pi), rng)
