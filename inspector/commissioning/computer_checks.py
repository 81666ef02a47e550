"""The checks that need neither camera nor PLC."""

import math
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from inspector.calibration.model import Geometry
from inspector.commissioning.checks import Check, Status
from inspector.errors import NotInspectableError, UnusableError
from inspector.judgement.rules import DIAMETER_RANGE_MM, MIN_HOLE_PX, Rules
from inspector.parts.catalogue import Catalogue
from inspector.records.settings import GB, RecordsSettings
from inspector.simulation.provider_check import compare_with_cpu
from inspector.station.config import Config
from inspector.station.web_settings import WebSettings
from inspector.vision.engine import Vision, VisionSettings
from inspector.vision.runtime import CPU

_PROBLEMS_SHOWN = 10
_WARM_UP_WIDTH_PX = 1024
_RECEIVE_LIMIT = Path("/proc/sys/net/core/rmem_max")
_LEAST_RECEIVE_BYTES = 2**21


def check_calibration(config: Config, geometry: Geometry) -> Check:
    lens, scale = geometry.calibration.lens, geometry.scale
    smallest_mm = max(MIN_HOLE_PX * max(scale), DIAMETER_RANGE_MM[0])
    reach = f"{scale.x:.3f} x {scale.y:.3f} mm/px, for holes of {smallest_mm:.1f} mm and more"
    if lens is None:
        return Check(
            "calibration",
            Status.WARNING,
            f"None; a bare {reach}. Distortion and thickness will shift holes by millimetres",
            "Run `inspector calibrate`, and name its file in geometry.calibration.",
        )
    if config.camera and config.camera.width_px != lens.width_px:
        return Check(
            "calibration",
            Status.FAILED,
            f"Made for {lens.width_px} px, but camera.width_px is {config.camera.width_px}",
            "Set the width back, or calibrate again.",
        )
    return Check("calibration", Status.OK, reach)


def check_templates(config: Config, geometry: Geometry, catalogue: Catalogue) -> Iterator[Check]:
    problems, usable = list(dict.fromkeys(catalogue.errors.values())), 0
    view_mm = config.camera.width_px * geometry.scale.x if config.camera else math.inf
    for part in catalogue.templates.values():
        try:
            Rules.of(part, geometry, config.grading)
        except NotInspectableError as error:
            problems.append(str(error))
            continue
        if min(part.length_mm, part.width_mm) > view_mm:
            problems.append(f"{part.name} is wider than the {view_mm:.0f} mm that the camera sees")
        else:
            usable += 1
    if usable:
        yield Check("templates", Status.OK, f"Usable parts in {config.parts.library}: {usable:,}")
    elif not problems:
        remedy = "Copy drilling programs there, or make a template with `inspector teach`."
        yield Check("templates", Status.FAILED, f"No parts in {config.parts.library}", remedy)
    remedy = "Until this is corrected, every panel of that part is rejected."
    for problem in problems[:_PROBLEMS_SHOWN]:
        yield Check("templates", Status.FAILED, problem, remedy)
    if more := len(problems[_PROBLEMS_SHOWN:]):
        yield Check("templates", Status.FAILED, f"And {more:,} more", "Correct those above first.")
    if config.master_panel:
        try:
            catalogue.get(config.master_panel.part)
        except NotInspectableError as error:
            remedy = "Put the master's template in the library, or correct master_panel.part."
            yield Check("templates", Status.FAILED, str(error), remedy)


def check_models(settings: VisionSettings, geometry: Geometry) -> Iterator[Check]:
    try:
        vision = Vision(settings)
        vision.warm_up(_WARM_UP_WIDTH_PX, geometry.scale)
        difference = None if vision.provider == CPU else compare_with_cpu(settings)
    except Exception as error:  # A model is foreign code, and can fail in any way.
        remedy = "Correct [vision]; without paths to models, the shipped models run."
        message = str(error) if isinstance(error, UnusableError) else f"A trial failed: {error}"
        yield Check("models", Status.FAILED, message, remedy)
        return
    yield Check("models", Status.OK, ", ".join(f"{k} {v}" for k, v in vision.versions.items()))
    if difference:
        remedy = 'Set half_precision = false in [vision]; if that does not help, device = "cpu".'
        yield Check("gpu", Status.FAILED, f"On {vision.provider}, {difference}", remedy)
    elif settings.device == "cpu":
        yield Check("gpu", Status.SKIPPED, 'vision.device is "cpu"')
    elif CPU in vision.provider:
        remedy = 'If one is fitted, set vision.device = "cuda" to learn why; else set "cpu".'
        yield Check("gpu", Status.WARNING, "No GPU is in use, so large panels take longer", remedy)
    else:
        yield Check("gpu", Status.OK, f"{vision.provider} sees on a test panel what the CPU sees")


def check_disk(folder: Path, settings: RecordsSettings) -> Check:
    # The station makes the folder itself, inside the nearest one that exists.
    existing = next(p for p in (folder, *folder.absolute().parents) if os.access(p, os.F_OK))
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        return Check(
            "disk",
            Status.FAILED,
            f"{existing} is not a folder that this user can write to",
            "Run the doctor as the station's user, and give that user the folder in data_dir.",
        )
    usage = shutil.disk_usage(existing)
    free = f"{usage.free / GB:.1f} of {usage.total / GB:.0f} GB are free for {folder}"
    wanted_gb = settings.total_gb
    if usage.free < settings.min_free_gb * GB / 2:
        return Check("disk", Status.FAILED, f"Only {free}", "Free some space, or move data_dir.")
    if usage.total < wanted_gb * GB:
        return Check(
            "disk",
            Status.WARNING,
            f"{free}, but [records] allows {wanted_gb:g} GB, so images will be deleted early",
            "Use a larger disk, or lower the sizes in [records].",
        )
    return Check("disk", Status.OK, free)


def check_web_files(settings: WebSettings) -> Iterator[Check]:
    for path in (settings.credentials, settings.certificate, settings.private_key):
        if path and not os.access(path, os.R_OK):
            remedy = "Make it readable by the station's user, or correct its path in [web]."
            yield Check("web", Status.FAILED, f"{path} is missing, or closed to this user", remedy)


def check_receive_buffer(limit_file: Path = _RECEIVE_LIMIT) -> Iterator[Check]:
    if limit_file.exists() and (limit := int(limit_file.read_text())) < _LEAST_RECEIVE_BYTES:
        yield Check(
            "network",
            Status.WARNING,
            f"net.core.rmem_max is {limit:,} bytes, so a short pause will lose frames",
            "Install deploy/network/60-camera.conf in /etc/sysctl.d, and run `sysctl --system`.",
        )
