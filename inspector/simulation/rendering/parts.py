"""Made-up parts, and the ways in which a drilling machine gets them wrong."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from inspector.parts.template import Hole, Material, Template
from inspector.simulation.rendering.canvas import Rng

_DRILLS_MM = (5.0, 5.0, 5.0, 5.0, 8.0, 8.0, 3.0, 10.0, 15.0, 20.0, 35.0)
_CLEARANCE_MM = 6.0


class Fault(StrEnum):
    MOVED = "moved"
    WRONG_DRILL = "wrong_drill"
    MISSING = "missing"
    EXTRA = "extra"
    OTHER_HAND = "other_hand"
    SHIFTED = "shifted"
    WRONG_SIZE = "wrong_size"


def random_part(
    rng: Rng,
    length_mm: float = 400.0,
    width_mm: float = 250.0,
    holes: int = 8,
    material: Material = Material.LAMINATE,
    name: str = "part",
) -> Template:
    """A part with scattered holes, of which the first is 5 mm wide."""
    drills = [drill for drill in _DRILLS_MM if drill <= max(5.0, min(length_mm, width_mm) / 5)]
    placed: list[Hole] = []
    for index in range(holes):
        diameter_mm = float(rng.choice(drills)) if index else 5.0
        placed.append(_free_hole(rng, length_mm, width_mm, diameter_mm, placed))
    return Template(
        name=name,
        length_mm=length_mm,
        width_mm=width_mm,
        thickness_mm=18,
        material=material,
        holes=tuple(placed),
    )


def _free_hole(
    rng: Rng, length_mm: float, width_mm: float, diameter_mm: float, taken: Sequence[Hole]
) -> Hole:
    reach_mm = diameter_mm / 2 + _CLEARANCE_MM
    others = np.reshape([(h.x_mm, h.y_mm, h.diameter_mm / 2) for h in taken], (-1, 3))
    for _ in range(1000):
        spot = rng.uniform(reach_mm, [length_mm - reach_mm, width_mm - reach_mm]).round(1)
        if (np.hypot(*(others[:, :2] - spot).T) > others[:, 2] + reach_mm).all():
            return Hole(x_mm=spot[0], y_mm=spot[1], diameter_mm=diameter_mm)
    raise ValueError(f"no room for hole {len(taken) + 1} on {length_mm:g} x {width_mm:g} mm")


def with_fault(part: Template, fault: Fault, rng: Rng) -> Template:
    """The part as it comes off a machine with that fault, just past the default tolerances."""
    holes = list(part.holes)
    chosen = int(rng.integers(len(holes)))
    direction = rng.uniform(0, 2 * np.pi)

    def moved(hole: Hole, distance_mm: float) -> Hole:
        x_mm = hole.x_mm + distance_mm * float(np.cos(direction))
        y_mm = hole.y_mm + distance_mm * float(np.sin(direction))
        return hole.model_copy(update={"x_mm": x_mm, "y_mm": y_mm})

    match fault:
        case Fault.MOVED:
            holes[chosen] = moved(holes[chosen], 0.8)
        case Fault.WRONG_DRILL:
            fives = [index for index, hole in enumerate(holes) if hole.diameter_mm == 5]
            chosen = int(rng.choice(fives)) if fives else chosen
            wider_mm = holes[chosen].diameter_mm + 1
            holes[chosen] = holes[chosen].model_copy(update={"diameter_mm": wider_mm})
        case Fault.MISSING:
            del holes[chosen]
        case Fault.EXTRA:
            holes.append(_free_hole(rng, part.length_mm, part.width_mm, 5.0, holes))
        case Fault.OTHER_HAND:
            holes = [hole.model_copy(update={"x_mm": part.length_mm - hole.x_mm}) for hole in holes]
        case Fault.SHIFTED:
            holes = [moved(hole, 1.2) for hole in holes]
        case Fault.WRONG_SIZE:
            return part.model_copy(update={"length_mm": part.length_mm + 2.5})
    return part.model_copy(update={"holes": tuple(holes)})
