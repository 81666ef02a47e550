"""The part library. Names go in the query, as they may hold any character."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from inspector.errors import NotInspectableError
from inspector.parts.drawing import draw_svg
from inspector.parts.files import why_not_read
from inspector.parts.part_file import printable
from inspector.parts.template import Material, Template
from inspector.web.api.common import Input, PartName, problems
from inspector.web.context import Context, Web

router = APIRouter(tags=["parts"])

_PARTS_PER_STEP = 250


class PartSummary(BaseModel):
    name: str
    length_mm: float
    width_mm: float
    thickness_mm: float | None
    material: Material | None
    holes: int
    version: str
    problem: str | None
    """Why this station cannot judge the part, although its file could be read."""
    warnings: tuple[str, ...]
    """What the importer had to assume or leave out."""


class PartList(BaseModel):
    parts: list[PartSummary]
    errors: dict[str, str]
    """Why a part cannot be used, by its name."""
    other_files: dict[str, str]
    """Why a file in the library is not read at all, by its path."""


class PartNames(BaseModel):
    names: list[str]


class Named(Input):
    name: PartName


class Versioned(Named):
    version: str | None = Field(
        None, max_length=64, description="Only keeps a browser from showing an earlier drawing."
    )


def _template(web: Context, name: str) -> Template:
    try:
        return web.station.library.snapshot().get(name)
    except NotInspectableError as error:
        raise HTTPException(404, f"name: {error}") from error


@router.get("/parts")
async def list_parts(web: Web) -> PartList:
    """The parts by name, the import errors, and the files that are not read."""
    library = web.station.library
    catalogue = library.snapshot()
    templates = sorted(catalogue.templates.values(), key=lambda part: part.name.casefold())

    def summarise(start: int) -> list[PartSummary]:
        return [
            PartSummary(
                name=part.name,
                length_mm=part.length_mm,
                width_mm=part.width_mm,
                thickness_mm=part.thickness_mm,
                material=part.material,
                holes=len(part.holes),
                version=part.version,
                problem=web.station.problem_with(part),
                warnings=catalogue.warnings.get(part.name, ()),
            )
            for part in templates[start : start + _PARTS_PER_STEP]
        ]

    parts: list[PartSummary] = []
    for start in range(0, len(templates), _PARTS_PER_STEP):
        parts += await web.pacing.chore(partial(summarise, start))
    others = await web.pacing.chore(
        lambda: {printable(path): why_not_read(path) for path in sorted(library.other_files)}
    )
    return PartList(parts=parts, errors=dict(catalogue.errors), other_files=others)


@router.get("/parts/inspected")
def inspected_parts(web: Web) -> PartNames:
    """Every part that has a stored panel, whether or not it is still in the library."""
    return PartNames(names=web.station.records.history.parts())


@router.get("/parts/template", responses=problems(404))
def show_template(web: Web, named: Annotated[Named, Query()]) -> Template:
    """The part as the station reads it, rules applied."""
    return _template(web, named.name)


@router.get(
    "/parts/drawing",
    response_class=Response,
    responses={200: {"content": {"image/svg+xml": {}}}, **problems(404)},
)
async def show_drawing(web: Web, named: Annotated[Versioned, Query()]) -> Response:
    """The part as a drawing."""
    template = _template(web, named.name)
    return Response(await web.pacing.chore(lambda: draw_svg(template)), media_type="image/svg+xml")
