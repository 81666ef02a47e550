"""Decides from a window of deviations which features are heading for their limit.

Hundreds of features are tested after every panel, so a classic control chart would cry wolf
daily. A warning needs a change that is both certain and large enough to matter.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.findings import Floats
from inspector.records.drift.fitting import (
    Ramp,
    along,
    despiked,
    fit_ramp,
    median,
    short_term_sigma,
    unit,
)
from inspector.records.drift.samples import Deviations

MIN_PANELS = 12
_NOW_PANELS = 7
"""The present is the median of these, which three gross faults cannot move."""
_SETTLED_PANELS = 25
_LATELY_PANELS = 90
_MIN_SIGMA_MM = 0.002


class _Bar(NamedTuple):
    """What each feature must clear."""

    z_score: Floats
    used: Floats
    """The share of the limit that it has used up."""
    moved: Floats
    """The share of its former room that it has crossed."""
    horizon_panels: Floats
    near_sigmas: Floats

    @classmethod
    def of(cls, warned: NDArray[np.bool_]) -> "_Bar":
        """It takes less to hold a warning than to raise one, so that it does not flicker."""
        return cls(
            z_score=np.where(warned, 2.5, 5.4),
            used=np.where(warned, 0.05, 0.15),
            moved=np.where(warned, 0.06, 0.18),
            horizon_panels=np.where(warned, 300.0, 100.0),
            near_sigmas=np.where(warned, 3.0, 2.0),
        )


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
    """The trends that deserve a warning, by column of `window` (panels x features).

    The features are of one quantity, so that they scatter alike.
    """
    if len(window) < MIN_PANELS:
        return {}
    now = median(window[-_NOW_PANELS:])
    (suspects,) = np.nonzero(np.abs(now) >= _Bar.of(warned).used * limits_mm)
    if not len(suspects):
        return {}
    now, limits_mm, bar = now[suspects], limits_mm[suspects], _Bar.of(warned[suspects])
    values, least_sigma_mm = despiked(window[:, suspects]), _typical_sigma_mm(window)
    trends = {
        i: Trend(float(abs(now[i])), 0, 0)
        for i in np.flatnonzero(_near_limit(values, limits_mm, bar))
    }
    # The shorter look back sees past a jump, which would hide a new drift for the whole window.
    for panels in sorted({min(_LATELY_PANELS, len(values)), len(values)}):
        ramp = fit_ramp(values[-panels:], least_sigma_mm)
        # Chance has more tries at a short ramp than at a long one.
        z_score = bar.z_score + 12 / ramp.panels
        certain = ramp.t_value >= _student(z_score, freedom=(panels - 2) * window.shape[1])
        left_mm = np.maximum(limits_mm - np.abs(ramp.end) - 3 * ramp.sigma_mm, 0)
        for i in np.flatnonzero(certain & _matters(ramp, now, limits_mm, bar)):
            trends[i] = Trend(
                float(abs(now[i])), ramp.rate_mm[i], int(left_mm[i] / ramp.rate_mm[i])
            )
    return {int(suspects[i]): trend for i, trend in trends.items()}


def _near_limit(values: Deviations, limits_mm: Floats, bar: _Bar) -> NDArray[np.bool_]:
    if len(values) < _SETTLED_PANELS:
        return np.zeros(len(limits_mm), bool)
    settled = median(values[-_SETTLED_PANELS:])
    scatter_mm = short_term_sigma(along(values, unit(settled)))
    return np.asarray(np.abs(settled) + bar.near_sigmas * scatter_mm >= limits_mm)


def _matters(ramp: Ramp, now: Deviations, limits_mm: Floats, bar: _Bar) -> NDArray[np.bool_]:
    ahead = ramp.end + ramp.direction * ramp.rate_mm * bar.horizon_panels
    room_mm = limits_mm - along(ramp.start, ramp.direction)
    return np.asarray(
        (along(now, ramp.direction) >= bar.used * limits_mm)
        & (along(now - ramp.start, ramp.direction) >= bar.moved * room_mm)
        & (np.abs(ahead) + 3 * ramp.sigma_mm >= limits_mm)
    )


def _typical_sigma_mm(window: Deviations) -> float:
    """A few panels can make one feature look steadier than it is, but not all of them."""
    recent = window[-_SETTLED_PANELS * 2 :]
    sigmas = [np.median(short_term_sigma(axis)) for axis in (recent.real, recent.imag)]
    return float(max(*sigmas, _MIN_SIGMA_MM))


def _student(z_score: Floats, freedom: int) -> Floats:
    """About the t value that is as rare as `z_score`, when the scatter is only estimated."""
    return np.asarray(np.sqrt(freedom * np.expm1(z_score**2 / freedom)))
