"""The story, a report and a class, as their audiences meet them."""

from dataclasses import replace

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from irt_core.engines.fitting import fit
from irt_core.simulation import simulate
from irt_core.store.selection import Selection
from irt_core.store.store import Store
from tests.classroom.room import CODE, class_server
from tests.known_fits import AWKWARD_NAMES
from tests.structured_fits import SHORT

pytestmark = pytest.mark.browser

HEIGHTS = """() => [...document.querySelectorAll('.subplot.xy .trace:last-child .point')]
    .map(point => point.getBoundingClientRect().y)"""


def test_the_story_needs_no_stan_and_its_slider_no_server(start_server, page, tmp_path):
    # While somebody holds this lock, nothing is downloaded or compiled.
    with (
        FileLock(tmp_path / "empty" / "compile.lock"),
        start_server(IRT_WORKBENCH_CACHE=str(tmp_path / "empty")) as server,
    ):
        page.goto(server.url())
        expect(page.get_by_text("Setting up Stan").first).to_be_visible()
        for headline in (
            "Pooling pulls",
            "data choose",
            "More people",
            "price",
            "% fewer test takers",
        ):
            page.get_by_role("button", name="Next").click()
            expect(page.locator("h1")).to_contain_text(headline)
        page.goto(server.url("?scene=Pooling"))
        grip, rail = (page.locator(f".slider-{part}-rect") for part in ("grip", "rail"))
        expect(grip).to_be_visible()
        before = page.evaluate(HEIGHTS)
        server.process.suspend()
        try:
            grip.drag_to(
                rail, target_position={"x": rail.bounding_box()["width"] - 1, "y": 2}, force=True
            )
            page.wait_for_function(
                f"() => {{ const y = ({HEIGHTS})(); return Math.max(...y) - Math.min(...y) < 2 }}"
            )
        finally:
            server.process.resume()
        assert len(before) == 16 and max(before) - min(before) > 50


def test_one_click_gives_a_report_that_draws_offline_and_fits_the_page(
    server, page, browser, home, tmp_path
):
    names = (*AWKWARD_NAMES, "</script><img src=x>")
    result = fit(replace(simulate(150, len(names)), items=names), sampling=SHORT)
    store = Store(home)
    store.save_fit(result)
    Selection(data_id=store.save_data(result.responses).id).save(store)
    page.goto(server.url("report"))
    with page.expect_download() as started:
        page.get_by_test_id("stDownloadButton").get_by_text("Download the report").click()
    started.value.save_as(tmp_path / "report.html")

    # The width of an A4 page within its margins.
    with browser.new_context(offline=True, viewport={"width": 688, "height": 900}) as context:
        report, trouble, requests = context.new_page(), [], []
        report.on("pageerror", lambda error: trouble.append(error))
        report.on("console", lambda message: trouble.append(message.text))
        report.on("request", lambda request: requests.append(request.url))
        report.emulate_media(media="print")
        report.goto((tmp_path / "report.html").as_uri())
        assert report.locator("figure").count() >= 6
        expect(report.locator("figure:has(.scatterlayer path, .heatmaplayer image)")).to_have_count(
            report.locator("figure").count()
        )
        for name in names:
            expect(report.locator("svg text").get_by_text(name, exact=True).first).to_be_visible()
        assert report.locator("img").count() == 0
        assert report.evaluate("document.documentElement.scrollWidth") <= 688
        assert (trouble, len(requests)) == ([], 1)


def test_a_participant_follows_a_link_joins_and_finds_their_work_after_a_reload(
    page, compiled, home
):
    with class_server(home) as server:
        page.goto(server.url("workshop?lesson=shrinkage&n_persons=30&tau_a=0.1&seed=3"))
        page.get_by_label("join code").fill(CODE.lower())
        page.get_by_role("button", name="Join").click()
        page.get_by_text("It gets smaller").click()
        page.get_by_role("button", name="Run the experiment").click()
        expect(page.get_by_text("The typical error of a discrimination")).to_be_visible()
        page.goto(server.url("saved"))
        expect(page.get_by_text("Simulated 30 × 20, seed 3")).to_be_visible()
        expect(page.get_by_role("button", name="Open fit")).to_have_count(3)
        page.goto(server.url("data"))
        file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": b"a,b\n0,1\n1,0\n1,1\n"}
        page.locator("input[type=file]").first.set_input_files(file)
        expect(page.get_by_role("heading", name="mine")).to_be_visible()
        page.goto(server.url("saved"))
        page.context.clear_cookies()
        page.reload()
        page.get_by_label("join code").fill(CODE)
        page.get_by_role("button", name="Join").click()
        expect(page.get_by_text("There are no responses to work with yet.")).to_be_visible()
