"""A quick approximate posterior of the items, by a few steps of EM.

It shapes the sampler's coordinates. A poor one costs time, and cannot change the posterior.
An item's *values* are log a, b, then its unconstrained extras, with NaN for extras that it lacks.
"""

from dataclasses import dataclass, replace

import numpy as np

from irt_core.data.responses import MISSING
from irt_core.fitting.grid import Grid, chunks, needed_spacing
from irt_core.fitting.quadrature import indicators, normalised
from irt_core.fitting.result import Draws
from irt_core.models.model import Model
from irt_core.models.patterns import Indices, Patterns
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.models.stan_data import item_prior_data

_STEPS = 8
_NUDGE = 1e-5


@dataclass(frozen=True)
class Approximation:
    response: ResponseModel
    values: Vector  # (item, value), near the mode
    # The log likelihood's gradient and complete-data information there, with the extras' prior.
    score: Vector
    information: Vector
    reliability: float
    tau: Vector  # the SDs of log a and b

    @property
    def items(self) -> Draws:
        """As a single draw."""
        return _parameters(self.response, self.values[None])


def approximate(patterns: Patterns, n_categories: Indices, model: Model) -> Approximation:
    response, n_items, n_persons = model.response, len(n_categories), patterns.count.sum()
    values = _starting_values(patterns, n_categories, response)
    stated = item_prior_data(model)
    learnt = np.array(stated["learnt"][:2], bool)
    mu = np.where(learnt, values[:, :2].mean(axis=0), stated["mu_mean"])
    tau = np.where(learnt, [0.3, 1.5], stated["tau_fixed"])
    answered = patterns.scores != MISSING

    for step in range(_STEPS):
        spacing = needed_spacing(response, _parameters(response, values[None]), answered)
        grid = Grid.spaced(1.3 * spacing, reach=4.5)
        here, mean, sd = _expectation(patterns, response, values, grid)
        if step == _STEPS - 1:
            break
        precision = np.r_[tau**-2, np.zeros(values.shape[1] - 2)]
        covariance = np.linalg.inv(here.information + np.diag(precision))
        here.score[:, :2] -= (values[:, :2] - mu) / tau**2
        values = values + np.clip(np.einsum("kij,kj->ki", covariance, here.score), -1, 1)
        # EM alone is slow to move the whole scale, so it is reset to the persons' mean and SD.
        weight = n_persons / (n_persons + n_items)
        values[:, 0] = np.minimum(values[:, 0] + weight * np.log(sd), 2.5)
        values[:, 1] = (values[:, 1] - weight * mean) / sd**weight
        spread = values[:, :2].var(axis=0) + np.einsum("kii->i", covariance)[:2] / n_items
        mu, tau = np.where(learnt, [values[:, :2].mean(axis=0), np.sqrt(spread)], [mu, tau])
    return replace(here, tau=tau)


def _starting_values(patterns: Patterns, n_categories: Indices, response: ResponseModel) -> Vector:
    earned = np.einsum("j,jk->k", patterns.count, np.maximum(patterns.scores, 0))
    possible = np.einsum("j,jk->k", patterns.count, patterns.scores != MISSING) * (n_categories - 1)
    scale = np.sqrt(response.link_variance / 2.9)
    b = 1.2 * np.log((possible - earned + 1) / (earned + 1))
    prior = response.extra_prior
    extras = np.where(response.extra_slots(n_categories), prior.free_mode if prior else 0, np.nan)
    return np.column_stack([np.full(len(b), np.log(scale)), b, extras])


def _parameters(response: ResponseModel, values: Vector) -> Draws:
    prior, extras = response.extra_prior, values[..., 2:]
    extras = prior.constrain(extras) if prior else extras
    return response.parameters(np.exp(values[..., 0]), values[..., 1], extras)


def _expectation(
    patterns: Patterns, response: ResponseModel, values: Vector, grid: Grid
) -> tuple[Approximation, float, float]:
    """The approximation at these values, and the persons' posterior mean and SD."""
    x, size = grid.points, values.shape[1]
    nudged = values + _NUDGE * np.eye(size + 1, size, -1)[:, None]
    tables = response.log_probabilities(_parameters(response, nudged), x)
    table, slopes = tables[0], (tables[1:] - tables[0]) / _NUDGE
    flat = table.reshape(-1, len(x))

    counts, moments = np.zeros(flat.shape), np.zeros(3)
    for rows in chunks(len(patterns.count), sum(flat.shape)):
        chosen, count = indicators(patterns.scores[rows], table.shape[1]), patterns.count[rows]
        mass = normalised(chosen @ flat + grid.log_weight)
        counts += chosen.T @ (mass * count[:, None])
        moments += count @ np.column_stack([mass @ x, mass @ x**2, (mass @ x) ** 2])
    counts = counts.reshape(table.shape)
    score = np.einsum("ikcq,kcq->ki", slopes, counts)
    expected = counts.sum(axis=1, keepdims=True) * np.exp(table)
    information = np.einsum("ikcq,jkcq->kij", slopes * expected, slopes)
    if prior := response.extra_prior:
        pull, precision = prior.free_derivatives(np.nan_to_num(values[:, 2:], nan=prior.free_mode))
        score[:, 2:] += pull
        information[:, range(2, size), range(2, size)] += precision

    mean, square, square_of_means = moments / patterns.count.sum()
    variance = square - mean**2
    reliability = (square_of_means - mean**2) / variance
    here = Approximation(response, values, score, information, reliability, np.ones(2))
    return here, mean, np.sqrt(variance)
