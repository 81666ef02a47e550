"""Looking over one scan while it grows."""

from concurrent.futures import Executor, Future, wait
from dataclasses import replace
from typing import Generic, Protocol, TypeVar

import cv2
import numpy as np

from inspector.errors import NotInspectableError
from inspector.findings import Defect, Pixels, Rim, Scale
from inspector.observation import Edge, Ring, View, as_ring
from inspector.reasons import Cause
from inspector.vision import holes, quality
from inspector.vision.defects import DefectSearch
from inspector.vision.edges import measure_edges, traced, without_rims
from inspector.vision.holes import HoleSearch
from inspector.vision.map import FACE, LABEL, MACHINED, MapSearch, ScanMap, belt_row
from inspector.vision.network import Network
from inspector.vision.polar import as_ellipses
from inspector.vision.quality import Specks
from inspector.vision.tiling import Span, Strips

_SMALLEST_REGION_MM = 12.0
_CLEAR_EDGE = 0.6

Found = TypeVar("Found", covariant=True)


class Search(Protocol[Found]):
    strips: Strips

    def look(self, rows: Pixels, strip: Span) -> Found:
        """What is in the strip, given its rows."""


class _Sweep(Generic[Found]):
    """A search on its way down the scan."""

    def __init__(self, search: Search[Found] | None) -> None:
        self._search = search
        self.looks: list[Future[Found]] = []

    def begin(self, pixels: Pixels, specks: Specks, pool: Executor, *, final: bool) -> None:
        if search := self._search:

            def look(strip: Span) -> Found:
                return search.look(specks.removed_from(pixels[strip.all]), strip)

            self.looks += [
                pool.submit(look, s) for s in search.strips.ready(len(pixels), final=final)
            ]

    def found(self) -> list[Found]:
        return [look.result() for look in self.looks]


class Survey:
    """For holes and defects, in any picture. Each call takes all the rows so far."""

    def __init__(
        self,
        scale: Scale,
        hole_search: HoleSearch | None,
        surface: DefectSearch | None,
        pool: Executor,
    ) -> None:
        self._scale, self._surface, self._pool = scale, surface, pool
        self._boxes, self._rims = _Sweep(surface), _Sweep(hole_search)
        self._sweeps: list[_Sweep[object]] = [self._boxes, self._rims]
        self._specks: Specks | None = None

    def advance(self, pixels: Pixels) -> None:
        """Do the strips that these rows complete."""
        if len(pixels) * self._scale.y >= quality.FIRST_MM + 1:
            self._begin(pixels, final=False)
            wait([look for sweep in self._sweeps for look in sweep.looks])

    def finish(self, pixels: Pixels) -> tuple[list[Rim], list[Defect]]:
        self._begin(pixels, final=True)
        return self._found_rims()[0], self._found_defects()[0]

    def _begin(self, pixels: Pixels, *, final: bool) -> Specks:
        if self._specks is None:
            self._specks = self._start(pixels)
        for sweep in self._sweeps:
            sweep.begin(pixels, self._specks, self._pool, final=final)
        return self._specks

    def _start(self, pixels: Pixels) -> Specks:
        return Specks.of(pixels, self._scale)

    def _found_rims(self) -> tuple[list[Rim], list[Rim]]:
        """The clear ones, and the faint."""
        looks = self._rims.found()
        clear = holes.distinct([rim for look in looks for rim in look.clear])
        return clear, holes.apart_from(clear, [rim for look in looks for rim in look.faint])

    def _found_defects(self) -> tuple[list[Defect], list[Defect]]:
        return self._surface.defects(self._boxes.found()) if self._surface else ([], [])


class PanelSurvey(Survey):
    """For a scan of a whole panel: it also maps the scan, and measures the panel's edges."""

    def __init__(
        self,
        scale: Scale,
        hole_search: HoleSearch,
        surface: DefectSearch | None,
        pool: Executor,
        mapper: Network,
        edges: Network,
    ) -> None:
        super().__init__(scale, hole_search, surface, pool)
        self._edges, self._mapping = edges, MapSearch(mapper, scale)
        self._layers = _Sweep(self._mapping)
        self._sweeps.insert(0, self._layers)

    def _start(self, pixels: Pixels) -> Specks:
        specks = super()._start(pixels)
        self._mapping.belt = specks.removed_from(belt_row(pixels, self._scale))
        return specks

    def view(self, pixels: Pixels) -> View:
        """Raises NotInspectableError for a scan that is unfit to be judged."""
        scale, specks = self._scale, self._begin(pixels, final=True)
        quality.require_light(pixels)
        scan_map = ScanMap.joined(self._layers.found(), scale)
        quality.require_exposed_face(pixels, scan_map)
        quality.require_clear_window(pixels, scan_map)
        cleared = specks.removed_from(pixels)
        rings = scan_map.rings(FACE, self._mapping.face_threshold)
        machined, labels = (_regions(scan_map, layer) for layer in (MACHINED, LABEL))
        rims, faint_rims = self._found_rims()
        guesses = traced(scan_map, without_rims(rings, rims, scale))
        edges, blur_mm = measure_edges(self._edges, cleared, guesses, self._pool)
        if not _shows_a_clear_panel(edges) and self._mapping.begins_on_the_panel(cleared):
            raise NotInspectableError(Cause.PANEL_CUT, "the panel reaches the scan's top border")
        defects, faint_defects = self._found_defects()
        return View(
            size_px=pixels.shape[1::-1],
            edges=tuple(edges),
            rims=_with_map_scores(rims, scan_map),
            faint_rims=_with_map_scores(faint_rims, scan_map),
            machined=machined,
            labels=labels,
            defect_kinds=tuple(self._surface.kinds) if self._surface else (),
            defects=tuple(defects),
            faint_defects=tuple(faint_defects),
            blur_mm=blur_mm,
            specks_px=specks.middles_px(),
        )


def _shows_a_clear_panel(edges: list[Edge]) -> bool:
    pieces = [edge for edge in edges if not edge.is_opening]
    largest = max(pieces, key=lambda edge: np.ptp(edge.points_px, axis=0).prod(), default=None)
    return largest is not None and bool(np.mean(largest.scores) > _CLEAR_EDGE)


def _regions(scan_map: ScanMap, layer: int) -> tuple[Ring, ...]:
    regions, scale = [], scan_map.scale
    for ring in scan_map.rings(layer):
        if max(np.ptp(ring.real) * scale.x, np.ptp(ring.imag) * scale.y) >= _SMALLEST_REGION_MM:
            points = np.column_stack([ring.real, ring.imag]).astype(np.float32)
            corners = cv2.approxPolyDP(points, 1 / max(scale), True)[:, 0].astype(float)
            regions += [as_ring(corners @ (1, 1j))] if len(corners) > 2 else []
    return tuple(regions)


def _with_map_scores(rims: list[Rim], scan_map: ScanMap) -> tuple[Rim, ...]:
    x, y, half_x, half_y = as_ellipses(rims).T[..., None]
    spots = np.append(0, np.exp(2j * np.pi * np.arange(6) / 6) / 2)
    face = scan_map.at(FACE, x + spots.real * half_x + 1j * (y + spots.imag * half_y)).mean(1)
    scores = (1 - face).round(2).tolist()
    return tuple(replace(rim, map_score=score) for rim, score in zip(rims, scores, strict=True))
