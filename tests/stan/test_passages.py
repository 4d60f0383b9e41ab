"""stan/testlets.stan's density against a plain double sum and SciPy's priors, with no sampling."""

from dataclasses import replace

import cmdstanpy
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irt_core as irt
from irt_core.engines.engine import program_for
from irt_core.engines.stan.chains import to_json
from irt_core.engines.stan.on_passages import PassagePosterior
from irt_core.models.layout import Layout
from irt_core.models.priors import HalfNormal
from irt_core.toolchain.build import executable
from tests.passage_fits import POINTS, likelihoods
from tests.stan import test_density as density

# Not in the items' order, of unequal lengths, and with one item in none.
MEMBERS = irt.Testlet("x", ["item7", "item1", "item4", "item3", "item8"]), irt.Testlet("y", "*[26]")


class Program(density.Program):
    def __init__(self, responses, model, folder):
        self.posterior, self.folder = PassagePosterior.of(Layout.of(responses, model)), folder
        self.stan = cmdstanpy.CmdStanModel(exe_file=executable(program_for(model)))
        self.data = folder / "data.json"
        self.data.write_text(to_json(self.posterior.stan_data(grid_density=2)))
        self.size = len(self.posterior.preconditioner.centre)

    def log_density(self, z):
        return self.stan.log_prob({"z": z}, self.data, sig_figs=18).iloc[0].to_numpy()

    def agrees(self, expected):
        """With `expected(items, values)` as the log likelihood, and with its own differences."""
        z, direction = np.random.default_rng(1).normal(size=(2, self.size))
        run, (total, *gradient) = self.at([z]), self.log_density(z)
        items = {name: x[0, 0] for name, x in self.posterior.item_draws(run).items()}
        values = {name: x[0, 0] for name, x in run.values.items()}
        assert total - values["log_prior"][0] == pytest.approx(expected(items, values), abs=1e-3)
        below, above = (self.log_density(z + h * direction)[0] for h in (-1e-5, 1e-5))
        assert gradient @ direction == pytest.approx((above - below) / 2e-5, rel=1e-5)


def answers(response="2pl", n_persons=40):
    responses = irt.simulate(n_persons, 8, missing=0.25, response=response)
    scores, categories = responses.scores.copy(), responses.categories
    scores[0, [1, 5]] = scores[1] = -1
    if response in ("gpcm", "graded"):
        sizes = np.array([2, 3, 4, 4, 3, 4, 2, 4])
        scores, categories = np.minimum(scores, sizes - 1), tuple(tuple("abcd"[:n]) for n in sizes)
    return replace(responses, scores=scores, categories=categories, truth=None)


@pytest.mark.parametrize(
    ("name", "bifactor"),
    [("2pl", False), ("4pl", True), ("2pl-probit", True), ("gpcm", False), ("graded", True)],
)
def test_likelihood_is_the_double_sum(name, bifactor, tmp_path):
    responses, model = answers(name), irt.Model(name, testlets=irt.Testlets(MEMBERS, bifactor))

    def expected(items, _):
        each = likelihoods(model, responses, items) @ stats.norm.pdf(POINTS)
        return np.log(each * np.diff(POINTS)[0]).sum()

    Program(responses, model, tmp_path).agrees(expected)


@pytest.mark.parametrize(
    "population", [irt.Groups("g"), irt.Multilevel("~ g")], ids=lambda x: x.kind
)
def test_likelihood_with_groups_dif_and_weights(population, tmp_path):
    responses, second = answers(), np.arange(40) >= 25
    responses.scores[second, 3] = -1
    covariates = pd.DataFrame({"g": np.where(second, "y", "x")})
    responses = replace(responses, covariates=covariates, weights=np.linspace(0.2, 1.8, 40))
    model = irt.Model(population=population, dif=irt.DIF("g"), testlets=irt.Testlets(MEMBERS))
    layout = Layout.of(responses, model)

    def expected(items, x):
        group, total = layout.design.groups.index, 0
        mean = x["group_mean"][group] + layout.design.matrix @ x.get("coefficients", np.zeros(0))
        prior = stats.norm.pdf(POINTS, mean[:, None], x["residual_sd"][group, None])
        for version, cells in enumerate(layout.cells):
            stretch, shift = np.exp(x["dif"][cells]), x["dif"][len(x["dif"]) // 2 + cells]
            own = {name: items[name] * stretch for name in ("a", "specific")}
            each = likelihoods(model, responses, own | {"b": items["b"] + shift}) * prior
            logs = np.log(each.sum(axis=1) * np.diff(POINTS)[0]) * layout.weights
            total += logs[layout.versions == version].sum()
        return total

    Program(responses, model, tmp_path).agrees(expected)


@pytest.mark.parametrize("bifactor", [False, True])
def test_prior_is_scipys_times_the_jacobian(bifactor, tmp_path):
    responses = answers()
    responses = replace(responses, scores=responses.scores[:, :4], items=responses.items[:4])
    testlets = irt.Testlets(irt.Testlet("x", "*[13]"), bifactor, HalfNormal(0.7), HalfNormal(0.3))
    model = irt.Model("unpooled", testlets=testlets)

    def of_passage(a, specific):
        if not bifactor:
            return stats.halfnorm.logpdf(specific[0] / a[0], scale=0.7)
        covariance = 0.7**2 * np.outer(a, a) + 0.3**2 * np.eye(2)
        return stats.multivariate_normal.logpdf(specific, cov=covariance)

    def expected(x):
        items = model.item_prior.a.density(x["a"]) * model.item_prior.d.density(x["d"])
        return np.log(items).sum() + of_passage(x["a"][[0, 2]], x["specific"])

    own = "specific" if bifactor else "testlet_sd"
    density.assert_density(Program(responses, model, tmp_path), expected, ("a", "d", own))

    # What prior sensitivity reweights by is the same density.
    a, specific = np.random.default_rng(1).uniform(0.3, 2, (2, 5, 4))
    draws = {"a": a, "specific": specific, "testlet_sd[x]": specific[:, 0] / a[:, 0]}
    (stated,) = testlets.log_priors(responses.items, draws).values()
    scipys = [of_passage(x[[0, 2]], y[[0, 2]]) for x, y in zip(a, specific, strict=True)]
    assert np.ptp(stated - scipys) < 1e-9
