import shutil
from contextlib import closing, contextmanager

from inspector.alarms import Alarms
from inspector.records.alarm_log import MAX_ALARMS, MAX_OF_ONE_CODE, AlarmLog
from tests.plc.wiring import until


@contextmanager
def logged(folder):
    with closing(AlarmLog(folder)) as log:
        log.start()
        yield Alarms(log.note), log


def flash(alarms, code, message="It came and went"):
    alarms.set(code, message, "See to it.")
    alarms.clear(code)


def test_the_briefest_alarm_outlasts_a_restart(tmp_path):
    with logged(tmp_path) as (alarms, _):
        flash(alarms, "camera.removed", "The file b\udce4d.mpr")
        flash(alarms, "plc.silent")
    newer, older = AlarmLog(tmp_path).recent()
    assert (newer.code, older.code) == ("plc.silent", "camera.removed")
    assert (older.message, older.remedy) == ("The file b\\udce4d.mpr", "See to it.")
    assert older.since <= older.until <= newer.since
    assert not older.interrupted


def test_an_alarm_that_is_set_again_stays_one_entry(tmp_path):
    with logged(tmp_path) as (alarms, log):
        alarms.set("disk.low", "2 GB", "Free some.")
        alarms.set("disk.low", "1 GB", "Free some.", blocking=True)
        alarms.acknowledge("disk.low")
        [alarm] = log.recent()
    assert (alarm.message, alarm.blocking, alarm.until) == ("2 GB", True, None)


def test_an_alarm_that_was_active_at_a_kill_ends_at_the_last_sign_of_life(tmp_path):
    with logged(tmp_path / "running") as (alarms, _):
        alarms.set("camera.removed", "Gone", "Plug it in.")
        until((tmp_path / "running" / "alarms.json").exists)
        shutil.copy(tmp_path / "running" / "alarms.json", tmp_path)
    with logged(tmp_path) as (alarms, log):
        alarms.set("camera.removed", "Still gone", "Plug it in.")
        again, killed = log.recent()
    assert killed.interrupted
    assert killed.since <= killed.until <= again.since
    assert again.until is None


def test_the_list_is_bounded_and_keeps_what_is_active_or_rare(tmp_path):
    with logged(tmp_path) as (alarms, log):
        alarms.set("disk.low", "Low", "Free some.")
        flash(alarms, "plc.silent")
        for _ in range(MAX_ALARMS):
            flash(alarms, "camera.removed")
        assert len(log.recent()) == MAX_OF_ONE_CODE + 2
        for number in range(MAX_ALARMS):
            flash(alarms, f"test.{number}")
        assert len(log.recent()) == MAX_ALARMS
        assert log.recent()[-1].code == "disk.low"


def test_neither_a_damaged_file_nor_an_unwritable_one_hides_an_alarm(tmp_path):
    (tmp_path / "alarms.json").write_bytes(b"\0" * 100)
    (tmp_path / "alarms.json.new").mkdir()
    with logged(tmp_path) as (alarms, log):
        flash(alarms, "records.unwritable")
    assert [alarm.code for alarm in log.recent()] == ["records.unwritable"]
