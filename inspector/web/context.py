"""What the routes work with."""

import logging
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request

from inspector.records.database import StorageError
from inspector.station.station import Station
from inspector.station.web_settings import WebSettings
from inspector.web.access import Access, Brake
from inspector.web.metrics import Metrics
from inspector.web.pacing import Pacing, Shared

_log = logging.getLogger(__name__)


class Context:
    def __init__(self, station: Station, settings: WebSettings, port: int) -> None:
        self.station = station
        self.settings = settings
        self.access = Access(settings.credentials, station.alarms, port)
        self.brake = Brake()
        self.metrics = Metrics(station)
        self.pacing = Pacing(lambda: station.judging)
        self.shared = Shared()
        self.model_changes = CapacityLimiter(1)

    async def audit(self, by: str, action: str, detail: str) -> None:
        """Store an entry. It is logged too, so a full disk neither hides nor forbids the act."""
        _log.info("audit: %r by %r: %r", action, by, detail)
        try:
            await to_thread.run_sync(self.station.records.audit.add, by, action, detail)
        except StorageError as error:
            _log.error("audit entry %r by %r (%r) is not stored: %s", action, by, detail, error)


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Web = Annotated[Context, Depends(_context)]
