import cv2
import numpy as np
import pytest

from inspector.judgement.result import Deviation, HoleStatus
from inspector.reasons import Cause
from inspector.records.archive import MAX_WAITING_BYTES
from inspector.records.pictures import MAX_CROPS, PREVIEW_PX, THUMBNAIL_PX
from tests.records.panels import codes, hole, result, scan, wait_until

REJECT = result(Cause.MISSING_HOLE, holes=(hole(HoleStatus.MISSING, expected=(630, 5)),))


def archived(records, *results, pixels=None):
    for judged in results:
        records.archive(records.add(judged), judged, scan() if pixels is None else pixels)
    records.close()
    return [[i.name for i in records.history.panel(n + 1).images] for n in range(len(results))]


def read(records, record_id, name):
    return cv2.imdecode(np.fromfile(records.history.image_path(record_id, name), np.uint8), -1)


def test_a_reject_keeps_the_exact_pixels_of_its_finding(open_records):
    records = open_records()
    assert archived(records, REJECT) == [["crop-01.png", "preview.jpg", "scan.jpg"]]
    assert records.history.panel(1).images[0].box_px == (320, 0, 640, 320)
    assert np.array_equal(read(records, 1, "crop-01.png"), scan()[:320, 320:])


def test_without_recent_scans_only_sampled_passes_keep_one(open_records):
    records = open_records(recent_scans=False, sample_passes=2)
    assert archived(records, result(), result(Cause.NO_PANEL), result(), result()) == [
        ["preview.jpg", "scan.jpg"],
        ["crop-01.png", "preview.jpg"],
        ["preview.jpg"],
        ["preview.jpg", "scan.jpg"],
    ]


def test_a_lossless_scan_is_the_scan(open_records):
    records = open_records(lossless_scans="rejects")
    assert "scan.png" not in archived(records, REJECT, result())[1]
    assert np.array_equal(read(records, 1, "scan.png"), scan())


@pytest.mark.parametrize("shape", [(1, 1), (1, 6144), (3301, 801)])
def test_any_shape_gets_a_small_preview(open_records, alarms, shape):
    records = open_records()
    archived(records, result(Cause.PANEL_CUT), pixels=np.full(shape, 90, np.uint8))
    for name, longest_px in {"preview.jpg": PREVIEW_PX, "thumbnail.jpg": THUMBNAIL_PX}.items():
        preview = read(records, 1, name)
        assert max(preview.shape) <= longest_px
        assert np.allclose(preview, 90, atol=1)
    assert not codes(alarms)


def test_crops_are_shared_and_limited(open_records):
    holes = [hole(HoleStatus.UNEXPECTED, measured=(x, 20)) for x in range(20, 9000, 30)]
    pixels = np.zeros((40, 9000), np.uint8)
    few, many = (result(Cause.UNEXPECTED_HOLE, holes=tuple(h)) for h in (holes[:5], holes))
    names = archived(open_records(), few, many, pixels=pixels)
    assert [len(n) - 2 for n in names] == [1, MAX_CROPS]


def test_a_wrong_shape_keeps_a_crop_and_a_long_one_only_its_start(open_records):
    def deviation(*points):
        cause = Cause.WRONG_CONTOUR
        return Deviation(cause=cause, x_mm=0, y_mm=0, size_mm=(1, 1), points_px=points)

    corner = deviation((500, 6000), (540, 6000), (540, 6030))
    groove = deviation((100, 50), (120, 50), (120, 5000), (100, 5000))
    records = open_records()
    judged = result(Cause.WRONG_CONTOUR, deviations=(corner, groove))
    archived(records, judged, pixels=np.zeros((7000, 1000), np.uint8))
    boxes = [image.box_px for image in records.history.panel(1).images if image.kind == "crop"]
    assert boxes == [(360, 5856, 680, 6176), (0, 2, 320, 898)]


def test_a_writer_that_falls_behind_drops_passes_before_rejects(open_records, alarms):
    records = open_records(start=False)
    # Broadcast, so that it counts as large without being so.
    large = np.broadcast_to(np.uint8(0), (MAX_WAITING_BYTES // 3000, 1000))
    for judged in (result(), result(), result(), REJECT, REJECT):
        records.archive(records.add(judged), judged, large)
    assert not codes(alarms)
    records.archive(records.add(REJECT), REJECT, large)
    assert "record 6 has none" in alarms.active()[0].message


def test_images_that_cannot_be_written_do_not_stop_the_line(open_records, alarms, folder):
    records = open_records()
    (folder / "images").write_text("in the way")
    records.archive(records.add(REJECT), REJECT, scan())
    wait_until(lambda: codes(alarms) == {"records.images"})
    assert not alarms.active()[0].blocking
    assert records.history.panel(1).images == []
    (folder / "images").unlink()
    records.archive(records.add(REJECT), REJECT, scan())
    wait_until(lambda: not codes(alarms))
    assert records.history.image_path(2, "preview.jpg")
