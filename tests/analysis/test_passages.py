"""What follows from a testlet fit, against plain sums and known truth. Nothing is sampled."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irt_core as irt
from benchmarks.testlets import by_mirt, real_test
from irt_core.analysis.items import curves, passages
from irt_core.analysis.items.observed import mean_scores, observed_proportions
from irt_core.analysis.persons.scores import reliability
from irt_core.data.responses import Truth
from irt_core.posterior import passage_information
from irt_core.posterior.predictive import integrator
from tests.passage_fits import POINTS, likelihoods, true_fit


@cache
def known(response="2pl", n_persons=60, n_items=8, n_testlets=2, **settings):
    settings = {"lone_items": 1, "departure": 0.4, "testlet_sd": 1.2, "missing": 0.15} | settings
    responses = irt.simulate(
        n_persons, n_items, response=response, n_testlets=n_testlets, n_categories=3, **settings
    )
    model = irt.Model(f"{response}-unpooled", testlets=irt.Testlets(bifactor=True))
    return true_fit(responses, model)


def large():
    return known("2pl", 1500, 16, 4, lone_items=0, departure=0.0, missing=0.05)


def every_pattern(fit):
    scores = np.array(list(product(*map(range, fit.responses.n_categories))), np.int8)
    persons = tuple(map(str, range(len(scores))))
    return irt.Responses(scores, fit.responses.items, persons, categories=fit.responses.categories)


@pytest.mark.parametrize("response", ["2pl", "3pl", "graded", "gpcm"])
def test_scores_and_likelihoods_are_the_plain_sums(response):
    fit = known(response)
    joint = likelihoods(fit.model, fit.responses, fit.responses.truth.items) * stats.norm.pdf(
        POINTS
    )
    mass = joint / joint.sum(axis=1, keepdims=True)
    mean = mass @ POINTS
    for scores in (fit.persons, irt.score(fit, replace(fit.responses, truth=None))):
        assert scores["mean"].to_numpy() == pytest.approx(mean, abs=2e-3)
        assert scores["sd"].to_numpy() == pytest.approx(
            (mass @ POINTS**2 - mean**2) ** 0.5, abs=2e-3
        )
    expected = np.log(joint.sum(axis=1) * np.diff(POINTS)[0])
    assert integrator(fit).log_likelihood(3)[:, 2] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("response", ["2pl", "graded"])
def test_curves_and_information_are_those_of_all_patterns(response):
    fit = known(response, n_items=6)
    patterns, total = every_pattern(fit), curves.total_information(fit)[4:-4:4]
    at = total["ability"].to_numpy()
    below, here, above = (
        likelihoods(fit.model, patterns, fit.responses.truth.items, at + h)
        for h in (-1e-3, 0, 1e-3)
    )
    fisher = (((above - below) / 2e-3) ** 2 / here).sum(axis=0)
    assert total["median"].to_numpy() == pytest.approx(fisher, rel=0.01)
    curve = curves.item_curves(fit, [fit.responses.items[1]]).set_index("ability")["median"]
    assert curve[at].to_numpy() == pytest.approx(patterns.scores[:, 1] @ here, abs=1e-3)
    expected = curves.expected_score(fit).set_index("ability")["median"]
    assert expected[at].to_numpy() == pytest.approx(patterns.scores.sum(axis=1) @ here, abs=5e-3)


def test_the_raw_score_table_is_that_of_all_patterns():
    fit = known()
    patterns, table = every_pattern(fit), irt.raw_score_table(fit)
    joint = likelihoods(fit.model, patterns, fit.responses.truth.items) * stats.norm.pdf(POINTS)
    mass = (patterns.scores.sum(axis=1) == np.arange(9)[:, None]) @ joint
    mass /= mass.sum(axis=1, keepdims=True)
    assert table["mean"].to_numpy() == pytest.approx(mass @ POINTS, abs=5e-3)
    variance = mass @ POINTS**2 - (mass @ POINTS) ** 2
    assert table["sd"].to_numpy() == pytest.approx(variance**0.5, abs=5e-3)


def test_a_long_passages_sampled_information_is_near_the_full_sum(monkeypatch):
    fit, at = known(n_items=27), np.linspace(-2, 2, 3)
    sampled = passage_information.general_information(fit, at)[0]
    monkeypatch.setattr(passage_information, "_MOST_SUBPATTERNS", 2**13)
    assert sampled == pytest.approx(passage_information.general_information(fit, at)[0], rel=0.03)


def test_scores_are_honest_and_a_one_dimensional_fit_is_not():
    fit = large()
    truth, without = fit.responses.truth.abilities, passages.quick_one_dimensional(fit)

    def covered(x):
        return ((x.persons["hdi_low"] < truth) & (truth < x.persons["hdi_high"])).mean()

    assert 0.93 < covered(fit) < 0.97 and covered(without) < 0.91
    assert reliability(fit) == pytest.approx(
        np.corrcoef(fit.persons["mean"], truth)[0, 1] ** 2, abs=0.05
    )
    gap = round(reliability(without), 2) - round(reliability(fit), 2)
    assert gap > 0.1 and f"overstates it by {gap:.2f}" in passages.reliability_finding(fit, without)
    assert "does not overstate" in passages.reliability_finding(fit, fit)
    assert irt.plausible_values(fit, 2)["pv2"].std() == pytest.approx(1, abs=0.07)


def test_observed_proportions_follow_the_averaged_curve():
    fit = large()
    item = fit.responses.items[int(fit.responses.truth.items["a"].argmax())]
    dots = mean_scores(observed_proportions(fit)).query("item == @item and persons > 100")
    curve = curves.item_curves(fit, [item])
    expected = np.interp(dots["ability"], curve["ability"], curve["median"])
    assert dots["mean_score"].to_numpy() == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("name", ["q3", "odds_ratios"])
def test_dependent_pairs_are_found_offered_and_cleared(name):
    fit = large()
    numbered = replace(fit.responses, items=tuple(f"q{k}" for k in range(16)))
    without = irt.fit(numbered, engine="mml")
    check = without.check(name)
    offered = irt.model_for_pairs(without, check.table)
    assert "A testlet model would allow for that, with 4 passages" in check.verdict
    assert [x.items for x in offered.testlets.members] == [
        numbered.items[k : k + 4] for k in (0, 4, 8, 12)
    ]
    cleared = fit.check(name)
    assert abs(cleared.table["z"]).max() < 4.2 < check.table["z"].max()
    assert irt.model_for_pairs(fit, cleared.table.assign(flagged=False)) is None


def test_a_bifactor_model_is_offered_only_for_pairs_within_passages():
    fit = replace(large(), model=irt.Model("unpooled", testlets=irt.Testlets()))
    pairs = pd.DataFrame({"item": ["P1_1"], "other": "P1_2", "z": 5.0, "flagged": True})
    assert irt.model_for_pairs(fit, pairs).testlets.bifactor
    assert irt.model_for_pairs(fit, pairs.assign(other="P2_5")) is None


def test_noisy_bifactor_slopes_are_not_called_clear_and_a_contrast_is():
    fit = large()
    specific = np.random.default_rng(1).normal(0, 0.8, fit.draws["specific"].shape)
    specific[..., :4] = 1, 1, -1, -1
    draws = fit.draws | {"specific": specific}
    draws |= fit.layout.passages.equivalent_sds(draws)
    verdicts = irt.passage_effects(replace(fit, draws=draws))["dependence"]
    assert list(verdicts) == ["clear", *["cannot tell"] * 3]


def test_a_passages_worth_falls_with_its_sd():
    rows = irt.passage_effects(large())
    assert set(rows["dependence"]) == {"clear"} and rows["worth"].between(2, 3.2).all()
    assert rows["own_share"].to_numpy() == pytest.approx(1.44 / 2.44)
    assert rows["information_share"].sum() == pytest.approx(1)
    rows = irt.passage_effects(known(testlet_sd=0.0, departure=0.0))
    assert rows["worth"].to_numpy() == pytest.approx(rows["items"], rel=0.01)
    headline, slight = passages.dependence_findings(rows)
    assert "Every SD may be near 0" in headline and "slight or absent in 'P1'" in slight
    with pytest.raises(irt.InputError, match="no passages"):
        irt.passage_effects(passages.quick_one_dimensional(large()))


@pytest.mark.parametrize("name", ["icar", "icar-bifactor", "read", "verbal"])
def test_at_mirts_estimates_the_likelihood_and_reliability_are_mirts(name):
    (responses, model), rows = real_test(name), by_mirt(name)
    whole = rows[rows["item"].isna()].set_index("parameter")["estimate"]
    own = rows.pivot(index="item", columns="parameter", values="estimate").loc[[*responses.items]]
    a, found = own["a"].to_numpy(), model.testlets.passages(responses.items)
    b = {f"b{x[1:]}": -own[x].to_numpy() / a for x in own.dropna(axis=1) if x.startswith("d")}
    items = {"a": a, "b": np.mean([*b.values()], axis=0)} | b
    items["specific"] = np.array(own.get("specific", a))
    for sd, members in zip(found.sds, found.members, strict=True):
        items["specific"][members] *= whole.get(sd.name, 1)
    responses = replace(responses, truth=Truth(items, np.zeros(responses.n_persons), {}))
    fit = true_fit(responses, replace(model, item_prior=irt.FixedItems()))
    total = integrator(fit).log_likelihood(1).sum()
    assert total == pytest.approx(whole["log_likelihood"], abs=0.1)
    assert reliability(fit) == pytest.approx(whole["reliability"], abs=0.005)
