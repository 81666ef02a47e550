"""Control charts and process capability, over each track's latest panels."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from inspector.records.database import Reader, storable
from inspector.records.drift.fitting import despiked, short_term_sigma
from inspector.records.drift.monitor import active_warnings
from inspector.records.drift.samples import FEATURES, Deviations, read_window
from inspector.records.drift.trends import MIN_PANELS
from inspector.records.entries import Capability, ControlChart, DriftWarning, Feature, Quantity

LATEST_PANELS = 25
"""Hundreds of good panels must not hide what a spindle is doing now."""

_Series = tuple[Capability, list[int], Deviations]


class Charts:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def warnings(self) -> list[DriftWarning]:
        return active_warnings(self._reader)

    def parts(self) -> list[str]:
        with self._reader.read() as db:
            rows = db.execute("SELECT DISTINCT part FROM tracks WHERE part NOT NULL ORDER BY part")
            return [part for (part,) in rows]

    def capabilities(self, part: str | None) -> list[Capability]:
        """Of each feature of `part`; without one, of each drill across parts."""
        found = [capability for capability, _, _ in self._series(part)]
        return found if part else sorted(found, key=lambda c: c.feature.diameter_mm or 0)

    def chart(
        self,
        quantity: Quantity,
        part: str | None = None,
        hole: int | None = None,
        diameter_mm: float | None = None,
        limit_mm: float | None = None,
        area: int | None = None,
    ) -> ControlChart | None:
        """A drill is charted once for each limit that parts give it; `limit_mm` picks one."""
        for capability, ids, values in self._series(part):
            feature = capability.feature
            if (
                (feature.quantity, feature.hole, feature.area) == (quantity, hole, area)
                and diameter_mm in (None, feature.diameter_mm)
                and limit_mm in (None, feature.limit_mm)
            ):
                axes = [values.real, values.imag][: len(capability.mean_mm)]
                return ControlChart(
                    capability, ids, [a.astype(float).round(4).tolist() for a in axes]
                )
        return None

    def _series(self, part: str | None) -> Iterator[_Series]:
        warnings = {warning.feature: warning.message for warning in self.warnings()}
        with self._reader.read() as db:
            rows = db.execute(
                "SELECT track, features FROM tracks WHERE part IS ?", (storable(part),)
            ).fetchall()
            tracks = [(track, FEATURES.validate_json(features)) for track, features in rows]
            windows = [read_window(db, track, len(features)) for track, features in tracks]
        for (_, features), (ids, window) in zip(tracks, windows, strict=True):
            for i, capability in enumerate(_capabilities(features, window, warnings)):
                yield capability, ids, window[:, i]


def _capabilities(
    features: list[Feature], window: Deviations, warnings: dict[Feature, str]
) -> Iterator[Capability]:
    if not (panels := len(window)):
        return
    is_enough = panels >= MIN_PANELS
    usual, latest = _axes(despiked(window) if is_enough else window), window[-LATEST_PANELS:]
    means = usual.mean(axis=0)
    sigmas = short_term_sigma(usual) if panels > 1 else np.zeros_like(means)
    # Their whole scatter counts: moving ranges would overlook a jump among them.
    latest_means, latest_sigmas = (
        _axes(latest).mean(axis=0),
        _axes(latest).std(0, ddof=int(is_enough)),
    )
    for i, feature in enumerate(features):
        mean, sigma, latest_mean, latest_sigma = (
            tuple(round(float(mm), 4) for mm in figures[i, : feature.quantity.axes])
            for figures in (means, sigmas, latest_means, latest_sigmas)
        )
        yield Capability(
            feature,
            panels,
            mean,
            sigma,
            cpk=_cpk(feature, latest_mean, latest_sigma) if is_enough else None,
            warning=warnings.get(feature),
            chart_cpk=_cpk(feature, mean, sigma) if is_enough else None,
            outside=int(np.count_nonzero(np.abs(latest[:, i]) > feature.limit_mm)),
        )


def _axes(values: Deviations) -> NDArray[np.float32]:
    return np.stack([values.real, values.imag], axis=-1)


def _cpk(feature: Feature, mean_mm: tuple[float, ...], sigma_mm: tuple[float, ...]) -> float | None:
    """A position's limit is a circle: the room left to it, against the wider axis's scatter."""
    room_mm = feature.limit_mm - float(np.linalg.norm(mean_mm))
    return round(room_mm / (3 * max(sigma_mm)), 2) if max(sigma_mm) else None
