"""stan/multidimensional.stan's likelihood and gradient, against a dense grid."""

from dataclasses import replace

import cmdstanpy
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

import irt_core as irt
from irt_core.engines.engine import program_for
from irt_core.engines.stan.chains import Chains, to_json
from irt_core.engines.stan.in_dimensions import DimensionPosterior
from irt_core.models.latent.dimensions import slopes
from irt_core.models.layout import Layout
from irt_core.models.priors import LKJ, LogNormal, Normal
from irt_core.posterior.cohorts import cohorts
from irt_core.posterior.fit import thinned
from irt_core.progress import silent
from irt_core.toolchain.build import executable

STEP = 0.25
AXIS = STEP * np.arange(-26, 27)
GRID = np.dstack(np.meshgrid(AXIS, AXIS)).reshape(-1, 2)
# The priors keep abilities where the dense grid is an oracle.
GROUPS = irt.Groups("group", "0", mean=Normal(0, 0.5), sd=LogNormal(-0.5, 0.3))
BY_AGE, WIDE = irt.Multilevel("~ age + group"), LKJ(4)


def data(response, n_items=8, cross_loading=0.25, missing=0.1):
    """Of 81 persons, which leaves the kernel's last lanes empty."""
    made = irt.simulate(
        81, n_items, response=response, cross_loading=cross_loading, missing=missing
    )
    rng, scores = np.random.default_rng(0), made.scores.copy()
    scores[:6, : n_items // 2] = -1
    columns = {"group": np.arange(81) % 2, "age": rng.integers(20, 60, 81)}
    return replace(made, scores=scores, covariates=pd.DataFrame(columns).astype("str"))


def plainly(layout, draws, effects, s):
    """Each person's log likelihood under draw s."""
    responses, response = layout.responses, layout.model.response
    items = {name: x[s] for name, x in draws.items() if x.ndim == 2}
    columns, tables, found = responses.covariates.astype(float), [], []
    for j, scores in enumerate(responses.scores):
        group, mean, sd = int(columns["group"][j]), np.zeros(2), np.ones(2)
        if layout.model.population == GROUPS:
            mean, sd = ([draws[f"{x}[{d}: {group}]"][s] for d in "AB"] for x in ("mean", "sd"))
        elif layout.model.population == BY_AGE:
            for name, x in (columns - columns.mean()).iloc[j].items():
                mean = mean + [x * draws[f"coefficient[{d}: {name}]"][s] for d in "AB"]
        if j < 2:  # one of each group
            logits = slopes(items) @ GRID.T + items["d"][:, None]
            if layout.dif:
                log_a, b = (effects[x][s].reshape(2, -1)[group] for x in ("dif_log_a", "dif_b"))
                logits = np.exp(log_a)[:, None] * (logits - (items["a"] * b)[:, None])
            chances = response.probabilities_at(items, logits).clip(1e-300)
            tables.append(np.log(chances))
        r, answered = draws["correlation[A,B]"][s], np.flatnonzero(scores >= 0)
        prior = stats.multivariate_normal(mean, np.outer(sd, sd) * [[1, r], [r, 1]]).logpdf(GRID)
        found.append(logsumexp(prior + tables[group][answered, scores[answered]].sum(axis=0)))
    return np.array(found) + 2 * np.log(STEP)


@pytest.mark.parametrize(
    ("responses", "parts"),
    [
        (data("m2pl"), {}),
        (data("m3pl"), {"response": "3pl"}),
        (data("m3pl"), {"response": irt.Dichotomous(guessing=0.15), "population": GROUPS}),
        (data("mgraded"), {"response": "graded", "population": GROUPS, "dif": irt.DIF("group")}),
        (data("mgpcm"), {"response": "gpcm", "population": BY_AGE}),
        (data("mgraded", 44, 0, 0.05), {"response": "graded"}),
    ],
)
def test_stan_has_the_marginal_likelihood_and_its_gradient(responses, parts, tmp_path):
    model = irt.Model(dimensions=irt.Dimensions(correlation=WIDE), **parts)
    layout, rng = Layout.of(responses, model), np.random.default_rng(1)
    program = executable(program_for(model))
    posterior, chains = DimensionPosterior.of(layout), Chains(program, rng, 1, silent)
    posterior = posterior.tuned(chains.pilot(to_json(posterior.stan_data()), "", 40, 0.8))
    text = to_json(posterior.stan_data(grid_density=2))  # this is no test of the grid's spacing
    run = chains.pilot(text, "", 30, 0.8)

    draws, effects = posterior.draws(run), posterior.effects(run)
    some = thinned(draws, 5), effects and thinned(effects, 5)
    exact = np.array([plainly(layout, *some, s) for s in range(5)])
    stan = thinned({"x": run.values["lp__"] - run.values["log_prior"]}, 5)["x"].ravel()
    assert np.std(exact.sum(axis=1)) > 0.5
    # The method has an error of its own, above all with cross-loadings. The kernel adds none.
    assert np.sqrt(np.mean((stan - exact.sum(axis=1)) ** 2)) < 0.15
    in_numpy = np.zeros(5)
    for cohort in cohorts(layout, draws, effects, 5):
        own = cohort.log_likelihood(cohort.grid(), responses.scores[cohort.rows], cohort.rows)
        assert own == pytest.approx(exact[:, cohort.rows], abs=0.03)
        in_numpy += own.sum(axis=1)
    assert stan == pytest.approx(in_numpy, abs=0.02)

    (tmp_path / "data.json").write_text(text)
    z, gradient = run.values["z"][0, -1], run.values["gradient"][0, -1]
    compiled = cmdstanpy.CmdStanModel(exe_file=program)
    for step in rng.normal(0, 0.01, (3, len(z))):
        below, above = (
            compiled.log_prob({"z": x}, tmp_path / "data.json", sig_figs=12)["lp__"][0]
            for x in (z - step, z + step)
        )
        assert above - below == pytest.approx(2 * gradient @ step, abs=2e-3)
