import pytest

import irt_core as irt
from pages.widgets.display import plain
from tests.decisions.sittings import stored


def by_label(widgets, label):
    return next(x for x in widgets if x.label == label)


def test_a_pass_mark_from_the_page_to_new_people_and_the_report(open_page):
    fit = stored("oh2pl")
    app = open_page("decisions", fits=[stored("nh2pl1"), fit], model=fit.model)
    assert app.metric[0].value == plain(f"{irt.cut(fit, share=0.7).accuracy:.0%}")
    assert any("What pooling buys" in x.value for x in app.markdown)
    by_label(app.selectbox, "Set the mark by").set_value("raw_score").run()
    by_label(app.number_input, "Points, of 5").set_value(4).run()
    assert app.metric[2].value == plain(f"{irt.cut(fit, raw_score=4).pass_rate:.0%}")
    next(x for x in app.toggle if "in the report" in x.label).set_value(True).run()

    assert any("Decisions page" in x.value for x in open_page("report").caption)
    app = open_page("score")
    answers = b"id,item1,item2,item3,item4,item5\na,1,1,1,1,0\nb,1,1,1,0,0\n"
    app.file_uploader[0].upload("new.csv", answers).run()
    assert "wle" not in app.dataframe[0].value
    by_label(app.toggle, "Add Warm\\'s score").set_value(True).run()
    assert "wle" in app.dataframe[0].value
    assert app.dataframe[1].value["result"].tolist() == ["pass", "fail"]


def test_an_impossible_form_says_why_and_keeps_its_controls(open_page):
    app = open_page("decisions", fits=[stored("graded")])

    def run():
        app.query_params["decision"] = "Short form"
        app.session_state["decision"] = "Short form"
        return app.run()

    run()
    assert "With 2 items" in app.info[0].value and app.button("fit-lacking")
    by_label(app.selectbox, "Content areas").set_value("Patterns")
    run().text_area[0].set_value("a = item1..item2\nb = item3\nc = item4,item5")
    assert "take 3 items" in run().error[0].value
    by_label(app.number_input, "c: at least").set_value(0)
    assert not run().error and app.dataframe[0].value["area"].tolist() == ["a", "b"]


def test_the_rival_is_fitted_from_the_page(open_page, finish_fits):
    app = open_page("decisions", fits=[stored("oh2pl")])
    assert not app.button("fit-lacking").click().run().exception
    assert any("Against a fixed prior" in x.value for x in finish_fits(app).markdown)


@pytest.mark.parametrize("kind", ["m2pl", "dif"])
def test_other_kinds_of_fit_open(open_page, kind):
    app = open_page("decisions", fits=[stored(kind)])
    assert not app.error and len(app.get("plotly_chart")) == 2
