import pytest

from inspector.alarms import Alarms
from inspector.records.settings import RecordsSettings
from inspector.records.store import Records


@pytest.fixture
def alarms():
    return Alarms()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data ?#ü"


@pytest.fixture
def open_records(folder, alarms):
    opened = []

    def open_records(folder=folder, *, start=True, **settings):
        opened.append(Records(folder, RecordsSettings(**{"min_free_gb": 0.001} | settings), alarms))
        if start:
            opened[-1].start()
        return opened[-1]

    yield open_records
    for records in opened:
        records.close()
