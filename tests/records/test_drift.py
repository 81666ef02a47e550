from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest

from inspector.alarms import Alarms
from inspector.reasons import Cause
from inspector.records.database import Database
from inspector.records.drift.charts import Charts
from inspector.records.drift.monitor import LAPSE_PANELS, DriftMonitor
from inspector.records.entries import Quantity
from inspector.records.rows import Row, unzip_result
from tests.records.panels import codes, drilled, grooved, released_records, result, wait_until

X, DIAMETER = 0, 2


class Line:
    """A drilling machine with constant biases and noise, and the monitor behind it."""

    def __init__(self, database, seed=0, holes=4, sigma_mm=0.04):
        self.database, self.sigma_mm = database, sigma_mm
        self.rng = np.random.default_rng(seed)
        # The last row is the pattern's.
        self.bias_mm = self.rng.uniform(-0.1, 0.1, (holes + 1, 3))
        self.charts = Charts(database)
        self.restart()

    def restart(self):
        self.alarms = Alarms()
        self.monitor = DriftMonitor(self.database, self.alarms)
        self.monitor.announce()

    def judge(self, judged):
        with self.database.write(durable=False) as db:
            Row.of(judged).insert(db, datetime.now(UTC))
        assert self.monitor.advance()
        return judged

    def panel(self, error_mm=0.0, at=(0, X), part="side"):
        errors = self.bias_mm + self.rng.normal(0, self.sigma_mm, self.bias_mm.shape)
        errors[at] += error_mm
        return self.judge(drilled(errors[:-1], errors[-1, :2], part))

    def stays_quiet(self, panels, *fault, **options):
        for _ in range(panels):
            self.panel(*fault, **options)
            assert not self.alarms.active()

    def drifts(self, at, rate_mm=0.005, parts=("side",)):
        """Up to the first reject; returns for how many panels before it a warning has stood."""
        lead = 0
        for n in range(1, 10_000):
            if self.panel(n * rate_mm, at, parts[n % len(parts)]).reasons:
                break
            lead = lead + 1 if self.alarms.active() else 0
        return lead


@pytest.fixture
def database(folder):
    with closing(Database(folder)) as database:
        yield database


@pytest.mark.parametrize(
    ("at", "sigma_mm", "history", "code", "words"),
    [
        ((2, X), 0.02, 0, "drift.position", "position of hole 3, Ø5, on side"),
        ((2, 1), 0.08, 100, "drift.position", "position of hole 3, Ø5, on side"),
        ((1, DIAMETER), 0.05, 30, "drift.diameter", "diameter of hole 2, Ø8, on side"),
        ((-1, X), 0.05, 30, "drift.pattern", "hole pattern of side"),
    ],
)
def test_drift_is_warned_of_20_panels_ahead(database, at, sigma_mm, history, code, words):
    line = Line(database, sigma_mm=sigma_mm)
    line.stays_quiet(history)
    assert line.drifts(at) >= 20
    (alarm,) = line.alarms.active()
    assert (alarm.code, alarm.blocking) == (code, False)
    assert words in alarm.message


def test_a_wearing_drill_is_seen_across_parts_that_each_come_once(database):
    line = Line(database)
    parts = [f"part {n}" for n in range(200)]
    assert line.drifts((slice(1, 4, 2), DIAMETER), -0.005, parts) >= 20
    assert "Ø8 drill" in line.alarms.active()[0].message


def test_a_warning_survives_restarts_ends_with_the_repair_and_can_come_again(database):
    line = Line(database)
    for n in range(60):
        line.panel(n * 0.005)
        line.restart()
    assert codes(line.alarms) == {"drift.position"}
    for _ in range(5):
        line.panel()
    line.restart()
    line.stays_quiet(40)
    assert line.drifts((0, X)) >= 20


def test_a_warning_lapses_when_its_part_is_no_longer_made(database):
    line = Line(database)
    line.drifts((0, X))
    for _ in range(LAPSE_PANELS):
        assert line.alarms.active()
        line.judge(result(part="other"))
    assert not line.alarms.active()


def test_gross_faults_are_not_drift(database):
    line = Line(database, sigma_mm=0.02)
    for error_mm, at in [(5, (0, X)), (0.35, (1, X)), (3, (slice(4), DIAMETER)), (32, (-1, X))]:
        line.stays_quiet(15)
        line.stays_quiet(1, error_mm, at)
    line.stays_quiet(3, 4.0)
    line.judge(result(Cause.MISSING_HOLE))
    line.stays_quiet(40)


def test_a_harmless_jump_is_not_drift_but_one_to_the_limit_is_warned_of(database):
    line = Line(database, sigma_mm=0.03)
    line.bias_mm[:] = 0
    line.stays_quiet(40)
    line.stays_quiet(60, 0.2, (slice(4), DIAMETER))
    for _ in range(25):
        line.panel(0.47, (slice(4), DIAMETER))
    assert codes(line.alarms) == {"drift.diameter"}


def test_a_jump_does_not_hide_the_next_drift(database):
    line = Line(database, sigma_mm=0.03)
    line.bias_mm[0, X] = -0.2
    line.stays_quiet(100)
    line.bias_mm[0, X] = 0.05
    line.stays_quiet(50)
    assert line.drifts((0, X)) >= 20


@pytest.mark.parametrize(
    ("panels", "holes", "sigma_mm", "seed"),
    [
        (550, 6, 0.08, 0),
        *(
            pytest.param(2000, holes, sigma_mm, seed, marks=pytest.mark.slow)
            for seed, (holes, sigma_mm) in enumerate([(4, 0.02), (20, 0.05), (60, 0.08)])
        ),
    ],
)
def test_a_stable_process_gets_no_warning(database, panels, holes, sigma_mm, seed):
    line = Line(database, seed, holes, sigma_mm)
    line.stays_quiet(panels)
    assert line.charts.chart(Quantity.PATTERN, "side").ids == list(range(panels - 499, panels + 1))


def test_charts_give_the_process_s_own_figures(database):
    line = Line(database, sigma_mm=0.05)
    line.bias_mm[:] = 0.12, 0.16, -0.05
    for n in range(200):
        line.panel(9.0 if n == 50 else 0.0)
    position = line.charts.chart(Quantity.POSITION, "side", hole=1)
    assert max(position.deviations_mm[0]) > 9
    assert position.capability.mean_mm == pytest.approx((0.12, 0.16), abs=0.01)
    assert position.capability.chart_cpk == pytest.approx((0.5 - 0.2) / 0.15, rel=0.15)
    diameter = line.charts.chart(Quantity.DIAMETER, "side", hole=1).capability
    assert diameter.chart_cpk == pytest.approx((0.5 - 0.05) / 0.15, rel=0.15)
    assert len(line.charts.capabilities("side")) == 2 * 4 + 1
    assert [drill.feature.diameter_mm for drill in line.charts.capabilities(None)] == [5, 8]
    assert line.charts.chart(Quantity.DIAMETER, diameter_mm=8).capability.panels == 200
    assert line.charts.chart(Quantity.POSITION, "side", hole=99) is None


@pytest.mark.parametrize("failing", [1, 5, 25])
def test_cpk_shows_a_hole_that_fails_now_however_long_it_was_good(database, failing):
    line = Line(database, holes=1, sigma_mm=0.02)
    line.bias_mm[:] = 0
    for n in range(100 + failing):
        line.panel(0.6 if n >= 100 else 0.0)
    hole = line.charts.chart(Quantity.POSITION, "side", hole=1).capability
    assert (hole.outside, hole.chart_cpk > 3, hole.cpk < 1.4) == (failing, True, True)


def test_a_changed_drawing_starts_a_new_chart(database):
    line = Line(database)
    line.drifts((0, X))
    line.judge(drilled(np.zeros((3, 3))))
    assert not line.alarms.active()
    assert {(c.panels, c.cpk) for c in line.charts.capabilities("side")} == {(1, None)}


def test_the_running_records_raise_the_alarm(open_records, alarms):
    records = open_records()
    for n in range(40):
        records.add(drilled([[0.005 * n, 0, 0]]))
    wait_until(lambda: codes(alarms) == {"drift.position"})
    assert "drifts 0.005 mm a panel" in records.charts.warnings()[0].message


@pytest.mark.parametrize(
    ("key", "code", "words"),
    [
        ("contour_mm", "drift.contour", "The contour of side"),
        ("offset_mm", "drift.area_position", "The position of area 2 on side"),
        ("oversize_mm", "drift.area_width", "The width of area 2 on side"),
    ],
)
def test_a_drifting_contour_or_groove_is_named_while_panels_still_pass(database, key, code, words):
    line = Line(database)
    for n in range(130):
        errors = dict(zip(("contour_mm", "offset_mm", "oversize_mm"), (0.3, 0, 0), strict=True))
        errors = {name: mm + line.rng.normal(0, 0.05) for name, mm in errors.items()}
        errors[key] += max(n - 80, 0) * 0.02
        line.judge(grooved(**errors))
        assert n > 80 or not line.alarms.active()
    (alarm,) = line.alarms.active()
    assert alarm.code == code
    assert words in alarm.message


def test_a_missing_groove_restarts_no_chart(database):
    line = Line(database)
    for offset_mm in (0.1, None, 0.3):
        line.judge(grooved(offset_mm=offset_mm))
    groove = line.charts.chart(Quantity.AREA_POSITION, "side", area=2)
    assert (groove.ids, groove.deviations_mm) == ([1, 3], [[0, 0], [0.1, 0.3]])
    assert line.charts.chart(Quantity.CONTOUR, "side").deviations_mm == [[0.2] * 3]
    assert line.charts.parts() == ["side"]


def test_the_charts_of_the_first_release_go_on(tmp_path):
    released_records(tmp_path / "old")
    with closing(Database(tmp_path / "old")) as database:
        line = Line(database)
        while line.monitor.advance():
            pass
        with database.read() as db:
            (first,) = db.execute("SELECT zipped_json FROM results WHERE id = 1").fetchone()
        line.judge(unzip_result(first))
        assert line.charts.chart(Quantity.POSITION, "side", hole=1).ids == [1, 2, 4]
