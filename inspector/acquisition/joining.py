"""Joins frames into one scan for each gate period, and marks every scan that is in doubt.

Two sources tell of a period. The polled gate shows it at once, before any row, but a late thread
can miss it. The frames' counters miss nothing, but come late. So the counters decide where a frame
belongs, and the gate is believed only while no frame is waiting.
"""

import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from inspector.acquisition.camera_settings import CameraSettings
from inspector.acquisition.encoder import Encoder
from inspector.acquisition.image_files import MAX_SIDE_PX
from inspector.acquisition.lighting import dark_streak, lamp_failed
from inspector.acquisition.scan import Scan
from inspector.acquisition.signals import (
    LAST_BLOCK_ID,
    LINK_LINE_RATE_HZ,
    TRIGGER_COUNTER_SIZE,
    Counters,
    Frame,
    Inputs,
)
from inspector.acquisition.troubles import Trouble, Troubles
from inspector.reasons import Cause, Reason

_BOUNCE_MM = 3.0
"""A gate that was closed for less than this has bounced."""
_MOST_TICKS_PER_CYCLE = 4
"""Whether the encoder's counter counts cycles or their edges is not documented."""


@dataclass(slots=True)
class _Period:
    scan: Scan
    rows: int = 0
    last: Counters | None = None
    closed_at: float | None = None
    silent_mm: float = 0.0
    """Belt travel with the gate open since it opened, or since the last frame."""


class Joiner:
    """The state of one connection. It does no I/O: the camera's thread feeds it."""

    def __init__(
        self,
        settings: CameraSettings,
        mm_per_line: float,
        troubles: Troubles,
        on_scan: Callable[[Scan], None],
    ) -> None:
        self.frozen = False
        self._settings, self._mm_per_line = settings, mm_per_line
        self._troubles, self._on_scan = troubles, on_scan
        self._encoder = Encoder(mm_per_line * settings.lines_per_tick)
        longest_mm = settings.max_length_mm + 2 * settings.margin_mm
        self._max_rows = min(math.ceil(longest_mm / mm_per_line), MAX_SIDE_PX)
        self._drain_s = settings.drain_s + settings.frame_height_px / LINK_LINE_RATE_HZ
        self._scans: weakref.WeakSet[Scan] = weakref.WeakSet()
        self._period: _Period | None = None
        self._inputs: Inputs | None = None
        self._exposure_us, self._exposure_set_at = settings.exposure_us, -math.inf
        self._block_id: int | None = None
        self._trigger: int | None = None
        self._frameless_periods = 0
        self._first_index = 0
        self._shut_at = -math.inf
        """The latest time at which the next period is known not to have begun."""
        self._mid_panel = self._stuck = False

    @property
    def between_scans(self) -> bool:
        """No rows are being taken, as far as is known."""
        period = self._period
        return period is None or period.last is None or period.closed_at is not None

    @property
    def has_had_frames(self) -> bool:
        return self._trigger is not None

    def exposure_set(self, exposure_us: float, at: float) -> None:
        self._exposure_us, self._exposure_set_at = exposure_us, at

    def sense(self, inputs: Inputs) -> None:
        """Take the inputs as they are now, while frames may still be queued."""
        if self._inputs is None:
            self._mid_panel = inputs.gate_open
        self._inputs = inputs
        step_mm = self._encoder.update(inputs)
        if self._encoder.reversed:
            self._spoil(Trouble.ENCODER_REVERSED)
        if (period := self._period) is None or period.closed_at is not None:
            return
        if inputs.gate_open:
            period.silent_mm += step_mm
        else:
            period.closed_at = inputs.at
            self._check_encoder()

    def idle(self) -> None:
        """No frame was queued after the inputs were read, so they describe the newest period."""
        inputs, period = self._inputs, self._period
        assert inputs is not None
        if period and period.closed_at is None:
            self._check_silence(period, _MOST_TICKS_PER_CYCLE)
        elif period and period.closed_at and inputs.after >= period.closed_at + self._drain_s:
            self._end_without_closing_frame(period)
        if not inputs.gate_open:
            self._shut_at, self._mid_panel = inputs.after, False
            self._unstick()
        elif self._period is None and not (self._stuck or self.frozen):
            self._begin(inputs.at)

    def take(self, frame: Frame) -> None:
        skipped = self._skipped(frame.block_id)
        rows, counters = frame.rows, frame.counters
        if rows is None or counters is None:
            self._take_incomplete(frame)
            return
        if counters.trigger != self._trigger:
            period = self._take_first(frame, counters, skipped)
        elif self._period and self._period.last:
            period = self._period
            self._check_follower(self._period.last, counters, len(rows), skipped)
        else:
            if not self._stuck:
                self._troubles.report(Trouble.LATE_FRAME)
            return
        self._shut_at = max(self._shut_at, frame.began_at)
        period.last, period.silent_mm = counters, 0.0
        period.rows += len(rows)
        if counters.ignored_lines:
            self._spoil(Trouble.OVERTRIGGER)
        if period.rows > self._max_rows:
            self._stuck = True
            self.abort(Trouble.SENSOR_STUCK, f"{self._max_rows * self._mm_per_line:.0f} mm")
            return
        period.scan.append(rows)
        if len(rows) < self._settings.frame_height_px:
            self._check_encoder()
            self._end()

    def abort(self, trouble: Trouble, detail: str = "") -> None:
        """Raise the alarm, and end the open scan as faulty."""
        self._spoil(trouble, detail)
        self._end()

    def stop(self) -> None:
        if self._period:
            self._period.scan.spoil(Reason(Cause.CAMERA_FAULT, "the station stopped in the scan"))
            self._end()

    def _skipped(self, block_id: int | None) -> bool:
        last, self._block_id = self._block_id, block_id
        return last is not None and block_id is not None and block_id != last % LAST_BLOCK_ID + 1

    def _take_incomplete(self, frame: Frame) -> None:
        """It has no counters, so it may as well be the first frame of the next period."""
        self._first_index = 0
        if not self._stuck:
            period = self._period or self._begin(frame.began_at)
            period.silent_mm = 0.0
            self._spoil(Trouble.INCOMPLETE_FRAME)

    def _take_first(self, frame: Frame, counters: Counters, skipped: bool) -> _Period:
        before, self._trigger = self._trigger, counters.trigger
        passed = 1 if before is None else (counters.trigger - before) % TRIGGER_COUNTER_SIZE
        if self._period and self._period.last:
            if skipped:
                self._spoil(Trouble.SKIPPED_FRAME)
            self._end()
        elif self._period and passed > 1 + self._frameless_periods:
            # The open scan may stand for an earlier period, and so for another panel.
            self.abort(Trouble.SKIPPED_FRAME if skipped else Trouble.SENSOR_BOUNCE)
        self._frameless_periods = 0
        self._unstick()

        period = self._period or self._begin(frame.began_at)
        period.scan.exposure_us = self._exposure_us
        if counters.index > (self._first_index if skipped else 1):
            if period.scan.fault is None:  # else its first frame came, but incomplete
                self._spoil(Trouble.SKIPPED_FRAME)
        elif skipped:
            self._troubles.report(Trouble.SKIPPED_FRAME)
        else:
            self._first_index = counters.index
        if self._exposure_set_at > frame.began_at:
            self._spoil(Trouble.EXPOSURE, "it changed during the scan")
        shut_mm = counters.unused_lines * self._mm_per_line - self._settings.delay_mm
        if before is not None and shut_mm < _BOUNCE_MM:
            self._spoil(Trouble.SENSOR_BOUNCE)
        return period

    def _check_follower(self, last: Counters, counters: Counters, rows: int, skipped: bool) -> None:
        assert self._period is not None
        if self._period.scan.fault:
            return
        if skipped or counters.index != last.index + 1:
            self._spoil(Trouble.SKIPPED_FRAME)
        elif rows == self._settings.frame_height_px and counters.unused_lines > 0:
            self._spoil(Trouble.OVERTRIGGER)

    def _check_encoder(self) -> None:
        """The gate has closed, which takes a moving belt."""
        if self._encoder.still:
            self._spoil(Trouble.ENCODER_STOPPED)

    def _check_silence(self, period: _Period, patience: float) -> None:
        settings = self._settings
        due_mm = settings.delay_mm + 2 * settings.frame_height_px * self._mm_per_line
        if period.silent_mm > patience * due_mm:
            self._freeze()

    def _end_without_closing_frame(self, period: _Period) -> None:
        """Right for an exact multiple of the frame, whose last frame came as the gate closed."""
        settings = self._settings
        if period.last:
            self._check_silence(period, 1)
            if period.silent_mm > settings.margin_mm / 2 and not self.frozen:
                self._spoil(Trouble.SKIPPED_FRAME, "the last of a scan")
        elif period.scan.fault is None:
            if period.silent_mm > settings.hold_mm:
                self._freeze()
            else:
                self._spoil(Trouble.SENSOR_BOUNCE, "it closed before the first row")
        self._end()

    def _freeze(self) -> None:
        self.frozen = True
        self.abort(Trouble.FROZEN)

    def _spoil(self, trouble: Trouble, detail: str = "") -> None:
        reason = self._troubles.report(trouble, detail)
        if self._period:
            self._period.scan.spoil(reason)

    def _begin(self, at: float) -> _Period:
        held_mb = sum(scan.pixels.nbytes for scan in self._scans) / 1e6
        # Memory is only taken as rows are written, so every scan gets room for the longest.
        buffer = np.empty((self._max_rows, self._settings.width_px), np.uint8)
        scan = Scan(buffer, min(self._shut_at, at), at)
        self._scans.add(scan)
        self._period = period = _Period(scan)
        if self._mid_panel:
            self._mid_panel = False
            self._spoil(Trouble.STARTED_MID_PANEL)
        if held_mb > self._settings.max_memory_mb:
            self._spoil(Trouble.MEMORY, f"{held_mb:.0f} MB")
        self._on_scan(scan)
        return period

    def _end(self) -> None:
        if (period := self._period) is None:
            return
        self._frameless_periods += period.last is None
        if period.scan.fault is None:
            self._check_picture(period.scan)
        self._period = None
        period.scan.end()

    def _check_picture(self, scan: Scan) -> None:
        if len(scan.pixels) * self._mm_per_line < self._settings.margin_mm:
            self._spoil(Trouble.SENSOR_BOUNCE, "it closed too soon for a panel")
        elif lamp_failed(scan.pixels):
            self._spoil(Trouble.LAMP)
        elif (column := dark_streak(scan.pixels)) is not None:
            self._spoil(Trouble.DIRTY_WINDOW, f"at pixel {column}")
        else:
            self._troubles.clean_scan()

    def _unstick(self) -> None:
        if self._stuck:
            self._stuck = False
            self._troubles.clear(Trouble.SENSOR_STUCK)
