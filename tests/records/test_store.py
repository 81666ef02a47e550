import math
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from inspector.errors import UnusableError
from inspector.reasons import Cause
from inspector.records.database import FILE_NAME, Database, Reader, StorageError
from inspector.records.entries import Filter
from inspector.records.history import History
from inspector.records.schema import MIGRATIONS
from tests.records.panels import codes, drilled, released_records, result, wait_until


def sql(folder, statement):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db, db:
        return db.execute(statement).fetchall()


def test_a_result_reads_back_whole_after_a_restart(open_records):
    judged = drilled([[0.7, 0, 0], [0.01, 0.02, 0.03]], part="Tür'; --")
    records = open_records()
    record_id = records.add(judged, panel_id=7, code="=A1", observing=True)
    records.close()
    panel = open_records().history.panel(record_id)
    assert panel.result == judged
    summary = panel.summary
    assert (summary.part, summary.panel_id, summary.code) == ("Tür'; --", 7, "=A1")
    assert (summary.causes, summary.observing) == ((Cause.MISPLACED_HOLE,), True)


def test_odd_values_are_stored_rather_than_stopping_the_line(open_records):
    records = open_records()
    odd = result(part="t\udcfcr", timings_ms={"holes": math.nan})
    record_id = records.add(odd, code="\udcff\0")
    assert math.isnan(records.history.panel(record_id).result.timings_ms["holes"])
    assert records.history.page(Filter(part="t\udcfcr")).panels[0].id == record_id


def test_every_id_that_was_returned_survives_a_kill(folder):
    program = (
        "import sys, pathlib; from inspector.records.store import *\n"
        "records = Records(pathlib.Path(sys.argv[1]), RecordsSettings(), Alarms())\n"
        "records.start()\n"
        "while True: print(records.add(Result(verdict='pass')), flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", program, folder], stdout=subprocess.PIPE) as child:
        returned = [int(child.stdout.readline()) for _ in range(20)]
        child.kill()
        returned += map(int, child.stdout)
    with closing(Reader.of_existing(folder)) as reader:
        assert set(returned) <= {panel.id for panel in History(reader).stream()}


def test_a_verdict_cannot_be_changed_and_an_id_is_not_reused(open_records, folder):
    records = open_records(start=False)
    first = records.add(result(Cause.MISSING_HOLE))
    with pytest.raises(sqlite3.IntegrityError, match="never changes"):
        sql(folder, "UPDATE panels SET verdict = 'pass'")
    records.close()
    sql(folder, "DELETE FROM panels")
    assert open_records().add(result()) == first + 1


def test_an_open_reader_does_not_hold_up_a_result(open_records, folder):
    records = open_records()
    records.add(result())
    with closing(Reader(folder)) as reader, reader.read() as db:
        assert db.execute("SELECT count(*) FROM panels").fetchone() == (1,)
        assert records.add(result()) == 2


def test_a_disk_that_refuses_writes_stops_the_line_until_it_recovers(open_records, alarms):
    records = open_records()
    first = records.add(result())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64_000, limits[1]))
    try:
        with pytest.raises(StorageError):
            records.add(result())
        assert [alarm.code for alarm in alarms.active() if alarm.blocking] == ["records.unwritable"]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    wait_until(lambda: "records.unwritable" not in codes(alarms))
    assert records.add(result()) == first + 1


def test_the_released_records_are_upgraded_whole(folder, open_records):
    released_records(folder)
    with closing(Reader(folder)) as reader:
        assert History(reader).evidence(2) is None
        assert History(reader).panel(2).summary.serial is None
    records = open_records()
    assert sql(folder, "PRAGMA user_version") == [(len(MIGRATIONS),)]
    panels = records.history.after(0)
    assert [(p.id, p.verdict, p.panel_id, p.observing, p.mark) for p in panels] == [
        (1, "pass", 7, False, None),
        (2, "fail", 8, False, "right"),
        (3, "not_inspected", None, True, None),
    ]
    assert {(p.delivery, p.bypassed) for p in panels} == {("unknown", False)}
    assert records.history.panel(2).result == drilled([[0, 0, 0.6]])
    assert {(p.barcode, p.serial, p.order) for p in panels} == {(None, None, None)}
    for text, found in {"8": [2], "SIDE": [p.id for p in panels if p.part == "side"]}.items():
        assert [p.id for p in records.history.after(0, Filter(search=text))] == found
    assert records.history.evidence(2) is None
    assert [entry.action for entry in records.audit.page()] == ["select part"]
    assert records.charts.parts() == ["side"]
    assert records.history.statistics().yield_percent == pytest.approx(100 / 3)
    assert records.add(result()) == 4


def test_a_failed_upgrade_changes_nothing(folder):
    Database(folder, MIGRATIONS[:1]).close()
    with pytest.raises(UnusableError):
        Database(folder, [*MIGRATIONS, "not SQL;"])
    assert sql(folder, "PRAGMA user_version") == [(1,)]
    assert not sql(folder, "SELECT * FROM sqlite_master WHERE name = 'tracks'")


@pytest.mark.parametrize("opener", [Database, Reader.of_existing])
def test_foreign_files_are_refused_and_left_alone(opener, folder):
    path = folder / FILE_NAME
    Database(folder, [*MIGRATIONS, "CREATE TABLE future (x);"]).close()
    with pytest.raises(UnusableError, match="newer inspector"):
        opener(folder)
    path.unlink()
    sql(folder, "CREATE TABLE recipes (name)")
    with pytest.raises(UnusableError, match="another program"):
        opener(folder)
    path.write_text("not a database" * 100)
    with pytest.raises(UnusableError, match="not a database"):
        opener(folder)
    assert path.read_text() == "not a database" * 100


def test_the_audit_log_pages_from_the_newest(open_records):
    audit = open_records().audit
    for part in "abc":
        audit.add("ann", "select part", part)
    newest = audit.page(limit=2)
    assert [(e.by, e.action, e.detail) for e in newest] == [("ann", "select part", p) for p in "cb"]
    assert [entry.detail for entry in audit.page(before=newest[-1].id)] == ["a"]
