from datetime import UTC, datetime, timedelta

import pytest

from inspector.alarms import Alarms
from inspector.judgement.result import Result
from inspector.reasons import Cause, Reason
from inspector.station.master_panel import FAILED, OVERDUE, MasterPanel, MasterPanelSettings
from tests.judgement.panels import HOLES, part, seen, verdict_on

MASTER = part(name="master")
TRUE = verdict_on(seen(MASTER), MASTER)


class Line:
    def __init__(self, folder):
        self.now, self.file = datetime(2026, 1, 1, tzinfo=UTC), folder / "master.json"
        self.restart()

    def restart(self, calibration="one"):
        self.alarms = Alarms()
        settings = MasterPanelSettings(part="master", interval_hours=24)
        self.master = MasterPanel(settings, self.file, calibration, self.alarms, lambda: self.now)

    def codes(self):
        return {alarm.code for alarm in self.alarms.active()}


def test_the_check_falls_due_and_only_the_master_panel_renews_it(tmp_path):
    line = Line(tmp_path)
    line.master.observe(verdict_on(seen(part()), part()))
    line.master.observe(Result.not_inspected(Reason(Cause.OVERLOAD, "late"), "master"))
    assert line.codes() == {OVERDUE}
    line.master.observe(TRUE)
    line.restart()
    assert line.codes() == set()
    line.now += timedelta(hours=25)
    line.master.tick()
    assert line.codes() == {OVERDUE}


@pytest.mark.parametrize(
    "panel",
    [
        part([(x * 1.001, y, d) for x, y, d in HOLES], length_mm=500.5),  # a worn encoder roller
        part([(x, y, d + 0.3) for x, y, d in HOLES]),
        part(width_mm=300.6),
    ],
)
def test_drift_that_production_tolerances_would_miss_raises_a_lasting_alarm(panel, tmp_path):
    result = verdict_on(seen(panel), MASTER)
    assert result.verdict == "pass"
    line = Line(tmp_path)
    line.master.observe(result)
    line.restart()
    assert line.codes() == {FAILED}
    line.master.observe(TRUE)
    assert line.codes() == set()


def test_a_new_calibration_or_a_damaged_file_needs_a_new_check(tmp_path):
    line = Line(tmp_path)
    line.master.observe(TRUE)
    line.restart(calibration="two")
    assert line.codes() == {OVERDUE}
    line.file.write_text("{")
    line.restart()
    assert line.codes() == {OVERDUE}


def test_the_master_is_named_in_any_letter_case_as_parts_are(tmp_path):
    line = Line(tmp_path)
    line.master.observe(TRUE.model_copy(update={"part": "MASTER"}))
    assert line.codes() == set()
