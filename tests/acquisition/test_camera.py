import numpy as np
import pytest

from inspector.acquisition.troubles import CLEAN_SCANS_TO_CLEAR
from inspector.reasons import Cause
from inspector.simulation.belt import Fault
from tests.acquisition.rig import is_whole, load, panel_rows, running, until


def test_panels_at_the_least_gap_come_out_whole_across_the_counters_wrap():
    fed = [load(150 + 9 * n, seed=n, gap_mm=100) for n in range(5)]
    with running() as rig:
        scans = rig.run(*fed)
    assert [is_whole(*pair) for pair in zip(scans, fed, strict=True)] == [True] * 5
    assert not rig.alarms.seen
    for scan, passage in zip(scans, rig.belt.passages(0), strict=True):
        assert scan.started_after <= rig.belt.time_at(passage.edges_mm[0]) <= scan.started_at


@pytest.mark.parametrize(
    ("fed", "frame_height_px"),
    [
        pytest.param(load(206), 32, id="an exact multiple of the frame"),
        pytest.param(load(60), 256, id="shorter than a frame"),
        pytest.param(load(skew=14), 32, id="skewed by 5 degrees"),
        pytest.param(load(cut_outs_px=((60, 140),)), 32, id="a cut-out under the sensor"),
        pytest.param(load(fault=Fault.BELT_STOP, fault_s=0.3), 32, id="a belt that stops"),
    ],
)
def test_one_whole_scan(fed, frame_height_px):
    with running(frame_height_px=frame_height_px) as rig:
        (scan,) = rig.run(fed)
    assert is_whole(scan, fed)
    assert not rig.alarms.seen


def test_a_cut_out_longer_than_the_hold_gives_two_cut_scans():
    with running() as rig:
        first, second = rig.run(load(300, cut_outs_px=((80, 220),)))
    assert min(first.pixels[-1].max(), second.pixels[0].max()) >= 100


def test_panels_under_the_least_gap_share_a_scan_and_an_announcement():
    with running() as rig:
        (scan,) = rig.run(load(), load(gap_mm=60))
    assert len(panel_rows(scan.pixels)) == 400
    assert [len(passage.edges_mm) for passage in rig.belt.passages(0)] == [1, 0]


def test_a_scan_is_readable_while_it_grows_and_ends_when_the_camera_stops():
    with running() as rig:
        rig.belt.feed(load(fault=Fault.BELT_STOP, fault_s=100))
        until(lambda: rig.scans)
        assert rig.scans[0].wait(64, 30)
        assert rig.scans[0].ended_at is None
    assert rig.scans[0].ended_at
    assert rig.scans[0].fault.code is Cause.CAMERA_FAULT


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (Fault.INCOMPLETE_FRAME, "incomplete_frame"),
        (Fault.SKIPPED_FRAME, "skipped_frame"),
        (Fault.OVERTRIGGER, "overtrigger"),
        (Fault.ENCODER_STOPPED, "encoder_stopped"),
        (Fault.ENCODER_REVERSED, "encoder_reversed"),
        (Fault.SENSOR_BOUNCE, "sensor_bounce"),
        (Fault.SENSOR_STUCK, "sensor_stuck"),
        (Fault.MID_PANEL_START, "started_mid_panel"),
        (Fault.REMOVAL, "disconnected"),
        (Fault.LOCKED, "locked"),
        (Fault.FROZEN, "frozen"),
        (Fault.LAMP_FAILURE, "lamp"),
        (Fault.DIRTY_WINDOW, "dirty_window"),
    ],
)
def test_a_fault_is_named_spoils_its_scan_and_passes_by_itself(fault, code):
    good = [load(60, seed=n) for n in range(CLEAN_SCANS_TO_CLEAR)]
    with running(frame_height_px=16) as rig:
        # What the driver sees by polling, it may miss on one panel if its thread is starved.
        for _ in range(5):
            scans = rig.run(load(600, fault=fault, fault_s=0.7))
            assert not any(is_whole(scan, load(600)) for scan in scans)
            if f"camera.{code}" in rig.alarms.seen:
                break
        assert f"camera.{code}" in rig.alarms.seen
        assert scans[-1].fault
        assert all(is_whole(*pair) for pair in zip(rig.run(*good), good, strict=True))
        assert not rig.alarms.active()


def test_missed_and_spurious_triggers():
    with running() as rig:
        assert rig.run(load(fault=Fault.MISSED_TRIGGER)) == []
        empty, panel = rig.run(load(fault=Fault.SPURIOUS_TRIGGER))
    assert not len(panel_rows(empty.pixels))
    assert is_whole(panel, load())


def test_an_exposure_too_long_for_the_belt_over_triggers():
    with running(exposure_us=1200) as rig:
        (scan,) = rig.run(load())
    assert "too fast" in scan.fault.message


def test_the_exposure_asked_for_at_the_gate_serves_that_very_panel():
    fed = load(exposure_us=500)
    with running(sensor_distance_mm=4000) as rig:
        rig.belt.feed(fed)
        until(lambda: rig.scans)
        rig.camera.set_exposure(500)
        until(lambda: rig.scans[0].ended_at)
    rig.scans[0].require_exposure(500)
    assert is_whole(rig.scans[0], fed)


def test_an_exposure_asked_for_too_late_waits_and_rejects_the_panel():
    with running() as rig:
        rig.belt.feed(load(fault=Fault.BELT_STOP, fault_s=0.3, exposure_us=100))
        until(lambda: rig.scans and len(rig.scans[0].pixels))
        rig.camera.set_exposure(500)
        until(lambda: rig.scans[0].ended_at)
    assert is_whole(rig.scans[0], load())
    rig.scans[0].require_exposure(500)
    assert rig.scans[0].fault.code is Cause.BAD_EXPOSURE


def test_an_impossible_exposure_keeps_the_connection():
    with running() as rig:
        rig.camera.set_exposure(50_000)
        (scan,) = rig.run(load())
        assert rig.alarms.seen == {"camera.exposure"}
    assert scan.exposure_us == 100


def test_scans_that_pile_up_take_no_more_memory():
    with running(time_scale=20, max_length_mm=3000, frame_height_px=512, max_memory_mb=1) as rig:
        *_, last = rig.run(*[load(2500)] * 3)
    assert (last.fault.code, last.pixels.size) == (Cause.OVERLOAD, 0)


def test_a_groove_along_the_whole_panel_is_no_dirty_window():
    fed = load()
    fed.pixels[10:-10, 120:126] = 20
    with running() as rig:
        (scan,) = rig.run(fed)
    assert scan.fault is None
    assert np.array_equal(panel_rows(scan.pixels), panel_rows(fed.pixels))
