import json

from typer.testing import CliRunner

from inspector.cli.main import app
from tests.plc.wiring import until
from tests.station import rig


def test_a_lossless_scan_replays_to_the_same_verdict_and_measurements(tmp_path):
    layout = rig.layout(records={"lossless_scans": "all"})
    with rig.running(tmp_path, layout) as line:
        history = line.station.records.history
        samples = rig.good(), rig.faulty()
        ids = [rig.feed_until(line, sample, rig.is_judged)[1].record_id for sample in samples]
        until(lambda: all(history.image_path(n, "scan.png") for n in ids))
        scans = [history.image_path(n, "scan.png") for n in ids]
        stored = [history.panel(n).result.model_dump(mode="json") for n in ids]
    [template] = line.station.config.parts.library.glob("*.toml")
    options = ["--template", template, "--mm-per-px", f"{layout.scale.x},{layout.scale.y}"]
    output = CliRunner().invoke(app, ["inspect", *map(str, scans + options), "--json"]).stdout
    replayed = [json.loads(text) for text in output.splitlines()]
    assert [result["verdict"] for result in replayed] == ["pass", "fail"]
    for key in ("verdict", "reasons", "holes", "defects"):
        assert [result[key] for result in replayed] == [result[key] for result in stored]
