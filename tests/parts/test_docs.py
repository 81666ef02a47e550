import re
from pathlib import Path

from inspector.parts.files import load_template
from inspector.parts.settings import load_part_settings


def examples(page, folder):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    for number, block in enumerate(re.findall(r"```toml\n(.*?)```", text, re.DOTALL)):
        (path := folder / f"{number}.toml").write_text(block, encoding="utf-8")
        yield path


def test_the_examples_load(tmp_path):
    template, rules, *_ = examples("templates.md", tmp_path)
    part = load_template(template, load_part_settings(rules))
    assert part.holes[2].tolerances.model_dump() == {"position_mm": 1, "diameter_mm": 0.8}
    (profiles,) = examples("drilling-programs.md", tmp_path)
    assert load_part_settings(profiles).profile_for("A.DXF").units == "mm"
