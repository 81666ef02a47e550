"""Whether the GPU sees on a built-in panel what the CPU sees."""

import numpy as np

from inspector.findings import Defect, DefectKind, Rim, Scale
from inspector.parts.template import Material
from inspector.simulation.rendering.panel import Blemish, render_panel
from inspector.simulation.rendering.parts import random_part
from inspector.vision.boxes import iou
from inspector.vision.engine import Vision, VisionSettings
from inspector.vision.polar import as_ellipses

_SCALE = Scale(0.25, 0.25)
_RIM_LIMIT_MM, _SCORE_LIMIT = 0.03, 0.05

Seen = tuple[list[Rim], list[Defect]]


def compare_with_cpu(settings: VisionSettings) -> str | None:
    """How the configured device differs from the CPU, in words; None if it does not."""
    part = random_part(np.random.default_rng(1), 300, 200, 8, Material.SOLID_WOOD)
    painted = [Blemish(DefectKind.CRACK, 150, 100, 90), Blemish(DefectKind.DEAD_KNOT, 60, 50, 18)]
    pixels = render_panel(part, _SCALE, 1, defects=painted).pixels
    settings = settings.model_copy(update={"int8": False})
    on_device, on_cpu = (
        Vision(chosen).survey(_SCALE).finish(pixels)
        for chosen in (settings, settings.model_copy(update={"device": "cpu"}))
    )
    return difference(on_device, on_cpu)


def difference(seen: Seen, reference: Seen) -> str | None:
    for index, name in enumerate(("holes", "defects")):
        found, expected = ((len(rims), len(defects))[index] for rims, defects in (seen, reference))
        if found != expected:
            return f"{found} {name} found, where the CPU finds {expected}"
    apart_px = np.abs(as_ellipses(seen[0]) - as_ellipses(reference[0])).max(initial=0)
    if (apart_mm := apart_px * max(_SCALE)) > _RIM_LIMIT_MM:
        return f"a rim lies {apart_mm:.2f} mm from the CPU's; limit {_RIM_LIMIT_MM}"
    for wanted in reference[1]:
        if not any(_alike(defect, wanted) for defect in seen[1]):
            return f"the CPU's {wanted.kind} has another kind, box or score"
    return None


def _alike(first: Defect, second: Defect) -> bool:
    same_place = iou(np.array(first.box_px), np.array(second.box_px)) > 0.8
    close = abs(first.score - second.score) <= _SCORE_LIMIT
    return first.kind == second.kind and bool(same_place) and close
