"""A barcode reader before the sensor, which the real driver reads through a pseudo-terminal."""

import os
import tty
from contextlib import suppress
from pathlib import Path

from inspector.simulation.belt import Belt
from inspector.simulation.samples import Ticket
from inspector.stage import Periodic

_LEAD_MM = 250.0
"""From the reader to the sensor."""
_GLANCE_S = 0.02


class SimulatedReader(Periodic):
    """`port` leads to it from construction to `close`."""

    def __init__(self, belt: Belt, port: Path) -> None:
        super().__init__("simulated-reader", self._read_labels, _GLANCE_S)
        self._belt, self._port, self._next_index = belt, port, 0
        self._wire, self._device = os.openpty()
        tty.setraw(self._device)
        os.set_blocking(self._wire, False)
        port.unlink(missing_ok=True)
        port.symlink_to(os.ttyname(self._device))

    def close(self) -> None:
        self.stop()
        self._port.unlink(missing_ok=True)
        os.close(self._wire)
        os.close(self._device)

    def _read_labels(self) -> None:
        for passage in self._belt.planned(self._next_index):
            ahead_mm = passage.front_mm - self._belt.position_mm()
            if ahead_mm > _LEAD_MM:
                return
            self._next_index = passage.index + 1
            ticket: Ticket = passage.load.tag
            # Sent late, as on a busy computer, it would name the next panel.
            if ticket.label and ahead_mm > 0:
                with suppress(BlockingIOError):
                    os.write(self._wire, f"{ticket.label}\r".encode())
