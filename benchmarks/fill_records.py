"""Fill a data folder with a year of made-up panels, and time the queries that the page makes.

Half of the panels are one part and the rest spread over 2,000, so filters range from very common
to very rare. Panels of one kind share their measurements, and there are no images.
"""

import argparse
import itertools
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np

from inspector.judgement.result import Result, Verdict
from inspector.reasons import Cause, Reason
from inspector.records.database import Database, to_ms
from inspector.records.entries import DeliveryState, Filter, Mark
from inspector.records.history import History
from inspector.records.rows import Row

YEAR = timedelta(days=365)
PARTS = 2000
PANELS_AN_ORDER = 400


@cache
def row(part: int, causes: tuple[Cause, ...]) -> Row:
    verdict = Verdict.PASS
    if causes:
        faulty = all(cause.is_panel_fault for cause in causes)
        verdict = Verdict.FAIL if faulty else Verdict.NOT_INSPECTED
    reasons = tuple(Reason(cause, cause.replace("_", " ")) for cause in causes)
    return Row.of(Result(verdict=verdict, part=f"part-{part:04}", reasons=reasons))


def label(panel: int, part: int) -> dict[str, str]:
    code, order = f"part-{part:04}", f"WO-{panel // PANELS_AN_ORDER}"
    serial = f"SN{panel * 7919 % 100_000_000:08}"
    return {"code": code, "barcode": f"{order}/{code}/{serial}", "serial": serial, "order": order}


def fill(folder: Path, panels: int) -> None:
    rng = np.random.default_rng(0)
    parts = np.where(rng.random(panels) < 0.5, 0, rng.integers(1, PARTS, panels)).tolist()
    reasons = rng.choice(3, panels, p=[0.9, 0.08, 0.02]).tolist()
    all_causes = list(Cause)
    causes = (rng.geometric(0.35, (panels, 2)) - 1).clip(max=len(Cause) - 1).tolist()
    start = datetime.now(UTC) - YEAR
    with closing(Database(folder)) as database, database.write(durable=False) as db:
        db.execute("PRAGMA cache_size = -400000")
        for i in range(panels):
            at = start + YEAR * ((i + 1) / panels)
            found = tuple(all_causes[cause] for cause in causes[i][: reasons[i]])
            delivery = DeliveryState.TAKEN if i % 1000 else DeliveryState.MISSED
            details = {"panel_id": i % 65536, **label(i, parts[i])}
            record_id = row(parts[i], found).insert(db, at, delivery, **details)
            if i % 200 == 0:
                review = (record_id, Mark.RIGHT, "benchmark", "", to_ms(at))
                db.execute("INSERT INTO reviews VALUES (?, ?, ?, ?, ?)", review)
        db.execute("UPDATE drift_progress SET last_id = (SELECT max(id) FROM panels)")


def time_queries(folder: Path) -> None:
    history = History(Database(folder))
    now = datetime.now(UTC)
    spans = [
        (None, None),
        (now - timedelta(hours=8), None),
        (now - YEAR * 0.9, now - YEAR * 0.1),
        (None, now - YEAR * 0.99),
    ]
    parts = [None, "part-0000", "part-0777", "no such part"]
    causes = [None, Cause.MISSING_HOLE, Cause.INTERNAL_ERROR]
    marks, deliveries = [None, Mark.RIGHT], [None, DeliveryState.TAKEN, DeliveryState.MISSED]
    filters = [
        Filter(*span, *rest)
        for span in spans
        for rest in itertools.product(parts, [None, *Verdict], causes, marks, deliveries)
    ]
    texts = ["part-0777", "4711", "no such text", *label(4711, 0).values()]
    searches = [replace(f, search=text) for f, text in zip(filters, itertools.cycle(texts))]
    calls = {
        "search": [lambda t=t: history.page(Filter(search=t)) for t in texts] * 10,
        "search, filtered": [lambda f=f: history.page(f) for f in searches],
        "first page": [lambda f=f: history.page(f) for f in filters],
        "deep page of 500": [
            lambda f=f: history.page(f, limit=500, before=50_000) for f in filters
        ],
        "statistics": [
            lambda s=s, p=p: history.statistics(*s, p) for s in spans for p in parts for _ in "abc"
        ],
        "parts": [history.parts] * 20,
    }
    for name, queries in calls.items():
        took_ms = []
        for query in queries:
            started = time.perf_counter()
            query()
            took_ms.append(1000 * (time.perf_counter() - started))
        median, p95, worst = np.percentile(took_ms, [50, 95, 100])
        print(f"{name:17} median {median:5.1f} ms   p95 {p95:5.1f} ms   worst {worst:5.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="filled if it is new, else used as it is")
    parser.add_argument("--panels", type=int, default=1_000_000)
    parser.add_argument("--time-queries", action="store_true")
    options = parser.parse_args()
    if not (options.folder / "records.sqlite").exists():
        fill(options.folder, options.panels)
    if options.time_queries:
        time_queries(options.folder)


if __name__ == "__main__":
    main()
