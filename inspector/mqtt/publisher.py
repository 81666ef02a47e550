"""Sends what the records hold beyond the cursor. Nothing on the line ever waits for it."""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from pydantic import TypeAdapter

from inspector.alarms import Alarms
from inspector.errors import UnusableError
from inspector.mqtt.connection import Connection
from inspector.mqtt.cursor import Cursor, Told
from inspector.mqtt.settings import MqttSettings
from inspector.records.alarm_log import AlarmLog, RecentAlarm
from inspector.records.database import StorageError
from inspector.records.entries import PanelSummary
from inspector.records.store import Records
from inspector.stage import Stage

_log = logging.getLogger(__name__)

_ALARM = "mqtt.disconnected"
_OFFLINE = json.dumps({"state": "offline", "ready": False}).encode()
_PANEL = TypeAdapter(PanelSummary)
_STEP = 50
"""Panels between two looks at the state and the alarms."""
_IDLE_S = 0.2
_FAREWELL_S = 3.0


class Publisher(Stage):
    def __init__(
        self,
        settings: MqttSettings,
        folder: Path,
        records: Records,
        alarms: Alarms,
        alarm_log: AlarmLog,
        state: Callable[[], Mapping[str, object]],
        is_judging: Callable[[], bool],
    ) -> None:
        """Make it before the first panel is stored. `state` gives what JSON can hold."""
        super().__init__("mqtt")
        settings.check_files()
        self._settings, self._history, self._state = settings, records.history, state
        self._alarms, self._alarm_log, self._is_judging = alarms, alarm_log, is_judging
        past = {_event(alarm) for alarm in alarm_log.recent() if alarm.until}
        first = Told() if settings.backfill else Told(panel=records.last_id, alarms=past)
        self._cursor = Cursor(folder, first, records.last_id)
        self._sent_state = b""

    def close(self) -> None:
        self.stop(_FAREWELL_S)

    def _run(self) -> None:
        while not self.is_stopping:
            try:
                with closing(Connection(self._settings, self._topic("state"), _OFFLINE)) as broker:
                    broker.open()
                    self._follow(broker)
            except (OSError, UnusableError) as error:
                self._complain(str(error))
            except Exception:
                _log.exception("the MQTT publisher failed")
                self._complain("the log has the details")
            self._cursor.save()
            self._stopping.wait(self._settings.reconnect_s)

    def _follow(self, broker: Connection) -> None:
        self._sent_state = b""
        is_last_round = False
        while not is_last_round:
            is_last_round = self.is_stopping
            self._send_state(broker)
            self._send_alarms(broker)
            may_go_on = self._send_panels(broker)
            self._alarms.clear(_ALARM)
            self._cursor.save_if_due()
            if not (may_go_on or self.is_stopping):
                broker.idle(_IDLE_S)

    def _send_state(self, broker: Connection) -> None:
        if (state := json.dumps(self._state()).encode()) != self._sent_state:
            broker.publish(self._topic("state"), state, retain=True)
            self._sent_state = state

    def _send_alarms(self, broker: Connection) -> None:
        told, recent = self._cursor.told, self._alarm_log.recent()[::-1]
        events = {
            _event(alarm): alarm for alarm in sorted(recent, key=lambda a: a.until or a.since)
        }
        told.alarms &= events.keys()
        for event, alarm in events.items():
            if event not in told.alarms:
                broker.publish(self._topic("alarms"), alarm.model_dump_json().encode())
                told.alarms.add(event)

    def _send_panels(self, broker: Connection) -> bool:
        """Whether to send more at once. Catching up competes with a verdict for the interpreter."""
        try:
            panels = self._history.after(self._cursor.told.panel, limit=_STEP)
        except StorageError:
            return False  # The records raise their own alarm, which must still get out.
        for panel in panels:
            broker.publish(self._topic("results"), _PANEL.dump_json(panel))
            self._cursor.told.panel = panel.id
            if self._is_judging():
                return False
        return len(panels) == _STEP

    def _topic(self, name: str) -> str:
        return f"{self._settings.topic}/{name}"

    def _complain(self, why: str) -> None:
        self._alarms.set(
            _ALARM,
            f"Results do not reach the MQTT broker at {self._settings.address}",
            "The line runs on, and they will be sent later. Check the broker, the network and "
            "the config's [mqtt].",
            detail=why,
        )


def _event(alarm: RecentAlarm) -> str:
    return f"{alarm.code} {alarm.since.isoformat()} {'ended' if alarm.until else 'began'}"
