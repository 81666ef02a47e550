"""Follows the belt through the camera's encoder counter."""

from inspector.acquisition.signals import ENCODER_COUNTER_SIZE, Inputs

ROCKING_MM = 20.0
"""The camera makes up for a belt that rocks back this far."""

_STILL_S = 0.05
_AMBIGUOUS_S = 0.25
_SPEED_WINDOW_S = 0.5


class Encoder:
    def __init__(self, mm_per_tick: float) -> None:
        self.position_mm = 0.0
        self.speed_mm_s = 0.0
        self.still = False
        self.reversed = False
        self._mm_per_tick = mm_per_tick
        self._last: Inputs | None = None
        self._moved_at = 0.0
        self._behind_mm = 0.0
        self._mark = (0.0, 0.0)

    def update(self, inputs: Inputs) -> None:
        last, self._last = self._last, inputs
        if last is None or inputs.at - last.after > _AMBIGUOUS_S:
            # The counter may have gone round meanwhile, so the direction is unknown.
            self._moved_at, self.still = inputs.at, False
            self._mark = (inputs.at, self.position_mm)
            return
        half = ENCODER_COUNTER_SIZE // 2
        ticks = (inputs.encoder_ticks - last.encoder_ticks + half) % ENCODER_COUNTER_SIZE - half
        step_mm = ticks * self._mm_per_tick
        self.position_mm += step_mm
        if ticks:
            self._moved_at = inputs.at
        self.still = inputs.after - self._moved_at > _STILL_S
        self._behind_mm = max(0.0, min(self._behind_mm, ROCKING_MM) - step_mm)
        self.reversed = self._behind_mm > ROCKING_MM
        if (elapsed_s := inputs.at - self._mark[0]) >= _SPEED_WINDOW_S:
            self.speed_mm_s = (self.position_mm - self._mark[1]) / elapsed_s
            self._mark = (inputs.at, self.position_mm)
