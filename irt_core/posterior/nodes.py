"""Sobol points for integrals over several abilities, by importance sampling."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from irt_core.models.latent.density import STANDARD
from irt_core.models.priors import Vector

_BITS = 30
# Proposals are logistic: close to normal, but with heavier tails than any ability's posterior.
_SCALE = 0.7


@dataclass(frozen=True)
class Nodes:
    """The sum of weight × f over a person's nodes is the mean of f under the standard normal."""

    points: Vector  # (person, node, dimension)
    log_weight: Vector


@dataclass(frozen=True)
class Spread:
    """Where each person's posterior lies: its centre, and a square root of its covariance."""

    centre: Vector
    root: Vector


def standard_nodes(n_persons: int, size: int, n_dimensions: int, rng: np.random.Generator) -> Nodes:
    """Every person gets a random shift of their own, so that their errors do not add up."""
    shift = rng.integers(2**_BITS, size=(n_persons, 1, n_dimensions))
    uniform = ((_sobol(n_dimensions, size) ^ shift) + 0.5) / 2**_BITS
    points = _SCALE * logit(uniform)
    each = STANDARD.log_density(points) - np.log(uniform * (1 - uniform) / _SCALE)
    return Nodes(points, each @ np.ones(n_dimensions) - np.log(size))


@cache
def _sobol(n_dimensions: int, size: int) -> NDArray[np.int64]:
    from scipy.stats import qmc

    return (qmc.Sobol(n_dimensions, bits=_BITS, rng=0).random(size) * 2**_BITS).astype(np.int64)
