import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_masks

from inspector.errors import UnusableError
from inspector.findings import Defect, DefectKind, Rim, Scale
from inspector.training.datasets import intake, read_dataset
from inspector.training.samples import Sample

SCALE = Scale(0.25, 0.5)
WOOD = np.full((60, 80), 150, np.uint8)
CRACK = Defect(DefectKind.CRACK, 1.0, (10, 20, 40, 25))


def save(path, pixels=WOOD):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imencode(path.suffix, pixels)[1].tofile(path)


def write(path, data, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data), encoding=encoding)
    return path


def coco(file_name="a b.png", name="crack", image=None, **annotation):
    return {
        "images": [{"id": 0, "file_name": file_name, "width": 80, "height": 60, **(image or {})}],
        "categories": [{"id": 0, "name": name}, {"id": 1, "name": "never used"}],
        "annotations": [{"image_id": 0, "category_id": 0, "bbox": [10, 20, 30, 5], **annotation}],
    }


def read_one(folder, data, scale=SCALE):
    save(folder / "images/a b.png")
    (sample,) = read_dataset(write(folder / "result.json", data), scale)
    return sample


def problems(path, scale=SCALE):
    with pytest.raises(UnusableError) as refusal:
        read_dataset(path, scale)
    return str(refusal.value).splitlines()


def discs(*rims):
    return Sample(WOOD, SCALE, rims=rims).hole_mask().astype(np.uint8)


@pytest.mark.parametrize(
    ("labels", "image", "file_name"),
    [
        ("annotations/instances_default.json", "images/default/a b.png", "a b.png"),
        ("annotations/instances_Train.json", "images/Train/day1/a b.png", "day1/a b.png"),
        ("annotations/instances_default.json", "images/a b.png", "a b.png"),
        ("result.json", "images/a b.png", "images/a b.png"),
        ("result.json", "images/a b.png", "images\\a b.png"),
        ("result.json", "images/a b.png", "..\\..\\label-studio\\media\\upload\\4\\a b.png"),
        ("result.json", "images/a b.png", "/data/upload/4/a%20b.png"),
        ("result.json", "images/a b.png", "/data/local-files/?d=scans%2Fa%20b.png"),
        ("_annotations.coco.json", "a b.png", "a b.png"),
    ],
)
def test_exports_are_read_by_file_or_by_folder(tmp_path, labels, image, file_name):
    save(tmp_path / image)
    for path in (write(tmp_path / labels, coco(file_name)), tmp_path):
        (sample,) = read_dataset(path, SCALE)
        assert (sample.defects, sample.scale, sample.name) == ((CRACK,), SCALE, file_name)
        assert (sample.pixels == WOOD).all()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_by_windows_editors(tmp_path, encoding):
    save(tmp_path / "a b.png")
    assert read_dataset(write(tmp_path / "x.json", coco(), encoding), SCALE)[0].defects == (CRACK,)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("Live Knot", "live_knot"),
        (" DEAD-KNOT ", "dead_knot"),
        ("KnotWithCrack", "knot_with_crack"),
        ("Blue_Stain", "mildew"),
        ("worm holes", "pinhole"),
    ],
)
def test_class_names_as_people_type_them(tmp_path, name, kind):
    assert read_one(tmp_path, coco(name=name)).defects[0].kind == kind


def brushed(compressed):
    mask = np.zeros(WOOD.shape, np.uint8, order="F")
    mask[20:25, 10:40] = 1
    if compressed:
        return {"size": [60, 80], "counts": coco_masks.encode(mask)["counts"].decode()}
    changes = np.flatnonzero(np.diff(mask.ravel("F"))) + 1
    return {"size": [60, 80], "counts": np.diff([0, *changes, mask.size]).tolist()}


@pytest.mark.parametrize(
    "annotation",
    [
        {"segmentation": [], "iscrowd": 0, "attributes": {"occluded": False, "rotation": 0.0}},
        {"bbox": [], "segmentation": [[10, 20, 25, 22, 20, 25], [30, 21, 40, 22, 35, 24]]},
        {"bbox": [10, 20, 29, 4], "segmentation": brushed(False), "iscrowd": 1},
        {"bbox": None, "segmentation": brushed(True), "iscrowd": 1},
        {"bbox": [22.5, 7.5, 5, 30], "attributes": {"rotation": 90}},
        {"image_id": "0", "category_id": "0"},
    ],
)
def test_every_way_to_draw_a_defect_gives_its_box(tmp_path, annotation):
    (defect,) = read_one(tmp_path, coco(**annotation)).defects
    assert defect.box_px == pytest.approx(CRACK.box_px)


def test_a_rounding_error_past_the_border_is_cut_off(tmp_path):
    sample = read_one(tmp_path, coco(bbox=[-0.01, 20, 80.3, 5], image={"width": None}))
    assert sample.defects[0].box_px == (0, 20, 80, 25)


def test_holes_become_rims(tmp_path):
    boxed = read_one(tmp_path, coco(name="Hole", bbox=[10, 20, 20, 10]))
    assert boxed.exact_rims() == (Rim(19.5, 24.5, 20, 10),)
    assert (boxed.defects, boxed.surface_labelled) == ((), False)
    cut = read_one(tmp_path, coco(name="hole", bbox=[0, 20, 8, 10], iscrowd=1))
    assert (len(cut.rims), cut.exact_rims()) == (1, ())

    angles = np.arange(7) * 0.9
    points = np.column_stack([20 + 10 * np.cos(angles), 25 + 5 * np.sin(angles)])
    drawn = read_one(tmp_path, coco(name="hole", segmentation=[points.ravel().tolist()]))
    np.testing.assert_allclose(drawn.ellipses(), [[19.5, 24.5, 10, 5]])


def test_a_stated_scale_wins_and_one_is_required(tmp_path):
    data = coco(image={"mm_per_px": [0.2, 0.3]}) | {"info": {"mm_per_px": 0.4}}
    assert read_one(tmp_path, data).scale == (0.2, 0.3)
    assert read_one(tmp_path, coco() | {"info": data["info"]}, None).scale == (0.4, 0.4)
    (line,) = problems(write(tmp_path / "result.json", coco()), None)
    assert "give --mm-per-px" in line


def test_an_uninspected_surface_is_not_taken_for_clean(tmp_path):
    assert not read_one(tmp_path, coco(image={"checked": ["size", "holes"]})).surface_labelled
    assert read_one(tmp_path, coco(image={"checked": ["holes", "surface"]})).surface_labelled


def test_every_coco_problem_is_reported_at_once(tmp_path):
    names = ["gone", "broken", "resized", "outside", "unknown", "flat", "unlisted", "good"]
    for name in names[1:]:
        save(tmp_path / f"{name}.png", WOOD[:30] if name == "resized" else WOOD)
    (tmp_path / "broken.png").write_text("not an image")
    labels = [
        ("outside", 0, 90),
        ("unknown", 1, 9),
        ("flat", 0, 0),
        ("unlisted", 7, 9),
        ("x", 0, 9),
    ]
    data = {
        "images": [{"id": n, "file_name": f"{n}.png", "width": 80, "height": 60} for n in names],
        "categories": [{"id": 0, "name": "crack"}, {"id": 1, "name": "scratch"}],
        "annotations": [
            {"image_id": i, "category_id": c, "bbox": [1, 1, w, 5]} for i, c, w in labels
        ],
    }
    expected = [
        "result.json: annotations name the image id x,",
        "result.json: the image 'gone.png' is missing",
        "broken.png: not a PNG",
        "resized.png: has 80 x 30 px, but was labelled at 80 x 60",
        "outside.png: the box of 'crack' from 1, 1 to 91, 6 reaches outside",
        "unknown.png: unknown class 'scratch'; rename it to one of live_knot",
        "flat.png: the box of 'crack' from 1, 1 to 1, 6 has no area",
        "unlisted.png: category id 7 is not under categories",
    ]
    for line, wanted in zip(problems(write(tmp_path / "result.json", data)), expected, strict=True):
        assert wanted in line


def test_one_file_never_stands_in_for_two_images(tmp_path):
    save(tmp_path / "images/1.png")
    data = coco("monday/1.png")
    data["images"].append({"id": 1, "file_name": "tuesday/1.png"})
    (line,) = problems(write(tmp_path / "result.json", data))
    assert "'tuesday/1.png' is missing" in line


def test_a_folder_never_mixes_splits_nor_takes_unlabelled_escapes(tmp_path):
    save(tmp_path / "a b.png")
    write(tmp_path / "annotations.json", coco())
    write(tmp_path / "escapes.json", coco(name="resin"))
    assert read_dataset(tmp_path, SCALE)[0].defects == (CRACK,)
    write(tmp_path / "val.json", coco())
    assert "several label files; name one of" in problems(tmp_path)[0]


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("x.json", None, "No such file"),
        ("x.json", "", "not valid JSON"),
        ("x.zip", "PK", "unpack the archive"),
        ("x.json", '[{"data": {"image": "a.png"}}]', "export the labels as COCO"),
        ("x.json", '{"images": [], "categories": []}', "annotations: required"),
        ("x.json", '{"images": [], "annotations": [], "categories": []}', "holds no images"),
        ("x.json", json.dumps(coco(bbox=[1, 1, float("nan"), 1])), "annotations[1].bbox[3]"),
    ],
)
def test_what_is_no_dataset_is_refused(tmp_path, name, contents, message):
    if contents is not None:
        (tmp_path / name).write_text(contents)
    (line,) = problems(tmp_path / name)
    assert line.startswith(str(tmp_path / name))
    assert message in line


def test_a_dataset_too_large_for_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "MAX_DATASET_PIXELS", 1000)
    with pytest.raises(UnusableError, match="limit of 1,000 pixels"):
        read_one(tmp_path, coco())


@pytest.mark.parametrize(
    ("name", "shade"),
    [("a.png", 255), ("A.PNG", 1), ("a_mask.bmp", 255), ("a.jpg", 255), ("a.png", (0, 0, 128))],
)
def test_masks_as_tools_save_them(tmp_path, name, shade):
    mask = discs(Rim(30.3, 25.6, 24, 12))
    save(tmp_path / "Images/a.png")
    save(tmp_path / "Masks" / name, (mask[..., None] * shade).astype(np.uint8))
    (tmp_path / "Images/Thumbs.db").touch()
    (sample,) = read_dataset(tmp_path, SCALE)
    assert (sample.hole_mask() == mask).all()
    assert (len(sample.exact_rims()), sample.surface_labelled) == (1, False)
    assert (sample.transposed().hole_mask() == mask.T).all()
    assert sample.at_scale(Scale(0.5, 0.5)).hole_mask().sum() == pytest.approx(mask.sum() / 2, 0.1)


@given(st.floats(25, 55), st.floats(20, 40), st.floats(10, 36), st.floats(10, 36))
def test_a_mask_gives_back_its_rim(tmp_path_factory, x, y, width, height):
    folder = tmp_path_factory.getbasetemp() / "rims"
    save(folder / "images/a.png")
    save(folder / "masks/a.png", discs(Rim(x, y, width, height)))
    (sample,) = read_dataset(folder, SCALE)
    np.testing.assert_allclose(sample.ellipses(), [[x, y, width / 2, height / 2]], atol=0.6)


def test_cut_and_misshapen_blobs_are_not_measured_against(tmp_path):
    mask = discs(Rim(2, 20, 32, 16))
    mask[30:50, 40:44] = mask[46:50, 40:70] = mask[5, 70] = 1
    save(tmp_path / "images/a.png")
    save(tmp_path / "masks/a.png", mask)
    (sample,) = read_dataset(tmp_path, SCALE)
    assert (len(sample.rims), sample.partial_rims, sample.unsure_rims) == (2, {0}, {1})
    np.testing.assert_allclose(sample.ellipses()[0], [2, 20, 16, 8], atol=0.6)


def test_defect_masks_lie_in_a_folder_for_each_kind(tmp_path):
    mask = np.zeros_like(WOOD)
    mask[20:25, 10:40] = 255
    for name in ("images/a.png", "images/clean.png"):
        save(tmp_path / name)
    save(tmp_path / "masks/Crack/a.png", mask)
    save(tmp_path / "masks/blue stain/a.png", mask)
    marked, clean = read_dataset(tmp_path, SCALE)
    assert marked.defects == (CRACK, Defect(DefectKind.MILDEW, 1.0, CRACK.box_px))
    assert (clean.defects, clean.surface_labelled) == ((), True)


def test_every_mask_problem_is_reported_at_once(tmp_path):
    shades = discs(Rim(20, 20, 20, 20)) + 2 * discs(Rim(60, 30, 20, 20))
    masks = {
        "inverted": 1 - discs(Rim(20, 20, 20, 20)),
        "shades": shades,
        "small": WOOD[:30],
        "stray": WOOD,
        "scratch/good": WOOD * 0,
        "good": WOOD * 0,
    }
    for name, mask in masks.items():
        save(tmp_path / f"masks/{name}.png", mask)
    for name in ("bare", "good", "inverted", "shades", "small"):
        save(tmp_path / f"images/{name}.png")
    expected = [
        "scratch: unknown class 'scratch'",
        "stray.png: no image of this name",
        "bare.png: has no mask",
        "inverted.png: marks the image's whole border",
        "shades.png: has areas of several shades",
        "small.png: the mask has 80 x 30 px, but its image has 80 x 60 px",
    ]
    for line, wanted in zip(problems(tmp_path), expected, strict=True):
        assert wanted in line


def test_masks_that_all_read_as_black_are_refused(tmp_path):
    save(tmp_path / "images/a.png")
    save(tmp_path / "masks/a.png", discs(Rim(20, 20, 20, 20)).astype(np.uint16))
    assert "save with 8 bits" in problems(tmp_path)[0]


def test_rim_labels(tmp_path):
    save(tmp_path / "tiles/a.png")
    hole = {"cx": 30, "cy": 20, "rx": 5, "ry": 4}
    holes = [hole, hole | {"cx": 81, "partial": True}, hole | {"cy": 40, "unsure": True}]
    labels = {"tiles/a.png": {"mm_per_px": [0.2, 0.3], "holes": holes, "note": ""}}
    (sample,) = read_dataset(write(tmp_path / "labels.json", labels), None)
    assert (sample.scale, sample.exact_rims()) == ((0.2, 0.3), (Rim(30, 20, 10, 8),))
    assert (sample.partial_rims, sample.unsure_rims) == ({1}, {2})

    holes[0]["cx"] = 300
    outside, gone = problems(write(tmp_path / "labels.json", labels | {"b.png": {"holes": []}}))
    assert "a.png: the hole at 300, 20 lies outside" in outside
    assert "b.png: No such file" in gone


def test_the_real_datasets(real_data):
    tiles = read_dataset(real_data / "drilled-holes", None)
    assert (len(tiles), sum(len(tile.rims) for tile in tiles)) == (39, 73)
    masked = read_dataset(real_data / "drilled-holes/author-masks", Scale(0.25, 0.25))
    assert [len(tile.rims) for tile in masked] == [3, 2, 3, 1, 1, 1, 2]
