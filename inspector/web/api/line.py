"""The line as it is now: status, alarms and the selected part."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import AwareDatetime, BaseModel, Field

from inspector.alarms import Alarm, RaisedAgainError
from inspector.errors import UnusableError
from inspector.records.alarm_log import RecentAlarm
from inspector.records.database import StorageError
from inspector.records.entries import PanelSummary, Shift, Statistics, Usage
from inspector.records.store import Records
from inspector.station.status import StationStatus
from inspector.web.api.common import OPERATOR, Input, PartName, invalid, problems
from inspector.web.context import Context, Web
from inspector.web.metrics import VERSION

router = APIRouter(tags=["line"])

_RECENT_PANELS = 24


class Status(StationStatus):
    name: str
    version: str
    alarms: list[Alarm]
    library_revision: int
    """Rises with each change to the part library, from 0 at a start."""
    disk: Usage | None
    """None while the records cannot be read."""


class AlarmList(BaseModel):
    alarms: list[Alarm]


class Production(BaseModel):
    shift: Shift
    statistics: Statistics
    recent: list[PanelSummary]
    last_reject: PanelSummary | None


class Overview(BaseModel):
    at: datetime
    status: Status
    last_ended_alarm: RecentAlarm | None
    production: Production | None
    """None while the records cannot be read, which must not hide the alarm that says so."""


class Seen(Input):
    raised_at: AwareDatetime | None = Field(
        None, description="The alarm's, as it was seen. If it has been raised again since, 409."
    )


class Selection(Input):
    part: PartName | None
    """None ends the selection."""


def _status(web: Context) -> Status:
    station, disk = web.station, None
    with suppress(StorageError, OSError):
        disk = station.records.usage()
    return Status(
        **dict(station.status()),
        name=web.settings.name,
        version=VERSION,
        alarms=station.alarms.active(),
        library_revision=station.library.revision,
        disk=disk,
    )


def _last_ended(alarms: list[RecentAlarm]) -> RecentAlarm | None:
    ended = {alarm.until: alarm for alarm in alarms if alarm.until}
    return ended[max(ended)] if ended else None


def _production(records: Records) -> Production:
    history, shift = records.history, records.shift()
    return Production(
        shift=shift,
        statistics=history.statistics(shift.since, shift.until),
        recent=history.page(limit=_RECENT_PANELS).panels,
        last_reject=next(iter(history.rejects(limit=1)), None),
    )


@router.get("/status")
def status(web: Web) -> Status:
    """The state, each component's health, the inference provider and the active alarms."""
    return _status(web)


@router.get("/overview", response_model=Overview)
async def overview(web: Web) -> Response:
    """All that the status page shows. It is built once for all who ask within 0.4 s."""

    def build() -> bytes:
        production = None
        with suppress(StorageError):
            production = _production(web.station.records)
        now = Overview(
            at=datetime.now(UTC),
            status=_status(web),
            last_ended_alarm=_last_ended(web.station.alarm_log.recent()),
            production=production,
        )
        return now.model_dump_json().encode()

    return Response(await web.shared.get("overview", build), media_type="application/json")


@router.get("/alarms")
async def alarms(web: Web) -> AlarmList:
    """The active alarms, most urgent first."""
    return AlarmList(alarms=web.station.alarms.active())


@router.post(
    "/alarms/{code}/acknowledgement",
    status_code=204,
    dependencies=[OPERATOR],
    responses=problems(404, 409),
)
async def acknowledge_alarm(
    web: Web, request: Request, code: str, seen: Annotated[Seen, Query()]
) -> None:
    """Mark an alarm as seen. Acknowledging `line.stop` also lets the line run again."""
    try:
        alarm = web.station.alarms.acknowledge(code, seen.raised_at)
    except RaisedAgainError as error:
        raise HTTPException(409, "It has happened again. Read the alarm once more.") from error
    if not alarm:
        raise HTTPException(404, "code: no such alarm is active.")
    request.state.audited_as = alarm.message


@router.put("/selected-part", dependencies=[OPERATOR])
def select_part(web: Web, selection: Selection) -> Selection:
    """Choose the part of panels that come without a code. The choice survives a restart."""
    try:
        web.station.select_part(selection.part)
    except UnusableError as error:
        raise invalid("body", "part", str(error)) from error
    return Selection(part=web.station.status().selected_part)
