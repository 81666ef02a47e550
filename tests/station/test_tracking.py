import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.acquisition.barcode import Barcode
from inspector.plc.polling import Announcement, Poll
from inspector.reasons import Cause
from inspector.station.line_settings import LineSettings
from inspector.station.tracking import Tracker


def tracker_with(*edges, heard_until=100.0, **line):
    """Panel n was announced at `edges[n - 1]`."""
    tracker = Tracker(LineSettings(**line))
    for panel_id, edge in enumerate(edges, 1):
        announcement = Announcement(panel_id, f"part {panel_id}", edge - 0.02, edge + 0.01)
        tracker.add_poll(Poll(announcement, announcement.code, heard_until, False))
    return tracker


def bind(tracker, edge):
    return tracker.bind(edge - 0.005, edge + 0.005, edge + 1)


def test_a_scan_takes_the_announcement_of_its_own_edge():
    tracker = tracker_with(1, 2)
    first, second = bind(tracker, 1), bind(tracker, 2)
    assert (first.announcement.panel_id, first.code, first.doubt) == (1, "part 1", None)
    assert (second.announcement.panel_id, second.code, second.doubt) == (2, "part 2", None)
    assert tracker.take_unscanned(50) == []


def test_a_scan_waits_until_the_plc_has_been_heard_past_its_edge():
    tracker = tracker_with(1, heard_until=0.99)
    assert tracker.bind(0.995, 1.005, 1.02) is None
    assert tracker.bind(0.995, 1.005, 1.3).doubt.code is Cause.TRACKING_LOST


def test_an_announcement_is_used_once():
    tracker = tracker_with(1)
    assert bind(tracker, 1).doubt is None
    again = bind(tracker, 1.1)
    assert again.announcement is None
    assert again.doubt.code is Cause.TRACKING_LOST


def test_a_missed_scan_and_a_missed_announcement_do_not_cancel_out():
    tracker = tracker_with(1, 3)
    unannounced = bind(tracker, 2)
    assert (unannounced.announcement, unannounced.doubt.code) == (None, Cause.TRACKING_LOST)
    [(unscanned, reason)] = tracker.take_unscanned(2.5)
    assert (unscanned.panel_id, reason.code) == (1, Cause.CAMERA_FAULT)
    assert bind(tracker, 3).announcement.panel_id == 2


def test_panels_closer_than_the_window_are_rejected_under_their_own_ids():
    tracker = tracker_with(1, 1.1)
    bindings = bind(tracker, 1), bind(tracker, 1.1)
    assert [binding.announcement.panel_id for binding in bindings] == [1, 2]
    assert all("within 0.25 s" in binding.doubt.message for binding in bindings)


@pytest.mark.parametrize("spurious_at", [0.9, 1.1])
def test_a_spurious_announcement_does_not_stand_in_for_a_missed_one(spurious_at):
    assert bind(tracker_with(spurious_at), 1).doubt.code is Cause.TRACKING_LOST


def test_the_camera_is_not_blamed_for_an_announcement_heard_after_an_outage():
    tracker = Tracker(LineSettings())
    tracker.add_poll(Poll(Announcement(7, None, 1, 5), None, 5, False))
    [(_, reason)] = tracker.take_unscanned(6)
    assert reason.code is Cause.TRACKING_LOST


def test_an_id_that_skipped_may_be_either_panels():
    tracker = Tracker(LineSettings())
    tracker.add_poll(Poll(Announcement(7, None, 0.9, 1.1, alone=False), None, 5, False))
    assert bind(tracker, 1).doubt.code is Cause.TRACKING_LOST


lateness = st.one_of(st.floats(0, 0.05), st.floats(0, 1.5))
panel = st.tuples(st.floats(0.251, 1), st.booleans(), st.booleans(), st.tuples(*[lateness] * 4))


@settings(max_examples=300)
@given(st.lists(panel, max_size=8))
def test_no_lateness_and_no_lost_trigger_binds_a_scan_to_a_neighbour(panels):
    tracker, edge, scans = Tracker(LineSettings()), 0.0, []
    for panel_id, (pitch_s, announced, scanned, (a, b, c, d)) in enumerate(panels, 1):
        edge += pitch_s
        if announced:
            announcement = Announcement(panel_id, None, edge - a, edge + b)
            tracker.add_poll(Poll(announcement, None, 100, False))
        if scanned:
            scans.append((panel_id, edge - c, edge + d))
    for panel_id, after, before in scans:
        binding = tracker.bind(after, before, 100)
        assert binding.doubt or binding.announcement.panel_id == panel_id


@pytest.mark.parametrize(
    ("reads", "plc_code", "code", "cause"),
    [
        ([("a", 9.0)], None, "a", None),
        ([("a", 8.9), ("a", 9.0)], None, "a", None),
        ([("a", 9.0)], "a", "a", None),
        ([("A ", 9.0)], "a", "a", None),
        ([("tu\u0308r", 9.0)], "tür", "tür", None),
        ([("stale", 7.0)], None, None, None),
        ([("a", 9.0), ("next", 9.9)], None, "a", None),
        ([("a", 8.5), ("b", 9.0)], None, None, Cause.AMBIGUOUS_PART),
        ([("a", 9.0)], "b", None, Cause.AMBIGUOUS_PART),
    ],
)
def test_barcodes(reads, plc_code, code, cause):
    tracker = Tracker(LineSettings(tracking=False, barcode_window_s=(0.5, 2)))
    tracker.add_poll(Poll(None, plc_code, 10, False))
    for text, at in reads:
        tracker.add_barcode(Barcode(text, text), at)
    binding = bind(tracker, 10)
    assert (binding.code, binding.doubt and binding.doubt.code) == (code, cause)


def test_a_barcode_is_used_once_and_one_for_the_next_panel_is_kept():
    tracker = Tracker(LineSettings(tracking=False, barcode_window_s=(0.5, 2)))
    tracker.add_barcode(Barcode("a", "a"), 9.0)
    tracker.add_barcode(Barcode("b", "b"), 9.9)
    assert [bind(tracker, edge).code for edge in (10, 10.6, 11.2)] == ["a", "b", None]


@pytest.mark.parametrize(("serials", "kept"), [("1", "1"), ("11", "1"), ("12", None)])
def test_a_panel_gets_no_serial_rather_than_its_neighbours(serials, kept):
    tracker = Tracker(LineSettings(tracking=False))
    for serial in serials:
        tracker.add_barcode(Barcode(f"a/{serial}", "a", serial), 9.0)
    binding = bind(tracker, 10)
    assert (binding.code, binding.doubt) == ("a", None)
    assert (binding.barcode and binding.barcode.serial) == kept


def test_a_label_without_a_part_leaves_that_to_the_plc():
    tracker = Tracker(LineSettings(tracking=False))
    tracker.add_poll(Poll(None, "a", 10, False))
    tracker.add_barcode(label := Barcode("042", None, "042"), 9.0)
    binding = bind(tracker, 10)
    assert (binding.code, binding.doubt, binding.barcode) == ("a", None, label)
