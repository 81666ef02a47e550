"""The image of one gate period, readable while the camera still writes it."""

import threading
import time

import numpy as np

from inspector.findings import Pixels
from inspector.reasons import Cause, Reason


class Scan:
    """Written by the camera's thread, read by any other. Rows never change once written."""

    def __init__(self, buffer: Pixels, started_after: float, started_at: float) -> None:
        self.started_after = started_after
        self.started_at = started_at
        """The gate opened between these two monotonic times."""
        self.ended_at: float | None = None
        self.exposure_us: float | None = None
        self.fault: Reason | None = None
        """The first thing that went wrong. Once set, no more rows are kept."""
        self._buffer = buffer
        self._rows = 0
        self._changed = threading.Condition()

    @property
    def pixels(self) -> Pixels:
        """A view of the rows so far."""
        return self._buffer[: self._rows]

    def wait(self, rows_seen: int, timeout_s: float) -> bool:
        """Wait until there are more rows than `rows_seen`, or the scan has ended."""
        with self._changed:
            return self._changed.wait_for(
                lambda: self._rows > rows_seen or self.ended_at is not None, timeout_s
            )

    def require_exposure(self, exposure_us: float) -> None:
        """Make the scan faulty unless it was taken at this exposure."""
        if self.exposure_us != exposure_us:
            message = f"scanned at {self.exposure_us} µs, but the part needs {exposure_us} µs"
            self.spoil(Reason(Cause.BAD_EXPOSURE, message))

    def spoil(self, reason: Reason) -> None:
        self.fault = self.fault or reason

    def append(self, rows: Pixels) -> None:
        if self.fault is None:
            np.copyto(self._buffer[self._rows : self._rows + len(rows)], rows)
            with self._changed:
                self._rows += len(rows)
                self._changed.notify_all()

    def end(self) -> None:
        with self._changed:
            self.ended_at = time.monotonic()
            self._changed.notify_all()
