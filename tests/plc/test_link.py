import shutil
import subprocess
import time
from contextlib import ExitStack

import pytest

from inspector.alarms import Alarms
from inspector.plc.link import Delivery, PlcLink
from inspector.plc.modbus import Modbus
from inspector.plc.registers import Command, Flag, Gate, Report, Signals, StateCode, VerdictCode
from inspector.plc.settings import PlcSettings
from inspector.simulation.plc import PlcFault, SimulatedPlc
from inspector.simulation.plc_server import HOST, RegisterServer
from tests.plc.wiring import serial_cable, until


class Bench:
    """A link and a simulated PLC, with nothing behind the link."""

    def __init__(self, stack, transport="tcp", **layout):
        changes = {"heartbeat_timeout_s": 0.6, "ack_timeout_s": 0.2}
        plc_end = None
        if transport == "rtu":
            plc_end, our_end = stack.enter_context(serial_cable())
            changes |= {"host": None, "serial_port": our_end, "parity": "N"}
        self.plc = stack.enter_context(SimulatedPlc(serial_port=plc_end, **layout))
        self.settings = self.plc.settings.model_copy(update=changes)
        self.signals = Signals(True, StateCode.READY, Flag(0), 0)
        self.polls, self.receipts = [], []
        self.start_link()
        stack.callback(lambda: self.link.stop())

    def start_link(self):
        self.alarms = Alarms()
        self.link = PlcLink(
            self.settings,
            self.alarms,
            lambda: self.signals,
            self.polls.append,
            self.receipts.append,
        )
        self.link.start()
        until(lambda: self.link.has_heard_plc)

    def send(self, record_id, *, lifetime_s=60, announced_at=None, verdict=VerdictCode.FAIL, id=7):
        report = Report(verdict, 0, id, record_id)
        self.link.deliver(Delivery(report, announced_at, None, time.monotonic() + lifetime_s))

    def records(self):
        return [taken.report.record_id for taken in self.plc.taken]

    def settled(self):
        return [(receipt.delivery.report.record_id, receipt.taken) for receipt in self.receipts]

    def blocking(self):
        return [alarm.code for alarm in self.alarms.active() if alarm.blocking]

    def announcements(self):
        return [poll.announcement for poll in self.polls if poll.announcement]


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.mark.parametrize("transport", ["tcp", "rtu"])
def test_results_arrive_in_order_and_once(stack, transport):
    bench = Bench(stack, transport)
    for record_id in range(70_000, 70_010):
        bench.send(record_id)
    until(lambda: len(bench.plc.taken) == 10)
    assert bench.records() == list(range(70_000, 70_010))
    assert [taken.sequence for taken in bench.plc.taken] == list(range(1, 11))
    until(lambda: bench.link.idle and bench.plc.station_state is StateCode.READY)
    assert bench.settled() == [(record_id, True) for record_id in range(70_000, 70_010)]


@pytest.mark.parametrize("transport", ["tcp", "rtu"])
@pytest.mark.parametrize(
    ("fault", "alarm"),
    [
        (PlcFault.REFUSED, "plc.link"),
        (PlcFault.MUTE, "plc.link"),
        (PlcFault.SLOW, "plc.link"),
        (PlcFault.DROPPED_LINK, "plc.link"),
        (PlcFault.EXCEPTIONS, "plc.link"),
        (PlcFault.RESTART, "plc.link"),
        (PlcFault.STOPPED, "plc.heartbeat"),
    ],
)
def test_a_fault_is_named_and_what_it_delayed_is_never_delivered(stack, transport, fault, alarm):
    bench = Bench(stack, transport)
    bench.send(1)
    until(lambda: bench.receipts)
    bench.plc.suffer(fault)
    until(lambda: alarm in bench.blocking())
    bench.send(2, lifetime_s=0.05)
    until(lambda: bench.link.idle)
    assert "plc.undelivered" in [active.code for active in bench.alarms.active()]

    bench.plc.suffer(None)
    until(lambda: not bench.blocking())
    bench.send(3)
    until(lambda: bench.link.idle and bench.plc.station_state is StateCode.READY)
    assert bench.records() == [1, 3]
    assert bench.settled() == [(1, True), (2, False), (3, True)]


def test_each_lost_verdict_needs_its_own_acknowledgement(stack):
    bench = Bench(stack, "tcp")
    bench.plc.suffer(PlcFault.REFUSED)
    until(lambda: "plc.link" in bench.blocking())
    for record in (1, 2):
        bench.send(record, lifetime_s=0.05)
        until(lambda: bench.link.idle)
        assert not bench.alarms.acknowledge("plc.undelivered").acknowledged


@pytest.mark.parametrize("transport", ["tcp", "rtu"])
def test_the_next_result_waits_for_the_acknowledgement(stack, transport):
    bench = Bench(stack, transport)
    bench.plc.suffer(PlcFault.NO_ACKNOWLEDGEMENT)
    bench.send(1)
    bench.send(2, lifetime_s=0.05)
    bench.send(3)
    until(lambda: "plc.no_acknowledgement" in bench.blocking())
    bench.plc.suffer(None)
    until(lambda: 3 in bench.records() and not bench.blocking())
    assert bench.records() == [1, 3]


def test_a_verdict_that_was_written_but_not_acknowledged_in_time_is_missed(stack):
    bench = Bench(stack)
    bench.plc.suffer(PlcFault.NO_ACKNOWLEDGEMENT)
    bench.send(1, lifetime_s=0.5)
    until(lambda: bench.receipts)
    bench.send(2)
    bench.link.stop()
    assert bench.settled() == [(1, False), (2, False)]


def test_a_pass_that_no_panel_got_is_missed(stack):
    bench = Bench(stack)
    for panel in range(16):  # The first is past the gate by the time that the last is announced.
        bench.plc.announce(panel)
    until(lambda: 16 in [announcement.panel_id for announcement in bench.announcements()])
    bench.send(1, verdict=VerdictCode.PASS, id=1)
    bench.send(2, verdict=VerdictCode.PASS, id=16)
    until(lambda: bench.link.idle)
    assert bench.settled() == [(1, False), (2, True)]


def test_bypass_and_a_lost_track_are_reported_for_as_long_as_they_last(stack):
    bench = Bench(stack)

    def codes():
        return {alarm.code for alarm in bench.alarms.active()}

    bench.plc.bypass = True
    until(lambda: codes() == {"plc.bypass"} and bench.polls[-1].gate is Gate.BYPASS)
    bench.plc.bypass = False
    bench.plc.suffer(PlcFault.RESTART)
    bench.plc.suffer(None)
    until(lambda: codes() == {"plc.tracking"})
    bench.plc.announce("the next, once the belt has run empty")
    until(lambda: not codes())


def test_nothing_is_written_to_a_device_without_a_heartbeat(stack):
    reads, writes, alarms = [], [], Alarms()
    server = RegisterServer(
        lambda address, count: reads.append(address) or [7] * count,
        lambda *write: writes.append(write),
        size=116,
        unit=1,
        serial_port=None,
    )
    stack.callback(server.close)
    server.listen()
    settings = PlcSettings(host=HOST, port=server.port, heartbeat_timeout_s=0.2)
    signals = Signals(True, StateCode.READY, Flag(0), 0)
    link = PlcLink(settings, alarms, lambda: signals, lambda _: None, lambda _: None)
    link.start()
    link.deliver(Delivery(Report(VerdictCode.PASS, 0, 7, 1), None, None, time.monotonic() + 60))
    until(lambda: "plc.heartbeat" in [alarm.code for alarm in alarms.active()])
    link.stop()
    assert reads
    assert writes == []


def test_a_write_that_lands_after_its_timeout_is_not_repeated(stack):
    bench = Bench(stack)
    bench.link.stop()

    def slow_down_and_send(poll):
        # On the link's own thread, so that the result is the very next request.
        if poll.announcement:
            bench.plc.suffer(PlcFault.SLOW)
            bench.send(1)

    bench.link = PlcLink(
        bench.settings, bench.alarms, lambda: bench.signals, slow_down_and_send, lambda _: None
    )
    bench.link.start()
    until(lambda: bench.link.has_heard_plc)
    bench.plc.announce("panel")
    until(bench.records)
    bench.plc.suffer(None)
    until(lambda: not bench.blocking() and bench.plc.station_state is StateCode.READY)
    bench.send(2)
    until(lambda: 2 in bench.records())
    assert bench.records() == [1, 2]


def test_a_restarted_station_respects_the_result_that_it_left(stack):
    bench = Bench(stack)
    bench.send(1)
    until(bench.records)
    bench.plc.suffer(PlcFault.NO_ACKNOWLEDGEMENT)
    bench.send(2)
    until(lambda: "plc.no_acknowledgement" in bench.blocking())
    bench.link.stop()

    bench.settings = bench.settings.model_copy(update={"ack_timeout_s": 3600})
    bench.start_link()
    bench.send(3)
    until(lambda: "plc.no_acknowledgement" in bench.blocking())
    bench.plc.suffer(None)
    until(lambda: 3 in bench.records())
    assert [(t.sequence, t.report.record_id) for t in bench.plc.taken] == [(1, 1), (2, 2), (3, 3)]


def test_the_sequence_number_skips_zero(stack):
    bench = Bench(stack)
    bench.link.stop()
    modbus = Modbus(bench.settings)
    modbus.write(110, [65535, 2, 0, 0, 0, 9])
    modbus.close()
    bench.start_link()
    bench.send(10)
    until(lambda: 10 in bench.records())
    assert [taken.sequence for taken in bench.plc.taken] == [65535, 1]


@pytest.mark.parametrize("panels", [1, 2])
def test_a_verdict_is_not_given_to_the_panel_that_inherits_its_id(stack, panels):
    bench = Bench(stack)
    until(lambda: bench.plc.station_heartbeat)
    for count in range(1, panels + 1):
        bench.plc.announce(f"old {count}")
        until(lambda count=count: len(bench.announcements()) == count)
    old = bench.announcements()[0]
    bench.plc.suffer(PlcFault.RESTART)
    bench.plc.suffer(None)
    bench.plc.announce("new")
    until(lambda: bench.plc.station_heartbeat and not bench.blocking())

    bench.send(1, announced_at=old.before)
    bench.send(2, announced_at=time.monotonic())
    until(bench.records)
    assert bench.records() == [2]


def test_bases_unit_and_orders_can_be_changed(stack):
    bench = Bench(
        stack,
        unit=17,
        plc_base=4200,
        station_base=4000,
        word_order="low_first",
        byte_order="low_first",
    )
    before = time.monotonic()
    bench.plc.announce("panel", "side-left")
    [announcement] = until(bench.announcements)
    assert (announcement.panel_id, announcement.code) == (1, "side-left")
    assert announcement.before > before

    bench.send(0x0001_0002)
    until(bench.records)
    modbus = Modbus(bench.settings)
    assert modbus.read(4010, 6) == [1, 2, 0, 7, 2, 1]
    assert modbus.read(4204, 1) == [ord("i") << 8 | ord("s")]
    modbus.close()


def test_the_heartbeat_stops_while_the_station_makes_no_progress(stack):
    bench = Bench(stack)
    bench.signals = Signals(False, StateCode.FAULT, Flag(0), 1)
    until(lambda: bench.plc.alarm_bits == 1)
    heartbeat = bench.plc.station_heartbeat
    bench.signals = Signals(False, StateCode.FAULT, Flag(0), 2)
    until(lambda: bench.plc.alarm_bits == 2)
    assert bench.plc.station_heartbeat == heartbeat


def test_a_held_reset_bit_resets_once(stack):
    bench = Bench(stack)
    bench.plc.command(Command.RESET_STOP)
    polls = len(bench.polls)
    until(lambda: len(bench.polls) > polls + 5)
    assert sum(poll.reset_stop for poll in bench.polls) == 1


@pytest.mark.skipif(not shutil.which("mbpoll"), reason="mbpoll is not installed")
def test_mbpoll_reads_the_documented_registers(stack):
    bench = Bench(stack)
    bench.signals = Signals(True, StateCode.READY, Flag.DRIFT_WARNING, 1 << 8)
    bench.plc.announce("panel", "AB")
    report = Report(VerdictCode.FAIL, 0b101, 1, 70_000, fine_bits=0b110)
    bench.link.deliver(Delivery(report, None, None, time.monotonic() + 60))
    until(lambda: bench.plc.taken and bench.plc.flags)

    def mbpoll(*options):
        command = ["mbpoll", "-0", "-1", "-p", str(bench.settings.port), *options, "127.0.0.1"]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return [int(line.split()[1]) for line in lines.splitlines() if line.startswith("[")]

    assert mbpoll("-r", "1", "-c", "4") == [1, 0, 1, 0x4142]
    assert mbpoll("-r", "101", "-c", "3") == [1, 2, 256]
    assert mbpoll("-r", "109", "-c", "5") == [0b110, 1, 2, 0b101, 1]
    assert mbpoll("-r", "114", "-t", "4:int", "-B") == [70_000]
