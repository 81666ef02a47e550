"""Scans of passing panels, as the station would take them, saved as files."""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue

import cv2

from inspector.acquisition.camera import Camera
from inspector.acquisition.camera_settings import CameraSettings
from inspector.acquisition.scan import Scan
from inspector.alarms import Alarms
from inspector.commissioning.free_run import opened
from inspector.errors import UnusableError
from inspector.findings import Pixels, Scale

_WAIT_S = 0.1


@dataclass(frozen=True, slots=True)
class Saved:
    path: Path
    width_px: int
    rows: int


def capture_scans(
    settings: CameraSettings,
    scale: Scale,
    folder: Path,
    tell: Callable[[str], None],
) -> Generator[Saved]:
    """Yields until it is closed. Spoiled scans are not saved; they and alarms go to `tell`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UnusableError(f"{folder}: cannot be made: {error.strerror}") from error
    # The driver would wait for ever for a camera that is away, or that refuses a setting.
    with opened(settings) as racer:
        racer.configure(scale.y)
    alarms, scans = Alarms(), SimpleQueue[Scan]()
    camera = Camera(settings, scale, alarms, scans.put)
    camera.start()
    try:
        scan, told = None, ""
        while True:
            if camera.connected and not told:
                tell(told := f"{camera.description} is ready. Feed a panel.")
            blocking = [f"{a.message}. {a.remedy}" for a in alarms.active() if a.blocking]
            if told and blocking and told != blocking[0]:
                tell(told := blocking[0])
            with suppress(Empty):
                scan = scan or scans.get(timeout=_WAIT_S)
            if scan and scan.wait(len(scan.pixels), _WAIT_S) and scan.ended_at is not None:
                if scan.fault:
                    tell(f"Not saved: {scan.fault.message}")
                else:
                    yield _save(scan.pixels, folder)
                scan = None
    finally:
        camera.stop()


def _save(pixels: Pixels, folder: Path) -> Saved:
    path = next(p for n in count(1) if not (p := folder / f"scan-{n:04}.png").exists())
    try:
        path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
    except OSError as error:
        raise UnusableError(f"{path}: cannot be written: {error.strerror}") from error
    return Saved(path, pixels.shape[1], len(pixels))
