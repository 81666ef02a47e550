from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from inspector.errors import UnusableError
from inspector.findings import Defect, DefectKind, Rim, Scale
from inspector.training.evaluation.holes import evaluate_holes
from inspector.training.export import export
from inspector.training.loop import fit
from inspector.training.papers import export_baselines, ssd, ssd_recipe, unet, unet_recipe
from inspector.training.papers.ssd_training import DefectTiles, match, multibox_loss
from inspector.training.papers.unet_training import TileBatches, dice_and_cross_entropy, halving
from inspector.training.samples import Sample
from inspector.vision.boxes import iou
from inspector.vision.engine import Vision, VisionSettings

SCALE = Scale(0.25, 0.25)
VARIANTS = [
    "+".join(filter(None, (context, se, coord)))
    for context in ("", "res+aspp")
    for se in ("", "se")
    for coord in ("", "coord")
]
BASES = ["vgg16", "resnet101"]


def options(variant):
    return frozenset(filter(None, variant.split("+")))


def grained(side):
    """Streaks along y, as the station turns wood before the detector sees it."""
    rng = np.random.default_rng(0)
    return (rng.normal(170, 8, side) + rng.normal(0, 2, (side, side))).astype(np.uint8)


def drilled():
    rims = (Rim(70, 80, 20, 20), Rim(230, 110, 32, 32), Rim(140, 250, 40, 40))
    sample = Sample(grained(320), SCALE, rims=rims)
    sample.pixels[sample.hole_mask()] = 50
    return sample


def blemished():
    knot = Defect(DefectKind.DEAD_KNOT, 1.0, (40, 50, 104, 110))
    crack = Defect(DefectKind.CRACK, 1.0, (200, 130, 236, 240))
    pixels = grained(300)
    pixels[50:110, 40:104], pixels[130:240, 200:236] = 90, 30
    return Sample(pixels, SCALE, (knot, crack))


def deployed(recipe, network, role, folder):
    path = folder / "model.onnx"
    export(recipe.deploy(network), recipe.description, recipe.trial, path, free_size=False)
    return Vision(VisionSettings(device="cpu", **{role: path}))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant or "plain")
def test_each_unet_exports_and_runs_in_the_station(variant, tmp_path):
    recipe = unet_recipe(options(variant), [drilled()], crop_px=32)
    network = recipe.lesson.network
    batch = recipe.lesson.batch(np.random.default_rng(0))
    recipe.lesson.loss(network, *map(torch.from_numpy, batch)).backward()
    assert all(weight.grad.abs().sum() > 0 for weight in network.parameters() if weight.ndim == 4)

    vision = deployed(recipe, network, "holes", tmp_path)
    assert vision.holes.description.architecture == f"unet+{variant}".strip("+")
    assert (vision.holes.tile_hw, vision.holes.description.tile_overlap_px) == ((320, 320), 80)
    assert vision.survey(SCALE, surface=False).finish(grained(200)) == ([], [])


@pytest.mark.parametrize("base", BASES)
def test_each_ssd_exports_and_runs_in_the_station(base, tmp_path):
    recipe = ssd_recipe(base, [blemished()])
    # One default box of the last map is made to see a crack.
    recipe.lesson.network.heads[-1].bias.data[4:7] = torch.tensor([0.0, -20.0, np.log(3)])
    vision = deployed(recipe, recipe.lesson.network, "defects", tmp_path)
    assert list(vision.thresholds) == [DefectKind.DEAD_KNOT, DefectKind.CRACK]
    _, (found,) = vision.survey(SCALE, holes=False).finish(blemished().pixels)
    assert found.kind is DefectKind.CRACK
    assert found.score == pytest.approx(0.75, abs=0.01)
    assert found.box_px == pytest.approx((7.5, 7.5, 292.5, 292.5), abs=0.5)


def test_the_speed_baselines_tile_as_the_published_figure_assumes(tmp_path):
    holes, defects = export_baselines(tmp_path)
    vision = Vision(VisionSettings(device="cpu", holes=holes, defects=defects))
    described = [network.description for network in (vision.holes, vision.defects)]
    assert [(d.architecture, d.scale.x, d.tile_overlap_px) for d in described] == [
        ("unet+res+aspp+se", 0.16, 80),
        ("ssd-resnet101", 0.48, 0),
    ]


def test_a_dense_model_is_also_scored_by_its_raw_mask(tmp_path):
    recipe = unet_recipe(frozenset(), [drilled()])
    recipe.lesson.network.last.bias.data.fill_(9.0)  # every pixel is a hole
    vision = deployed(recipe, recipe.lesson.network, "holes", tmp_path)
    sample = drilled().at_scale(Scale(0.2, 0.3))
    pixels = evaluate_holes(vision, [sample], by_pixel=True).figures["pixels"]
    assert pixels["raw_mask"]["pooled"]["recall"] == 1
    assert pixels["raw_mask"]["pooled"]["precision"] == pytest.approx(sample.hole_mask().mean())


def test_an_unknown_option_or_nothing_to_learn_is_refused():
    with pytest.raises(UnusableError, match=r"no option \['sse'\]; choose from"):
        unet_recipe(frozenset({"sse"}), [drilled()])
    with pytest.raises(UnusableError, match="no labelled defect"):
        ssd_recipe("vgg16", [drilled()])


def test_the_rate_halves_every_three_of_fifteen_epochs():
    rates = [halving(epoch / 15) for epoch in (0, 2.9, 3.1, 6.1, 14.9)]
    assert rates == [1, 1, 0.5, 0.25, 0.0625]


def test_the_unet_loss_is_half_dice_and_half_cross_entropy():
    masks = torch.zeros(1, 100, 100)
    masks[:, :50] = 1
    loss = dice_and_cross_entropy(lambda *_: torch.zeros_like(masks), None, masks, None)
    assert loss.item() == pytest.approx(0.5 * 0.5 + 0.5 * np.log(2), abs=1e-3)


def test_empty_tiles_count_half_and_belt_tiles_a_tenth():
    bare, belt = (Sample(np.full((320, 320), level, np.uint8), SCALE) for level in (170, 8))
    assert TileBatches([drilled(), bare, belt, belt], 320).kept_tiles == pytest.approx(1.7)


@pytest.mark.parametrize("crop_px", [64, 320])
def test_masks_follow_their_tiles(crop_px):
    coarse = drilled().at_scale(Scale(0.3, 0.4))
    pixels, masks, _ = TileBatches([coarse], crop_px)(np.random.default_rng(1))
    assert np.percentile(pixels[:, 0][masks > 0.99], 99) < 110
    assert ((pixels[:, 0] > 30) & (pixels[:, 0] < 80) & (masks == 0)).mean() < 0.005


def test_a_crop_has_the_coordinates_of_its_place_in_the_tile():
    network = unet.UNet(frozenset({"coord"})).eval()
    pixels = torch.from_numpy(drilled().pixels)[None, None]
    with torch.no_grad():
        whole = network(pixels)[0, 120:136, 216:232]
        crop = network(pixels[..., 64:192, 160:288], torch.tensor([[160.0, 64.0]]))
    torch.testing.assert_close(crop[0, 56:72, 56:72], whole, rtol=0, atol=1e-6)


def test_boxes_follow_their_tiles():
    kinds = [DefectKind.DEAD_KNOT, DefectKind.CRACK]
    tiles = DefectTiles([blemished().at_scale(Scale(0.275, 0.686))], kinds)
    pixels, labels = tiles(np.random.default_rng(0))
    assert len(labels) >= len(pixels)
    for image, kind, x0, y0, x1, y1 in labels.round().astype(int):
        assert np.median(pixels[image, 0, y0:y1, x0:x1]) == pytest.approx([90, 30][kind], abs=11)


def test_default_boxes_run_from_a_fifth_of_the_tile_to_nearly_all_of_it():
    boxes = ssd.default_boxes()
    assert len(boxes) == 6 * (38**2 + 19**2 + 10**2 + 5**2 + 3**2 + 1)
    assert (boxes[:6, 2] / boxes[:6, 3]).tolist() == pytest.approx([1, 2, 3, 1 / 2, 1 / 3, 1])
    assert boxes[[0, 5, -6], 2].tolist() == pytest.approx([60, 300 * (0.2 * 0.35) ** 0.5, 285])
    assert boxes[6, :2].tolist() == pytest.approx([1.5 * 300 / 38, 0.5 * 300 / 38])


@given(st.tuples(*[st.integers(0, 150)] * 2), st.tuples(*[st.integers(3, 150)] * 2))
def test_every_label_is_matched_nearby_and_decodes_to_itself(corner, size):
    defaults = ssd.default_boxes()
    box = torch.tensor([*corner, *np.add(corner, size)], dtype=torch.float32)
    classes, offsets = match(torch.cat([torch.tensor([2.0]), box])[None], defaults)
    chosen = classes > 0
    assert set(classes[chosen].tolist()) == {3}
    assert (ssd.decode(offsets[chosen], defaults[chosen]) - box).abs().max() < 0.01
    assert (defaults[chosen, :2] - (box[:2] + box[2:]) / 2).norm(dim=1).min() < 20


def test_the_multibox_loss_takes_three_hard_negatives_for_each_match():
    defaults = ssd.default_boxes()
    label = torch.tensor([[0, 0, 100, 100, 110, 110.0]])
    classes, offsets = match(label[:, 1:], defaults)
    logits = torch.zeros(1, len(defaults), 2)
    logits[0, -2:, 1] = 5.0

    def network(_):
        return offsets[None], logits

    network.defaults = defaults
    assert classes.sum() == 1
    expected = 2 * np.log(2) + 2 * np.log1p(np.exp(5))
    assert multibox_loss(network, [None], label).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant or "plain")
def test_each_unet_learns_a_tiny_set(variant, tmp_path):
    sample = drilled()
    recipe = unet_recipe(options(variant), [sample], crop_px=48)
    (network,) = fit({"unet": replace(recipe.lesson, rate=0.005)}, 140, 0, tmp_path / "run.pt")
    vision = deployed(recipe, network, "holes", tmp_path)
    rims, _ = vision.survey(SCALE, surface=False).finish(sample.pixels)
    np.testing.assert_allclose(replace(sample, rims=rims).ellipses(), sample.ellipses(), atol=1.5)


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("base", BASES)
def test_each_ssd_learns_a_tiny_set(base, tmp_path):
    """One tile, unaugmented: a step of eight takes a CPU half a minute."""
    sample = blemished()
    recipe = ssd_recipe(base, [sample])
    labels = np.column_stack([[0, 0], [0, 1], sample.defect_boxes()]).astype(np.float32)
    lesson = replace(recipe.lesson, batch=lambda _: (sample.pixels[None, None], labels))
    (network,) = fit({"ssd": lesson}, 40, 0, tmp_path / "run.pt")
    vision = deployed(recipe, network, "defects", tmp_path)
    _, found = vision.survey(SCALE, holes=False).finish(sample.pixels)
    assert sorted(d.kind for d in found) == sorted(d.kind for d in sample.defects)
    for label in sample.defects:
        box = next(d.box_px for d in found if d.kind is label.kind)
        assert iou(np.array(box), np.array(label.box_px)) > 0.6
