"""Who is asking: tokens, sign-in sessions, and the brake on guessed passwords."""

import logging
import secrets
import time
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

from starlette.requests import HTTPConnection

from inspector.alarms import Alarms
from inspector.errors import UnusableError
from inspector.web.credentials import Account, Credentials, Role

SESSION_S = 12 * 3600
SCREEN_S = 400 * 24 * 3600  # the longest that browsers keep a cookie
_MAX_REMEMBERED = 1000
_FREE_TRIES = 5
_MAX_WAIT_S = 60.0

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Session:
    account: Account
    ends_at: float


class Access:
    """Follows the credentials file, so that a removed account is out with its next request.

    Used only on the server's event loop.
    """

    def __init__(self, path: Path | None, alarms: Alarms, port: int) -> None:
        self._path = path
        self._alarms = alarms
        self._stamp = self._file_stamp()
        self._credentials = Credentials.load(path) if path else Credentials()
        self._sessions: OrderedDict[str, _Session] = OrderedDict()
        # Cookies ignore ports, and one machine may serve several stations.
        self.cookie = f"inspector_session_{port}"

    @property
    def credentials(self) -> Credentials:
        if self._path and (stamp := self._file_stamp()) != self._stamp:
            self._stamp = stamp
            try:
                self._credentials = Credentials.load(self._path)
                self._alarms.clear("web.credentials")
            except UnusableError:
                # The error may quote the file, which is not for everyone who sees alarms.
                _log.exception("the credentials cannot be read")
                self._credentials = Credentials()
                self._alarms.set(
                    "web.credentials",
                    "Nobody can sign in: the credentials file cannot be read.",
                    "Run `inspector access list --file FILE` to see what is wrong with it.",
                )
        return self._credentials

    def identify(self, request: HTTPConnection) -> Account | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.credentials.by_token(token.strip())
        if not (key := request.cookies.get(self.cookie)):
            return None
        if session := self._sessions.get(key):
            current = session.account in self.credentials.accounts
            return session.account if current and time.monotonic() < session.ends_at else None
        screen = self.credentials.by_token(key)
        return screen if screen and _is_screen(screen) else None

    def open_session(self, account: Account, secret: str) -> tuple[str, int]:
        """The cookie's value and its lifetime in seconds."""
        if _is_screen(account):
            return secret, SCREEN_S
        key = secrets.token_urlsafe(32)
        self._sessions[key] = _Session(account, time.monotonic() + SESSION_S)
        if len(self._sessions) > _MAX_REMEMBERED:
            self._sessions.popitem(last=False)
        return key, SESSION_S

    def close_session(self, request: HTTPConnection) -> None:
        self._sessions.pop(request.cookies.get(self.cookie, ""), None)

    def _file_stamp(self) -> tuple[int, int, int] | None:
        try:
            stat = self._path.stat() if self._path else None
        except OSError:
            return None
        return stat and (stat.st_ino, stat.st_ctime_ns, stat.st_size)


def _is_screen(account: Account) -> bool:
    """A wall screen has no keyboard: its read-only token is its cookie and outlives restarts."""
    return account.uses_token and account.role is Role.VIEWER


class Brake:
    """After a few wrong passwords for a name, one address waits twice as long for each next try.

    The count is by name too, or signing in as oneself would buy more guesses at another's.
    """

    def __init__(self) -> None:
        self._tries: OrderedDict[tuple[str, str], tuple[int, float]] = OrderedDict()

    def attempt(self, address: str, name: str) -> float:
        """Count a try and return 0, or return the seconds left to wait."""
        key, now = (address, name), time.monotonic()
        tries, next_at = self._tries.get(key, (0, now))
        if now < next_at:
            return next_at - now
        beyond = tries + 1 - _FREE_TRIES
        wait_s = 0.0 if beyond < 0 else min(2.0 ** min(beyond + 1, 10), _MAX_WAIT_S)
        self._tries[key] = (tries + 1, now + wait_s)
        self._tries.move_to_end(key)
        if len(self._tries) > _MAX_REMEMBERED:
            self._tries.popitem(last=False)
        return 0.0

    def forgive(self, address: str, name: str) -> None:
        self._tries.pop((address, name), None)
