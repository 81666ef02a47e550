"""Labelled images, as the trainers take them."""

from dataclasses import dataclass, replace

import numpy as np

from inspector.findings import Defect, Floats, Pixels, Rim, Scale
from inspector.vision.resampling import resample


@dataclass(frozen=True, slots=True)
class Sample:
    pixels: Pixels
    scale: Scale
    defects: tuple[Defect, ...] = ()
    rims: tuple[Rim, ...] = ()
    name: str = ""

    def defect_boxes(self) -> Floats:
        return np.array([defect.box_px for defect in self.defects], float).reshape(-1, 4)

    def ellipses(self) -> Floats:
        """The rims as rows of x, y, half width and half height."""
        rows = [(r.x_px, r.y_px, r.width_px / 2, r.height_px / 2) for r in self.rims]
        return np.array(rows, float).reshape(-1, 4)

    def at_scale(self, wanted: Scale) -> "Sample":
        pixels = resample(self.pixels, self.scale, wanted)
        y, x = (new / old for new, old in zip(pixels.shape, self.pixels.shape, strict=True))
        boxes = (self.defect_boxes() * [x, y, x, y]).tolist()
        defects = [replace(d, box_px=tuple(b)) for d, b in zip(self.defects, boxes, strict=True)]
        rims = [
            Rim((r.x_px + 0.5) * x - 0.5, (r.y_px + 0.5) * y - 0.5, r.width_px * x, r.height_px * y)
            for r in self.rims
        ]
        scale = Scale(self.scale.x / x, self.scale.y / y)
        return Sample(pixels, scale, tuple(defects), tuple(rims), self.name)

    def transposed(self) -> "Sample":
        boxes = self.defect_boxes()[:, [1, 0, 3, 2]].tolist()
        defects = [replace(d, box_px=tuple(b)) for d, b in zip(self.defects, boxes, strict=True)]
        rims = [Rim(r.y_px, r.x_px, r.height_px, r.width_px) for r in self.rims]
        pixels, scale = np.ascontiguousarray(self.pixels.T), Scale(*self.scale[::-1])
        return Sample(pixels, scale, tuple(defects), tuple(rims), self.name)
