"""Decides from a window of deviations which features are heading for their limit.

Hundreds of features are tested after every panel, so a classic control chart would cry wolf
daily. A warning needs a change that is both certain and large enough to matter.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from inspector.findings import Floats
from inspector.records.drift.samples import Deviations

MIN_PANELS = 12
HORIZON_PANELS = 100
_NOW_PANELS = 7
"""The present is the median of these, which three gross faults cannot move."""
_SETTLED_PANELS = 25
_MIN_SIGMA_MM = 0.002
_STEP_EVIDENCE = 6.0
"""In variances: by how much better a jump must fit than a ramp to be taken for one."""


@dataclass(frozen=True, slots=True)
class _Bar:
    t_value: float
    used: float
    """The share of the limit that the feature must have used up."""
    moved: float
    """The share of its former room that it must have crossed."""
    horizon_panels: int
    near_sigmas: float


_TO_WARN = _Bar(t_value=5.0, used=0.15, moved=0.18, horizon_panels=HORIZON_PANELS, near_sigmas=2)
# Lower, so that a warning does not flicker.
_TO_HOLD = _Bar(t_value=3.0, used=0.05, moved=0.06, horizon_panels=300, near_sigmas=3)


@dataclass(frozen=True, slots=True)
class Trend:
    now_mm: float
    """The distance from the drawing."""
    rate_mm: float
    """For each panel; 0 for a feature that stands still, but too near its limit."""
    panels_left: int
    """Until its scatter reaches the limit."""


def heading_out(
    window: Deviations, limits_mm: Floats, warned: NDArray[np.bool_]
) -> dict[int, Trend]:
    """The trends that deserve a warning, by column of `window` (panels x features)."""
    if len(window) < MIN_PANELS:
        return {}

    def bar(name: str) -> Floats:
        return np.where(warned, getattr(_TO_HOLD, name), getattr(_TO_WARN, name))

    now = _median(window[-_NOW_PANELS:])
    (suspects,) = np.nonzero(np.abs(now) >= bar("used") * limits_mm)
    if not len(suspects):
        return {}
    now, limits_mm, values = now[suspects], limits_mm[suspects], despiked(window[:, suspects])
    ramp = _fit_ramp(values)
    ahead = ramp.end + ramp.direction * ramp.rate_mm * bar("horizon_panels")[suspects]
    room_mm = limits_mm - _along(ramp.start, ramp.direction)
    # Few panels give a poor estimate of the scatter, as in Student's distribution.
    certain = ramp.t_value >= bar("t_value")[suspects] * (1 + 6 / len(window))
    moving = (
        certain
        & (_along(now, ramp.direction) >= bar("used")[suspects] * limits_mm)
        & (_along(now - ramp.start, ramp.direction) >= bar("moved")[suspects] * room_mm)
        & (np.abs(ahead) + 3 * ramp.sigma_mm >= limits_mm)
    )
    settled = _median(values[-_SETTLED_PANELS:])
    scatter_mm = short_term_sigma(_along(values, _unit(settled)))
    near = np.abs(settled) + bar("near_sigmas")[suspects] * scatter_mm >= limits_mm
    near &= len(window) >= _SETTLED_PANELS

    trends = {}
    for i in np.flatnonzero(moving | near):
        rate_mm = float(ramp.rate_mm[i]) if moving[i] else 0.0
        left_mm = max(limits_mm[i] - abs(ramp.end[i]) - 3 * ramp.sigma_mm[i], 0)
        panels_left = int(left_mm / rate_mm) if rate_mm else 0
        trends[int(suspects[i])] = Trend(float(abs(now[i])), rate_mm, panels_left)
    return trends


def despiked(values: Deviations) -> Deviations:
    """With each lone outlier replaced by the median of itself and its two neighbours."""
    axes = np.ascontiguousarray(values).view(np.float32)
    a, b, c = axes[:-2], axes[1:-1], axes[2:]
    middle = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    middle = np.concatenate([middle[:1], middle, middle[-1:]])
    # Of white noise, the running median of three has 0.43 times the mean moving range.
    far = np.abs(axes - middle) > 5 * short_term_sigma(middle) / 0.43
    return np.where(far, middle, axes).view(np.complex64)


def short_term_sigma(values: NDArray[np.floating]) -> Floats:
    """From the mean moving range, as on an individuals chart."""
    return np.asarray(np.abs(np.diff(values, axis=0)).mean(axis=0) / 1.128, np.float64)


@dataclass(frozen=True, slots=True)
class _Ramp:
    """For each feature: level at `start`, then a straight line to `end` at the last panel."""

    start: Deviations
    end: Deviations
    direction: Deviations
    rate_mm: Floats
    sigma_mm: Floats
    t_value: Floats
    """0 where a jump explains the values better, as after a change of tool or decor."""


def _fit_ramp(values: Deviations) -> _Ramp:
    lengths, ramps, norms, steps = _shapes(len(values))
    mean = values.mean(axis=0)
    centred = values - mean
    fits = _correlate(ramps, centred)
    best = np.abs(fits).argmax(axis=0)
    fit = fits[best, np.arange(len(best))]
    direction, explained = _unit(fit), np.abs(fit) ** 2
    unexplained = (_along(centred, direction) ** 2).sum(axis=0) - explained
    variance = np.maximum(unexplained / (len(values) - 2), _MIN_SIGMA_MM**2)
    by_step = np.abs(_correlate(steps, centred)).max(axis=0) ** 2
    jumped = by_step - explained > _STEP_EVIDENCE * variance
    slope, length = fit / norms[best], lengths[best]
    start = mean - slope * length * (length + 1) / 2 / len(values)
    t_value = np.where(jumped, 0, np.sqrt(explained / variance))
    return _Ramp(
        start, start + slope * length, direction, np.abs(slope), np.sqrt(variance), t_value
    )


@lru_cache(maxsize=64)
def _shapes(panels: int) -> tuple[NDArray[np.float32], ...]:
    """Ramps and jumps that began at various times, each with mean 0 and length 1."""
    lengths = np.unique(np.geomspace(4, panels - 1, 32).round()).astype(np.float32)
    ramps = np.maximum(np.arange(1 - panels, 1, dtype=np.float32) + lengths[:, None], 0)
    steps = np.sign(ramps)
    ramps -= ramps.mean(axis=1, keepdims=True)
    steps -= steps.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(ramps, axis=1)
    return lengths, ramps / norms[:, None], norms, steps / np.linalg.norm(steps, axis=1)[:, None]


def _correlate(shapes: NDArray[np.float32], values: Deviations) -> Deviations:
    # Not a matrix product: that would wake BLAS's threads, which spin against the networks'.
    products = np.einsum("sp,pf->sf", shapes, values.view(np.float32))
    return np.ascontiguousarray(products).view(np.complex64)


def _median(values: Deviations) -> Deviations:
    """Of an odd number of rows, on each axis."""
    axes = np.sort(np.ascontiguousarray(values).view(np.float32), axis=0)
    return np.ascontiguousarray(axes[len(axes) // 2]).view(np.complex64)


def _unit(values: Deviations) -> Deviations:
    return np.exp(1j * np.angle(values)).astype(np.complex64)


def _along(values: Deviations, direction: Deviations) -> NDArray[np.float32]:
    return np.asarray(values.real * direction.real + values.imag * direction.imag)
