"""The alarms that have been, as well as those that are."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from inspector.records.alarm_log import MAX_ALARMS, RecentAlarm
from inspector.web.api.common import Input
from inspector.web.context import Web

router = APIRouter(tags=["line"])


class Newest(Input):
    limit: int = Field(50, ge=1, le=MAX_ALARMS)


class RecentAlarms(BaseModel):
    alarms: list[RecentAlarm]


@router.get("/alarms/recent")
async def recent_alarms(web: Web, newest: Annotated[Newest, Query()]) -> RecentAlarms:
    """Active and ended alarms, newest first. It answers even while the records cannot be read."""
    return RecentAlarms(alarms=web.station.alarm_log.recent()[: newest.limit])
