"""From a panel's trailing edge to its verdict in the PLC, through the real station at line pace."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inspector.acquisition.camera_settings import CameraSettings
from inspector.findings import Scale
from inspector.plc.registers import VerdictCode
from inspector.simulation.line import Layout, SimulatedLine
from inspector.simulation.samples import Sample
from inspector.vision.settings import VisionSettings


@dataclass(frozen=True, slots=True)
class Latency:
    seconds: float
    """From the trailing edge under the camera's line; infinite if no verdict came in time."""
    inspected: bool
    """False for a panel that was given up, whose time says nothing of the station's speed."""


def measure_latencies(
    samples: Sequence[Sample],
    scale: Scale,
    panels: int,
    vision: VisionSettings,
    *,
    speed_mm_s: float = 1000.0,
    gap_mm: float = 100.0,
) -> list[Latency]:
    """Run `panels` panels back to back, taking the samples in turn."""
    camera = CameraSettings(serial_number="simulated", width_px=samples[0].pixels.shape[1])
    parts = tuple({sample.part.name: sample.part for sample in samples}.values())
    sections = {"vision": vision.model_dump(), "line": {"deadline_s": 2.0, "stuck_s": 60.0}}
    layout = Layout(parts, scale, camera, speed_mm_s, gap_mm, sections=sections)
    with tempfile.TemporaryDirectory() as folder, SimulatedLine(layout, Path(folder)) as line:
        line.station.start()
        line.wait_until_ready()
        passages = [line.feed(samples[index % len(samples)]) for index in range(panels)]
        latencies = []
        for passage in passages:
            report = line.outcome(passage).report
            taken = [t.at for t in tuple(line.plc.taken) if t.report is report] or [math.inf]
            edge_at = line.belt.time_at(passage.back_mm + camera.sensor_distance_mm)
            inspected = report is not None and report.verdict is not VerdictCode.NOT_INSPECTED
            latencies.append(Latency(taken[0] - edge_at, inspected))
        return latencies
