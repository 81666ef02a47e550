"""The camera without its triggers, looking at whatever lies under it."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

from inspector.acquisition.camera_settings import CameraSettings
from inspector.acquisition.racer import CameraError, DeviceError, Racer
from inspector.acquisition.signals import Frame
from inspector.acquisition.troubles import Trouble
from inspector.commissioning.profile import Profile

_ROWS = 128
"""Enough to average the noise out, and few enough to follow a hand on the lens."""
_TIMEOUT_MS = 5000
_TRIES = 3


@contextmanager
def opened(settings: CameraSettings) -> Iterator[Racer]:
    """Whatever goes wrong with the camera inside it is a `CameraError`."""
    try:
        with closing(Racer(settings)) as racer:
            yield racer
    except DeviceError as error:
        raise CameraError(Trouble.DISCONNECTED, str(error)) from error


@contextmanager
def free_running(settings: CameraSettings) -> Iterator[Racer]:
    """Set up, but not yet started."""
    with opened(settings.model_copy(update={"frame_height_px": _ROWS})) as racer:
        racer.configure(None)
        yield racer


def next_profile(racer: Racer) -> Profile:
    profiles = []

    def take(frame: Frame) -> None:
        if frame.rows is not None:
            profiles.append(Profile.of(frame.rows))

    for _ in range(_TRIES):
        if not racer.grab(_TIMEOUT_MS, take):
            detail = "none at all; a firewall, or packets larger than the MTU, can cause this"
            raise CameraError(Trouble.SKIPPED_FRAME, detail)
        if profiles:
            return profiles[0]
    raise CameraError(Trouble.INCOMPLETE_FRAME, f"{_TRIES} in a row")


def watch(settings: CameraSettings) -> Generator[tuple[Profile, str]]:
    """Each frame's profile, and what the camera's inputs showed then."""
    with free_running(settings) as racer:
        racer.start()
        while True:
            yield next_profile(racer), describe_inputs(racer)


def describe_inputs(racer: Racer) -> str:
    inputs = racer.inputs()
    return f"gate {'open' if inputs.gate_open else 'closed'}, encoder at {inputs.encoder_ticks}"
