"""What acquisition costs: 2 m panels, 6144 px wide, at 60 m/min, from the simulated racer.

python benchmarks/acquisition.py
"""

import queue
import resource
import statistics
import time

import numpy as np

from inspector.acquisition.camera import Camera
from inspector.acquisition.camera_settings import CameraSettings
from inspector.acquisition.scan import Scan
from inspector.alarms import Alarms
from inspector.findings import Scale
from inspector.simulation.belt import Belt, Load
from inspector.simulation.racer import SimulatedRacer

PANELS = 6
SCALE = Scale(0.16, 0.16)


def main() -> None:
    settings = CameraSettings(serial_number="simulated")
    pixels = np.full((12_750, settings.width_px), 30, np.uint8)
    pixels[125:-125, 200:-200] = 180
    corners = np.array([(200, 125), (5944, 125), (5944, 12_625), (200, 12_625)], float)
    belt = Belt(settings, SCALE, [Load(pixels, corners, settings.least_gap_mm)] * PANELS)
    scans: queue.Queue[Scan] = queue.Queue()
    camera = Camera(settings, SCALE, Alarms(), scans.put, SimulatedRacer(belt).connect)
    camera.start()
    time.sleep(0.5)
    belt.start()
    began_s, began_cpu_s, late_ms = time.monotonic(), time.process_time(), []
    for index in range(PANELS):
        scan = scans.get()
        while scan.ended_at is None:
            scan.wait(len(scan.pixels), 1.0)
        assert scan.fault is None, scan.fault
        late_ms.append(1000 * (scan.ended_at - belt.time_at(belt.planned(index)[0].end_mm)))
    share = (time.process_time() - began_cpu_s) / (time.monotonic() - began_s)
    camera.stop()
    print(f"driver and simulator together: {share:.0%} of one core")
    print(f"from the gate's closing to the scan's end: median {statistics.median(late_ms):.1f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    main()
