"""Which panel a scan shows: one announcement and one barcode bind to one scan, or to none.

Neither side knows just when the trigger came, only two times between which it did. A scan and an
announcement bind if their spans overlap and fit in the window together. Panels are further apart
than the window, so a neighbour's announcement never fits, and a late thread can cost a panel but
not confuse two. Nothing is counted, so nothing needs to be resynchronised.
"""

import threading
from collections import deque
from dataclasses import dataclass
from typing import TypeVar

from inspector.acquisition.barcode import Barcode
from inspector.parts.settings import folded
from inspector.plc.polling import Announcement, Poll
from inspector.reasons import Cause, Reason
from inspector.station.line_settings import LineSettings

T = TypeVar("T")

_REMEMBERED = 64
_TRIGGER_DELAY_S = 0.02
"""A PLC that makes the trigger may announce it this long before its output reaches the camera."""
_NO_SCAN = Reason(Cause.CAMERA_FAULT, "the PLC announced this panel, but the camera saw none")
_TOO_LATE = Reason(
    Cause.TRACKING_LOST, "the PLC or this computer answered too late to tell which panel it was"
)


@dataclass(frozen=True, slots=True)
class Binding:
    announcement: Announcement | None = None
    code: str | None = None
    doubt: Reason | None = None
    """If set, the panel must be rejected."""
    barcode: Barcode | None = None


class Tracker:
    """All times are monotonic. Safe to use from any thread."""

    def __init__(self, settings: LineSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._recent: deque[Announcement] = deque(maxlen=_REMEMBERED)
        self._unused: deque[Announcement] = deque(maxlen=_REMEMBERED)
        self._barcodes: deque[tuple[Barcode, float]] = deque(maxlen=_REMEMBERED)
        self._complete_until = 0.0
        self._standing_code: str | None = None

    def add_poll(self, poll: Poll) -> None:
        with self._lock:
            if not self._settings.tracking:
                self._standing_code = poll.code
            elif poll.announcement:
                self._recent.append(poll.announcement)
                self._unused.append(poll.announcement)
            self._complete_until = poll.complete_until

    def add_barcode(self, barcode: Barcode, at: float) -> None:
        with self._lock:
            self._barcodes.append((barcode, at))

    def likely_code(self, now: float) -> str | None:
        """The code of a panel that reaches the sensor now, for its exposure, which cannot wait."""
        with self._lock:
            announced = self._unused[-1].code if self._unused else self._standing_code
            return announced or next(iter(_codes(self._barcodes_for(now, now))), None)

    def bind(self, after: float, before: float, now: float) -> Binding | None:
        """For the scan that began between `after` and `before`; None if it is too soon to say.

        Scans must be bound in their order.
        """
        with self._lock:
            if self._settings.tracking:
                binding = self._bind_announcement(after, before, now)
            else:
                binding = Binding(code=self._standing_code)
            return binding and self._bind_barcode(binding, after, before)

    def take_unscanned(self, now: float) -> list[tuple[Announcement, Reason]]:
        """Announcements that no later scan can claim. Call it only once all scans are bound."""
        with self._lock:
            overdue = []
            while self._unused and now > self._unused[0].before + self._settings.window_s:
                announcement = self._unused.popleft()
                reason = _TOO_LATE if self._is_vague(announcement) else _NO_SCAN
                overdue.append((announcement, reason))
            return overdue

    def barcode_of(self, unscanned: Announcement) -> Barcode | None:
        with self._lock:
            if self._is_vague(unscanned):
                return None
            return _only(self._barcodes_for(unscanned.after, unscanned.before))

    def _is_vague(self, announcement: Announcement) -> bool:
        """Heard after an outage, it may be that of a scan which has been rejected already."""
        return announcement.before - announcement.after > self._settings.window_s

    def _bind_announcement(self, after: float, before: float, now: float) -> Binding | None:
        window_s = self._settings.window_s
        near = {a for a in self._recent if max(before, a.before) - min(after, a.after) <= window_s}
        overlapping = {
            a for a in self._recent if a.after <= before and after <= a.before + _TRIGGER_DELAY_S
        }
        all_heard = self._complete_until >= before
        if not all_heard and now <= before + window_s:
            return None
        if all_heard and len(near) == 1 and near == overlapping:
            [announcement] = near
            if announcement.alone and announcement in self._unused:
                self._unused.remove(announcement)
                return Binding(announcement, announcement.code)

        if not all_heard or overlapping - near:
            message = _TOO_LATE.message
        elif overlapping:
            message = f"two panels or two triggers came within {window_s:g} s"
        else:
            message = "the PLC announced no panel as its scan began"
        doubt = Reason(Cause.TRACKING_LOST, message)
        # A reject is safe under any id, and under the likeliest the panel gets just one verdict.
        for announcement in self._unused:
            if announcement.after <= before and after <= announcement.before + window_s:
                self._unused.remove(announcement)
                return Binding(announcement, announcement.code, doubt)
        return Binding(doubt=doubt)

    def _bind_barcode(self, binding: Binding, after: float, before: float) -> Binding:
        barcodes = self._barcodes_for(after, before)
        codes = _codes(barcodes)
        while self._barcodes and self._barcodes[0][1] <= before - self._least_lead_s:
            self._barcodes.popleft()
        if binding.code:
            codes = _distinct([binding.code, *codes])
        doubt = binding.doubt
        if len(codes) > 1 and not doubt:
            listed = ", ".join(repr(code) for code in codes)
            doubt = Reason(Cause.AMBIGUOUS_PART, f"this panel came with several codes: {listed}")
        return Binding(binding.announcement, _only(codes), doubt, _only(barcodes))

    def _barcodes_for(self, after: float, before: float) -> list[Barcode]:
        earliest, latest = after - self._settings.barcode_window_s[1], before - self._least_lead_s
        return list(dict.fromkeys(read for read, at in self._barcodes if earliest <= at <= latest))

    @property
    def _least_lead_s(self) -> float:
        return self._settings.barcode_window_s[0]


def _only(candidates: list[T]) -> T | None:
    """Of two, either may be a neighbour's."""
    return candidates[0] if len(candidates) == 1 else None


def _codes(barcodes: list[Barcode]) -> list[str]:
    return _distinct([barcode.code for barcode in barcodes if barcode.code])


def _distinct(codes: list[str]) -> list[str]:
    """As the library matches names: in any letter case, however their accents are encoded."""
    return list({folded(code.strip()): code for code in reversed(codes)}.values())
