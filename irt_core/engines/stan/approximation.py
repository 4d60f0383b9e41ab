"""A quick approximate posterior, by a few steps of EM.

It shapes the sampler's coordinates. A poor one costs time, and cannot change the posterior.
"""

from dataclasses import dataclass, replace

import numpy as np

from irt_core.data.responses import MISSING
from irt_core.engines.stan.item_start import FLOOR, ItemStart, starting_values
from irt_core.engines.stan.person_start import PersonStart
from irt_core.models.latent.density import Abilities
from irt_core.models.layout import Layout, on_item_scale
from irt_core.models.model import Model
from irt_core.models.patterns import Indices, Patterns
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Draws
from irt_core.posterior.grid import Grid, chunks, needed_spacing
from irt_core.posterior.quadrature import answer_matrix, normalised

# Groups and clusters take longer, since a change has to pass along their links.
_STEPS, _STEPS_WITH_STRUCTURE = 8, 30
_NUDGE = 1e-5
_STEEPEST = 12.0


@dataclass(frozen=True)
class Approximation:
    model: Model
    # (item, value), near the mode: the two of the model's item scale, then unconstrained extras.
    values: Vector
    takers: Vector  # the mean ability from which each item's second value is reckoned
    # The log likelihood's gradient and complete-data information there, with the extras' prior.
    score: Vector
    information: Vector
    # The same two for each DIF group, by log a and b alone, and without the prior.
    by_version: tuple[Vector, Vector]
    reliability: float
    persons: PersonStart
    population: ItemStart

    @property
    def items(self) -> Draws:
        """As a single draw."""
        return _items(self.model, self.values[None], self.takers)

    def without_extras(self) -> tuple[Vector, Vector]:
        """The score and information of the first two values, with the extras integrated out."""
        score, information = self.score, self.information
        regression = -np.linalg.solve(information[:, 2:, 2:], information[:, 2:, :2])
        return (
            score[:, :2] + np.einsum("kei,ke->ki", regression, score[:, 2:]),
            information[:, :2, :2] + information[:, :2, 2:] @ regression,
        )

    def unpooled(self) -> tuple[Vector, Vector]:
        """(item, 2): what an item's answers alone say of its two values, and how precisely."""
        score, information = self.without_extras()
        second = information[:, 1, 1] + FLOOR
        along = information[:, 0, 1] / second
        first = np.maximum(information[:, 0, 0] - along**2 * second, 0)
        # Abilities are not known, which leaves the slope about their reliability's share of it.
        first = first * max(self.reliability, 0.1) + FLOOR
        steps = np.column_stack([(score[:, 0] - along * score[:, 1]) / first, score[:, 1] / second])
        return self.values[:, :2] + steps, np.column_stack([first, second])


def approximate(layout: Layout) -> Approximation:
    model, response, answered = (
        layout.model,
        layout.model.response,
        layout.patterns.scores != MISSING,
    )
    values, takers = starting_values(layout), np.zeros(layout.responses.n_items)
    known, known_values = layout.known[0], on_item_scale(model, layout.known[1])
    population, persons = ItemStart.of(model, values), PersonStart.of(layout)

    for steps_left in reversed(range(_STEPS if model.is_plain else _STEPS_WITH_STRUCTURE)):
        values[known] = known_values
        if response.shares_extras:
            values[:, 2:] = values[known if len(known) else slice(None), 2:].mean(axis=0)
        items, prior = _items(model, values[None], takers), persons.prior
        spacing = needed_spacing(response, items, answered, prior)
        grid = Grid.spaced(1.3 * spacing, 4.5, extent=prior)
        here = _expectation(layout, values, takers, population, persons, grid)
        if model.item_prior.signed and not response.common_slope:
            population = population.with_outliers(population.loadings(*here.unpooled()))
        if not steps_left:
            break
        precision = np.pad(population.precision, ((0, 0), (0, values.shape[1] - 2)))
        covariance = np.linalg.inv(here.information + precision[..., None] * np.eye(len(values.T)))
        here.score[:, :2] += population.score - population.precision * values[:, :2]
        longest = np.r_[0.5 if model.item_prior.signed else 1, np.ones(values.shape[1] - 1)]
        step = np.einsum("kij,kj->ki", covariance, here.score).clip(-longest, longest)
        values, takers, persons = _rescaled(layout, values + step, takers, here.persons)
        population = population.updated(values[:, :2], np.einsum("kii->ki", covariance)[:, :2])
    settled = replace(here.persons, mean=persons.mean, sd=persons.sd)
    return replace(here, population=population, persons=settled)


def _rescaled(
    layout: Layout, values: Vector, takers: Vector, persons: PersonStart
) -> tuple[Vector, Vector, PersonStart]:
    """The same items, reckoned from the new means of their takers, on the reference's scale."""
    scale, reference = layout.model.item_scale, layout.design.reference
    a, d = scale.items(values[:, 0], values[:, 1])
    b = takers - d / a
    if reference is not None:
        # EM alone is slow to move the whole scale, so it is reset by the reference group's.
        weight = persons.count.sum() / (persons.count.sum() + len(a))
        origin, unit = weight * persons.mean[reference], persons.sd[reference] ** weight
        a, b, persons = a * unit, (b - origin) / unit, persons.rescaled(origin, unit)
        persons.mean[reference], persons.sd[reference] = 0, 1
    by_group, by_design = layout.takers
    takers = by_group @ persons.mean + by_design[:, : len(persons.block)] @ persons.coefficients
    a = a.clip(-_STEEPEST, _STEEPEST)
    return np.column_stack([*scale.values(a, a * (takers - b)), values[:, 2:]]), takers, persons


def _items(model: Model, values: Vector, takers: Vector) -> Draws:
    a, d = model.item_scale.items(values[..., 0], values[..., 1])
    return model.response.parameters(a, takers - d / a, model.response.constrain(values[..., 2:]))


def _expectation(
    layout: Layout,
    values: Vector,
    takers: Vector,
    population: ItemStart,
    persons: PersonStart,
    grid: Grid,
) -> Approximation:
    """The approximation at these values, with the persons one step on."""
    response, patterns, size = layout.model.response, layout.patterns, values.shape[1]
    nudged = values + _NUDGE * np.eye(size + 1, size, -1)[:, None]
    tables = response.log_probabilities(_items(layout.model, nudged, takers), grid.points)
    table, slopes = tables[0], (tables[1:] - tables[0]) / _NUDGE
    version, prior = layout.versions[patterns.first], persons.prior
    mean, variance = np.zeros((2, len(version)))
    scores, informations = [], []
    for v in range(len(layout.cells)):
        rows = np.flatnonzero(version == v)
        of_rows = prior[rows]
        counts, mean[rows], variance[rows] = _expected_counts(patterns, rows, table, grid, of_rows)
        expected = counts.sum(axis=1, keepdims=True) * np.exp(table)
        scores.append(np.einsum("ikcq,kcq->ki", slopes, counts))
        informations.append(np.einsum("ikcq,jkcq->kij", slopes * expected, slopes))
    score, information = np.sum(scores, axis=0), np.sum(informations, axis=0)
    jacobian = layout.model.item_scale.jacobian(values[:, 0], values[:, 1])
    by_version = (
        np.einsum("vki,kij->vkj", np.array(scores)[..., :2], jacobian),
        jacobian.mT @ np.array(informations)[..., :2, :2] @ jacobian,
    )
    if response.shares_extras:  # each item's copy has the evidence of them all
        score[:, 2:], information[:, 2:, 2:] = score[:, 2:].sum(0), information[:, 2:, 2:].sum(0)
    for extra, slots in response.kind_slots():
        own, stated = np.arange(2, size)[slots], extra.prior
        slope, precision = stated.free_derivatives(
            np.nan_to_num(values[:, own], nan=stated.free_mode)
        )
        score[:, own] += slope
        information[:, own, own] += precision

    between = np.cov(mean, aweights=patterns.count, ddof=0)
    reliability = float(between / (between + np.average(variance, weights=patterns.count)))
    persons = persons.updated(mean, np.maximum(variance, grid.spacing**2 / 12))
    return Approximation(
        layout.model,
        values,
        takers,
        score,
        information,
        by_version,
        reliability,
        persons,
        population,
    )


def _expected_counts(
    patterns: Patterns, rows: Indices, table: Vector, grid: Grid, prior: Abilities
) -> tuple[Vector, Vector, Vector]:
    """Persons by item, category and grid point; and each pattern's posterior mean and variance."""
    x, flat = grid.points, table.reshape(-1, len(grid.points))
    counts, moments = np.zeros(flat.shape), np.zeros((len(rows), 2))
    filled = np.count_nonzero(patterns.scores != MISSING) / patterns.scores.size
    for part in chunks(len(rows), int(filled * len(flat)) + len(x)):
        chosen = answer_matrix(patterns.scores[rows[part]], table.shape[1])
        mass = normalised(chosen @ flat + prior[part].log_density(x))
        counts += chosen.T @ (mass * patterns.count[rows[part], None])
        moments[part] = mass @ np.column_stack([x, x**2])
    return counts.reshape(table.shape), moments[:, 0], moments[:, 1] - moments[:, 0] ** 2
