"""The part library. Names go in the query, as they may hold any character."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel

from inspector.errors import NotInspectableError
from inspector.parts.drawing import draw_svg
from inspector.parts.template import Material, Template
from inspector.web.api.common import Input, PartName, problems
from inspector.web.context import Context, Web

router = APIRouter(tags=["parts"])


class PartSummary(BaseModel):
    name: str
    length_mm: float
    width_mm: float
    thickness_mm: float | None
    material: Material | None
    holes: int


class PartList(BaseModel):
    parts: list[PartSummary]
    errors: dict[str, str]
    """Why a part cannot be used, by its name."""


class PartNames(BaseModel):
    names: list[str]


class Named(Input):
    name: PartName


def _template(web: Context, name: str) -> Template:
    try:
        return web.station.library.snapshot().get(name)
    except NotInspectableError as error:
        raise HTTPException(404, f"name: {error}") from error


@router.get("/parts")
async def list_parts(web: Web) -> PartList:
    """The usable parts by name, and the import errors."""
    catalogue = web.station.library.snapshot()

    def summarise() -> PartList:
        parts = [
            PartSummary(
                name=part.name,
                length_mm=part.length_mm,
                width_mm=part.width_mm,
                thickness_mm=part.thickness_mm,
                material=part.material,
                holes=len(part.holes),
            )
            for part in sorted(catalogue.templates.values(), key=lambda part: part.name.casefold())
        ]
        return PartList(parts=parts, errors=dict(catalogue.errors))

    return await web.pacing.chore(summarise)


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
async def show_drawing(web: Web, named: Annotated[Named, Query()]) -> Response:
    """The part as a drawing."""
    template = _template(web, named.name)
    return Response(await web.pacing.chore(lambda: draw_svg(template)), media_type="image/svg+xml")
