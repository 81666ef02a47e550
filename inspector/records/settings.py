"""What is kept, for how long, and when shifts begin."""

from datetime import time
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from inspector.settings import Settings

GB = 1_000_000_000

Days = Annotated[int, Field(ge=1, le=36_500)]
Gigabytes = Annotated[float, Field(gt=0, le=1e6)]


class RecordsSettings(Settings):
    results_days: Days = 730
    """Days of production are counted, so a standstill or a wrong clock deletes nothing."""
    results_gb: Gigabytes = 50
    images_days: Days = 90
    images_gb: Gigabytes = 50
    thumbnails_gb: Gigabytes = 30
    """Every panel keeps a small preview for `images_days`, at no cost to the rejects' images."""
    recent_images_gb: Gigabytes = 20
    """The newest panels keep a whole scan, since any pass may turn out to be an escape."""
    recent_scans: bool = True
    """Without them, the newest panels keep a preview only, which writes far less to the disk."""
    sample_passes: int = Field(default=100, ge=0)
    """One pass in this many is archived like a reject; 0 for none."""
    lossless_scans: Literal["none", "rejects", "all"] = "none"
    min_free_gb: Gigabytes = 1
    """Disk space that images give up to results."""
    shift_starts: tuple[time, ...] = Field(default=(time(6), time(14), time(22)), min_length=1)
    time_zone: ZoneInfo | None = None
    """Of the shifts; by default the computer's."""

    @property
    def total_gb(self) -> float:
        return self.results_gb + self.images_gb + self.thumbnails_gb + self.recent_images_gb

    @field_validator("shift_starts", mode="before")
    @classmethod
    def _clock_times(cls, starts: object) -> object:
        if not isinstance(starts, list | tuple):
            return starts
        # A bare 6 would otherwise be read as six seconds after midnight.
        if any(isinstance(start, int | float) for start in starts):
            raise ValueError('give times of day, such as ["06:00", "14:00"]')
        return [s.zfill(5) if isinstance(s, str) else s for s in starts]

    @field_validator("shift_starts")
    @classmethod
    def _local_times(cls, starts: tuple[time, ...]) -> tuple[time, ...]:
        if any(start.tzinfo for start in starts):
            raise ValueError("give local times without an offset, and set time_zone")
        return starts
