"""What the routes have in common: roles, refusals and the filter on time."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import HTTPException, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from inspector.web.credentials import Account, Role

MAX_PAGE = 1000
PartName = Annotated[str, Field(min_length=1, max_length=255)]

_BEARER = HTTPBearer(
    auto_error=False,
    description="A token from `inspector access add --token`. A session's cookie works too.",
)


class Problem(BaseModel):
    detail: str


class Input(BaseModel):
    """A misspelt field is refused: ignoring it would answer another question."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem} for status in statuses}


def invalid(place: str, field: str, message: str) -> RequestValidationError:
    return RequestValidationError([{"loc": (place, field), "msg": message, "type": "value_error"}])


def _needs(role: Role) -> Any:
    async def account_with_role(
        request: Request, _documented: Annotated[object, Security(_BEARER)]
    ) -> Account:
        account: Account | None = request.state.account
        if account is None:
            raise HTTPException(401, f"Sign in as {role}.", {"WWW-Authenticate": "Bearer"})
        if not account.role.covers(role):
            raise HTTPException(403, f"This needs the role {role}; yours is {account.role}.")
        return account

    return Security(account_with_role)


OPERATOR = _needs(Role.OPERATOR)
MAINTAINER = _needs(Role.MAINTAINER)


def _absolute(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise ValueError("the year must be from 1970 to 9998")
    return moment if moment.tzinfo else moment.astimezone()


Moment = Annotated[datetime, AfterValidator(_absolute)]


class Period(Input):
    since: Moment | None = Field(None, description="Without a zone, the station's local time.")
    until: Moment | None = Field(None, description="Exclusive.")
    part: PartName | None = None

    @field_validator("until")
    @classmethod
    def _ordered(cls, until: datetime | None, info: ValidationInfo) -> datetime | None:
        if until and (since := info.data.get("since")) and until < since:
            raise ValueError("lies before `since`")
        return until


class Paging(Input):
    limit: int = Field(50, ge=1, le=MAX_PAGE)
    before: int | None = Field(None, ge=1, description="Only entries with a smaller id.")
