"""The real driver over the simulated racer and belt."""

import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

from inspector.acquisition.camera import Camera
from inspector.acquisition.camera_settings import CameraSettings
from inspector.alarms import Alarms
from inspector.findings import Scale
from inspector.simulation.belt import Belt, Load
from inspector.simulation.racer import SimulatedRacer

SCALE = Scale(1.0, 1.0)
WIDTH = 256


def settings(**changes):
    defaults = {"width_px": WIDTH, "frame_height_px": 32, "max_length_mm": 700}
    return CameraSettings(serial_number="1", **defaults | changes)


def load(length=200, seed=0, skew=0, **more):
    """A noisy panel of 100-199 gray on a belt of 30; its right side lags by `skew` rows."""
    face = np.random.default_rng(seed).integers(100, 200, (length, 160), dtype=np.uint8)
    pixels = np.full((length + skew + 20, WIDTH), 30, np.uint8)
    for x in range(160):
        top = 10 + skew * x // 159
        pixels[top : top + length, 48 + x] = face[:, x]
    corners = [(48, 10), (208, 10 + skew), (208, 10 + skew + length), (48, 10 + length)]
    return Load(pixels, np.array(corners, float), **more)


def panel_rows(pixels):
    return pixels[pixels.max(axis=1) > 60]


def is_whole(scan, fed):
    return (
        scan.fault is None
        and np.array_equal(panel_rows(scan.pixels), panel_rows(fed.pixels))
        and scan.pixels[[0, -1]].max() == 30
    )


def until(condition):
    give_up_at = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.002)


class RememberedAlarms(Alarms):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def set(self, code, *args, **kwargs):
        self.seen.add(code)
        super().set(code, *args, **kwargs)


@contextmanager
def running(time_scale=4.0, speed_mm_s=1000.0, **changes):
    belt = Belt(settings(**changes), SCALE, speed_mm_s=speed_mm_s, time_scale=time_scale)
    scans, alarms = [], RememberedAlarms()
    camera = Camera(belt.settings, SCALE, alarms, scans.append, SimulatedRacer(belt).connect)

    def run(*loads):
        """Feed the loads, and give the scans that they caused once all have ended."""
        count = len(scans)
        with belt._lock:
            passages = [belt.feed(each) for each in loads]
        end_mm = max(max(p.end_mm, *(p.outage_mm or (0,))) for p in passages)
        for _ in range(3):
            since = max(belt.time_at(end_mm), time.monotonic())
            until(lambda at=since: camera.connected and camera.progress_at > at + 0.006)
        until(lambda: all(scan.ended_at for scan in scans))
        return scans[count:]

    camera.start()
    try:
        until(lambda: camera.connected and not alarms.active())
        alarms.seen.clear()
        belt.start()
        yield SimpleNamespace(run=run, belt=belt, camera=camera, alarms=alarms, scans=scans)
    finally:
        camera.stop()
