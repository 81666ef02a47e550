"""The image of one opening of the gate, which grows while the camera delivers it."""

import math
import mmap
import threading
import time

import numpy as np

from inspector.findings import Pixels
from inspector.reasons import Cause, Reason

_EXPOSURE_TOLERANCE = 0.02


class Scan:
    """Written by the camera's thread, read by any. Read `ended_at` before `pixels` and `fault`.

    The gate opened between `started_after` and `started_at`; all times are monotonic.
    """

    def __init__(
        self, width_px: int, max_rows: int, started_after: float, started_at: float
    ) -> None:
        self.started_after, self.started_at = started_after, started_at
        self.ended_at: float | None = None
        self.fault: Reason | None = None
        self.exposure_us: float | None = None
        """What its rows were taken with; None if it changed on the way."""
        # Mapped pages cost memory only once written, and go back to the system with the last view.
        pages = mmap.mmap(-1, width_px * max_rows, access=mmap.ACCESS_COPY)
        self.storage: Pixels = np.frombuffer(pages, np.uint8)
        self._image = self.storage.reshape(max_rows, width_px)
        self._rows = 0
        self._changed = threading.Condition()

    @property
    def pixels(self) -> Pixels:
        """A view of the rows so far."""
        return self._image[: self._rows]

    def wait(self, rows_seen: int, timeout_s: float) -> bool:
        """True as soon as there are more rows, or the scan has ended."""
        with self._changed:
            return self._changed.wait_for(
                lambda: self._rows > rows_seen or self.ended_at is not None, timeout_s
            )

    def require_exposure(self, exposure_us: float) -> None:
        """Spoils an ended scan that was not taken with this exposure from its first row on."""
        taken = self.exposure_us
        if taken is None:
            message = "the exposure was set too late for this panel"
        elif not math.isclose(taken, exposure_us, rel_tol=_EXPOSURE_TOLERANCE):
            message = f"scanned at {taken:g} µs, but its part needs {exposure_us:g} µs"
        else:
            return
        self.spoil(Reason(Cause.BAD_EXPOSURE, message))

    def append(self, rows: Pixels) -> None:
        if self.fault is None:
            self._image[self._rows : self._rows + len(rows)] = rows
            with self._changed:
                self._rows += len(rows)
                self._changed.notify_all()

    def spoil(self, reason: Reason) -> None:
        """The first reason stands, and no more rows are kept."""
        self.fault = self.fault or reason

    def end(self) -> None:
        with self._changed:
            self.ended_at = time.monotonic()
            self._changed.notify_all()
