"""What a fit says about persons and their answers: the ground that scores and checks stand on."""

from collections.abc import Iterator

from irt_core.posterior.fit import Fit
from irt_core.posterior.in_dimensions import DimensionIntegrator
from irt_core.posterior.integrator import Block, Integrator
from irt_core.posterior.on_grid import GridIntegrator
from irt_core.posterior.on_passages import PassageIntegrator


def integrator(fit: Fit) -> Integrator:
    if fit.model.testlets:
        return PassageIntegrator(fit)
    return DimensionIntegrator(fit) if fit.model.latent.multidimensional else GridIntegrator(fit)


def blocks(fit: Fit, n_draws: int) -> Iterator[Block]:
    return integrator(fit).blocks(n_draws)
