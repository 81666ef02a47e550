"""Asking a running station about the devices that it holds."""

import json
import ssl
from collections.abc import Iterator
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection

from inspector.alarms import Alarm
from inspector.commissioning.checks import Check, Status
from inspector.station.status import Health, StationStatus
from inspector.station.web_settings import WebSettings

_TIMEOUT_S = 5
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_SEE_PAGE = "The operator's page gives the remedy."


class _Report(StationStatus):
    alarms: list[Alarm]


def ask_station(web: WebSettings) -> list[Check]:
    try:
        status, body = _get(web, "/api/v1/status")
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            vitals = json.loads(_get(web, "/health/ready")[1])
            return [_readiness(vitals["state"], vitals["causes"])]
        return list(_checks(_Report.model_validate_json(body)))
    except (OSError, HTTPException, ValueError, KeyError) as error:
        return [
            Check(
                "station",
                Status.FAILED,
                f"A station holds the data folder, but {web.host} port {web.port} gives no "
                f"status: {str(error).partition(chr(10))[0]}",
                "Restart it if [web] has changed, or stop it to let the doctor try the devices.",
            )
        ]


def _checks(report: _Report) -> Iterator[Check]:
    yield _readiness(report.state, list(report.causes))
    for name, component in report.components.items():
        if component.health is Health.OK and name not in ("templates", "disk"):
            yield Check(name, Status.OK, component.detail)
    for alarm in report.alarms:
        status = Status.FAILED if alarm.blocking else Status.WARNING
        yield Check(alarm.code.partition(".")[0], status, alarm.message, alarm.remedy)


def _readiness(state: str, causes: list[str]) -> Check:
    if causes:
        return Check("station", Status.FAILED, f"Not ready: {'; '.join(causes)}", _SEE_PAGE)
    return Check("station", Status.OK, f"Running and {state}; its devices were left alone")


def _get(web: WebSettings, path: str) -> tuple[int, bytes]:
    host = _LOOPBACK.get(web.host, web.host)
    connection = HTTPConnection(host, web.port, timeout=_TIMEOUT_S)
    if web.certificate:
        # Trusts the station's own certificate alone, whoever signed it and whatever it names.
        trust = ssl.create_default_context(cafile=web.certificate)
        trust.check_hostname = False
        trust.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
        connection = HTTPSConnection(host, web.port, timeout=_TIMEOUT_S, context=trust)
    with closing(connection):
        connection.request("GET", path)
        reply = connection.getresponse()
        return reply.status, reply.read()
