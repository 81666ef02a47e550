"""Mining what the hole networks take for holes, to train the fine one against it."""

import numpy as np

from inspector.findings import Floats
from inspector.simulation.rendering.canvas import Rng, spread
from inspector.training.samples import Sample
from inspector.vision.holes import propose, refine
from inspector.vision.network import Network

_MOST_TRIED = 16
_EASY_COPIES, _HARD_COPIES = 0.6, 6.0


def mine_decoys(sample: Sample, coarse: Network, fine: Network, rng: Rng) -> Floats:
    """The coarse network's false proposals, the labelled defects and a place at random, moved as
    `fine` would move them. The better one fools it, the more often it is repeated."""
    low, high = np.hsplit(sample.defect_boxes(), 2)
    defects = np.hstack([(low + high) / 2 - 0.5, (high - low) * 0.42])
    axes_mm = defects[:, 2:] * sample.scale
    roundish = axes_mm.max(1) < 2.5 * axes_mm.min(1)
    anywhere = np.append(
        rng.random(2) * sample.pixels.shape[::-1], np.divide(spread(rng, 1.5, 12), sample.scale)
    )
    guesses = np.vstack([defects[roundish], propose(coarse, sample.pixels, sample.scale), anywhere])
    guesses = guesses[_off_holes(guesses, sample)][:_MOST_TRIED]
    guesses, scores, _ = refine(fine, sample.pixels, sample.scale, guesses)
    copies = rng.poisson(_EASY_COPIES + _HARD_COPIES * scores) * _off_holes(guesses, sample)
    return guesses.repeat(copies, 0)


def _off_holes(guesses: Floats, sample: Sample) -> np.ndarray:
    """Beside every hole, or no more than a mark on the bottom of one."""
    holes = sample.ellipses()
    reach = np.maximum(holes[:, 2:] + 2, guesses[:, None, 2:] * 0.5)
    beside = np.linalg.norm((guesses[:, None, :2] - holes[:, :2]) / reach, axis=2) > 1
    return np.asarray((beside | (guesses[:, None, 2:] < 0.4 * holes[:, 2:]).all(2)).all(1))
