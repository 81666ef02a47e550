import xml.etree.ElementTree as ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.errors import UnusableError
from inspector.parts.drawing import draw_svg
from inspector.parts.files import load_template, save_template
from inspector.parts.settings import PartSettings, Rule
from inspector.parts.template import MAX_HOLES, Area, Face, Hole, Template

TOML = """name = "side"
length_mm = 720
width_mm = 400
holes = [{ x_mm = 101, y_mm = 37, diameter_mm = 5 }, { x_mm = 50, y_mm = 50, diameter_mm = 35 }]
"""


def hole(diameter, depth=None, face="top", x=50, **more):
    return Hole(x_mm=x, y_mm=50, diameter_mm=diameter, depth_mm=depth, face=face, **more)


def part(*holes, **more):
    return Template(**{"name": "p", "length_mm": 300, "width_mm": 200, "holes": holes} | more)


def load(folder, text, **settings):
    (folder / "p.toml").write_bytes(text.encode())
    return load_template(folder / "p.toml", PartSettings(**settings))


@pytest.mark.parametrize(
    ("holes", "top", "bottom", "goes_through"),
    [
        ([hole(5, 12)], [5], [], False),
        ([hole(5)], [5], [], False),
        ([hole(5, 12, "bottom")], [], [5], False),
        ([hole(5, through=True)], [5], [5], True),
        ([hole(5, 18)], [5], [5], True),
        ([hole(5, 18), hole(10, 3)], [10], [5], True),
        ([hole(5, 18), hole(10, 3, "bottom")], [5], [10], True),
        ([hole(5, 18), hole(5, 18, "bottom")], [5], [5], True),
        ([hole(4, 16), hole(6, 3, "bottom")], [4], [6], True),
        ([hole(4, 10), hole(6, 3, "bottom")], [4], [6], False),
        ([hole(3, 15, x=55), hole(35, 12)], [35], [], False),
        ([hole(5, 12, x=301)], [], [], False),
    ],
)
def test_what_each_face_shows(holes, top, bottom, goes_through):
    template = part(*holes, thickness_mm=18)
    assert [h.diameter_mm for h in template.holes_seen_from(Face.TOP)] == top
    assert [h.diameter_mm for h in template.holes_seen_from(Face.BOTTOM)] == bottom
    assert template.goes_through(holes[0]) == goes_through


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("length_mm", "lenght_mm", "lenght_mm: unknown key"),
        ("width_mm = 400", "", "width_mm: required"),
        ("720", "-720", "length_mm: .*greater than 0"),
        ("720", "nan", "length_mm"),
        ("720", "true", "length_mm"),
        ("720", "72000", "length_mm: .*20000"),
        ("diameter_mm = 5", "diameter_mm = 5, depht_mm = 3", r"holes\[1\].depht_mm: unknown key"),
        ("x_mm = 101", "x_mm = 1010", r"holes\[1\]: .*not inside"),
        ("= 35", "= 3500", r"holes\[2\]: .*wider"),
        ("}]", "}, { x_mm = 101, y_mm = 37, diameter_mm = 5 }]", r"holes\[3\]: .*holes\[1\]"),
        ("}]", "}", "not valid TOML"),
        ("name", 'material = "oak"\nname', "material: .*solid_wood"),
        ("name", "format = 2\nname", "format: .*update"),
        ("name", 'version = "7"\nname', "version: unknown key"),
        pytest.param(
            "holes = [",
            "holes = [" + "{ x_mm = 1, y_mm = 1, diameter_mm = 1 }," * MAX_HOLES,
            "holes: .*at most 5000",
            id="too many holes",
        ),
    ],
)
def test_a_bad_template_is_refused_by_file_and_key(tmp_path, old, new, message):
    with pytest.raises(UnusableError, match=rf"p\.toml: {message}"):
        load(tmp_path, TOML.replace(old, new))


def test_the_version_follows_the_meaning_and_not_the_spelling(tmp_path):
    version = load(tmp_path, TOML).version
    assert load(tmp_path, "\ufeff# note\r\n" + TOML.replace("\n", "\r\n")).version == version
    assert load(tmp_path, TOML.replace("101", "102")).version != version
    assert load(tmp_path, TOML, material="laminate").version != version


@given(
    name=st.text(min_size=1, max_size=20),
    xs=st.sets(st.floats(1, 299), max_size=4),
    tolerances=st.sampled_from([{}, {"position_mm": 0.5}, {"size_mm": 3}]),
)
def test_what_is_saved_loads_again_and_can_be_drawn(tmp_path_factory, name, xs, tolerances):
    path = tmp_path_factory.getbasetemp() / "saved.toml"
    holes = [hole(5, 3, "bottom", x, tolerances={"diameter_mm": 0.2}) for x in xs]
    areas = [Area(points_mm=[(0, 0), (9, 0), (9, 9)], through=True)]
    saved = part(*holes, name=name, areas=areas, tolerances=tolerances, material="solid_wood")
    save_template(saved, path)
    loaded = load_template(path)
    assert loaded.model_dump(exclude={"version"}) == saved.model_dump(exclude={"version"})
    assert loaded.tolerances.model_fields_set == set(tolerances)
    drawing = ElementTree.fromstring(draw_svg(loaded))
    assert {float(c.get("cy")) for c in drawing.iterfind(".//{*}circle")} == ({50} if xs else set())


def test_a_saved_template_does_not_load_when_cut(tmp_path):
    save_template(part(hole(5), tolerances={"position_mm": 0.1}), tmp_path / "whole.toml")
    text = (tmp_path / "whole.toml").read_text().rstrip()
    for end in range(len(text)):
        with pytest.raises(UnusableError):
            load(tmp_path, text[:end])


RULES = [
    {"tolerances": {"position_mm": 0.3, "size_mm": 2}, "exposure_us": 100},
    {"name": "SI*", "material": "solid_wood", "thickness_mm": 22, "grade": "A", "exposure_us": 500},
    {"name": "door-*", "tolerances": {"offset_mm": 0.1}},
    {"min_diameter_mm": 20, "tolerances": {"position_mm": 1.0, "diameter_mm": 0.8}},
]


def test_later_rules_beat_earlier_ones_and_the_defaults(tmp_path):
    side = load(tmp_path, TOML, rules=RULES, material="laminate", thickness_mm=18)
    assert (side.material, side.thickness_mm) == ("solid_wood", 22)
    assert (side.grade, side.exposure_us) == ("A", 500)
    assert tuple(side.tolerances.model_dump().values()) == (0.3, 0.5, 0.5, 2)
    assert side.holes[0].tolerances is None
    assert side.holes[1].tolerances.model_dump() == {"position_mm": 1.0, "diameter_mm": 0.8}


def test_the_file_beats_every_rule(tmp_path):
    text = TOML.replace("= 35", "= 35, tolerances = { diameter_mm = 0.1 }")
    text += 'material = "laminate"\n[tolerances]\nposition_mm = 0.5\n'
    side = load(tmp_path, text, rules=RULES)
    assert (side.material, side.tolerances.position_mm) == ("laminate", 0.5)
    assert side.holes[1].tolerances.model_dump() == {"position_mm": None, "diameter_mm": 0.1}


@pytest.mark.parametrize(
    "more", [{"material": "laminate"}, {"tolerances": {"size_mm": 1}}, {"max_diameter_mm": 3}]
)
def test_a_rule_that_could_not_work_is_refused(more):
    with pytest.raises(ValueError, match="diameter"):
        Rule(min_diameter_mm=5, **more)
