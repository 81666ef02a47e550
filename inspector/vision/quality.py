"""Whether a scan is fit to be judged, whether it came from the camera or from a file."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.errors import NotInspectableError
from inspector.findings import Floats, Pixels, Scale
from inspector.reasons import Cause
from inspector.vision.map import CELL_MM, EMPTY_BELT_MM, FACE, ScanMap

FIRST_MM = 160.0
"""Specks are told from this much of the scan, which is less than any search's first strip."""
_BLACK = 3
"""Nothing can be told to be darker than a gray level under this."""
_DIMMEST_FACE, _SATURATED, _MOST_SATURATED = 12, 254, 0.15
_LIT_FACE = 3 * _DIMMEST_FACE
"""What is darker may be belt in the panel's shadow or its glow."""
_BANDS, _BAND_ROWS = 32, 6
_WIDEST_SPECK_MM, _WIDEST_DIRT_MM = 3.0, 60.0
_FLANK_MM = 5.0
_SPECK_GAIN, _BLIND_GAIN = 0.88, 0.3
_CLEAR_DIP = 6.0
"""In median deviations of the empty belt's columns."""


@dataclass(frozen=True, slots=True)
class Specks:
    """Small dirt on the camera's window. It dims its columns in every row, and is no crack."""

    columns: NDArray[np.intp]
    gains: Floats

    @classmethod
    def of(cls, pixels: Pixels, scale: Scale) -> "Specks":
        bands, around = _bands(pixels[: round(FIRST_MM / scale.y)], scale, _WIDEST_SPECK_MM)
        shadows = 1 - _gains(bands, around)
        passed = bands / np.maximum(around, 1)
        # The panel passes under a speck. A stripe of the belt beside it stays as dark as it was.
        on_panel = _has_changed(around) & _has_changed(bands) & (around >= _LIT_FACE)
        shadows[(on_panel & (passed < 1 - shadows / 2)).sum(0) < 3] = 0
        # A crack or a groove that runs with the belt passes some dip of the belt's noise.
        on_belt = np.average(passed, 0, np.logical_and.accumulate(~_has_changed(around)))
        dips = np.median(on_belt) - on_belt
        shadows[dips < _CLEAR_DIP * np.median(np.abs(dips))] = 0
        if not shadows.any():
            return cls(np.empty(0, np.intp), np.empty(0))
        # Straight grain that runs with the belt makes many such lines. A speck stands alone.
        usual = np.median(passed, axis=0)
        grain = np.percentile(1 - usual[on_panel.sum(0) >= 3], 90)
        is_speck = (shadows > max(1 - _SPECK_GAIN, 2.5 * grain)) & (shadows <= 1 - _BLIND_GAIN)
        # A shadow's soft flanks are too faint to be sure of by themselves.
        columns = np.flatnonzero(np.convolve(is_speck, np.ones(5))[2:-2])
        return cls(columns, np.clip(usual[columns], _BLIND_GAIN, 1))

    def middles_px(self) -> tuple[int, ...]:
        return tuple(int(run[len(run) // 2]) for run in _runs(self.columns))

    def removed_from(self, pixels: Pixels) -> Pixels:
        if not len(self.columns):
            return pixels
        cleared = pixels.copy()
        cleared[:, self.columns] = np.minimum(pixels[:, self.columns] / self.gains + 0.5, 255)
        return cleared


def require_light(pixels: Pixels) -> None:
    """Refuse a scan with rows in which nothing could be seen."""
    sample = pixels[::4, :: max(1, pixels.shape[1] // 128)]
    if sample.max() < _DIMMEST_FACE:
        raise _bad_exposure("the scan is black; check the lamp")
    if sample.min() >= _SATURATED:
        raise _bad_exposure("the scan is blown out; shorten the exposure")
    # A panel's shadow or a groove may be black too, but leaves the belt beside it lit.
    # The scan may begin late, on the panel, so of a bright first row only the dim end is belt.
    dim, usual = np.percentile(sample[:3].mean(0), (3, 50))
    belt = max(dim, min(usual, 2 * _BLACK))
    brightest, dimmest = sample.max(1), sample.min(1)
    if belt >= _BLACK and brightest.min() < 0.4 * belt:
        raise _bad_exposure(f"the scan is black at row {4 * brightest.argmin()}; check the lamp")
    if dimmest[0] < _SATURATED <= dimmest.max():
        raise _bad_exposure(f"the scan is blown out at row {4 * dimmest.argmax()}; shield the line")


def require_clear_window(pixels: Pixels, scan_map: ScanMap) -> None:
    """Refuse a scan in which dirt or glare blinds columns of the panel."""
    scale = scan_map.scale
    bands, around = _bands(pixels, scale, _WIDEST_DIRT_MM)
    if run := _across_the_face(_gains(bands, around) < _BLIND_GAIN, scan_map):
        raise NotInspectableError(
            Cause.DIRTY_WINDOW,
            f"dirt on the camera's window blinds {len(run) * scale.x:.1f} mm of the line, "
            f"from pixel {run[0]}",
        )
    if run := _across_the_face(bands.min(0) >= _SATURATED - 1, scan_map):
        raise _bad_exposure(f"the scan is blown out at pixel {run[0]}; shield the line")


def _across_the_face(columns: NDArray[np.bool_], scan_map: ScanMap) -> list[int]:
    """A run of these columns that has face on both sides, unlike a lane of the belt or a rail."""
    rows = 1j * np.linspace(0, scan_map.layers.shape[1] * CELL_MM / scan_map.scale.y, 8 * _BANDS)
    for run in _runs(np.flatnonzero(columns)):
        flanks = run[[0, -1]] + np.array([-_FLANK_MM, _FLANK_MM]) / scan_map.scale.x
        if (scan_map.at(FACE, np.add.outer(flanks, rows)) > 0.5).all(0).any():
            return list(run.tolist())
    return []


def require_exposed_face(pixels: Pixels, scan_map: ScanMap) -> None:
    step = max(1, min(pixels.shape) // 100)
    rows, columns = np.ogrid[: pixels.shape[0] : step, : pixels.shape[1] : step]
    sample = pixels[rows, columns]
    face = sample[scan_map.at(FACE, columns + 1j * rows) > 0.5]
    if len(face) < 0.01 * sample.size:  # a face that is black or white all over may not be mapped
        face = sample[sample >= np.percentile(sample, 90)]
    if np.median(face) < _DIMMEST_FACE:
        raise _bad_exposure("the panel is black; check the lamp, or lengthen the exposure")
    if (saturated := np.mean(face >= _SATURATED)) > _MOST_SATURATED:
        raise _bad_exposure(f"{saturated:.0%} of the panel is blown out; shorten the exposure")


def _bands(pixels: Pixels, scale: Scale, widest_mm: float) -> tuple[Floats, Floats]:
    """Gray levels in bands of rows, the first of them empty belt; and the same without streaks."""
    tops = np.linspace(0, max(0, len(pixels) - _BAND_ROWS), _BANDS).astype(int)
    heights = [max(1, round(EMPTY_BELT_MM / scale.y)), *[_BAND_ROWS] * (_BANDS - 1)]
    rows = (pixels[top : top + height] for top, height in zip(tops, heights, strict=True))
    bands = np.vstack([cv2.reduce(band, 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F) for band in rows])
    # The dimmer side counts, so that neither a rail nor the panel's edge makes a streak. Smoothing
    # keeps noise from raising that level, but would raise it at the foot of an edge.
    reach = round(widest_mm / scale.x / 2) + 2
    kernel = np.ones((1, 2 * reach + 1), np.uint8)
    closed = [
        cv2.morphologyEx(np.pad(levels, ((0,), (reach,))), cv2.MORPH_CLOSE, kernel)
        for levels in (bands, cv2.blur(bands, (5, 1)))
    ]
    return bands.astype(float), np.min(closed, axis=0)[:, reach:-reach].astype(float)


def _gains(bands: Floats, around: Floats) -> Floats:
    """The share of the light that the window passes in each column; 1 where that cannot be told.

    Dirt dims the panel and the belt alike. A crack or a groove ends with the panel, and a stripe on
    the belt is hidden by it.
    """
    gains = np.ones(bands.shape[1])
    dimmed = bands[0] < _SPECK_GAIN * around[0]
    columns = np.flatnonzero(dimmed & (around[0] >= _BLACK))
    around = np.maximum(around[:, columns], 1)
    passed = bands[:, columns] / around
    usual = np.median(passed, axis=0)
    dim = passed < (1 + usual) / 2
    steady = dim[0] & (dim.mean(0) >= 0.9)
    gains[columns[steady]] = usual[steady]
    return gains


def _has_changed(levels: Floats) -> NDArray[np.bool_]:
    """Since the first band, which is belt."""
    return np.asarray(np.abs(np.log((levels + 2) / (levels[0] + 2))) > 0.35)


def _runs(columns: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    return np.split(columns, np.flatnonzero(np.diff(columns) > 2) + 1) if len(columns) else []


def _bad_exposure(message: str) -> NotInspectableError:
    return NotInspectableError(Cause.BAD_EXPOSURE, message)
