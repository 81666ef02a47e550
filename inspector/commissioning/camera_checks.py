"""The camera as the station would find it."""

from collections.abc import Iterator

from inspector.acquisition.camera_settings import CameraSettings
from inspector.acquisition.racer import CameraError, max_line_rate_hz
from inspector.commissioning.checks import Check, Status
from inspector.commissioning.free_run import describe_inputs, free_running, next_profile, opened
from inspector.findings import Scale
from inspector.parts.catalogue import Catalogue

_RATE_SLACK = 0.95
_M_MIN_PER_MM_S = 60 / 1000


def check_belt_speed(settings: CameraSettings, scale: Scale, catalogue: Catalogue) -> Check:
    """The belt has one speed for all parts, so the longest exposure sets it."""
    parts = {p.exposure_us: p.name for p in catalogue.templates.values() if p.exposure_us}
    longest_us = max([settings.exposure_us, *parts])
    rate_hz = max_line_rate_hz(longest_us)
    cause = f"the exposure of {longest_us:g} µs"
    if rate_hz == max_line_rate_hz(0):
        cause = "the gigabit link"
    elif longest_us > settings.exposure_us:
        cause += f" for {parts[longest_us]}"
    return Check(
        "belt",
        Status.OK,
        f"At most {_belt(rate_hz, scale)}, set by {cause}; "
        f"panels at least {settings.least_gap_mm:g} mm apart",
    )


def check_camera(settings: CameraSettings, scale: Scale) -> Iterator[Check]:
    try:
        with opened(settings) as racer:
            racer.configure(scale.y)
            rate_hz, inputs = racer.read("ResultingLineRateAbs"), describe_inputs(racer)
        with free_running(settings) as racer:
            racer.start()
            profile = next_profile(racer)
    except CameraError as error:
        yield Check("camera", Status.FAILED, str(error), error.trouble.value.remedy)
        return
    yield Check(
        "camera",
        Status.OK,
        f"{racer.description} takes its settings and sends frames, now of grey levels "
        f"{profile.levels.min():.0f} to {profile.levels.max():.0f}; {inputs}",
    )
    if rate_hz < _RATE_SLACK * max_line_rate_hz(settings.exposure_us):
        yield Check(
            "belt",
            Status.WARNING,
            f"The camera itself allows only {_belt(rate_hz, scale)}",
            "Raise camera.packet_size_bytes, or lower camera.packet_delay_ticks.",
        )


def _belt(rate_hz: float, scale: Scale) -> str:
    return f"{rate_hz * scale.y * _M_MIN_PER_MM_S:.1f} m/min ({rate_hz:,.0f} lines/s)"
