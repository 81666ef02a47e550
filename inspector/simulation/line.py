"""A whole line in one process: the real station between a simulated racer and a simulated PLC."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from inspector.acquisition.camera_settings import CameraSettings
from inspector.findings import Scale
from inspector.parts.files import save_template
from inspector.parts.template import Template
from inspector.plc.settings import PlcSettings
from inspector.simulation.belt import Belt, Fault, Load, Passage
from inspector.simulation.conveyor import PHANTOM_HOLDS, Conveyor, Outcome
from inspector.simulation.labels import SimulatedReader
from inspector.simulation.racer import SimulatedRacer
from inspector.simulation.samples import Sample, Ticket, TriggerFault
from inspector.station.config import LineConfig
from inspector.station.line_settings import LineSettings
from inspector.station.station import Station

_LIBRARY = "simulated-parts"
_READER = "simulated-reader"


@dataclass(frozen=True)
class Layout:
    """What a simulated line is built like."""

    parts: tuple[Template, ...]
    scale: Scale
    camera: CameraSettings
    speed_mm_s: float
    gap_mm: float
    time_scale: float = 1.0
    sections: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Further sections of the station's config."""
    label_pattern: str | None = None
    """With one, the line has a barcode reader."""

    def config(self, data_dir: Path, plc: PlcSettings) -> LineConfig:
        reader = {"port": str(data_dir / _READER), "pattern": self.label_pattern}
        return LineConfig.model_validate(
            {
                **({"barcode": reader} if self.label_pattern else {}),
                **self.sections,
                "data_dir": data_dir,
                "geometry": {"mm_per_px": self.scale, "face": "top", "mirrored": False},
                "parts": {"library": data_dir / _LIBRARY},
                "camera": self.camera,
                "plc": plc.model_dump() | dict(self.sections.get("plc", {})),
            }
        )

    @property
    def pace_mm_s(self) -> float:
        """The belt's speed by the computer's clock."""
        return self.speed_mm_s * self.time_scale

    def belt(self, loads: Iterable[Load] = ()) -> Belt:
        return Belt(
            self.camera, self.scale, loads, speed_mm_s=self.speed_mm_s, time_scale=self.time_scale
        )

    def gate_mm(self) -> float:
        """From the sensor: so far that the longest part's verdict may take its whole deadline."""
        deadline_s = LineSettings(**self.sections.get("line", {})).deadline_s
        scanned_mm = max(part.length_mm for part in self.parts) + self.camera.hold_mm
        return scanned_mm + deadline_s * self.pace_mm_s

    def gap_before(self, ticket: Ticket) -> float:
        has_phantom = ticket.trigger_fault is TriggerFault.SPURIOUS
        return self.gap_mm + has_phantom * PHANTOM_HOLDS * self.camera.hold_mm

    def write_library(self, data_dir: Path) -> None:
        (data_dir / _LIBRARY).mkdir(parents=True, exist_ok=True)
        for part in self.parts:
            save_template(part, data_dir / _LIBRARY / f"{part.name}.toml")


class SimulatedLine:
    """Entering it starts the belt and the PLC; `station.start()` is left to the caller.

    With `plc`, the station talks to that PLC instead, and nothing arrives at the gate here.
    """

    def __init__(
        self,
        layout: Layout,
        data_dir: Path,
        plc: PlcSettings | None = None,
        on_outcome: Callable[[Outcome], None] = lambda outcome: None,
    ) -> None:
        self.layout, self._data_dir, self._foreign_plc = layout, data_dir, plc
        self._on_outcome = on_outcome
        self._outcomes: deque[Outcome] = deque(maxlen=100)
        self.belt = layout.belt()
        self.plc = Conveyor(self.belt, layout.gate_mm(), self._at_gate).plc

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.belt.start()
            stack.enter_context(self.plc)
            config = self.layout.config(self._data_dir, self._foreign_plc or self.plc.settings)
            devices = stack.enter_context(ExitStack())  # They outlast the station.
            self.station = stack.enter_context(Station(config, SimulatedRacer(self.belt).connect))
            if self.layout.label_pattern:
                reader = SimulatedReader(self.belt, self._data_dir / _READER)
                devices.callback(reader.close)
                reader.start()
            self.layout.write_library(self._data_dir)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def feed(
        self,
        sample: Sample,
        fault: Fault | None = None,
        trigger_fault: TriggerFault | None = None,
        *,
        fault_s: float = 1.0,
        named: bool = True,
        label: str | None = None,
    ) -> Passage:
        """Put a panel on the belt. Unless it is `named`, the PLC announces it without a code."""
        while self.plc.is_clearing:  # It holds the infeed.
            time.sleep(0.02)
        ticket = Ticket(sample, sample.part.name if named else None, trigger_fault, label)
        return self.belt.feed(ticket.load(self.layout.gap_before(ticket), fault, fault_s))

    def outcome(self, passage: Passage) -> Outcome:
        """Waits until the panel is past the gate."""
        while True:
            self.plc.cycle()
            for outcome in tuple(self._outcomes):
                if outcome.passage.index == passage.index:
                    return outcome
            time.sleep(0.02)

    def wait_until_ready(self, limit_s: float = 60.0) -> None:
        deadline = time.monotonic() + limit_s
        while causes := self.station.status().causes:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the station is not ready: {'; '.join(causes)}")
            time.sleep(0.02)

    def _at_gate(self, outcome: Outcome) -> None:
        self._outcomes.append(outcome)
        self._on_outcome(outcome)
