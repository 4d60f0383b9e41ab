import json
from dataclasses import replace

import pandas as pd

from irt_core.analysis.checks import replicates
from irt_core.simulation import simulate
from pages.widgets.display import plain
from tests.known_fits import awkward_responses, known_fit
from tests.pages.test_results import every_view


def verdicts(app):
    return [box.value for tab in app.tabs for box in (*tab.success, *tab.warning, *tab.info)]


def test_every_tab_has_one_verdict_and_charts_in_which_names_stay_text(open_page):
    responses = awkward_responses()
    fits = [known_fit(responses, "nh2pl1", converged=False), known_fit(responses)]
    app = open_page("checks", fits=fits)
    assert len(app.tabs) == 11
    for name, specs in every_view(app, "check"):
        assert len(verdicts(app)) == 1, name
        assert specs, name
        for spec in specs:
            assert "![x](y)" not in verdicts(app)[0]
            assert "$a$" not in json.dumps(json.loads(spec))
            assert json.loads(spec)["layout"]["yaxis"]["title"]["text"], name
        if name == "Compare models":
            assert "nh2pl1 did not converge" in verdicts(app)[0]


def test_one_group_can_be_checked_and_results_are_kept(open_page, monkeypatch):
    responses = simulate(200, 8)
    scores = responses.scores.copy()
    scores[100:, 0] ^= 1
    covariates = pd.DataFrame({"form": ["A"] * 100 + ["B"] * 99 + ["C"]})
    responses = replace(responses, scores=scores, covariates=covariates)
    app = open_page("checks", fits=[known_fit(responses)])

    def choose(level, tab="Items by score"):
        app.session_state["check"] = tab
        app.selectbox[1].set_value(f"form: {level}").run()
        assert not app.exception
        return verdicts(app)[0]

    assert app.selectbox[1].label == "Check one group"
    assert plain("total score: item1.") in choose("B")
    assert "none departs from its fitted curve" in choose("A")
    choose("C")
    of_one_person = {name: len(app.success) for name, _ in every_view(app, "check")}
    del of_one_person["Prior sensitivity"]  # it is of the whole fit
    del of_one_person["How many dimensions?"]  # and this of all the data
    assert len(of_one_person) == 9 and not any(of_one_person.values())
    app.session_state["check"] = "Items by score"
    app.run()
    monkeypatch.delattr(replicates, "blocks")
    assert "item1" in choose("B")
