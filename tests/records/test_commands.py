import json
from contextlib import closing

import cv2
import pytest
from typer.testing import CliRunner

from inspector.cli.records import app
from inspector.errors import UnusableError
from inspector.findings import DefectKind
from inspector.judgement.result import DefectResult, HoleStatus
from inspector.reasons import Cause
from inspector.records.backup import ID_GAP
from inspector.records.entries import DeliveryState, Mark
from inspector.station.data_folder import DataFolder, Swap
from inspector.whole_file import write_whole
from tests.records.panels import hole, released_records, result, scan, wait_until

HOLES = (
    hole(HoleStatus.OK, expected=(100, 100), measured=(101, 100)),
    hole(HoleStatus.MISSING, expected=(200, 100)),
    hole(HoleStatus.UNEXPECTED, measured=(400, 400)),
)
DEFECTS = (
    DefectResult(kind=DefectKind.CRACK, score=1, box_px=(10, 20, 30, 90), size_mm=9, allowed=False),
    DefectResult(kind=DefectKind.RESIN, score=1, box_px=(50, 20, 60, 30), size_mm=2, allowed=True),
)
REJECT = result(Cause.MISSING_HOLE, holes=HOLES, defects=DEFECTS)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def review(records, *marked):
    for judged, mark in marked:
        record_id = records.add(judged)
        records.archive(record_id, judged, scan())
        records.reviews.mark(record_id, mark, "ann")
    records.close()


def labels(path):
    coco = json.loads(path.read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    found = {}
    for image in coco["images"]:
        pixels = cv2.imread(str(path.parent / image["file_name"]), cv2.IMREAD_UNCHANGED)
        assert pixels.shape == (image["height"], image["width"])
        assert image["mm_per_px"] == [0.3, 0.4]
        found[image["file_name"]] = [
            (names[a["category_id"]], *a["bbox"], *["crowd"] * a["iscrowd"])
            for a in coco["annotations"]
            if a["image_id"] == image["id"]
        ]
    return found


def test_a_backup_of_running_records_restores_without_reusing_ids(open_records, folder, tmp_path):
    records = open_records()
    records.archive(records.add(REJECT), REJECT, scan())
    records.settle(1, DeliveryState.TAKEN)
    wait_until(lambda: records.history.image_path(1, "scan.jpg") and records.history.after(0))
    records.reviews.mark(1, Mark.RIGHT, "ann")
    assert "1 panels and 6 images" in run("backup", folder, tmp_path / "new" / "copy").stdout
    assert records.add(result()) == 2
    restored = open_records(tmp_path / "new" / "copy")
    assert restored.history.panel(1) == records.history.panel(1)
    assert restored.add(result()) == 2 + ID_GAP
    run("backup", folder, tmp_path / "light", "--no-images")
    assert [path.name for path in (tmp_path / "light").iterdir()] == ["records.sqlite"]


def test_a_restored_station_keeps_its_swapped_model_and_its_part(open_records, folder, tmp_path):
    open_records()
    swap = Swap(task="defects", file="defects-1.onnx")
    with closing(DataFolder(folder)) as running:
        write_whole(swap.path(folder), b"weights")
        running.choose(selected_part="door", swaps=(swap,))
        run("backup", folder, tmp_path / "copy", "--no-images")
    with closing(DataFolder(tmp_path / "copy")) as restored:
        assert restored.choices == running.choices
        assert swap.path(restored.path).read_bytes() == b"weights"


def test_a_backup_holds_the_config_the_calibration_and_the_library(open_records, folder, tmp_path):
    open_records()
    plant = tmp_path / "plant"
    (plant / "parts" / "doors").mkdir(parents=True)
    files = {
        "station.toml": '[geometry]\ncalibration = "lens.toml"\nface = "top"\nmirrored = false\n'
        '[parts]\nlibrary = "parts"\n[web]\ncredentials = "parts/accounts.toml"\n'
        '[camera]\nserial_number = 1\nfeatures_file = "racer.pfs"\n',
        "lens.toml": "a calibration",
        "racer.pfs": "a gain",
        "parts/accounts.toml": "secrets",
        "parts/doors/door.mpr": "a program",
        "parts/holiday.jpg": "not a part",
    }
    for name, text in files.items():
        (plant / name).write_text(text)
    assert run("backup", folder, tmp_path / "a", "--config", plant / "station.toml").exit_code == 0
    setup = tmp_path / "a" / "setup"
    assert {str(p.relative_to(setup)): p.read_text() for p in setup.rglob("*") if p.is_file()} == {
        "config/station.toml": files["station.toml"],
        "geometry.calibration/lens.toml": "a calibration",
        "camera.features_file/racer.pfs": "a gain",
        "parts.library/doors/door.mpr": "a program",
    }

    (plant / "parts").rename(plant / "away")
    (plant / "lens.toml").unlink()
    partial = run("backup", folder, tmp_path / "b", "--config", plant / "station.toml")
    assert partial.exit_code == 1
    assert "parts: cannot list" in partial.stderr
    assert "lens.toml: No such file" in partial.stderr
    assert (tmp_path / "b" / "records.sqlite").exists()


@pytest.mark.parametrize("command", ["backup", "export-dataset"])
def test_commands_overwrite_nothing_and_name_a_wrong_folder(
    command, open_records, folder, tmp_path
):
    review(open_records(), (REJECT, Mark.RIGHT))
    with pytest.raises(UnusableError, match="already exists"):
        run(command, folder, folder)
    with pytest.raises(UnusableError, match="name the station's data folder"):
        run(command, tmp_path / "typo", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [folder]


def test_the_dataset_holds_only_what_the_review_supports(open_records, folder, tmp_path):
    review(
        open_records(),
        (REJECT, Mark.RIGHT),
        (REJECT, Mark.FALSE_REJECT),
        (result(holes=HOLES[:1]), Mark.ESCAPE),
        (result(Cause.OVERLOAD), Mark.FALSE_REJECT),
    )
    assert "panel 4 is left out" in run("export-dataset", folder, tmp_path / "set").stderr
    seen, resin = ("hole", 91.5, 92.5, 20, 16), ("resin", 50, 20, 10, 10)
    assert labels(tmp_path / "set" / "annotations.json") == {
        "images/1-scan.jpg": [
            seen,
            ("hole", 390.5, 392.5, 20, 16),
            ("crack", 10, 20, 20, 70),
            resin,
        ],
        "images/2-scan.jpg": [seen, ("hole", 190.5, 92.5, 20, 16), resin],
    }
    assert labels(tmp_path / "set" / "escapes.json") == {"images/3-scan.jpg": [seen]}


def test_a_hole_that_shows_no_round_rim_is_not_taught_as_one(open_records, folder, tmp_path):
    holes = (hole(HoleStatus.HIDDEN, (100, 100)), hole(HoleStatus.MISSHAPEN, (200, 99), (203, 99)))
    judged = result(Cause.MISSHAPEN_HOLE, holes=holes)
    review(open_records(), (judged, Mark.RIGHT), (judged, Mark.FALSE_REJECT))
    run("export-dataset", folder, tmp_path / "set")
    found = json.loads((tmp_path / "set" / "annotations.json").read_text())["annotations"]
    assert [(a["bbox"][0], a["iscrowd"]) for a in found] == [
        (90.5, 1),
        (193.5, 1),
        (90.5, 1),
        (190.5, 0),
    ]


def test_without_the_scan_its_crops_are_exported(open_records, folder, tmp_path):
    holes = (hole(HoleStatus.MISSING, expected=(300, 240)), hole(HoleStatus.OK, None, (140, 240)))
    review(
        open_records(recent_scans=False, sample_passes=0),
        (result(Cause.MISSING_HOLE, holes=holes), Mark.FALSE_REJECT),
        (result(), Mark.ESCAPE),
    )
    assert "no full-resolution image" in run("export-dataset", folder, tmp_path / "set").stderr
    assert labels(tmp_path / "set" / "annotations.json") == {
        "images/1-crop-01.png": [
            ("hole", 150.5, 152.5, 20, 16),
            ("hole", 0, 152.5, 10.5, 16, "crowd"),
        ]
    }


def test_released_records_are_read_as_they_are(folder, tmp_path):
    released_records(folder)
    before = (folder / "records.sqlite").read_bytes()
    assert "3 panels" in run("backup", folder, tmp_path / "copy").stdout
    with pytest.raises(UnusableError, match="no full-resolution image was left at its review"):
        run("export-dataset", folder, tmp_path / "set")
    assert (folder / "records.sqlite").read_bytes() == before


def test_an_export_without_reviews_says_so(open_records, folder, tmp_path):
    open_records().add(REJECT)
    with pytest.raises(UnusableError, match="no panel is reviewed"):
        run("export-dataset", folder, tmp_path / "set")


def test_training_reads_the_export_and_leaves_the_escapes(open_records, folder, tmp_path):
    pytest.importorskip("pycocotools")
    from inspector.training.datasets import read_dataset

    review(open_records(), (REJECT, Mark.FALSE_REJECT), (result(holes=HOLES[:1]), Mark.ESCAPE))
    run("export-dataset", folder, tmp_path / "set")
    (sample,) = read_dataset(tmp_path / "set", None)
    assert sample.scale == (0.3, 0.4)
    assert [(rim.x_px, rim.y_px, rim.width_px) for rim in sample.rims] == [
        (101, 100, 20),
        (200, 100, 20),
    ]
