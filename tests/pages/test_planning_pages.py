import pytest

from irt_core.study.catalogue import SHIPPED


@pytest.mark.parametrize("page", ["planning", "adaptive"])
def test_every_shipped_study_gives_a_chart_or_a_reason(open_page, page):
    app, refused = open_page(page), set()
    for name in SHIPPED:
        app.selectbox(f"{page}-study").select(name).run()
        assert not app.exception and bool(app.error) != bool(app.get("plotly_chart"))
        refused |= {name} if app.error else set()
    assert refused == {"tau-priors", "normality"} | ({"gpcm"} if page == "adaptive" else set())


def test_a_stricter_target_needs_more_people(open_page):
    app = open_page("planning")
    before = [int(metric.value.split()[0]) for metric in app.metric]
    app.number_input("planning-target:error").set_value(0.12).run()
    after = [int(metric.value.split()[0]) for metric in app.metric]
    assert all(fewer < more for fewer, more in zip(before, after, strict=True))
    assert before[-1] < before[0]
