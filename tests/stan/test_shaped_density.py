"""The program's density and gradient with shapes and skewed links, with no sampling."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

import irt_core as irt
from irt_core.engines.stan.chains import to_json
from irt_core.models.latent.density import Abilities
from irt_core.models.priors import Beta, LogNormal, Normal
from irt_core.models.response import RESPONSES
from tests.stan.test_density import Program, assert_density, log_prior

CASES = [
    ("skew-normal", RESPONSES["2pl"]),
    ("skew-t", RESPONSES["graded"]),
    ("flexible", RESPONSES["gpcm"]),
    ("skew-t", irt.SkewNormalLink(guessing=Beta())),
    ("flexible", irt.FourParameter(link="cloglog")),
]


def log_density(program, z):
    row = program.stan.log_prob({"z": z}, program.data, sig_figs=18).iloc[0].to_numpy()
    return row[0], row[1:]


def integrals(program, run):
    """The log likelihood by Simpson's rule, on far more points than the program has."""
    layout = program.posterior.layout
    model, responses = layout.model, layout.responses
    items = {name: x[0, 0] for name, x in program.posterior.item_draws(run).items()}
    values = {name: x[0, 0] for name, x in run.values.items()}
    prior = Abilities(values["group_mean"], values["residual_sd"], model.latent.density(values))

    at, each = np.sinh(np.linspace(-5, 5, 4001)), np.arange(responses.n_items)
    chances = model.response.probabilities(items, at)[each, responses.scores].prod(axis=1)
    heights = np.exp(prior.log_density(at))[layout.design.groups.index]
    return np.log(integrate.simpson(chances * heights, at)).sum()


@pytest.mark.parametrize(("shape", "response"), CASES, ids=lambda x: getattr(x, "kind", x))
def test_likelihood_is_scipys_integral_and_the_gradient_its_slope(shape, response, tmp_path):
    simulator = irt.GroupSimulation(
        sizes=(15, 12), n_items=4, response="gpcm" if response.rated else "2pl"
    )
    model = irt.Model(response=response, population=irt.Groups("group"), abilities=shape)
    program, rng = Program(simulator.run(), model, tmp_path), np.random.default_rng(1)
    z, direction = rng.normal(size=(2, program.size))
    run = program.at([z])
    program.posterior = replace(
        program.posterior, extent=Abilities(np.zeros(()), np.full((), 4.0)), spacing=0.1
    )
    program.data.write_text(to_json(program.posterior.stan_data(grid_density=2)))
    total, gradient = log_density(program, z)
    expected = integrals(program, run)
    assert total - run.values["log_prior"].item() == pytest.approx(expected, abs=2e-4)
    above, below = (log_density(program, z + h * direction)[0] for h in (1e-5, -1e-5))
    assert gradient @ direction == pytest.approx((above - below) / 2e-5, abs=1e-4)


def test_the_priors_of_a_shape(tmp_path):
    prior, shape = irt.SeparateItems(), irt.SkewT(Normal(0.3, 0.4), LogNormal(1, 0.7))

    def expected(x):
        a, (asymmetry, log_tails) = x["a"], x["shape"]
        own = stats.norm.logpdf([asymmetry, log_tails], [0.3, 1], [0.4, 0.7]).sum()
        return log_prior(prior, a, -x["d"] / a, None) - np.log(a).sum() + own

    program = Program(irt.simulate(30, 3), irt.Model(prior, abilities=shape), tmp_path)
    assert_density(program, expected, ("a", "d", "shape"))
