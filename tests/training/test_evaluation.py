import json
import re
from dataclasses import astuple, replace
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from inspector.cli.main import app
from inspector.errors import UnusableError
from inspector.findings import Defect, DefectKind, Rim, Scale
from inspector.simulation.rendering.blemishes import blemish
from inspector.simulation.rendering.canvas import Canvas
from inspector.simulation.rendering.decors import Decor, surface
from inspector.simulation.rendering.holes import drill
from inspector.training.evaluation import baselines
from inspector.training.evaluation.defects import score_defects
from inspector.training.evaluation.holes import score_holes
from inspector.training.evaluation.overlap import Counts, count, pixel_scores
from inspector.training.evaluation.page import GALLERY_SIZE, render_page
from inspector.training.evaluation.precision import PUBLISHED_KINDS, rank
from inspector.training.evaluation.rates import rates
from inspector.training.evaluation.rim_matching import match_rims
from inspector.training.samples import Sample
from inspector.vision.settings import SHIPPED

SCALE = Scale(0.25, 0.5)
BOARD = Sample(np.full((200, 400), 150, np.uint8), SCALE, name="board")  # 0.01 m²


def defect(kind, x=0, size_mm=20, score=1.0):
    return Defect(DefectKind(kind), score, (x, 10, x + size_mm / SCALE.x, 14))


def board(*defects, **fields):
    return replace(BOARD, defects=defects, **fields)


def test_rates_count_flags_and_rejects_apart():
    cases = [
        (board(defect("crack")), [defect("crack")]),
        (board(defect("dead_knot", size_mm=10.5)), [defect("live_knot")]),
        (board(defect("knot_missing", size_mm=3)), []),
        (board(defect("dead_knot", size_mm=10)), []),
        (board(), [defect("live_knot"), defect("crack", 200), defect("resin", 100)]),
        (board(), [defect("pinhole", size_mm=2)]),
        (board(), []),
        (board(), []),
    ]
    result = rates(*zip(*cases, strict=True))
    assert (result.serious.images, result.serious.flagged, result.serious.rejected) == (3, 2, 1)
    assert (result.clean.flagged_share, result.clean.rejected_share) == (0.5, 0.25)
    assert result.serious_by_kind[DefectKind.DEAD_KNOT].rejected_share == 0
    assert (result.escapes_per_m2, result.wrong_passes_per_m2) == pytest.approx((12.5, 25))
    assert (result.false_flags_per_m2, result.false_rejects_per_m2) == pytest.approx((100, 25))


def test_a_rate_over_no_images_is_unknown_rather_than_perfect():
    result = rates([board(defect("resin"))], [[]])
    assert result.serious.flagged_share is result.clean.flagged_share is None
    assert result.false_flags_per_m2 is None


def test_average_precision_of_a_hit_a_false_box_and_a_hit():
    labels = [[defect("crack")], [defect("crack"), defect("resin", 200)]]
    found = [
        [defect("crack", score=0.9), defect("crack", 30, score=0.8)],
        [defect("crack", 20, score=0.7), defect("marrow", 200)],
    ]
    rankings = rank(labels, found)
    assert list(rankings) == [DefectKind.CRACK, DefectKind.RESIN]
    assert rankings[DefectKind.CRACK].average_precision == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert rankings[DefectKind.RESIN].average_precision == 0
    assert rank(labels, [[], []])[DefectKind.CRACK].matched == 0


def test_the_published_mean_takes_its_seven_classes_or_nothing():
    seven = [defect(kind) for kind in PUBLISHED_KINDS]
    figures = score_defects([board(*seven, defect("mildew"))], [seven], [[]], {}).figures
    assert (figures["map50_seven"], figures["map50"]) == pytest.approx((1, 7 / 8))
    assert figures["classes"]["crack"]["recall"] == 0
    assert score_defects([board(*seven[1:])], [seven], [seven], {}).figures["map50_seven"] is None


def test_pixel_scores_pooled_and_per_image():
    labelled, found = np.zeros((2, 10, 10), bool)
    labelled[:2], found[1:4] = True, True
    assert count(labelled, found) == Counts(both=10, labelled=20, found=30, pixels=100)
    scores = pixel_scores([count(labelled, found), Counts(0, 20, 0, 100), Counts(0, 0, 10, 100)])
    assert astuple(scores.pooled) == pytest.approx([0.8, 0.25, 0.25, 1 / 7, 0.25])
    assert astuple(scores.per_image) == pytest.approx([0.75, 0.25, 1 / 6, 0.125, 0.2])


@pytest.mark.parametrize("edge_filter", baselines.EDGE_FILTERS.values())
def test_each_baseline_fills_a_plain_hole_and_nothing_else(edge_filter):
    wide = np.full((320, 560), 200, np.uint8)
    hole = Sample(wide, SCALE, rims=(Rim(280, 100, 60, 60),)).hole_mask()
    assert not baselines.segment(wide, edge_filter).any()
    wide[hole] = 30
    wide = cv2.GaussianBlur(wide, None, 1.5)
    assert pixel_scores([count(hole, baselines.segment(wide, edge_filter))]).pooled.dice > 0.9
    tile = np.full((320, 320), 200, np.uint8)
    tile[50:250, 50:250] = 30
    assert not baselines.segment(tile, edge_filter).any()


def test_holes_are_found_missed_or_false_and_only_exact_labels_measure():
    exact, unsure, missed = (Rim(x, 100, 20, 10) for x in (50, 100, 150))
    cut = (Rim(-3, 50, 20, 10), Rim(402, 50, 20, 10))
    sample = board(
        defect("knot_missing", 200),
        rims=(exact, unsure, missed, *cut),
        unsure_rims={1},
        partial_rims={3, 4},
    )
    twice, in_knot = Rim(54, 100, 20, 10), Rim(240, 12, 30, 8)
    rims = [twice, Rim(50.6, 100.8, 22, 10), Rim(104, 100, 20, 10), Rim(2, 50, 8, 6), in_knot]
    matching = match_rims(sample, rims)
    assert (matching.missed, matching.false) == ([missed], [twice])
    figures = score_holes([matching], {}).figures
    tally = [figures[key] for key in ("found", "missed", "false", "cut", "in_missing_knots")]
    assert (tally, figures["measured"]) == ([2, 1, 1, 2, 1], 1)
    assert figures["false_per_m2"] == pytest.approx(100)
    errors = {name: spread["worst"] for name, spread in figures["errors"].items()}
    wanted = {"centre_px": 1, "diameter_px": 1, "centre_mm": 0.4272, "diameter_mm": 0.25}
    assert errors == pytest.approx(wanted, abs=1e-4)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text.append(data)


def test_the_page_shows_the_worst_first_keeps_names_as_text_and_fetches_nothing():
    name = 'oak <b>"A" & B</b>.png'
    samples = [board(defect("crack", size_mm=size), name=name) for size in range(10, 40)]
    nothing = [[]] * len(samples)
    html = render_page("T", {"dataset": name}, score_defects(samples, nothing, nothing, {}))
    page = Page(html)
    assert "b" not in page.tags
    assert page.tags.count("image") == page.text.count(name) == GALLERY_SIZE
    assert next(text for text in page.text if text.endswith(" mm")) == "crack of 39 mm"
    assert page.tags.count("polyline") == 1
    assert set(re.findall(r'(?:href|src)="(\w+)', html)) == {"data"}


def evaluate(*arguments):
    result = CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    """A drilled panel with rim labels, and a knotty board as COCO."""
    folder, rng, scale = tmp_path_factory.mktemp("sets"), np.random.default_rng(0), Scale(0.25, 0.3)
    panel, wood = (
        Canvas(surface(d, (320, 400), scale, rng), scale) for d in (Decor.WHITE, Decor.WOOD)
    )
    rims = [drill(panel, at_mm, (8, 8), 0.0, rng, worn=False) for at_mm in ((30, 30), (70, 60))]
    x0, y0, x1, y1 = blemish(wood, DefectKind.DEAD_KNOT, (35, 55), 22, rng).box_px
    for name, canvas in (("panel", panel), ("wood", wood)):
        cv2.imwrite(str(folder / f"{name}.png"), canvas.develop(rng, 0.5, 1))
    holes = [
        {"cx": r.x_px, "cy": r.y_px, "rx": r.width_px / 2, "ry": r.height_px / 2} for r in rims
    ]
    (folder / "rims.json").write_text(json.dumps({"panel.png": {"holes": holes}}))
    coco = {
        "images": [{"id": 1, "file_name": "wood.png", "mm_per_px": scale}],
        "categories": [{"id": 1, "name": "dead_knot"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [x0, y0, x1 - x0, y1 - y0]}],
    }
    (folder / "wood.json").write_text(json.dumps(coco))
    return folder


def test_evaluate_holes(datasets, vision, tmp_path):
    arguments = ("holes", datasets / "rims.json", "--mm-per-px", "0.25,0.3")
    figures = json.loads(evaluate(*arguments, "--json", "--model", SHIPPED, "--report", tmp_path))
    assert [figures[key] for key in ("images", "found", "missed", "false")] == [1, 2, 0, 0]
    assert figures["models"] == {role: vision.versions[role] for role in ("holes", "rims")}
    assert list(figures["pixels"]) == ["model", "sobel", "laplace", "canny"]
    assert figures["pixels"]["model"]["pooled"]["dice"] > 0.9
    assert Page((tmp_path / "holes.html").read_text()).tags.count("image") == 2
    assert re.search(r"canny( +\d\.\d{3}){5}", evaluate(*arguments))


def test_evaluate_holes_on_undrilled_wood_counts_false_holes_only(datasets):
    figures = json.loads(evaluate("holes", datasets / "wood.json", "--json"))
    assert (figures["false"], figures["pixels"], figures["errors"]) == (0, {}, {})
    assert figures["area_m2"] == pytest.approx(0.0096)


@pytest.mark.parametrize("turn", [(), ("--transposed",)])
def test_evaluate_defects(datasets, tmp_path, turn):
    output = evaluate("defects", datasets / "wood.json", "--json", "--report", tmp_path, *turn)
    figures = json.loads(output)
    assert (figures["transposed"], figures["serious"]["flagged"]) == (bool(turn), 1)
    assert figures["classes"]["dead_knot"]["ap50"] > 0.4
    assert "dead_knot: AP50" in (tmp_path / "defects.html").read_text()


def test_a_stations_own_thresholds_apply(datasets, tmp_path):
    config = tmp_path / "station.toml"
    config.write_text(
        '[geometry]\nmm_per_px = 0.25\nface = "top"\nmirrored = false\n'
        "[grading.min_scores]\ndead_knot = 0.999\n"
    )
    figures = json.loads(evaluate("defects", datasets / "wood.json", "--json", "--config", config))
    knots = figures["classes"]["dead_knot"]
    assert (knots["threshold"], knots["reported"]) == (0.999, 0)
    assert knots["ap50"] > 0.4


def test_wrong_calls_are_refused(datasets, tmp_path):
    wood = datasets / "wood.json"
    for arguments, message in [
        (("holes", datasets / "rims.json"), "give --mm-per-px"),
        (("defects", datasets / "rims.json", "--mm-per-px", 0.25), "labels holes only"),
        (("defects", wood, "--model", tmp_path), "holds no defects.onnx"),
        (("defects", wood, "--model", SHIPPED / "holes.onnx"), "expected defects"),
        (("defects", wood, "--report", wood), "cannot hold the report"),
    ]:
        with pytest.raises(UnusableError, match=message):
            evaluate(*arguments)
