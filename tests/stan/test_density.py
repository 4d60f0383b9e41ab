"""The whole program's density against SciPy's priors and quadrature, with no sampling."""

from dataclasses import replace

import cmdstanpy
import numpy as np
import pytest
from scipy import integrate, stats

from irt_core.fitting.chains import Run, read_draws, to_json
from irt_core.fitting.engines import program_for
from irt_core.fitting.posterior import Posterior
from irt_core.models.item_priors import ConjugateItems, LKJItems, SeparateItems, WishartItems
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.priors import LKJ, SCALE_PRIORS, LogNormal, Normal, PositiveNormal
from irt_core.models.response import RESPONSES, Dichotomous
from irt_core.simulation import simulate
from irt_core.toolchain.build import executable

ONE_DIMENSIONAL = {name: x for name, x in RESPONSES.items() if not name.startswith("m")}
MEANS = Normal(0.2, 0.7), Normal(-0.3, 1.5)


class Program:
    def __init__(self, responses, model, folder):
        self.posterior = Posterior.of(Layout.of(responses, model))
        self.stan, self.folder = (
            cmdstanpy.CmdStanModel(exe_file=executable(program_for(Model()))),
            folder,
        )
        self.data = folder / "data.json"
        self.data.write_text(to_json(self.posterior.stan_data(grid_density=3)))
        self.size = len(self.posterior.preconditioner.centre)

    def at(self, points):
        """Stan's transformed parameters at each point, as the chains of a run."""
        files = self.stan.sample(
            self.data,
            chains=len(points),
            inits=[{"z": z} for z in points],
            fixed_param=True,
            adapt_engaged=False,
            iter_sampling=1,
            sig_figs=18,
            show_progress=False,
            output_dir=self.folder,
        ).csv_files
        return Run(read_draws(files))


def log_prior(prior, a, b, population):
    if not prior.pooled:
        second = (
            prior.b.density(b) if isinstance(prior, SeparateItems) else prior.d.density(-a * b) * a
        )
        return np.log(prior.a.density(a) * second).sum()
    mu_a, mu_b, tau_a, tau_b, rho = population
    sigma = np.array([[1, rho], [rho, 1]]) * np.outer([tau_a, tau_b], [tau_a, tau_b])
    items = stats.multivariate_normal([mu_a, mu_b], sigma).logpdf(np.c_[np.log(a), b]) - np.log(a)
    if isinstance(prior, WishartItems):
        wishart = stats.invwishart(prior.df, np.diag([prior.scale_a, prior.scale_b]))
        spread = wishart.pdf(sigma) * (tau_a * tau_b) ** 2
    else:
        spread = prior.tau_a.density(tau_a) * prior.tau_b.density(tau_b) * prior.rho.density(rho)
    return items.sum() + np.log(spread * prior.mu_a.density(mu_a) * prior.mu_b.density(mu_b))


@pytest.mark.parametrize(
    "prior",
    [
        *(LKJItems(*MEANS, family(0.7), family(1.3), LKJ(3)) for family in SCALE_PRIORS),
        WishartItems(*MEANS, df=5, scale_a=0.4, scale_b=2),
        SeparateItems(LogNormal(0.3, 0.6), Normal(0.5, 1.2)),
        ConjugateItems(PositiveNormal(0.8, 0.5), Normal(0.4, 1.5)),
    ],
    ids=lambda prior: f"{prior.kind} {getattr(prior, 'tau_a', '')}",
)
def test_prior_is_scipys_times_the_jacobian(prior, tmp_path):
    responses = simulate(40, 3)
    responses = replace(responses, scores=responses.scores[:, :2], items=("x", "y"), truth=None)
    program, gaps = Program(responses, Model(prior), tmp_path), []
    for z in np.random.default_rng(1).normal(0, 0.6, (3, program.size)):
        values = program.at(z + 1e-6 * np.eye(program.size + 1, program.size, -1)).values
        a, b, population = (values[name][:, 0] for name in ("a", "b", "population"))
        flat = np.hstack([a, b, population])[:, : program.size]
        jacobian = np.linalg.slogdet((flat[1:] - flat[0]) / 1e-6)[1]
        expected = log_prior(prior, a[0], b[0], population[0]) + jacobian
        gaps.append(values["log_prior"][0, 0, 0] - expected)
    assert np.ptp(gaps) < 1e-4


@pytest.mark.parametrize(
    "response", [*ONE_DIMENSIONAL.values(), Dichotomous(guessing=0.2)], ids=lambda x: x.title
)
def test_likelihood_is_scipys_integral(response, tmp_path):
    responses = simulate(25, 4, missing=0.2, response="gpcm" if response.rated else "2pl")
    if response.rated:  # items of two, three and four categories
        sizes = np.array([2, 3, 4, 4])
        scores = np.minimum(responses.scores, sizes - 1)
        responses = replace(
            responses, scores=scores, categories=tuple(tuple("abcd"[:n]) for n in sizes)
        )
    program = Program(responses, Model(response=response), tmp_path)
    z = np.random.default_rng(1).normal(size=program.size)
    run = program.at([z])
    items = {name: x[0, 0] for name, x in program.posterior.item_draws(run).items()}

    def joint(ability):
        chances = response.probabilities(items, np.array([ability]))[
            np.arange(4), responses.scores, 0
        ]
        return np.where(responses.answered, chances, 1).prod(axis=1) * stats.norm.pdf(ability)

    expected = np.log(integrate.quad_vec(joint, -9, 9)[0]).sum()
    total = program.stan.log_prob({"z": z}, program.data, sig_figs=18)["lp__"].iloc[0]
    assert total - run.values["log_prior"].item() == pytest.approx(expected, abs=1e-4)
