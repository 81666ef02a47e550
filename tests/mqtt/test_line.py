"""The whole station, from a label on the belt to the MES."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from inspector.records.database import Reader
from inspector.records.history import History
from inspector.simulation import demo
from inspector.simulation.soak import plan
from inspector.simulation.soak.run import run_soak
from inspector.station.setup_files import Setup
from tests.mqtt.rig import publishing
from tests.plc.wiring import until
from tests.station import rig


def test_the_mes_learns_what_became_of_a_labelled_panel(tmp_path, broker, mes):
    (password := tmp_path / "password").write_text("hush")
    section = broker.section | {"username": "line2", "password_file": password}
    pattern = demo.layout({}, tracking=True).label_pattern
    layout = replace(rig.layout(mqtt=section), label_pattern=pattern, gap_mm=1000)
    with rig.running(tmp_path, layout) as line:
        until(lambda: mes.state() == "ready")
        until(lambda: "barcode.disconnected" not in {a.code for a in line.station.alarms.active()})
        label = demo.label(rig.good().part, 42)

        def feed_and_look():  # A busy machine may send a label too late, which drops it.
            line.outcome(line.feed(rig.good(), label=label))
            return [panel for panel in mes.got("results") if panel["barcode"]]

        panel, *_ = until(feed_and_look)
        assert (panel["barcode"], panel["code"]) == ("WO-1001/tile/SN000042", "tile")
        assert (panel["serial"], panel["order"]) == ("SN000042", "WO-1001")
        assert line.station.status().components["mqtt"].health == "ok"

        broker.stop()
        until(lambda: line.station.status().components["mqtt"].health == "warning")
        rig.feed_until(line, rig.good(), rig.is_pass)
        assert "hush" not in repr(line.station.records.audit.page())
        assert password in Setup.load(tmp_path).secrets


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_500_panels_outlast_a_minute_without_the_broker_and_a_kill(
    tmp_path, broker, mes, monkeypatch
):
    """The soak kills the station at its middle panel, while the broker is stopped."""
    layout = plan.layout(0.25)
    layout = replace(layout, sections={**layout.sections, "mqtt": broker.section})
    monkeypatch.setattr(plan, "layout", lambda _: layout)

    def outage():
        until(lambda: len(mes.ids()) >= 150, timeout_s=300)
        broker.stop()
        time.sleep(60)
        broker.start()

    with ThreadPoolExecutor() as pool:
        over = pool.submit(outage)
        audit = run_soak(tmp_path, panels=580, kills=1, seed=0, pace_s=0.25)
        over.result()
    sent_live = len(mes.ids())
    # The soak ends with another kill, which may catch the last panel on its way.
    with publishing(tmp_path, broker.section), closing(Reader(tmp_path)) as reader:
        stored = [panel.id for panel in History(reader).stream()][::-1]
        until(lambda: stored[-1] in mes.ids())
    print(f"{audit.table()}\n{len(stored)} stored, {sent_live} sent by then,")
    print(f"{len(mes.got('results')) - len(stored)} repeated")
    assert sent_live >= 500
    assert mes.ids() == stored
