from cmath import rect
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.calibration.model import Calibration, Geometry
from inspector.errors import NotInspectableError
from inspector.findings import Rim
from inspector.inspection.second_look import places_in_doubt, with_rims
from inspector.judgement.measurement import Measurement
from inspector.judgement.pairing import Neighbours
from inspector.judgement.teaching import teach
from inspector.parts.template import Face
from inspector.simulation.rendering.parts import Fault, random_part, with_fault
from tests.judgement.panels import (
    GEOMETRY,
    HOLES,
    OPTICS,
    SCALE,
    causes,
    changed,
    hole,
    moved,
    part,
    seen,
    verdict_on,
)

turns = st.builds(lambda quarter, skew: 90 * quarter + skew, st.integers(0, 3), st.floats(-5, 5))
seeds = st.integers(0, 2**32)


def noisy(view, rng, sigma_mm=0.03):
    rims = [
        replace(r, x_px=r.x_px + dx / SCALE.x, y_px=r.y_px + dy / SCALE.y)
        for r in view.rims
        for dx, dy in [rng.normal(0, sigma_mm, 2)]
    ]
    return changed(view, rims=tuple(rims))


@given(turns)
def test_a_good_panel_measures_as_drawn_however_it_lies(turn):
    result = verdict_on(seen(part(), turn_deg=turn), part())
    assert (result.verdict, result.reasons) == ("pass", ())
    assert (result.panel.length_mm, result.panel.width_mm) == pytest.approx((500, 300), abs=0.01)
    for h in result.holes:
        assert h.measured.model_dump() == pytest.approx(h.expected.model_dump(), abs=0.01)
        assert h.expected_px.model_dump() == pytest.approx(h.measured_px.model_dump(), abs=0.05)


@pytest.mark.parametrize(
    ("panel", "cause", "message"),
    [
        (part(HOLES[1:]), "missing_hole", "hole 1, Ø5: missing at x 37.0, y 50.0"),
        (part([*HOLES, (9, 9, 3)]), "unexpected_hole", "unexpected hole, Ø3.0, at x 9.0, y 9.0"),
        (
            part(moved(HOLES, 3, -1.2j)),
            "misplaced_hole",
            "hole 4, Ø8: 1.20 mm toward the front edge; limit 0.5",
        ),
        (
            part([(37, 50, 6), *HOLES[1:]]),
            "wrong_diameter",
            "hole 1, Ø5: measures Ø6.00; limit 0.5",
        ),
        (part(length_mm=501.5), "wrong_size", "length 501.50 mm in place of 500; limit 1"),
        (
            part([(500 - x, y, d) for x, y, d in HOLES]),
            "wrong_hand",
            "wrong hand: the holes are the mirror image of side",
        ),
        *(
            (
                part([(x + shift, y, d) for x, y, d in HOLES]),
                "shifted_pattern",
                f"hole pattern: {shift:.2f} mm toward the right edge; limit 0.5",
            )
            for shift in (0.7, 5, 32)
        ),
    ],
)
@pytest.mark.parametrize("turn", [2, 87])
def test_each_fault_is_named_alone(panel, cause, message, turn):
    result = verdict_on(seen(panel, turn_deg=turn), part())
    assert result.verdict == "fail"
    assert [(r.code, r.message) for r in result.reasons] == [(cause, message)]


@given(seeds, st.integers(1, 12), turns)
def test_no_faulty_panel_passes_and_no_good_one_fails(seed, count, turn):
    rng = np.random.default_rng(seed)
    template = random_part(rng, holes=count)
    assert verdict_on(noisy(seen(template, turn_deg=turn), rng), template).verdict == "pass"
    for fault in Fault:
        view = noisy(seen(with_fault(template, fault, rng), turn_deg=turn), rng)
        assert verdict_on(view, template).verdict == "fail", fault


@pytest.mark.parametrize(
    "holes",
    [
        [(50, 40, 5), (450, 40, 5)],
        [(50, 40, 5), (250, 40, 5), (450, 40, 5)],
        [(50, 40, 5), (82, 40, 5), (450, 260, 5)],
        [(50, 40, 5), (450, 40, 5), (50, 260, 5), (450, 260, 5)],
    ],
)
def test_a_fit_to_few_holes_never_absorbs_a_moved_one(holes):
    rng = np.random.default_rng(1)
    for index in range(len(holes)):
        for direction in np.linspace(0, 2 * np.pi, 24, endpoint=False):
            view = noisy(seen(part(moved(holes, index, rect(0.7, direction)))), rng)
            assert verdict_on(view, part(holes)).verdict == "fail", (index, direction)


@given(seeds, st.integers(2, 12))
def test_holes_scattered_well_inside_the_tolerance_pass(seed, count):
    rng = np.random.default_rng(seed)
    template = random_part(rng, holes=count)
    holes = [(h.x_mm, h.y_mm, h.diameter_mm) for h in template.holes]
    for index in range(count):
        holes = moved(holes, index, rect(0.24, rng.uniform(0, 7)))
    panel = part(holes, length_mm=400, width_mm=250)
    assert verdict_on(seen(panel), template).verdict == "pass"


def test_offset_and_position_have_their_own_tolerances():
    template = part(tolerances={"offset_mm": 2.0})
    turned = [(z.real, z.imag, d) for x, y, d in HOLES for z in [complex(x, y) * rect(1, 0.003)]]
    result = verdict_on(seen(part(turned)), template)
    assert result.verdict == "pass"
    assert abs(complex(*result.panel.offset_mm)) == pytest.approx(0.003 * abs(460 + 240j), abs=0.01)
    assert causes(verdict_on(seen(part(moved(turned, 1, 0.8))), template)) == {"misplaced_hole"}


def test_a_hole_may_have_its_own_tolerances():
    loose = hole(*HOLES[0], tolerances={"position_mm": 2, "diameter_mm": 1.5})
    view = seen(part([(38.5, 50, 6), *HOLES[1:]]))
    assert verdict_on(view, part([loose, *HOLES[1:]])).verdict == "pass"


def test_the_diameter_is_the_mean_of_the_two_axes():
    view = seen(part())
    oval = replace(view.rims[0], width_px=5.6 / SCALE.x, height_px=4.4 / SCALE.y)
    result = verdict_on(changed(view, rims=(oval, *view.rims[1:])), part())
    assert result.holes[0].measured.diameter_mm == 5


def test_a_tapered_panel_is_the_wrong_size_though_right_on_average():
    tapered = part([], length_mm=502.2, contour_mm=[(0, 0), (502.2, 0), (500, 300), (2.2, 300)])
    (reason,) = verdict_on(seen(tapered), part([])).reasons
    assert reason.message.startswith("length tapers from 502.20 to 497.8")


@pytest.mark.parametrize(
    ("oval", "verdict"),
    [
        ({"width_px": 10 / SCALE.x, "height_px": 6 / SCALE.y}, "fail"),
        ({"slant": -0.5}, "fail"),
        ({"width_px": 8.7 / SCALE.x, "height_px": 7.3 / SCALE.y}, "pass"),
    ],
)
def test_an_oval_of_the_right_mean_diameter(oval, verdict):
    view = seen(part())
    rims = [replace(rim, **oval) if i == 3 else rim for i, rim in enumerate(view.rims)]
    result = verdict_on(changed(view, rims=tuple(rims)), part())
    assert (result.verdict, causes(result)) == (
        verdict,
        {"misshapen_hole"} if verdict == "fail" else set(),
    )


def test_a_faint_rim_counts_only_where_a_hole_is_drawn():
    *clear, faint = seen(part()).rims
    view = changed(seen(part()), rims=tuple(clear), faint_rims=(replace(faint, score=0.3),))
    assert verdict_on(view, part()).verdict == "pass"
    assert verdict_on(view, part(HOLES[:-1])).verdict == "pass"


@pytest.mark.parametrize(
    ("score", "map_score", "verdict"), [(0.6, 0.1, "pass"), (0.6, 0.5, "fail"), (1, 0, "fail")]
)
def test_a_stray_rim_is_dismissed_only_if_both_networks_doubt_it(score, map_score, verdict):
    *drawn, stray = seen(part()).rims
    view = changed(seen(part()), rims=(*drawn, replace(stray, score=score, map_score=map_score)))
    assert verdict_on(view, part(HOLES[:-1])).verdict == verdict


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_pattern_that_is_its_own_mirror_image_passes(turn):
    square = part([(40, 40, 8), (260, 40, 8), (150, 200, 5)], length_mm=300)
    assert verdict_on(seen(square, turn_deg=turn), square).verdict == "pass"


def test_a_mirror_image_that_differs_only_in_diameters_fails():
    left, right = (part([(100, 40, a), (400, 40, b)]) for a, b in ((5, 8), (8, 5)))
    assert "wrong_hand" in causes(verdict_on(seen(right), left))


def test_wrong_face_up_is_named():
    template = part([*HOLES, *(hole(x, 100, 8, face="bottom") for x in (150, 200))])
    assert causes(verdict_on(seen(template, face=Face.BOTTOM), template)) == {"wrong_face"}
    blank = verdict_on(seen(part(), face=Face.BOTTOM), part())
    assert causes(blank) == {"wrong_face", "missing_hole"}


@pytest.mark.parametrize("face", Face)
@pytest.mark.parametrize("mirrored", [False, True])
def test_each_way_of_mounting_the_camera_tells_the_hands_apart(face, mirrored):
    left = part([hole(x, y, d, face=face) for x, y, d in HOLES])
    right = part([hole(500 - x, y, d, face=face) for x, y, d in HOLES])
    optics = replace(OPTICS, mirrored=mirrored)
    geometry = Geometry(Calibration.from_scale(SCALE, mirrored=mirrored), face)
    assert verdict_on(optics.view(left, face=face), left, geometry).verdict == "pass"
    assert causes(verdict_on(optics.view(right, face=face), left, geometry)) == {"wrong_hand"}


def test_rims_on_the_belt_in_areas_or_tiny_are_not_unexpected():
    pocket = {"points_mm": [(200, 100), (300, 100), (300, 200), (200, 200)]}
    view = seen(part([*HOLES, (250, 150, 20), (150, 150, 2.2)]))
    view = changed(view, rims=(*view.rims, Rim(30, 30, 40, 25)))
    assert verdict_on(view, part(areas=[pocket])).verdict == "pass"
    far_side = part(areas=[pocket | {"face": "bottom"}])
    assert causes(verdict_on(view, far_side)) == {"unexpected_hole"}


@pytest.mark.parametrize("field", ["x_px", "width_px", "slant", "score"])
def test_a_measurement_that_is_not_a_number_is_a_fault(field):
    view = seen(part())
    rims = (*view.rims, replace(view.rims[0], **{field: float("nan")}))
    assert verdict_on(changed(view, rims=rims), part()).verdict == "not_inspected"


@pytest.mark.parametrize(
    ("diameter", "mm_per_px", "words"),
    [(2, 0.1, "Ø2.5 to Ø60"), (61, 0.3, "Ø2.5 to Ø60"), (3, 0.6, "scan at 0.50 mm/px")],
)
def test_a_hole_that_cannot_be_measured_is_never_skipped(diameter, mm_per_px, words):
    geometry = Geometry(Calibration(mm_per_px=(0.1, mm_per_px)))
    with pytest.raises(NotInspectableError, match=f"hole 7.*{words}"):
        verdict_on(seen(part()), part([*HOLES, (250, 150, diameter)]), geometry)


def test_a_second_look_goes_to_the_missing_hole_and_cannot_count_a_rim_twice():
    view = seen(part(), turn_deg=93)
    lost, *rest = view.rims
    fewer = changed(view, rims=tuple(rest))
    (place,) = places_in_doubt(verdict_on(fewer, part()))
    assert (place.x_px, place.y_px) == pytest.approx((lost.x_px, lost.y_px), abs=0.05)
    again = with_rims(fewer, [replace(rest[0], x_px=rest[0].x_px + 0.1)], SCALE)
    assert (len(again.rims), again.faint_rims) == (len(rest), ())
    assert verdict_on(with_rims(fewer, [lost, lost], SCALE), part()).verdict == "pass"


@pytest.mark.parametrize(("map_score", "verdict"), [(0.0, "fail"), (0.8, "pass")])
def test_a_faint_rim_in_plain_face_is_a_plug_or_a_print(map_score, verdict):
    *clear, last = seen(part()).rims
    faint = replace(last, score=0.3, map_score=map_score)
    view = changed(seen(part()), rims=tuple(clear), faint_rims=(faint,))
    assert verdict_on(view, part()).verdict == verdict


@pytest.mark.parametrize(("is_mapped", "verdict"), [(False, "fail"), (True, "pass")])
def test_a_faint_second_reading_of_a_missing_hole_needs_an_opening_in_the_map(is_mapped, verdict):
    x, y, diameter = HOLES[-1]
    ring = [(z.real, z.imag) for i in range(32) for z in [x + 1j * y + rect(diameter / 2, i / 5.1)]]
    view = seen(part(HOLES[:-1], areas=[{"kind": "cutout", "points_mm": ring}] * is_mapped))
    again = with_rims(view, [replace(seen(part()).rims[-1], score=0.3)], SCALE)
    assert verdict_on(again, part()).verdict == verdict


@pytest.mark.parametrize(
    ("first", "score", "verdict"),
    [
        pytest.param((0.4, 5.8, 5.6, 0), 1.0, "pass", id="pulled by sawdust"),
        pytest.param((0, 4, 4, 0), 1.0, "pass", id="the floor taken for the rim"),
        pytest.param((0, 6, 6, 0), 0.3, "fail", id="a faint reading against a sure one"),
        pytest.param((1.5, 8, 5, 0), 1.0, "fail", id="one of two twins"),
        pytest.param((0, 6.5, 6.5, 0.5), 1.0, "fail", id="the middle of a slanted oval"),
    ],
)
def test_a_second_reading_of_a_rim_neither_is_fainter_nor_drops_a_part(first, score, verdict):
    view = seen(part())
    (true, *rest), (aside_mm, width_mm, height_mm, slant) = view.rims, first
    size_px = width_mm / SCALE.x, height_mm / SCALE.y
    read = Rim(true.x_px + aside_mm / SCALE.x, true.y_px, *size_px, slant=slant)
    view = changed(view, rims=(read, *rest))
    assert verdict_on(view, part()).verdict == "fail"
    again = with_rims(view, [replace(true, score=score)], SCALE)
    assert verdict_on(again, part()).verdict == verdict


def test_a_second_look_at_a_misplaced_hole_starts_where_it_was_found():
    view = seen(part(moved(HOLES, 0, 0.9)))
    (place,) = places_in_doubt(verdict_on(view, part()))
    assert place.x_px == pytest.approx(view.rims[0].x_px, abs=0.01)


@given(turns, turns)
def test_a_taught_template_fits_the_part_at_any_turn(taught_at, fed_at):
    measurement = Measurement.of(seen(part(), turn_deg=taught_at), GEOMETRY, None)
    taught = teach(measurement, part([], name="taught"))
    assert (taught.name, taught.length_mm, taught.width_mm) == ("taught", 500, 300)
    assert verdict_on(seen(part(), turn_deg=fed_at), taught).verdict == "pass"


def test_an_opening_too_large_for_a_hole_is_taught_as_an_area():
    view = seen(part([*HOLES, (250, 150, 80)]))
    taught = teach(Measurement.of(view, GEOMETRY, None), part([]))
    assert (len(taught.holes), len(taught.areas)) == (len(HOLES), 1)
    assert verdict_on(view, taught).verdict == "pass"


@given(seeds, st.integers(0, 40), st.floats(0.5, 60))
def test_neighbours_are_those_of_an_exhaustive_search(seed, count, radius):
    points, queries = np.random.default_rng(seed).uniform(-50, 50, (2, count, 2)) @ (1, 1j)
    found = zip(*Neighbours(points, radius).around(queries), strict=True)
    close = np.argwhere(np.abs(np.subtract.outer(queries, points)) <= radius)
    assert sorted(found) == sorted(map(tuple, close))
