"""The dashboard in headless Chromium."""

from playwright.sync_api import expect

import casecast
from tests.tickets import tickets

MARKUP = '<img src=x onerror="document.title=1">/&#'


def test_the_dashboard_follows_the_monitor_and_shows_text_as_text(monitor, serve, events, page):
    url, asked, faults = str(serve(monitor, "secret").base_url), [], []
    expect.set_options(timeout=30_000)
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.goto(url)
    expect(page.locator("#empty")).to_contain_text("No event has come")

    marked = {"case": MARKUP, "activity": MARKUP, "resource": MARKUP, "time": events[-1]["time"]}
    monitor.observe([*events, marked])
    listed = monitor.cases(25)
    expect(page.locator("#cases tbody a")).to_have_text([row["case"] for row in listed["cases"]])
    expect(page.locator("#open")).to_have_text(str(listed["total"]))
    expect(page.locator("#alarms a").first).to_have_text(monitor.alarms()["alarms"][-1]["case"])

    page.locator("#cases tbody td.step").first.click()
    riskiest = monitor.case(listed["cases"][0]["case"])
    expect(page.locator(".reasons li")).to_contain_text(
        [it["reason"] for it in riskiest["reasons"]]
    )
    expect(page.locator(".timeline li")).to_have_count(riskiest["events"])
    expect(page.locator("#chart .line")).to_have_count(1)
    page.keyboard.press("Escape")

    page.get_by_label("At risk only").check()
    expect(page.locator("#range")).to_contain_text(f"of {listed['counts']['at_risk']}")
    page.get_by_label("At risk only").uncheck()
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_label("Find a case").fill("IMG")
    expect(page.locator("#cases tbody a")).to_have_text([MARKUP])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("#cases tbody a").click()
    expect(page.locator(".timeline li")).to_contain_text([f"resource: {MARKUP}"])

    assert page.locator("img").count() == 0
    assert faults == []
    assert all(address.startswith(url) for address in asked)


def test_a_dormant_case_is_counted_apart_and_shown_without_forecasts(serve, page):
    log, _ = tickets(300, 0, abandoned=0.2)
    model = casecast.train(log, "duration > 7d", preset="fast")
    dormant = model.predict(log).filter("dormant")["case"]
    expect.set_options(timeout=30_000)
    with casecast.Monitor(model, clock="events") as monitor:
        monitor.load(log)
        page.goto(str(serve(monitor, "secret").base_url))
        expect(page.locator("#open-note")).to_contain_text(f"{len(dormant)} dormant")
        expect(page.locator("#cases thead")).to_contain_text("Ends in")
        expect(page.locator("#cases thead")).not_to_contain_text("Dormant")
        row = page.locator("#cases tbody tr").last
        expect(row.locator(".tag")).to_have_text("dormant")
        expect(row.locator("td").last).to_be_empty()
        row.locator("a").click()
        expect(page.locator(".facts")).to_contain_text("dormant")
        expect(page.locator(".facts")).not_to_contain_text("Ends in")
        page.close()
