"""Shifts follow the wall clock, so the night shift is an hour longer or shorter twice a year."""

from datetime import UTC, datetime, timedelta

from inspector.records.entries import Shift
from inspector.records.settings import RecordsSettings


def shift_at(moment: datetime, settings: RecordsSettings) -> Shift:
    today = moment.astimezone(settings.time_zone).date()
    starts = [
        datetime.combine(today + timedelta(days), start, settings.time_zone).astimezone(UTC)
        for days in range(-2, 3)
        for start in settings.shift_starts
    ]
    return Shift(
        since=max(start for start in starts if start <= moment),
        until=min(start for start in starts if start > moment),
    )
