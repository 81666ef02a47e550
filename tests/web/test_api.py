import csv
import hashlib
import io
from datetime import datetime
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

import inspector
from inspector.records.entries import DeliveryState
from inspector.simulation import demo
from inspector.simulation.line import SimulatedLine
from inspector.station.web_settings import WebSettings
from inspector.web.server import serving
from tests.records.panels import drilled, wait_until
from tests.web.support import MISPLACED, judged, store

API = "/api/v1"


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_a_panel_from_the_belt_reaches_the_list_and_the_metrics(line, connect):
    client = connect()
    sample = next(demo.production(seed=0))
    report = line.outcome(line.feed(sample)).report
    (panel,) = client.get(f"{API}/panels?limit=1").json()["panels"]
    assert (panel["id"], panel["part"]) == (report.record_id, sample.part.name)
    assert panel["verdict"] == report.verdict.name.lower()
    figures = metrics(client)
    assert figures["inspector_panels_total", panel["verdict"]] == 1
    assert figures["inspector_stage_seconds_count", "judgement"] == 1
    wait_until(lambda: client.get(f"{API}/panels?after=0").json()["panels"])
    (panel,) = client.get(f"{API}/panels?after=0").json()["panels"]
    figures = metrics(client)
    assert figures["inspector_deliveries_total", panel["delivery"], panel["verdict"]] == 1
    assert figures["inspector_verdict_latency_seconds_count",] == (panel["delivery"] == "taken")


def test_a_station_answers_before_it_has_started_and_when_its_records_are_broken(line, tmp_path):
    with (
        SimulatedLine(line.layout, tmp_path) as cold,
        serving(cold.station, WebSettings(port=0)) as url,
        httpx.Client(base_url=url, timeout=60) as client,
    ):
        assert client.get("/health/live").status_code == 200
        ready = client.get("/health/ready")
        assert (ready.status_code, ready.json()["state"]) == (503, "starting")
        assert client.get(f"{API}/overview").json()["production"]["recent"] == []
        assert metrics(client)["inspector_ready",] == 0

        for file in tmp_path.glob("records.sqlite*"):
            with file.open("r+b") as damaged:
                damaged.write(b"x" * file.stat().st_size)
        assert client.get(f"{API}/panels").status_code == 503
        wait_until(lambda: client.get(f"{API}/overview").json()["production"] is None)
        assert metrics(client)["inspector_live",] == 1


def test_a_fault_shows_in_health_status_and_metrics_until_it_ends(line, connect, alarm):
    client = connect("operator")
    line.wait_until_ready()
    assert client.get("/health/ready").status_code == 200
    alarm("camera.trial", "The camera is gone.", blocking=True)
    assert client.post(f"{API}/alarms/camera.trial/acknowledgement").status_code == 204
    assert client.post(f"{API}/alarms/camera.other/acknowledgement").status_code == 404

    ready, status = client.get("/health/ready"), client.get(f"{API}/status").json()
    assert (ready.status_code, ready.json()["causes"]) == (503, ["The camera is gone."])
    assert status["components"]["camera"]["health"] == "fault"
    assert status["provider"].endswith("ExecutionProvider")
    assert status["alarms"][0]["acknowledged"]
    figures = metrics(client)
    assert figures["inspector_component_healthy", "camera"] == 0
    assert figures["inspector_alarm_active", "true", "camera.trial", "camera"] == 1


def test_an_alarm_that_came_again_is_not_acknowledged_unseen(station, connect, alarm):
    client, path = connect("operator"), f"{API}/alarms/plc.trial/acknowledgement"

    def shown():
        return next(a for a in client.get(f"{API}/alarms").json()["alarms"] if "trial" in a["code"])

    alarm("plc.trial", "Verdict 1 is lost.")
    first = shown()
    assert client.post(path, params={"raised_at": first["raised_at"]}).status_code == 204
    station.alarms.set("plc.trial", "Verdict 2 is lost.", "See to it.", anew=True)
    assert client.post(path, params={"raised_at": first["raised_at"]}).status_code == 409
    assert (shown()["since"], shown()["acknowledged"]) == (first["since"], False)


def test_filters_paging_and_statistics(station, connect):
    client = connect()
    ids = [station.records.add(judged(good=n % 3 > 0, part="a/b ?&")) for n in range(6)]

    def listed(**query):
        page = client.get(f"{API}/panels", params={"part": "a/b ?&", **query}).json()
        return [panel["id"] for panel in page["panels"]], page["next_before"]

    assert listed(limit=4) == (ids[:1:-1], ids[2])
    assert listed(limit=500, before=ids[2]) == (ids[1::-1], None)
    assert listed(verdict="fail") == listed(cause="misplaced_hole") == ([ids[3], ids[0]], None)
    assert listed(until="2001-01-01") == listed(since="2999-01-01T00:00+02:00") == ([], None)
    figures = client.get(f"{API}/statistics", params={"part": "a/b ?&"}).json()
    assert (figures["total"], figures["passed"]) == (6, 4)
    assert figures["causes"] == [{"cause": "misplaced_hole", "panels": 2}]


def test_a_missed_pass_is_not_counted_or_exported_as_passed(station, connect):
    client, query = connect(), {"part": "latecomer"}
    for delivery in (DeliveryState.TAKEN, DeliveryState.MISSED):
        missed = station.records.add(judged(good=True, **query), bypassed=delivery == "taken")
        station.records.settle(missed, delivery)
    wait_until(lambda: client.get(f"{API}/statistics", params=query).json()["missed"])
    figures = client.get(f"{API}/statistics", params=query).json()
    assert [figures[key] for key in ("passed", "yield_percent", "bypassed")] == [1, 50, 1]
    listed = client.get(f"{API}/panels", params={"delivery": "missed", **query}).json()["panels"]
    assert [panel["id"] for panel in listed] == [missed]
    export = client.get(f"{API}/panels.csv", params=query).content.decode("utf-8-sig")
    assert [(row["delivery"], row["bypassed"]) for row in csv.DictReader(io.StringIO(export))] == [
        ("missed", "0"),
        ("taken", "1"),
    ]


def test_a_panels_images(station, connect):
    client = connect()
    path = f"{API}/panels/{store(station, judged(good=False))}"
    for image in client.get(path).json()["images"]:
        reply = client.get(f"{path}/images/{image['name']}")
        assert reply.headers["content-type"] in ("image/jpeg", "image/png")
        assert reply.content.startswith((b"\xff\xd8", b"\x89PNG"))
    for name in ("crop-99.png", "scan.tif", "..%2Frecords.sqlite", "%00"):
        assert client.get(f"{path}/images/{name}").status_code == 404


def test_a_review_is_read_back_at_once_and_leaves_the_verdict(station, connect):
    client = connect("operator")
    path = f"{API}/panels/{station.records.add(judged(good=True))}"
    assert client.get(path).json()["review"] is None
    wrong = client.put(f"{path}/review", json={"mark": "false_reject"})
    assert (wrong.status_code, wrong.json()["detail"][0]["loc"]) == (422, ["body", "mark"])
    client.put(f"{path}/review", json={"mark": "escape", "note": "torn"})
    panel = client.get(path).json()
    assert (panel["summary"]["verdict"], panel["review"]["note"]) == ("pass", "torn")
    assert client.delete(f"{path}/review?replaces=none").status_code == 409
    assert client.delete(f"{path}/review").status_code == 204
    assert client.get(path).json()["review"] is None


@pytest.mark.parametrize("separator", [",", ";"])
def test_export(station, connect, separator):
    client, part = connect("operator"), f'=Tür "{separator}"'
    ids = [station.records.add(judged(good=False, part=part), code="007") for _ in range(2)]
    client.put(f"{API}/panels/{ids[1]}/review", json={"mark": "right", "note": "+1\nagreed"})
    reply = client.get(f"{API}/panels.csv", params={"part": part, "separator": separator})
    assert reply.content.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")), delimiter=separator))
    assert [int(row["id"]) for row in rows] == ids[::-1]
    row = rows[0]
    assert (row["part"], row["code"], row["note"]) == (f"'{part}", "'007", "'+1\nagreed")
    assert (row["verdict"], row["reason"], row["reviewed_by"]) == ("fail", MISPLACED, "operator")
    stored = station.records.history.panel(ids[1]).summary.at.replace(microsecond=0)
    assert datetime.fromisoformat(row["time"] + row["zone"].removeprefix("UTC")) == stored


def test_a_drifting_spindle_is_warned_of_and_charted(station, connect):
    client = connect()
    for n in range(70):
        wobble = 0.02 * (-1) ** n
        station.records.add(drilled([(0.005 * n + wobble, wobble, wobble)], part="drifter"))
    series = {"part": "drifter", "quantity": "position", "hole": 1}
    wait_until(
        lambda: len(client.get(f"{API}/drift/chart", params=series).json().get("ids", ())) == 70
    )
    wait_until(lambda: metrics(client)["inspector_drift_warnings",])
    (warning,) = client.get(f"{API}/drift").json()["warnings"]
    assert series.items() <= warning["feature"].items()
    capabilities = client.get(f"{API}/drift/capabilities?part=drifter").json()["capabilities"]
    assert [each["warning"] for each in capabilities if each["warning"]] == [warning["message"]]


def test_the_library_lists_parts_and_errors_and_a_part_can_be_selected(station, connect):
    client, name = connect("operator"), demo.PARTS[0].name
    (station.config.parts.library / "broken.toml").write_text("holes = [")
    wait_until(lambda: "broken" in client.get(f"{API}/parts").json()["errors"])
    assert name in [part["name"] for part in client.get(f"{API}/parts").json()["parts"]]
    assert client.get(f"{API}/parts/drawing", params={"name": name}).text.startswith("<svg")

    assert client.put(f"{API}/selected-part", json={"part": name.upper()}).json() == {"part": name}
    assert client.put(f"{API}/selected-part", json={"part": "broken"}).status_code == 422
    assert client.get(f"{API}/status").json()["selected_part"] == name


def test_a_model_is_swapped_in_and_rolled_back_and_a_wrong_one_changes_nothing(connect):
    client = connect("maintainer")
    shipped = Path(inspector.__file__).with_name("models")
    model = (shipped / "holes.onnx").read_bytes()
    assert client.put(f"{API}/models/defects", content=model).status_code == 422
    assert client.post(f"{API}/models/rollback").status_code == 409

    assert client.put(f"{API}/models/holes", content=model).json()["can_roll_back"]
    (entry,) = client.get(f"{API}/audit?limit=1").json()["entries"]
    assert hashlib.sha256(model).hexdigest() in entry["detail"]
    for other in ("task=rims", "task=holes&version=another"):
        assert client.post(f"{API}/models/rollback?{other}").status_code == 409
    assert not client.post(f"{API}/models/rollback").json()["can_roll_back"]


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("panels?limit=0", "limit"),
        ("panels?limit=1001", "limit"),
        ("panels?after=1&before=9", "after"),
        ("panels?verdict=good", "verdict"),
        ("panels?verdit=fail", "verdit"),
        ("panels?since=yesterday", "since"),
        ("panels?since=0001-01-01T00:00%2B14:00", "since"),
        ("panels.csv?separator=x", "separator"),
        ("statistics?since=2030-01-02&until=2030-01-01", "until"),
        ("panels/abc", "id"),
        ("drift/chart?quantity=diameter&diameter_mm=nan", "diameter_mm"),
        ("parts/drawing", "name"),
    ],
)
def test_a_wrong_parameter_is_named(connect, path, field):
    reply = connect().get(f"{API}/{path}")
    assert (reply.status_code, reply.json()["detail"][0]["loc"][-1]) == (422, field)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b'{"name": NaN, "password": "secret"}', 422),
        (b'{"name": "\\ud800", "password": "secret", "\\ud800": 1}', 422),
        (b"\xff\xfe\xfd", 400),
        (b"[" * 10_000, 400),
        (b" " * 20_000, 413),
        ([b" " * 10_000] * 3, 413),
    ],
    ids=["nan", "surrogate", "binary", "deep", "big", "big in chunks"],
)
def test_a_bad_body_is_refused_and_not_echoed(connect, body, status):
    client = connect(headers={"Content-Type": "application/json"})
    reply = client.post(f"{API}/session", content=body)
    assert reply.status_code == status
    assert "secret" not in reply.text


@pytest.mark.parametrize(
    "path",
    [
        "/docs",
        "/redoc",
        "/page/..%2Fapp.py",
        "/page/%00",
        f"/page/{'a' * 999}",
        f"{API}/panels/{10**30}",
    ],
    ids=lambda path: path[:20],
)
def test_what_does_not_exist(connect, path):
    assert connect().get(path).status_code == 404
