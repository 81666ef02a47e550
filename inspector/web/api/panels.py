"""Stored panels: lists, statistics, export, details, images and reviews."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import fields
from mimetypes import guess_type
from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, Field, StringConstraints, TypeAdapter

from inspector.acquisition.barcode import MAX_CODE_BYTES
from inspector.judgement.result import Verdict
from inspector.reasons import Cause
from inspector.records.entries import (
    DeliveryState,
    Filter,
    ImageKind,
    Mark,
    Page,
    Panel,
    Review,
    Statistics,
)
from inspector.records.history import History
from inspector.records.reviews import ReviewChangedError, UnknownPanelError, WrongMarkError
from inspector.web.api.common import OPERATOR, Input, Paging, Period, invalid, problems
from inspector.web.context import Web
from inspector.web.credentials import Account
from inspector.web.spreadsheet import csv_chunks

router = APIRouter(tags=["panels"])

RecordId = Annotated[int, Path(alias="id", ge=1)]
LabelText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_CODE_BYTES)
]
_PAGE = TypeAdapter(Page)
_PANEL = TypeAdapter(Panel)
NO_PANEL = "id: no such panel is stored."
_NO_IMAGE = "name: no such image is stored for this panel."


class Search(Period):
    verdict: Verdict | None = None
    cause: Cause | None = None
    mark: Mark | None = None
    delivery: DeliveryState | None = None
    search: LabelText | None = Field(
        None, description="A whole barcode, serial, order or part name, or the PLC's number."
    )
    order: LabelText | None = None

    @property
    def where(self) -> Filter:
        return Filter(**{field.name: getattr(self, field.name) for field in fields(Filter)})


class PagedSearch(Search, Paging):
    after: int | None = Field(
        None, ge=0, description="Only panels with a higher id and a settled delivery, oldest first."
    )


class Export(Search):
    separator: Literal[",", ";"] = Field(",", description="`;` where decimals have a comma.")


class Replacement(Input):
    replaces: AwareDatetime | Literal["none"] | None = Field(
        None, description="The `at` of the review that you read, or `none`. If it is another, 409."
    )


class Opinion(Replacement):
    mark: Mark
    note: str = Field("", max_length=1000)


@router.get("/panels", response_model=Page)
async def list_panels(web: Web, search: Annotated[PagedSearch, Query()]) -> Response:
    """Newest first. Pass `next_before` as `before` for the next page.

    To follow the line, pass the last id that you saw as `after`.
    """
    if search.after is not None and search.before is not None:
        raise invalid("query", "after", "give either `after` or `before`")

    def build() -> bytes:
        history, where, limit = web.station.records.history, search.where, search.limit
        if search.after is None:
            return _PAGE.dump_json(history.page(where, limit=limit, before=search.before))
        return _PAGE.dump_json(Page(history.after(search.after, where, limit=limit), None))

    return Response(await web.pacing.chore(build), media_type="application/json")


@router.get("/statistics")
def statistics(web: Web, period: Annotated[Period, Query()]) -> Statistics:
    """Counts, yield and the commonest causes."""
    return web.station.records.history.statistics(period.since, period.until, period.part)


@router.get("/panels.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def export_panels(web: Web, export: Annotated[Export, Query()]) -> Response:
    """Every matching panel, newest first, for a spreadsheet."""
    zone = web.station.config.records.time_zone
    chunks = csv_chunks(web.station.records.history, export.where, export.separator, zone)

    async def paced() -> AsyncIterator[bytes]:
        while chunk := await web.pacing.chore(lambda: next(chunks, b"")):
            yield chunk

    headers = {"Content-Disposition": 'attachment; filename="panels.csv"'}
    return StreamingResponse(paced(), headers=headers, media_type="text/csv")


@router.get("/panels/{id}", response_model=Panel, responses=problems(404))
async def show_panel(web: Web, record_id: RecordId) -> Response:
    """Every measurement, the review, and the images, which follow the verdict by a moment."""

    def build() -> bytes:
        panel = web.station.records.history.panel(record_id)
        return _PANEL.dump_json(panel) if panel else b""

    if not (body := await web.shared.get(("panel", record_id), build)):
        raise HTTPException(404, NO_PANEL)
    return Response(body, media_type="application/json")


@router.get(
    "/panels/{id}/images/{name}",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}, "image/png": {}}}, **problems(404)},
)
async def show_image(web: Web, record_id: RecordId, name: str) -> Response:
    """An image that the panel lists."""
    history = web.station.records.history
    headers = {"Cache-Control": "private, max-age=3600, immutable"}
    if name.startswith(ImageKind.SCAN):
        scan = await web.pacing.chore(lambda: _open_image(history, record_id, name))
        return StreamingResponse(_blocks(scan), headers=headers, media_type=guess_type(name)[0])

    def read() -> bytes:
        with _open_image(history, record_id, name) as file:
            return file.read()

    body = await web.shared.get(("image", record_id, name), read)
    return Response(body, headers=headers, media_type=guess_type(name)[0])


def _open_image(history: History, record_id: int, name: str) -> BinaryIO:
    if not (path := history.image_path(record_id, name)):
        raise HTTPException(404, _NO_IMAGE)
    try:
        return path.open("rb")
    except OSError as error:  # retention has just taken it
        raise HTTPException(404, _NO_IMAGE) from error


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while block := file.read(2**20):
            yield block


@router.put("/panels/{id}/review", responses=problems(404, 409))
def review_panel(
    web: Web, record_id: RecordId, opinion: Opinion, account: Annotated[Account, OPERATOR]
) -> Review:
    """Say whether the verdict was right. The verdict stays; the panel's images are kept."""
    try:
        return web.station.records.reviews.mark(
            record_id, opinion.mark, account.name, opinion.note, opinion.replaces
        )
    except ReviewChangedError as error:
        raise HTTPException(409, str(error)) from error
    except UnknownPanelError as error:
        raise HTTPException(404, NO_PANEL) from error
    except WrongMarkError as error:
        raise invalid("body", "mark", str(error)) from error


@router.delete(
    "/panels/{id}/review", status_code=204, dependencies=[OPERATOR], responses=problems(404, 409)
)
def withdraw_review(web: Web, record_id: RecordId, seen: Annotated[Replacement, Query()]) -> None:
    """Take a review back, if there is one."""
    try:
        web.station.records.reviews.withdraw(record_id, seen.replaces)
    except ReviewChangedError as error:
        raise HTTPException(409, str(error)) from error
    except UnknownPanelError as error:
        raise HTTPException(404, NO_PANEL) from error
