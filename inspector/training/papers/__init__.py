"""The two published networks: as choices for training, and as the baseline for speed."""

from pathlib import Path

import numpy as np

from inspector.findings import DefectKind, Scale
from inspector.training.export import export
from inspector.training.papers import ssd, unet
from inspector.training.papers.ssd_training import describe_ssd, ssd_recipe
from inspector.training.papers.unet_training import describe_unet, unet_recipe

__all__ = ["export_baselines", "ssd_recipe", "unet_recipe"]

_BEST_UNET = frozenset({"res", "aspp", "se"})
_PAPER_KINDS = ("live_knot", "dead_knot", "decay", "mildew", "crack", "pinhole")
_LARGEST_SCAN_MM_PER_PX = 0.16


def export_baselines(folder: Path) -> tuple[Path, Path]:
    """Each paper's best network, untrained, as weights make no difference to its speed.

    On a scan of 0.16 mm/px, the U-Net sees every pixel, and the SSD a third of the resolution
    without overlap.
    """
    fine, coarse = (Scale(*[_LARGEST_SCAN_MM_PER_PX * step] * 2) for step in (1, 3))
    kinds = [DefectKind(name) for name in _PAPER_KINDS]
    paths = folder / "paper-unet.onnx", folder / "paper-ssd.onnx"
    for network, description, side, path in zip(
        (unet.UNet(_BEST_UNET), ssd.Decoded(ssd.Ssd("resnet101", len(kinds)))),
        (describe_unet(_BEST_UNET, fine), describe_ssd("resnet101", kinds, coarse, overlap_px=0)),
        (unet.TILE_PX, ssd.TILE_PX),
        paths,
        strict=True,
    ):
        trial = np.random.default_rng(0).integers(0, 256, (1, 1, side, side), np.uint8)
        export(network, description, trial, path, free_size=False)
    return paths
