import json
import os
from itertools import count

import cv2
import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from inspector.cli.main import app
from inspector.errors import UnusableError
from inspector.findings import DefectKind, Rim, Scale
from inspector.parts.template import Material
from inspector.simulation.rendering.panel import Blemish, render_panel
from inspector.simulation.rendering.parts import random_part
from inspector.training import loop
from inspector.training.backdrops import Backdrops
from inspector.training.box_loss import aligned_loss
from inspector.training.detectors import CoarseNetwork
from inspector.training.hole_batches import COARSE_SCALE, coarse_batch, coarse_rows, rim_steps
from inspector.training.samples import Sample
from inspector.training.scenes import hole_scene
from inspector.training.stock import Stock, Supply
from inspector.training.thresholds import quieten
from inspector.vision.engine import Vision, VisionSettings
from inspector.vision.polar import DIRECTIONS, STEPS, ray_radii
from inspector.vision.trial import require_working

SCALE = Scale(0.3, 0.3)


def board(seed):
    part = random_part(np.random.default_rng(seed), 150, 100, 2, Material.SOLID_WOOD)
    crack = Blemish(DefectKind.CRACK, 75, 50, 70)
    return render_panel(part, SCALE, seed, quarter_turns=seed, defects=[crack])


def dataset(folder, seeds):
    folder.mkdir()
    images, boxes = [], []
    for seed in seeds:
        scan = board(seed)
        cv2.imwrite(str(folder / f"{seed}.png"), scan.pixels)
        height, width = scan.pixels.shape
        images.append({"id": seed, "file_name": f"{seed}.png", "width": width, "height": height})
        x0, y0, x1, y1 = scan.defects[0].box_px
        boxes.append((seed, 1, [x0, y0, x1 - x0, y1 - y0]))
        for r in scan.rims:
            corner = [r.x_px + 0.5 - r.width_px / 2, r.y_px + 0.5 - r.height_px / 2]
            boxes.append((seed, 2, [*corner, r.width_px, r.height_px]))
    coco = {
        "images": images,
        "categories": [{"id": 1, "name": "crack"}, {"id": 2, "name": "hole"}],
        "annotations": [
            {"id": n, "image_id": image, "category_id": kind, "bbox": box}
            for n, (image, kind, box) in enumerate(boxes)
        ],
    }
    (folder / "labels.json").write_text(json.dumps(coco))
    return folder / "labels.json"


def train(*arguments):
    words = ["train", *map(str, arguments), "--mm-per-px", "0.3", "--steps", "3"]
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_fine_tuned_models_start_from_the_shipped_ones_and_run_in_the_station(tmp_path, vision):
    site, other = dataset(tmp_path / "site", [0, 1]), dataset(tmp_path / "other", [2])
    out = tmp_path / "models"
    assert train("holes", site, "--output", out).exit_code == 0
    assert train("defects", site, "--validation", other, "--output", out).exit_code == 0
    assert train("map", "--textures", tmp_path / "other", "--output", out).exit_code == 0
    tuned = Vision(VisionSettings(**{role: out / f"{role}.onnx" for role in vision.versions}))
    rims, defects = tuned.survey(SCALE).finish(board(3).pixels)
    assert len(rims) == 2
    require_working(tuned)
    assert "1 textures" in tuned.map.description.provenance
    assert DefectKind.CRACK in {defect.kind for defect in defects}
    assert tuned.versions["defects"] != vision.versions["defects"]
    assert vision.versions["defects"] in tuned.defects.description.provenance

    before = (out / "defects.onnx").read_bytes()
    with pytest.raises(UnusableError, match="never overwrites"):
        train("defects", site, "--output", out)
    assert (out / "defects.onnx").read_bytes() == before


def test_validating_on_training_images_is_refused(tmp_path):
    site = dataset(tmp_path / "site", [0])
    with pytest.raises(UnusableError, match="training images too"):
        train("defects", site, "--validation", site, "--output", tmp_path / "models")


def test_the_checkpoints_of_another_run_are_not_resumed(tmp_path):
    site, out = dataset(tmp_path / "site", [0]), tmp_path / "models"
    train("defects", site, "--output", out)
    (out / "defects.onnx").unlink()
    with pytest.raises(UnusableError, match="other data or options"):
        train("defects", site, "--output", out, "--seed", "1")


def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 5)
    rng, stock = np.random.default_rng(0), Stock(4)
    for _ in range(4):
        stock.add(coarse_rows(hole_scene(Backdrops(), rng), rng))

    def run(name, batches):
        left = iter(range(batches))

        def batch(rng):
            next(left)
            return coarse_batch(stock, rng)

        torch.manual_seed(0)
        lesson = loop.Lesson(CoarseNetwork(), batch, aligned_loss, 1e-3)
        return loop.fit({"holes": lesson}, 10, 7, tmp_path / name)[0].state_dict()

    with pytest.raises(StopIteration):
        run("broken.pt", 7)
    torch.testing.assert_close(run("broken.pt", 5), run("straight.pt", 10))


def test_a_stock_keeps_the_latest_rows_together():
    stock = Stock(5)
    for numbers in (np.arange(3), np.arange(0), np.arange(3, 7)):
        stock.add((numbers, -numbers))
    numbers, negated = stock.draw(200, np.random.default_rng(0))
    assert set(numbers.tolist()) == {2, 3, 4, 5, 6}
    assert torch.equal(numbers, -negated)


def numbered_scene(rng):
    return {"numbers": (np.array([[rng.integers(2**62), os.getpid()]]),)}


def test_other_cores_supply_scenes_that_are_all_new():
    with Supply(numbered_scene, {"numbers": 10**6}, workers=2) as supply:
        for step in count():
            if len(stock := supply.stock("numbers", np.random.default_rng([0, step]))) > 100:
                break
    numbers, processes = stock[np.arange(len(stock))][0].T.tolist()
    assert len(set(numbers)) == len(numbers)
    assert set(processes) - {os.getpid()}


def test_boxes_stay_on_their_holes_when_a_batch_is_flipped():
    pixels = np.full((160, 160), 200, np.uint8)
    cv2.circle(pixels, (40, 110), 9, 0, -1)
    sample, rng = (
        Sample(pixels, COARSE_SCALE, rims=(Rim(40, 110, 19, 19),)),
        np.random.default_rng(0),
    )
    stock = Stock(1)
    stock.add(coarse_rows(sample, rng))
    for _ in range(12):
        crops, labels = coarse_batch(stock, rng)
        _, _, x0, y0, x1, y1 = labels[0].round().int().tolist()
        crop = crops[0, 0].float()
        assert crop[y0 + 4 : y1 - 4, x0 + 4 : x1 - 4].mean() < 0.2 * crop.median()


def test_a_square_of_a_large_scan_keeps_its_labels_in_place():
    pixels = np.full((900, 2000), 200, np.uint8)
    rims = (Rim(1500, 400, 20, 20), Rim(1695, 400, 20, 20), Rim(100, 100, 20, 20))
    cv2.circle(pixels, (1500, 400), 10, 0, -1)
    square = Sample(pixels, Scale(0.5, 0.5), rims=rims).around(np.array([1500, 400]), 200)
    assert square.pixels.shape == (400, 400)
    assert square.exact_rims() == (Rim(200, 200, 20, 20),)
    assert square.pixels[200, 200] == 0


def test_the_rim_target_lies_on_the_true_ellipse():
    guess, truth = np.array([51.0, 48, 22, 19]), np.array([50.0, 50, 20, 21])
    radii = np.interp(rim_steps(guess, truth), np.arange(STEPS), ray_radii(guess[None])[0])
    points = guess[:2] + radii[:, None] * DIRECTIONS * guess[2:]
    assert np.linalg.norm((points - truth[:2]) / truth[2:], axis=1) == pytest.approx(1)


def test_clean_wood_is_quietened_at_the_cost_of_the_kind_that_matters_least():
    clean_peaks = np.zeros((40, 2))
    clean_peaks[0, 0] = clean_peaks[1, 1] = 0.6
    found = [[0.5] * 20, [0.5] * 20]
    raised = quieten(np.array([0.3, 0.3]), clean_peaks, found, weights=np.array([8.0, 1.0]))
    assert raised.tolist() == [0.3, 0.61]
