"""Rated items on several dimensions: against plain Stan and mirt, and what a fit gives."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import irt_core as irt
from benchmarks.dimensions import (
    against_reference,
    bfi,
    fit_plainly,
    with_covariates,
    with_reversed,
)
from irt_core import views
from irt_core.analysis.checks.sensitivity import log_priors
from irt_core.analysis.groups import by_dimension, dif
from irt_core.analysis.persons import scales
from irt_core.analysis.persons.plausible import plausible_values
from irt_core.models.priors import LogNormal, Normal
from irt_core.posterior.sampling import STUDY, Sampling
from irt_core.simulation import Simulation
from tests.engines.test_oracle import same_posterior

SCORED = replace(STUDY, score_persons=True)


def test_groups_and_a_reversed_item_match_the_plain_program():
    made = irt.GroupSimulation(sizes=(80, 50), n_items=8, response="mgraded", seed=3)
    responses, model = with_reversed(made.run(), [2]), made.model()
    oracle = partial(fit_plainly, responses, model)
    sampling = Sampling(chains=2, draws=700, persist=False)
    ours, _, plain = same_posterior(responses, model, oracle, sampling, iter_sampling=400)

    abilities = plain["theta"].reshape(-1, 2, responses.n_persons)
    for name, own in zip("AB", abilities.swapaxes(0, 1), strict=True):
        assert np.std(ours.persons[f"mean[{name}]"] - own.mean(axis=0)) < 0.05
        assert np.mean(ours.persons[f"sd[{name}]"] / own.std(axis=0)) == pytest.approx(1, abs=0.03)


def test_covariates_match_the_plain_program():
    responses = with_covariates(Simulation(100, 8, response="mgpcm", n_categories=3, seed=2))
    model = irt.Model("mgpcm", population=irt.Multilevel("~ age + treated"))
    sampling = Sampling(chains=2, draws=700, persist=False)
    oracle = partial(fit_plainly, responses, model)
    ours = same_posterior(responses, model, oracle, sampling, iter_sampling=400)[0]

    rows = by_dimension.coefficients(ours).set_index(["dimension", "predictor"])
    spread = responses.covariates["age"].astype(float).std(ddof=0)
    expected = np.median(ours.draws["coefficient[B: age]"]) * spread
    assert rows.loc[("B", "age"), "per_sd"] == pytest.approx(expected)
    # With covariates, the reporting scale's SD is that of all persons, on each dimension.
    scaled = irt.Scale(0, 1).added_to(ours.persons, ours)
    for suffix in ("", "[A]", "[B]"):
        variance = scaled[f"scaled{suffix}"].var() + np.mean(scaled[f"scaled_sd{suffix}"] ** 2)
        assert variance == pytest.approx(1, abs=0.15)
    assert views.plot(ours, "scale_coefficients").data
    assert "coefficients" not in views.names(ours)


@pytest.mark.parametrize("name", ["five", "groups", "covariates"])
def test_bfi_as_answered_agrees_with_mirt_or_tam(name):
    sampling = replace(STUDY, persist=False)
    result, rows = against_reference(name, sampling)
    assert result.diagnostics.max_r_hat < 1.1
    assert result.diagnostics.integration_error < 0.3
    assert rows["gap"].notna().all()
    assert rows["gap"].abs().max() < 1
    by_chain = np.median(result.draws["a"], axis=1) < 0
    worded_in_reverse = ("A1", "C4", "C5", "E1", "E2", "O2", "O5")
    assert (by_chain == np.isin(result.responses.items, worded_in_reverse)).all()


@pytest.fixture(scope="module")
def with_dif():
    """Men answer N3 a point higher, C3 has three categories, and some persons skip a scale."""
    responses = bfi("CN", 0, 500)
    scores, men = responses.scores.copy(), (responses.covariates["gender"] == "1").to_numpy()
    scores[men, 7] = np.where(scores[men, 7] < 0, -1, np.minimum(scores[men, 7] + 2, 5))
    scores[:, :5] = np.where(scores[:, :5] < 0, -1, scores[:, :5] // 2)
    scores[:3, :5] = -1
    categories = (("low", "middle", "high"),) * 5 + responses.categories[5:]
    model = irt.Model(
        "graded",
        dimensions={"C": "C*", "N": "N*"},
        population=irt.Groups("gender"),
        dif=irt.DIF("gender"),
    )
    return irt.fit(replace(responses, scores=scores, categories=categories), model, sampling=SCORED)


def test_dif_is_found_on_its_item(with_dif):
    rows = dif.dif_items(with_dif).set_index("item")
    assert rows.index[0] == "N3" and rows["probability"]["N3"] > 0.95
    assert rows["b_high"]["N3"] < 0
    assert rows["probability"].notna().all()  # the reversed items are tested too


def test_each_scale_says_which_way_it_runs(with_dif):
    said = scales.directions(with_dif)
    assert said[0] == (
        "A high score on 'C' means high answers to 'C1', 'C2' and 'C3', and low answers to 'C4' "
        "and 'C5'."
    )
    answers = with_dif.responses.to_frame().astype(float)
    total = answers[["C1", "C2", "C3"]].sum(axis=1) - answers[["C4", "C5"]].sum(axis=1)
    assert np.corrcoef(total, with_dif.persons["mean[C]"])[0, 1] > 0.9


def test_reliability_and_information_describe_the_scores(with_dif):
    rows = scales.reliabilities(with_dif).set_index("dimension")
    answers = with_dif.responses.to_frame().filter(like="N").dropna().astype(float)
    alpha = 5 / 4 * (1 - answers.var().sum() / answers.sum(axis=1).var())
    assert rows["reliability_alone"]["N"] == pytest.approx(alpha, abs=0.07)
    assert (rows["reliability"] > rows["reliability_alone"]).all()

    curves, persons = scales.information(with_dif), with_dif.persons[3:]
    for name, own in curves.groupby("dimension"):
        information = np.interp(persons[f"mean[{name}]"], own["ability"], own["median"])
        ratio = persons[f"sd[{name}]"] * np.sqrt(information + 1)
        assert ratio.median() == pytest.approx(1, abs=0.1)
    # Those who skipped a scale are scored from the other alone.
    assert (with_dif.persons["sd[C]"][:3] > 0.8).all()


def test_new_persons_get_their_groups_prior_and_items(with_dif):
    responses = with_dif.responses
    again = irt.score(with_dif, responses)
    pd.testing.assert_frame_equal(again, with_dif.persons, atol=0.005, rtol=0)
    unknown = irt.score(with_dif, replace(responses, covariates=pd.DataFrame()))
    shift = (unknown["mean[N]"] - again["mean[N]"]).groupby(responses.covariates["gender"]).mean()
    assert shift["1"] > 0.1 > 0 > shift["2"]


def test_plausible_values_keep_the_groups_and_the_correlation(with_dif):
    values, found = plausible_values(with_dif, 20), with_dif.population.set_index("parameter")
    men = (values["gender"] == "1").to_numpy()
    one, other = (values.filter(like=f"[{name}]").to_numpy() for name in "CN")
    gap = other[men].mean() - other[~men].mean()
    assert gap == pytest.approx(found["mean"]["mean[N: 1]"], abs=0.08)
    r = np.corrcoef(one[~men].ravel(), other[~men].ravel())[0, 1]
    assert r == pytest.approx(found["mean"]["correlation[C,N]"], abs=0.08)


def test_the_priors_of_every_dimensions_groups_count(with_dif):
    terms, draws = log_priors(with_dif), with_dif.draws
    means, sds = (np.array([draws[f"{x}[{d}: 1]"].ravel() for d in "CN"]) for x in ("mean", "sd"))
    assert np.ptp(terms["the persons' means"] - Normal(0, 2).log_joint(means.T)) < 1e-3
    assert np.ptp(terms["the persons' SDs"] - LogNormal(0, 0.5).log_joint(sds.T)) < 1e-3


def test_a_fit_is_saved_drawn_and_compared(with_dif, tmp_path):
    irt.save_fit(with_dif, tmp_path / "fit")
    opened = irt.load_fit(tmp_path / "fit")
    assert opened.model == with_dif.model
    assert opened.parameters.keys() == opened.draws.keys()
    for name in ("scale_slopes", "scale_information", "scale_groups", "persons", "dif", "contours"):
        assert views.plot(opened, name).data, name
    assert not {"abilities", "group_differences"} & set(views.names(opened))
