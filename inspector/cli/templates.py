"""`inspector templates`: looking at, converting and checking templates and drilling programs."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from inspector.parts.part_file import PartFile
    from inspector.parts.settings import PartSettings

app = typer.Typer()
templates = typer.Typer(
    help="Show, import and check templates and drilling programs.", no_args_is_help=True
)
app.add_typer(templates, name="templates")


class Units(StrEnum):
    MM = "mm"
    INCH = "inch"


Paths = Annotated[list[Path], typer.Argument(help="Files, or folders of them.")]
Config = Annotated[
    Path | None, typer.Option(help="Take rules and import profiles from this file's parts table.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object for each file.")]
Length = Annotated[float | None, typer.Option(help="The panel's length, for a CSV hole list.")]
Width = Annotated[float | None, typer.Option(help="The panel's width, for a CSV hole list.")]
UnitsOption = Annotated[Units | None, typer.Option(help="The units of a DXF or CSV file.")]


@templates.command()
def show(
    files: Annotated[list[Path], typer.Argument(help="Templates or drilling programs.")],
    svg: Annotated[Path | None, typer.Option(help="Write a drawing of the part here.")] = None,
    config: Config = None,
    length_mm: Length = None,
    width_mm: Width = None,
    units: UnitsOption = None,
    as_json: AsJson = False,
) -> None:
    """Print a part as the station reads it."""
    from inspector.parts import report
    from inspector.parts.files import read_part_file, save_drawing

    if svg and len(files) > 1:
        raise typer.BadParameter("--svg draws one part; name one file")
    settings = _settings(config, length_mm=length_mm, width_mm=width_mm, units=units)

    def read(path: Path) -> "PartFile":
        file = read_part_file(path, settings)
        if svg:
            save_drawing(file.templates[0], svg)
        return file

    _report(files, read, as_json, more=lambda file: report.details(file.templates[0]))


@templates.command("import")
def import_(
    paths: Paths,
    output: Annotated[Path, typer.Option(help="The folder for the templates and drawings.")],
    other_face: Annotated[
        Path | None, typer.Option(help="The program that drills the part turned end over end.")
    ] = None,
    replace: Annotated[bool, typer.Option(help="Overwrite templates that exist.")] = False,
    config: Config = None,
    length_mm: Length = None,
    width_mm: Width = None,
    units: UnitsOption = None,
    as_json: AsJson = False,
) -> None:
    """Convert drilling programs to TOML templates, each with a drawing."""
    from inspector.parts.conversion import Converter

    files = _files_in(paths)
    if other_face and len(files) != 1:
        raise typer.BadParameter("--other-face belongs to one part; name one file")
    settings = _settings(config, length_mm=length_mm, width_mm=width_mm, units=units)
    converter = Converter(output, settings, overwrite=replace)
    _report(files, lambda path: converter.convert(path, other_face), as_json)


@templates.command()
def check(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders; else the config's library.")
    ] = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Report on every file, and on parts that share a name. Exits with 2 if any is unusable."""
    from inspector.errors import UnusableError
    from inspector.parts.catalogue import Catalogue, Entry
    from inspector.parts.files import read_part_file

    settings = _settings(config)
    paths = paths or ([settings.library] if settings.library else [])
    if not paths:
        raise typer.BadParameter("name files or folders, or a --config with a parts library")
    files = _files_in(paths)
    read: dict[Path, PartFile | UnusableError] = {}
    entries = []
    for path in files:
        try:
            read[path] = file = read_part_file(path, settings)
            entries.append(Entry(str(path), file.templates))
        except UnusableError as error:
            read[path] = error
    clashes = {name.casefold(): message for name, message in Catalogue(entries).errors.items()}

    def verdict(path: Path) -> "PartFile":
        if isinstance(file := read[path], UnusableError):
            raise file
        for part in file.templates:
            if clash := clashes.get(part.name.casefold()):
                raise UnusableError(clash)
        return file

    _report(files, verdict, as_json)


def _settings(config: Path | None, **overrides: object) -> "PartSettings":
    from inspector.parts.settings import Profile, load_part_settings
    from inspector.settings import validate

    settings = load_part_settings(config)
    given = {key: value for key, value in overrides.items() if value is not None}
    if not given:
        return settings
    fallback = validate(Profile, given, Path("the command line"))
    profiles = (*(profile.model_copy(update=given) for profile in settings.profiles), fallback)
    return settings.model_copy(update={"profiles": profiles})


def _files_in(paths: list[Path]) -> list[Path]:
    from inspector.errors import UnusableError
    from inspector.parts.files import why_not_read
    from inspector.parts.folder import list_files
    from inspector.parts.part_file import printable

    def mention(other: str) -> None:
        typer.echo(printable(f"{other}: left out: {why_not_read(other)}"), err=True)

    files = []
    for path in paths:
        found = sorted(map(Path, list_files(path, on_other=mention))) if path.is_dir() else [path]
        if not found:
            raise UnusableError(f"{path}: holds no template and no drilling program")
        files += found
    return files


def _report(
    files: Iterable[Path],
    read: Callable[[Path], "PartFile"],
    as_json: bool,
    more: Callable[["PartFile"], str] | None = None,
) -> None:
    """A file that is refused does not stop the others."""
    from inspector.errors import UnusableError
    from inspector.parts import report
    from inspector.parts.part_file import printable

    is_refused = False
    for path in files:
        try:
            file = read(path)
        except UnusableError as error:
            is_refused = True
            typer.echo(printable(str(error)), err=True)
            if as_json:
                typer.echo(report.refusal_as_json(path, str(error)))
            continue
        typer.echo(report.as_json(path, file) if as_json else report.summary(path, file))
        if more and not as_json:
            typer.echo(more(file))
    if is_refused:
        raise typer.Exit(2)
