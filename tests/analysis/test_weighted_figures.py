"""A whole-number weight must describe the population as that many copies of the person do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import irt_core as irt
from irt_core.analysis.items import classical
from irt_core.analysis.items.observed import mean_scores, observed_proportions
from irt_core.analysis.items.polychoric import polychoric
from irt_core.analysis.persons.scores import reliability


@pytest.fixture(scope="module")
def pair():
    responses = irt.simulate(500, 6, response="graded", n_categories=3, missing=0.03)
    times = np.where(responses.scores.sum(axis=1) < 5, 4, 1)
    times[:10] = 0
    rows = np.repeat(np.arange(500), times)
    weighted = replace(responses, weights=times, truth=None)
    names = tuple(map(str, range(len(rows))))
    return weighted, replace(weighted, scores=responses.scores[rows], persons=names, weights=None)


@pytest.fixture(scope="module")
def fits(pair):
    return [irt.fit(x, "graded", engine="mml") for x in pair]


def test_classical_statistics(pair):
    for statistics, columns in (
        (classical.item_statistics, ["mean_score", "item_rest_correlation"]),
        (classical.category_statistics, ["share", "rest_score"]),
        (lambda x: classical.by_total_score(x).rows, ["score", "proportion_of_maximum"]),
    ):
        np.testing.assert_allclose(*(statistics(x)[columns] for x in pair), rtol=1e-5)
    np.testing.assert_allclose(*(classical.alpha(x).value for x in pair), rtol=1e-3)
    np.testing.assert_allclose(*(polychoric(x.scores, x.person_weights) for x in pair), atol=1e-4)


def test_estimates_reliability_curves_and_checks(fits):
    weighted, copies = fits
    np.testing.assert_allclose(weighted.items["median"], copies.items["median"], atol=2e-3)
    assert (weighted.items["sd"] > copies.items["sd"]).all()
    assert reliability(weighted) == pytest.approx(reliability(copies), abs=1e-3)
    curves = [mean_scores(observed_proportions(x)).round({"ability": 2}) for x in fits]
    both = pd.merge(*curves, on=["item", "ability"])
    assert len(both) > 30
    np.testing.assert_allclose(both["mean_score_x"], both["mean_score_y"], atol=2e-3)
    np.testing.assert_allclose(*(x.check("total_scores").table["observed"][1:] for x in fits), 1e-5)
    ratios = [x.check("odds_ratios").table.sort_values(["item", "other"]) for x in fits]
    # Each splits a rated item at the middle of its own sample.
    assert (
        np.median(abs(np.log(ratios[0]["odds_ratio"].array / ratios[1]["odds_ratio"].array))) < 0.1
    )
    each = [x.loo() for x in fits]
    sizes = weighted.responses.effective_weights.sum(), copies.responses.n_persons
    np.testing.assert_allclose(
        *((x.elpd_loo + x.p_loo) / n for x, n in zip(each, sizes, strict=True)), 1e-4
    )


def test_a_score_is_the_persons_own_even_with_no_weight(fits):
    weighted = fits[0]
    as_new = irt.score(weighted, replace(weighted.responses, weights=None))
    assert weighted.persons["mean"][:10].notna().all()
    np.testing.assert_allclose(weighted.persons["mean"], as_new["mean"], atol=1e-6)


def test_the_options_shares_are_weighted():
    frame = pd.DataFrame({"wgt": [3, 1, 1, 1], "q1": list("ABAC"), "q2": list("BBAC")})
    responses = irt.read_responses(frame, key={"q1": "A", "q2": "B"})
    first = classical.option_frequencies(responses).query("item == 'q1'")
    assert first["count"].tolist() == [2, 1, 1]
    np.testing.assert_allclose(first["share"], [4 / 6, 1 / 6, 1 / 6], rtol=1e-6)
    assert first["mean_score"][0] == pytest.approx(3 / 4)
