from dataclasses import replace

import irt_core as irt
from irt_core.store.selection import Selection
from tests.passage_fits import true_fit

DATA = irt.simulate(400, 9, n_testlets=3, testlet_sd=1.5)


def test_passages_are_edited_on_the_model_page(open_page, store):
    def members():
        assert not app.exception
        return {x.name: x.items for x in Selection.load(store).model.testlets.members}

    app = open_page("model", responses=DATA)
    app.radio("testlets").set_value("Bifactor model").run()
    assert list(members()) == ["P1", "P2", "P3"]
    app.button("remove-passage:P2").click().run()
    app.button("add-passage").click().run()
    assert "'Passage 3' has 0" in app.warning[0].value.replace("\\", "")
    app.multiselect("passage-2-items").set_value(["P2_4", "P2_6"]).run()
    app.text_input("passage-2").set_value("whales ").run()
    assert members()["whales"] == ("P2_4", "P2_6") and not app.warning
    app.radio("testlets").set_value("No passages").run()
    assert Selection.load(store).model == irt.Model()


def test_results_show_what_passages_add(open_page):
    app = open_page(
        "results", fits=[true_fit(DATA, irt.Model("unpooled", testlets=irt.Testlets()))]
    )
    app.session_state["view"] = "Passages"
    text = " ".join(x.value for x in app.run().markdown).replace("\\", "")
    assert "In 3 of 3 passages" in text and "overstates it by" in text


def test_the_check_of_pairs_offers_the_model(open_page, store, monkeypatch):
    launched = []
    monkeypatch.setattr("pages.widgets.state.launch", lambda models, **_: launched.extend(models))
    app = open_page("checks", fits=[irt.fit(replace(DATA, truth=None), engine="mml")])
    app.session_state["check"] = "Odds ratios"
    app.run().button("fit-lacking").click().run()
    assert [x.name for x in launched[0].testlets.members] == ["P1", "P2", "P3"]
