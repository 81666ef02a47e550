"""Surface defects of wood whose grain runs along y. They darken, so they suit photographs too."""

from collections.abc import Callable

import numpy as np

from inspector.findings import Defect, DefectKind
from inspector.simulation.rendering.canvas import Canvas, Light, Patch, Rng, ramp, spread

# A painter takes the patch and the defect's length, and returns what it covered.
_Painter = Callable[[Patch, float, Rng], Light]


def blemish(
    canvas: Canvas, kind: DefectKind, at_mm: tuple[float, float], size_mm: float, rng: Rng
) -> Defect | None:
    """Paint a defect that is `size_mm` long; None if nothing of it falls on the canvas."""
    patch = canvas.patch(at_mm, size_mm * 0.9 + 3, size_mm * 1.5 + 3)
    cover = PAINTERS[kind](patch, size_mm, rng)
    rows, columns = np.nonzero(cover > 0.3)
    if not len(rows):
        return None
    left = round(float(patch.dx_mm[0, 0] + at_mm[0]) / canvas.scale.x)
    top = round(float(patch.dy_mm[0, 0] + at_mm[1]) / canvas.scale.y)
    # Labels of real cracks leave about this much room on each side.
    room = 1.5 / canvas.scale.x if kind is DefectKind.CRACK else 0.0
    x0, x1 = left + int(columns.min()) - room, left + int(columns.max()) + 1 + room
    return Defect(kind, 1.0, (x0, top + int(rows.min()), x1, top + int(rows.max()) + 1))


def _oval(patch: Patch, size_mm: float, narrow: float, ragged: float, rng: Rng) -> Light:
    """1 on the boundary of a ragged oval, 0 at its centre."""
    along, across = patch.turned(np.pi / 2 + rng.normal(0, 0.15))
    rho = np.hypot(along, across / narrow) / (size_mm / 2)
    wobble = patch.noise(rng, size_mm * 0.3) + 0.4 * patch.noise(rng, size_mm * 0.1)
    return np.asarray(rho * np.exp(wobble * ragged), np.float32)


def _knot(patch: Patch, size_mm: float, rng: Rng, tone: float, bark: float) -> Light:
    rho = _oval(patch, size_mm, rng.uniform(0.65, 0.92), rng.uniform(0.03, 0.07), rng)
    cover = ramp(1 - rho, 0.3 - bark * 0.25)
    rings = np.sin(rho * rng.uniform(12, 26)) * rng.uniform(0.03, 0.1)
    pith = 0.45 * np.exp(-((rho / 0.17) ** 2))
    heart = tone * (1 + rings - pith + 0.07 * patch.noise(rng, 0.8))
    patch.blend(float(patch.light.mean()) * heart, cover)
    halo = np.exp(-(((rho - 1) / 0.6) ** 2)) * (1 - cover)
    patch.light[:] *= 1 - halo * (rng.uniform(0.03, 0.15) - rings * 0.7)
    patch.light[:] *= 1 - bark * np.exp(-(((rho - 0.95) / 0.1) ** 2))
    return cover


def _live_knot(patch: Patch, size_mm: float, rng: Rng) -> Light:
    return _knot(patch, size_mm, rng, tone=rng.uniform(0.62, 0.8), bark=0.0)


def _dead_knot(patch: Patch, size_mm: float, rng: Rng) -> Light:
    return _knot(patch, size_mm, rng, tone=rng.uniform(0.3, 0.52), bark=rng.uniform(0.5, 0.8))


def _crack(patch: Patch, size_mm: float, rng: Rng) -> Light:
    along_mm = patch.dy_mm[:, 0]
    steps = rng.normal(0, rng.uniform(0.02, 0.14) * patch.scale.y**0.5, len(along_mm))
    path_mm = np.cumsum(steps) + along_mm * rng.normal(0, 0.03 if rng.random() < 0.8 else 0.25)
    path_mm -= path_mm[np.abs(along_mm).argmin()]
    taper = np.sqrt(np.clip(1 - (2 * patch.dy_mm / size_mm) ** 2, 0, 1))
    width_mm = spread(rng, 0.35, 1.1) * taper * np.exp(0.2 * patch.noise(rng, 4.0))
    away_mm = np.abs(patch.dx_mm - path_mm[:, None].astype(np.float32))
    cover = np.minimum(ramp(width_mm / 2 - away_mm, patch.scale.x), width_mm / patch.scale.x)
    patch.light[:] *= 1 - cover * rng.uniform(0.6, 0.95)
    return np.asarray(cover, np.float32)


def _pinhole(patch: Patch, size_mm: float, rng: Rng) -> Light:
    rho = _oval(patch, size_mm, rng.uniform(0.7, 1), rng.uniform(0.02, 0.1), rng)
    cover = ramp((1 - rho) * size_mm / 2, patch.pixel_mm)
    stain = rng.uniform(0, 0.2) * np.exp(-((rho / 1.6) ** 2))
    patch.light[:] *= (1 - cover * rng.uniform(0.72, 0.95)) * (1 - stain)
    return cover


def _decay(patch: Patch, size_mm: float, rng: Rng) -> Light:
    """A crumbling, mottled patch behind a dark zone line."""
    rho = _oval(patch, size_mm, rng.uniform(0.35, 0.8), 0.13, rng)
    cover = ramp(1 - rho, 0.2)
    mottle = patch.noise(rng, spread(rng, 0.8, 2), 2.0) * 0.25 + patch.noise(rng, 4.0) * 0.15
    patch.light[:] *= 1 + cover * (rng.uniform(0.42, 0.68) * np.exp(mottle) - 1)
    patch.light[:] *= 1 - rng.uniform(0, 0.4) * np.exp(-(((rho - 0.95) / 0.05) ** 2))
    return cover


def _mildew(patch: Patch, size_mm: float, rng: Rng) -> Light:
    """A gray stain of streaks and specks along the grain."""
    cover = ramp(1 - _oval(patch, size_mm, rng.uniform(0.2, 0.6), 0.1, rng), 0.4)
    streaks = 1 + 0.35 * patch.noise(rng, 1.5, 12.0)
    specks = ramp(patch.noise(rng, 0.6, 2.0) - 0.9, 0.6) * rng.uniform(0.1, 0.4)
    patch.light[:] *= 1 - cover * (rng.uniform(0.18, 0.36) * streaks + specks)
    return cover


PAINTERS: dict[DefectKind, _Painter] = {
    DefectKind.LIVE_KNOT: _live_knot,
    DefectKind.DEAD_KNOT: _dead_knot,
    DefectKind.CRACK: _crack,
    DefectKind.PINHOLE: _pinhole,
    DefectKind.DECAY: _decay,
    DefectKind.MILDEW: _mildew,
}
