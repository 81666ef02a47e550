"""Conditions that need a person's attention, raised and cleared by the part that sees them."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Alarm:
    code: str
    """`component.condition`, such as `camera.removed`. One code is active at most once."""
    message: str
    remedy: str
    blocking: bool
    """While a blocking alarm is active, the station is not ready."""
    since: datetime
    raised_at: datetime
    """When it last became news. An acknowledgement holds only for what was raised by then."""
    acknowledged: bool = False
    detail: str = ""
    """What a driver or a library said of it, which is for maintenance and not for the operator."""


class RaisedAgainError(Exception):
    """The alarm is no longer the one that was seen."""


class Alarms:
    """The active alarms. Safe to use from any thread."""

    def __init__(self, on_change: Callable[[str, Alarm | None], None] = lambda *_: None) -> None:
        """`on_change` gets a code and its alarm, or None as that ends. It must return at once."""
        self._on_change = on_change
        self._lock = threading.Lock()
        self._active: dict[str, Alarm] = {}
        self._events: set[str] = set()

    def set(
        self,
        code: str,
        message: str,
        remedy: str,
        *,
        blocking: bool = False,
        anew: bool = False,
        detail: str = "",
    ) -> None:
        """With `anew`, there is a further case of it, which nobody has acknowledged yet."""
        with self._lock:
            now = datetime.now(UTC)
            alarm = Alarm(code, message, remedy, blocking, now, now, detail=detail)
            if not (known := self._active.get(code)):
                said = f"{message} ({detail})" if detail else message
                _log.warning("alarm %s: %s", code, said, extra={"alarm": code})
            elif anew or (blocking and not known.blocking):
                alarm = replace(alarm, since=known.since)
            else:
                alarm = replace(
                    known, message=message, remedy=remedy, blocking=blocking, detail=detail
                )
            self._active[code] = alarm
            self._on_change(code, alarm)

    def report(self, code: str, message: str, remedy: str) -> None:
        """Something that has happened and is over. Its alarm stays until it is acknowledged."""
        self._events.add(code)
        self.set(code, message, remedy, anew=True)

    def clear(self, code: str) -> None:
        with self._lock:
            self._end(code)

    def acknowledge(self, code: str, raised_at: datetime | None = None) -> Alarm | None:
        """Mark an alarm as seen and return it, if it is active. It stays until its condition ends.

        Raises RaisedAgainError if `raised_at` is given and is not the alarm's.
        """
        with self._lock:
            if known := self._active.get(code):
                if raised_at not in (None, known.raised_at):
                    raise RaisedAgainError(code)
                self._active[code] = replace(known, acknowledged=True)
                if code in self._events:
                    self._end(code)
            return known

    def active(self) -> list[Alarm]:
        """Blocking alarms first, then oldest first."""
        with self._lock:
            return sorted(self._active.values(), key=lambda a: (not a.blocking, a.since))

    def _end(self, code: str) -> None:
        if self._active.pop(code, None):
            _log.info("alarm %s cleared", code, extra={"alarm": code})
            self._on_change(code, None)
