"""Helpers for tests that talk Modbus."""

import os
import select
import threading
import time
import tty
from contextlib import contextmanager


def until(condition, timeout_s=60):
    """Wait until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


@contextmanager
def serial_cable():
    """The device names of two pseudo-terminals that are wired to each other."""
    (near, near_end), (far, far_end) = os.openpty(), os.openpty()
    tty.setraw(near_end)
    tty.setraw(far_end)
    unplugged = threading.Event()

    def carry():
        while not unplugged.is_set():
            for source in select.select([near, far], [], [], 0.05)[0]:
                os.write(far if source == near else near, os.read(source, 4096))

    thread = threading.Thread(target=carry, daemon=True)
    thread.start()
    try:
        yield os.ttyname(near_end), os.ttyname(far_end)
    finally:
        unplugged.set()
        thread.join()
        for descriptor in (near, near_end, far, far_end):
            os.close(descriptor)
