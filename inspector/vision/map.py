"""The map of a scan: what is face, what is machined, what is a label, and what is only belt."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from inspector.findings import Floats, Pixels, Points, Scale
from inspector.vision.description import Ground
from inspector.vision.network import Network
from inspector.vision.resampling import resample
from inspector.vision.tiling import Span, Strips

_STRIP_MM, _MARGIN_MM = 200.0, 28.0
CELL_MM = 0.8
EMPTY_BELT_MM = 3.0
"""A scan must begin with this much empty belt, against which the network sees the panel."""
FACE, MACHINED, LABEL = range(3)
"""The layers of a map. A label lies on the face, and so counts in both."""


@dataclass(frozen=True, slots=True)
class ScanMap:
    layers: Pixels
    """3 x h x w cells: how sure the network is of each layer, out of 255."""
    scale: Scale
    """Of the scan."""

    def rings(self, layer: int, level: float = 0.5) -> list[Points]:
        """The borders of a layer's regions, in pixels. A step along one, times 1j, points out."""
        _, mask = cv2.threshold(self.layers[layer], 255 * level, 1, cv2.THRESH_BINARY)
        borders, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        points_px = [(border[:, 0] + 0.5) * CELL_MM / self.scale - 0.5 for border in borders]
        return [ring[:, 0] + 1j * ring[:, 1] for ring in points_px if len(ring) >= 4]

    def at(self, layer: int, points_px: Points) -> Floats:
        """From 0 to 1."""
        _, height, width = self.layers.shape
        columns = np.clip((points_px.real + 0.5) * self.scale.x / CELL_MM, 0, width - 1)
        rows = np.clip((points_px.imag + 0.5) * self.scale.y / CELL_MM, 0, height - 1)
        return np.asarray(self.layers[layer, rows.astype(int), columns.astype(int)] / 255)

    def recess_at(self, points_px: Points) -> Floats:
        """How likely each point is machined rather than belt, if it is not face."""
        open_ = 1 - self.at(FACE, points_px)
        return np.asarray(np.minimum((self.at(MACHINED, points_px) + 0.01) / (open_ + 0.01), 1))

    @classmethod
    def joined(cls, strips: Sequence[Pixels], scale: Scale) -> "ScanMap":
        return cls(np.concatenate(strips, axis=1), scale)


class MapSearch:
    belt: Pixels
    """One row of the empty belt, to be set before the first look."""

    def __init__(self, network: Network, scale: Scale) -> None:
        self._network, self._scale = network, scale
        self.face_threshold = network.description.thresholds[Ground.FACE]
        self.strips = Strips(_STRIP_MM, _MARGIN_MM, scale.y)

    def look(self, rows: Pixels, strip: Span) -> Pixels:
        return map_strip(self._network, rows, self.belt, self._scale, strip)

    def begins_on_the_panel(self, pixels: Pixels) -> bool:
        """Then what it took for belt was face. Against the last rows, the first show as that."""
        rows, belt = pixels[: self.strips.core], belt_row(pixels[::-1], self._scale)
        layers = map_strip(self._network, rows, belt, self._scale, Span(0, len(rows), 0, len(rows)))
        face_mm = np.count_nonzero(layers[FACE, 0] > 255 * self.face_threshold) * CELL_MM
        return bool(face_mm > _MARGIN_MM)


def belt_row(pixels: Pixels, scale: Scale) -> Pixels:
    """The mean of the first rows."""
    belt = pixels[: max(1, round(EMPTY_BELT_MM / scale.y))]
    return np.asarray(np.rint(belt.mean(0, keepdims=True)), np.uint8)


def map_strip(network: Network, rows: Pixels, belt: Pixels, scale: Scale, strip: Span) -> Pixels:
    """The layers of the cells in the strip's core. `rows` are all of the strip's."""
    image, belt = (resample(p, scale, network.description.scale) for p in (rows, belt))
    to_even = [(0, 0), *((0, side % 2) for side in image.shape)]
    both = np.pad(np.stack(np.broadcast_arrays(image, belt[:1])), to_even, "edge")
    shares = np.empty((len(Ground), both.shape[1] // 2, both.shape[2] // 2), np.float32)
    for down, across, (tile,) in network.run_tiled(both):
        (y, y_in), (x, x_in) = _halved(down), _halved(across)
        shares[:, y, x] = tile[:, y_in, x_in]

    # The strips were resampled each by itself, so they are put on the scan's one grid of cells.
    cell_px = CELL_MM / np.array(scale)
    first, stop = (ceil(row / cell_px[1]) for row in (strip.core_start, strip.core_stop))
    zoom = np.divide(image.shape, rows.shape)[::-1] / 2
    origin_px = cell_px * (0.5, first + 0.5) - (0, strip.start)
    matrix = np.column_stack([np.diag(cell_px * zoom), origin_px * zoom - 0.5])
    layers = np.empty((3, stop - first, ceil(rows.shape[1] / cell_px[0])), np.uint8)
    _, face, machined, label = shares
    for layer, share in zip(layers, (face + label, machined, label), strict=True):
        coarse, flags = cv2.convertScaleAbs(share, alpha=255), cv2.WARP_INVERSE_MAP
        cv2.warpAffine(
            coarse, matrix, layer.shape[::-1], layer, flags | cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
        )
    return layers


def _halved(span: Span) -> tuple[slice, slice]:
    """A tile's core, in the network's output for the whole image and in that for the tile."""
    start, stop = span.core_start // 2, span.core_stop // 2
    return slice(start, stop), slice(start - span.start // 2, stop - span.start // 2)
