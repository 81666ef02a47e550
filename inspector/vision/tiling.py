"""Cutting a scan into strips as it grows, and a strip into tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True, slots=True)
class Span:
    """Rows or columns to look at, half-open, and the core of them that no neighbour's covers."""

    start: int
    stop: int
    core_start: int
    core_stop: int

    @property
    def all(self) -> slice:
        return slice(self.start, self.stop)

    @property
    def core(self) -> slice:
        return slice(self.core_start, self.core_stop)

    @property
    def core_within(self) -> slice:
        """The core, counted from the span's own start."""
        return slice(self.core_start - self.start, self.core_stop - self.start)


def tiles(length: int, size: int, overlap: int) -> list[Span]:
    """Spans that cover `length`. The last moves inward, so that all are full-sized if any is."""
    last = max(0, length - size)
    starts = [*range(0, last, size - overlap), last]
    borders = [0, *((left + size + right) // 2 for left, right in pairwise(starts)), length]
    return [
        Span(start, min(start + size, length), *core)
        for start, core in zip(starts, pairwise(borders), strict=True)
    ]


class Strips:
    """Hands out each strip once. The grid is fixed, so it matters not how the rows arrive."""

    def __init__(self, core_mm: float, margin_mm: float, mm_per_row: float) -> None:
        # Multiples of 8 keep OpenCV on its fast path when halving.
        self.core, self.margin = (
            8 * max(1, round(mm / mm_per_row / 8)) for mm in (core_mm, margin_mm)
        )
        self._done = 0

    def ready(self, rows: int, *, final: bool) -> Iterator[Span]:
        while self._done < rows:
            core_stop = self._done + self.core
            stop = core_stop + self.margin
            if stop >= rows:  # as far as is known this is the last strip, which takes all the rest
                if not final:
                    return
                core_stop = stop = rows
            yield Span(max(0, self._done - self.margin), stop, self._done, core_stop)
            self._done = core_stop
