"""From a complaint to its panel and to the reports."""

import re
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest

from inspector.findings import DefectKind
from inspector.judgement.result import DefectResult, Result, Verdict
from inspector.reasons import Cause, Reason
from inspector.records.entries import DeliveryState, Mark
from tests.records.panels import wait_until
from tests.web.support import chipped, judged, store

ORDER = "<b>A&7</b> ?#/"
PART = "<i>shelf</i>"


def cracked():
    """In the scan, the crack's middle is at x 100 and y 30 of the part."""
    crack = DefectResult(
        kind=DefectKind.CRACK, score=1, box_px=(70.5, 200.5, 90.5, 240.5), size_mm=20, allowed=False
    )
    update = {"verdict": Verdict.FAIL, "reasons": (Reason(Cause.SURFACE_DEFECT, "a crack"),)}
    return judged(good=True, part=PART).model_copy(update=update | {"defects": (crack,)})


@pytest.fixture(scope="module")
def ids(station):
    """An order of ten: four passes, of which the PLC missed the first, and six rejects."""
    unseen = Result.not_inspected(Reason(Cause.NO_PANEL, "no panel"))
    results = [judged(good=n < 4, part=PART) for n in range(7)] + [cracked(), chipped(), unseen]
    ids = []
    for n, result in enumerate(results):
        label = {"barcode": f"10{ORDER}\x1d2100{n}", "serial": f"00{n}", "order": ORDER}
        ids.append(store(station, result, panel_id=900 + n, **label))
        station.records.settle(ids[-1], DeliveryState.TAKEN if n else DeliveryState.MISSED)
    station.records.settle(store(station, judged(good=False), serial=ORDER), DeliveryState.TAKEN)
    wait_until(lambda: len(station.records.history.after(0)) == 11)
    return ids


def read(reply):
    """A report's text. Whatever markup a user typed must have come through as text."""
    page = reply.raise_for_status().text
    assert not re.search("<b>A|<i>|<script>| style=", page)
    return " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())


def test_a_panel_is_found_by_anything_that_names_it(connect, ids):
    client = connect()

    def found(**query):
        reply = client.get("/api/v1/panels", params=query).raise_for_status()
        return [panel["id"] for panel in reply.json()["panels"]]

    for text in (f"10{ORDER}\x1d21004", f"10{ORDER}21004", " 004\r\n", "904"):
        assert found(search=text) == [ids[4]]
    assert found(search="NOTCHED") == [ids[8]]
    assert found(search=ORDER, after=ids[7]) == [*ids[8:], ids[-1] + 1]
    assert found(order=ORDER) == ids[::-1]
    assert found(search="4") == found(search="00%") == found(search="' OR 1 --") == []
    for text in (" ", "x" * 513):
        assert client.get("/api/v1/panels", params={"search": text}).status_code == 422


def test_an_orders_report_counts_ranks_and_places_its_faults(connect, ids):
    text = read(connect().get("/reports/order", params={"order": ORDER}))
    assert f"Order {ORDER}" in text
    assert "Yield 30.0% Panels 10 Passed 3 Failed 5 Not inspected 1 Passed too late 1" in text
    assert "Misplaced hole 3 50.0% Surface defect 1 66.6%" in text
    assert f"{PART} 8 3 4 0 1 37.5%" in text
    assert "A Hole 2: misplaced hole 260 37 3 B Crack 100 30 1" in text
    assert "A Wrong contour 293 7 1" in text
    assert f"000 {PART} Passed too late" in text


def test_a_panels_report_says_what_became_of_it(connect, station, ids):
    client = connect()
    station.records.reviews.mark(ids[4], Mark.RIGHT, "anna", "<script>x</script>")
    reply = client.get(f"/reports/panels/{ids[4]}")
    text = read(reply)
    assert "Failed inspection The PLC took the verdict in time. Hole 2, Ø8: 1.2 mm" in text
    assert f"Barcode 10{ORDER}·21004" in text
    assert "2 Misplaced 260.0 37.0 1.20 0.5 8 8.03 0.5" in text
    assert "<script>x</script>" in text
    addresses = re.findall(r'(?:src|href)="([^"]+)"', reply.text)
    assert len([address for address in addresses if "/images/" in address]) == 2
    assert {client.get(unescape(address)).status_code for address in addresses} == {200}
    assert "but too late" in read(client.get(f"/reports/panels/{ids[0]}"))
    assert "Not inspected" in read(client.get(f"/reports/panels/{ids[9]}"))
    assert client.get("/reports/panels/999999").status_code == 404


def test_a_shift_and_a_period_are_reported_within_limits(connect, station, ids):
    client, at = connect(), station.records.history.panel(ids[8]).summary.at
    reply = client.get("/reports/shift", params={"at": at.isoformat(), "part": "notched"})
    assert "Panels 1 Passed 0 Failed 1" in read(reply)
    earlier = unescape(re.search(r'href="(\?at=[^"]+part=notched)">Earlier', reply.text)[1])
    assert "No panel of this shift" in read(client.get(f"/reports/shift{earlier}"))

    def period(days):
        since = datetime.now(UTC) - timedelta(days)
        return client.get("/reports/period", params={"since": since.isoformat()})

    assert f"Panels {station.records.history.statistics().total} " in read(period(31))
    assert "at most 31 days" in period(32).text


def test_the_holes_of_a_wrong_hand_are_neither_mapped_nor_listed(connect, station):
    mirrored = {"reasons": (Reason(Cause.WRONG_HAND, "wrong hand"),)}
    record_id = store(station, judged(good=False).model_copy(update=mirrored))
    text = read(connect().get(f"/reports/panels/{record_id}"))
    assert "Wrong hand" in text
    assert not re.search("OK|isplaced", text)
