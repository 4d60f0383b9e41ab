"""A quick normal approximation of what the responses say about each item, by a few EM steps.

It shapes the sampler's coordinates (stan/kernels/place_items.hpp). A poor one costs time, and
cannot change the posterior.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from irt_core.data.responses import MISSING
from irt_core.fitting.abilities import chunks, posterior
from irt_core.fitting.grid import Grid, needed_spacing
from irt_core.fitting.preconditioner import Preconditioner
from irt_core.fitting.result import Draws
from irt_core.models.item_priors import ItemPrior
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import InverseGamma, Vector
from irt_core.models.response import logit
from irt_core.models.stan_data import item_prior_data

_STEPS = 8
_LOGISTIC_VARIANCE = 2.9
# Keeps an item that nobody answered from dividing by zero.
_FLOOR = 1e-6


@dataclass(frozen=True)
class Approximation:
    items: Draws  # the mode, as a single draw
    stan_data: dict[str, Any]
    preconditioner: Preconditioner


def approximate(patterns: Scores, count: Indices, prior: ItemPrior) -> Approximation:
    answered, n_persons, n_items = patterns != MISSING, count.sum(), patterns.shape[1]
    right, takers = (np.einsum("j,jk->k", count, cells) for cells in (patterns == 1, answered))
    # Columns are log a and b throughout.
    mode = np.column_stack([np.zeros(n_items), 1.2 * np.log((takers - right + 1) / (right + 1))])
    stated = item_prior_data(prior)
    mu, tau = np.array(stated["mu_mean"], float), np.array(stated["mu_sd"], float)
    if prior.pooled:
        mu, tau = mode.mean(axis=0), np.array([0.3, 1.5])

    for step in range(_STEPS):
        grid = Grid.spaced(1.3 * needed_spacing(_as_draw(mode), answered), reach=4.5)
        score, information, (mean, sd, reliability) = _expectation(patterns, count, mode, grid)
        covariance = np.linalg.inv(information + np.diag(tau**-2))
        if step == _STEPS - 1:
            break
        mode += np.clip(np.einsum("kij,kj->ki", covariance, score - (mode - mu) / tau**2), -1, 1)
        # EM alone is slow to move the whole scale, so it is reset to the persons' mean and SD.
        weight = n_persons / (n_persons + n_items)
        mode[:, 0] = np.minimum(mode[:, 0] + weight * np.log(sd), 2.5)
        mode[:, 1] = (mode[:, 1] - weight * mean) / sd**weight
        if prior.pooled:
            mu = mode.mean(axis=0)
            tau = np.sqrt(mode.var(axis=0) + np.einsum("kii->i", covariance) / n_items)

    guess, precision, evidence = _evidence(mode, score, information, reliability)
    weights = 1 / (tau**2 + 1 / precision)
    marginals = prior.marginals()
    at_zero = [not isinstance(marginals.get(name), InverseGamma) for name in ("tau_a", "tau_b")]
    noise = np.minimum(precision.mean(axis=0) ** -0.5, 1) * at_zero
    stan_data = {
        "evidence": evidence,
        "mu_guess": (weights * guess).sum(axis=0) / weights.sum(axis=0),
        "mu_variance": np.maximum(1 / weights.sum(axis=0) - tau**2 / n_items, 0) + 1 / n_persons,
        "tau_noise": noise,
    }
    centre, scale = np.zeros(2 * n_items), np.ones(2 * n_items)
    if prior.pooled:
        centre = np.r_[centre, 0, 0, [*map(_tau_coordinate, tau, noise)], 0]
        spread = np.minimum(np.where(at_zero, 2.1, 0.9) / np.sqrt(n_items), 0.7)
        scale = np.r_[scale, 1, 1, spread, (3 + n_items / 3) ** -0.5]
    return Approximation(_as_draw(mode), stan_data, Preconditioner.diagonal(centre, scale))


def _as_draw(mode: Vector) -> Draws:
    return {"a": np.exp(mode[None, :, 0]), "b": mode[None, :, 1]}


def _expectation(
    patterns: Scores, count: Indices, mode: Vector, grid: Grid
) -> tuple[Vector, Vector, tuple[float, float, float]]:
    """Each item's score and complete-data information; the persons' mean, SD and reliability."""
    items, x = _as_draw(mode), grid.points
    right, takers = np.zeros((2, len(mode), len(x)))
    first = second = explained = 0.0
    for rows in chunks(len(patterns), len(x) + len(mode)):
        density = posterior(patterns[rows], items, grid)
        weighted = density * count[rows, None]
        right += (patterns[rows] == 1).T.astype(float) @ weighted
        takers += (patterns[rows] != MISSING).T.astype(float) @ weighted
        share, means = count[rows] / count.sum(), density @ x
        first += share @ means
        second += share @ density @ x**2
        explained += share @ means**2
    z = logit(items, x)[0]
    chance = expit(z)
    slopes = np.stack([z, np.broadcast_to(-items["a"].T, z.shape)], axis=1)
    score = np.einsum("kiq,kq->ki", slopes, right - takers * chance)
    information = np.einsum("kiq,kjq,kq->kij", slopes, slopes, takers * chance * (1 - chance))
    variance = second - first**2
    return score, information, (first, np.sqrt(variance), (explained - first**2) / variance)


def _evidence(
    mode: Vector, score: Vector, information: Vector, reliability: float
) -> tuple[Vector, Vector, Vector]:
    """Each item's unpooled estimate and its precision, and the matrix that the kernel reads."""
    for_b = information[:, 1, 1] + _FLOOR
    along = information[:, 0, 1] / for_b
    # Abilities are not known, which costs the slope about their reliability's worth of precision.
    for_a = (information[:, 0, 0] - along**2 * for_b) * max(reliability, 0.1) + _FLOOR
    log_a = mode[:, 0] + (score[:, 0] - along * score[:, 1]) / for_a
    b = mode[:, 1] + score[:, 1] / for_b
    r = (np.exp(-2 * mode[:, 0]) + 1 / _LOGISTIC_VARIANCE) ** -0.5
    evidence = np.column_stack([log_a, for_a, b, 1 / for_b, r * b, for_b / r**2])
    return np.column_stack([log_a, b]), np.column_stack([for_a, for_b]), evidence


def _tau_coordinate(tau: float, noise: float) -> float:
    """The inverse of scale_from in stan/functions/scale_prior.stan."""
    if noise == 0:
        return float(np.log(tau))
    x = np.linspace(-2, 30, 200)
    u = 0.4 * (x * ndtr(x) + np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi))
    return float(np.interp(np.arcsinh(tau / noise), u, x))
