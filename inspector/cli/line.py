"""The commands that run a line: a real one, a simulated one, and the soak."""

import signal
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from inspector.errors import UnusableError

if TYPE_CHECKING:
    from inspector.plc.settings import PlcSettings
    from inspector.station.config import LineConfig
    from inspector.station.station import Station

app = typer.Typer()

Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same panels and faults.")]
DataDir = Annotated[
    Path | None, typer.Option(help="Keep the records here, rather than in a temporary folder.")
]


@app.command()
def run(
    config: Annotated[Path, typer.Option(help="The station's config file.")],
    check: Annotated[
        bool, typer.Option("--check", help="Only check the config and its rules; touch no device.")
    ] = False,
) -> None:
    """Run the station on the real line, until SIGTERM or Ctrl+C."""
    stop = _stop_on_signal()

    from inspector.station.config import load_line_config
    from inspector.station.logs import logging_to_stderr
    from inspector.station.station import Station

    settings = load_line_config(config)
    if check:
        _check(config, settings)
        return
    with logging_to_stderr(), Station(settings, config_file=config) as station, _operating(station):
        stop.wait()


@app.command()
def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Of the page and REST.")] = 8080,
    data_dir: DataDir = None,
    seed: Seed = 0,
    panels: Annotated[int | None, typer.Option(min=1, help="Stop after so many.")] = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="Let camera, sensor and PLC fail, in turn.")
    ] = False,
    plc: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Use your Modbus server, with panel tracking off."),
    ] = None,
    plc_base: Annotated[int, typer.Option(min=0, help="With --plc: its first register.")] = 0,
    station_base: Annotated[
        int, typer.Option(min=0, help="With --plc: the first of 16 registers that are written.")
    ] = 100,
    credentials: Annotated[
        Path | None, typer.Option(help="A file from `inspector access`, to allow signing in.")
    ] = None,
) -> None:
    """Run the station on a simulated line, with no hardware."""
    stop = _stop_on_signal()
    foreign_plc = _parse_plc(plc, plc_base, station_base) if plc is not None else None

    from inspector.simulation import demo as factory
    from inspector.simulation.line import SimulatedLine
    from inspector.station.logs import logging_to_stderr

    layout = factory.layout({"port": port, "credentials": credentials}, tracking=not foreign_plc)
    gate: Counter[tuple[bool, bool]] = Counter()
    with logging_to_stderr(), _folder(data_dir) as folder:
        line = SimulatedLine(
            layout, folder, foreign_plc, lambda o: gate.update([(o.deserves_pass, o.passed)])
        )
        with line, _operating(line.station):
            if not foreign_plc:
                print(f"The simulated PLC is at {line.plc.settings.address}", flush=True)
            factory.run(line, stop, seed=seed, panels=panels, faults=faults)
    if not foreign_plc:
        print(
            f"At the gate, {gate.total()} panels: {gate[True, True]} good ones passed, "
            f"{gate[False, False]} faulty or spoiled ones were rejected, "
            f"{gate[True, False]} good ones were rejected, {gate[False, True]} passed wrongly."
        )


@app.command()
def soak(
    panels: Annotated[int, typer.Option(min=50, help="How many panels to run.")] = 5000,
    kills: Annotated[int, typer.Option(min=0, help="How often to SIGKILL the station.")] = 20,
    seed: Seed = 0,
    pace_s: Annotated[
        float, typer.Option(min=0.05, max=1, help="Seconds a panel; raise it on a slow computer.")
    ] = 0.1,
    data_dir: DataDir = None,
) -> None:
    """Run a simulated line through random faults, and audit it from the PLC's side."""
    from inspector.simulation.soak.run import run_soak

    with _folder(data_dir) as folder:
        audit = run_soak(folder, panels=panels, kills=kills, seed=seed, pace_s=pace_s)
    print(audit.table())
    if audit.failures:
        print(f"The soak failed: {'; '.join(audit.failures)}", file=sys.stderr)
        raise typer.Exit(1)


def _check(path: Path, config: "LineConfig") -> None:
    from inspector.parts.library import load_catalogue
    from inspector.station.unmatched import REMEDY, has_rules, unmatched_rules, unused_grades

    config.geometry.load()
    if config.mqtt:
        config.mqtt.check_files()
    problems = [config.web.lockout] if config.web.lockout else []
    if has_rules(config):
        try:
            catalogue = load_catalogue(config.parts)
        except UnusableError as error:
            print(f"The rules were not held against the parts. {error}", file=sys.stderr)
        else:
            problems += [f"{rule}. {REMEDY}" for rule in unmatched_rules(config, catalogue)]
            for grade in unused_grades(config, catalogue):
                print(f"{path}: warning: {grade}. {REMEDY}", file=sys.stderr)
    for problem in problems:
        print(f"{path}: {problem}", file=sys.stderr)
    if problems:
        raise typer.Exit(1)
    print(f"{path} is valid.")


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From another thread, since the handler may have interrupted one that holds the event.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


@contextmanager
def _operating(station: "Station") -> Iterator[None]:
    from inspector.station.watchdog import notify_systemd
    from inspector.web.server import serving

    # The page comes first, so that it can say why the station is not ready yet.
    with serving(station, station.config.web) as url:
        print(f"The operator's page is at {url}", flush=True)
        station.start()
        notify_systemd("READY=1")
        yield
        notify_systemd("STOPPING=1")


@contextmanager
def _folder(given: Path | None) -> Iterator[Path]:
    with ExitStack() as stack:
        yield given or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="inspector-")))


def _parse_plc(address: str, plc_base: int, station_base: int) -> "PlcSettings":
    from inspector.plc.settings import PlcSettings
    from inspector.settings import validate

    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal()):
        raise UnusableError(f"--plc {address!r}: give HOST:PORT, such as localhost:5020")
    keys = {
        "host": host.strip("[]"),
        "port": port,
        "plc_base": plc_base,
        "station_base": station_base,
        "code_length": 0,  # The simulated panels are not the parts that this PLC would name.
        "timeout_s": 1.0,
    }
    return validate(PlcSettings, keys, Path(f"--plc {address}"))
