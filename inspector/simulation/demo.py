"""The demo's factory: four parts, machines that err now and then, and mishaps."""

import itertools
import logging
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from inspector.acquisition.camera_settings import CameraSettings
from inspector.findings import DefectKind, Scale
from inspector.parts.template import Area, AreaKind, Hole, Material, Template
from inspector.simulation.belt import Fault
from inspector.simulation.line import Layout, SimulatedLine
from inspector.simulation.plc import PlcFault
from inspector.simulation.rendering import parts
from inspector.simulation.rendering.panel import Blemish
from inspector.simulation.rendering.shape_faults import ShapeFault, with_shape_fault
from inspector.simulation.samples import Sample, TriggerFault

_log = logging.getLogger(__name__)

PACE_S = 1.3
_SCALE = Scale(0.3, 0.32)
_CAMERA = CameraSettings(
    serial_number="simulated", width_px=1024, sensor_distance_mm=200, max_length_mm=1000
)
_DIFFERENT_PANELS = 48
_SHAPE_FAULTS = {
    2: ShapeFault.BROKEN_CORNER,
    8: ShapeFault.AREA_MISSING,
    14: ShapeFault.STRAY_SLOT,
    20: ShapeFault.NOTCH_NOT_CUT,
    23: ShapeFault.BITE,
    32: ShapeFault.AREA_MOVED,
}
"""By the panel's number, each on a part that it can befall."""
_LABEL_PATTERN = r"(?P<order>WO-\d+)/(?P<part>.+)/(?P<serial>SN\d+)"
_PANELS_AN_ORDER = 48
_FAULT_EVERY = 5
_PLC_FAULT_S = 3.5


def _part(
    name: str, size: tuple[int, int], material: Material, *holes: tuple[int, ...]
) -> Template:
    return Template(
        name=name,
        length_mm=size[0],
        width_mm=size[1],
        thickness_mm=18,
        material=material,
        holes=tuple(Hole(x_mm=x, y_mm=y, diameter_mm=diameter) for x, y, diameter in holes),
    )


_SHELF_PINS = [(x, y, 5) for x in (128, 160, 192, 224) for y in (37, 197)]
_PLINTH_NOTCH = ((0, 0), (340, 0), (340, 45), (400, 45), (400, 240), (0, 240))
_BACK_GROOVE = Area(kind=AreaKind.GROOVE, points_mm=((0, 216), (400, 216), (400, 224), (0, 224)))
PARTS = (
    _part(
        "cabinet-side", (400, 240), Material.LAMINATE, *_SHELF_PINS, (24, 50, 8), (24, 178, 8)
    ).model_copy(update={"contour_mm": _PLINTH_NOTCH, "areas": (_BACK_GROOVE,)}),
    _part(
        "oak-drawer-front",
        (360, 140),
        Material.SOLID_WOOD,
        *[(116, 90, 5), (244, 90, 5), (30, 32, 8), (30, 64, 8), (322, 32, 10)],
    ),
    _part(
        "cabinet-door",
        (340, 220),
        Material.LAMINATE,
        *[(70, 26, 35), (250, 26, 35), (40, 186, 5), (136, 186, 5), (300, 120, 8)],
    ),
    _part(
        "pine-shelf",
        (380, 180),
        Material.SOLID_WOOD,
        *[(34, 40, 15), (34, 136, 15), (346, 72, 15), (150, 30, 5), (214, 30, 5)],
    ),
)


def layout(web: Mapping[str, Any], *, tracking: bool) -> Layout:
    # The demo shares its computer, and nothing restarts it, so it is given time.
    line: dict[str, Any] = {"window_s": 0.8, "deadline_s": 2.0, "stuck_s": 60.0}
    line |= {"tracking": tracking, "barcode_window_s": (0, 0.8)}
    line["identify"] = not tracking  # Another PLC knows nothing of these parts.
    sections, pattern = {"line": line, "web": web}, _LABEL_PATTERN if tracking else None
    return Layout(PARTS, _SCALE, _CAMERA, 700.0, 300.0, sections=sections, label_pattern=pattern)


def label(part: Template, serial: int) -> str:
    return f"WO-{1001 + (serial - 1) // _PANELS_AN_ORDER}/{part.name}/SN{serial:06}"


def production(seed: int) -> Iterator[Sample]:
    """Every third panel is faulty. Rendering costs more than inspecting, so the panels recur."""
    return itertools.cycle(_make(number, seed) for number in range(_DIFFERENT_PANELS))


def _make(number: int, seed: int) -> Sample:
    rng = np.random.default_rng([seed, number])
    part = PARTS[number % len(PARTS)]
    made, blemishes = None, []
    if number % 3 == 2:
        if shape_fault := _SHAPE_FAULTS.get(number):
            made = with_shape_fault(part, shape_fault, rng)
        elif part.material is Material.SOLID_WOOD and rng.random() < 0.6:
            x_mm, y_mm = rng.uniform(0.4, 0.6, 2) * (part.length_mm, part.width_mm)
            blemishes = [Blemish(DefectKind.CRACK, x_mm, y_mm, rng.uniform(60, 90))]
        else:
            made = parts.with_fault(part, list(parts.Fault)[rng.integers(len(parts.Fault))], rng)
    return Sample.render(
        part,
        _SCALE,
        _CAMERA.width_px,
        int(rng.integers(2**32)),
        made=made,
        blemishes=blemishes,
        skew_deg=rng.uniform(-1.5, 1.5),
    )


def run(
    line: SimulatedLine, stop: threading.Event, *, seed: int, panels: int | None, faults: bool
) -> None:
    """Feed panels until `stop` is set, or until the last of `panels` is at the gate."""
    own_plc = line.station.config.line.tracking
    mishaps: list[Fault | PlcFault | TriggerFault] = [*Fault]
    if own_plc:
        mishaps += [*PlcFault, *TriggerFault]
    order = itertools.cycle(np.random.default_rng(seed).permutation(len(mishaps)))
    made_before = line.station.records.last_id
    due_at, mend_at, passage = time.monotonic(), None, None
    for number, sample in enumerate(itertools.islice(production(seed), panels), 1):
        if stop.wait(due_at - time.monotonic()):
            return
        due_at = time.monotonic() + PACE_S
        if mend_at and time.monotonic() > mend_at:
            line.plc.suffer(None)
            mend_at = None
        mishap = mishaps[next(order)] if faults and number % _FAULT_EVERY == 0 else None
        if mishap:
            _log.info("simulating a fault: %s", mishap, extra={"fault": mishap})
        if isinstance(mishap, PlcFault):
            line.plc.suffer(mishap)
            mend_at = time.monotonic() + _PLC_FAULT_S
        passage = line.feed(
            sample,
            mishap if isinstance(mishap, Fault) else None,
            mishap if isinstance(mishap, TriggerFault) else None,
            label=label(sample.part, made_before + number),
        )
    if passage:
        line.outcome(passage)
