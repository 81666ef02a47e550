from inspector.alarms import Alarms
from inspector.judgement.result import Result, Verdict
from inspector.reasons import Cause, Reason
from inspector.station.stop_line import StopLine

GOOD, MISSING, SIZE = (), (Cause.MISSING_HOLE,), (Cause.WRONG_SIZE,)


def raised_after(stop_line, *panels):
    for causes in panels:
        reasons = tuple(Reason(cause, str(cause)) for cause in causes)
        stop_line.count(Result(verdict=Verdict.FAIL if causes else Verdict.PASS, reasons=reasons))
    return stop_line.is_raised()


def test_only_an_unbroken_run_of_one_cause_counts():
    assert not raised_after(StopLine(3, Alarms()), MISSING, MISSING, GOOD, MISSING, MISSING)
    assert not raised_after(StopLine(3, Alarms()), MISSING, SIZE, MISSING, SIZE)
    assert not raised_after(StopLine(3, Alarms()), MISSING * 3)
    assert not raised_after(StopLine(0, Alarms()), *[MISSING] * 9)
    assert raised_after(StopLine(3, Alarms()), MISSING, SIZE + MISSING, MISSING)


def test_acknowledging_the_alarm_starts_the_count_again():
    alarms = Alarms()
    stop_line = StopLine(2, alarms)
    assert raised_after(stop_line, MISSING, MISSING)
    assert alarms.acknowledge("line.stop")
    assert not raised_after(stop_line, MISSING)
    assert alarms.active() == []
    assert raised_after(stop_line, MISSING)


def test_a_good_panel_still_on_the_belt_does_not_restart_the_line():
    alarms = Alarms()
    stop_line = StopLine(2, alarms)
    assert raised_after(stop_line, MISSING, MISSING, GOOD)
    stop_line.reset()
    assert not stop_line.is_raised()
    assert alarms.active() == []
