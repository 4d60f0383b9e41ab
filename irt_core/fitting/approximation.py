"""A quick approximate posterior, by a few steps of EM.

It shapes the sampler's coordinates. A poor one costs time, and cannot change the posterior.
"""

from dataclasses import dataclass, replace

import numpy as np

from irt_core.data.responses import MISSING
from irt_core.fitting.grid import Extent, Grid, chunks, needed_spacing
from irt_core.fitting.person_start import PersonStart
from irt_core.fitting.quadrature import indicators, normalised
from irt_core.fitting.result import Draws
from irt_core.models.layout import Layout
from irt_core.models.patterns import Indices, Patterns
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.models.stan_data import item_prior_data

# Groups and clusters take longer, since a change has to pass along their links.
_STEPS, _STEPS_WITH_STRUCTURE = 8, 30
_NUDGE = 1e-5


@dataclass(frozen=True)
class Approximation:
    response: ResponseModel
    values: Vector  # (item, value), near the mode; see Response.unconstrained
    # The log likelihood's gradient and complete-data information there, with the extras' prior.
    score: Vector
    information: Vector
    by_version: tuple[Vector, Vector]  # the same two for each DIF group, without the prior
    reliability: float
    persons: PersonStart
    tau: Vector  # the SDs of log a and b

    @property
    def items(self) -> Draws:
        """As a single draw."""
        return self.response.constrained(self.values[None])


def approximate(layout: Layout) -> Approximation:
    model, patterns, reference = layout.model, layout.patterns, layout.design.reference
    response, n_items, n_persons = model.response, layout.responses.n_items, patterns.count.sum()
    values = _starting_values(patterns, layout.responses.n_categories, response)
    known, known_values, _ = layout.known
    persons, answered = PersonStart.of(layout), patterns.scores != MISSING
    stated = item_prior_data(model)
    learnt = np.array([stated["learnt"][0] or response.common_slope, stated["learnt"][1]], bool)
    mu = np.where(learnt, values[:, :2].mean(axis=0), stated["mu_mean"])
    tau = np.where(learnt, [0.3, 1.5], stated["tau_fixed"])

    for steps_left in reversed(range(_STEPS if model.is_plain else _STEPS_WITH_STRUCTURE)):
        values[known] = known_values
        items, prior = response.constrained(values[None]), persons.prior
        spacing = needed_spacing(response, items, answered, prior)
        here = _expectation(layout, values, persons, Grid.spaced(1.3 * spacing, 4.5, extent=prior))
        if not steps_left:
            break
        precision = np.r_[tau**-2, np.zeros(values.shape[1] - 2)]
        covariance = np.linalg.inv(here.information + np.diag(precision))
        here.score[:, :2] -= (values[:, :2] - mu) / tau**2
        values = values + np.clip(np.einsum("kij,kj->ki", covariance, here.score), -1, 1)
        persons = here.persons
        if reference is not None:
            # EM alone is slow to move the whole scale, so it is reset by the reference group's.
            weight = n_persons / (n_persons + n_items)
            origin, unit = weight * persons.mean[reference], persons.sd[reference] ** weight
            values[:, 0], values[:, 1] = values[:, 0] + np.log(unit), (values[:, 1] - origin) / unit
            persons = persons.rescaled(origin, unit)
            persons.mean[reference], persons.sd[reference] = 0, 1
        values[:, 0] = np.minimum(values[:, 0], 2.5)
        spread = values[:, :2].var(axis=0) + np.einsum("kii->i", covariance)[:2] / n_items
        mu, tau = np.where(learnt, [values[:, :2].mean(axis=0), np.sqrt(spread)], [mu, tau])
    settled = replace(here.persons, mean=persons.mean, sd=persons.sd)
    return replace(here, tau=tau, persons=settled)


def _starting_values(patterns: Patterns, n_categories: Indices, response: ResponseModel) -> Vector:
    earned = np.einsum("j,jk->k", patterns.count, np.maximum(patterns.scores, 0))
    possible = np.einsum("j,jk->k", patterns.count, patterns.scores != MISSING) * (n_categories - 1)
    scale = response.link_scale
    b = 1.2 * np.log((possible - earned + 1) / (earned + 1))
    prior = response.extra_prior
    extras = np.where(response.extra_slots(n_categories), prior.free_mode if prior else 0, np.nan)
    return np.column_stack([np.full(len(b), np.log(scale)), b, extras])


def _expectation(layout: Layout, values: Vector, persons: PersonStart, grid: Grid) -> Approximation:
    """The approximation at these values, with the persons one step on."""
    response, patterns, size = layout.model.response, layout.patterns, values.shape[1]
    nudged = values + _NUDGE * np.eye(size + 1, size, -1)[:, None]
    tables = response.log_probabilities(response.constrained(nudged), grid.points)
    table, slopes = tables[0], (tables[1:] - tables[0]) / _NUDGE
    version, prior = layout.versions[patterns.first], persons.prior
    mean, variance = np.zeros((2, len(version)))
    scores, informations = [], []
    for v in range(len(layout.cells)):
        rows = np.flatnonzero(version == v)
        of_rows = Extent(prior.mean[rows], prior.sd[rows])
        counts, mean[rows], variance[rows] = _expected_counts(patterns, rows, table, grid, of_rows)
        expected = counts.sum(axis=1, keepdims=True) * np.exp(table)
        scores.append(np.einsum("ikcq,kcq->ki", slopes, counts))
        informations.append(np.einsum("ikcq,jkcq->kij", slopes * expected, slopes))
    by_version = np.array(scores), np.array(informations)
    score, information = (x.sum(axis=0) for x in by_version)
    if extra := response.extra_prior:
        pull, precision = extra.free_derivatives(np.nan_to_num(values[:, 2:], nan=extra.free_mode))
        score[:, 2:] += pull
        information[:, range(2, size), range(2, size)] += precision

    between = np.cov(mean, fweights=patterns.count, ddof=0)
    reliability = float(between / (between + np.average(variance, weights=patterns.count)))
    persons = persons.updated(mean, np.maximum(variance, grid.spacing**2 / 12))
    return Approximation(
        response, values, score, information, by_version, reliability, persons, np.ones(2)
    )


def _expected_counts(
    patterns: Patterns, rows: Indices, table: Vector, grid: Grid, prior: Extent
) -> tuple[Vector, Vector, Vector]:
    """Persons by item, category and grid point; and each pattern's posterior mean and variance."""
    x, flat = grid.points, table.reshape(-1, len(grid.points))
    counts, moments = np.zeros(flat.shape), np.zeros((len(rows), 2))
    for part in chunks(len(rows), sum(flat.shape)):
        chosen = indicators(patterns.scores[rows[part]], table.shape[1])
        distance = (x - prior.mean[part, None]) / prior.sd[part, None]
        mass = normalised(chosen @ flat - distance**2 / 2)
        counts += chosen.T @ (mass * patterns.count[rows[part], None])
        moments[part] = mass @ np.column_stack([x, x**2])
    return counts.reshape(table.shape), moments[:, 0], moments[:, 1] - moments[:, 0] ** 2
