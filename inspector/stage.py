"""A thread of the line that can be woken, stopped and watched."""

import threading
import time
from abc import ABC, abstractmethod


class Stage(ABC):
    def __init__(self, name: str) -> None:
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.progress_at = time.monotonic()
        """When the loop last went round. The watchdog ends the process if this stands still."""

    def start(self) -> None:
        self.progress_at = time.monotonic()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()
        self._thread.join()

    @abstractmethod
    def _run(self) -> None:
        """Loop until `_stopping` is set."""
