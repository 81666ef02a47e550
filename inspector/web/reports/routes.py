"""The reports' addresses."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import HTMLResponse

from inspector.records.entries import Filter
from inspector.web.api.common import Input, Moment, PartName, Period, invalid, problems
from inspector.web.api.panels import NO_PANEL, LabelText, RecordId
from inspector.web.context import Context, Web
from inspector.web.reports.faults import FaultMap
from inspector.web.reports.production import gather
from inspector.web.reports.rendering import render

_HTML: dict[int | str, dict[str, Any]] = {200: {"content": {"text/html": {}}}}
_LONGEST_DAYS = 31

router = APIRouter(tags=["reports"], default_response_class=Response, responses=_HTML)


class OfShift(Input):
    at: Moment | None = None
    part: PartName | None = None


class OfOrder(Input):
    order: LabelText
    part: PartName | None = None


class OfPeriod(Period):
    since: Moment


@router.get("/panels/{id}", responses=problems(404))
async def report_panel(web: Web, record_id: RecordId) -> Response:
    """All that is known of one panel."""
    history = web.station.records.history

    def build() -> str:
        if not (panel := history.panel(record_id)):
            raise HTTPException(404, NO_PANEL)
        if faults := FaultMap.of_part(history, record_id, panel.result):
            faults.add(panel.result)
        return render(web, "panel.html", panel=panel, faults=faults)

    return HTMLResponse(await web.pacing.chore(build))


@router.get("/shift")
async def report_shift(web: Web, asked: Annotated[OfShift, Query()]) -> Response:
    """The shift that the time `at` lies in; by default the present one."""
    shift = web.station.records.shift(asked.at)
    neighbours = {"Earlier": shift.since - timedelta(seconds=1), "Later": shift.until}
    links = {name: at for name, at in neighbours.items() if at <= datetime.now(UTC)}
    return await _production(web, "Shift", Filter(shift.since, shift.until, asked.part), links)


@router.get("/order")
async def report_order(web: Web, asked: Annotated[OfOrder, Query()]) -> Response:
    """Every panel whose barcode names the order."""
    return await _production(web, "Order", Filter(order=asked.order, part=asked.part), {})


@router.get("/period")
async def report_period(web: Web, asked: Annotated[OfPeriod, Query()]) -> Response:
    """Up to 31 days; without `until`, up to now."""
    until = asked.until or max(datetime.now(UTC), asked.since)
    # The hour is for a month in which the clocks are set back.
    if until - asked.since > timedelta(days=_LONGEST_DAYS, hours=1):
        raise invalid("query", "since", f"a report covers at most {_LONGEST_DAYS} days")
    return await _production(web, "Period", Filter(asked.since, until, asked.part), {})


async def _production(
    web: Context, kind: str, where: Filter, other_shifts: dict[str, datetime]
) -> Response:
    report = await gather(web.station.records.history, where, web.pacing)
    facts = {"kind": kind, "where": where, "report": report, "other_shifts": other_shifts}
    return HTMLResponse(await web.pacing.chore(lambda: render(web, "production.html", **facts)))
