import pytest

from inspector.alarms import Alarms
from inspector.judgement.result import Circle, HoleResult, HoleStatus, Result, Verdict
from inspector.plc.registers import Report, VerdictCode
from inspector.records.settings import RecordsSettings
from inspector.records.store import Records
from inspector.simulation.plc import Taken
from inspector.simulation.soak.audit import Log, audit
from inspector.simulation.soak.plan import MARKS_MM, make_plan
from inspector.simulation.soak.run import run_soak


def test_a_short_soak(tmp_path):
    result = run_soak(tmp_path, panels=80, kills=1, seed=3, pace_s=0.1)
    assert (result.facts["panels"], result.facts["SIGKILLs"]) == (80, 1)
    assert not any(result.violations.values())
    assert result.facts["results acknowledged"] > 0


@pytest.mark.parametrize(
    ("takes", "violation"),
    [
        ([(0, 1)], None),
        ([(1, 1)], "verdicts on the wrong panel"),
        ([(0, 2)], "acknowledged results missing from the records"),
        ([(0, 1), (0, 1)], "verdicts delivered twice"),
    ],
)
def test_the_audit_notices(tmp_path, takes, violation):
    mark = Circle(x_mm=25, y_mm=25, diameter_mm=MARKS_MM[0])
    hole = HoleResult(status=HoleStatus.OK, number=1, expected=mark, measured=mark)
    records = Records(tmp_path, RecordsSettings(), Alarms())
    records.add(Result(verdict=Verdict.PASS, holes=(hole,)))
    records.close()
    taken = [Taken(1, Report(VerdictCode.PASS, 0, 1, record), panel, 0) for panel, record in takes]

    found = audit(make_plan(2, 0, 0, 0.1), Log(taken=taken), tmp_path).violations
    assert [name for name, count in found.items() if count] == ([violation] if violation else [])
