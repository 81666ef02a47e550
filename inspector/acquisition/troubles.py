"""What can go wrong with the camera, with the alarm and the remedy for each."""

import re
from dataclasses import dataclass
from enum import Enum

from inspector.alarms import Alarms
from inspector.reasons import Cause, Reason

CLEAN_SCANS_TO_CLEAR = 3
_THROWN = re.compile(r"\s*:?\s*\w+Exception thrown.*", re.DOTALL)
"""How pylon ends a message: with its exception's class and its own source file."""


@dataclass(frozen=True, slots=True)
class _Text:
    message: str
    remedy: str
    cause: Cause = Cause.CAMERA_FAULT
    blocking: bool = False


class Trouble(Enum):
    DISCONNECTED = _Text(
        "the camera is not connected",
        "Check its power, its cable and camera.serial_number. The station reconnects by itself.",
        blocking=True,
    )
    LOCKED = _Text(
        "another program controls the camera",
        "Close pylon Viewer or the other station. After a crash the lock lapses within 3 s.",
        blocking=True,
    )
    SETTINGS = _Text(
        "the camera refused a setting",
        "Correct it in [camera] or in the .pfs file, and check that the camera is a racer GigE.",
        blocking=True,
    )
    SENSOR_STUCK = _Text(
        "the gate stayed open past the longest scan",
        "Clean the sensor, keep panels apart, or raise camera.max_length_mm.",
        blocking=True,
    )
    SENSOR_BOUNCE = _Text(
        "the gate bounced",
        "Check the sensor's aim, its cable and the gate's hold; raise camera.gate_debounce_us.",
    )
    STARTED_MID_PANEL = _Text(
        "the camera started with a panel under it", "Feed that panel through again."
    )
    INCOMPLETE_FRAME = _Text(
        "a frame arrived incomplete",
        "Check the cable, the MTU and the receive buffers; raise camera.packet_delay_ticks.",
    )
    SKIPPED_FRAME = _Text(
        "frames were lost", "Check the camera's network link, and what else loads this computer."
    )
    LATE_FRAME = _Text("a frame arrived after its scan had ended", "Raise camera.drain_s.")
    MISSED_GATE = _Text(
        "the gate opened and closed while this computer was busy",
        "Check what else loads this computer.",
        Cause.OVERLOAD,
    )
    OVERTRIGGER = _Text(
        "lines were dropped, as the belt is too fast for the exposure",
        "Slow the belt or shorten the exposure; `inspector doctor` gives the fastest belt.",
    )
    FROZEN = _Text(
        "the camera sent no frames although the belt moved",
        "The station reconnects, then reboots it. If this stays, switch the camera off and on.",
    )
    ENCODER_STOPPED = _Text(
        "a panel passed the sensor while the encoder stood still",
        "Check that the encoder's roller touches, and its coupling, cable and level converter.",
    )
    ENCODER_REVERSED = _Text(
        "the encoder ran backwards",
        "If the belt did not, swap camera.encoder_a and camera.encoder_b.",
    )
    EXPOSURE = _Text(
        "the exposure was not set in time",
        "Keep it within the camera's range; announce earlier, or move the sensor upstream.",
        Cause.BAD_EXPOSURE,
    )
    MEMORY = _Text(
        "too many scans wait for inspection",
        "Slow the line; `inspector benchmark` gives the fastest belt for this computer.",
        Cause.OVERLOAD,
    )

    @property
    def code(self) -> str:
        return f"camera.{self.name.lower()}"


_IN_THE_DRIVERS_WORDS = (Trouble.DISCONNECTED, Trouble.LOCKED)


class Troubles:
    """Raises alarms. One that does not block stays until a few scans in a row were clean."""

    def __init__(self, alarms: Alarms) -> None:
        self._alarms = alarms
        self._clean_scans = 0

    def report(self, trouble: Trouble, detail: str = "") -> Reason:
        text = trouble.value
        plain = "" if trouble in _IN_THE_DRIVERS_WORDS else _THROWN.sub("", detail)
        message = f"{text.message} ({plain})" if plain else text.message
        self._alarms.set(
            trouble.code,
            message,
            text.remedy,
            blocking=text.blocking,
            anew=not text.blocking,  # each of those has cost another panel
            detail="" if detail == plain else detail,
        )
        self._clean_scans = 0
        return Reason(text.cause, message)

    def clear(self, *troubles: Trouble) -> None:
        for trouble in troubles:
            self._alarms.clear(trouble.code)

    def clean_scan(self) -> None:
        self._clean_scans += 1
        if self._clean_scans == CLEAN_SCANS_TO_CLEAR:
            self.clear(*(trouble for trouble in Trouble if not trouble.value.blocking))
