"""Signing in and out, and the audit log."""

from dataclasses import asdict, dataclass
from math import ceil
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from inspector.records.entries import AuditEntry
from inspector.web.api.common import MAINTAINER, Input, Paging, problems
from inspector.web.audit_words import in_words
from inspector.web.context import Context, Web
from inspector.web.credentials import MAX_NAME_LENGTH, MAX_PASSWORD_LENGTH, Account, Role
from inspector.web.guard import WRITES_OFF

router = APIRouter(tags=["access"])


class SignIn(Input):
    name: str = Field(max_length=MAX_NAME_LENGTH)
    password: str = Field(max_length=MAX_PASSWORD_LENGTH, description="Or the account's token.")


class Session(BaseModel):
    name: str | None
    role: Role | None
    has_accounts: bool
    reads_protected: bool


@dataclass(frozen=True, slots=True)
class WordedEntry(AuditEntry):
    summary: str
    """What was done, in plain words."""


class AuditLog(BaseModel):
    entries: list[WordedEntry]


def _session(web: Context, account: Account | None) -> Session:
    return Session(
        name=account.name if account else None,
        role=account.role if account else None,
        has_accounts=bool(web.access.credentials.accounts),
        reads_protected=web.settings.reads_protected,
    )


def _address(request: Request) -> str:
    return request.client.host if request.client else "an unknown address"


@router.get("/session")
async def show_session(web: Web, request: Request) -> Session:
    """Who is signed in, if anyone."""
    return _session(web, request.state.account)


@router.post("/session", responses=problems(429))
async def sign_in(web: Web, request: Request, response: Response, given: SignIn) -> Session:
    """Set the session's cookie."""
    credentials, address = web.access.credentials, _address(request)
    if not credentials.accounts:
        raise HTTPException(403, web.settings.lockout or WRITES_OFF)
    # An unknown name is not recorded: it is often a password typed into the wrong field.
    known = credentials.named(given.name)
    name = known.name if known else "(unknown)"
    if wait_s := ceil(web.brake.attempt(address, name)):
        message = f"Too many wrong passwords. Try again in {wait_s} s."
        raise HTTPException(429, message, {"Retry-After": str(wait_s)})
    account = await web.pacing.chore(lambda: credentials.by_password(given.name, given.password))
    await web.audit(name, "sign in" if account else "sign in refused", f"from {address}")
    if not account:
        raise HTTPException(401, "Wrong name or password.", {"WWW-Authenticate": "Bearer"})
    web.brake.forgive(address, name)
    web.access.close_session(request)
    key, lifetime_s = web.access.open_session(account, given.password)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(
        web.access.cookie, key, lifetime_s, secure=secure, httponly=True, samesite="strict"
    )
    return _session(web, account)


@router.delete("/session", status_code=204)
async def sign_out(web: Web, request: Request, response: Response) -> None:
    """End the session, if there is one."""
    web.access.close_session(request)
    response.delete_cookie(web.access.cookie)
    if account := request.state.account:
        await web.audit(account.name, "sign out", f"from {_address(request)}")


@router.get("/audit", dependencies=[MAINTAINER])
def audit_log(web: Web, paging: Annotated[Paging, Query()]) -> AuditLog:
    """Every write and sign-in, newest first."""
    entries = web.station.records.audit.page(limit=paging.limit, before=paging.before)
    return AuditLog(entries=[WordedEntry(**asdict(e), summary=in_words(e)) for e in entries])
