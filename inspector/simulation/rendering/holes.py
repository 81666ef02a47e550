"""Drilled holes under a slanting lamp: shadows, lit walls, chip bottoms and burrs."""

from dataclasses import dataclass

import numpy as np

from inspector.findings import Rim
from inspector.simulation.rendering.canvas import Canvas, Light, Patch, Rng, ramp, spread


@dataclass(frozen=True, slots=True)
class _Bore:
    """A hole's pixels in units of its radius."""

    patch: Patch
    radius_mm: float
    toward: Light
    """Toward the lit side."""
    across: Light
    rho: Light
    face: float
    """The gray level of the panel's face."""
    core: float
    """That of the bare board in full light. It is pale whatever the decor."""

    def within(self, shift: float, radius: float, soft: float | Light, rng: Rng) -> Light:
        """The cover of a disc moved toward the lit side, with a ragged edge."""
        distance = np.hypot(self.toward - shift, self.across)
        ragged = self.patch.noise(rng, self.radius_mm * 0.3) * rng.uniform(0, 0.06)
        return ramp(radius - distance + ragged, soft + self.patch.pixel_mm / self.radius_mm)

    def chips(self, rng: Rng, contrast: float) -> Light:
        coarse = self.patch.noise(rng, spread(rng, 0.7, 3), spread(rng, 0.35, 3))
        fine = self.patch.noise(rng, spread(rng, 0.3, 0.8), spread(rng, 0.4, 2.5))
        return np.asarray(np.exp((coarse + 0.6 * fine) * contrast * rng.random()), np.float32)


def drill(
    canvas: Canvas, at_mm: tuple[float, float], size_mm: tuple[float, float], lamp: float, rng: Rng
) -> Rim:
    """Paint a hole of the given width and height, lit from the direction `lamp` (radians)."""
    half_x, half_y = size_mm[0] / 2, size_mm[1] / 2
    patch = canvas.patch(at_mm, half_x * 1.25 + 2, half_y * 1.25 + 2)
    x, y = patch.dx_mm / half_x, patch.dy_mm / half_y
    cos, sin = float(np.cos(lamp)), float(np.sin(lamp))
    rho = np.hypot(x, y) + 1e-6
    face = max(float(patch.light.mean()), 10.0)
    core = min(face * spread(rng, 0.8, 6), rng.uniform(190, 420))
    bore = _Bore(
        patch, (half_x + half_y) / 2, x * cos + y * sin, y * cos - x * sin, rho, face, core
    )

    large = bore.radius_mm > 4.6
    looks = (_black, _deep, _shallow, _choked)
    look = looks[rng.choice(4, p=(0.15, 0.17, 0.68, 0) if large else (0.27, 0.45, 0.15, 0.13))]
    inside_px = (
        (1 - rho) * rho / (np.hypot(x * patch.scale.x / half_x, y * patch.scale.y / half_y) + 1e-9)
    )
    # Lacquer or foil may round the lip, which softens the rim evenly to both sides.
    lip_px = 1 + (rng.uniform(0, 0.25 * min(bore.radius_mm, 4)) / patch.pixel_mm) * (
        rng.random() < 0.2
    )
    patch.blend(look(bore, rng), ramp(inside_px, lip_px))
    if look is not _black or rng.random() < 0.3:
        _roughen_lip(bore, rng)
    scale = canvas.scale
    return Rim(at_mm[0] / scale.x, at_mm[1] / scale.y, size_mm[0] / scale.x, size_mm[1] / scale.y)


def _black(bore: _Bore, rng: Rng) -> Light:
    """A through hole over the belt."""
    return bore.face * spread(rng, 0.03, 0.45) * bore.chips(rng, 0.05)


def _deep(bore: _Bore, rng: Rng) -> Light:
    """Dark, with a crescent of lit wall."""
    dark = bore.face * spread(rng, 0.03, 0.7) * bore.chips(rng, 0.2)
    wall = bore.core * spread(rng, 0.35, 1.5) * bore.chips(rng, 0.3)
    depth = rng.uniform(0.1, 0.75)
    radius = rng.uniform(0.95, 1.05) + depth * rng.uniform(-0.4, 1)
    lit = 1 - bore.within(1 - depth - radius, radius, spread(rng, 0.03, 0.5), rng)
    if rng.random() < 0.5:
        lit *= ramp(bore.toward + rng.uniform(-0.4, 0.3), 0.8)
    return dark + (wall - dark) * lit


def _shallow(bore: _Bore, rng: Rng) -> Light:
    """A lit bottom of wood chips, partly in the shadow of the rim."""
    bottom = bore.core * spread(rng, 0.5, 1.2) * bore.chips(rng, 0.35)
    if rng.random() < 0.3:  # the drill's conical point leaves sectors
        angle = np.arctan2(bore.across, bore.toward)
        for order in (1, 2, 3, 5):
            bottom *= np.exp(np.cos(order * angle + rng.uniform(0, 7)) * rng.uniform(0, 0.3))
    if rng.random() < 0.5:
        spur = np.hypot(bore.toward - rng.normal(0, 0.3), bore.across - rng.normal(0, 0.3))
        bottom *= 1 - rng.uniform(0.3, 0.85) * ramp(rng.uniform(0.08, 0.3) - spur, 0.1)
    shadow = bore.face * spread(rng, 0.08, 0.85) * bore.chips(rng, 0.3)
    if rng.random() < 0.5:  # the bottom lights the shaded wall a little
        shadow += (bore.face - shadow) * rng.uniform(0.15, 0.75) * np.minimum(bore.rho, 1) ** 4
    radius = spread(rng, 0.9, 5) if rng.random() < 0.6 else 1.0
    reach = rng.uniform(0.25, 1.0) if rng.random() < 0.75 else rng.uniform(1.0, 1.6)
    lit = bore.within(reach - 1 + radius, radius, spread(rng, 0.03, 0.5), rng)
    return shadow + (bottom - shadow) * lit


def _choked(bore: _Bore, rng: Rng) -> Light:
    """A dark core in a ring of dust and torn fibres."""
    dark = bore.face * (spread(rng, 0.1, 0.6) if rng.random() < 0.65 else rng.uniform(0.6, 0.9))
    ring = max(bore.core * rng.uniform(0.5, 1), bore.face * 1.25) * bore.chips(rng, 0.3)
    ring *= 1 + bore.toward * rng.uniform(0, 0.25)
    radius = rng.uniform(0.6, 0.92)
    hollow = bore.within(-rng.uniform(0, 1 - radius), radius, rng.uniform(0.03, 0.3), rng)
    return ring + (dark - ring) * hollow


def _roughen_lip(bore: _Bore, rng: Rng) -> None:
    patch, outside_mm = bore.patch, (bore.rho - 1) * bore.radius_mm
    bright = max(bore.core, bore.face * 1.2)
    if rng.random() < 0.55:  # the cut edge of the laminate glints
        width_mm = max(rng.uniform(0.1, 0.3), patch.pixel_mm * 0.5)
        arcs = patch.noise(rng, bore.radius_mm * 0.7) + bore.toward * rng.normal(0, 1.2)
        line = np.exp(-(((outside_mm - rng.uniform(-0.1, 0.15)) / width_mm) ** 2))
        patch.blend(bright, line * ramp(arcs + rng.normal(0, 0.6), 1.5) * rng.uniform(0.2, 1))
    if rng.random() < 0.25:  # chipped laminate
        reach_mm = patch.noise(rng, spread(rng, 0.5, 2)) * rng.uniform(0.15, 0.5)
        chipped = ramp(reach_mm - rng.uniform(0, 0.4) - outside_mm, patch.pixel_mm)
        patch.blend(bright, chipped * ramp(outside_mm, patch.pixel_mm) * rng.uniform(0.3, 1))
    if rng.random() < 0.25:  # the laminate is pressed up around the hole
        swell = np.exp(-(((outside_mm - rng.uniform(0.4, 0.9)) / rng.uniform(0.2, 0.5)) ** 2))
        shade = rng.uniform(-0.05, 0.15) + bore.toward * rng.normal(0, 0.15)
        patch.light[:] *= 1 + swell * shade
