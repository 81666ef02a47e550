"""A fixed-mount barcode reader on a serial port, which names the part of the next panel."""

import logging
import re
import termios
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import serial
from pydantic import Field, PositiveFloat, PositiveInt

from inspector.alarms import Alarms
from inspector.settings import Settings
from inspector.stage import Stage

_log = logging.getLogger(__name__)

MAX_CODE_BYTES = 512
_SILENCE_S = 0.2
_BETWEEN_BYTES_S = 0.05
_END = re.compile(rb"[\r\n\x03]")  # CR, LF or ETX
_START = b"\x02"  # STX
_SEPARATORS = re.compile("[\x1c-\x1f\x04]")
"""FS, GS, RS, US and EOT, which part and end the fields of GS1 and ISO 15434 labels."""
_DISCONNECTED, _UNREADABLE = "barcode.disconnected", "barcode.unreadable"


@dataclass(frozen=True, slots=True)
class Barcode:
    text: str
    """The whole label."""
    code: str | None
    """Of the part. None if the labels only trace panels, and something else names their part."""
    serial: str | None = None
    order: str | None = None

    @classmethod
    def parse(cls, label: str, pattern: re.Pattern[str]) -> "Barcode | None":
        """The groups `serial` and `order` give those, and `part` or else the first other the code.

        None if the label does not fit the pattern.
        """
        if not (found := pattern.fullmatch(label)):
            return None
        named = {name.lower(): number for name, number in pattern.groupindex.items()}
        traced = {name: named[name] for name in ("serial", "order") if name in named}
        others = (n for n in range(1, pattern.groups + 1) if n not in traced.values())
        part = named.get("part") or next(others, None if traced else 0)
        if part is not None and not found[part]:
            return None
        fields = {name: (found[number] or "").strip() or None for name, number in traced.items()}
        return cls(label, None if part is None else found[part], **fields)


class BarcodeSettings(Settings):
    port: str = Field(min_length=1)
    """A device such as /dev/ttyUSB0."""
    baud_rate: PositiveInt = 9600
    data_bits: Literal[7, 8] = 8
    parity: Literal["N", "E", "O"] = "N"
    stop_bits: Literal[1, 2] = 1
    pattern: re.Pattern[str] = re.compile(".+")
    """A whole label must match. See `Barcode.parse` for its groups."""
    no_read: tuple[str, ...] = ("NOREAD", "NO READ", "NR", "ERROR", "?")
    """What the reader sends when it was triggered and saw no label, in any letter case."""
    reconnect_s: PositiveFloat = 1.0


class BarcodeReader(Stage):
    def __init__(
        self,
        settings: BarcodeSettings,
        alarms: Alarms,
        on_barcode: Callable[[Barcode, float], None],
    ) -> None:
        """`on_barcode` gets each barcode and its time.monotonic(), on the reader's thread."""
        super().__init__("barcode")
        self._settings, self._alarms, self._on_barcode = settings, alarms, on_barcode
        self._no_read = {word.casefold() for word in settings.no_read}
        self.connected = threading.Event()

    def _run(self) -> None:
        settings = self._settings
        while not self._stopping.is_set():
            try:
                # Opening drops what has queued up, which would name panels that are long gone.
                with serial.Serial(
                    settings.port,
                    settings.baud_rate,
                    settings.data_bits,
                    settings.parity,
                    settings.stop_bits,
                    timeout=_SILENCE_S,
                    exclusive=True,
                ) as port:
                    _mark_damaged_bytes(port)
                    self._listen(port)
            except Exception as error:
                # Besides its own, pyserial lets through the errors of termios and of bad settings.
                self.connected.clear()
                self._alarms.set(
                    _DISCONNECTED,
                    f"The barcode reader on {settings.port} cannot be read",
                    "Check its cable and power, and the port's name and settings.",
                    blocking=True,
                    detail=str(error),
                )
            self._stopping.wait(settings.reconnect_s)

    def _listen(self, port: serial.Serial) -> None:
        # What comes at once may be the end of a label that began before the port was open.
        self._stopping.wait(_BETWEEN_BYTES_S)
        pending, is_cut = b"", port.in_waiting > 0
        self._alarms.clear(_DISCONNECTED)
        self.connected.set()
        while not self._stopping.is_set():
            received = port.read(port.in_waiting or 1)
            if not received and pending:
                # Half a code can be another part's whole code, so neither half is ever used.
                self._complain(f"sent {pending!r:.60} without CR, LF or ETX after it")
                pending, is_cut = b"", True
            *messages, pending = _END.split(pending + received)
            pending = pending[: MAX_CODE_BYTES + 1]
            for message in messages:
                if not is_cut:
                    self._take(message)
                is_cut = False

    def _take(self, message: bytes) -> None:
        label = message.rpartition(_START)[2].decode(errors="replace").strip()
        if not label or label.casefold() in self._no_read:
            return
        if (
            len(message) > MAX_CODE_BYTES
            or "\N{REPLACEMENT CHARACTER}" in label
            or not _SEPARATORS.sub("", label).isprintable()
        ):
            self._complain(f"sent the garbled text {message!r:.60}")
            return
        if not (barcode := Barcode.parse(label, self._settings.pattern)):
            self._complain(f"read {label!r:.60}, which does not match the pattern")
            return
        self._alarms.clear(_UNREADABLE)
        try:
            self._on_barcode(barcode, time.monotonic())
        except Exception:
            _log.exception("the barcode %r was not taken", label)

    def _complain(self, problem: str) -> None:
        self._alarms.set(
            _UNREADABLE,
            f"The barcode reader {problem}.",
            "Check the reader's baud rate, parity and suffix, and the pattern in the config.",
        )


def _mark_damaged_bytes(port: serial.Serial) -> None:
    """Have a parity error, a framing error or a break read as NUL, which no label holds.

    pyserial sends parity but checks none, and one wrong bit can make another part's code.
    """
    input_flags, *rest = termios.tcgetattr(port.fileno())
    input_flags = input_flags & ~(termios.IGNPAR | termios.BRKINT) | termios.INPCK
    termios.tcsetattr(port.fileno(), termios.TCSANOW, [input_flags, *rest])
