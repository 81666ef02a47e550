"""The running station: the one place that wires camera, inspection, records and PLC together."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from inspector.acquisition.barcode import BarcodeReader
from inspector.acquisition.camera import Camera, Connect
from inspector.acquisition.scan import Scan
from inspector.alarms import Alarms
from inspector.errors import NotInspectableError, UnusableError
from inspector.judgement.result import Result
from inspector.judgement.rules import Rules
from inspector.mqtt.publisher import Publisher
from inspector.parts.catalogue import Catalogue
from inspector.parts.library import Library
from inspector.parts.template import Template
from inspector.plc.link import PlcLink
from inspector.plc.polling import Poll
from inspector.plc.registers import Flag, Gate, Signals, StateCode, alarm_bits
from inspector.records.alarm_log import AlarmLog
from inspector.records.store import Records
from inspector.stage import Periodic
from inspector.station.change_log import ChangeLog
from inspector.station.config import LineConfig
from inspector.station.data_folder import DataFolder
from inspector.station.dispatch import Dispatch, Outcome
from inspector.station.gate_log import GateLog
from inspector.station.inspection_stage import InspectionStage
from inspector.station.master_panel import MasterPanel
from inspector.station.models import Models
from inspector.station.naming import Naming
from inspector.station.picture_alarms import PictureAlarms
from inspector.station.setup_files import Setup
from inspector.station.status import Component, ModelTask, State, StationStatus
from inspector.station.stop_line import StopLine
from inspector.station.tracking import Tracker
from inspector.station.unmatched import alarm_unmatched
from inspector.station.verdicts import VerdictStage
from inspector.station.watchdog import Watchdog

_log = logging.getLogger(__name__)

_CONNECTING_S = 3.0
"""Until then, a device that has not answered yet is part of starting, not a fault."""
_UPKEEP_S = 0.25
_LONGEST_FINISH_S = 10.0
"""A belt that stands mid-panel must not keep the station from stopping."""
_STATE_CODES = {
    State.STARTING: StateCode.STARTING,
    State.READY: StateCode.READY,
    State.FAULT: StateCode.FAULT,
    State.OBSERVING: StateCode.OBSERVING,
    State.STOPPING: StateCode.FAULT,
}


class Station:
    """Holds its data folder from construction to `close`. `connect` stands in for the racer."""

    def __init__(
        self, config: LineConfig, connect: Connect | None = None, config_file: Path | None = None
    ) -> None:
        self.config, line = config, config.line
        self._geometry = config.geometry.load()
        self._started_at = datetime.now(UTC)
        self._armed = False
        self._named: str | None = None
        self._starting_until = math.inf
        self._stopping = threading.Event()
        with ExitStack() as undo:
            self._folder = DataFolder(config.data_dir)
            undo.callback(self._folder.close)
            self.alarm_log = AlarmLog(config.data_dir)
            self.alarm_log.start()
            undo.callback(self.alarm_log.close)
            self.alarms = Alarms(self.alarm_log.note)
            Setup.of(config, config_file).save(config.data_dir)
            self.records = Records(config.data_dir, config.records, self.alarms)
            undo.callback(self.records.close)
            self._undo = undo.pop_all()
        self._changes = ChangeLog(self.records.audit)
        cache = config.data_dir / "library.sqlite"
        self.library = Library(config.parts, self.alarms, cache, self._library_changed)
        self._naming = Naming(config, self.library, self._folder, self.alarms)
        self._checks: list[Callable[[], None]] = [self.library.check_progress]
        self._upkeep = Periodic("upkeep", self._run_checks, _UPKEEP_S)
        self._models = Models(config, self._geometry, self._folder)
        self._tracker = Tracker(line)
        self._stop_line = StopLine(0 if line.observe_only else line.stop_after_rejects, self.alarms)
        self._watchdog = Watchdog(line.stuck_s)
        self._gate = GateLog(self.records.audit)
        self._dispatch = Dispatch(line, self.records, self._gate, lambda d: self._link.deliver(d))
        self._link: PlcLink = PlcLink(
            config.plc, self.alarms, self._signals, self._polled, self._dispatch.settle
        )
        self._inspection = InspectionStage(
            self._naming.find_part,
            lambda: self._verdicts.wake(),
            self.alarms,
            deadline_s=line.deadline_s,
            default_exposure_us=config.camera.exposure_us,
        )
        self._verdicts: VerdictStage = VerdictStage(
            line, self._tracker, self._dispatch, self.alarms, self._inspection.submit
        )
        scale = self._geometry.scale
        self._camera = Camera(config.camera, scale, self.alarms, self._scan_began, connect)
        self.add_listener(lambda _, result: self._stop_line.count(result))
        pictures = PictureAlarms(self.alarms)
        self.add_listener(lambda _, result: pictures.observe(result))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Returns once the models are warm. The camera and the PLC may come at any time."""
        undo, watch = self._undo, self._watchdog.watch
        self._watchdog.start()
        undo.callback(self._watchdog.stop)
        self.records.start()
        self._changes.note_config(self.config, self._geometry.calibration.version)
        self._publish_to_mqtt()
        # These go first, so that panels that come during the warm-up get their reject.
        first = {"plc": self._link, "verdicts": self._verdicts, "upkeep": self._upkeep}
        for name, stage in first.items():
            stage.start()
            undo.callback(stage.stop)
            watch(name, stage)
        undo.callback(self.library.stop)
        self.library.start()
        self._checks.append(self._naming.check_selection)
        inspector = self._models.load()
        inspector.index(self.library.snapshot())
        self._inspection.start_with(inspector)
        undo.callback(self._inspection.stop)
        watch("inspection", self._inspection)
        if self.config.barcode:
            reader = BarcodeReader(self.config.barcode, self.alarms, self._tracker.add_barcode)
            reader.start()
            undo.callback(reader.stop)
        self._check_master_panel()
        undo.callback(self._drain)
        self._camera.start()
        undo.callback(self._camera.stop)
        watch("camera", self._camera)
        self._armed, self._starting_until = True, time.monotonic() + _CONNECTING_S
        _log.info("models are warm on %s", inspector.vision.provider)

    def close(self) -> None:
        """Tells the PLC, finishes the panels in hand, and stops."""
        self._stopping.set()
        if panels := self._verdicts.in_hand:
            _wait(lambda: panels[-1].scan.ended_at is not None, _LONGEST_FINISH_S)
        self._undo.close()

    def add_listener(self, callback: Callable[[int, Result], None]) -> None:
        """Called with each stored result and its id, after the PLC. It must return at once."""
        self._dispatch.result_listeners.append(callback)

    def add_outcome_listener(self, callback: Callable[[Outcome], None]) -> None:
        """Called once each verdict's delivery is settled. It must return at once."""
        self._dispatch.outcome_listeners.append(callback)

    def select_part(self, name: str | None) -> None:
        """The part of panels that come without a code; None ends the selection."""
        try:
            part = None if name is None else self.library.snapshot().get(name)
        except NotInspectableError as error:
            raise UnusableError(str(error)) from error
        if part and (problem := self.problem_with(part)):
            raise UnusableError(problem)
        self._folder.choose(selected_part=part.name if part else None)
        self._upkeep.wake()

    def problem_with(self, part: Template) -> str | None:
        """Why this station cannot judge a part, although its file could be read."""
        try:
            Rules.of(part, self._geometry, self.config.grading)
        except NotInspectableError as error:
            return str(error)
        return None

    def swap_model(self, task: ModelTask, path: Path) -> None:
        """Checks and warms the model up on the caller's thread; the next panel then gets it."""
        self._models.swap(task, path)

    def roll_back_model(
        self, task: ModelTask | None = None, version: str | None = None
    ) -> ModelTask:
        return self._models.roll_back(task, version)

    @property
    def judging(self) -> bool:
        """A scan has ended, and its verdict is being waited for."""
        ended = (panel.scan.ended_at is not None for panel in self._verdicts.in_hand)
        return any(ended) or not self._dispatch.is_idle

    def status(self) -> StationStatus:
        alarms, causes, inspector = self.alarms.active(), self._causes(), self._models.inspector
        provider = inspector.vision.provider if inspector else ""
        descriptions = {
            "camera": self._camera.description,
            "plc": self.config.plc.address,
            "inference": provider or "warming up",
            "disk": "enough space",
            "records": "stored",
            "templates": f"{len(self.library.snapshot().templates):,} parts",
        }
        if self.config.barcode:
            descriptions["barcode"] = self.config.barcode.port
        if self.config.mqtt:
            descriptions["mqtt"] = self.config.mqtt.address
        return StationStatus(
            state=self._state(causes),
            live=not self._watchdog.stalled(),
            ready=not causes,
            causes=tuple(causes),
            components={n: Component.from_alarms(n, d, alarms) for n, d in descriptions.items()},
            provider=provider,
            selected_part=self._folder.choices.selected_part,
            model_versions=inspector.vision.versions if inspector else {},
            can_roll_back=bool(self._folder.choices.swaps),
            swapped_models=tuple(dict.fromkeys(swap.task for swap in self._folder.choices.swaps)),
            calibration_version=self._geometry.calibration.version,
            stop_line=self._stop_line.is_raised(),
            bypass=Gate.BYPASS in self._gate.state,
            drift_warning=self._is_drifting(),
            panels_in_hand=len(self._verdicts.in_hand),
            started_at=self._started_at,
        )

    def _causes(self) -> list[str]:
        blocking = [alarm for alarm in self.alarms.active() if alarm.blocking]
        explained = {alarm.code.partition(".")[0] for alarm in blocking}
        causes = [alarm.message for alarm in blocking]
        causes += [f"The {stage} stage makes no progress" for stage in self._watchdog.stalled()]
        if self._stopping.is_set():
            causes.append("The station is stopping")
        elif not self._armed:
            causes.append("Loading the parts and warming up the models")
        elif not self._camera.connected and "camera" not in explained:
            causes.append("Connecting to the camera")
        if not self._link.has_heard_plc and "plc" not in explained:
            causes.append("Waiting for the PLC's heartbeat")
        return causes

    def _state(self, causes: list[str]) -> State:
        if self._stopping.is_set():
            return State.STOPPING
        if not causes:
            self._starting_until = 0.0
            return State.OBSERVING if self.config.line.observe_only else State.READY
        return State.STARTING if time.monotonic() < self._starting_until else State.FAULT

    def _is_drifting(self) -> bool:
        return any(alarm.code.startswith("drift.") for alarm in self.alarms.active())

    def _signals(self) -> Signals:
        codes = (alarm.code for alarm in self.alarms.active())
        flags = Flag.STOP_LINE if self._stop_line.is_raised() else Flag(0)
        if self._is_drifting():
            flags |= Flag.DRIFT_WARNING
        # A station that only watches has no say, so its faults must not stop the line either.
        state = State.OBSERVING if self.config.line.observe_only else self._state(self._causes())
        return Signals(not self._watchdog.stalled(), _STATE_CODES[state], flags, alarm_bits(codes))

    def _polled(self, poll: Poll) -> None:
        self._gate.observe(poll.gate)
        self._tracker.add_poll(poll)
        if poll.announcement and self.config.line.tracking:
            self._expose_for(self._tracker.likely_code(time.monotonic()))
        elif poll.code and poll.code != self._named:
            self._expose_for(poll.code)  # Named ahead of its panel, which leaves more time.
        self._named = poll.code
        if poll.reset_stop:
            self._stop_line.reset()

    def _scan_began(self, scan: Scan) -> None:
        if not self.config.line.tracking:
            self._expose_for(self._tracker.likely_code(time.monotonic()))
        self._verdicts.admit(scan)

    def _expose_for(self, code: str | None) -> None:
        """A panel at the sensor has only a few centimetres to go to the camera's line."""
        with suppress(NotInspectableError):
            part = self._naming.find_part(code)
            self._camera.set_exposure(part.exposure_us if isinstance(part, Template) else None)

    def _library_changed(self, catalogue: Catalogue) -> None:
        self._changes.note_library(catalogue)
        alarm_unmatched(self.config, catalogue, self.alarms)

    def _run_checks(self) -> None:
        for check in self._checks:
            check()

    def _publish_to_mqtt(self) -> None:
        """The watchdog leaves it alone: a broker that hangs must not end the station."""
        if self.config.mqtt is None:
            return
        publisher = Publisher(
            self.config.mqtt,
            self._folder.path,
            self.records,
            self.alarms,
            self.alarm_log,
            lambda: self.status().brief(),
            lambda: self.judging,
        )
        publisher.start()
        self._undo.callback(publisher.close)

    def _check_master_panel(self) -> None:
        if self.config.master_panel is None:
            return
        path, version = self._folder.path / "master-panel.json", self._geometry.calibration.version
        master = MasterPanel(self.config.master_panel, path, version, self.alarms)
        self.add_listener(lambda _, result: master.observe(result))
        self._checks.append(master.tick)

    def _drain(self) -> None:
        line = self.config.line
        _wait(lambda: self._verdicts.is_idle and self._link.idle, line.window_s + line.deadline_s)


def _wait(condition: Callable[[], bool], limit_s: float) -> None:
    deadline = time.monotonic() + limit_s
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
