import sqlite3
from contextlib import closing

import pytest

from inspector.reasons import Cause
from inspector.records.database import FILE_NAME
from inspector.records.entries import DeliveryState
from tests.records.panels import result, wait_until


def deliveries(records):
    return [panel.delivery for panel in records.history.stream()][::-1]


def test_yield_counts_only_the_passes_that_opened_the_gate(open_records, folder):
    records = open_records()
    for judged, delivery in [
        (result(), DeliveryState.TAKEN),
        (result(), DeliveryState.MISSED),
        (result(Cause.WRONG_SIZE), DeliveryState.MISSED),
        (result(Cause.WRONG_SIZE), DeliveryState.TAKEN),
    ]:
        records.settle(records.add(judged, bypassed=delivery == "taken"), delivery)
    wait_until(lambda: deliveries(records) == ["taken", "missed", "missed", "taken"])
    for part in (None, "side"):
        figures = records.history.statistics(part=part)
        assert (figures.passed, figures.missed, figures.failed, figures.bypassed) == (1, 1, 2, 2)
        assert figures.yield_percent == 25

    records.close()
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        with pytest.raises(sqlite3.IntegrityError, match="never changes"):
            db.execute("UPDATE panels SET delivery = 'taken' WHERE id = 2")
        db.execute("DELETE FROM panels")
        assert db.execute("SELECT * FROM tallies").fetchall() == []
        assert db.execute("SELECT * FROM terms").fetchall() == []


def test_a_follower_gets_no_panel_until_those_before_it_are_settled(open_records):
    records = open_records()
    first, second, third = (records.add(result(), observing=n == 2) for n in range(3))
    records.settle(first, DeliveryState.TAKEN)
    wait_until(lambda: deliveries(records) == ["taken", "pending", "observed"])
    assert [panel.id for panel in records.history.after(0)] == [first]
    records.settle(second, DeliveryState.MISSED)
    wait_until(lambda: [panel.id for panel in records.history.after(first)] == [second, third])


def test_what_was_pending_when_the_station_died_was_missed(open_records):
    with closing(open_records()) as records:
        records.add(result())
    records = open_records(start=False)
    records.add(result())
    records.start()
    wait_until(lambda: deliveries(records) == ["missed", "pending"])
