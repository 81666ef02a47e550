import os
import queue
import time

import pytest

from inspector.acquisition.barcode import BarcodeReader, BarcodeSettings
from inspector.alarms import Alarms

WAIT_S = 60


class Scanner:
    """The far end of a pseudo-terminal, behind a stable name as udev would give it."""

    def __init__(self, link):
        self.link, self.codes, self.alarms = link, queue.Queue(), Alarms()
        settings = BarcodeSettings(port=str(link), pattern=r"P(.+)/\d+", reconnect_s=0.02)
        self.reader = BarcodeReader(settings, self.alarms, lambda *code: self.codes.put(code))

    def plug_in(self):
        self.wire, device = os.openpty()
        self.link.symlink_to(os.ttyname(device))
        os.close(device)
        assert self.reader.connected.wait(WAIT_S)

    def unplug(self):
        self.link.unlink()
        os.close(self.wire)

    def send(self, data):
        os.write(self.wire, data)

    def next_code(self):
        return self.codes.get(timeout=WAIT_S)[0]

    def wait_for_alarms(self, *codes):
        deadline = time.monotonic() + WAIT_S
        while tuple(alarm.code for alarm in self.alarms.active()) != codes:
            assert time.monotonic() < deadline, self.alarms.active()
            time.sleep(0.01)


@pytest.fixture
def scanner(tmp_path):
    scanner = Scanner(tmp_path / "scanner")
    scanner.reader.start()
    scanner.plug_in()
    yield scanner
    scanner.reader.stop()
    scanner.unplug()


def test_codes_arrive_once_with_their_time(scanner):
    sent_at = time.monotonic()
    scanner.send("Pside/1\r\nNoRead\r\x02PTür/2\x03Pside/3\n".encode())
    code, read_at = scanner.codes.get(timeout=WAIT_S)
    assert sent_at <= read_at <= time.monotonic()
    assert [code, scanner.next_code(), scanner.next_code()] == ["side", "Tür", "side"]
    assert scanner.alarms.active() == []


@pytest.mark.parametrize(
    "data",
    [b"other\r", b"P\xff\x01/1\r", b"P" + b"a" * 600 + b"/1\r"],
    ids=["foreign", "noise", "long"],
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


def test_it_reconnects(scanner):
    scanner.unplug()
    scanner.wait_for_alarms("barcode.disconnected")
    scanner.plug_in()
    scanner.send(b"Pside/1\r")
    assert scanner.next_code() == "side"
    scanner.wait_for_alarms()
