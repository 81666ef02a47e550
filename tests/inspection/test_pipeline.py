import numpy as np
import pytest

from inspector.calibration.model import Calibration, Geometry
from inspector.findings import DefectKind, Scale
from inspector.inspection.pipeline import Inspector
from inspector.judgement.grading import GradingSettings
from inspector.judgement.rules import Evidence
from inspector.judgement.verdict import judge
from inspector.parts.catalogue import Catalogue
from inspector.simulation.rendering.panel import Blemish, Decor, render_panel
from inspector.simulation.rendering.parts import Fault, with_fault
from inspector.simulation.rendering.shape_faults import ShapeFault, with_shape_fault
from inspector.vision.engine import PanelSurvey
from tests.inspection.scenes import Scene, inspector_at
from tests.judgement.panels import OPTICS, causes, changed, hole, part, seen

SCALE = Scale(0.3, 0.25)
GEOMETRY = Geometry(Calibration.from_scale(SCALE))
HOLES = [(20, 20, 5), (52, 20, 8), (150, 70, 15), (30, 80, 8), (180, 25, 8)]
SIDE = part(HOLES, length_mm=200, width_mm=100)


def scan(panel, **rendering):
    rendering = {"skew_deg": 3, "quarter_turns": 1, "plain": True} | rendering
    return render_panel(panel, SCALE, 5, **rendering).pixels


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault.MOVED, "misplaced_hole"),
        (Fault.WRONG_DRILL, "wrong_diameter"),
        (Fault.MISSING, "missing_hole"),
        (Fault.EXTRA, "unexpected_hole"),
        (Fault.OTHER_HAND, "wrong_hand"),
        (Fault.SHIFTED, "shifted_pattern"),
        (Fault.WRONG_SIZE, "wrong_size"),
    ],
)
def test_each_fault_is_found_in_a_scan(vision, fault, cause):
    pixels = scan(with_fault(SIDE, fault, np.random.default_rng(0)), decor=Decor.WHITE)
    assert causes(Inspector(vision, GEOMETRY).inspect(pixels, SIDE)) == {cause}


SHAPED = part(
    HOLES,
    length_mm=200,
    width_mm=130,
    contour_mm=[(0, 0), (90, 0), (90, 25), (130, 25), (130, 0), (200, 0), (200, 130), (0, 130)],
    areas=[{"kind": "groove", "points_mm": [(0, 105), (200, 105), (200, 113), (0, 113)]}],
)


@pytest.mark.parametrize("decor", [Decor.WHITE, Decor.DARK, Decor.PRINT])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (None, None),
        (ShapeFault.BROKEN_CORNER, "wrong_contour"),
        (ShapeFault.BITE, "wrong_contour"),
        (ShapeFault.NOTCH_NOT_CUT, "wrong_contour"),
        (ShapeFault.STRAY_SLOT, "unexpected_machining"),
        (ShapeFault.AREA_MISSING, "missing_area"),
        (ShapeFault.AREA_MOVED, "wrong_area"),
    ],
)
def test_each_fault_of_shape_is_found_in_a_scan(vision, decor, fault, cause):
    made = with_shape_fault(SHAPED, fault, np.random.default_rng(0)) if fault else SHAPED
    result = Inspector(vision, GEOMETRY).inspect(scan(made, decor=decor), SHAPED)
    assert causes(result) == ({cause} if fault else set())


def test_among_shadows_side_faces_and_dust_no_fault_passes_and_most_good_panels_do(vision):
    def passes(made, seed):
        pixels = render_panel(made, SCALE, seed, quarter_turns=seed, skew_deg=2).pixels
        return Inspector(vision, GEOMETRY).inspect(pixels, SHAPED).verdict == "pass"

    assert sum(passes(SHAPED, seed) for seed in range(20)) >= 16
    for seed, fault in enumerate([*ShapeFault] * 3):
        assert not passes(with_shape_fault(SHAPED, fault, np.random.default_rng(seed)), seed)


@pytest.mark.parametrize("decor", [Decor.WHITE, Decor.DARK, Decor.PRINT])
@pytest.mark.parametrize(
    "stray",
    [(23, 20, 5), (26, 20, 5), (100, 99, 8), (157.5, 70, 5), (100, 50, 80)],
    ids=["twin", "touching twin", "on the edge", "on a larger rim", "too large to be a hole"],
)
def test_no_stray_hole_passes(vision, decor, stray):
    made = SIDE.model_copy(update={"holes": (*SIDE.holes, hole(*stray))})
    assert Inspector(vision, GEOMETRY).inspect(scan(made, decor=decor), SIDE).verdict == "fail"


@pytest.mark.parametrize("skew_deg", [0, 45])
def test_an_oval_hole_fails_however_it_lies(vision, skew_deg):
    scene = Scene((200, 200), SCALE).panel((150, 120), 180).place(skew_deg)
    scene.gray[np.hypot(scene.u / 5, scene.v / 3) < 1] = 20
    template = part([(75, 60, 8)], length_mm=150, width_mm=120)
    found = causes(Inspector(vision, GEOMETRY).inspect(scene.scan(), template))
    assert found & {"misshapen_hole", "wrong_diameter"}


@pytest.mark.parametrize(
    ("at_mm", "found"),
    [((100, 60), set()), ((150, 70), {"feature_hidden"}), ((100, 105), {"feature_hidden"})],
)
def test_a_label_may_lie_anywhere_but_on_machining(vision, at_mm, found):
    pixels = scan(SHAPED, decor=Decor.PRINT, label_mm=at_mm)
    assert causes(Inspector(vision, GEOMETRY).inspect(pixels, SHAPED)) == found


def test_a_shaped_part_is_taught_from_its_scan(vision):
    inspector = Inspector(vision, GEOMETRY)
    taught = inspector.teach(scan(SHAPED, decor=Decor.WHITE), part([]))
    assert ([area.kind for area in taught.areas], len(taught.holes)) == (["groove"], len(HOLES))
    assert taught.shape().area == pytest.approx(SHAPED.shape().area, rel=0.005)
    assert inspector.inspect(scan(SHAPED, decor=Decor.DARK, quarter_turns=2), taught).reasons == ()


def test_a_worm_hole_in_the_taught_panel_is_neither_taught_nor_a_stray(vision, monkeypatch):
    wormy = SIDE.model_copy(update={"holes": (*SIDE.holes, hole(100, 50, 2.6))})
    view = seen(wormy, [(DefectKind.PINHOLE, (98, 48), (102, 52))])
    inspector = inspector_at(vision, OPTICS.scale)
    monkeypatch.setattr(inspector, "view", lambda pixels, surface: view)
    taught = inspector.teach(np.zeros((8, 8), np.uint8), part([], material="solid_wood"))
    assert len(taught.holes) == len(HOLES)


def test_a_panel_that_a_second_look_clears_is_held_against_its_siblings(vision, monkeypatch):
    pixels, inspector = scan(SIDE, decor=Decor.WHITE), Inspector(vision, GEOMETRY)
    view = inspector.view(pixels, surface=False)
    monkeypatch.setattr(PanelSurvey, "view", lambda *_: changed(view, rims=view.rims[1:]))
    fuller = part([*HOLES, (100, 30, 5)], length_mm=200, width_mm=100, name="fuller")
    assert inspector.inspect(pixels, Catalogue.of([SIDE])).verdict == "pass"
    assert causes(inspector.inspect(pixels, Catalogue.of([SIDE, fuller]))) == {"ambiguous_part"}


def test_the_evidence_gives_the_verdict_again(vision):
    inspection = Inspector(vision, GEOMETRY).begin(SHAPED)
    result = inspection.finish(scan(SIDE))
    stored = Evidence.model_validate_json(inspection.evidence.model_dump_json())
    again = judge(stored.observation, stored.rules)
    assert (again.verdict, again.reasons, again.holes) == ("fail", result.reasons, result.holes)


def test_the_result_does_not_depend_on_how_the_rows_arrive(vision):
    long = part([*HOLES, (700, 50, 8)], length_mm=760, width_mm=100)
    pixels, inspector = scan(long, decor=Decor.WHITE), Inspector(vision, GEOMETRY)
    inspection = inspector.begin(Catalogue.of([long, SIDE.model_copy(update={"name": "short"})]))
    for rows in range(1, len(pixels), 333):
        inspection.advance(pixels[:rows])
    streamed, whole = inspection.finish(pixels), inspector.inspect(pixels, long)
    assert streamed.verdict == "pass"
    assert streamed.model_dump(exclude={"timings_ms"}) == whole.model_dump(exclude={"timings_ms"})


def test_a_knot_fails_solid_wood_unless_its_score_is_overridden_and_is_decor_on_laminate(vision):
    wood = SIDE.model_copy(update={"material": "solid_wood"})
    pixels = scan(wood, decor=Decor.WOOD, defects=[Blemish(DefectKind.DEAD_KNOT, 100, 50, 25)])

    def result(template, **grading):
        strict = GradingSettings(limits={"live_knot": {"max_size_mm": 10}}, **grading)
        return Inspector(vision, GEOMETRY, strict).inspect(pixels, template)

    assert "surface_defect" in causes(result(wood))
    assert result(wood, min_scores=dict.fromkeys(DefectKind, 0.9999)).defects == ()
    assert "surface_defect" not in causes(result(SIDE))


def test_nothing_raises_and_nothing_passes_when_the_work_breaks(vision, caplog):
    inspector = Inspector(vision, GEOMETRY)
    inspection = inspector.begin(SIDE)
    inspection.advance(None)
    result = inspection.finish(scan(SIDE))
    assert (result.verdict, causes(result)) == ("not_inspected", {"internal_error"})
    assert (result.part, result.checked) == ("side", ())
    assert result.reasons[0].message == "the software failed on this panel"
    assert "Traceback" in caplog.text
    unknown = inspector.inspect(scan(SIDE), SIDE.model_copy(update={"material": None}))
    assert (unknown.verdict, causes(unknown)) == ("not_inspected", {"unusable_template"})
