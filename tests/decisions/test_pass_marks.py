from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import binom, norm, skewnorm

import irt_core as irt
from irt_core.data.responses import MISSING
from irt_core.decisions.pass_marks import rules_compared
from irt_core.decisions.standard import Standard
from irt_core.errors import InputError
from tests.decisions.sittings import brute_force, stored
from tests.known_fits import awkward_responses, known_fit, uneven_responses
from tests.long_fits import adaptive, written_fit
from tests.passage_fits import true_fit

SMALL = (2, 50)


def equal_items(n_items, n_persons=50):
    """Known exactly, each with a = 1.2 and b = 0, so that a total is binomial."""
    responses = irt.simulate(n_persons, n_items)
    items = {"a": np.full(n_items, 1.2), "b": np.zeros(n_items)}
    return known_fit(replace(responses, truth=replace(responses.truth, items=items)), sd=0)


def with_passages(n_items=12):
    responses = irt.simulate(100, n_items, n_testlets=3, testlet_sd=1.2)
    fit = true_fit(responses, irt.Model("unpooled", testlets=irt.Testlets()))
    return replace(fit, draws={name: x[:, :5] for name, x in fit.draws.items()})


def binomial_figures(n_items, raw_score, cut, density=norm.pdf):
    def mean_of(function, low=-9, high=9):
        def integrand(x):
            return function(binom.sf(raw_score - 1, n_items, expit(1.2 * x))) * density(x)

        return quad(integrand, low, high, points=[cut] if low < cut < high else None)[0]

    return (
        mean_of(lambda p: 1 - p, high=cut) + mean_of(lambda p: p, low=cut),
        mean_of(lambda p: p**2 + (1 - p) ** 2),
        mean_of(lambda p: p),
    )


@pytest.mark.parametrize(("n_items", "raw_score"), [(6, 4), (20, 13), (120, 80)])
def test_a_raw_score_on_equal_items_has_the_binomial_figures(n_items, raw_score):
    found = irt.cut(equal_items(n_items), raw_score=raw_score)
    ability = np.log((raw_score - 0.5) / (n_items - raw_score + 0.5)) / 1.2
    assert found.cuts["ability"][0] == pytest.approx(ability, abs=1e-5)
    assert found.cuts["raw_score"][0] == raw_score
    figures = found.accuracy, found.consistency, found.pass_rate
    assert figures == pytest.approx(binomial_figures(n_items, raw_score, ability), abs=5e-4)
    assert ((found.persons["result"] == "pass") == (found.persons["raw_score"] >= raw_score)).all()


def test_the_chance_of_passing_is_the_posteriors_and_sets_the_rule():
    found = irt.cut(equal_items(20, 400), 0.7)

    def chance(total):
        def joint(x):
            return binom.pmf(total, 20, expit(1.2 * x)) * norm.pdf(x)

        return quad(joint, 0.7, 9)[0] / quad(joint, -9, 9)[0]

    chances = np.array([chance(total) for total in range(21)])
    np.testing.assert_allclose(
        found.persons["p_pass"], chances[found.persons["raw_score"]], atol=2e-3
    )
    expected = binomial_figures(20, (chances >= 0.5).argmax(), 0.7)
    assert (found.accuracy, found.consistency, found.pass_rate) == pytest.approx(expected, abs=5e-4)


def agrees_with_brute_force(fit, standard, size=40_000, margin=0.012):
    claimed, counted = brute_force(fit, standard, size)
    figures = {name: claimed.judgement.figure(name)["estimate"] for name in counted}
    assert figures == pytest.approx(counted, abs=margin)


@pytest.mark.parametrize("kind", ["3pl", "graded", "bank", "dif", "multilevel", "waves"])
def test_the_figures_of_every_kind_of_fit_are_those_of_brute_force(kind):
    agrees_with_brute_force(stored(kind), Standard(values=(0.4,)))


@pytest.mark.parametrize("rule", ["chance", "wle", "raw"])
def test_several_marks_on_uneven_items_agree_with_brute_force(rule):
    fit = known_fit(uneven_responses(), "graded", sd=0)
    agrees_with_brute_force(fit, Standard(values=(0.8, -0.6), rule=rule))


@pytest.mark.parametrize(("n_items", "missing"), [(14, 0), (24, 0.4), (70, 0)])
def test_longer_tests_and_skipped_items_agree_with_brute_force(n_items, missing):
    fit = written_fit(irt.simulate(1500, n_items, missing=missing, tau_a=0.5), shape=(2, 10))
    claimed, counted = brute_force(fit, Standard(values=(-0.5,)), n_draws=20, size=30_000)
    assert {x: claimed.judgement.figure(x)["estimate"] for x in counted} == pytest.approx(
        counted, abs=0.01
    )


def test_adaptive_tests_are_judged_on_the_items_that_such_persons_meet():
    fit = written_fit(adaptive(4000, 60, 12), shape=SMALL)
    found = irt.cut(replace(fit, persons=irt.score(fit, fit.responses)), 0.5)
    right = (found.persons["result"] == "pass") == (fit.responses.truth.abilities > 0.5)
    assert found.accuracy == pytest.approx(right.mean(), abs=0.02)
    assert found.accuracy < irt.cut(fit, 0.5, items="*").accuracy - 0.02


def test_a_small_sample_widens_the_ranges_and_the_plug_in_flatters_it():
    small, large = (
        irt.cut(written_fit(irt.simulate(size, 12), shape=(2, 100)), 0).judgement.figure("accuracy")
        for size in (40, 4000)
    )
    assert small["high"] - small["low"] > 4 * (large["high"] - large["low"]) > 0
    assert small["plug_in"] - small["estimate"] > 0.002 > abs(large["plug_in"] - large["estimate"])


@pytest.mark.parametrize("rule", ["chance", "wle"])
def test_a_share_passes_that_many(rule):
    found = irt.cut(known_fit(irt.simulate(200, 15)), share=[0.2, 0.7], rule=rule)
    assert list(found.cuts["observed_pass_rate"]) == pytest.approx([0.7, 0.2], abs=0.006)
    assert found.persons["level"].value_counts().sort_index().tolist() == pytest.approx(
        [60, 100, 40], abs=1
    )


def test_a_share_by_raw_score_takes_the_nearest_total():
    fit = equal_items(10, 300)
    totals = fit.responses.scores.sum(axis=1)
    nearest = min(range(1, 11), key=lambda x: abs((totals >= x).mean() - 0.4))
    assert irt.cut(fit, share=0.4, rule="raw").cuts["raw_score"][0] == nearest


def test_a_mark_on_the_reporting_scale_is_the_same_mark():
    fit, scale = stored("multilevel"), irt.Scale(500, 100)
    found = irt.cut(fit, scaled=550, scale=scale)
    unit = fit.population.set_index("parameter")["median"]["total_sd"]
    assert found.cuts[["ability", "scaled"]].iloc[0].tolist() == pytest.approx([unit / 2, 550])
    np.testing.assert_allclose(found.persons["scaled_wle"], 500 + 100 * found.persons["wle"] / unit)


def test_the_same_answers_get_the_same_result_in_any_group_and_any_batch():
    fit = stored("groups")
    persons = irt.cut(fit, 0.2).persons
    by_pattern = persons.groupby([*fit.responses.scores.T])
    assert (by_pattern["p_pass"].nunique() == 1).all()
    assert fit.persons.groupby([*fit.responses.scores.T])["mean"].nunique().max() == 2
    alone = irt.cut(fit, 0.2, answers=fit.responses.to_frame().iloc[[5]].reset_index())
    assert alone.persons["p_pass"][0] == pytest.approx(persons["p_pass"][5], abs=1e-6)


def test_weights_set_the_population():
    fit = stored("groups")
    second = fit.layout.design.groups.index == 1
    weights = np.where(second, 9.0, 1.0)
    weighted = replace(fit, responses=replace(fit.responses, weights=weights / weights.mean()))
    found = irt.cut(weighted, 0.2)
    means, sds = (fit.effects[x].reshape(-1, 2) for x in ("group_mean", "residual_sd"))
    above = norm.sf(0.2, means, sds).mean(axis=0) @ np.bincount(second, weights) / weights.sum()
    assert found.judgement.figure("share_above")["estimate"] == pytest.approx(above, abs=1e-3)
    passed = np.average(found.persons["result"] == "pass", weights=weights)
    assert found.cuts["observed_pass_rate"][0] == pytest.approx(passed)


def test_skewed_abilities_are_not_taken_for_normal():
    fit, shape = equal_items(10), irt.SkewNormal()
    raw = skewnorm(5)
    density = skewnorm(5, -raw.mean() / raw.std(), 1 / raw.std()).pdf
    ones = np.ones((2, 500, 1))
    effects = {"group_mean": 0 * ones, "residual_sd": ones, "shape": raw.stats("s") * ones}
    found = irt.cut(
        replace(fit, model=replace(fit.model, abilities=shape), effects=effects), raw_score=8
    )
    expected = binomial_figures(10, 8, found.cuts["ability"][0], density)
    assert (found.accuracy, found.consistency, found.pass_rate) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("rule", ["chance", "raw"])
def test_passages_agree_with_brute_force(rule):
    agrees_with_brute_force(with_passages(), Standard(values=(0.3,), rule=rule), 20_000)


def test_passages_lower_the_accuracy_also_where_the_total_is_expanded():
    fit = with_passages(64)
    agrees_with_brute_force(fit, Standard(values=(0.3,), rule="raw"), 8_000, 0.02)
    ignoring = known_fit(fit.responses, "unpooled", sd=0)
    assert (
        irt.cut(fit, 0.3, rule="raw").accuracy < irt.cut(ignoring, 0.3, rule="raw").accuracy - 0.04
    )
    with pytest.raises(InputError, match="those in a passage"):
        irt.cut(fit, 0, rule="wle")


def test_the_raw_score_table_allows_for_passages():
    fit = with_passages()
    table, new = irt.raw_score_table(fit), irt.simulate(40_000, 12, n_testlets=3, testlet_sd=1.2)
    by_total = pd.Series(new.truth.abilities).groupby(new.scores.sum(axis=1))
    np.testing.assert_allclose(table[["mean", "sd"]], by_total.agg(["mean", "std"]), atol=0.06)


def test_a_mark_on_one_of_several_scales_rests_on_that_scales_items():
    fit = stored("m2pl")
    found, own = irt.cut(fit, 0.3, dimension="b"), fit.layout.loadings.loads[:, 1]
    a, d = (fit.draws[x].reshape(-1, 8)[:, own, None] for x in ("a2", "d"))
    points = np.arange(-6.69, 7, 0.02)
    right, scores = expit(a * points + d), fit.responses.scores[:, None, own, None]
    mass = np.where(scores, right, 1 - right).prod(axis=2) * norm.pdf(points)
    expected = (mass[..., points > 0.3].sum(axis=2) / mass.sum(axis=2)).mean(axis=1)
    np.testing.assert_allclose(found.persons["p_pass"], expected, atol=0.003)
    assert found.cuts["top_score"][0] == own.sum()
    with pytest.raises(InputError, match="name one of 'A' and 'B'"):
        irt.cut(fit, 0.3)
    with pytest.raises(InputError, match="'A_1'"):
        irt.cut(fit, 0.3, dimension="B", items=["A_1", "B_1"])


def test_maximum_likelihood_has_ranges_and_a_caution():
    found = irt.cut(irt.fit(irt.load_example("lsat7"), engine="mml"), -0.5)
    low, high = found.judgement.figure("accuracy")[["low", "high"]]
    assert low < found.accuracy < high < low + 0.08 and "Maximum likelihood" in found.cautions[0]


def test_missing_answers_leave_a_raw_score_undecided_only_if_they_could_change_it():
    fit = equal_items(6, 5)
    scores = [[1] * 6, [1, 1, 1, 1, -1, -1], [1, 1, 1, 0, -1, -1], [0, 0, 0, 1, -1, -1], [-1] * 6]
    found = irt.cut(
        replace(fit, responses=replace(fit.responses, scores=np.array(scores))), raw_score=4
    )
    assert found.persons["result"].tolist() == ["pass", "pass", "incomplete", "fail", ""]
    assert any("For 1 person, the missing answers" in x for x in found.cautions)


def test_a_reversed_item_is_named_and_hurts_the_raw_score_most():
    responses = irt.simulate(300, 10)
    scores = responses.scores.copy()
    scores[:, :2] = 1 - scores[:, :2]
    fit = irt.fit(replace(responses, scores=scores), engine="mml")
    found = irt.cut(fit, 0)
    accuracy = rules_compared(fit, found.standard).set_index("rule")["accuracy"]
    assert (
        accuracy["raw"] < accuracy["chance"] - 0.04 and "'item1' and 'item2'" in found.cautions[0]
    )


def test_rules_are_compared_on_the_same_persons():
    rows = rules_compared(stored("oh2pl"), Standard()).set_index("rule")["accuracy"]
    assert rows["chance"] == irt.cut(stored("oh2pl"), 0, items="*").accuracy
    assert rows["raw"] == irt.cut(stored("oh2pl"), 0, rule="raw").accuracy
    sparse = known_fit(irt.simulate(30, 6, missing=0.4))
    assert list(rules_compared(sparse, Standard())["rule"]) == ["chance", "wle"]


def test_constant_and_unanswered_items_and_silent_persons():
    fit = known_fit(awkward_responses())
    found = irt.cut(fit, 0)
    assert found.cuts["top_score"][0] == (fit.responses.scores != MISSING).any(axis=0).sum() == 7
    assert pd.isna(found.persons.loc[0, ["p_pass", "wle", "raw_score"]]).all()
    assert found.persons["p_pass"][1:].between(0, 1).all() and 0.5 < found.accuracy < 1
    new = irt.cut(fit, 0, answers=np.ones((1, 8)))
    assert new.persons["answered"][0] == 7 and "do not count" in new.cautions[-1]


def test_a_mark_that_no_score_reaches_says_so():
    found = irt.cut(equal_items(4), 2.5)
    assert found.pass_rate == 0 and "Next to nobody will pass" in found.cautions[-1]
    assert found.accuracy == pytest.approx(norm.cdf(2.5), abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "in one way"),
        ({"ability": 0, "share": 0.5}, "in one way"),
        ({"ability": float("nan")}, "not a number"),
        ({"ability": "high"}, "not a number"),
        ({"ability": [1, 1]}, "are the same"),
        ({"ability": 500}, "Nobody is near an ability of 500"),
        ({"share": 70}, "0.7 for 70%"),
        ({"share": [0.5, 0.501]}, "same pass mark"),
        ({"raw_score": 2.5}, "whole number"),
        ({"raw_score": 6}, "is 1 to 5, not 6"),
        ({"raw_score": 1}, "No ability matches a raw score of 1. Choose 2 to 5"),
        ({"scaled": 500}, "mean and SD"),
        ({"ability": 0, "rule": "eap"}, "The rule must be"),
        ({"ability": 0, "items": "q*"}, "No item is named"),
        ({"ability": 0, "dimension": "A"}, "has one dimension"),
    ],
)
def test_refusals_name_their_cause(settings, message):
    with pytest.raises(InputError, match=message):
        irt.cut(stored("3pl"), **settings)
