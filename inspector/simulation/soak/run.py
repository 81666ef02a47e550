"""Runs the soak. The PLC stays in this process, and the station lives and dies in another.

The belt is a function of the clock, so each process builds its own from the same plan.
"""

import logging
import multiprocessing
import os
import random
import time
from multiprocessing.process import BaseProcess
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from inspector.errors import UnusableError
from inspector.plc.registers import StateCode
from inspector.simulation.conveyor import Conveyor
from inspector.simulation.racer import SimulatedRacer
from inspector.simulation.soak.audit import Audit, Log, audit
from inspector.simulation.soak.plan import FAULT_S, OUTAGES, Plan, Step, make_plan
from inspector.station.config import LineConfig
from inspector.station.logs import logging_to_stderr
from inspector.station.station import Station

_FIRST_PANEL_S = 5.0
_SETTLING_PANELS = 100
"""Caches and pools fill during so many panels of a life, which is no leak."""


def run_soak(folder: Path, *, panels: int, kills: int, seed: int, pace_s: float) -> Audit:
    if folder.exists() and any(folder.iterdir()):
        raise UnusableError(f"{folder}: not empty; the soak needs a data folder of its own")
    plan = make_plan(panels, kills, seed, pace_s)
    plan.layout.write_library(folder)
    logging.getLogger("pymodbus").setLevel(logging.CRITICAL + 1)
    return audit(plan, _Soak(plan, folder, seed).run(), folder)


def _live(plan: Plan, config: LineConfig, belt_starts_at: float) -> None:
    """One life of the station, which ends with SIGKILL or with its parent."""
    belt = plan.layout.belt(plan.loads())
    belt.start(at=belt_starts_at)
    with logging_to_stderr(logging.ERROR), Station(config, SimulatedRacer(belt).connect) as station:
        station.start()
        if parent := multiprocessing.parent_process():
            parent.join()


class _Soak:
    def __init__(self, plan: Plan, folder: Path, seed: int) -> None:
        self._plan, self._folder, self._random = plan, folder, random.Random(seed)
        self._log = Log()
        self._belt = plan.layout.belt(plan.loads())
        self._plc = Conveyor(
            self._belt,
            plan.layout.gate_mm(),
            self._log.outcomes.append,
            on_taken=self._log.taken.append,
        ).plc
        self._belt_starts_at = time.monotonic() + _FIRST_PANEL_S
        self._mend_at: float | None = None
        self._awaited: tuple[list[float], float] | None = None
        """Where the time to the next readiness is to be noted, and when it counts from."""
        self._life_began = 0

    def run(self) -> Log:
        self._belt.start(at=self._belt_starts_at)
        progress = Progress(console=Console(stderr=True), transient=True, refresh_per_second=1)
        with self._plc, progress:
            bar = progress.add_task("Soaking", total=len(self._plan.steps))
            self._station = self._spawn()
            try:
                index = 0
                while len(self._log.outcomes) < len(self._plan.steps):
                    time.sleep(0.03)
                    self._plc.cycle()
                    for passage in self._belt.passages(index):
                        index = passage.index + 1
                        self._befall(passage.index, self._plan.steps[passage.index])
                    self._supervise(index)
                    progress.update(bar, completed=index)
            finally:
                self._station.kill()
                self._station.join()
        return self._log

    def _spawn(self) -> BaseProcess:
        config = self._plan.layout.config(self._folder, self._plc.settings)
        self._awaited = self._log.restart_s, time.monotonic()
        process = multiprocessing.get_context("spawn").Process(
            target=_live, args=(self._plan, config, self._belt_starts_at)
        )
        process.start()
        return process

    def _befall(self, index: int, step: Step) -> None:
        if step.kill:
            time.sleep(self._random.uniform(0, 0.1))
            self._station.kill()
            self._station.join()
            self._log.kills += 1
            self._life_began = index
            self._log.resident_mb.clear()
            self._station = self._spawn()
        elif step.plc_fault or step.fault in OUTAGES:
            self._plc.suffer(step.plc_fault)
            self._mend_at = time.monotonic() + FAULT_S * (2 if step.plc_fault else 1)

    def _supervise(self, index: int) -> None:
        now = time.monotonic()
        if self._mend_at and now > self._mend_at:
            self._plc.suffer(None)
            self._mend_at, self._awaited = None, self._awaited or (self._log.recovery_s, now)
        if self._awaited and self._plc.station_state is StateCode.READY:
            times, since = self._awaited
            # A dying station's last heartbeat may land just after its successor was started.
            if self._plc.station_beat_at > since + 0.1:
                times.append(now - since)
                self._awaited = None
        if not self._station.is_alive():
            self._log.crashes += 1
            self._station = self._spawn()
        elif index - self._life_began > _SETTLING_PANELS + 50 * len(self._log.resident_mb):
            pages = int(Path(f"/proc/{self._station.pid}/statm").read_text().split()[1])
            self._log.resident_mb.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
