import json
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from inspector.errors import UnusableError
from inspector.mqtt.settings import MqttSettings
from inspector.records.entries import DeliveryState
from inspector.settings import validate
from tests.mqtt.broker import HOST, TOPIC, Mes
from tests.mqtt.rig import publishing
from tests.plc.wiring import until
from tests.records.panels import released_records, result

SECRET = "sésame 1"


def test_500_panels_outlast_a_stopped_broker_and_a_killed_station(tmp_path, broker, mes):
    command = [sys.executable, "-m", "tests.mqtt.rig", tmp_path, json.dumps(broker.section)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as first_life:
        print(200, file=first_life.stdin, flush=True)
        until(mes.ids)
        broker.stop()
        print(200, file=first_life.stdin, flush=True)
        assert [first_life.stdout.readline() for _ in "12"] == ["stored\n"] * 2
        first_life.kill()
    with publishing(tmp_path, broker.section) as station:
        station.produce(100)
        until(station.trouble)
        broker.start()
        until(lambda: 500 in mes.ids() and not station.trouble())
    assert mes.ids() == list(range(1, 501))


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_panel_is_sent_once_it_is_settled_and_not_again(tmp_path, broker, mes, protocol):
    section = broker.section | {"protocol": protocol}
    with publishing(tmp_path, section) as station:
        pending = station.records.add(result(part="a/#"), serial="007")
        station.produce()
        for state in ("fault", "ready"):  # Two rounds, in which it could have been sent.
            station.state["state"] = state
            until(lambda: mes.state() == station.state["state"])
        assert mes.ids() == []
        station.records.settle(pending, DeliveryState.MISSED)
        until(lambda: mes.ids() == [1, 2])
    with publishing(tmp_path, section) as station:
        station.produce()
        until(lambda: 3 in mes.ids())
    first, *others = mes.got("results")
    assert (first["part"], first["serial"], first["delivery"]) == ("a/#", "007", "missed")
    assert [panel["id"] for panel in others] == [2, 3]


@pytest.mark.parametrize(
    ("backfill", "cursor", "ids"),
    [
        (False, None, [4]),
        (True, None, [1, 2, 3, 4]),
        (False, "\0\0", [1, 2, 3, 4]),
        (False, '{"panel": 900}', [1, 2, 3, 4]),
    ],
    ids=["new", "backfill", "damaged cursor", "foreign cursor"],
)
def test_where_it_starts(tmp_path, broker, mes, backfill, cursor, ids):
    released_records(folder := tmp_path / "data")
    if cursor:
        (folder / "mqtt.json").write_text(cursor)
    with publishing(folder, broker.section | {"backfill": backfill}) as station:
        station.produce()
        until(lambda: 4 in mes.ids())
    assert mes.ids() == ids


def test_alarms_are_sent_as_they_begin_and_end_even_if_nobody_listened(tmp_path, broker, mes):
    def camera():
        alarms = [alarm for alarm in mes.got("alarms") if alarm["code"] == "camera.removed"]
        return list(dict.fromkeys((alarm["message"], bool(alarm["until"])) for alarm in alarms))

    with publishing(tmp_path, broker.section) as station:
        station.alarms.set("camera.removed", "first", "Plug it in.")
        until(camera)
        broker.stop()
        station.alarms.clear("camera.removed")
        station.alarms.set("camera.removed", "second", "Plug it in.")
        station.alarms.clear("camera.removed")
    broker.start()
    with publishing(tmp_path, broker.section):
        until(lambda: len(camera()) == 3)
    assert camera() == [("first", False), ("first", True), ("second", True)]


def test_the_state_is_retained_and_so_is_the_will(tmp_path, broker, mes):
    with publishing(tmp_path, broker.section):
        until(mes.state)
        with closing(Mes(broker, "late")) as late:
            assert until(late.state) == "ready"
    until(lambda: mes.state() == "offline")
    with closing(Mes(broker, "later")) as later:
        assert until(lambda: later.got("state")) == [{"state": "offline", "ready": False}]


def test_a_broker_that_hangs_holds_up_no_record(tmp_path, broker, mes):
    with publishing(tmp_path, broker.section) as station:
        until(mes.state)
        broker.process.send_signal(signal.SIGSTOP)
        try:
            station.produce(20)
            until(lambda: len(station.records.history.after(0)) == 20)
        finally:
            broker.process.send_signal(signal.SIGCONT)
        until(lambda: mes.ids() == list(range(1, 21)))


def test_a_message_that_the_broker_refuses_is_not_taken_for_sent(tmp_path, broker, mes):
    def allow(topic):
        (tmp_path / "acl").write_text(f"topic write {TOPIC}/state\ntopic write {TOPIC}/{topic}\n")
        broker.stop()
        broker.start("allow_anonymous true", f"acl_file {tmp_path / 'acl'}")

    allow("alarms")
    with publishing(tmp_path, broker.section | {"port": broker.guarded_port}) as station:
        station.produce()
        until(lambda: f"refused a message on {TOPIC}/results: Not authorized" in station.trouble())
        allow("#")
        until(lambda: mes.ids() == [1])


def certify(folder, name):
    files = folder / f"{name}.crt", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    names = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{HOST}"]
    subprocess.run(
        [*command.split(), *names, "-out", files[0], "-keyout", files[1]],
        check=True,
        capture_output=True,
    )
    return files


def test_tls_and_credentials(tmp_path, broker, mes, caplog):
    (ca, key), (own, own_key) = certify(tmp_path, "broker"), certify(tmp_path, "station")
    accounts, password = tmp_path / "accounts", tmp_path / "password"
    subprocess.run(["mosquitto_passwd", "-c", "-b", accounts, "line2", SECRET], check=True)
    broker.stop()
    broker.start(
        *(f"certfile {ca}", f"keyfile {key}", f"cafile {own}", "require_certificate true"),
        f"password_file {accounts}",
    )
    section = broker.section | {"port": broker.guarded_port, "tls": True}
    section |= {"certificate": own, "private_key": own_key}
    section |= {"username": "line2", "password_file": password}
    password.write_text("sésame 2")
    with publishing(tmp_path, section) as station:
        station.produce()
        assert "certificate verify failed" in until(station.trouble)
    with publishing(tmp_path, section | {"ca_file": ca}) as station:
        assert "refused the connection" in until(station.trouble)
        password.write_text(f"{SECRET} \r\n", encoding="utf-8-sig")
        until(lambda: mes.ids() == [1])
    assert "sésame" not in caplog.text


@pytest.mark.parametrize(
    ("keys", "refusal"),
    [
        ({"topic": "plant/#"}, "no \\+ or #"),
        ({"topic": "plant/"}, "no / last"),
        ({"host": "mqtt://line2:hush@127.0.0.1"}, "only a name or an address"),
        ({"host": "127.0.0.1:1883"}, "only a name or an address"),
        ({"password": "hush"}, "password: unknown key"),
        ({"password_file": "gone"}, "needs a username"),
        ({"password_file": "gone", "username": "a"}, "gone: No such file"),
        ({"password_file": "/dev/null", "username": "a"}, "empty"),
        ({"ca_file": "gone"}, "gone: No such file"),
        ({"ca_file": "ca.crt", "tls": False}, "no effect"),
    ],
)
def test_a_bad_section_is_refused_without_quoting_a_secret(tmp_path, keys, refusal):
    section = {"host": "::1", "topic": TOPIC} | keys
    with pytest.raises(UnusableError, match=refusal) as error:
        validate(MqttSettings, section, tmp_path / "station.toml").check_files()
    assert "hush" not in str(error.value)
