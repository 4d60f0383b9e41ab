from dataclasses import replace

import pytest

import irt_core as irt
from irt_core.posterior.sampling import DEFAULT
from irt_core.store.selection import Selection
from irt_core.teaching.workshop.lessons import LESSONS

# What each experiment is there to show, and a term that it must explain.
EXPECTED = {
    "curves": ("It slides to the right", "Difficulty"),
    "priors": ("A small part", "Posterior"),
    "shrinkage": ("It gets smaller", "Pooling"),
    "wishart": ("LKJ", "HDI"),
    "diagnostics": ("Estimates, and diagnostics that fail", "R-hat"),
    "groups": ("A few", "DIF"),
    "decision": ("Fewer than 5", "Pass mark"),
}


@pytest.mark.parametrize("key", LESSONS)
def test_a_lesson_from_its_prediction_to_its_check(key, open_page, finish_fits, store):
    lesson, (result, term) = LESSONS[key], EXPECTED[key]
    app = open_page("workshop")
    app.query_params.clear()
    app.query_params["lesson"] = key
    app.run()
    assert lesson.title in app.title[0].value and not app.get("plotly_chart")
    if key != "curves":
        assert app.button("run-experiment").disabled
    app.radio(f"guess:{key}").set_value(result).run()
    if key != "curves":
        finish_fits(app.button("run-experiment").click().run())
    assert "what you predicted" in app.success[0].value and app.get("plotly_chart")
    assert any(text.value.startswith(f"**{term}.**") for text in app.markdown)

    options = list(lesson.check.options)
    app.radio(f"check:{key}").set_value(options[lesson.check.right - 1]).run()
    assert [box.value[:14] for box in app.warning] == ["**Not quite.**"]
    app.radio(f"check:{key}").set_value(options[lesson.check.right]).run()
    assert "Right." in app.success[-1].value and not app.exception
    assert Selection.load(store).data_id is None  # a lesson leaves the data in use alone


def test_the_verdict_is_the_runs_and_not_the_expected_one(open_page, finish_fits):
    def passes(seed):  # one divergent draw in 8,000 fails a run, and now and then there is one
        sampling = replace(DEFAULT, draws=2000, persist=False)
        return irt.fit(irt.simulate(60, 12, seed=seed), sampling=sampling).diagnostics.converged

    seed = next(filter(passes, range(1, 11)))
    app = open_page("workshop")
    app.query_params.update(lesson="diagnostics", draws="2000", seed=str(seed))
    app.run().radio("guess:diagnostics").set_value(EXPECTED["diagnostics"][0]).run()
    finish_fits(app.button("run-experiment").click().run())
    assert app.info[0].value.startswith("**Estimates, and diagnostics that pass.** You predicted")


def test_an_address_that_lags_behind_does_not_move_a_slider_back(open_page):
    app = open_page("workshop")
    first = dict(app.query_params)
    app.select_slider("curves:b").set_value(2.0).run()
    assert dict(app.query_params) != first
    app.query_params.update(first)
    assert app.select_slider("curves:b").set_value(2.5).run().select_slider("curves:b").value == 2.5


def test_a_damaged_link_says_so(open_page):
    app = open_page("workshop")
    app.query_params["lesson"] = "none"
    assert "names no lesson" in app.run().error[0].value


def test_lesson_one_answers_from_its_curve(open_page):
    app = open_page("workshop")
    app.select_slider("curves:b").set_value(-2.0).run()
    assert "difficulty to -2," in app.radio("guess:curves").label
    app.radio("guess:curves").set_value("It slides to the right").run()
    assert not app.success and app.info[0].value.startswith("**It slides to the left.** You pre")
    app.select_slider("curves:b").set_value(1.0).run()
    assert not app.success and "right.** Your prediction" in app.info[0].value
    assert "does not move" in app.select_slider("curves:b").set_value(0.0).run().info[0].value


def test_a_prediction_changed_after_the_result_is_not_praised_even_after_a_reload(open_page):
    app = open_page("workshop")
    app.radio("guess:curves").set_value("It gets steeper").run()
    app.radio("guess:curves").set_value("It slides to the right").run()
    for shown in (app, open_page("workshop")):
        assert not shown.success and "you predicted: “It gets steeper”" in shown.info[0].value


def test_a_reload_keeps_the_lesson_and_its_answers_until_they_are_cleared(open_page):
    app, answer = open_page("workshop"), list(LESSONS["curves"].check.options)[2]
    app.select_slider("curves:a").set_value(2).run()
    app.radio("guess:curves").set_value("It slides to the right").run()
    app.radio("check:curves").set_value(answer).run().button("next-lesson").click().run()
    app = open_page("workshop")
    assert "Priors" in app.title[0].value
    app.segmented_control("workshop-lesson").set_value("curves").run()
    assert len(app.success) == 2 and app.select_slider("curves:a").value == 2
    app.button("start-again").click().run()
    assert open_page("workshop").radio("guess:curves").value is None
