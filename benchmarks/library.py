"""How long a library of 10,000 parts takes to load, and a changed file to come into use.

Run from the project's root: python -m benchmarks.library [PARTS]
"""

import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inspector.alarms import Alarms
from inspector.parts.files import save_template
from inspector.parts.library import Library
from inspector.parts.settings import PartSettings, Rule
from inspector.parts.template import Hole, Template

MIX = {".mpr": 50, ".toml": 25, ".cix": 10, ".bpp": 10, ".csv": 4, ".dxf": 1}
"""Parts in a hundred. Each has 4 to 40 holes."""

# Real programs carry about 30 (woodWOP) and 55 (Biesse) values a macro, mostly for the machine.
_MPR_REST = {f"M{i}": "0" for i in range(24)}
_BIESSE_REST = {f"M{i}": "0" for i in range(48)}


def write_part(path: Path, rng: random.Random) -> None:
    from tests.parts import samples

    size = length, width, _ = rng.randrange(300, 2400), rng.randrange(200, 900), 18
    spots = rng.sample(range((length - 40) * (width - 40)), rng.randint(4, 40))
    holes = [
        (20.5 + spot % (length - 40), 20 + spot // (length - 40), rng.choice((3, 5, 8, 15)))
        for spot in spots
    ]
    match path.suffix:
        case ".toml":
            drilled = [Hole(x_mm=x, y_mm=y, diameter_mm=d, depth_mm=12) for x, y, d in holes]
            part = Template(name=path.stem, length_mm=length, width_mm=width, holes=drilled)
            save_template(part, path)
            return
        case ".mpr":
            groove = samples.macro(109, XA=0, YA="B-20", XE="L", YE="B-20", NB=8, TI=8)
            bores = (samples.bore(x, y, DU=d, AN=1, **_MPR_REST) for x, y, d in holes)
            text = samples.mpr(groove, *bores, size=size)
        case ".cix":
            bores = (samples.cix_bore(x, y, DIA=d, **_BIESSE_REST) for x, y, d in holes)
            text = samples.cix(*bores, size=size)
        case ".bpp":
            rest = "0, -1" + ", 0" * len(_BIESSE_REST)
            bores = (samples.bpp_bore(x, y, diameter=d, rest=rest) for x, y, d in holes)
            text = samples.bpp(*bores, size=size)
        case ".csv":
            rows = (f"{length},{width},{x},{y},{d},12\n" for x, y, d in holes)
            text = "length,width,x,y,diameter,depth\n" + "".join(rows)
        case _:
            document = samples.drawing((length, width))
            for x, y, d in holes:
                document.modelspace().add_circle((x, y), d / 2)
            text = samples.dxf(document)
    path.write_text(text, encoding="utf-8", newline="\r\n")


@contextmanager
def timed(label: str) -> Iterator[None]:
    cpu_s, start = sum(os.times()[:4]), time.perf_counter()
    yield
    wall_s = time.perf_counter() - start
    print(f"{label:<34}{wall_s:6.2f} s  ({sum(os.times()[:4]) - cpu_s:.2f} s of CPU)")


def main(count: int) -> None:
    rng = random.Random(0)
    suffixes = rng.choices(list(MIX), list(MIX.values()), k=count)
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache = Path(scratch, "parts"), Path(scratch, "library.sqlite")
        folder.mkdir()
        for number, suffix in enumerate(suffixes):
            write_part(folder / f"part-{number}{suffix}", rng)
        rules = (Rule(name="part-1*", tolerances={"position_mm": 0.3}),)
        settings = PartSettings(library=folder, material="laminate", rules=rules)
        print(f"{count:,} parts, {os.cpu_count()} cores: {dict(Counter(suffixes).most_common())}")

        for label in ("first load", "load after a restart"):
            library = Library(settings, Alarms(), cache)
            with timed(label):
                library.refresh()
            assert len(library.snapshot().templates) == count, library.snapshot().errors
        with timed("one look at an unchanged folder"):
            library.refresh()

        library.start()
        write_part(folder / "new.mpr", rng)
        with timed("a new file comes into use"):
            while "new" not in library.snapshot().templates:
                time.sleep(0.01)
        library.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
