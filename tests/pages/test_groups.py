"""The Groups page, and what groups, clusters, waves, DIF and a bank change on the others."""

import json
from dataclasses import replace

import pytest

from irt_core.data.reading.read import read_responses
from irt_core.models.latent import Groups, Multilevel, Waves
from irt_core.store.selection import Selection
from pages.widgets.jobs import queue
from tests.pages.test_results import every_view
from tests.structured_fits import SIMULATORS

TABS = {
    "dif": ["Abilities", "DIF", "Design"],
    "schools": ["Effects", "Clusters"],
    "waves": ["Growth", "Abilities", "Covariance", "Design"],
    "bank": ["Abilities", "Item bank"],
}


@pytest.fixture
def launched(monkeypatch):
    jobs = []
    monkeypatch.setattr(queue(), "submit", lambda *more: jobs.extend(more))
    return jobs


@pytest.mark.parametrize("name", TABS)
def test_each_structure_shows_on_every_page_with_names_as_text(open_page, structured, name):
    app = open_page("groups", fits=[structured(name)], model=structured(name).model)
    views = dict(every_view(app, "groups"))
    assert [tab for tab, specs in views.items() if specs] == TABS[name]
    for page, key in (("results", "view"), ("checks", "check")):
        app.switch_page(f"pages/{page}.py").run()
        views |= {f"{page}: {tab}": specs for tab, specs in every_view(app, key)}
    for tab, specs in views.items():
        assert "$b$" not in json.dumps(list(map(json.loads, specs))), tab
    assert not app.switch_page("pages/model.py").run().exception


def test_one_click_fits_the_other_covariance_structures(open_page, structured, launched):
    def covariance_tab(*names):
        app = open_page("groups", fits=[structured(name) for name in names])
        app.session_state["groups"] = "Covariance"
        return app.run()

    covariance_tab("waves").button("fit-lacking").click().run()
    assert [job.title for job in launched] == ["graded + uniform waves", "graded + hankel waves"]
    tables = covariance_tab("uniform", "hankel").dataframe
    assert [len(t.value) for t in tables if "elpd_loo" in t.value] == [3]


def test_a_fit_stays_on_show_while_other_shapes_are_fitted(open_page, store, fitted, launched):
    app = open_page("checks", fits=[fitted("pooled")])
    app.session_state["check"] = "Compare models"
    app.session_state["open:Are abilities normal?"] = True
    app.run().button("fit-lacking").click()
    app.session_state["open:Are abilities normal?"] = True
    app.run()
    assert len(launched) == 3 and Selection.load(store).fit_id == store.fits()[0].id


def test_columns_get_roles_and_a_refusal_blocks_the_fit(open_page, store):
    def model():
        assert not app.exception
        return Selection.load(store).model

    app = open_page("model", responses=SIMULATORS["schools"].run())
    app.radio("persons").set_value(Multilevel.title).run()
    app.multiselect("slopes").select("age").run()
    app.multiselect("clusters").select("class").run()
    assert model().population.formula == "~ age + (1 + age | school) + (1 | school:class)"
    app.text_input("formula").set_value("~ height").run()
    assert "height" in app.error[0].value and "age" in model().population.formula
    app.text_input("formula").set_value("~ urban + school + C(school)").run()
    assert "collinear" in app.warning[0].value
    assert next(b for b in app.button if b.label == "Fit this model").disabled

    app.radio("persons").set_value(Groups.title).run()
    app.selectbox("column:Group").set_value("gender").run()
    app.selectbox("reference").set_value("girl").run()
    app.selectbox("column:Test the items for DIF over").set_value("gender").run()
    app.multiselect("anchors").select("item2").run()
    app.number_input("population.mean-Normal-sd").set_value(3).run()
    app.file_uploader("bank-file").upload("bank.csv", b"item,a,b\nitem1,1,0\nitem2,2,1").run()
    app.radio("bank-fixed").set_value(False).run()
    app.radio("preset").set_value("nh2pl2").run()
    found = model()
    assert found.name.startswith("nh2pl2 + groups by gender [")
    assert (found.population.reference, found.population.mean.sd) == ("girl", 3)
    assert (found.dif.anchors, found.bank.fixed) == (("item2",), False)
    app.button("remove-bank").click().run()
    assert not model().bank


def test_choosing_waves_offers_to_stack_a_wide_file(open_page, store, shared_data):
    app = open_page("model", responses=read_responses(shared_data / "calm-waves.csv"))
    app.radio("persons").set_value(Waves.title).run()
    app.button("stack").click().run()
    selection = Selection.load(store)
    assert selection.model.name == "graded + unstructured waves"
    assert store.data(selection.data_id).n_persons == 510
    assert not (app.exception or app.warning or app.error)


def test_scenarios_and_simulators_set_data_and_model(open_page, store):
    def made():
        assert not (app.exception or app.error)
        selection = Selection.load(store)
        assert store.data(selection.data_id).name.startswith("Simulated")
        return selection.model.name

    app = open_page("data")
    app.button("scenario:school-dif").click().run()
    assert " + multilevel ~ (1 | school) + DIF by school" in made()
    for kind, name in (
        ("Groups", "groups"),
        ("Schools", "multilevel"),
        ("Waves", "unstructured waves"),
    ):
        app.radio("population-kind").set_value(kind).run()
        app.button("simulate-population").click().run()
        assert f" + {name}" in made()


def test_a_fit_of_other_groups_is_not_shown(open_page, structured):
    fit = structured("dif")
    regrouped = replace(
        fit.responses, covariates=fit.responses.covariates.assign(group=["x", "y"] * 250)
    )
    app = open_page("groups", fits=[fit], responses=regrouped)
    assert not app.tabs and app.info
