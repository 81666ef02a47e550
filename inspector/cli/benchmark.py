"""`benchmark`: how fast this machine inspects."""

import json
import secrets
from pathlib import Path
from typing import Annotated

import typer

from inspector.cli import options

app = typer.Typer()


@app.command()
def benchmark(
    config: Annotated[
        Path | None, typer.Option(help="A station's config, for its models and device.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Of the rendered panels; new ones by default.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, help="Runs of each panel; the median counts.")] = 7,
    paper_tiles: Annotated[
        int, typer.Option(min=0, help="Tiles to time of each paper's network; 1352 is all.")
    ] = 96,
    line_panels: Annotated[
        int, typer.Option(min=0, help="Panels to run through the whole station at 60 m/min.")
    ] = 20,
    as_json: options.AsJson = False,
) -> None:
    """Time inspection on rendered panels, against the papers' method. Takes about two minutes."""
    from inspector.benchmark.report import run
    from inspector.cli.tables import print_rows
    from inspector.station.config import load_config
    from inspector.vision.settings import VisionSettings

    settings = load_config(config).vision if config else VisionSettings()
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    for name, rows in run(settings, seed, repeats, paper_tiles, line_panels):
        if as_json:
            print(json.dumps({name: rows}), flush=True)
        else:
            print_rows(name.replace("_", " "), rows)
