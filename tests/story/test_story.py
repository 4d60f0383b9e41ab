from dataclasses import replace

import numpy as np
import pytest

from irt_core.analysis.items import median_items
from irt_core.charts import story as charts
from irt_core.data.examples import load_example
from irt_core.errors import InputError
from irt_core.fitting import sampler
from irt_core.fitting.settings import STUDY
from irt_core.models.presets import PRESETS
from irt_core.simulation import simulate
from irt_core.story import findings
from irt_core.story.pilots import POOLED, SEPARATE, real_story, simulated_story, sizes_for, with_tau
from irt_core.story.shelf import REAL_EXAMPLE, shipped_story
from tests.known_fits import AWKWARD_NAMES

KEYS = ["pilot", "n_persons", "setting", "item", "parameter"]


@pytest.mark.parametrize("name", ["simulated", REAL_EXAMPLE])
def test_a_shipped_story_is_what_its_command_makes_today(name):
    made = simulated_story(1) if name == "simulated" else real_story(load_example(name), 100, 1)
    made = made.rows[made.rows["setting"].isin([SEPARATE, POOLED])]
    both = made.merge(shipped_story(name).rows, on=KEYS, validate="1:1")
    assert len(both) == len(made) and not shipped_story(name).unconverged
    # The draws differ between machines. Other persons would move estimates ten times as far.
    for column in ("estimate", "benchmark"):
        assert (both[f"{column}_x"] - both[f"{column}_y"]).abs().mean() < 0.02


@pytest.mark.parametrize("name", ["simulated", REAL_EXAMPLE])
def test_the_shipped_fits_bear_out_every_headline(name):
    story = shipped_story(name)
    slider, chosen = findings.slider(story), findings.chosen(story)
    pull, error = slider.steps["pull"], slider.steps["error"]
    assert pull.is_monotonic_increasing and pull.iloc[0] == 0 and pull.iloc[-1] > 0.99
    assert error.min() < 0.9 * min(error.iloc[0], error.iloc[-1])
    assert chosen.steps["error"][0] < 1.1 * error.min()
    assert findings.more_people(story).steps["pull"].is_monotonic_decreasing
    unusual, others = findings.price(story).steps.itertuples()
    assert unusual.pooled > unusual.separate and others.pooled < others.separate

    first = slider.items[slider.items["step"] == 0]
    assert (first["estimate"] - first["benchmark"]).abs().mean() == pytest.approx(error[0])
    planned = findings.usual_plan(story)
    decision = findings.decision(story, planned)
    curves, needed = np.log(decision.steps.set_index("n_persons")), decision.items["needed"][0]
    reached = np.interp(np.log(needed), np.log(curves.index), curves[POOLED])
    assert reached == pytest.approx(curves[SEPARATE][planned])
    assert f"{1 - needed / planned:.0%} fewer" in decision.headline


def test_the_slider_holds_the_spread_where_it_is_set():
    fit = sampler.fit(
        simulate(100, 20, tau_a=0.6), with_tau(PRESETS["oh2pl"], 0.11), sampling=STUDY
    )
    assert np.quantile(fit.draws["tau_a"], [0.05, 0.95]) == pytest.approx([0.11, 0.11], rel=0.07)


@pytest.mark.parametrize(("response", "n_items"), [("2pl", 40), ("graded", 16)])
def test_a_pilot_is_judged_by_other_persons_only(monkeypatch, response, n_items):
    # Every pattern is different, so a row of scores names its person.
    responses = simulate(150, n_items, response=response, seed=3)
    assert len(np.unique(responses.scores, axis=0)) == 150
    fits, real = [], sampler.fit

    def watched(*arguments, **options):
        fits.append(
            real(*arguments, **options | {"sampling": replace(STUDY, draws=60, persist=False)})
        )
        return fits[-1]

    monkeypatch.setattr(sampler, "fit", watched)
    story = real_story(replace(responses, items=AWKWARD_NAMES + responses.items[8:]), 50, 1)
    judges, *pilots = ({row.tobytes() for row in fit.responses.scores} for fit in fits)
    assert len(judges) == story.left_out == 100 and not fits[0].model.pooled
    assert {len(pilot) for pilot in pilots} == {25, 50} and judges.isdisjoint(set().union(*pilots))
    benchmark = story.rows.query("parameter == 'a'")["benchmark"][:n_items]
    np.testing.assert_array_equal(benchmark, median_items(fits[0])["a"])
    assert "<b>x" not in str(charts.slider(findings.slider(story), "").to_dict())


def test_the_words_follow_the_numbers_when_pooling_does_not_help():
    story = shipped_story("simulated")
    swapped = story.rows["setting"].replace({SEPARATE: POOLED, POOLED: SEPARATE})
    story = replace(story, rows=story.rows.assign(setting=swapped))
    assert "no clear saving" in findings.decision(story, 100).headline
    flat = story.rows["n_persons"].replace({50: 1600, 1600: 50})
    noisy = replace(story, rows=story.rows.assign(n_persons=flat))
    assert "too few to say" in findings.decision(noisy, 100).headline
    assert "luck did more harm" in findings.price(story).text


def test_too_few_persons_or_too_many_items_are_refused():
    for responses, message in ((simulate(149, 10), "needs 150"), (simulate(200, 101), "up to 100")):
        with pytest.raises(InputError, match=message):
            sizes_for(responses, 50)
