"""The time from a panel's trailing edge to its verdict, with the whole station running."""

from dataclasses import dataclass

import numpy as np

from inspector.benchmark.cases import LARGEST_PX, SCALE, Case
from inspector.parts.template import Material
from inspector.simulation.latency import measure_latencies
from inspector.simulation.samples import Sample
from inspector.vision.settings import VisionSettings

_LENGTHS_MM = (2000, 2070, 1900)
"""Several, as the wait depends on how much of its last strip a panel fills."""


@dataclass(frozen=True, slots=True)
class LinePace:
    panels: int
    not_inspected: int
    median_ms: float
    p99_ms: float


def time_line_pace(settings: VisionSettings, panels: int, seed: int) -> LinePace:
    """Solid wood panels of about 2 m, at 60 m/min with gaps of 100 mm."""
    cases = [Case(f"wood-{mm}", mm, 920, 60, Material.SOLID_WOOD) for mm in _LENGTHS_MM]
    samples = [Sample.render(case.part(seed), SCALE, LARGEST_PX[0], seed) for case in cases]
    latencies = measure_latencies(samples, SCALE, panels, settings, speed_mm_s=1000, gap_mm=100)
    milliseconds = [latency.seconds * 1000 for latency in latencies]
    median, p99 = np.percentile(milliseconds, [50, 99], method="higher").round(1).tolist()
    return LinePace(panels, sum(not latency.inspected for latency in latencies), median, p99)
