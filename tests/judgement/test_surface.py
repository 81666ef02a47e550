import pytest

from inspector.errors import NotInspectableError
from inspector.findings import DefectKind
from inspector.judgement.grading import DEFAULT_LIMITS, GradingSettings
from tests.judgement.panels import HOLES, causes, part, seen, verdict_on

WOOD = part(material="solid_wood")
GROOVE = {"points_mm": [(-5, 120), (505, 120), (505, 128), (-5, 128)]}


def spot(kind, size, x=250, y=200):
    return DefectKind(kind), (x - size / 2, y - size / 2), (x + size / 2, y + size / 2)


def crack(start, end):
    return DefectKind.CRACK, start, end


def test_every_kind_has_a_default_limit():
    assert set(DEFAULT_LIMITS) == set(DefectKind)


@pytest.mark.parametrize(
    ("kind", "box_mm", "verdict"),
    [
        ("crack", 3, "fail"),
        ("knot_with_crack", 1, "fail"),
        ("knot_missing", 4, "fail"),
        ("decay", 10, "fail"),
        ("dead_knot", 9.8, "pass"),
        ("dead_knot", 10.2, "fail"),
        ("pinhole", 2.9, "pass"),
        ("pinhole", 5.1, "fail"),
        ("live_knot", 45, "pass"),
        ("resin", 40, "pass"),
    ],
)
def test_default_limits(kind, box_mm, verdict):
    result = verdict_on(seen(WOOD, [spot(kind, box_mm)]), WOOD)
    assert result.verdict == verdict
    assert [d.allowed for d in result.defects] == [verdict == "pass"]
    assert "surface" in result.checked
    assert "surface" not in result.not_checked


@pytest.mark.parametrize("turn", [0, 4, 86, 180])
def test_a_defect_has_its_place_on_the_part_however_the_panel_lies(turn):
    spots = [spot("crack", 8, x=320, y=90), spot("crack", 20, x=150, y=210)]
    result = verdict_on(seen(WOOD, spots, turn_deg=turn), WOOD)
    assert [(d.x_mm, d.y_mm) for d in result.defects] == [(320, 90), (150, 210)]
    assert "mm at x 150.0, y 210.0, and 1 more; none" in result.reasons[0].message


def test_laminate_is_not_graded_and_says_so():
    result = verdict_on(seen(part(), [spot("crack", 30)]), part())
    assert (result.verdict, result.defects, result.checked) == (
        "pass",
        (),
        ("size", "contour", "holes", "stray_machining"),
    )
    assert "surface" in result.not_checked


def test_a_part_rule_overrides_its_grade_which_overrides_the_site():
    grading = GradingSettings(
        limits={"live_knot": {"max_size_mm": 5, "max_count": 1}},
        grades={"rustic": {"live_knot": {"max_size_mm": 30}}},
        parts={"Shelf": {"live_knot": {"max_count": 2}}},
    )
    view = seen(WOOD, [spot("live_knot", 22), spot("live_knot", 4, x=300)])

    def messages(view, **fields):
        result = verdict_on(view, WOOD.model_copy(update=fields), grading=grading)
        return [reason.message for reason in result.reasons]

    assert messages(seen(WOOD, [spot("live_knot", 22)])) == [
        "live knot of 22.0 mm at x 250.0, y 200.0; limit 5 mm"
    ]
    assert messages(view, grade="rustic") == ["live knot: 2 found; limit 1"]
    assert messages(view, grade="RUSTIC", name="SHELF") == []
    with pytest.raises(NotInspectableError, match="'select', which the config does not define"):
        messages(view, grade="select")


@pytest.mark.parametrize("turn", [0, 4, 86])
@pytest.mark.parametrize(
    ("defect", "is_reported"),
    [
        (spot("knot_missing", 17, 420, 60), False),
        (spot("pinhole", 5, 37, 50), False),
        (crack((445, 252), (475, 257)), False),  # the shadow in a hinge bore
        (crack((69, 49), (80, 51)), True),  # runs out of a hole
        (crack((410, 59), (432, 61)), True),  # runs through one
        (crack((37, 49), (101, 51)), True),  # from hole to hole
        (spot("dead_knot", 16, 69, 50), True),  # a hole drilled into a knot
        (spot("knot_missing", 12, 250, -15), False),
        (crack((20, -2), (480, 2)), False),  # the panel's own edge
        (crack((-1, 199), (9, 201)), True),  # an end split
        (crack((100, 4), (200, 6)), True),  # beside the edge
        (crack((0, 121), (500, 127)), False),  # the groove
        (crack((250, 110), (252, 140)), True),  # across the groove
        (spot("dead_knot", 25, 250, 124), True),
    ],
)
def test_only_defects_of_the_wood_count(defect, is_reported, turn):
    grooved = part(material="solid_wood", areas=[GROOVE])
    result = verdict_on(seen(grooved, [defect], turn_deg=turn), grooved)
    assert len(result.defects) == is_reported
    assert result.verdict == ("fail" if is_reported else "pass")


@pytest.mark.parametrize("turn", [0, 180])
def test_a_groove_is_found_on_either_turn_of_a_symmetric_pattern(turn):
    grooved = part([(50, 50, 8), (450, 250, 8)], material="solid_wood", areas=[GROOVE])
    view = seen(grooved, [crack((0, 121), (500, 127))], turn_deg=turn)
    assert verdict_on(view, grooved).verdict == "pass"


@pytest.mark.parametrize(
    ("size", "detected", "expected"),
    [
        (2.8, True, set()),
        (2.8, False, {"unexpected_hole"}),
        (6, True, {"unexpected_hole", "surface_defect"}),
    ],
)
def test_a_small_rim_that_the_detector_calls_a_pinhole_is_a_worm_hole(size, detected, expected):
    view = seen(part([*HOLES, (250, 200, size)]), [spot("pinhole", size)] * detected)
    assert causes(verdict_on(view, WOOD)) == expected
    assert causes(verdict_on(view, part())) == {"unexpected_hole"}
