from contextlib import contextmanager

from inspector.alarms import Alarms


def test_an_event_that_recurs_during_its_acknowledgement_stays(monkeypatch):
    alarms = Alarms()
    alarms.report("records.lost", "One record is lost.", "See to it.")

    @contextmanager
    def overtaken():
        yield
        monkeypatch.undo()
        alarms.report("records.lost", "Another is lost.", "See to it.")

    # Another thread gets the lock as soon as the acknowledgement lets go of it.
    monkeypatch.setattr(alarms, "_lock", overtaken())
    alarms.acknowledge("records.lost")
    assert [(a.message, a.acknowledged) for a in alarms.active()] == [("Another is lost.", False)]
