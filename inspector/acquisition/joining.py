"""Joins frames into one scan for each gate period, and marks every scan that is in doubt."""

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
from inspector.acquisition.signals import LAST_BLOCK_ID, TRIGGER_COUNTER_SIZE, Frame, Inputs
from inspector.acquisition.troubles import Trouble, Troubles

_BOUNCE_MM = 3.0


@dataclass(slots=True)
class _Period:
    scan: Scan
    opened_mm: float
    rows: int = 0
    frames: int = 0
    trigger: int | None = None
    closed_at: float | None = None


class Joiner:
    """The state of one connection. It does no I/O: the camera's thread feeds it."""

    def __init__(
        self,
        settings: CameraSettings,
        mm_per_line: float,
        troubles: Troubles,
        on_scan: Callable[[Scan], None],
    ) -> None:
        self.encoder = Encoder(mm_per_line * settings.lines_per_tick)
        self._settings = settings
        self._mm_per_line = mm_per_line
        self._troubles = troubles
        self._on_scan = on_scan
        longest_mm = settings.max_length_mm + 2 * settings.margin_mm
        self._max_rows = min(math.ceil(longest_mm / mm_per_line), MAX_SIDE_PX)
        self._scans: weakref.WeakSet[Scan] = weakref.WeakSet()
        self._period: _Period | None = None
        self._inputs: Inputs | None = None
        self._exposure_us = settings.exposure_us
        self._exposure_set_at = -math.inf
        self._block_id: int | None = None
        self._follows_frame = False
        self._trigger: int | None = None
        self._frameless_periods = 0
        self._first_index = 0
        self._shut_at = -math.inf
        """The latest time at which the next period is known not to have begun."""
        self._mid_panel = False
        self._stuck = False
        self._silent_mm = 0.0

    @property
    def between_scans(self) -> bool:
        period = self._period
        return period is None or period.frames == 0 or period.closed_at is not None

    @property
    def frozen(self) -> bool:
        """Whether frames are overdue, even if the counter takes four ticks for a line."""
        frames_mm = 2 * self._settings.frame_height_px * self._mm_per_line
        return self._silent_mm > 4 * (self._settings.delay_mm + frames_mm)

    def exposure_set(self, exposure_us: float, at: float) -> None:
        self._exposure_us, self._exposure_set_at = exposure_us, at

    def sense(self, inputs: Inputs) -> None:
        """Take the inputs as they are now, while frames may still be queued."""
        if self._inputs is None:
            self._mid_panel, self._shut_at = inputs.gate_open, inputs.after
        before_mm = self.encoder.position_mm
        self.encoder.update(inputs)
        self._inputs = inputs
        if self.encoder.reversed:
            self.spoil(Trouble.ENCODER_REVERSED)
        if inputs.gate_open:
            self._silent_mm += max(0.0, self.encoder.position_mm - before_mm)
        elif self._period and self._period.closed_at is None:
            self._period.closed_at = inputs.at
            if self.encoder.still:
                self.spoil(Trouble.ENCODER_STOPPED)

    def idle(self) -> None:
        """No frame was queued after the inputs were read, so they describe the newest period."""
        if (inputs := self._inputs) is None:
            return
        closed_at = self._period.closed_at if self._period else None
        if closed_at is not None and inputs.after >= closed_at + self._settings.drain_s:
            self._end()
        if not inputs.gate_open:
            self._shut_at, self._mid_panel = inputs.after, False
            self._unstick()
        elif self._period is None and not self._stuck:
            self._begin(inputs.at)

    def take(self, frame: Frame) -> None:
        self._silent_mm = 0.0
        self._follows_frame = self._block_id is not None
        skipped = self._skipped(frame.block_id)
        counters = frame.counters
        if counters and counters.trigger != self._trigger:
            self._next_trigger(counters.trigger, counters.index, skipped)
        elif self._stuck:
            return
        elif counters and (self._period is None or self._period.trigger is None):
            self._troubles.report(Trouble.LATE_FRAME)
            return
        period = self._period or self._begin(frame.began_at)
        if period.frames == 0:
            self._first_frame(period, frame)
        period.frames += 1
        if counters:
            self._shut_at = max(self._shut_at, frame.began_at)
            if period.trigger is None and skipped and counters.index > self._first_index:
                self.spoil(Trouble.SKIPPED_FRAME)
            period.trigger = counters.trigger
        if skipped and (period.frames > 1 or counters is None):
            self.spoil(Trouble.SKIPPED_FRAME)
        if frame.rows is None:
            self.spoil(Trouble.INCOMPLETE_FRAME)
            return
        if counters and (counters.ignored_lines or (period.frames > 1 and counters.unused_lines)):
            self.spoil(Trouble.OVERTRIGGER)
        period.rows += len(frame.rows)
        if period.rows > self._max_rows:
            self._stuck = True
            self.abort(Trouble.SENSOR_STUCK, f"{self._max_rows * self._mm_per_line:.0f} mm")
            return
        period.scan.append(frame.rows)
        if len(frame.rows) < self._settings.frame_height_px:
            if self.encoder.still:
                self.spoil(Trouble.ENCODER_STOPPED)
            self._end()

    def spoil(self, trouble: Trouble, detail: str = "") -> None:
        reason = self._troubles.report(trouble, detail)
        if self._period:
            self._period.scan.spoil(reason)

    def abort(self, trouble: Trouble, detail: str = "") -> None:
        self.spoil(trouble, detail)
        self._end()

    def _skipped(self, block_id: int | None) -> bool:
        last, self._block_id = self._block_id, block_id
        return last is not None and block_id is not None and block_id != last % LAST_BLOCK_ID + 1

    def _next_trigger(self, trigger: int, index: int, skipped: bool) -> None:
        passed = 1 if self._trigger is None else (trigger - self._trigger) % TRIGGER_COUNTER_SIZE
        if skipped:
            self._troubles.report(Trouble.SKIPPED_FRAME)
        else:
            self._first_index = min(index, 1)
        if period := self._period:
            if period.trigger is not None:
                if skipped:
                    self.spoil(Trouble.SKIPPED_FRAME)
                self._end()
            elif passed > 1 + self._frameless_periods:
                # The open scan may stand for an earlier period, and so for another panel.
                self.abort(Trouble.SKIPPED_FRAME if skipped else Trouble.SENSOR_BOUNCE)
        self._trigger, self._frameless_periods = trigger, 0
        self._unstick()

    def _first_frame(self, period: _Period, frame: Frame) -> None:
        period.scan.exposure_us = self._exposure_us
        if self._exposure_set_at > frame.began_at:
            self.spoil(Trouble.EXPOSURE, "it changed during the scan")
        if frame.counters and self._follows_frame:
            shut_mm = frame.counters.unused_lines * self._mm_per_line - self._settings.delay_mm
            if shut_mm < _BOUNCE_MM:
                self.spoil(Trouble.SENSOR_BOUNCE)

    def _begin(self, at: float) -> _Period:
        held_mb = sum(scan.pixels.nbytes for scan in self._scans) / 1e6
        # Memory is only taken as rows are written, so every scan gets room for the longest.
        buffer = np.empty((self._max_rows, self._settings.width_px), np.uint8)
        scan = Scan(buffer, min(self._shut_at, at), at)
        self._scans.add(scan)
        self._period = period = _Period(scan, self.encoder.position_mm)
        if self._mid_panel:
            self._mid_panel = False
            self.spoil(Trouble.STARTED_MID_PANEL)
        if held_mb > self._settings.max_memory_mb:
            self.spoil(Trouble.MEMORY, f"{held_mb:.0f} MB")
        self._on_scan(scan)
        return period

    def _end(self) -> None:
        if (period := self._period) is None:
            return
        self._frameless_periods += period.trigger is None
        if period.scan.fault is None:
            self._check(period)
        if period.scan.fault is None:
            self._troubles.clean_scan()
        self._period = None
        period.scan.end()

    def _check(self, period: _Period) -> None:
        pixels = period.scan.pixels
        if len(pixels) * self._mm_per_line < self._settings.margin_mm:
            moved = self.encoder.position_mm > period.opened_mm
            self.spoil(Trouble.SENSOR_BOUNCE if moved else Trouble.ENCODER_STOPPED)
        elif lamp_failed(pixels):
            self.spoil(Trouble.LAMP)
        elif (column := dark_streak(pixels)) is not None:
            self.spoil(Trouble.DIRTY_WINDOW, f"at pixel {column}")

    def _unstick(self) -> None:
        if self._stuck:
            self._stuck = False
            self._troubles.clear(Trouble.SENSOR_STUCK)
