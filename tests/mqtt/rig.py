"""Real records and their publisher, without the line in front of them."""

import json
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

from inspector.alarms import Alarms
from inspector.mqtt.publisher import Publisher
from inspector.mqtt.settings import MqttSettings
from inspector.records.alarm_log import AlarmLog
from inspector.records.entries import DeliveryState
from inspector.records.settings import RecordsSettings
from inspector.records.store import Records
from tests.records.panels import result


@contextmanager
def publishing(folder, section, is_judging=lambda: False):
    with ExitStack() as stack:
        log = stack.enter_context(closing(AlarmLog(folder)))
        alarms = Alarms(log.note)
        records = Records(folder, RecordsSettings(min_free_gb=0.001), alarms)
        stack.callback(records.close)
        state, settings = {"state": "ready"}, MqttSettings(**section)
        publisher = Publisher(settings, folder, records, alarms, log, lambda: state, is_judging)
        stack.callback(publisher.close)
        for stage in (log, records, publisher):
            stage.start()

        def produce(panels=1):
            for _ in range(panels):
                records.settle(records.add(result()), DeliveryState.TAKEN)

        def trouble():
            return "".join(
                f"{a.message}: {a.detail}" for a in alarms.active() if a.code == "mqtt.disconnected"
            )

        yield SimpleNamespace(
            records=records, alarms=alarms, state=state, produce=produce, trouble=trouble
        )


if __name__ == "__main__":
    with publishing(Path(sys.argv[1]), json.loads(sys.argv[2])) as station:
        for panels in sys.stdin:
            station.produce(int(panels))
            print("stored", flush=True)
