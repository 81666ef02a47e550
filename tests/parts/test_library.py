import os
import sqlite3
import time
from contextlib import closing

import pytest

from inspector.alarms import Alarms
from inspector.errors import NotInspectableError
from inspector.parts import folder as folder_module
from inspector.parts.library import Library, load_catalogue
from inspector.parts.settings import PartSettings
from inspector.reasons import Cause
from tests.parts.samples import bore, macro, mpr


def toml(name, x=10):
    hole = f"{{ x_mm = {x}, y_mm = 20, diameter_mm = 5 }}"
    return f'name = "{name}"\nlength_mm = 500\nwidth_mm = 300\nholes = [{hole}]\n'


class Plant:
    def __init__(self, root):
        self.folder, self.cache = root / "parts", root / "data" / "library.sqlite"
        (self.folder / "doors").mkdir(parents=True)
        self.write("a.toml", toml("Side"))
        self.write("doors/door.MPR", mpr(bore(10, 20)))
        self.restart()

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def restart(self, **settings):
        self.alarms = Alarms()
        self.library = Library(
            PartSettings(library=self.folder, **settings), self.alarms, self.cache
        )
        self.library.refresh()
        return self.library.snapshot()

    def settle(self):
        self.library.refresh()
        self.library.refresh()
        return self.library.snapshot()

    def active(self):
        return [(alarm.code, alarm.blocking) for alarm in self.alarms.active()]


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path)


def cause(catalogue, code):
    with pytest.raises(NotInspectableError) as refusal:
        catalogue.get(code)
    return refusal.value.reason.code


def test_a_name_matches_however_its_accents_are_encoded(plant):
    plant.write("Tu\u0308r.mpr", mpr(bore(10, 20)))
    catalogue = plant.restart(rules=[{"name": "tür*", "material": "solid_wood"}])
    assert catalogue.get("TÜR").material == "solid_wood"


def test_parts_are_found_by_code(plant):
    for name in ("notes.txt", ".a.toml", "~$holes.csv"):
        plant.write(name, "not a part")
    catalogue = plant.restart()
    assert (set(catalogue.templates), plant.active()) == ({"Side", "door"}, [])
    assert catalogue.get(" SIDE").name == "Side"
    assert catalogue.get("door.mpr").name == "door"
    assert cause(catalogue, "Sid") is Cause.UNKNOWN_PART
    assert plant.settle() is catalogue


def test_warnings_outlast_a_restart_and_other_files_are_named(plant):
    plant.write("twice.mpr", mpr(bore(10, 20), bore(10, 20)))
    plant.write("doors/door.mprx", "")
    warnings = plant.settle().warnings
    assert list(warnings) == ["twice"]
    assert plant.restart().warnings == warnings
    assert plant.library.other_files == {str(plant.folder / "doors/door.mprx")}
    assert (plant.library.snapshot().get("door").name, plant.active()) == ("door", [])


def test_changes_come_into_use_but_never_alter_a_snapshot(plant):
    before = plant.library.snapshot()
    plant.write("a.toml", toml("Side", x=11.5))
    plant.write("b.toml", toml("Top"))
    (plant.folder / "doors/door.MPR").unlink()
    after = plant.settle()
    assert set(after.templates) == {"Side", "Top"}
    assert (before.get("Side").holes[0].x_mm, after.get("Side").holes[0].x_mm) == (10, 11.5)
    assert before.get("Side").version != after.get("Side").version


def test_the_thread_follows_the_folder(plant):
    plant.library.start()
    plant.write("b.toml", toml("Top"))
    deadline = time.monotonic() + 60
    while "Top" not in plant.library.snapshot().templates and time.monotonic() < deadline:
        time.sleep(0.05)
    plant.library.stop()
    assert "Top" in plant.library.snapshot().templates


def test_a_broken_file_is_not_judged_by_its_old_version_even_after_a_restart(plant):
    good = plant.library.snapshot().get("Side")
    plant.write("a.toml", "")
    for step in (plant.settle, plant.restart):
        catalogue = step()
        assert cause(catalogue, "Side") is Cause.UNUSABLE_TEMPLATE
        (part,) = catalogue.unusable
        assert (part.sizes_mm, part.last_known) == (((500, 300),), (good,))
        assert (list(catalogue.templates), plant.active()) == (
            ["door"],
            [("templates.unusable", False)],
        )
    plant.write("a.toml", toml("Side"))
    assert (plant.settle().get("Side"), plant.active()) == (good, [])


def test_a_file_that_was_never_good_still_tells_its_name_and_size(plant):
    plant.write("b.toml", toml("Top")[:-9])
    plant.write("c.mpr", mpr(macro(199), size=(700, 200, 18)))
    plant.write("d.dxf", "")
    sizes = {part.name: part.sizes_mm for part in plant.settle().unusable}
    assert sizes == {"Top": ((500, 300),), "c": ((700, 200),), "d": ()}


def test_a_file_that_keeps_growing_is_not_used(plant):
    text = "length,width,x,y,diameter\n"
    for x in (10, 20, 30):
        text += f"500,300,{x},20,5\n"
        plant.write("list.csv", text)
        plant.library.refresh()
        assert "list" not in plant.library.snapshot().templates
    assert "still being written" in plant.library.snapshot().errors["list"]
    assert len(plant.settle().get("list").holes) == 3


def test_one_name_for_two_parts_serves_neither(plant):
    plant.write("copy.toml", toml("Side"))
    assert plant.settle().errors == {}
    plant.write("copy.toml", toml("SIDE", x=111))
    catalogue = plant.settle()
    assert cause(catalogue, "Side") is Cause.UNUSABLE_TEMPLATE
    assert "copy.toml" in catalogue.unusable[0].message
    assert len(catalogue.unusable[0].last_known) == 2


def test_a_lost_folder_stops_the_station_until_it_is_back(plant):
    away = plant.folder.rename(plant.folder.with_name("away"))
    assert plant.settle().templates == {}
    assert ("templates.folder", True) in plant.active()
    away.rename(plant.folder)
    assert (len(plant.settle().templates), plant.active()) == (2, [])


def test_a_file_that_the_system_withheld_is_tried_again(plant, tmp_path):
    (plant.folder / "b.toml").symlink_to(tmp_path / "share.toml")
    assert "b" in plant.settle().errors
    (tmp_path / "share.toml").write_text(toml("Top"))
    assert (len(plant.settle().templates), plant.active()) == (3, [])


def test_the_cache_serves_only_the_same_file_under_the_same_rules(plant):
    with closing(sqlite3.connect(plant.cache)) as database, database:
        database.execute("UPDATE readings SET templates = replace(templates, 'Side', 'Kept')")
    assert "Kept" in plant.restart().templates
    assert plant.restart(material="laminate").get("Side").material == "laminate"
    (plant.folder / "a.toml").unlink()
    assert list(plant.restart(material="laminate").templates) == ["door"]
    plant.cache.write_bytes(b"not a database" * 99)
    assert list(plant.restart().templates) == ["door"]


def test_a_file_name_in_an_old_code_page(plant):
    plant.write(os.fsdecode(b"T\xfcr.mpr"), mpr(bore(10, 20)))
    assert len(plant.restart().templates) == 3


def test_several_processes_read_the_same(plant, monkeypatch):
    plant.write("c.mpr", mpr(macro(199)))
    alone = load_catalogue(PartSettings(library=plant.folder))
    monkeypatch.setattr(folder_module, "FILES_PER_PROCESS", 1)
    together = load_catalogue(PartSettings(library=plant.folder))
    assert (together.templates, together.unusable) == (alone.templates, alone.unusable)
