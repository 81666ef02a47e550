"""Logs on standard error: one line an event, as JSON unless a person is watching."""

import json
import logging
import os
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{key: value for key, value in vars(record).items() if key not in _STANDARD},
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


class TextLines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        # Part names and barcodes come from outside, and must not drive the terminal.
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in record.getMessage())
        if dropped := getattr(record, "suppressed", 0):
            text += f" (and {dropped} more like it)"
        return f"{self.formatTime(record, '%H:%M:%S')} {record.levelname.lower():<7} {text}"


@dataclass(slots=True)
class _Period:
    start: float
    count: int = 0


class RateLimit(logging.Filter):
    """Lets `burst` records a period through from each line of code, and each alarm.

    The first record of the next period says how many were `suppressed`.
    """

    def __init__(self, burst: int = 10, period_s: float = 10.0) -> None:
        super().__init__()
        self._burst, self._period_s = burst, period_s
        self._lock = threading.Lock()
        self._periods: dict[tuple[str, int, str], _Period] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        source = record.pathname, record.lineno, getattr(record, "alarm", "")
        with self._lock:
            period = self._periods.get(source)
            if period is None or not 0 <= record.created - period.start < self._period_s:
                if period and period.count > self._burst:
                    record.suppressed = period.count - self._burst
                period = self._periods[source] = _Period(record.created)
            period.count += 1
            return period.count <= self._burst


class _Unblocking(logging.Handler):
    """Writes from a thread of its own, so that a reader who stalls cannot stall a verdict."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: queue.Queue[str | None] = queue.Queue(maxsize=1000)
        self._writer = threading.Thread(target=self._write, name="log", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.CRITICAL:  # The process is about to end.
            print(self.format(record), file=sys.stderr, flush=True)
        elif not self._lines.full():
            self._lines.put(self.format(record))

    def close(self) -> None:
        if not self._lines.full():
            self._lines.put(None)
            self._writer.join(timeout=1)
        super().close()

    def _write(self) -> None:
        for line in iter(self._lines.get, None):
            with suppress(OSError):  # A full disk costs these lines, but not those after it.
                os.write(2, f"{line}\n".encode(errors="backslashreplace"))


@contextmanager
def logging_to_stderr(level: int = logging.INFO) -> Iterator[None]:
    handler = _Unblocking()
    handler.setFormatter(TextLines() if sys.stderr.isatty() else JsonLines())
    handler.addFilter(RateLimit())
    logging.basicConfig(level=level, handlers=[handler], force=True)
    logging.captureWarnings(True)
    # Each of its errors comes back as one of our alarms, which also says what to do.
    logging.getLogger("pymodbus").setLevel(logging.CRITICAL + 1)
    threading.excepthook = _log_thread_failure
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        handler.close()


def _log_thread_failure(failure: threading.ExceptHookArgs) -> None:
    name = failure.thread.name if failure.thread else "?"
    logging.getLogger(__name__).error("thread %s failed", name, exc_info=failure.exc_value)
