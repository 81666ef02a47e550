"""Time each list and statistics request through HTTP, on a store of a million panels.

The filters range from very common to very rare. The goal is a p95 of at most 100 ms for each.
"""

import argparse
import itertools
import shutil
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
from fill_records import YEAR, fill, label

from inspector.simulation import demo
from inspector.simulation.line import SimulatedLine
from inspector.station.web_settings import WebSettings
from inspector.web.pacing import SHARED_S
from inspector.web.server import serving


def combinations(*choices: list[dict]) -> list[dict]:
    return [
        dict(item for part in each for item in part.items()) for each in itertools.product(*choices)
    ]


def requests(panels: int) -> dict[str, list[tuple[str, dict]]]:
    def ago(span: timedelta) -> str:
        return (datetime.now(UTC) - span).isoformat()

    spans = [
        {},
        {"since": ago(timedelta(hours=8))},
        {"since": ago(YEAR * 0.9), "until": ago(YEAR * 0.1)},
        {"until": ago(YEAR * 0.99)},
    ]
    periods = combinations(spans, [{}, *({"part": p} for p in ("part-0000", "part-0777", "none"))])
    filters = combinations(
        periods,
        [{}, {"verdict": "pass"}, {"verdict": "not_inspected"}],
        [{}, {"cause": "missing_hole"}, {"cause": "internal_error"}],
        [{}, {"mark": "right"}],
    )
    deep = {"limit": 500, "before": panels // 20}
    labels = [label(n * panels // 40, 0) | {"plc": str(n * 997)} for n in range(40)]
    texts = [text for each in labels for text in each.values()] + ["part-0777", "none"] * 10
    narrowed = combinations(filters[::5], [{"search": text} for text in texts[100:105]])
    return {
        "search": [("panels", {"search": text}) for text in texts],
        "search, filtered": [("panels", where) for where in narrowed],
        "panels, filtered": [("panels", where) for where in filters],
        "panels, newest 500": [("panels", {"limit": 500})] * 40,
        "panels, deep 500": [("panels", where | deep) for where in filters],
        "statistics": [("statistics", period) for period in periods] * 3,
        "inspected parts": [("parts/inspected", {})] * 20,
        "one panel": [(f"panels/{1 + n * panels // 50}", {}) for n in range(50)],
        "overview, unshared": [("overview", {})] * 20,
    }


def measure(client: httpx.Client) -> None:
    panels = client.get("statistics").json()["total"]
    print(f"{panels:,} stored panels\n{'':20}{'median':>8}{'p95':>8}{'worst':>8}  ms")
    for name, calls in requests(panels).items():
        took_ms = []
        for path, query in calls:
            if path == "overview":
                time.sleep(1.1 * SHARED_S)
            took_ms.append(
                client.get(path, params=query).raise_for_status().elapsed.total_seconds() * 1000
            )
        print(f"{name:20}" + "".join(f"{ms:8.1f}" for ms in np.percentile(took_ms, [50, 95, 100])))
    month = (datetime.now(UTC) - timedelta(days=30)).isoformat()
    for name, query in {
        "shift": {},
        "order": {"order": "WO-1"},
        "period": {"since": month},
    }.items():
        reply = client.get(client.base_url.join(f"/reports/{name}"), params=query)
        print(f"Report, {name}: {reply.raise_for_status().elapsed.total_seconds():.2f} s")
    started = time.perf_counter()
    since = (datetime.now(UTC) - YEAR / 20).isoformat()
    rows = client.get("panels.csv", params={"since": since}).content.count(b"\n") - 1
    print(f"CSV export of {rows:,} panels: {time.perf_counter() - started:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, help="a folder from fill_records.py; it is copied")
    parser.add_argument("--panels", type=int, default=1_000_000, help="to fill without --store")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.store:
            shutil.copytree(options.store, folder, dirs_exist_ok=True)
        else:
            fill(folder, options.panels)
        with (
            SimulatedLine(demo.layout({}, tracking=True), folder) as line,
            serving(line.station, WebSettings(port=0)) as url,
            httpx.Client(base_url=f"{url}/api/v1/", timeout=600) as client,
        ):
            line.station.start()
            line.wait_until_ready()
            measure(client)


if __name__ == "__main__":
    main()
