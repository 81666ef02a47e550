"""What the soak runs: small panels that can be told apart, and what befalls each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from inspector.acquisition.camera_settings import CameraSettings
from inspector.errors import UnusableError
from inspector.findings import Scale
from inspector.parts.template import Hole, HoleTolerances, Material, Template
from inspector.simulation.belt import Fault, Load
from inspector.simulation.line import Layout
from inspector.simulation.plc import PlcFault
from inspector.simulation.rendering.panel import Decor
from inspector.simulation.samples import Sample, Ticket, TriggerFault

MARKS_MM = (7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0)
"""The first hole has these diameters in turn, all allowed, so a record shows which panel it is of.

All panels are one part, so that nothing but the tracking keeps their verdicts apart.
"""
PART = Template(
    name="tile",
    length_mm=100,
    width_mm=70,
    thickness_mm=18,
    material=Material.LAMINATE,
    holes=(
        Hole(x_mm=25, y_mm=25, diameter_mm=10, tolerances=HoleTolerances(diameter_mm=3.8)),
        Hole(x_mm=80, y_mm=18, diameter_mm=5),
        Hole(x_mm=60, y_mm=52, diameter_mm=8),
    ),
)
SCALE = Scale(0.4, 0.4)
CAMERA = CameraSettings(serial_number="simulated", width_px=256, max_length_mm=600)
FAULT_S = 0.6

_GAP_MM = 200.0
_SPEED_MM_S = 1000.0
_RESTART_GAP_S = 3.0
_FAULT_SHARE = 0.025
_OUTAGE_EVERY_S = 8.0
OUTAGES = (Fault.REMOVAL, Fault.LOCKED, Fault.FROZEN)
"""Faults that take the camera away, rather than spoil one scan."""


@dataclass(frozen=True, slots=True)
class Step:
    ticket: Ticket
    gap_mm: float
    fault: Fault | None
    plc_fault: PlcFault | None
    kill: bool


@dataclass(frozen=True, slots=True)
class Plan:
    layout: Layout
    steps: tuple[Step, ...]

    def loads(self) -> Iterator[Load]:
        return (step.ticket.load(step.gap_mm, step.fault, FAULT_S) for step in self.steps)


def render_samples() -> list[tuple[Sample, Sample]]:
    """For each mark, a good panel and one that lacks a hole."""
    pairs = []
    for seed, mark_mm in enumerate(MARKS_MM):
        holes = (PART.holes[0].model_copy(update={"diameter_mm": mark_mm}), *PART.holes[1:])
        good, faulty = (
            Sample.render(
                PART.model_copy(update={"holes": holes}),
                SCALE,
                CAMERA.width_px,
                seed,
                made=made,
                decor=Decor.WHITE,
                plain=True,
            )
            for made in (None, PART.model_copy(update={"holes": holes[:-1]}))
        )
        pairs.append((good, faulty))
    return pairs


def layout(pace_s: float) -> Layout:
    """A line that runs one panel every `pace_s`."""
    sections: dict[str, dict[str, object]] = {
        "line": {"window_s": 0.9 * pace_s, "deadline_s": 1.0, "stuck_s": 30.0},
        "plc": {"cycle_s": 0, "timeout_s": 0.25, "heartbeat_timeout_s": 0.5, "ack_timeout_s": 0.3},
        "vision": {"device": "cpu", "threads": 1},
        "records": {"recent_scans": False},
    }
    time_scale = (PART.length_mm + _GAP_MM) / _SPEED_MM_S / pace_s
    return Layout((PART,), SCALE, CAMERA, _SPEED_MM_S, _GAP_MM, time_scale, sections)


def make_plan(panels: int, kills: int, seed: int, pace_s: float) -> Plan:
    """The kills fall in the first half, which leaves one long life in which a leak would show."""
    if kills * 40 > panels:
        raise UnusableError(f"--kills {kills} needs --panels {kills * 40} or more")
    rng, line, pairs = np.random.default_rng(seed), layout(pace_s), render_samples()
    killed = {(count + 1) * panels // 2 // kills for count in range(kills)}
    # Outages keep clear of each other, so that each recovery can be timed.
    every = round(_OUTAGE_EVERY_S / pace_s)
    clear = [
        i for i in range(every // 8, panels - every // 4, every) if _far(i, killed, every // 3)
    ]
    kinds: list[Fault | PlcFault] = [*PlcFault, *OUTAGES]
    outages = {index: kinds[(seed + turn) % len(kinds)] for turn, index in enumerate(clear)}
    slips: list[Fault | TriggerFault] = [*(f for f in Fault if f not in OUTAGES), *TriggerFault]

    steps: list[Step] = []
    for index in range(panels):
        mishap: Fault | PlcFault | TriggerFault | None = outages.get(index)
        if mishap is None and steps and steps[-1].fault is Fault.MISSED_TRIGGER:
            mishap = TriggerFault.MISSED  # The pair that counting alone would not notice.
        elif mishap is None and rng.random() < _FAULT_SHARE:
            mishap = slips[rng.integers(len(slips))]
        sample = pairs[index % len(pairs)][int(rng.random() < 0.25)]
        # Panels keep coming for a moment after a kill; then the PLC holds the infeed.
        held_s = _RESTART_GAP_S if index - 5 in killed else 0.0
        steps.append(
            Step(
                Ticket(sample, PART.name, mishap if isinstance(mishap, TriggerFault) else None),
                _GAP_MM + held_s * _SPEED_MM_S * line.time_scale,
                mishap if isinstance(mishap, Fault) else None,
                mishap if isinstance(mishap, PlcFault) else None,
                index in killed,
            )
        )
    return Plan(line, tuple(steps))


def _far(index: int, others: set[int], distance: int) -> bool:
    return all(abs(index - other) > distance for other in others)
