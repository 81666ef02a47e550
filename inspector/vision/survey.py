"""Looking over one scan while it grows."""

from concurrent.futures import Executor, Future, wait
from dataclasses import replace

from inspector.findings import Defect, Pixels, Rim, Scale
from inspector.vision import dense, holes
from inspector.vision.boxes import Boxes
from inspector.vision.defects import DefectSearch
from inspector.vision.description import Task
from inspector.vision.network import Network
from inspector.vision.tiling import Span, Strips

_STRIP_MM, _MARGIN_MM = 200.0, 36.0
"""The margin holds half of the largest hole, and some face around it."""
_SHARED_MM = 5.0
"""Both strips report a hole this near their border, so that neither can leave it to the other."""


class HoleSearch:
    def __init__(self, finder: Network, fine: Network, scale: Scale) -> None:
        self._finder, self._fine, self._scale = finder, fine, scale
        self.strips = Strips(_STRIP_MM, _MARGIN_MM, scale.y)

    def look(self, pixels: Pixels, strip: Span) -> list[Rim]:
        rows, core = pixels[strip.all], strip.core_within
        top, bottom = (
            core.start - _SHARED_MM / self._scale.y,
            core.stop + _SHARED_MM / self._scale.y,
        )
        if self._finder.task is Task.HOLE_MASK:
            blobs = dense.find_rims(self._finder, rows, self._scale)
            rims = [rim for rim in blobs if top <= rim.y_px <= bottom]
        else:
            guesses = holes.propose(self._finder, rows, self._scale)
            ours = guesses[(guesses[:, 1] >= top) & (guesses[:, 1] <= bottom)]
            rims = [rim for rim in holes.measure(self._fine, rows, self._scale, ours) if rim]
        return [replace(rim, y_px=rim.y_px + strip.start) for rim in rims]


class Survey:
    """Each call takes all the rows so far, and does the strips that they complete."""

    def __init__(
        self, hole_search: HoleSearch | None, defect_search: DefectSearch | None, pool: Executor
    ) -> None:
        self._hole_search, self._defect_search, self._pool = hole_search, defect_search, pool
        self._rims: list[Future[list[Rim]]] = []
        self._boxes: list[Future[Boxes]] = []

    def advance(self, pixels: Pixels) -> None:
        self._begin(pixels, final=False)
        wait(self._boxes)
        wait(self._rims)

    def begin_finishing(self, pixels: Pixels) -> None:
        """Start on the last strips, and leave the caller free until `finish`."""
        self._begin(pixels, final=True)

    def finish(self, pixels: Pixels) -> tuple[list[Rim], list[Defect]]:
        self.begin_finishing(pixels)
        rims = holes.distinct([rim for look in self._rims for rim in look.result()])
        boxes = [look.result() for look in self._boxes]
        return rims, self._defect_search.defects(boxes) if self._defect_search else []

    def _begin(self, pixels: Pixels, *, final: bool) -> None:
        submit, rows = self._pool.submit, len(pixels)
        if surface := self._defect_search:
            strips = surface.strips.ready(rows, final=final)
            self._boxes += [submit(surface.look, pixels, strip) for strip in strips]
        if drilling := self._hole_search:
            strips = drilling.strips.ready(rows, final=final)
            self._rims += [submit(drilling.look, pixels, strip) for strip in strips]
