import os
import queue
import re
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import serial

from inspector.acquisition.barcode import Barcode, BarcodeReader, BarcodeSettings
from inspector.alarms import Alarms
from tests.plc.wiring import until

WAIT_S = 60
PATTERN = r"P(.+)/\d+"


class Scanner:
    """The far end of a pseudo-terminal, behind a stable name as udev would give it."""

    def __init__(self, link, pattern):
        self.link, self.codes, self.alarms = link, queue.Queue(), Alarms()
        settings = BarcodeSettings(port=str(link), pattern=pattern, reconnect_s=0.02)
        self.reader = BarcodeReader(settings, self.alarms, lambda *code: self.codes.put(code))

    def plug_in(self):
        self.wire, device = os.openpty()
        flags, *rest = termios.tcgetattr(device)  # as another program may have left the port
        termios.tcsetattr(device, termios.TCSANOW, [flags | termios.IGNPAR | termios.BRKINT, *rest])
        self.link.symlink_to(os.ttyname(device))
        os.close(device)
        assert self.reader.connected.wait(WAIT_S)

    def unplug(self):
        self.link.unlink()
        os.close(self.wire)

    def send(self, data):
        os.write(self.wire, data)

    def next_code(self):
        return self.codes.get(timeout=WAIT_S)[0].code

    def wait_for_alarms(self, *codes):
        until(lambda: tuple(alarm.code for alarm in self.alarms.active()) == codes)


@contextmanager
def listening(scanner):
    scanner.reader.start()
    scanner.plug_in()
    try:
        yield scanner
    finally:
        scanner.reader.stop()
        scanner.unplug()


@pytest.fixture
def scanner(tmp_path):
    with listening(Scanner(tmp_path / "scanner", PATTERN)) as scanner:
        yield scanner


def test_codes_arrive_once_with_their_time(scanner):
    sent_at = time.monotonic()
    scanner.send("Pside/1\r\nNoRead\r\x02PTür/2\x03Pside/3\n".encode())
    code, read_at = scanner.codes.get(timeout=WAIT_S)
    assert sent_at <= read_at <= time.monotonic()
    assert [code.code, scanner.next_code(), scanner.next_code()] == ["side", "Tür", "side"]
    assert scanner.alarms.active() == []


@pytest.mark.parametrize(
    "data",
    [b"other\r", b"P\xff\x01/1\r", b"Pside\0/1\r", b"P" + b"a" * 600 + b"/1\r"],
    ids=["foreign", "noise", "parity error", "long"],
)
def test_what_is_no_part_code_raises_an_alarm(scanner, data):
    scanner.send(data)
    scanner.wait_for_alarms("barcode.unreadable")
    scanner.send(b"Pgood/1\r")
    assert scanner.next_code() == "good"
    scanner.wait_for_alarms()


def test_neither_half_of_a_cut_label_is_used(scanner):
    scanner.send(b"PTO")
    scanner.wait_for_alarms("barcode.unreadable")
    scanner.send(b"P-left/1\rPgood/2\r")
    assert scanner.next_code() == "good"


def test_the_end_of_a_label_that_began_before_the_port_opened_is_not_used(tmp_path, monkeypatch):
    opens = serial.Serial.open

    def mid_label(port):
        opens(port)
        scanner.send(b"P-left/1\r")
        until(lambda: port.in_waiting)

    monkeypatch.setattr(serial.Serial, "open", mid_label)
    with listening(scanner := Scanner(tmp_path / "scanner", PATTERN)):
        scanner.send(b"Pgood/2\r")
        assert scanner.next_code() == "good"


GS1 = r"(?:\]\w\d)?01\d{14}240([^\x1d]+).*"
ISO_15434 = r".*\x1dP([^\x1d\x1e]+).*"


@pytest.mark.parametrize(
    ("pattern", "label"),
    [
        (GS1, b"]C10104012400000009240side-left\x1d21000240\r"),
        (GS1, b"\x1d0104012400000009240side-left\x1d10A7\x1d21000042\r\n"),
        (ISO_15434, b"[)>\x1e06\x1d1PX9\x1dPside-left\x1dS42\x1e\x04\r"),
    ],
)
def test_the_manuals_patterns_read_labels_with_separators(tmp_path, pattern, label):
    assert f"`'{pattern}'`" in (Path(__file__).parents[2] / "docs" / "templates.md").read_text()
    with listening(Scanner(tmp_path / "scanner", pattern)) as scanner:
        scanner.send(label)
        until(lambda: scanner.codes.qsize() or scanner.alarms.active())
        assert scanner.codes.get_nowait()[0].code == "side-left"


@pytest.mark.parametrize(
    ("pattern", "label", "fields"),
    [
        (".+", "side", ("side", None, None)),
        (PATTERN, "Pside/42", ("side", None, None)),
        (r"(?P<order>\w+)/(.+)/(?P<serial>\d+)", "A7/side/042", ("side", "042", "A7")),
        (r"(X|Y)(?P<Part>\w+)(?:/(?P<Serial>\d*))?", "Xside", ("side", None, None)),
        (r"(?P<serial>\d+)", "042", (None, "042", None)),
        (r"(?P<serial>\d+)/(\w*)", "042/", None),
    ],
)
def test_a_pattern_names_part_serial_and_order(pattern, label, fields):
    assert Barcode.parse(label, re.compile(pattern)) == (fields and Barcode(label, *fields))


def test_the_kernel_is_told_to_turn_a_damaged_byte_into_nul(scanner):
    """A pseudo-terminal has no parity to get wrong, so this reads what POSIX says decides it."""
    deciding = termios.INPCK | termios.IGNPAR | termios.PARMRK | termios.IGNBRK | termios.BRKINT
    assert termios.tcgetattr(scanner.wire)[0] & deciding == termios.INPCK


def test_it_reconnects(scanner):
    scanner.unplug()
    scanner.wait_for_alarms("barcode.disconnected")
    scanner.plug_in()
    scanner.send(b"Pside/1\r")
    assert scanner.next_code() == "side"
    scanner.wait_for_alarms()
