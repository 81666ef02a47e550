"""The door in front of every route. It refuses by default, so a new route cannot forget to."""

import socket
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inspector.web.context import Context

SESSION_PATH = "/api/v1/session"
WRITES_OFF = "Writes are off: no account is configured. Make one with `inspector access add`."
_SIGN_IN = "Sign in, or send a token as `Authorization: Bearer TOKEN`."
_READS = frozenset({"GET", "HEAD", "OPTIONS"})
_MAX_AUDITED_BYTES = 8192


class Guard:
    """Checks host, origin and credential before a byte of the body is read, and audits writes."""

    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app = app
        self._context = context
        machine = socket.gethostname().lower()
        own_names = {"localhost", machine, f"{machine}.local", context.settings.host.lower()}
        self._names = frozenset({*own_names, *context.settings.allowed_hosts})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._context.pacing.give_way()
        request = HTTPConnection(scope)
        request.state.account = self._context.access.identify(request)
        if refusal := self._refusal(request):
            await refusal(scope, receive, send)
        elif scope["method"] in _READS or scope["path"] == SESSION_PATH:
            await self._app(scope, receive, send)
        else:
            await self._write(request, receive, send)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        path, writes = request.scope["path"], request.scope["method"] not in _READS
        if not _is_own_host(request.headers.get("host", "localhost"), self._names):
            return _refuse(403, "Host: not a name of this station. Add it to web.allowed_hosts.")
        if writes and _is_cross_site(request):
            return _refuse(403, "Origin: another site's page may not write to the station.")
        if request.state.account or path == SESSION_PATH:
            return None
        if writes and not self._context.access.credentials.accounts:
            return _refuse(403, WRITES_OFF)
        if writes or (self._context.settings.reads_protected and not _is_public(path)):
            return _refuse(401, self._context.settings.lockout or _SIGN_IN)
        return None

    async def _write(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        scope, body = request.scope, bytearray()

        async def receive_and_copy() -> Message:
            message = await receive()
            body.extend(message.get("body", b"")[: _MAX_AUDITED_BYTES - len(body)])
            return message

        async def audit_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._context.shared.clear()
                what = getattr(request.state, "audited_as", body.decode(errors="replace"))
                await self._context.audit(
                    request.state.account.name,
                    f"{scope['method']} {scope['path']:.200}",
                    f"{message['status']} {what}".strip(),
                )
            await send(message)

        await self._app(scope, receive_and_copy, audit_and_send)


def _refuse(status: int, detail: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail}, status, headers)


def _is_public(path: str) -> bool:
    """The page's own files hold no data, and a supervisor has no credential."""
    return path == "/" or path.startswith(("/page/", "/health/"))


@lru_cache(maxsize=64)
def _is_own_host(header: str, names: frozenset[str]) -> bool:
    """DNS rebinding needs a name that the attacker owns, so every plain address is safe."""
    try:
        host = (urlsplit(f"//{header}").hostname or "").removesuffix(".")
        return host in names or bool(ip_address(host))
    except ValueError:
        return False


def _is_cross_site(request: HTTPConnection) -> bool:
    """Browsers send Sec-Fetch-Site over HTTPS and to loopback, and Origin with every write."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
