"""The panels that are timed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inspector.findings import DefectKind, Scale
from inspector.parts.template import Material, Template
from inspector.simulation.rendering.panel import Blemish, render_panel
from inspector.simulation.rendering.parts import random_part

SCALE = Scale(0.16, 0.16)
LARGEST_PX = (6144, 12384)
_KNOTS_PER_M2 = 15


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    length_mm: float
    width_mm: float
    holes: int
    material: Material
    size_px: tuple[int | None, int | None] = (None, None)

    def part(self, seed: int) -> Template:
        rng = np.random.default_rng(seed)
        return random_part(rng, self.length_mm, self.width_mm, self.holes, self.material, self.name)

    def render(self, seed: int, path: Path) -> None:
        """Save a good panel's scan as a NumPy file."""
        rng = np.random.default_rng(seed)
        knots = []
        if self.material is Material.SOLID_WOOD:
            count = round(self.length_mm * self.width_mm / 1e6 * _KNOTS_PER_M2)
            spots = rng.uniform(30, [self.length_mm - 30, self.width_mm - 30], (count, 2))
            holes = np.array([(hole.x_mm, hole.y_mm) for hole in self.part(seed).holes])
            clear = np.linalg.norm(spots[:, None] - holes, axis=2).min(1) > 40
            knots = [
                Blemish(DefectKind.LIVE_KNOT, x, y, rng.uniform(8, 25)) for x, y in spots[clear]
            ]
        scan = render_panel(
            self.part(seed),
            SCALE,
            seed,
            quarter_turns=1,
            skew_deg=rng.uniform(-0.5, 0.5),
            size_px=self.size_px,
            defects=knots,
        )
        np.save(path, scan.pixels)


LARGEST_WOOD = Case("largest, wood", 1940, 920, 60, Material.SOLID_WOOD, LARGEST_PX)
LARGEST_LAMINATE = Case("largest, laminate", 1940, 920, 60, Material.LAMINATE, LARGEST_PX)
CASES = (
    LARGEST_WOOD,
    LARGEST_LAMINATE,
    Case("largest, 500 holes", 1940, 920, 500, Material.LAMINATE, LARGEST_PX),
    Case("half length, wood", 950, 920, 30, Material.SOLID_WOOD, (6144, 6192)),
    Case("small, wood", 400, 130, 6, Material.SOLID_WOOD),
    Case("small, laminate", 400, 130, 6, Material.LAMINATE),
    Case("small, wood, full line", 400, 130, 6, Material.SOLID_WOOD, (6144, None)),
)
