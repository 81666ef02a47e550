"""The `inspector` command."""

import io
import sys

import typer

from inspector.cli import (
    access,
    benchmark,
    calibration,
    commissioning,
    detect,
    evaluation,
    inspect,
    line,
    records,
    templates,
    training,
)
from inspector.errors import UnusableError

app = typer.Typer(
    help="Inline inspection of wooden furniture panels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _group in (
    line,
    inspect,
    detect,
    templates,
    calibration,
    commissioning,
    records,
    access,
    training,
    evaluation,
    benchmark,
):
    app.add_typer(_group.app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may be any bytes
    try:
        app(prog_name="inspector")
    except UnusableError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
