"""Swapping a network for a newly trained one, and going back."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from anyio import open_file, to_thread
from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from inspector.errors import UnusableError
from inspector.station.station import Station
from inspector.station.status import ModelTask
from inspector.web.api.common import MAINTAINER, Input, invalid, problems
from inspector.web.context import Web

router = APIRouter(tags=["models"], dependencies=[MAINTAINER])

MAX_MODEL_BYTES = 256 * 2**20
_ONNX_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class Models(BaseModel):
    versions: dict[str, str]
    can_roll_back: bool


class Undo(Input):
    task: ModelTask | None = Field(None, description="Without one: whichever was swapped last.")
    version: str | None = Field(
        None, max_length=200, description="The model to take out. If another is in use, 409."
    )


def _models(station: Station) -> Models:
    status = station.status()
    return Models(versions=status.model_versions, can_roll_back=status.can_roll_back)


@router.post("/models/rollback", responses=problems(409))
async def roll_back_model(web: Web, request: Request, undo: Annotated[Undo, Query()]) -> Models:
    """Undo the last swap, between two panels."""
    try:
        task = await to_thread.run_sync(
            web.station.roll_back_model, undo.task, undo.version, limiter=web.model_changes
        )
    except UnusableError as error:
        raise HTTPException(409, str(error)) from error
    request.state.audited_as = f"the {task} model to {_models(web.station).versions.get(task)}"
    return _models(web.station)


@router.put(
    "/models/{task}",
    max_body_size=MAX_MODEL_BYTES,
    openapi_extra={"requestBody": {"required": True, "content": _ONNX_FILE}},
    responses=problems(507),
)
async def swap_model(web: Web, request: Request, task: ModelTask) -> Models:
    """Check and warm up the ONNX file in the body, then swap it in between two panels."""
    request.state.audited_as = "an incomplete upload"
    try:
        with TemporaryDirectory() as folder:
            path = Path(folder, f"{task}.onnx")
            request.state.audited_as = f"a file with SHA-256 {await _receive(request, path)}"
            await to_thread.run_sync(web.station.swap_model, task, path, limiter=web.model_changes)
    except UnusableError as error:
        raise invalid("body", "model", str(error).replace(f"{folder}/", "")) from error
    except OSError as error:
        raise HTTPException(507, f"The model cannot be stored: {error.strerror}.") from error
    return _models(web.station)


async def _receive(request: Request, path: Path) -> str:
    digest = hashlib.sha256()
    async with await open_file(path, "wb") as file:
        async for block in request.stream():
            digest.update(block)
            await file.write(block)
    return digest.hexdigest()
