"""Timing the papers' networks on the largest scan, through the same runtime and threads."""

import math
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inspector.benchmark.cases import LARGEST_PX, SCALE
from inspector.training.papers import export_baselines
from inspector.vision.description import Task
from inspector.vision.network import Network
from inspector.vision.settings import VisionSettings
from inspector.vision.tiling import tiles

_BATCH = 16


@dataclass(frozen=True, slots=True)
class Baseline:
    network: str
    tiles: int
    tiles_timed: int
    tile_ms: float
    panel_s: float


def time_papers(settings: VisionSettings, most_tiles: int) -> tuple[Baseline, Baseline]:
    """The U-Net's and the SSD's time. Every tile costs the same, so some stand for all.

    Only the networks count: cutting tiles and joining results are free to them.
    """
    settings = settings.model_copy(update={"threads": 2 * settings.threads})  # as for two strips
    with tempfile.TemporaryDirectory() as folder:
        unet, ssd = export_baselines(Path(folder))
        return (
            _time(Network(unet, [Task.HOLE_MASK], settings), most_tiles),
            _time(Network(ssd, [Task.DEFECTS], settings), most_tiles),
        )


def _time(network: Network, most_tiles: int) -> Baseline:
    assert network.tile_hw is not None
    description, side = network.description, network.tile_hw[0]
    sides_px = (round(length * SCALE.x / description.scale.x) for length in LARGEST_PX)
    count = math.prod(len(tiles(length, side, description.tile_overlap_px)) for length in sides_px)
    timed = min(count, most_tiles)
    batch = np.random.default_rng(0).integers(0, 256, (_BATCH, side, side), np.uint8)
    started = time.perf_counter()
    for first in range(0, timed, _BATCH):
        network.run(batch[: timed - first])
    tile_s = (time.perf_counter() - started) / timed
    return Baseline(
        description.architecture, count, timed, round(tile_s * 1000, 1), round(tile_s * count, 1)
    )
