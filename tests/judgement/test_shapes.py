"""Contours, areas and stray machining, on what a faultless vision would see."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.errors import NotInspectableError
from inspector.inspection.second_look import lines_in_doubt
from inspector.judgement.grading import GradingSettings
from inspector.judgement.identification import identify
from inspector.judgement.lines import as_xy
from inspector.judgement.measurement import Measurement
from inspector.judgement.part_index import PartIndex
from inspector.judgement.rules import Evidence, Rules
from inspector.judgement.teaching import teach
from inspector.judgement.verdict import judge
from inspector.observation import Observation
from inspector.parts.catalogue import Catalogue
from inspector.parts.geometry import rings_of
from inspector.parts.hands import reversed_x
from inspector.parts.template import Material
from inspector.parts.validation import problem_in
from inspector.simulation.rendering.shape_faults import ShapeFault, with_shape_fault
from tests.judgement.panels import (
    GEOMETRY,
    HOLES,
    causes,
    changed,
    corners_px,
    hole,
    part,
    seen,
    verdict_on,
)

box, BLANK = shapely.box, shapely.box(0, 0, 500, 300)
turns = st.builds(lambda quarter, skew: 90 * quarter + skew, st.integers(0, 3), st.floats(-7, 7))


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=32)


def shaped(contour=BLANK, holes=HOLES[:4], **areas):
    """Each keyword is a kind of area, or `unchecked`, with its shape."""
    _, _, length, width = contour.bounds
    return part(
        holes,
        length_mm=length,
        width_mm=width,
        contour_mm=None if contour is BLANK else rings_of(contour)[0],
        areas=[
            {"kind": None if kind == "unchecked" else kind, "points_mm": rings_of(shape)[0]}
            for kind, shape in areas.items()
        ],
    )


def rounded(shape, radius):
    return shape.buffer(-radius).buffer(radius, quad_segs=16)


GROOVE, STOPPED = box(0, 270, 500, 278), box(100, 270, 400, 278)
POCKET, NOTCH = box(200, 120, 260, 160), box(430, 240, 530, 330)
PARTS = {
    "plain": shaped(),
    "notched": shaped(BLANK - NOTCH),
    "sloped": shaped(shapely.Polygon([(0, 0), (500, 0), (500, 100), (200, 300), (0, 300)])),
    "triangle": shaped(shapely.Polygon([(0, 0), (500, 0), (0, 400)])),
    "round end": shaped(box(0, 0, 350, 300) | disc(350, 150, 150)),
    "round": shaped(disc(200, 200, 200), [(100, 150, 5), (260, 300, 8), (300, 120, 8)]),
    "round, only milled": shaped(disc(200, 200, 200), [], pocket=POCKET),
    "grooved": shaped(groove=GROOVE),
    "narrow groove": shaped(groove=box(0, 270, 500, 273)),
    "groove in the middle": shaped(groove=box(246, 0, 254, 300)),
    "groove into a notch": shaped(BLANK - NOTCH, groove=GROOVE),
    "rebated": shaped(groove=box(0, 288, 500, 300)),
    "small pocket": shaped(pocket=box(200, 120, 220, 140)),
    "round, slotted": shaped(disc(200, 200, 200), [], cutout=box(150, 190, 250, 210)),
    "pocketed": shaped(pocket=POCKET),
    "with a window": shaped(cutout=box(200, 110, 340, 190)),
    "all at once": shaped(
        BLANK - NOTCH, groove=box(0, 10, 500, 18), pocket=POCKET, cutout=disc(350, 130, 45)
    ),
}
every_part = pytest.mark.parametrize("template", PARTS.values(), ids=PARTS)


@every_part
@settings(max_examples=4)
@given(turn=turns)
def test_a_good_panel_of_any_shape_passes_and_measures_true(template, turn):
    result = verdict_on(seen(template, turn_deg=turn), template)
    assert (result.verdict, result.reasons, result.deviations) == ("pass", (), ())
    assert result.panel.size_error_mm == pytest.approx((0, 0), abs=0.08)
    for found in result.holes:
        assert found.measured.model_dump() == pytest.approx(found.expected.model_dump(), abs=0.08)
    assert all(area.status == "ok" for area in result.areas)


@every_part
@settings(max_examples=2)
@given(turn=turns, seed=st.integers(0, 2**32))
def test_no_fault_of_shape_passes(template, turn, seed):
    for fault in (fault for fault in ShapeFault if fault.can_befall(template)):
        made = with_shape_fault(template, fault, np.random.default_rng(seed))
        assert verdict_on(seen(made, turn_deg=turn), template).verdict == "fail", fault


@every_part
@settings(max_examples=2)
@given(taught_at=turns, fed_at=turns)
def test_a_taught_shape_holds_its_part_and_rejects_its_faults(template, taught_at, fed_at):
    taught = teach(Measurement.of(seen(template, turn_deg=taught_at), GEOMETRY, None), part([]))
    assert problem_in(taught) is None
    assert sorted(a.kind for a in taught.areas) == sorted(a.kind for a in template.areas)
    assert (taught.contour_mm is None) == (template.contour_mm is None)
    assert taught.shape().area == pytest.approx(template.shape().area, rel=0.005)
    assert verdict_on(seen(template, turn_deg=fed_at), taught).reasons == ()
    for fault in (ShapeFault.BITE, ShapeFault.AREA_MISSING):
        if fault.can_befall(template):
            made = with_shape_fault(template, fault, np.random.default_rng(0))
            assert verdict_on(seen(made, turn_deg=fed_at), taught).verdict == "fail", fault


@pytest.mark.parametrize(
    ("made", "drawn", "cause", "message"),
    [
        (
            shaped(),
            shaped(BLANK - NOTCH),
            "wrong_contour",
            "contour: material is left outside it, 70.0 x 60.0 mm at x 465.0, y 270.0",
        ),
        (
            shaped(BLANK - box(200, -1, 210, 3), groove=GROOVE),
            shaped(groove=GROOVE),
            "wrong_contour",
            "contour: a piece is missing, 10.0 x 3.0 mm at x 205.0, y 1.5",
        ),
        (
            shaped(BLANK - NOTCH),
            shaped(),
            "wrong_contour",
            "contour: a piece is missing, 70.0 x 60.0 mm at x 465.0, y 270.0; "
            "if the part should have this, teach or import its template again",
        ),
        (
            shaped(shapely.Polygon([(0, 0), (500, 0), (504, 300), (4, 300)]), []),
            shaped(holes=[]),
            "wrong_contour",
            "out of square by 4.0 mm over 300 mm; limit 3",
        ),
        (
            shaped(),
            shaped(groove=GROOVE),
            "missing_area",
            "area 1, groove: missing, 500.0 x 8.0 mm at x 250.0, y 274.0",
        ),
        (
            shaped(),
            PARTS["narrow groove"],
            "missing_area",
            "area 1, groove: missing, 500.0 x 3.0 mm at x 250.0, y 271.5",
        ),
        (
            shaped(groove=box(0, 267, 500, 275)),
            shaped(groove=GROOVE),
            "wrong_area",
            "area 1, groove: 3.00 mm toward the front edge; limit 1.5",
        ),
        (
            shaped(groove=box(100, 270, 390, 278)),
            shaped(groove=STOPPED),
            "wrong_area",
            "area 1, groove: not cut, ",
        ),
        (
            shaped(groove=box(0, 270, 480, 273)),
            PARTS["narrow groove"],
            "wrong_area",
            "area 1, groove: not cut, ",
        ),
        (
            shaped(groove=box(100, 270, 500, 278)),
            shaped(groove=box(100, 270, 480, 278)),
            "wrong_contour",
            "contour: a piece is missing, ",
        ),
        (
            shaped(pocket=box(200, 110, 340, 190)),
            PARTS["with a window"],
            "wrong_area",
            "area 1, cutout: not cut through, 140.0 x 80.0 mm",
        ),
        (
            shaped(groove=GROOVE, pocket=POCKET),
            shaped(groove=GROOVE),
            "unexpected_machining",
            "machining that is not drawn, 60.0 x 40.0 mm at x 230.0, y 140.0",
        ),
        (
            shaped(holes=[*HOLES[:4], (230, 140, 8)], pocket=POCKET),
            shaped(pocket=POCKET),
            "unexpected_hole",
            "unexpected hole, Ø8.0, at x 230.0, y 140.0",
        ),
    ],
)
def test_each_fault_is_named_with_its_place_and_size(made, drawn, cause, message):
    result = verdict_on(seen(made, turn_deg=92), drawn)
    assert (result.verdict, causes(result)) == ("fail", {cause})
    assert result.reasons[0].message.startswith(message)


@pytest.mark.parametrize(
    ("made", "drawn"),
    [
        pytest.param(shaped(rounded(BLANK, 3)), shaped(), id="rounded corners"),
        pytest.param(
            shaped(BLANK - rounded(NOTCH, 12)), shaped(BLANK - NOTCH), id="cutter in a notch"
        ),
        pytest.param(
            shaped(pocket=rounded(POCKET, 10)), shaped(pocket=POCKET), id="cutter in a pocket"
        ),
        pytest.param(shaped(groove=rounded(STOPPED, 3.9)), shaped(groove=STOPPED), id="round ends"),
        pytest.param(shaped(groove=box(65, 270, 435, 278)), shaped(groove=STOPPED), id="run-out"),
        pytest.param(shaped(groove=box(3, 270, 497, 278)), shaped(groove=GROOVE), id="banding"),
        pytest.param(shaped(groove=box(0, 271, 500, 279)), shaped(groove=GROOVE), id="1 mm off"),
        pytest.param(
            shaped(pocket=disc(210, 130, 10)),
            shaped(pocket=box(200, 120, 220, 140)),
            id="a cutter as wide as the pocket",
        ),
        pytest.param(
            shaped(groove=box(75, 288, 425, 296)),
            shaped(groove=box(100, 288, 400, 296)),
            id="run-out beside an edge",
        ),
        pytest.param(
            shaped(groove=box(0, 286.8, 500, 300)), PARTS["rebated"], id="rebate 1.2 mm wider"
        ),
        pytest.param(shaped(BLANK - disc(200, 0, 1.4)), shaped(), id="a nick"),
        pytest.param(
            shaped(holes=[*HOLES[:4], (230, 140, 35)]),
            shaped(pocket=disc(230, 140, 17.5)),
            id="a round pocket seen as a hole",
        ),
    ],
)
def test_what_sound_parts_show_passes(made, drawn):
    assert verdict_on(seen(made, turn_deg=181), drawn).reasons == ()


SMALL, REBATE = box(200, 120, 220, 140), box(0, 280, 500, 300)
WINDOW = box(200, 110, 340, 190)


def with_hole(*more):
    return [*HOLES[:4], more]


@pytest.mark.parametrize(
    ("made", "drawn"),
    [
        pytest.param(shaped(), shaped(pocket=SMALL), id="small pocket missing"),
        pytest.param(
            shaped(pocket=box(200, 120, 400, 220)), shaped(pocket=SMALL), id="far too large"
        ),
        pytest.param(
            shaped(pocket=WINDOW.buffer(12)),
            shaped(pocket=WINDOW.buffer(12), cutout=WINDOW),
            id="window in a rebate",
        ),
        pytest.param(
            shaped(holes=with_hole(250, 290, 8), groove=REBATE),
            shaped(groove=REBATE),
            id="hole in a rebate",
        ),
        pytest.param(
            shaped(holes=with_hole(250, 274, 8), groove=GROOVE),
            shaped(groove=GROOVE),
            id="hole in a groove",
        ),
        pytest.param(
            shaped(holes=with_hole(250, 152, 35)),
            shaped(unchecked=box(100, 150, 400, 154)),
            id="hole over an unchecked line",
        ),
        pytest.param(
            shaped(groove=box(160, 120, 300, 150)),
            shaped(groove=box(200, 120, 260, 150)),
            id="no saw is that wide",
        ),
        pytest.param(
            shaped(groove=STOPPED, cutout=box(412, 270, 437, 278)),
            shaped(groove=STOPPED),
            id="slot in the run-out",
        ),
        pytest.param(
            shaped(groove=box(0, 270, 200, 273), pocket=box(205, 270, 500, 273)),
            PARTS["narrow groove"],
            id="bridge",
        ),
        pytest.param(
            shaped(box(0, 0, 500, 290)), shaped(groove=REBATE), id="rebate's wall out of place"
        ),
    ],
)
def test_no_allowance_hides_a_fault(made, drawn):
    assert verdict_on(seen(made, turn_deg=2), drawn).verdict == "fail"


@pytest.mark.parametrize(
    "made", [shaped(), shaped(groove=box(0, 294, 500, 300)), shaped(groove=REBATE)]
)
def test_a_size_that_no_edge_gives_is_not_checked(made):
    result = verdict_on(seen(made, turn_deg=182), shaped(unchecked=REBATE))
    assert (result.reasons, "width" in result.not_checked) == ((), True)
    assert identified(made, shaped(unchecked=REBATE)) == (0,)
    assert causes(verdict_on(seen(part([])), shaped(holes=[], unchecked=BLANK))) == {
        "nothing_to_check"
    }


@pytest.mark.parametrize("turn", range(0, 360, 40))
def test_a_round_part_is_turned_by_any_of_many_holes(turn):
    ring = [(200 + 150 * np.cos(a), 200 + 150 * np.sin(a), 5) for a in np.arange(16) * np.pi / 8]
    wheel = shaped(disc(200, 200, 200), [*ring, (150, 180, 8)])
    assert verdict_on(seen(wheel, turn_deg=turn), wheel).reasons == ()


def test_an_area_without_a_kind_may_hold_anything_and_the_result_says_so():
    template = shaped(unchecked=NOTCH & BLANK)
    for made in (shaped(), shaped(BLANK - NOTCH), shaped(pocket=box(440, 250, 480, 280))):
        result = verdict_on(seen(made), template)
        assert (result.verdict, result.areas[0].status) == ("pass", "not_checked")
        assert "area_1" in result.not_checked
        assert "areas" not in result.checked
    assert "areas" in verdict_on(seen(PARTS["grooved"]), PARTS["grooved"]).checked
    assert "contour_along_areas" in verdict_on(seen(PARTS["rebated"]), PARTS["rebated"]).not_checked


def labelled(view, shape):
    """A label over that place on the part."""
    return changed(view, labels=seen(shaped(pocket=shape)).machined)


@pytest.mark.parametrize(
    ("made", "label", "hidden"),
    [
        (shaped(holes=HOLES[1:4], groove=GROOVE), box(25, 35, 55, 70), "hole_1"),
        (shaped(groove=box(0, 270, 300, 278)), box(290, 250, 499, 290), "area_1"),
    ],
)
def test_a_label_over_a_hole_or_an_area_leaves_the_panel_uninspected(made, label, hidden):
    result = verdict_on(labelled(seen(made), label), shaped(groove=GROOVE))
    assert (result.verdict, causes(result)) == ("not_inspected", {"feature_hidden"})
    assert hidden in result.not_checked


def test_a_label_elsewhere_passes_and_is_listed():
    result = verdict_on(labelled(seen(shaped()), POCKET), shaped())
    assert (result.verdict, len(result.panel.labels_px)) == ("pass", 1)
    assert "under_labels" in result.not_checked


@pytest.mark.parametrize(
    "template",
    [
        part([hole(100, 100, 8, face="bottom")]),
        part([], areas=[{"kind": "groove", "face": "bottom", "points_mm": rings_of(GROOVE)[0]}]),
    ],
)
def test_a_part_machined_only_in_the_far_face_is_not_inspected(template):
    result = verdict_on(seen(part([])), template)
    assert (result.verdict, causes(result)) == ("not_inspected", {"nothing_to_check"})
    assert verdict_on(seen(part([])), part([])).verdict == "pass"


def test_an_opening_that_the_close_look_denies_is_print():
    view = seen(shaped(pocket=POCKET))
    outer, opening = view.edges
    denied = opening.model_copy(update={"scores": (0.05,) * len(opening.scores)})
    assert verdict_on(changed(view, edges=(outer, denied)), shaped()).verdict == "pass"
    doubted = opening.model_copy(update={"scores": (0.3,) * len(opening.scores)})
    assert verdict_on(changed(view, edges=(outer, doubted)), shaped()).verdict == "fail"


def scored(edges, score, where=None):
    """With that score all round, or only within a shape on the blank; a point to each pixel."""
    origin, along, _, across = corners_px(shaped())
    to_px = np.array([along - origin, across - origin]) / (500, 300)
    in_scan = where and shapely.transform(where, lambda xy: as_xy(origin + xy @ to_px))
    rings = [shapely.LinearRing(edge.points_px).segmentize(1).coords[:-1] for edge in edges]
    chosen = [shapely.contains_xy(in_scan, r) if where else np.ones(len(r), bool) for r in rings]
    return tuple(
        changed(edge, points_px=tuple(ring), scores=tuple(np.where(mask, score, 1.0).tolist()))
        for edge, ring, mask in zip(edges, rings, chosen, strict=True)
    )


def unsure(view):
    return changed(view, edges=scored(view.edges, 0.6))


@pytest.mark.parametrize(
    ("mapped", "drawn", "verdict"),
    [
        pytest.param(shaped(BLANK - disc(200, 0, 4)), shaped(), "pass", id="a dent"),
        pytest.param(
            shaped(groove=box(0, 270, 400, 278)), shaped(groove=GROOVE), "pass", id="a groove's end"
        ),
        pytest.param(
            shaped(groove=box(0, 270, 400, 273)), PARTS["narrow groove"], "pass", id="narrow groove"
        ),
        pytest.param(
            shaped(BLANK - disc(200, 0, 8)), shaped(), "fail", id="deeper than the rays reach"
        ),
        pytest.param(
            shaped(cutout=box(200, 1.5, 230, 4)), shaped(), "fail", id="a slot beside the edge"
        ),
        pytest.param(
            shaped(groove=GROOVE, pocket=box(200, 279.5, 230, 282)),
            shaped(groove=GROOVE),
            "fail",
            id="a second kerf",
        ),
    ],
)
def test_a_second_look_clears_only_what_it_saw_whole(mapped, drawn, verdict):
    view = unsure(seen(mapped))
    assert lines_in_doubt(verdict_on(view, drawn), GEOMETRY.scale)
    assert verdict_on(changed(view, probes=seen(drawn).edges), drawn).verdict == verdict
    assert verdict_on(changed(view, probes=view.edges), drawn).verdict == "fail"


@pytest.mark.parametrize(
    ("made", "drawn"),
    [
        pytest.param(shaped(BLANK - disc(200, 0, 4)), shaped(), id="a hole on the edge"),
        pytest.param(shaped(BLANK - box(200, -1, 260, 4)), shaped(), id="a side face in a bite"),
        pytest.param(shaped(), shaped(BLANK - box(200, -1, 260, 4)), id="a notch, only printed"),
        pytest.param(shaped(groove=box(0, 270, 400, 278)), shaped(groove=GROOVE), id="only scored"),
        pytest.param(shaped(groove=box(0, 270, 400, 273)), PARTS["narrow groove"], id="narrow"),
    ],
)
def test_a_line_at_the_drawn_place_never_outweighs_a_clear_edge(made, drawn):
    assert verdict_on(changed(seen(made), probes=seen(drawn).edges), drawn).verdict == "fail"


@pytest.mark.parametrize(
    ("made", "drawn", "place"),
    [
        (shaped(BLANK - box(200, -1, 216, 4)), shaped(), box(200, -5, 216, 5)),
        (
            shaped(groove=box(0, 270, 485, 273)),
            PARTS["narrow groove"],
            box(485, 260, 499, 280),
        ),
    ],
)
def test_a_second_look_says_nothing_of_a_stretch_where_it_found_no_edge(made, drawn, place):
    probes = scored(seen(drawn).edges, 0.1, place)
    assert verdict_on(changed(unsure(seen(made)), probes=probes), drawn).verdict == "fail"


def chamfer(leg):
    return shapely.Polygon([(-1, -1), (leg + 1, -1), (-1, leg + 1)])


@pytest.mark.parametrize(
    "lost",
    [
        pytest.param(chamfer(4), id="legs of 4"),
        pytest.param(box(-1, -1, 3, 3), id="a square of 3"),
        pytest.param(disc(0, 0, 3), id="a shell of 3"),
        pytest.param(
            shapely.Polygon([(198, 0), (200, 3), (202, 0), (200, -1)]), id="a narrow bite"
        ),
    ],
)
@pytest.mark.parametrize("name", ["plain", "notched", "grooved", "sloped"])
def test_a_small_broken_corner_or_a_narrow_bite_fails_and_can_be_taught(name, lost):
    drawn = PARTS[name]
    made = changed(drawn, contour_mm=rings_of(drawn.shape() - lost)[0])
    view = seen(made, turn_deg=93)
    result = verdict_on(view, drawn)
    assert (causes(result), len(result.deviations)) == ({"wrong_contour"}, 1)
    assert 2.5 < result.deviations[0].size_mm[0] < 6
    assert verdict_on(view, teach(Measurement.of(view, GEOMETRY, None), part([]))).reasons == ()


@pytest.mark.parametrize(
    ("made", "drawn"),
    [
        pytest.param(rounded(BLANK, 5.5), BLANK, id="a large radius"),
        pytest.param(BLANK - chamfer(2.5), BLANK, id="an eased corner"),
        pytest.param(
            rounded(shapely.Polygon([(0, 0), (500, 0), (502.8, 300), (2.8, 300)]), 4),
            BLANK,
            id="leaning within the limit",
        ),
        pytest.param(
            rounded(shapely.Polygon([(0, 0), (500, 0), (350, 300), (0, 300)]), 3),
            shapely.Polygon([(0, 0), (500, 0), (350, 300), (0, 300)]),
            id="an acute corner",
        ),
    ],
)
def test_a_rounded_corner_is_not_broken(made, drawn):
    left = made.bounds[0]
    made = shaped(shapely.transform(made, lambda xy: xy - (left, 0)), [])
    assert verdict_on(seen(made, turn_deg=3), shaped(drawn, [])).reasons == ()


@pytest.mark.parametrize(
    "lost", [chamfer(10), shapely.Point(500, 300).buffer(10)], ids=["cut", "bitten"]
)
def test_a_broken_corner_fails_however_unsure_its_edge_is(lost):
    view = seen(shaped(BLANK - lost, []), turn_deg=3)
    (edge,) = (edge for edge in view.edges if not edge.is_opening)
    unsure = changed(view, edges=(changed(edge, scores=(0.4,) * len(edge.scores)),))
    assert causes(verdict_on(unsure, shaped(BLANK, []))) == {"wrong_contour"}


def test_a_groove_that_is_wholly_missing_gets_no_second_look():
    assert lines_in_doubt(verdict_on(seen(shaped()), shaped(groove=GROOVE)), GEOMETRY.scale) == []


@pytest.mark.parametrize(
    ("material", "verdict"), [("laminate", "pass"), ("solid_wood", "not_inspected")]
)
def test_blur_counts_against_what_is_being_checked(material, verdict):
    template = part(material=material)
    assert verdict_on(changed(seen(template), blur_mm=0.8), template).verdict == verdict
    assert causes(verdict_on(changed(seen(template), blur_mm=1.2), template)) == {"out_of_focus"}


def identified(panel, *library):
    named = [p.model_copy(update={"name": str(number)}) for number, p in enumerate(library)]
    view = seen(panel, turn_deg=93)
    try:
        template = identify(PartIndex(Catalogue.of(named), GEOMETRY), view)
    except NotInspectableError as error:
        return error.reason.code
    return int(template.name), *causes(verdict_on(view, template))


def test_a_notch_alone_tells_left_from_right():
    left = shaped(BLANK - NOTCH, [(100, 50, 5), (400, 50, 5)])
    right = reversed_x(left)
    assert identified(left, left, right) == (0,)
    assert identified(right, left, right) == (1,)
    assert "wrong_hand" in identified(right, left)


@pytest.mark.parametrize("name", ["grooved", "notched", "rebated", "sloped", "round end"])
def test_a_panel_that_could_be_another_left_uncut_is_ambiguous(name):
    plain, cut = PARTS["plain"], PARTS[name]
    assert identified(plain, plain, cut) == "ambiguous_part"
    assert identified(cut, plain, cut) == (1,)


@pytest.mark.parametrize("name", ["triangle", "round", "round end", "rebated"])
def test_odd_shapes_are_identified(name):

    assert identified(PARTS[name], PARTS[name], part([], length_mm=900)) == (0,)


@every_part
def test_stored_evidence_gives_the_same_result_again(template):
    view = seen(with_shape_fault(template, ShapeFault.BITE, np.random.default_rng(1)), turn_deg=3)
    rules = Rules.of(
        template.model_copy(update={"material": Material.SOLID_WOOD}), GEOMETRY, GradingSettings()
    )
    stored = Evidence(observation=Observation(views=(view,)), rules=rules).model_dump_json()
    again = Evidence.model_validate_json(stored)
    assert judge(again.observation, again.rules) == judge(Observation(views=(view,)), rules)
