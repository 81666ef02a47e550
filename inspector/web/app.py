"""The page and the REST API as one application."""

import json
import logging
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Scope

from inspector.records.database import StorageError
from inspector.web.api import drift, health, line, models, panels, parts, recent_alarms, session
from inspector.web.api.common import problems
from inspector.web.context import Context
from inspector.web.guard import Guard
from inspector.web.metrics import VERSION
from inspector.web.reports import routes as reports

MAX_BODY_BYTES = 16 * 1024

_log = logging.getLogger(__name__)


class _PageFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Checked at each load, or an upgrade would leave old and new modules mixed.
        response.headers["Cache-Control"] = "no-cache"
        return response


def create_app(context: Context) -> ASGIApp:
    app = FastAPI(
        title="inspector",
        summary="Inline inspection of wooden furniture panels.",
        version=VERSION,
        # Both viewers load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        max_body_size=MAX_BODY_BYTES,
        generate_unique_id_function=lambda route: route.name,
        responses=problems(400, 401, 403, 413),
        exception_handlers={
            RequestValidationError: _name_the_fields,
            StorageError: _records_unavailable,
            ClientDisconnect: _upload_broken_off,
        },
    )
    app.state.context = context
    for subject in (line, recent_alarms, panels, parts, drift, models, session):
        app.include_router(subject.router, prefix="/api/v1", responses=problems(503))
    app.include_router(health.router)
    app.include_router(reports.router, prefix="/reports", responses=problems(503))
    app.mount("/reports/static", _PageFiles(packages=[("inspector.web.reports", "static")]))

    files = _PageFiles(directory=Path(__file__).with_name("page"))
    app.mount("/page", files)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    return Guard(app, context)


async def _name_the_fields(_request: Request, error: RequestValidationError) -> Response:
    # The input is not echoed: it may be a password, or a value that JSON cannot hold.
    detail = [{key: problem[key] for key in ("loc", "msg", "type")} for problem in error.errors()]
    return Response(json.dumps({"detail": detail[:20]}), 422, media_type="application/json")


async def _records_unavailable(_request: Request, error: StorageError) -> Response:
    _log.error("a request found the records unavailable: %s", error)
    return JSONResponse({"detail": "The records are unavailable; see the alarms."}, 503)


async def _upload_broken_off(_request: Request, _error: ClientDisconnect) -> Response:
    return JSONResponse({"detail": "The body is incomplete."}, 400)
