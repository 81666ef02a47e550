"""The faces on which training scenes are painted: made-up decors, real textures and real wood."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from inspector.acquisition.image_files import read_scan
from inspector.errors import NotInspectableError, UnusableError
from inspector.findings import DefectKind, Floats, Pixels, Scale
from inspector.simulation.rendering import marks
from inspector.simulation.rendering.blemishes import blemish
from inspector.simulation.rendering.canvas import Canvas, Light, Rng, speckle, spread
from inspector.simulation.rendering.decors import Decor, surface
from inspector.simulation.rendering.prints import print_boldly
from inspector.training.samples import Sample

_MARKS = (
    *(marks.dust,) * 4,
    *(marks.print_code, marks.scratch, marks.glare, marks.blotches, marks.plug),
    *(marks.sawdust, marks.sheen, marks.scuffs, marks.vein, marks.printed_crack),
)
_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
_PRINTED = (DefectKind.LIVE_KNOT, DefectKind.DEAD_KNOT, DefectKind.CRACK)


@dataclass(frozen=True, slots=True)
class Backdrops:
    wood: Sequence[Sample] = ()
    """Photographs without drilled holes."""
    textures: Sequence[Pixels] = ()
    """Pictures of anything that a decor might imitate, at any scale."""

    def __str__(self) -> str:
        return (
            f"scenes rendered on {len(self.wood)} images of wood and {len(self.textures)} textures"
        )

    def canvas(self, size_mm: float, scale: Scale, rng: Rng) -> Canvas:
        """A square of sound face, with the marks that a good panel may carry."""
        shape = round(size_mm / scale.y), round(size_mm / scale.x)
        turned = rng.random() < 0.5
        order = -1 if turned else 1
        upright = self._decor((shape[::order][0], shape[::order][1]), Scale(*scale[::order]), rng)
        canvas = Canvas(np.ascontiguousarray(upright.light.T), scale) if turned else upright
        for _ in range(rng.poisson(size_mm / 45)):
            _MARKS[rng.integers(len(_MARKS))](canvas, canvas.anywhere(rng), rng)
        return canvas

    def weave(self, belt: Canvas, rng: Rng) -> Light:
        """Gains that give a belt a real texture, so that having one is no sign of a panel."""
        if not self.textures:
            return np.ones((1, 1), np.float32)
        shape = belt.light.shape[0], belt.light.shape[1]
        laid = self._texture(shape, belt.scale, (0.15, 0.6), rng) + 8
        return np.asarray((laid / laid.mean()) ** rng.uniform(0.3, 1), np.float32)

    def _texture(
        self, shape: tuple[int, int], scale: Scale, mm_per_px: tuple[float, float], rng: Rng
    ) -> Light:
        texture = self.textures[int(rng.integers(len(self.textures)))]
        laid = _laid(texture, np.divide(scale, spread(rng, *mm_per_px)), shape, rng)
        return 255 - laid if rng.random() < 0.2 else laid

    def _decor(self, shape: tuple[int, int], scale: Scale, rng: Rng) -> Canvas:
        kind = rng.random()
        if self.wood and kind < 0.2:
            return Canvas(self._timber(shape, scale, rng), scale)
        if self.textures and kind > 0.55:
            laid = self._texture(shape, scale, (0.2, 1.1), rng)
            if rng.random() < 0.2:  # two together are a new one
                laid = np.sqrt(laid * self._texture(shape, scale, (0.1, 1.5), rng))
            canvas = Canvas(_printed(laid, rng), scale)
        else:
            decor = tuple(Decor)[rng.choice(4, p=(0.27, 0.36, 0.27, 0.1))]
            canvas = Canvas(surface(decor, shape, scale, rng), scale)
            if rng.random() < 0.35:
                canvas.light[:] *= spread(rng, 25, 245) / canvas.level()
        if rng.random() < (0.4 if kind <= 0.55 else 0.1):
            print_boldly(canvas, rng)
        if rng.random() < 0.15:  # staves or planks
            borders = np.cumsum(rng.uniform(8, 70, 30)) / scale.x
            tones = np.exp(rng.normal(0, rng.uniform(0.04, 0.16), 31)).astype(np.float32)
            canvas.light[:] *= tones[np.searchsorted(borders, np.arange(shape[1]))]
        if rng.random() < 0.3:
            printed = _PRINTED[rng.integers(len(_PRINTED))]
            blemish(canvas, printed, canvas.anywhere(rng), spread(rng, 4, 50), rng)
        if rng.random() < 0.08:  # a rustic decor
            for _ in range(rng.integers(1, 5)):
                marks.printed_crack(canvas, canvas.anywhere(rng), rng)
        return canvas

    def _timber(self, shape: tuple[int, int], scale: Scale, rng: Rng) -> Light:
        """Real knots and cracks, as timber or as a print of it."""
        photograph = self.wood[int(rng.integers(len(self.wood)))]
        for _ in range(20):
            if all(defect.kind is not DefectKind.KNOT_MISSING for defect in photograph.defects):
                break
            photograph = self.wood[int(rng.integers(len(self.wood)))]
        # The belt shows beside some boards.
        columns = np.percentile(photograph.pixels[::8], 20, axis=0)
        board = np.flatnonzero(columns >= 0.7 * np.percentile(columns, 75))
        inset = (board[-1] - board[0]) // 25
        pixels = photograph.pixels[:, board[0] + inset : board[-1] + 1 - inset]
        zoom = np.divide(scale, photograph.scale) * spread(rng, 0.7, 1.6)
        laid = _laid(pixels, zoom, shape, rng)
        return _printed(laid, rng) if rng.random() < 0.5 else laid


def read_textures(folder: Path) -> list[Pixels]:
    paths = sorted(p for p in folder.glob("*") if p.suffix.lower() in _SUFFIXES)
    if not paths:
        raise UnusableError(f"{folder}: no folder of pictures ({', '.join(_SUFFIXES)})")
    try:
        return [read_scan(path) for path in paths]
    except NotInspectableError as error:
        raise UnusableError(str(error)) from error


def _laid(picture: Pixels, zoom: Floats, shape: tuple[int, int], rng: Rng) -> Light:
    angle = rng.uniform(0, np.pi) if rng.random() < 0.15 else 0.0
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = np.column_stack([turn * zoom, rng.random(2) * picture.shape[::-1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    laid = cv2.warpAffine(picture, matrix, shape[::-1], None, flags, cv2.BORDER_REFLECT)
    return laid.astype(np.float32)


def _printed(laid: Light, rng: Rng) -> Light:
    """In another tone and contrast, on embossed foil."""
    pattern = np.log(laid + 8)
    pattern -= pattern.mean()
    if rng.random() < 0.25:  # its darkest marks stand out from a calm ground
        pattern -= np.maximum(-pattern - pattern.std() * rng.uniform(0.8, 2.2), 0) * spread(
            rng, 1, 5
        )
    pattern *= min(spread(rng, 0.6, 2.2), 0.45 / (float(pattern.std()) + 1e-3))
    pattern += speckle(rng, laid.shape, (1.5, 1.5)) * spread(rng, 0.003, 0.04)
    return np.asarray(np.exp(pattern) * spread(rng, 40, 220), np.float32)
