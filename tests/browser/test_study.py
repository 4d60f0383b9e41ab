import pytest
from playwright.sync_api import expect

from tests.browser.test_journey import go

pytestmark = pytest.mark.browser


def test_the_lab_is_full_at_first_and_keeps_its_filter_between_pages(server, page):
    page.goto(server.url("study_accuracy"))
    expect(page.locator(".js-plotly-plot .legendtext")).to_have_count(5)
    page.get_by_role("button", name="Filter").filter(visible=True).first.click()
    page.get_by_role("combobox", name="Model").click()
    page.get_by_role("option", name="sh2pl").click()
    expect(page.get_by_text("2,100 fits are used")).to_be_visible()
    page.keyboard.press("Escape")
    go(page, "Correction", "Simulation lab")
    expect(page.get_by_text("The published slopes for sh2pl")).to_be_visible()
    expect(page.locator(".js-plotly-plot .boxlayer .trace")).to_have_count(4)
