"""The commands that set a station up, and find out what ails it."""

import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from inspector.cli.options import AsJson
from inspector.errors import UnusableError

if TYPE_CHECKING:
    from inspector.acquisition.camera_settings import CameraSettings
    from inspector.station.config import Config

app = typer.Typer()

_LOWEST_PRIORITY = 19

ConfigFile = Annotated[Path, typer.Option("--config", help="The station's config file.")]
ExposureUs = Annotated[float | None, typer.Option(help="In place of camera.exposure_us.")]


@app.command()
def doctor(config: ConfigFile, as_json: AsJson = False) -> None:
    """Check config, parts, models, GPU, camera, PLC and disk. Safe beside a running station."""
    os.nice(_LOWEST_PRIORITY)  # Reading a large library must not delay a running station.

    from rich.console import Console

    from inspector.commissioning.checks import Status
    from inspector.commissioning.display import draw_check
    from inspector.commissioning.doctor import examine

    console, failed = Console(), set()
    for check in examine(config):
        if as_json:
            print(json.dumps(asdict(check)), flush=True)
        else:
            console.print(draw_check(check))
        if check.status is Status.FAILED:
            failed.add(check.subject)
    if failed:
        raise typer.Exit(2 if "config" in failed else 1)


@app.command()
def profile(
    config: ConfigFile,
    exposure_us: ExposureUs = None,
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after so many.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the camera's line live, with focus and saturation, until Ctrl+C."""
    from rich.live import Live

    from inspector.commissioning.display import draw_profile
    from inspector.commissioning.free_run import watch

    with (
        _camera(config, exposure_us) as (_, settings),
        closing(watch(settings)) as views,
        suppress(KeyboardInterrupt),
    ):
        if as_json:
            for line, _inputs in islice(views, frames):
                zones = [asdict(zone) for zone in line.zones]
                print(json.dumps({"saturated": line.saturated, "zones": zones}), flush=True)
            return
        with Live(auto_refresh=False) as screen:
            for line, inputs in islice(views, frames):
                footer = f"{settings.exposure_us:g} µs, {inputs}\n"
                screen.update(draw_profile(line, screen.console.width, footer), refresh=True)


@app.command()
def flat_field(config: ConfigFile, exposure_us: ExposureUs = None) -> None:
    """Store a correction for uneven light in the camera, from a capped lens and a white strip."""
    from inspector.commissioning.flat_field import set_up_flat_field

    def ask(step: str) -> None:
        typer.confirm(f"{step} Ready?", default=True, abort=True)

    with _camera(config, exposure_us) as (_, settings):
        correction = set_up_flat_field(settings, ask)
    print(
        f"The darkest column had {correction.before.evenness:.0%} of the brightest, "
        f"and now has {correction.after.evenness:.0%}."
    )
    if not settings.flat_field:
        print(f"To use the correction, set flat_field = true under [camera] in {config}.")


@app.command()
def capture(
    folder: Annotated[Path, typer.Argument(help="Scans are numbered on; none is overwritten.")],
    config: ConfigFile,
    panels: Annotated[int, typer.Option(min=1, help="Stop after so many.")] = 1,
    exposure_us: ExposureUs = None,
) -> None:
    """Save the scans of passing panels, for calibrating and teaching."""
    from inspector.commissioning.capture import capture_scans

    logging.getLogger("inspector.alarms").addHandler(logging.NullHandler())  # `tell` has them

    def tell(news: str) -> None:
        print(news, file=sys.stderr)

    with (
        _camera(config, exposure_us) as (station, settings),
        closing(capture_scans(settings, station.geometry.load().scale, folder, tell)) as scans,
    ):
        for scan in islice(scans, panels):
            print(f"{scan.path}: {scan.width_px} x {scan.rows} px", flush=True)


@contextmanager
def _camera(path: Path, exposure_us: float | None) -> Iterator[tuple["Config", "CameraSettings"]]:
    """The config and its camera, which no station may be using."""
    from inspector.acquisition.camera_settings import CameraSettings
    from inspector.acquisition.racer import CameraError
    from inspector.commissioning.data_folder import is_in_use
    from inspector.settings import validate
    from inspector.station.config import load_config

    config = load_config(path)
    if (settings := config.camera) is None:
        raise UnusableError(f"{path}: camera: required, but missing")
    if exposure_us is not None:
        changed = settings.model_dump() | {"exposure_us": exposure_us}
        settings = validate(CameraSettings, changed, Path("options"))
    if config.data_dir and is_in_use(config.data_dir):
        raise UnusableError(f"a station is running on {config.data_dir}; stop it to use its camera")
    try:
        yield config, settings
    except CameraError as error:
        raise UnusableError(f"{error}. {error.trouble.value.remedy}") from error
