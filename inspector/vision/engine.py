"""The models of one station, loaded once and used for every panel."""

import os
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from inspector.findings import DefectKind, Pixels, Rim, Scale
from inspector.observation import Edge
from inspector.vision.defects import DefectSearch
from inspector.vision.description import Task
from inspector.vision.edges import Guess, measure_edges
from inspector.vision.holes import HoleSearch, measure_again
from inspector.vision.network import Network
from inspector.vision.settings import SHIPPED, VisionSettings
from inspector.vision.survey import PanelSurvey, Survey

__all__ = ["PanelSurvey", "Survey", "Vision", "VisionSettings"]

_WARM_UP_MM = 600.0
_STRIPS_AT_ONCE = 2
_POOL = ThreadPoolExecutor(_STRIPS_AT_ONCE, "vision")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Vision:
    def __init__(self, settings: VisionSettings) -> None:
        # Two strips on half the cores each keep them busier than one strip on all of them.
        threads = settings.threads or max(1, usable_cores() // _STRIPS_AT_ONCE)
        settings = settings.model_copy(update={"threads": threads})
        finders = (Task.HOLE_BOXES, Task.HOLE_MASK)
        self.holes = Network(settings.holes or SHIPPED / "holes.onnx", finders, settings)
        self.rims = Network(settings.rims or SHIPPED / "rims.onnx", [Task.RIMS], settings)
        self.defects = Network(
            settings.defects or SHIPPED / "defects.onnx", [Task.DEFECTS], settings
        )
        self.map = Network(settings.map or SHIPPED / "map.onnx", [Task.MAP], settings)
        self.edges = Network(settings.edges or SHIPPED / "edges.onnx", [Task.EDGES], settings)
        networks = {
            "holes": self.holes,
            "rims": self.rims,
            "defects": self.defects,
            "map": self.map,
            "edges": self.edges,
        }
        self.provider = ", ".join(sorted({network.provider for network in networks.values()}))
        self.versions = {role: network.version for role, network in networks.items()}
        kinds = map(DefectKind, self.defects.description.classes)
        self.thresholds = dict(zip(kinds, self.defects.description.thresholds, strict=True))

    def warm_up(self, width_px: int, scale: Scale) -> None:
        """Allocate memory and choose kernels now, rather than during the first panel."""
        rows = round(_WARM_UP_MM / scale.y)
        stripes = np.arange(max(rows, width_px), dtype=np.uint8) % 32 + 128
        self.survey_panel(scale).finish(np.tile(stripes[:width_px], (rows, 1)))
        self.survey(scale, holes=False).finish(np.tile(stripes[:rows, None], (1, width_px)))

    def survey(
        self,
        scale: Scale,
        *,
        holes: bool = True,
        surface: bool = True,
        thresholds: Mapping[DefectKind, float] | None = None,
        min_score: float | None = None,
    ) -> Survey:
        """Each defect is reported as one kind, at the model's thresholds or those given.

        With `min_score`, it is reported as every kind that reaches that score.
        """
        return Survey(
            scale,
            HoleSearch(self.holes, self.rims, scale) if holes else None,
            DefectSearch(self.defects, scale, thresholds or {}, min_score) if surface else None,
            _POOL,
        )

    def survey_panel(
        self,
        scale: Scale,
        *,
        surface: bool = True,
        thresholds: Mapping[DefectKind, float] | None = None,
    ) -> PanelSurvey:
        holes = HoleSearch(self.holes, self.rims, scale)
        defects = DefectSearch(self.defects, scale, thresholds or {}, None) if surface else None
        return PanelSurvey(scale, holes, defects, _POOL, self.map, self.edges)

    def measure_rims(self, pixels: Pixels, scale: Scale, places: Sequence[Rim]) -> list[Rim | None]:
        """The hole at or near each place, measured in several ways."""
        return list(_POOL.map(lambda place: measure_again(self.rims, pixels, scale, place), places))

    def measure_edges(self, pixels: Pixels, guesses: Sequence[Guess]) -> list[Edge]:
        return measure_edges(self.edges, pixels, guesses, _POOL)[0]
