"""The PLC's side of the belt: its sensor input and its reject gate."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from inspector.plc.registers import Report, VerdictCode
from inspector.simulation.belt import Belt, Passage
from inspector.simulation.plc import SimulatedPlc
from inspector.simulation.samples import Ticket, TriggerFault


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of a panel at the gate."""

    passage: Passage
    report: Report | None
    """None if no verdict came for it in time."""

    @property
    def ticket(self) -> Ticket:
        ticket: Ticket = self.passage.load.tag
        return ticket

    @property
    def passed(self) -> bool:
        return self.report is not None and self.report.verdict is VerdictCode.PASS

    @property
    def deserves_pass(self) -> bool:
        return not self.ticket.sample.faulty and not self.passage.spoiled


@dataclass(frozen=True, slots=True)
class Phantom:
    """A panel that the PLC believes in after a spurious trigger."""

    position_mm: float


class Conveyor:
    """Its PLC knows each panel by the index of its passage. `plc` are `SimulatedPlc` keys."""

    def __init__(
        self, belt: Belt, gate_mm: float, on_outcome: Callable[[Outcome], None], **plc: Any
    ) -> None:
        self._belt, self._gate_mm, self._on_outcome = belt, gate_mm, on_outcome
        self._next_index = 0
        self._triggers: deque[tuple[float, int | Phantom, str | None]] = deque()
        self._travelling: deque[Passage] = deque()
        self._phantoms: deque[Phantom] = deque()
        self.plc = SimulatedPlc(read_inputs=self._read_inputs, **plc)

    def _read_inputs(self) -> None:
        position_mm = self._belt.position_mm()
        for passage in self._belt.passages(self._next_index):
            self._next_index = passage.index + 1
            self._travelling.append(passage)
            self._schedule_triggers(passage)
        while self._triggers and self._triggers[0][0] <= position_mm:
            self.plc.announce(*self._triggers.popleft()[1:])
        while self._travelling and self._travelling[0].front_mm + self._gate_mm <= position_mm:
            passage = self._travelling.popleft()
            self._on_outcome(Outcome(passage, self.plc.gate(passage.index)))
        while self._phantoms and self._phantoms[0].position_mm + self._gate_mm <= position_mm:
            self.plc.gate(self._phantoms.popleft())

    def _schedule_triggers(self, passage: Passage) -> None:
        ticket: Ticket = passage.load.tag
        if ticket.trigger_fault is not TriggerFault.MISSED:
            self._triggers.extend((edge, passage.index, ticket.code) for edge in passage.edges_mm)
        if ticket.trigger_fault is TriggerFault.SPURIOUS:
            phantom = Phantom((passage.back_mm + passage.end_mm) / 2)
            self._phantoms.append(phantom)
            self._triggers.append((phantom.position_mm, phantom, ticket.code))
