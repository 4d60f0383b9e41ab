"""Turns the items' approximate posterior into the data that shape the sampler's coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtr

from irt_core.fitting.approximation import Approximation
from irt_core.models.model import Model
from irt_core.models.priors import InverseGamma, Vector
from irt_core.models.stan_data import item_prior_data

# Keeps an item that nobody answered from dividing by zero.
_FLOOR = 1e-6


@dataclass(frozen=True)
class Coordinates:
    """Places in the Stan program's vector x: which are free, and where each is expected to lie."""

    stan_data: dict[str, Any]
    free: NDArray[np.bool_]
    centre: Vector
    scale: Vector


def item_coordinates(start: Approximation, model: Model, n_persons: int) -> Coordinates:
    """Places for every log a, every b, their population, and the extras."""
    n_items, common_slope = len(start.values), model.response.common_slope
    extras_data, score, information = _extras_given_items(start)
    guess, precision, evidence = _evidence(start, score, information)
    tau = start.tau * [not common_slope, 1]
    weights = 1 / (tau**2 + 1 / precision)
    marginals = model.item_prior.marginals()
    at_zero = [not isinstance(marginals.get(name), InverseGamma) for name in ("tau_a", "tau_b")]
    noise = np.minimum(precision.mean(axis=0) ** -0.5, 1) * at_zero
    stan_data = extras_data | {
        "evidence": evidence,
        "mu_guess": (weights * guess).sum(axis=0) / weights.sum(axis=0),
        "mu_variance": np.maximum(1 / weights.sum(axis=0) - tau**2 / n_items, 0) + 1 / n_persons,
        "tau_noise": noise,
    }
    learnt = item_prior_data(model)["learnt"]
    free = np.r_[[not common_slope] * n_items, [True] * n_items, learnt].astype(bool)
    free = np.r_[free, np.ones(len(extras_data["extra_offset"]), bool)]
    centre, scale = np.zeros(len(free)), np.ones(len(free))
    taus = slice(2 * n_items + 2, 2 * n_items + 4)
    centre[taus] = [*map(scale_coordinate, start.tau, noise)]
    scale[taus] = np.minimum(np.where(at_zero, 2.1, 0.9) / np.sqrt(n_items), 0.7)
    scale[taus.stop] = (3 + n_items / 3) ** -0.5
    return Coordinates(stan_data, free, centre, scale)


def scale_coordinate(tau: float, noise: float) -> float:
    """The inverse of scale_from in stan/functions/scale_prior.stan."""
    if noise == 0:
        return float(np.log(tau))
    x = np.linspace(-2, 30, 200)
    u = 0.4 * (x * ndtr(x) + np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi))
    return float(np.interp(np.arcsinh(tau / noise), u, x))


def _extras_given_items(start: Approximation) -> tuple[dict[str, Any], Vector, Vector]:
    """The extras' normal approximation given log a and b, and what is then left for those two."""
    values, score, information = start.values, start.score, start.information
    covariance = np.linalg.inv(information[:, 2:, 2:])
    regression = -covariance @ information[:, 2:, :2]
    offset = (
        values[:, 2:, None] + covariance @ score[:, 2:, None] - regression @ values[:, :2, None]
    )

    present = np.isfinite(values[:, 2:])
    item, slot = np.nonzero(present)
    n_items, n_extras = len(values), len(item)
    # An item's extras come first among its slots, so the factor of its own block is a corner.
    row, earlier = np.nonzero(np.arange(present.shape[1]) <= slot[:, None])
    entries = np.linalg.cholesky(covariance)[item[row], slot[row], earlier]
    each = np.arange(n_extras)
    extra_map = sparse.csr_array(
        (
            np.r_[entries, regression[item, slot].T.ravel()],
            (
                np.r_[row, each, each],
                np.r_[row - slot[row] + earlier, n_extras + item, n_extras + n_items + item],
            ),
        ),
        shape=(n_extras, n_extras + 2 * n_items),
    )
    stan_data = {
        "extra_offset": offset[item, slot, 0],
        "extra_map": extra_map.data,
        "extra_map_columns": extra_map.indices + 1,
        "extra_map_starts": extra_map.indptr + 1,
    }
    return (
        stan_data,
        score[:, :2] + np.einsum("kei,ke->ki", regression, score[:, 2:]),
        information[:, :2, :2] + information[:, :2, 2:] @ regression,
    )


def _evidence(
    start: Approximation, score: Vector, information: Vector
) -> tuple[Vector, Vector, Vector]:
    """Each item's unpooled estimate and its precision, and the matrix that place_items reads."""
    for_b = information[:, 1, 1] + _FLOOR
    along = information[:, 0, 1] / for_b
    for_a = np.maximum(information[:, 0, 0] - along**2 * for_b, 0)
    # Abilities are not known, which costs the slope about their reliability's worth of precision.
    for_a = for_a * max(start.reliability, 0.1) + _FLOOR
    log_a = start.values[:, 0] + (score[:, 0] - along * score[:, 1]) / for_a
    b = start.values[:, 1] + score[:, 1] / for_b
    r = (np.exp(-2 * start.values[:, 0]) + 1 / start.response.link_variance) ** -0.5
    evidence = np.column_stack([log_a, for_a, b, 1 / for_b, r * b, for_b / r**2])
    return np.column_stack([log_a, b]), np.column_stack([for_a, for_b]), evidence
