"""Full-resolution gray profiles across one side of the panel."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from inspector.findings import Floats, Pixels, Scale
from inspector.vision.outline.overview import Map, turned

STATION_PX = 7
"""Pixels along the side that one profile averages."""

_OFFSETS = np.arange(-3, 4, dtype=np.float32)
_SLOPE_KERNEL = _OFFSETS * np.exp(-(_OFFSETS**2) / 2)
_SLOPE_KERNEL /= _SLOPE_KERNEL @ _OFFSETS


@dataclass(frozen=True, slots=True)
class Facing:
    """The scan, turned without copying so that one side is on top and rows count inwards."""

    pixels: Pixels
    scale: Scale
    origin_px: Floats
    axes: Floats

    @classmethod
    def of(cls, pixels: Pixels, scale: Scale, side: int) -> "Facing":
        right, bottom = pixels.shape[1] - 1, pixels.shape[0] - 1
        origin = ((0, 0), (right, 0), (right, bottom), (0, bottom))[side]
        x, y = ((1, 0), (0, 1), (-1, 0), (0, -1))[side]
        turned_scale = Scale(*scale[:: -1 if side % 2 else 1])
        return cls(
            turned(pixels, side),
            turned_scale,
            np.array(origin, float),
            np.array([[x, y], [-y, x]], float),
        )

    def from_scan(self, points_px: Floats) -> Floats:
        return (points_px - self.origin_px) @ self.axes.T

    def to_scan(self, points_px: Floats) -> Floats:
        return points_px @ self.axes + self.origin_px


@dataclass(frozen=True, slots=True)
class Strip:
    """Profiles at stations along a side, each starting out on the belt."""

    columns: Floats
    first_rows: NDArray[np.intp]
    gray: Map
    """Stations x depth. Past the scan's border, its outermost pixels repeat."""
    slope: Map

    @classmethod
    def cut(cls, facing: Facing, ends: Floats, out_px: int, in_px: int, most: int) -> "Strip":
        height, width = facing.pixels.shape
        half = STATION_PX // 2
        first, last = np.clip(ends[:, 0], half, width - 1 - half)
        count = int(np.clip((last - first) / STATION_PX, 2, most))
        columns = np.rint(np.linspace(first, last, count)).astype(np.intp)
        first_rows = np.rint(np.interp(columns, *ends.T)).astype(np.intp) - out_px
        depth = min(out_px + in_px, height)
        starts = first_rows.clip(0, height - depth)
        blocks = sliding_window_view(facing.pixels, (depth, STATION_PX))[starts, columns - half]
        gray = np.einsum("sdw->sd", blocks, dtype=np.float32) / np.float32(STATION_PX)
        if depth < out_px + in_px or (starts != first_rows).any():
            depths = (first_rows - starts)[:, None] + np.arange(out_px + in_px)
            gray = np.take_along_axis(gray, depths.clip(0, depth - 1), axis=1)
        return cls(columns.astype(float), first_rows, gray, rise(gray))

    def along(self, values: Map, rows: Floats, offsets: NDArray[np.intp]) -> Map:
        """Per-station `values`, resampled at `offsets` from a line through the scan's `rows`."""
        depths = ((rows - self.first_rows)[:, None] + offsets).astype(np.float32)
        stations = np.repeat(np.arange(len(rows), dtype=np.float32)[:, None], len(offsets), axis=1)
        return np.asarray(
            cv2.remap(values, depths, stations, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        )


def rise(profiles: Map) -> Map:
    """The change for each pixel inwards, lightly smoothed."""
    kernel = _SLOPE_KERNEL[None]
    return np.asarray(cv2.filter2D(profiles, -1, kernel, borderType=cv2.BORDER_REPLICATE))


def crests(values: Map, least: float) -> NDArray[np.bool_]:
    """Where each row has a local maximum above `least`."""
    return np.asarray((values >= cv2.dilate(values, np.ones((1, 3), np.uint8))) & (values > least))
