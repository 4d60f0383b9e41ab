"""Multidimensional fits against a dense grid, their own priors, and mirt."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp
from threadpoolctl import threadpool_limits

from irt_core.analysis.persons import dimensions
from irt_core.data.reading.read import read_responses
from irt_core.engines.fitting import fit
from irt_core.engines.stan.in_dimensions import DimensionPosterior
from irt_core.models.item_prior.kinds import SeparateItems
from irt_core.models.latent.dimensions import Multidimensional
from irt_core.models.latent.loadings import Dimension
from irt_core.models.model import Model
from irt_core.models.presets import PRESETS
from irt_core.models.priors import LKJ, Beta, LogNormal, Normal
from irt_core.posterior.fit import thinned
from irt_core.posterior.grid import Grid
from irt_core.posterior.predictive import blocks
from irt_core.posterior.sampling import STUDY, Sampling
from irt_core.simulation import simulate
from irt_core.study.plan import Plan
from irt_core.study.rows import replicate
from irt_core.version import __version__

STEP = 0.3
AXIS = STEP * np.arange(-17, 18)
GRID = np.dstack(np.meshgrid(AXIS, AXIS)).reshape(-1, 2)


def log_joint(scores, draws, s, guessing=0.0):
    """(person, grid point) for draw s of a model with dimensions A and B, written plainly."""
    slopes = np.nan_to_num([draws["a1"][s], draws["a2"][s]])
    c, r = draws["c"][s] if "c" in draws else guessing, draws["correlation[A,B]"][s]
    chance = (c + (1 - c) * expit(GRID @ slopes + draws["d"][s])).clip(1e-300, 1 - 1e-16)
    prior = stats.multivariate_normal(cov=[[1, r], [r, 1]]).logpdf(GRID) + 2 * np.log(STEP)
    return (scores == 1) @ np.log(chance).T + (scores == 0) @ np.log1p(-chance).T + prior


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def test_without_information_correlations_and_directions_follow_their_priors():
    responses = simulate(8, 12, response="m2pl", n_dimensions=4, cross_loading=0.3)
    flat = SeparateItems(LogNormal(-3, 0.01))
    result = fit(responses, Model(flat, response=Multidimensional(correlation=LKJ(1.5))))

    # Under LKJ(shape) in n dimensions, each correlation is beta(shape - 1 + n / 2) on (-1, 1).
    for name in result.population["parameter"]:
        assert stats.kstest(result.draws[name].ravel(), "beta", (2.5, 2.5, -1, 2)).statistic < 0.04
    first, second = (result.draws[name][..., 2].ravel() for name in ("a1", "a2"))
    assert stats.kstest((first - second) / (first + second), "norm").statistic < 0.04


@pytest.fixture(scope="module")
def small():
    # The dense grid is no oracle for a correlation near 1, so the prior keeps it far from that.
    responses = simulate(
        150, 10, response="m3pl", correlation=-0.1, cross_loading=0.2, missing=0.1, seed=4
    )
    responses.scores[0] = -1
    model = Model(response=Multidimensional(guessing=Beta(), correlation=LKJ(10)))
    return fit(replace(responses), model, sampling=replace(STUDY, score_persons=True))


def test_person_scores_match_a_dense_grid(small):
    draws, persons = thinned(small.draws, 256), small.persons[1:30]
    logs = (log_joint(small.responses.scores[1:30], draws, s) for s in range(256))
    mass = sum(np.exp(x - logsumexp(x, axis=1, keepdims=True)) for x in logs) / 256

    assert small.persons.iloc[0, 2:].isna().all()
    for name, values in zip("AB", GRID.T, strict=True):
        mean, sd, low, high = (
            persons[f"{part}[{name}]"].to_numpy() for part in ("mean", "sd", "hdi_low", "hdi_high")
        )
        assert mean == pytest.approx(mass @ values, abs=0.02)
        assert sd == pytest.approx(np.sqrt(mass @ values**2 - (mass @ values) ** 2), abs=0.02)
        inside = (np.minimum(values - low[:, None], high[:, None] - values) / STEP + 0.5).clip(0, 1)
        assert (mass * inside).sum(axis=1) == pytest.approx(0.95, abs=0.01)
    assert persons["mean"].corr(persons["mean[A]"] + persons["mean[B]"]) > 0.999


def test_blocks_match_a_dense_grid(small):
    (block,), draws = blocks(small, 100), thinned(small.draws, 100)
    logs = np.array([log_joint(block.scores, draws, s) for s in range(100)])
    exact = logsumexp(logs, axis=2)
    error = block.log_likelihood() - exact

    assert block.rows.tolist() == list(range(1, 150))
    assert np.sqrt(np.mean(error.sum(axis=1) ** 2)) < 0.5
    measured = block.cohort.log_likelihood_error(block.cohort.grid())
    assert measured == pytest.approx(error, abs=0.015)
    assert dimensions.likelihood_error(small) < 0.5

    rng, mass = np.random.default_rng(1), np.exp(logs - exact[..., None])
    abilities, mean = block.abilities(rng), mass @ GRID
    z = (abilities - mean) / np.sqrt(mass @ GRID**2 - mean**2)
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=0.025)
    assert np.corrcoef(block.new_abilities(rng).reshape(-1, 2).T)[0, 1] == pytest.approx(
        draws["correlation[A,B]"].mean(), abs=0.03
    )
    logit = draws["a1"][7, 4] * abilities[7, :, 0] + draws["a2"][7, 4] * abilities[7, :, 1]
    c = draws["c"][7, 4]
    chance = c + (1 - c) * expit(logit + draws["d"][7, 4])
    assert block.probabilities(block.linear_predictor(abilities))[7, 4, 1] == pytest.approx(chance)


def test_vectors_and_surfaces_follow_the_formula(small):
    draws = small.item_draws(400)
    c, logit = draws["c"][:, 4], draws["a1"][:, 4] * -3 + draws["a2"][:, 4] * 3 + draws["d"][:, 4]
    surface = dimensions.response_surface(small, "A", "B", "A+B_5")
    assert surface.loc[3, -3] == pytest.approx(np.mean(c + (1 - c) * expit(logit)))

    vectors = dimensions.item_vectors(small, "A", "B").set_index("item")
    assert vectors.loc[["A_1", "B_6"], "angle"].tolist() == [0, 90]
    length = np.hypot(vectors["x1"] - vectors["x0"], vectors["y1"] - vectors["y0"])
    assert length.to_numpy() == pytest.approx(vectors["MDISC"].to_numpy())
    length = np.hypot(draws["a1"], draws["a2"])[:, 4]  # a is negative where the item is reversed
    assert length == pytest.approx(abs(draws["a"][:, 4]), rel=1e-4)


def test_a_study_simulates_and_fits_several_dimensions():
    factors = {"response": "m2pl", "n_persons": 60, "n_items": 9, "n_dimensions": 3}
    data_set = Plan(factors, (PRESETS["m2pl"],)).data_set(0)
    rows = replicate(data_set, replace(STUDY, draws=50, persist=False), __version__).items
    pairs = data_set.responses().truth.population
    assert len(pairs) == 3
    assert set(rows["parameter"].to_pylist()) == {"a", "b", "a1", "a2", "a3", "d", *pairs}
    assert np.isfinite(rows["truth"].to_numpy()).all()


def test_too_few_nodes_are_noticed(monkeypatch):
    monkeypatch.setattr(DimensionPosterior, "_grid", lambda *_: Grid(np.linspace(-1.5, 1.5, 8)))
    responses = simulate(300, 8, response="mgraded", n_categories=3)
    result = fit(responses, "mgraded", sampling=replace(STUDY, draws=40, persist=False))
    assert "could not be integrated out" in " ".join(result.diagnostics.problems)
    assert not result.diagnostics.converged


def test_icar_agrees_with_mirt(shared_data):
    both = (
        Dimension("rest", ("reason_*", "letter_*", "matrix_*")),
        Dimension("rotate", ("rotate_*",)),
    )
    weak = SeparateItems(LogNormal(0, 1), Normal(0, 4))
    model = Model(weak, response=Multidimensional(dimensions=both))
    sampling = Sampling(chains=2, draws=400, max_r_hat=1.02, min_ess=200, score_persons=False)
    result = fit(read_responses(shared_data / "icar.csv"), model, sampling=sampling)

    reference = shared_data / "reference"
    items = result.items.merge(pd.read_csv(reference / "icar.2pl-2d.csv"))
    correlation = result.population.join(
        pd.read_csv(reference / "icar.2pl-2d.population.csv")[["estimate", "se"]]
    )
    rows = pd.concat([items, correlation])
    assert result.diagnostics.converged
    assert len(rows) == 33
    assert (abs(rows["median"] - rows["estimate"]) / rows["se"]).max() < 0.4
    assert (rows["sd"] / rows["se"]).to_numpy() == pytest.approx(1, abs=0.2)
