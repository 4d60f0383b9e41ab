from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy import optimize, signal, stats

from benchmarks import accuracy, calibration
from irt_core.data.responses import MISSING
from irt_core.engines.fitting import fit
from irt_core.engines.stan.chains import time_left
from irt_core.engines.stan.length import first_draws, more_draws
from irt_core.engines.stan.preconditioner import Preconditioner
from irt_core.engines.verdict import judge
from irt_core.errors import InputError
from irt_core.models.item_prior.kinds import LKJItems
from irt_core.models.model import Model
from irt_core.models.priors import HalfNormal, Normal
from irt_core.posterior.fit import Diagnostics
from irt_core.posterior.grid import Grid
from irt_core.posterior.quadrature import describe, quantiles
from irt_core.posterior.sampling import DEFAULT, STUDY, Sampling
from irt_core.posterior.summaries import summarise
from irt_core.simulation import simulate

QUICK = replace(STUDY, score_persons=True)


def test_the_seed_decides_the_result_and_the_cores_do_not():
    responses = simulate(80, 8)
    one, two, other = (
        fit(responses, seed=seed, cores=cores, sampling=QUICK)
        for seed, cores in ((4, 1), (4, 2), (5, 2))
    )
    pd.testing.assert_frame_equal(one.items, two.items, check_exact=True)
    pd.testing.assert_frame_equal(one.persons, two.persons, check_exact=True)
    assert not one.items.equals(other.items)


@pytest.mark.parametrize("preset", ["oh2pl", "nh2pl1"])
def test_extreme_items_and_persons_give_finite_estimates(preset):
    responses = simulate(100, 20, seed=2)
    scores = responses.scores.copy()
    scores[0], scores[1] = 1, 0
    scores[:, :3] = 1, 0, MISSING
    scores[2] = MISSING
    result = fit(replace(responses, scores=scores), preset)

    assert result.diagnostics.converged
    assert np.isfinite(result.items.drop(columns=["item", "parameter"])).all(axis=None)
    b = result.items.query("parameter == 'b'")["median"].to_numpy()
    assert (b.argmin(), b.argmax()) == (0, 1)
    means = result.persons["mean"]
    assert (means.idxmax(), means.idxmin()) == (0, 1)
    assert list(means.index[means.isna()]) == [2]


def test_shuffling_rows_and_columns_changes_nothing_but_the_order(fitted):
    before, rng = fitted("oh2pl"), np.random.default_rng(1)
    data = before.responses
    rows, columns = rng.permutation(data.n_persons), rng.permutation(data.n_items)
    names = tuple(data.items[k] for k in columns), tuple(data.persons[j] for j in rows)
    after = fit(type(data)(data.scores[rows][:, columns], *names), "oh2pl")

    items = before.items.merge(after.items, on=["item", "parameter"])
    assert (abs(items["median_x"] - items["median_y"]) / items["sd_x"]).max() < 0.12
    assert tuple(after.persons["person"]) == names[1]
    gaps = after.persons["mean"] - before.persons["mean"].to_numpy()[rows]
    assert np.sqrt(np.mean(gaps**2)) < 0.02  # each score has a Monte Carlo error near 0.01


def test_no_row_needs_to_be_complete():
    responses, rng = simulate(600, 60, seed=3), np.random.default_rng(3)
    seen = rng.random((600, 60)).argsort(axis=1) < 12
    result = fit(
        replace(responses, scores=np.where(seen, responses.scores, MISSING)), sampling=QUICK
    )
    b = result.items.query("parameter == 'b'")
    truth = responses.truth.items["b"]
    assert np.mean((b["hdi_low"] < truth) & (truth < b["hdi_high"])) > 0.85
    assert (result.persons["answered"] == 12).all()


def test_a_short_run_samples_on_or_says_why_it_cannot_be_trusted():
    responses, short = (
        simulate(100, 8),
        Sampling(chains=2, draws=100, max_r_hat=1.1, min_ess=250, tail_ess=False),
    )
    stopped = fit(responses, sampling=replace(short, persist=False)).diagnostics
    assert not stopped.converged
    assert "too few independent draws" in stopped.problems[0]

    stages = []
    persisted = fit(responses, sampling=short, progress=lambda stage, _: stages.append(stage))
    assert persisted.diagnostics.converged
    assert persisted.draws["a"].shape[1] == persisted.diagnostics.draws_per_chain > 100
    assert "Sampled on" in persisted.diagnostics.remedies[0]
    assert "Sampling on" in stages


def test_a_default_fit_stops_on_precision_whatever_the_cores():
    responses = simulate(200, 30)
    one, two = (fit(responses, cores=cores) for cores in (1, 2))
    assert one.diagnostics.converged
    assert one.diagnostics.min_ess_bulk >= 1000
    assert one.diagnostics.draws_per_chain < 1000
    assert not one.diagnostics.remedies
    np.testing.assert_array_equal(one.draws["a"], two.draws["a"])


def test_a_stated_length_is_kept_and_a_small_fit_saves_no_draws():
    assert first_draws(Sampling(draws=700), 200, 1000) == 700
    assert first_draws(replace(DEFAULT, draws=60, persist=False), 200, 1000) == 60
    assert first_draws(DEFAULT, 71, 50) == 1000  # 50 persons and 32 items
    assert first_draws(DEFAULT, 29, 100_000) == first_draws(DEFAULT, 150, 50) == 550
    assert first_draws(DEFAULT, 1200, 60) == 800  # the largest of many R-hats is larger


@pytest.mark.parametrize(
    ("sampling", "converged", "ess", "draws", "divergences", "more"),
    [
        (DEFAULT, True, 1001, 550, 0, 0),
        (DEFAULT, True, 500, 550, 0, 750),
        (DEFAULT, False, 2000, 550, 0, 200),  # R-hat alone
        (DEFAULT, True, 500, 1500, 0, 500),
        (DEFAULT, True, 900, 2000, 0, 0),
        (DEFAULT, False, 300, 2000, 0, 2000),
        (DEFAULT, False, 300, 4000, 0, 0),
        (DEFAULT, False, 500, 550, 1, 0),  # needs smaller steps instead
        (Sampling(), True, 500, 1000, 0, 0),
        (Sampling(), False, 300, 1000, 0, 1000),
    ],
)
def test_how_much_further_a_run_goes(sampling, converged, ess, draws, divergences, more):
    so_far = Diagnostics(converged, 1.005 if converged else 1.02, ess, ess, divergences, 4, draws)
    assert more_draws(sampling, so_far) == more


def test_the_time_left_comes_from_the_pilot_and_then_from_the_run():
    assert time_left(41, 0, 0) == ", about 40 seconds left"
    assert time_left(41, 180, 0.5) == ", about 3 minutes left"
    assert time_left(41, 40, 0.99) == time_left(0, 100, 0.1) == ""


def test_a_long_fit_tells_its_time_left(monkeypatch):
    monkeypatch.setattr("irt_core.engines.stan.chains._WORTH_SAYING", 0)
    stages = []
    fit(simulate(80, 8), sampling=QUICK, progress=lambda *told: stages.append(told))
    stage, share = next(told for told in stages if told[0].startswith("Sampling"))
    assert stage.endswith("seconds left")
    assert share == 0


def test_one_divergence_or_a_stuck_chain_fails_a_fit():
    draws = {"a": np.random.default_rng(1).normal(size=(4, 1000, 2))}
    diverging, tables = np.zeros((4, 1000), bool), summarise(draws, ("x", "y"))
    assert judge(tables, diverging, Sampling()).converged
    draws["a"][0, :, 1] = 0.3
    assert not judge(summarise(draws, ("x", "y")), diverging, Sampling()).converged
    diverging[2, 7] = True
    assert "1 of 4,000 draws diverged" in judge(tables, diverging, Sampling()).problems[0]


def test_refusals():
    responses = simulate(30, 4)
    with pytest.raises(InputError, match="two persons with answers"):
        fit(replace(responses, scores=np.full((30, 4), MISSING)))
    with pytest.raises(InputError, match=r"'item1' has 4 categories.*gpcm or graded"):
        fit(simulate(30, 4, response="graded"), "oh2pl")
    with pytest.raises(InputError, match="not a preset"):
        fit(responses, "5pl")


@pytest.mark.parametrize("length", [20, 36, 300])
@pytest.mark.parametrize("memory", [-0.6, 0.3, 0.95, 1])
def test_summaries_are_arvizs_own(memory, length):
    noise = np.random.default_rng(1).gamma(2, size=(3, 4, length)) - 2
    values = signal.lfilter([1], [1, -memory], noise)
    values = values.round(1)  # ties, as rejected proposals make them
    table = summarise({"a": np.moveaxis(values, 0, 2)}, ("x", "y", "z"))[0]
    np.testing.assert_allclose(table["r_hat"], array_stats.rhat(values))
    np.testing.assert_allclose(table["ess_bulk"], array_stats.ess(values, method="bulk"))
    tail = array_stats.ess(values, method="tail", prob=(0.05, 0.95))
    np.testing.assert_allclose(table["ess_tail"], tail)
    ends = np.quantile(values, [0.025, 0.5, 0.975], axis=(1, 2))
    np.testing.assert_allclose(table[["eti_low", "median", "eti_high"]].T, ends, atol=1e-12)


def test_a_skewed_posterior_is_read_off_the_grid():
    grid, shape = Grid.spaced(0.25, 6.5), stats.skewnorm(2, -1, 0.9)
    mass = shape.pdf(grid.points)[None] * grid.spacing
    below = optimize.minimize_scalar(lambda p: np.ptp(shape.ppf([p, p + 0.95])), bounds=(0, 0.05)).x
    expected = [shape.mean(), shape.std(), *shape.ppf([below, below + 0.95])]
    np.testing.assert_allclose(describe(mass, grid)[0], expected, atol=0.02)
    shares = np.array([[0.01, 0.3, 0.9]])
    np.testing.assert_allclose(quantiles(mass, grid, shares), shape.ppf(shares), atol=0.005)


def test_the_preconditioner_whitens_a_ridge():
    rng, size = np.random.default_rng(1), 40
    scale = rng.uniform(0.1, 3, size)
    covariance = (np.eye(size) + 0.8) * np.outer(scale, scale)
    draws = rng.multivariate_normal(np.zeros(size), covariance, 100)
    start = Preconditioner.diagonal(np.zeros(size), np.ones(size))
    data = start.refined(draws, -draws @ np.linalg.inv(covariance)).stan_data()
    stretching = data["directions"] * data["stretch_by"] @ data["directions"].T
    back = np.linalg.inv(data["scale"][:, None] * (np.eye(size) + stretching))
    assert np.linalg.cond(back @ covariance @ back.T) < 6 < 30 < np.linalg.cond(np.eye(size) + 0.8)


def test_doubling_the_grid_moves_nothing_on_a_long_steep_test():
    assert accuracy.doubling(150, 200, 4)["bound"] < 1 / 20


@pytest.mark.parametrize("name", calibration.MODELS)
def test_ranks_are_uniform(name):
    table = pd.DataFrame(calibration.ranks(name, seed) for seed in range(40))
    assert calibration.uniformity(table, bins=4).min() > 0.001


def test_ranks_catch_a_wrong_prior():
    wrong = Model(LKJItems(Normal(0.7, 0.1), Normal(0, 0.5), HalfNormal(0.3), HalfNormal(1)))
    table = pd.DataFrame(calibration.ranks("oh2pl", seed, wrong) for seed in range(10))
    assert calibration.uniformity(table, bins=4)["mu_a"] < 0.001
