import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from inspector.errors import UnusableError
from inspector.records.settings import RecordsSettings
from inspector.records.shifts import shift_at
from inspector.settings import validate

CASES = [
    ("2026-01-15T05:00Z", "2026-01-15T05:00Z", 8),
    ("2026-01-15T04:59Z", "2026-01-14T21:00Z", 8),
    ("2026-07-15T12:30Z", "2026-07-15T12:00Z", 8),
    ("2026-03-29T02:00Z", "2026-03-28T21:00Z", 7),
    ("2026-10-25T01:30Z", "2026-10-24T20:00Z", 9),
]


@pytest.fixture(params=["configured", "the computer's"])
def in_berlin(request):
    with pytest.MonkeyPatch.context() as patch:
        configured = request.param == "configured"
        patch.setenv("TZ", "Asia/Kolkata" if configured else "Europe/Berlin")
        time.tzset()
        yield RecordsSettings(time_zone="Europe/Berlin" if configured else None)
    time.tzset()


@pytest.mark.parametrize(("moment", "since", "hours"), CASES)
def test_shifts_follow_the_wall_clock(in_berlin, moment, since, hours):
    shift = shift_at(datetime.fromisoformat(moment), in_berlin)
    assert shift.since == datetime.fromisoformat(since)
    assert shift.until - shift.since == timedelta(hours=hours)


def test_shift_times_may_be_typed_in_any_order_and_without_a_leading_zero():
    settings = RecordsSettings(shift_starts=["18:30", "6:30"], time_zone="UTC")
    shift = shift_at(datetime.fromisoformat("2026-01-15T07:00Z"), settings)
    assert (f"{shift.since:%H:%M}", f"{shift.until:%H:%M}") == ("06:30", "18:30")


@pytest.mark.parametrize(
    "typed",
    [
        {"shift_starts": [6, 14]},
        {"shift_starts": ["6"]},
        {"shift_starts": ["06:00+01:00"]},
        {"shift_starts": []},
        {"time_zone": "Berlin"},
        {"time_zone": "Europe"},
    ],
)
def test_unclear_shift_settings_are_refused_by_name(typed):
    with pytest.raises(UnusableError, match=next(iter(typed))):
        validate(RecordsSettings, typed, Path("station.toml"))
