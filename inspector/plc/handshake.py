"""The station's side of the handshake: heartbeats both ways, announcements in, verdicts out.

It has no thread, socket or clock of its own, so the tests can search all of its states.
"""

import logging
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from inspector.alarms import Alarms
from inspector.plc import registers
from inspector.plc.modbus import ModbusError
from inspector.plc.polling import Poll, Readings
from inspector.plc.registers import Report, Signals
from inspector.plc.settings import PlcSettings

_log = logging.getLogger(__name__)

HEARTBEAT_S = 0.2


@dataclass(frozen=True, slots=True)
class Delivery:
    """A verdict on its way. Times are monotonic."""

    report: Report
    announced_at: float | None
    ended_at: float | None
    """When the panel's scan ended, if there was one."""
    expires_at: float


@dataclass(frozen=True, slots=True)
class Receipt:
    """What became of a verdict. There is exactly one for each."""

    delivery: Delivery
    taken: bool
    """The PLC was seen to acknowledge it before it expired, and did not refuse it."""
    at: float


class Registers(Protocol):
    """Both calls raise `ModbusError` on failure."""

    def read(self, address: int, count: int) -> list[int]: ...
    def write(self, address: int, values: list[int], within_s: float = math.inf) -> None: ...


class Handshake:
    """Writes each verdict at most once and never after it expires; the PLC rejects the rest.

    Any thread may append to `outbox`; all else is for one thread.
    """

    def __init__(
        self,
        settings: PlcSettings,
        plc: Registers,
        clock: Callable[[], float],
        alarms: Alarms,
        signals: Callable[[], Signals],
        on_poll: Callable[[Poll], None],
        on_settled: Callable[[Receipt], None],
    ) -> None:
        self._settings, self._plc, self._clock, self._alarms = settings, plc, clock, alarms
        self._signals, self._on_poll, self._on_settled = signals, on_poll, on_settled
        self.outbox: deque[Delivery] = deque()
        self.in_flight: Delivery | None = None
        self.readings = Readings(settings)
        self._connected_at: float | None = None
        self._heartbeat = 0
        self._signalled: tuple[Signals, float] | None = None
        self._sequence = 0
        self._acknowledged = 0
        self._awaited_since: float | None = None
        """Since when the result in the PLC has lacked its acknowledgement."""

    def exchange(self) -> None:
        """One round of requests."""
        try:
            if self._connected_at is None:
                self._resynchronise()
                self._connected_at = self._clock()
            else:
                self._write_result()
                self._poll(resynchronise=False)
            self._check(self._connected_at)
            self._write_result()
            self._write_signals()
        except ModbusError:
            self._connected_at = None
            raise
        finally:
            self._drop_void()

    def abandon(self) -> None:
        self._land("the station stopped")
        while self.outbox:
            self._settle(self.outbox.popleft(), "the station stopped")

    def _resynchronise(self) -> None:
        # No other read has this length, so once it is answered no late reply to one can follow.
        heartbeat, _ = self._plc.read(self._settings.station_base, 2)
        if self._heartbeat and not heartbeat:
            # The PLC has lost its memory, even if its next panel has the id of its last.
            self.readings.ids_restarted_at = self._clock()
        self._signalled = None
        self._poll(resynchronise=True)

    def _poll(self, *, resynchronise: bool) -> None:
        asked_at = self._clock()
        block = self._plc.read(self._settings.plc_base, self._settings.plc_block_size)
        self._on_poll(self.readings.take(block, asked_at, self._clock()))

        self._acknowledged = block[registers.ACKNOWLEDGEMENT]
        self._drop_void()
        if self._acknowledged == self._sequence:
            refused = block[registers.COMMANDS] & registers.PASS_REFUSED
            self._land("the PLC had no such panel before its gate" if refused else None)
        held, is_ours = self._sequence, self._sequence != 0
        if resynchronise or self._acknowledged != held:
            # Either side may have restarted, so what counts is the result that the PLC holds.
            [held] = self._plc.read(self._settings.station_base + registers.SEQUENCE, 1)
            self._sequence = self._sequence or held or self._acknowledged
        if held in (0, self._acknowledged):
            self._awaited_since = None
        elif self._awaited_since is None:
            # A result from before our restart has waited for nobody knows how long.
            self._awaited_since = asked_at if is_ours else -math.inf

    def _check(self, connected_at: float) -> None:
        now, settings = self._clock(), self._settings
        if self._plc_is_running():
            self._alarms.clear("plc.heartbeat")
        elif self.readings.heartbeat_at or now - connected_at > settings.heartbeat_timeout_s:
            self._alarms.set(
                "plc.heartbeat",
                f"The PLC's heartbeat in register {settings.plc_base} stands still",
                "Put the PLC in RUN, and check plc_base. The PLC's program must change the "
                "register at least every second.",
                blocking=True,
            )
        if self._awaited_since is None:
            self._alarms.clear("plc.no_acknowledgement")
        elif now - self._awaited_since > settings.ack_timeout_s:
            self._alarms.set(
                "plc.no_acknowledgement",
                "The PLC does not acknowledge the last result, so no further one can be sent",
                f"The PLC's program must copy register {settings.station_base + registers.SEQUENCE}"
                f" to register {settings.plc_base + registers.ACKNOWLEDGEMENT} once it has taken "
                "a result.",
                blocking=True,
            )

    def _plc_is_running(self) -> bool:
        beat_at, limit_s = self.readings.heartbeat_at, self._settings.heartbeat_timeout_s
        return beat_at is not None and self._clock() - beat_at <= limit_s

    def _write_result(self) -> None:
        self._drop_void()
        # A stopped PLC would find the result when it runs again, and take it as fresh.
        if not self.outbox or self._awaited_since is not None or not self._plc_is_running():
            return
        self._land("the PLC does not hold it")
        self._sequence = registers.successor(self._sequence)
        if self._sequence == self._acknowledged:
            self._sequence = registers.successor(self._sequence)
        # It may arrive even if the write fails, so it is never sent again.
        delivery = self.in_flight = self.outbox[0]
        self.outbox.popleft()
        self._plc.write(
            self._settings.station_base + registers.RESULT,
            delivery.report.encode(self._sequence, self._settings.word_order),
            within_s=delivery.expires_at - self._clock(),
        )
        self._awaited_since = self._clock()

    def _drop_void(self) -> None:
        if self.in_flight and (why := self._why_void(self.in_flight)):
            self._land(why)
        while self.outbox and (why := self._why_void(self.outbox[0])):
            self._settle(self.outbox[0], why)
            self.outbox.popleft()

    def _why_void(self, delivery: Delivery) -> str | None:
        announced_at = delivery.announced_at
        if announced_at is not None and announced_at < self.readings.ids_restarted_at:
            return "the PLC has started its panel ids again"
        return "its deadline has passed" if self._clock() > delivery.expires_at else None

    def _land(self, why_missed: str | None) -> None:
        if self.in_flight:
            self._settle(self.in_flight, why_missed)
            self.in_flight = None

    def _settle(self, delivery: Delivery, why_missed: str | None) -> None:
        if why_missed:
            record = delivery.report.record_id
            _log.warning(
                "record %d not delivered: %s", record, why_missed, extra={"record": record}
            )
            self._alarms.set(
                "plc.undelivered",
                f"The PLC did not take the verdict of record {record}: {why_missed}",
                "The PLC rejects such a panel: run it again. If this repeats, check the PLC link, "
                "and that line.deadline_s ends before the gate.",
                anew=True,
            )
        else:
            self._alarms.clear("plc.undelivered")
        self._on_settled(Receipt(delivery, not why_missed, self._clock()))

    def _write_signals(self) -> None:
        # Without a heartbeat this may be any device, and these registers its physical outputs.
        if self.readings.heartbeat_at is None:
            return
        signals = self._signals()
        if self._signalled:
            previous, written_at = self._signalled
            if signals == previous and self._clock() - written_at < HEARTBEAT_S:
                return
        heartbeat = registers.successor(self._heartbeat) if signals.alive else self._heartbeat
        values = [heartbeat, int(signals.state), int(signals.flags), signals.alarm_bits]
        self._plc.write(self._settings.station_base, values)
        self._heartbeat, self._signalled = heartbeat, (signals, self._clock())
