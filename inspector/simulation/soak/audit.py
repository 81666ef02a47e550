"""Holds what the PLC saw against the simulator's truth and the station's records."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from inspector.judgement.result import Result
from inspector.plc.registers import VerdictCode
from inspector.records.database import Reader
from inspector.records.history import History
from inspector.simulation.conveyor import Outcome
from inspector.simulation.plc import Taken
from inspector.simulation.soak.plan import Plan

MAX_GROWTH_MB = 20


@dataclass
class Log:
    """What the PLC's process saw."""

    outcomes: list[Outcome] = field(default_factory=list)
    taken: list[Taken] = field(default_factory=list)
    kills: int = 0
    crashes: int = 0
    restart_s: list[float] = field(default_factory=list)
    recovery_s: list[float] = field(default_factory=list)
    resident_mb: list[float] = field(default_factory=list)
    """Of the station's last life, once it has settled."""


@dataclass(frozen=True)
class Audit:
    facts: dict[str, float]
    violations: dict[str, int]
    """Each must be 0."""
    growth_mb: float

    @property
    def failures(self) -> list[str]:
        failures = [f"{count} {name}" for name, count in self.violations.items() if count]
        if self.growth_mb >= MAX_GROWTH_MB:
            failures.append(f"memory grew by {self.growth_mb:.0f} MB")
        if not self.facts["good panels passed"]:
            failures.append("no panel passed, which proves nothing; raise --pace-s")
        return failures

    def table(self) -> str:
        rows = self.facts | self.violations | {"memory growth, MB": self.growth_mb}
        return "\n".join(f"{round(value, 1):>8,}  {name}" for name, value in rows.items())


def audit(plan: Plan, log: Log, folder: Path) -> Audit:
    history = History(Reader.of_existing(folder))
    missing = misplaced = 0
    for taken in log.taken:
        stored = history.panel(taken.report.record_id)
        if stored is None or stored.result.verdict.name != taken.report.verdict.name:
            missing += 1
        elif not _is_about_its_panel(taken, stored.result, plan):
            misplaced += 1

    gate = Counter((outcome.deserves_pass, outcome.passed) for outcome in log.outcomes)
    records = [taken.report.record_id for taken in log.taken]
    panels = [taken.panel for taken in log.taken if taken.panel is not None]
    steps = plan.steps
    facts = {
        "panels": len(log.outcomes),
        "camera and trigger faults": sum(bool(s.fault or s.ticket.trigger_fault) for s in steps),
        "PLC faults": sum(bool(step.plc_fault) for step in steps),
        "SIGKILLs": log.kills,
        "results acknowledged": len(records),
        "good panels passed": gate[True, True],
        "good panels rejected, in outages or in doubt": gate[True, False],
        "faulty or spoiled panels rejected": gate[False, False],
        "longest time to ready after a start, s": max(log.restart_s, default=0.0),
        "longest time to ready after a device returned, s": max(log.recovery_s, default=0.0),
    }
    violations = {
        "faulty or uninspected panels passed": gate[False, True],
        "verdicts on the wrong panel": misplaced,
        "acknowledged results missing from the records": missing,
        "verdicts delivered twice": sum(len(ids) - len(set(ids)) for ids in (records, panels)),
        "crashes": log.crashes,
    }
    growth_mb = log.resident_mb[-1] - log.resident_mb[0] if log.resident_mb else 0.0
    return Audit(facts, violations, growth_mb)


def _is_about_its_panel(taken: Taken, result: Result, plan: Plan) -> bool:
    if taken.report.verdict is VerdictCode.NOT_INSPECTED or taken.panel is None:
        return True  # It says nothing of any panel, or came when its panel had gone.
    if not isinstance(taken.panel, int):
        return False
    mark_mm = plan.steps[taken.panel].ticket.sample.made.holes[0].diameter_mm
    marks = [hole.measured for hole in result.holes if hole.number == 1 and hole.measured]
    return all(abs(mark.diameter_mm - mark_mm) < 0.5 for mark in marks)
