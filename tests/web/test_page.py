"""The page in a real browser."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import inspector
from inspector.acquisition.troubles import Trouble, Troubles
from inspector.judgement.result import DefectResult, HoleStatus, Result
from inspector.reasons import Cause, Reason
from inspector.records.database import StorageError
from inspector.records.entries import DeliveryState, Mark
from inspector.station.status import ModelTask
from inspector.station.web_settings import WebSettings
from inspector.web.server import serving
from tests.parts.samples import bore, mpr
from tests.records.panels import drilled, wait_until
from tests.web.support import PASSWORD, chipped, judged, store

REASON = "Hole 2, Ø8: 1.2 mm toward the front edge; limit 0.5"
POLL = "import('./page/lib/feed.js').then((feed) => feed.pollNow())"
MARKUP = "<img src=x onerror=alert(1)> & <b>co</b>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *offline])


@pytest.fixture(scope="module")
def tab(browser):
    """Most tests share one, since a new one costs a process and an empty cache."""
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def page(request, browser, tab):
    """A tablet. Every test also checks that no script fails and that nothing foreign loads."""
    errors, addresses = [], []
    # A clock cannot be taken out of a tab again.
    page = browser.new_page() if "clock" in request.fixturenames else tab
    page.set_viewport_size({"width": 1180, "height": 820})
    listeners = {
        "pageerror": lambda error: errors.append(error),
        "request": lambda request: addresses.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    yield page
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    if page is tab:
        page.unroute_all()
        page.goto("about:blank")
        page.context.clear_cookies()
    else:
        page.close()
    assert errors == []
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)


@pytest.fixture
def clock(page):
    """The page's, for a test to stop and to move on."""
    page.clock.install(time=0)
    return page.clock


@pytest.fixture
def visit(page, url, accounts):
    """Opens a view, signed in as a role."""

    def visit(role, view=""):
        given = {"name": role, "password": accounts.tokens[role]}
        assert page.request.post(f"{url}/api/v1/session", data=given).ok
        page.goto(f"{url}/#/{view}")

    return visit


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def sign_in(page, name, password):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill(name)
    dialog.get_by_label("Password").fill(password)
    press(dialog, "Sign in")


def active(station):
    return {alarm.code: alarm for alarm in station.alarms.active()}


def test_panels_and_alarms_appear_without_a_reload(page, url, station, alarm):
    page.goto(url)
    last, band = page.get_by_label("Last panel"), page.get_by_role("status")
    expect(band).to_contain_text("Inspecting")

    rejected = store(station, judged(good=False))
    expect(last).to_contain_text("Rejected")
    expect(last).to_contain_text(REASON)
    expect(last.locator("image")).to_have_attribute("href", re.compile(f"/{rejected}/images/"))

    store(station, judged(good=True, part=MARKUP))
    expect(last).to_contain_text(f"Passed{MARKUP}")
    expect(last.locator(".bad")).to_have_count(0)
    expect(page.get_by_label("Last reject")).to_contain_text(REASON)
    expect(page.get_by_label("This shift")).to_contain_text("Misplaced hole")

    alarm("camera.trial", "The camera is gone.", blocking=True)
    expect(band).to_contain_text("Not inspecting")
    expect(band).to_contain_text("The camera is gone.See to it.")


def test_a_pass_that_the_plc_missed_is_not_shown_as_passed(page, url, station):
    page.goto(url)
    last = page.get_by_label("Last panel")
    record_id = store(station, judged(good=True, part="latecomer"))
    expect(last).to_contain_text("latecomer")
    station.records.settle(record_id, DeliveryState.MISSED)
    expect(last).to_contain_text("Pass missed")
    expect(last).not_to_contain_text("Passed")
    expect(page.get_by_label("Last reject")).to_contain_text("did not take this pass in time")

    page.get_by_label("This shift").get_by_role("link", name="Pass missed").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name=str(record_id), exact=True).click()
    expect(page.get_by_role("main")).to_contain_text("DeliveryMissed by the PLC")


def test_a_bypassed_gate_is_announced_ahead_of_any_fault(page, url, line, alarm):
    page.goto(url)
    alarm("camera.trial", "The camera is gone.", blocking=True)
    line.plc.bypass = True
    try:
        expect(page.get_by_role("status")).to_contain_text("Every panel goes through")
    finally:
        line.plc.bypass = False
    expect(page.get_by_role("status")).to_contain_text("Every panel is rejected")


def test_a_broken_corner_shows_on_the_contour_and_a_groove_is_charted(page, url, station):
    record_id = store(station, chipped())
    page.goto(url)
    expect(page.get_by_label("Last reject").locator(".loupe")).to_contain_text("Wrong contour")
    page.goto(f"{url}/#/panel?id={record_id}")
    expect(page.get_by_role("row", name="Wrong contour")).to_contain_text(
        "293.07.028.0 \u00d7 14.0"
    )
    expect(page.get_by_role("row", name="Groove 1")).to_contain_text("0.40 / 1.5")
    expect(page.get_by_role("row", name="Area 2")).to_contain_text("Not checked")
    expect(page.locator(".crops image[href*=crop]")).to_have_count(1)

    def box_mm(kind):
        path = page.locator(f".viewer .line.{kind}").first
        return path.evaluate("p => (({x, y, width, height}) => [x, y, width, height])(p.getBBox())")

    x, y, *size = box_mm("edge")
    assert size == pytest.approx([300, 150], abs=0.01)
    assert page.locator(".viewer .line.edge").get_attribute("d").count("L") == 5
    assert box_mm("unchecked") == pytest.approx([x, y + 72, 250, 8], abs=0.01)
    corner = page.locator(".viewer .line.bad.fine").first.get_attribute("d")
    corners = np.array(re.findall(r"-?[\d.]+(?:e-?\d+)?", corner), float).reshape(-1, 2)
    assert corners - (x, y) == pytest.approx(
        np.array([(280, 150), (300, 150), (300, 130)]), abs=0.01
    )

    wait_until(lambda: "notched" in station.records.charts.parts())
    page.goto(f"{url}/#/drift?part=notched")
    page.get_by_role("row", name="Area 1, width").click()
    expect(page.get_by_role("img", name="Width against the drawing")).to_be_visible()


def test_a_rejects_page_shows_where_and_how_much(page, url, station):
    record_id = store(station, judged(good=False, part="door"))
    page.goto(f"{url}/#/history")
    page.get_by_role("combobox", name="Part").select_option("door")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name=str(record_id), exact=True).first.click()

    row = page.get_by_role("row", name="Misplaced")
    expect(row).to_contain_text("260.0035.808.03")
    expect(row).to_contain_text("1.20 / 0.5")
    expect(page.locator(".crops image[href*=crop]")).to_have_count(1)

    # The scan lies like the drawing, so the ring is at x 260, y 37 from the lower left corner.
    scan = page.locator(".viewer .scan")
    edge = scan.locator(".line.edge").evaluate("path => path.getBoundingClientRect().toJSON()")
    ring = scan.locator(".line.bad:not(.fine)").bounding_box()
    per_mm = edge["width"] / 300
    assert (ring["x"] + ring["width"] / 2 - edge["left"]) / per_mm == pytest.approx(260, abs=0.5)
    assert (edge["bottom"] - ring["y"] - ring["height"] / 2) / per_mm == pytest.approx(37, abs=0.5)

    def view_mm():
        return float(scan.get_attribute("viewBox").split()[2])

    whole_mm = view_mm()
    press(page, "Zoom in")
    assert view_mm() == pytest.approx(whole_mm / 2)
    row.click()
    assert view_mm() < 20
    expect(scan.locator(".line.drawn")).to_be_visible()


def test_a_silent_station_is_announced_within_three_seconds(page, clock, url, station):
    store(station, judged(good=True))
    # The page's clock stands, so exactly 3 s pass for it however slow this machine is.
    clock.pause_at(3600)
    page.goto(url)
    verdict, band = (
        page.get_by_label("Last panel").get_by_text("Passed"),
        page.get_by_role("status"),
    )
    expect(verdict).to_be_visible()

    page.route("**/overview", lambda route: None)
    clock.run_for(3000)
    assert "No contact with the station" in band.inner_text()
    assert not verdict.is_visible()

    page.unroute_all()
    clock.resume()
    expect(band).to_contain_text("Inspecting")
    expect(verdict).to_be_visible()


def test_a_stopped_station_is_announced(page, station):
    with serving(station, WebSettings(port=0)) as url:
        page.goto(url)
        expect(page.get_by_role("status")).to_contain_text("Inspecting")
    expect(page.get_by_role("status")).to_contain_text("No contact with the station")


def test_a_maintainer_opens_a_protected_station_and_works_through_every_view(
    page, station, accounts, alarm
):
    store(station, judged(good=True))
    alarm("disk.trial", "The disk is nearly full.")
    settings = WebSettings(port=0, credentials=accounts.file, protect_reads=True)
    menu, main = page.get_by_role("navigation"), page.get_by_role("main")
    with serving(station, settings) as url:
        page.goto(url)
        expect(page.get_by_role("status")).to_contain_text("Not signed in")
        press(page, "Sign in")
        sign_in(page, "maintainer", accounts.tokens["maintainer"])
        press(page, "Acknowledge")
        expect(page.get_by_role("button", name="Acknowledged")).to_be_disabled()

        menu.get_by_text("Drift").click()
        expect(main).to_contain_text("Drill Ø8")
        main.get_by_label("Part").select_option("shelf")
        main.get_by_text("Hole 2, Ø8, position").first.click()
        expect(main.locator(".chart")).to_have_count(3)

        menu.get_by_text("Parts").click()
        press(main, "Select this part")
        expect(main).to_contain_text("End the selection")
        assert station.status().selected_part in main.locator(".drawing").get_attribute("alt")

        menu.get_by_text("Station").click()
        expect(main).to_contain_text("Selected the part")
        file = {"name": "new.onnx", "mimeType": "application/octet-stream", "buffer": b"junk"}
        main.get_by_label("ONNX file").set_input_files(file)
        press(main, "Swap in")
        expect(page.locator("#notice")).to_contain_text("Model: defects.onnx")


def test_a_fault_that_costs_panels_colours_the_band_and_is_still_read_once_over(page, url, station):
    page.goto(f"{url}/#/history")
    band, troubles = page.locator(".band"), Troubles(station.alarms)
    troubles.report(Trouble.SENSOR_BOUNCE)
    expect(band).to_have_class("band warning")
    expect(band.get_by_role("heading")).to_have_text("Sensor fault")
    expect(band.get_by_text(Trouble.SENSOR_BOUNCE.value.remedy)).to_be_visible()

    troubles.clear(Trouble.SENSOR_BOUNCE)
    troubles.report(Trouble.DISCONNECTED, "RuntimeException thrown (file 'Grab.cpp', line 7)")
    troubles.clear(Trouble.DISCONNECTED)
    page.get_by_role("link", name="Line", exact=True).click()
    band.get_by_text(re.compile(r"Ended at .*: The camera is not connected$")).click()
    expect(page.get_by_role("row", name="The camera is not connected")).to_contain_text(
        re.compile(r"(\d\d:\d\d:\d\d.*){2}\d s.*Check its power")
    )
    expect(page.get_by_role("main")).not_to_contain_text("Exception")


def test_an_acknowledgement_takes_only_the_alarm_that_was_read(page, clock, visit, station, alarm):
    alarm("disk.trial", "The disk is nearly full.")
    visit("operator")
    button = page.get_by_role("button", name="Acknowledge", exact=True).first
    expect(button).to_be_enabled()

    # The clock stands while another alarm takes the first one's place under the finger.
    clock.pause_at(3600)
    alarm("line.stop", "5 panels in a row were rejected")
    station_knows = page.locator(".alarm", has_text="5 panels")
    wait_until(lambda: page.evaluate(POLL) or station_knows.count())
    assert button.is_disabled()
    clock.resume()
    button.dblclick()
    expect(page.get_by_role("dialog")).to_contain_text("Release the line?")
    assert not active(station)["line.stop"].acknowledged
    press(page.get_by_role("dialog"), "Release")
    expect(station_knows).to_have_count(0)

    press(page, "Acknowledge")
    expect(page.get_by_role("button", name="Acknowledged")).to_be_visible()
    station.alarms.set("disk.trial", "Another disk is nearly full.", "See to it.", anew=True)
    expect(button).to_be_enabled()


def test_a_double_click_rolls_back_once_and_the_model_that_was_meant(page, visit, station):
    for task in (ModelTask.RIMS, ModelTask.HOLES):
        station.swap_model(task, Path(inspector.__file__).with_name("models") / f"{task}.onnx")
    visit("maintainer", "station")
    page.get_by_role("row", name="Measuring rims").get_by_role("button").dblclick()
    press(page.get_by_role("dialog"), "Roll back")
    expect(page.get_by_role("row", name="Rolled back the rims model")).to_be_visible()
    assert station.status().swapped_models == ("holes",)


def test_a_hidden_tab_reports_no_outage(page, clock, url):
    page.goto(url)
    expect(page.get_by_role("status")).to_contain_text("Inspecting")
    clock.pause_at(3600)
    with page.expect_response("**/overview"):
        page.evaluate("""() => {
            Object.defineProperty(document, "hidden", { value: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""")
    page.evaluate("""import("./page/lib/feed.js").then((feed) => new Promise((answered) => {
        let calls = 0;
        feed.onOverview(() => (calls++ ? answered() : feed.pollNow()));
    }))""")
    clock.run_for(9000)
    assert "No contact" not in page.title()


def test_the_header_drops_a_name_whose_sign_in_has_ended(page, url, visit):
    visit("maintainer", "station")
    expect(page.get_by_role("row", name="Sign in: from").first).to_be_visible()
    page.request.delete(f"{url}/api/v1/session")
    expect(page.get_by_role("banner")).not_to_contain_text("maintainer")
    expect(page.get_by_role("main")).to_contain_text("Sign in as a maintainer")


def test_failures_are_told_in_plain_words(page, url, station):
    crash = Reason(Cause.INTERNAL_ERROR, "ValueError: shapes (3,) and (4,)")
    station.records.add(Result.not_inspected(crash))
    page.goto(url)
    main = page.get_by_role("main")
    expect(page.get_by_label("Last panel")).to_contain_text("The software failed on this panel")
    page.route("**/api/v1/drift", lambda route: route.abort())
    page.route("**/api/v1/parts", lambda route: route.fulfill(status=500, body="Traceback"))
    for view, words in {
        "history": "The software failed on this panel",
        "drift": "The station does not answer",
        "parts": "The station could not do that",
        "panel?id=999999": "shown. No such panel is stored",
    }.items():
        page.goto(f"{url}/#/{view}")
        expect(main).to_contain_text(words)
        expect(main).not_to_contain_text("ValueError")

    page.goto(f"{url}/#/drift")
    expect(main).to_contain_text("The station does not answer")
    page.unroute_all()
    expect(main).to_contain_text("worst first")


def test_unreadable_records_pass_for_neither_empty_nor_current_ones(
    page, url, station, monkeypatch
):
    def unreadable(*_, **__):
        raise StorageError("disk I/O error")

    main = page.get_by_role("main")
    page.goto(f"{url}/#/drift")
    expect(main).to_contain_text("worst first")
    monkeypatch.setattr(station.records.history, "page", unreadable)
    monkeypatch.setattr(station.records.charts, "parts", unreadable)
    expect(main).to_contain_text("These figures are out of date. The records are unavailable")
    page.goto(f"{url}/#/")
    expect(page.get_by_label("Last reject")).to_contain_text("Not known")

    page.goto(f"{url}/#/drift")
    expect(main).to_contain_text("This cannot be shown. The records are unavailable")
    monkeypatch.undo()
    expect(main).to_contain_text("worst first")


def faulty(*causes, **changes):
    reasons = tuple(Reason(cause, f"because of {cause}") for cause in causes)
    return judged(good=False).model_copy(update={"reasons": reasons, **changes})


def test_a_panels_view_shows_only_what_was_measured(page, url, station):
    first, second = judged(good=True).holes
    unseen = dict.fromkeys(("measured", "measured_px", "residual_mm"))
    holes = (first, second.model_copy(update={"status": HoleStatus.MISSING, **unseen}))
    crack = DefectResult(
        kind="crack",
        score=1,
        box_px=(70, 400, 91, 441),
        size_mm=20,
        allowed=False,
        x_mm=200,
        y_mm=30,
    )
    causes = (Cause.MISSING_HOLE, Cause.SURFACE_DEFECT, Cause.SURFACE_DEFECT)
    record_id = store(station, faulty(*causes, holes=holes, defects=(crack,)))
    page.goto(f"{url}/#/history")
    listed = page.get_by_role("row", name="Because of missing_hole")
    expect(listed.get_by_text("Because of surface_defect")).to_have_count(2)

    page.goto(f"{url}/#/panel?id={record_id}")
    expect(page.locator(".viewer text.number")).to_have_text(["1"])
    expect(page.locator(".viewer .tag")).to_have_text(["2 missing", "Crack"])
    expect(page.get_by_role("row", name="Crack").get_by_role("cell")).to_contain_text(["200", "30"])
    rim = page.get_by_role("button", name="Hole 2").locator(".line.absent")
    expect(rim).not_to_have_css("stroke-dasharray", "none")

    mirrored = faulty(Cause.WRONG_HAND, holes=holes, deviations=chipped().deviations)
    page.goto(f"{url}/#/panel?id={station.records.add(mirrored)}")
    expect(page.get_by_role("row", name="Not judged")).to_have_count(1)
    expect(page.get_by_role("cell", name="OK", exact=True)).to_have_count(0)
    expect(page.get_by_role("main")).not_to_contain_text("Wrong contour")


def test_a_review_asks_to_sign_in_and_no_note_is_lost_cut_or_overwritten(page, url, station):
    record_id = station.records.add(judged(good=False))
    page.goto(f"{url}/#/panel?id={record_id}")
    note, main = page.get_by_label("Note"), page.get_by_role("main")

    def stored():
        return station.records.history.panel(record_id).review.note

    note.focus()
    page.keyboard.insert_text("x" * 1005)
    expect(main).to_contain_text("Too long by 5")
    expect(page.get_by_role("button", name="False reject")).to_be_disabled()

    note.fill("dust")
    page.reload()
    expect(note).to_have_value("dust")

    station.records.reviews.mark(record_id, Mark.RIGHT, "ben", "drill broke")
    press(page, "False reject")
    sign_in(page, "anna", "not the password")
    expect(page.get_by_role("dialog")).to_contain_text("Wrong name or password")
    sign_in(page, "anna", PASSWORD)
    expect(note).to_have_value("ben: drill broke\ndust")
    assert stored() == "drill broke"
    press(page, "False reject")
    expect(main).to_contain_text("False reject, by anna")

    note.fill(MARKUP)
    note.blur()
    expect(main).not_to_contain_text("not saved")
    assert stored() == MARKUP


def test_drift_follows_the_line_and_shows_what_fails_now(page, url, station):
    def drill(panels, error_mm=0.0, oversize_mm=0.0):
        for n in range(panels):
            wobble = 0.01 * (-1) ** n
            errors = [(error_mm + wobble, error_mm, wobble), (wobble, 0, oversize_mm + wobble)]
            last = station.records.add(drilled(errors, (wobble, 0), part="diagonal"))
        chart = station.records.charts.chart
        wait_until(lambda: (found := chart("pattern", "diagonal")) and found.ids[-1] == last)

    drill(30)
    page.goto(f"{url}/#/drift?part=diagonal&quantity=position&hole=1")
    row = page.get_by_role("row", name="Hole 1, Ø5, position").get_by_role("cell")
    assert float(row.last.inner_text()) > 5
    drill(3, error_mm=0.4)
    expect(row.nth(1)).to_have_text("3")
    assert float(row.last.inner_text()) < 1.33
    expect(page.get_by_role("img", name="Distance").locator(".outside")).to_have_count(3)

    drill(30, error_mm=0.4, oversize_mm=0.49)
    for quantity, title in {"position": "Hole 1, Ø5, position", "diameter": "Ø8"}.items():
        page.goto(f"{url}/#/station")
        page.get_by_role("main").get_by_role("link", name=f"The {quantity} of").click()
        expect(page.locator(".sticky h2")).to_contain_text(title)


def test_parts_follow_the_folder_and_say_what_is_wrong(page, url, station):
    folder, main = station.config.parts.library, page.get_by_role("main")
    page.goto(f"{url}/#/parts?name=lid")
    expect(main).to_contain_text("cabinet-side")
    (folder / "lid.mpr").write_text(mpr(bore(10, 20), bore(10, 20)))
    (folder / "plinth.mprx").write_text("")
    expect(main).to_contain_text("plinth.mprxwoodWOP's MPRX is not read")
    expect(page.get_by_role("row", name="lid")).to_contain_text("Unusable")
    expect(main).to_contain_text("Its panels are not inspected: lid names no material")
    (warning,) = station.library.snapshot().warnings["lid"]
    expect(main).to_contain_text(warning, ignore_case=True)
    expect(page.get_by_role("button", name="Select this part")).to_be_disabled()

    old = main.locator(".drawing").get_attribute("src")
    with page.expect_response(lambda r: "parts/drawing" in r.url and old not in r.url) as drawing:
        (folder / "lid.mpr").write_text(mpr(bore(10, 20), bore(50, 20)))
    assert re.findall(r">(\d)</text>", drawing.value.text()) == ["1", "2"]


def test_a_complaint_is_traced_by_its_serial_and_a_wrong_filter_keeps_its_form(page, url, station):
    label = {"barcode": f"shelf\x1d{MARKUP}", "serial": "S&17", "order": "WO 9/2"}
    record_id = store(station, judged(good=True), **label)
    for name in ("preview.jpg", "scan.jpg"):
        station.records.history.image_path(record_id, name).unlink()
    page.goto(f"{url}/#/history")
    page.get_by_role("searchbox").fill("s&17 ")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("cell", name="S&17").click()

    expect(page.get_by_role("main")).to_contain_text(f"Barcodeshelf␝{MARKUP}")
    expect(page.locator(".viewer image[href*=thumbnail]")).to_have_count(1)
    for report in ("Panel report", "Order report", "Shift report"):
        address = page.get_by_role("link", name=report).get_attribute("href")
        assert "shelf" in page.request.get(f"{url}/{address}").text()
    page.get_by_role("link", name="WO 9/2").click()
    expect(page.get_by_role("searchbox")).to_have_value("WO 9/2")
    expect(page.get_by_role("link", name="Order report")).to_be_visible()

    page.get_by_label("From").fill("2030-01-02T06:00")
    page.get_by_label("To", exact=True).fill("2030-01-01T06:00")
    press(page, "Show")
    expect(page.get_by_role("main")).to_contain_text("To lies before From")
    expect(page.get_by_label("From")).to_have_value("2030-01-02T06:00")


def test_no_view_is_wider_than_a_phone(page, url, visit, station):
    record_id = store(station, judged(good=False, part="a-long-name-" * 5), code="7" * 60)
    page.set_viewport_size({"width": 360, "height": 740})
    visit("maintainer")
    for view in ("history", f"panel?id={record_id}", "drift", "parts", "station"):
        page.goto(f"{url}/#/{view}")
        expect(page.locator(f"main[data-name={view.partition('?')[0]}] td").first).to_be_visible()
        overflowing = page.locator("html, nav, .card, .table").evaluate_all(
            "all => all.filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.innerText)"
        )
        assert overflowing == [], view
