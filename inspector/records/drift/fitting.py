"""Statistics of deviations, for all columns of a window (panels x features) at once."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from inspector.findings import Floats
from inspector.records.drift.samples import Deviations

_SHORTEST_RAMP = 10
_JUMP_EVIDENCE = 3.0
"""In variances: by how much better a jump must fit than a ramp to be taken for one."""


def despiked(values: Deviations) -> Deviations:
    """With each lone outlier replaced by the median of itself and its two neighbours."""
    axes = np.ascontiguousarray(values).view(np.float32)
    a, b, c = axes[:-2], axes[1:-1], axes[2:]
    middle = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    middle = np.concatenate([middle[:1], middle, middle[-1:]])
    # Of white noise, the running median of three has 0.35 times the mean moving range.
    far = np.abs(axes - middle) > 6 * short_term_sigma(middle) / 0.35
    return np.where(far, middle, axes).view(np.complex64)


def short_term_sigma(values: NDArray[np.floating]) -> Floats:
    """From the mean moving range, as on an individuals chart."""
    return np.asarray(np.abs(np.diff(values, axis=0)).mean(axis=0) / 1.128, np.float64)


@dataclass(frozen=True, slots=True)
class Ramp:
    """For each feature: level at `start`, then a straight line to `end` at the last panel."""

    start: Deviations
    end: Deviations
    direction: Deviations
    panels: Floats
    rate_mm: Floats
    sigma_mm: Floats
    t_value: Floats
    """0 where a jump explains the values better, as after a change of tool or decor."""


def fit_ramp(values: Deviations, least_sigma_mm: float) -> Ramp:
    lengths, ramps, norms = _ramps(len(values))
    mean = values.mean(axis=0)
    centred = values - mean
    fits = _correlate(ramps, centred)
    best = np.abs(fits).argmax(axis=0)
    fit = fits[best, np.arange(len(best))]
    direction, explained = unit(fit), np.abs(fit) ** 2
    residuals = along(centred, direction) - ramps[best].T * np.abs(fit)
    variance = np.maximum((residuals**2).sum(axis=0) / (len(values) - 2), least_sigma_mm**2)
    jumped = _explained_by_a_jump(centred) - explained > _JUMP_EVIDENCE * variance
    slope, length = fit / norms[best], lengths[best]
    start = mean - slope * length * (length + 1) / 2 / len(values)
    t_value = np.where(jumped, 0, np.sqrt(explained / variance / _panels_per_reading(residuals)))
    end = start + slope * length
    return Ramp(start, end, direction, length, np.abs(slope), np.sqrt(variance), t_value)


def _panels_per_reading(residuals: NDArray[np.float32]) -> Floats:
    """Panels of one batch err alike, so that together they are worth only one reading."""
    alike = (residuals[1:] * residuals[:-1]).sum(axis=0) / ((residuals**2).sum(axis=0) + 1e-12)
    beyond_chance = np.maximum(alike - 1 / np.sqrt(len(residuals)), 0)
    return np.asarray((1 + beyond_chance) / (1 - beyond_chance))


def _explained_by_a_jump(centred: Deviations) -> Floats:
    before = np.arange(1, len(centred))[:, None]
    sums = np.abs(np.cumsum(centred[:-1], axis=0))
    return np.asarray((sums**2 * len(centred) / (before * (len(centred) - before))).max(axis=0))


@lru_cache(maxsize=64)
def _ramps(panels: int) -> tuple[NDArray[np.float32], ...]:
    """Ramps that began at various times, each with mean 0 and length 1."""
    lengths = np.unique(np.geomspace(_SHORTEST_RAMP, panels - 1, 24).round()).astype(np.float32)
    ramps = np.maximum(np.arange(1 - panels, 1, dtype=np.float32) + lengths[:, None], 0)
    ramps -= ramps.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(ramps, axis=1)
    return lengths, ramps / norms[:, None], norms


def _correlate(shapes: NDArray[np.float32], values: Deviations) -> Deviations:
    # Not a matrix product: that would wake BLAS's threads, which spin against the networks'.
    products = np.einsum("sp,pf->sf", shapes, values.view(np.float32))
    return np.ascontiguousarray(products).view(np.complex64)


def median(values: Deviations) -> Deviations:
    """Of an odd number of rows, on each axis."""
    axes = np.sort(np.ascontiguousarray(values).view(np.float32), axis=0)
    return np.ascontiguousarray(axes[len(axes) // 2]).view(np.complex64)


def unit(values: Deviations) -> Deviations:
    return np.asarray(np.exp(1j * np.angle(values)), np.complex64)


def along(values: Deviations, direction: Deviations) -> NDArray[np.float32]:
    return np.asarray(values.real * direction.real + values.imag * direction.imag)
