"""A reference panel, run through the line now and then, shows whether the calibration holds."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from math import hypot
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, PositiveFloat, ValidationError

from inspector.alarms import Alarms
from inspector.judgement.result import Result
from inspector.settings import Settings

_log = logging.getLogger(__name__)

OVERDUE = "calibration.check_overdue"
FAILED = "calibration.check_failed"


class MasterPanelSettings(Settings):
    part: str = Field(min_length=1)
    """The master panel's name in the library."""
    interval_hours: float = Field(default=168, gt=0, le=24 * 366)
    position_mm: PositiveFloat = 0.25
    diameter_mm: PositiveFloat = 0.25
    size_mm: PositiveFloat = 0.5


class _Check(BaseModel):
    format: Literal[1] = 1
    at: AwareDatetime
    calibration: str
    problem: str | None


class MasterPanel:
    """Keeps the last check in a file, so that a restart neither clears an alarm nor raises one."""

    def __init__(
        self,
        settings: MasterPanelSettings,
        file: Path,
        calibration_version: str,
        alarms: Alarms,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._settings = settings
        self._file = file
        self._calibration = calibration_version
        self._alarms = alarms
        self._now = now
        self._lock = threading.Lock()
        self._last = self._load()
        self.tick()

    def observe(self, result: Result) -> None:
        """Take every result; only those of the master panel count."""
        is_master = (result.part or "").casefold() == self._settings.part.casefold()
        if not is_master or result.panel is None:
            return
        problem = find_problem(result, self._settings)
        self._last = _Check(at=self._now(), calibration=self._calibration, problem=problem)
        try:
            draft = self._file.with_suffix(".part")
            draft.write_text(self._last.model_dump_json(), encoding="utf-8")
            draft.replace(self._file)
        except OSError as error:
            _log.error("%s: the master panel's check was not stored: %s", self._file, error)
        self.tick()

    def tick(self) -> None:
        """Bring the alarms up to date. They never block, or the master could not be run again."""
        with self._lock:
            last, part = self._last, self._settings.part
            if last and last.problem:
                self._alarms.set(
                    FAILED,
                    f"the master panel no longer measures true: {last.problem}",
                    "Clean the window and the master panel, check the encoder roller for wear, "
                    "and run it again. If it still fails, calibrate.",
                )
            else:
                self._alarms.clear(FAILED)
            interval = timedelta(hours=self._settings.interval_hours)
            if last and self._now() - last.at <= interval:
                self._alarms.clear(OVERDUE)
            else:
                since = f"since {last.at:%Y-%m-%d %H:%M} UTC" if last else "yet"
                self._alarms.set(
                    OVERDUE,
                    f"the calibration has not been checked {since}",
                    f"Run the master panel, {part}, through the line.",
                )

    def _load(self) -> _Check | None:
        try:
            check = _Check.model_validate_json(self._file.read_bytes())
        except (OSError, ValidationError):
            return None
        return check if check.calibration == self._calibration else None


def find_problem(result: Result, limits: MasterPanelSettings) -> str | None:
    """The first measurement of the master panel that is further off than the limits allow."""
    assert result.panel is not None
    for hole in result.holes:
        expected, measured = hole.expected, hole.measured
        if expected is None:
            continue
        if measured is None:
            return f"hole {hole.number} was not found"
        position_mm = hypot(measured.x_mm - expected.x_mm, measured.y_mm - expected.y_mm)
        if position_mm > limits.position_mm:
            return f"hole {hole.number} is {position_mm:.2f} mm off; limit {limits.position_mm:g}"
        if abs(measured.diameter_mm - expected.diameter_mm) > limits.diameter_mm:
            return (
                f"hole {hole.number} measures Ø{measured.diameter_mm:.2f} in place of "
                f"Ø{expected.diameter_mm:g}; limit {limits.diameter_mm:g}"
            )
    size_mm = max(map(abs, result.panel.size_error_mm))
    if size_mm > limits.size_mm:
        return f"its size is {size_mm:.2f} mm off; limit {limits.size_mm:g}"
    return None
