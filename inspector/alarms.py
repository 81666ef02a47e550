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
    acknowledged: bool = False


class Alarms:
    """The active alarms. Safe to use from any thread."""

    def __init__(self, on_change: Callable[[str, Alarm | None], None] = lambda *_: None) -> None:
        """`on_change` gets a code and its alarm, or None as that ends. It must return at once."""
        self._on_change = on_change
        self._lock = threading.Lock()
        self._active: dict[str, Alarm] = {}
        self._events: set[str] = set()

    def set(self, code: str, message: str, remedy: str, *, blocking: bool = False) -> None:
        with self._lock:
            if known := self._active.get(code):
                alarm = replace(known, message=message, remedy=remedy, blocking=blocking)
            else:
                alarm = Alarm(code, message, remedy, blocking, datetime.now(UTC))
                _log.warning("alarm %s: %s", code, message, extra={"alarm": code})
            self._active[code] = alarm
            self._on_change(code, alarm)

    def report(self, code: str, message: str, remedy: str) -> None:
        """Something that has happened and is over. Its alarm stays until it is acknowledged."""
        self._events.add(code)
        self.set(code, message, remedy)

    def clear(self, code: str) -> None:
        with self._lock:
            if self._active.pop(code, None):
                _log.info("alarm %s cleared", code, extra={"alarm": code})
                self._on_change(code, None)

    def acknowledge(self, code: str) -> bool:
        """Mark an alarm as seen, if it is active. It stays until its condition ends."""
        with self._lock:
            if known := self._active.get(code):
                self._active[code] = replace(known, acknowledged=True)
        if code in self._events:
            self.clear(code)
        return known is not None

    def active(self) -> list[Alarm]:
        """Blocking alarms first, then oldest first."""
        with self._lock:
            return sorted(self._active.values(), key=lambda a: (not a.blocking, a.since))
