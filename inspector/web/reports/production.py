"""What the report on a shift or an order says, gathered in steps that give way to the line."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

from inspector.judgement.result import Verdict
from inspector.reasons import Cause
from inspector.records.entries import Breakdown, Filter, PanelSummary, Statistics
from inspector.records.history import History
from inspector.web.pacing import Pacing
from inspector.web.reports.faults import FaultMap

MAPPED_PANELS = 2000
_MAPS = 6
_PARTS = 40
_REJECTS = 50
_STEP = 20

_Maps = dict[tuple[str | None, str | None], FaultMap]


@dataclass(frozen=True, slots=True)
class Bar:
    cause: Cause
    panels: int
    length: float
    """Of the longest bar's."""
    cumulative: float
    """The share of all causes that this one and those above it make up."""


@dataclass(frozen=True, slots=True)
class Production:
    counts: Breakdown
    pareto: list[Bar]
    parts: list[tuple[str | None, Statistics]]
    maps: list[FaultMap]
    maps_left_out: int
    rejects: list[PanelSummary]


async def gather(history: History, where: Filter, pacing: Pacing) -> Production:
    counts = await pacing.chore(lambda: history.breakdown(where))
    rejects = await pacing.chore(lambda: history.rejects(where, limit=_REJECTS))
    failures = replace(where, verdict=Verdict.FAIL)
    failed = (await pacing.chore(lambda: history.page(failures, limit=MAPPED_PANELS))).panels
    maps: _Maps = {}
    for start in range(0, len(failed), _STEP):
        await pacing.chore(partial(_map_faults, history, failed[start : start + _STEP], maps))
    worst = sorted((m for m in maps.values() if m.places), key=lambda m: -m.panels)
    parts = sorted(counts.by_part.items(), key=lambda p: (p[1].passed - p[1].total, -p[1].total))
    return Production(
        counts, _pareto(counts.overall), parts[:_PARTS], worst[:_MAPS], len(worst[_MAPS:]), rejects
    )


def _pareto(statistics: Statistics) -> list[Bar]:
    panels = [count.panels for count in statistics.causes]
    return [
        Bar(count.cause, count.panels, count.panels / panels[0], so_far / sum(panels))
        for count, so_far in zip(statistics.causes, accumulate(panels), strict=True)
    ]


def _map_faults(history: History, panels: list[PanelSummary], maps: _Maps) -> None:
    for summary in panels:
        if not (panel := history.panel(summary.id)):
            continue  # Retention has just taken it.
        key = panel.result.part, panel.result.versions.get("template")
        if faults := maps.get(key) or FaultMap.of_part(history, summary.id, panel.result):
            maps[key] = faults
            faults.add(panel.result)
