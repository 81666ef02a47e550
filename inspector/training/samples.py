"""Labelled images, as the trainers take them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from inspector.findings import Defect, Floats, Pixels, Rim, Scale
from inspector.vision.polar import as_ellipses
from inspector.vision.resampling import resample


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    pixels: Pixels
    scale: Scale
    defects: tuple[Defect, ...] = ()
    rims: tuple[Rim, ...] = ()
    name: str = ""
    mask: Pixels | None = None
    """From 128 up in holes, where the labels came as a mask."""
    partial_rims: frozenset[int] = frozenset()
    """Indices of the rims that the image's border cuts."""
    unsure_rims: frozenset[int] = frozenset()
    """Indices of the rims that are holes for certain, but are not placed exactly."""
    surface_labelled: bool = True
    """False if nobody looked for defects, as on laminate: no label then does not mean clean."""

    def defect_boxes(self) -> Floats:
        return np.array([defect.box_px for defect in self.defects], float).reshape(-1, 4)

    def ellipses(self) -> Floats:
        """The rims as rows of x, y, half width and half height."""
        return as_ellipses(self.rims)

    def exact_rims(self) -> tuple[Rim, ...]:
        """Those that are good enough to measure against."""
        rough = self.partial_rims | self.unsure_rims
        return tuple(rim for index, rim in enumerate(self.rims) if index not in rough)

    def hole_mask(self) -> NDArray[np.bool_]:
        """The labelled mask, or else the pixels whose centres lie inside a rim."""
        if self.mask is not None:
            return self.mask > 127
        mask = np.zeros(self.pixels.shape, bool)
        for x, y, half_x, half_y in self.ellipses():
            top, left = max(0, int(y - half_y)), max(0, int(x - half_x))
            patch = mask[top : max(0, int(y + half_y) + 1), left : max(0, int(x + half_x) + 1)]
            rows, columns = np.ogrid[: patch.shape[0], : patch.shape[1]]
            patch |= ((columns + left - x) / half_x) ** 2 + ((rows + top - y) / half_y) ** 2 <= 1
        return mask

    def at_scale(self, wanted: Scale) -> "Sample":
        pixels = resample(self.pixels, self.scale, wanted)
        y, x = np.divide(pixels.shape, self.pixels.shape).tolist()
        boxes = (self.defect_boxes() * [x, y, x, y]).tolist()
        defects = [replace(d, box_px=tuple(b)) for d, b in zip(self.defects, boxes, strict=True)]
        rims = [
            Rim((r.x_px + 0.5) * x - 0.5, (r.y_px + 0.5) * y - 0.5, r.width_px * x, r.height_px * y)
            for r in self.rims
        ]
        scale = Scale(self.scale.x / x, self.scale.y / y)
        mask = None if self.mask is None else resample(self.mask, self.scale, wanted)
        return replace(
            self, pixels=pixels, scale=scale, defects=tuple(defects), rims=tuple(rims), mask=mask
        )

    def around(self, middle_px: Floats, size_mm: float) -> "Sample":
        """A square of a large scan. A hole that its border cuts is no longer exact."""
        size_px = np.minimum(np.divide(size_mm, self.scale), self.pixels.shape[::-1]).astype(int)
        corner = np.clip(middle_px - size_px / 2, 0, self.pixels.shape[::-1] - size_px).astype(int)
        (left, top), (width, height) = corner.tolist(), size_px.tolist()
        rims = tuple(replace(r, x_px=r.x_px - left, y_px=r.y_px - top) for r in self.rims)
        centres, halves = np.hsplit(as_ellipses(rims), 2)
        is_cut = ((centres < halves) | (centres + halves > size_px)).any(1)
        boxes = (self.defect_boxes() - np.tile(corner, 2)).clip(0, np.tile(size_px, 2)).tolist()
        defects = [
            replace(defect, box_px=(x0, y0, x1, y1))
            for defect, (x0, y0, x1, y1) in zip(self.defects, boxes, strict=True)
            if min(x1 - x0, y1 - y0) >= 2
        ]
        window = slice(top, top + height), slice(left, left + width)
        return replace(
            self,
            pixels=self.pixels[window],
            defects=tuple(defects),
            rims=rims,
            mask=None if self.mask is None else self.mask[window],
            partial_rims=self.partial_rims | set(np.flatnonzero(is_cut).tolist()),
        )

    def transposed(self) -> "Sample":
        defects = [defect.transposed() for defect in self.defects]
        rims = [Rim(r.y_px, r.x_px, r.height_px, r.width_px) for r in self.rims]
        pixels, scale = np.ascontiguousarray(self.pixels.T), Scale(*self.scale[::-1])
        mask = None if self.mask is None else np.ascontiguousarray(self.mask.T)
        return replace(
            self, pixels=pixels, scale=scale, defects=tuple(defects), rims=tuple(rims), mask=mask
        )
