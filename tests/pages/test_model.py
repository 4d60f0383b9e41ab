from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from irt_core.data.examples import load_example
from irt_core.models.editing import editable_priors, marginal_priors, with_number, with_population
from irt_core.models.item_prior.kinds import FixedItems
from irt_core.models.latent import Multilevel, Waves
from irt_core.models.model import Model
from irt_core.models.model_file import model_to_json
from irt_core.models.presets import PRESETS
from irt_core.models.priors import Beta, HalfNormal, LogNormal
from irt_core.models.response import Dichotomous, Graded
from irt_core.simulation import simulate
from irt_core.simulation.populations import SchoolSimulation
from irt_core.store.selection import Selection
from pages.widgets.jobs import queue


def test_without_data_the_priors_are_drawn_and_the_next_step_is_data(open_page):
    app = open_page("model")
    assert len(app.get("plotly_chart")) == 7 and app.radio("preset").value == "pooled"
    assert "Choose data to fit" in [button.label for button in app.button]


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_draws_its_priors(open_page, store, preset):
    app = open_page("model")
    app.radio("preset").set_value(preset).run()
    assert not app.exception
    priors = marginal_priors(PRESETS[preset]) | editable_priors(PRESETS[preset])
    assert len(app.get("plotly_chart")) == 1 + len(priors)
    assert Selection.load(store).model == PRESETS[preset]


def test_an_edit_redraws_renames_and_survives_a_change_of_page(open_page, store):
    app = open_page("model", model=PRESETS["oh2pl"])
    before = [chart.proto.spec for chart in app.get("plotly_chart")]
    app.selectbox("tau_a-family").set_value("half-normal").run()
    app.number_input("tau_a-half-normal-scale").set_value(0.3).run()
    after = [chart.proto.spec for chart in app.get("plotly_chart")]
    assert before[2] != after[2]
    assert before[-1] != after[-1]
    app.switch_page("pages/results.py").run().switch_page("pages/model.py").run()
    assert app.number_input("tau_a-half-normal-scale").value == 0.3
    assert "half-normal(0.3)" in app.latex[0].value
    assert (app.radio("preset").value, app.text_input("model-name").value) == (
        None,
        "oh2pl [tau_a ~ half-normal(0.3)]",
    )
    assert Selection.load(store).model.item_prior.tau_a == HalfNormal(0.3)
    app.radio("preset").set_value("oh2pl").run()
    assert app.selectbox("tau_a-family").value == "half-Cauchy"


def test_the_inverse_wishart_is_editable(open_page, store):
    open_page("model", model=PRESETS["sh2pl"]).number_input("df").set_value(6.0).run()
    assert Selection.load(store).model.item_prior.df == 6


def test_a_loaded_file_cannot_pass_as_a_preset(open_page):
    prior = with_number(PRESETS["nh2pl1"], "b", "sd", 3).item_prior
    app = open_page("model")
    app.file_uploader[0].upload("m.json", model_to_json(Model(prior, "nh2pl1")).encode()).run()
    assert app.number_input("b-Normal-sd").value == 3
    assert app.text_input("model-name").value == "nh2pl1 [b ~ Normal(0, 3)]"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"item,a\n", "not a model file"),
        (model_to_json(PRESETS["oh2pl"]).replace("5.0", "-5.0").encode(), "must be between"),
    ],
)
def test_a_bad_file_is_refused_and_the_model_is_kept(open_page, store, content, cause):
    app = open_page("model", model=PRESETS["nh2pl3"])
    app.file_uploader[0].upload("m.json", content).run()
    assert cause in app.error[0].value
    assert Selection.load(store).model == PRESETS["nh2pl3"]


def test_one_click_fits_the_model(open_page, store):
    app = open_page("model", responses=simulate(40, 5), model=PRESETS["nh2pl2"])
    next(button for button in app.button if button.label == "Fit this model").click().run()
    assert queue().wait(queue().jobs(str(store.folder)), timeout=900)
    assert [saved.name for saved in store.fits()] == ["nh2pl2"]


def test_response_model_and_item_prior_are_chosen_independently(open_page, store):
    app = open_page("model")
    app.selectbox("item-prior").set_value("No pooling").run()
    app.radio("link").set_value("probit").run()
    app.number_input("guessing").set_value(0.9).run()
    assert "between 0 and" in app.error[0].value
    app.number_input("guessing").set_value(0.25).run()
    assert r"0.25 + (1 - 0.25)\,\Phi" in app.latex[0].value
    app.radio("guessing-kind").set_value("estimated").run()
    app.number_input("guessing-Beta-alpha").set_value(3.0).run()
    app.toggle("common_slope").set_value(True).run()
    expected = Model(FixedItems(), response=Dichotomous(True, "probit", Beta(3)))
    assert Selection.load(store).model == expected
    app.selectbox("item-prior").set_value("No pooling, conjugate").run()
    assert "own slope" in app.error[0].value and not app.exception


def test_rated_data_are_offered_only_models_that_fit_them(open_page, store):
    app = open_page("model", responses=simulate(30, 4, response="gpcm"))
    assert app.radio("preset").value == "graded"
    assert "2PL" not in app.selectbox("response").options
    app.number_input("gap-lognormal-sdlog").set_value(0.5).run()
    assert Selection.load(store).model.response == Graded(gap=LogNormal(0.3, 0.5))
    app.file_uploader[0].upload("m.json", model_to_json(PRESETS["3pl"]).encode()).run()
    assert "4 categories" in app.error[0].value
    app.switch_page("pages/fit.py").run()
    assert len(app.checkbox) == 6 and not any("2pl" in box.label for box in app.checkbox)


SCHOOLS = SchoolSimulation(n_items=6, age=0.2, gender=0.2).run()
NESTED = with_population(PRESETS["oh2pl"], Multilevel("~ age + (1 | school)"))


def test_a_widget_whose_part_has_just_gone_changes_nothing(open_page, store):
    app = open_page("model", responses=SCHOOLS, model=NESTED)
    app.multiselect("clusters").set_value([])
    app.number_input("population.tau-half-normal-scale").set_value(2.0).run()
    assert not (app.exception or app.error)
    assert Selection.load(store).model.population.formula == "~ age"
    app.radio("persons").set_value("One group")
    app.text_input("formula").set_value("~ gender")
    app.multiselect("predictors").select("gender").run()
    assert not (app.exception or app.error) and Selection.load(store).model.is_plain


def test_a_refused_formula_stays_until_it_is_mended(open_page, store):
    app = open_page("model", responses=SCHOOLS, model=NESTED)
    app.text_input("formula").set_value("~ age + (1 | scool)").run()
    app.switch_page("pages/fit.py").run().switch_page("pages/model.py").run()
    assert app.text_input("formula").value == "~ age + (1 | scool)"
    assert "scool" in app.error[0].value and Selection.load(store).model == NESTED
    app.text_input("formula").set_value("~ (1 | school)").run()
    assert not app.error and Selection.load(store).model.population.formula == "~ (1 | school)"


def test_an_unfinished_assignment_of_dimensions_survives_a_change_of_page(open_page):
    app = open_page("dimensions", responses=simulate(30, 8))
    app.text_input[0].set_value("verbal")
    app.multiselect[0].set_value(["item1", "item2"]).run()
    app.switch_page("pages/model.py").run().switch_page("pages/dimensions.py").run()
    assert (app.text_input[0].value, app.multiselect[0].value) == ("verbal", ["item1", "item2"])
    assert open_page("dimensions").multiselect[0].value == ["item1", "item2"]


def test_the_order_of_waves_is_asked_for_shown_and_changed(open_page, store):
    def order():
        return [app.selectbox(f"wave-order:{place}").value for place in range(3)]

    columns = {"id": list("abcdefghij") * 3, "month": np.repeat(["Sep", "Jan", "May"], 10)}
    data = replace(simulate(30, 4), covariates=pd.DataFrame(columns, dtype="str"))
    app = open_page("model", responses=data, model=Model(population=Waves("id", "month")))
    assert order() == [None] * 3 and "order" in app.warning[0].value
    app.selectbox("wave-order:0").set_value("Sep").run()
    assert order() == ["Sep", "Jan", "May"] and not app.warning
    app.selectbox("wave-order:2").set_value("Sep").run()
    assert order() == list(Selection.load(store).model.population.order) == ["Jan", "May", "Sep"]


def test_item_features_are_attached_edited_and_removed(open_page, store):
    def formula():
        assert not app.exception
        return (features := Selection.load(store).model.features) and features.formula

    app = open_page("model", responses=load_example("verbal-aggression"), model=PRESETS["pooled"])
    app.button("own-features").click().run()
    assert formula() == "~ mode + situation + behaviour"
    app.multiselect("item-predictors").unselect("situation").run()
    app.multiselect("item-clusters").select("scene").run()
    assert formula() == "~ mode + behaviour + (1 | scene)"
    app.text_input("item-formula").set_value("~ mood").run()
    assert "mood" in app.error[0].value and app.text_input("item-formula").value == "~ mood"
    app.radio("preset").set_value("oh2pl").run()
    assert "Remove them first" in app.error[-1].value and formula()
    app.button("remove-features").click().run()
    app.file_uploader("features-file").upload("f.csv", b"item;x\ns1wantcurse;1").run()
    assert "no row for" in app.error[0].value and not formula()


def test_a_bank_does_not_follow_to_other_data_with_the_same_names(open_page):
    first = simulate(30, 4)
    app = open_page("model", responses=first)
    app.file_uploader("bank-file").upload("old.csv", b"item,a,b\nitem1,1,0\nq9,1,1").run()
    assert app.text_input("model-name").value == "pooled + bank old.csv"
    assert any("The data lack" in text.value and "q9" in text.value for text in app.markdown)
    for responses, name in ((simulate(30, 4, seed=2), "pooled"), (first, "pooled + bank old.csv")):
        assert open_page("model", responses=responses).text_input("model-name").value == name
