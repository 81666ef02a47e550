"""The station between a simulated racer and a simulated PLC, while the devices behave."""

import os
import shutil
import threading
import tty
from dataclasses import replace

import pytest

from inspector.errors import UnusableError
from inspector.plc.registers import REASON_BITS, Command, Flag, StateCode, VerdictCode
from inspector.reasons import Cause
from inspector.simulation.line import SimulatedLine
from inspector.simulation.plc import SimulatedPlc
from inspector.simulation.racer import SimulatedRacer
from inspector.station.data_folder import read_choices
from inspector.station.station import Station
from inspector.station.status import ModelTask, State
from inspector.vision.settings import SHIPPED
from tests.plc.wiring import until
from tests.station import rig
from tests.station.rig import faulty, feed_until, good, is_judged, is_pass, report_for, stored


def because(cause):
    return lambda report: report.reason_bits == 1 << REASON_BITS[cause]


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    with rig.running(tmp_path_factory.mktemp("line")) as line:
        yield line


def test_verdicts_reach_the_plc_with_its_id_and_their_record(line):
    _, report = feed_until(line, good(), is_judged)
    assert (report.verdict, report.reason_bits) == (VerdictCode.PASS, 0)
    summary = stored(line, report).summary
    assert (summary.verdict, summary.panel_id, summary.code) == ("pass", report.panel_id, "tile")

    _, report = feed_until(line, faulty(), is_judged)
    assert (report.verdict, report.reason_bits) == (VerdictCode.FAIL, 1)


def test_an_unknown_code_is_not_inspected(line):
    stranger = replace(good(), part=good().part.model_copy(update={"name": "../nothing"}))
    _, report = feed_until(line, stranger, because(Cause.UNKNOWN_PART))
    assert report.verdict is VerdictCode.NOT_INSPECTED
    assert "'../nothing'" in stored(line, report).result.reasons[0].message


def test_a_runtime_that_fails_costs_the_panel_and_raises_an_alarm(line, monkeypatch, caplog):
    def lost_device(*_):
        raise RuntimeError("device lost")

    monkeypatch.setattr("onnxruntime.InferenceSession.run_with_iobinding", lost_device)
    _, report = feed_until(line, good(), because(Cause.INTERNAL_ERROR))
    monkeypatch.undo()
    assert report.verdict is VerdictCode.NOT_INSPECTED
    until(lambda: "The software failed" in line.station.status().components["inference"].detail)
    assert "RuntimeError: device lost" in caplog.text
    feed_until(line, good(), is_pass)
    until(lambda: line.station.status().components["inference"].health == "ok")


def test_a_drift_warning_has_its_own_bit(line):
    line.station.alarms.set("drift.test", "hole 1 is wandering", "check the spindle")
    until(lambda: Flag.DRIFT_WARNING in line.plc.flags)
    assert line.station.status().drift_warning
    line.station.alarms.clear("drift.test")
    until(lambda: Flag.DRIFT_WARNING not in line.plc.flags)


def test_a_second_station_on_the_folder_is_refused(line):
    with pytest.raises(UnusableError, match="another station is using this data folder"):
        Station(line.station.config)
    feed_until(line, good(), is_pass)


def test_a_panel_that_misses_its_deadline_is_rejected_before_the_gate(tmp_path):
    hurried = rig.layout(line={"deadline_s": 1.0})
    with rig.running(tmp_path, hurried) as line:
        # The inspection asks the library for its part, so a library that stalls stalls it.
        released, snapshot = threading.Event(), line.station.library.snapshot

        def stalling_snapshot():
            if threading.current_thread().name == "inspection":
                released.wait()
            return snapshot()

        line.station.library.snapshot = stalling_snapshot
        try:
            passages, report = feed_until(line, good(), because(Cause.OVERLOAD))
        finally:
            released.set()
        assert report.verdict is VerdictCode.NOT_INSPECTED
        feed_until(line, good(), is_pass)
        assert rig.reports_for(line, passages[-1]) == [report]


def test_rejects_in_a_row_stop_the_line_until_the_plc_resets_it(tmp_path):
    with rig.running(tmp_path, rig.layout(line={"stop_after_rejects": 3})) as line:
        report_for(line, line.feed(faulty()))
        assert Flag.STOP_LINE not in line.plc.flags
        until(lambda: report_for(line, line.feed(faulty())) and Flag.STOP_LINE in line.plc.flags)
        line.plc.command(Command.RESET_STOP)
        until(lambda: Flag.STOP_LINE not in line.plc.flags)


def test_observing_records_a_pass_and_never_signals_one(tmp_path):
    with rig.running(tmp_path, rig.layout(line={"observe_only": True})) as line:
        _, report = feed_until(line, good(), lambda report: report.reason_bits == 0)
        assert report.verdict is VerdictCode.NOT_INSPECTED
        summary = stored(line, report).summary
        assert (summary.verdict, summary.observing) == ("pass", True)
        until(lambda: line.plc.station_state is StateCode.OBSERVING)


@pytest.mark.parametrize("named_ahead", [False, True])
def test_a_panel_is_scanned_with_its_own_parts_exposure(tmp_path, named_ahead):
    parts = [
        good().part.model_copy(update={"name": name, "exposure_us": exposure_us})
        for name, exposure_us in (("white", 40), ("black", 200))
    ]
    layout = replace(rig.layout(), parts=tuple(parts), speed_mm_s=500)
    if named_ahead:  # With the sensor so close, the announcement comes too late.
        layout = replace(layout, camera=layout.camera.model_copy(update={"sensor_distance_mm": 26}))
    with rig.running(tmp_path, layout) as line:
        # At the other's exposure, each would be five times too dark or too bright.
        passed = set()
        for part in parts * 15:
            if named_ahead:
                line.plc.name(part.name)
            report = report_for(line, line.feed(replace(good(), part=part)))
            if report and is_pass(report):
                passed.add(stored(line, report).result.part)
            if len(passed) == 2:
                break
        assert passed == {"white", "black"}


def test_a_barcode_names_the_part(tmp_path):
    reader, port = os.openpty()
    tty.setraw(port)
    with rig.running(tmp_path, rig.layout(barcode={"port": os.ttyname(port)})) as line:

        def scanned_with_label():
            os.write(reader, b"TILE\r\n")
            report = report_for(line, line.feed(good(), named=False))
            return report and is_pass(report) and stored(line, report).summary.code == "TILE"

        until(scanned_with_label)
    os.close(reader)
    os.close(port)


def test_stopping_finishes_the_panel_in_hand(tmp_path):
    slow = replace(rig.layout(line={"window_s": 5.0, "deadline_s": 20.0}), speed_mm_s=100)
    with rig.running(tmp_path, slow) as line:
        passage = line.feed(good())
        until(lambda: line.station.status().panels_in_hand)
        line.station.close()
        assert [report.verdict for report in rig.reports_for(line, passage)] == [VerdictCode.PASS]
        assert line.plc.station_state is StateCode.FAULT


def test_a_selected_part_and_a_swapped_model_outlast_a_restart(tmp_path):
    onnx = pytest.importorskip("onnx")
    model = onnx.load(SHIPPED / "defects.onnx")
    model.doc_string = "retrained"
    onnx.save(model, upload := tmp_path / "upload.onnx")
    folder = tmp_path / "data"

    with rig.running(folder) as line:
        shipped = line.station.status().model_versions
        with pytest.raises(UnusableError, match="no part 'nothing'"):
            line.station.select_part("nothing")
        with pytest.raises(UnusableError):
            line.station.swap_model(ModelTask.HOLES, upload)
        with pytest.raises(UnusableError, match="none can be rolled back"):
            line.station.roll_back_model()
        line.station.select_part("TILE")
        line.station.swap_model(ModelTask.DEFECTS, upload)
        swapped = line.station.status().model_versions
        assert [task for task in shipped if shipped[task] != swapped[task]] == ["defects"]
        _, report = feed_until(line, good(), is_pass, named=False)
        result = stored(line, report).result
        assert result.versions["defects"] == swapped["defects"]
        assert "identification" not in result.timings_ms

    shutil.copy(SHIPPED / "rims.onnx", upload)
    with rig.running(folder) as line:
        status = line.station.status()
        assert (status.selected_part, status.model_versions) == ("tile", swapped)
        line.station.roll_back_model()
        status = line.station.status()
        assert (status.model_versions, status.can_roll_back) == (shipped, False)


@pytest.mark.parametrize("task", [ModelTask.MAP, ModelTask.EDGES])
def test_the_map_and_the_edge_model_are_swapped_like_the_others(line, tmp_path, task):
    onnx = pytest.importorskip("onnx")
    model = onnx.load(SHIPPED / f"{task}.onnx")
    model.doc_string = "retrained"
    onnx.save(model, tmp_path / "upload.onnx")
    shipped = line.station.status().model_versions
    with pytest.raises(UnusableError):
        line.station.swap_model(task, SHIPPED / "rims.onnx")
    line.station.swap_model(task, tmp_path / "upload.onnx")
    swapped = line.station.status().model_versions
    assert [name for name in shipped if shipped[name] != swapped[name]] == [task]
    assert [swap.task for swap in read_choices(line.station.config.data_dir).swaps] == [task]
    line.station.roll_back_model()
    assert line.station.status().model_versions == shipped


def test_a_station_is_not_ready_before_it_has_started(tmp_path):
    with SimulatedLine(rig.layout(), tmp_path) as line:
        status = line.station.status()
        assert (status.state, status.live, status.ready) == (State.STARTING, True, False)
        assert "warming up" in status.causes[0]


def test_a_station_is_not_ready_while_it_looks_for_its_camera(tmp_path):
    layout, found = rig.layout(), threading.Event()
    layout.write_library(tmp_path)
    racer = SimulatedRacer(layout.belt())

    def connect():
        found.wait()
        return racer.connect()

    with SimulatedPlc() as plc, Station(layout.config(tmp_path, plc.settings), connect) as station:
        try:
            station.start()
            until(lambda: station.status().causes == ("Connecting to the camera",))
            assert plc.station_state is not StateCode.READY
        finally:
            found.set()
        until(lambda: plc.station_state is StateCode.READY)


def test_choices_from_a_newer_release_are_refused(tmp_path):
    (tmp_path / "choices.json").write_text('{"format": 2}')
    with pytest.raises(UnusableError, match=r"choices\.json: .* newer release"):
        SimulatedLine(rig.layout(), tmp_path).__enter__()
