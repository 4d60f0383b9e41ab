"""Where a long test's items go together when the ability scale is shifted or stretched.

Persons fix the scale's origin and unit no better for answering more items. So along those two
directions the posterior is wider than elsewhere, by about the root of the test's information. A
pilot cannot find them among thousands of coordinates, but can among the few given here.
"""

import numpy as np
from scipy import linalg

from irt_core.engines.stan.approximation import Approximation
from irt_core.models.layout import Layout
from irt_core.models.priors import Vector

# With fewer items, the pilot does as well without help.
_LONG_TEST = 50
# A coordinate that is widened for an outlier no longer follows the population's mean and SD. Dozens
# of them would hold those back, so a long test widens a steep item's only from this chance on.
LEAST_STEEP = 0.1
_NUDGE = 1e-4
# Of the patterns of who answered what: the most that count, and the least share of the strongest.
_MOST_FORMS, _LEAST_SHARE = 12, 0.1


def is_long_test(layout: Layout) -> bool:
    """A bank's items hold the scale in place, and several dimensions have other directions."""
    model = layout.model
    return layout.responses.n_items >= _LONG_TEST and not (model.bank or model.dimensions)


def scale_moves(start: Approximation, layout: Layout) -> Vector:
    """(item, value, move). Where persons meet different items, parts of the scale move alone."""
    scale, values = start.model.item_scale, start.values[:, :2]
    a, d = scale.items(*values.T)
    moved = np.array([scale.values(a, d + _NUDGE * a), scale.values(a * (1 + _NUDGE), d)]).T
    moves = (moved - values[..., None]) / _NUDGE
    return (moves[..., None] * _forms(layout)[:, None, None]).reshape(len(a), 2, -1)


def for_values(start: Approximation, moves: Vector, free: np.ndarray) -> Vector:
    """Orthonormal columns over every item's first coordinate, then every second one."""
    population, (guess, precision) = start.population, start.unpooled()
    variance = 1 / (population.precision + precision)
    pooled = variance * population.precision
    # A coordinate also makes up for what the population's mean, SD and correlation do to its item.
    apart = np.column_stack([np.ones(len(guess)), start.values[:, :2] - population.mu])
    widened = np.zeros(guess.shape)
    if start.model.item_prior.signed:
        loadings = population.loadings(guess, precision)
        variance[:, 0], widened[:, 0] = loadings.variance, loadings.shapes(LEAST_STEEP)[:, 0] > 0
    columns = [moves, pooled[..., None] * apart[:, None], widened[..., None] * apart[:, None, :2]]
    both = np.concatenate(columns, axis=2) / np.sqrt(variance)[..., None]
    return linalg.block_diag(*map(_orthonormal, np.moveaxis(both, 1, 0) * free.reshape(2, -1, 1)))


def for_extras(by_moves: Vector, free: np.ndarray) -> Vector:
    return _orthonormal(by_moves * free[:, None])


def _forms(layout: Layout) -> Vector:
    """(item, form): the main ways in which the persons' sets of items differ."""
    answered = layout.patterns.scores[:: 1 + len(layout.patterns.count) // 2000] >= 0
    if answered.mean() > 1 - _LEAST_SHARE:
        return np.ones((answered.shape[1], 1))
    takers = np.sqrt(answered.sum(axis=0) + 1e-9)
    scaled, size = answered / takers, len(takers)
    shares, forms = linalg.eigh(scaled.T @ scaled, subset_by_index=(size - _MOST_FORMS, size - 1))
    return forms[:, shares > _LEAST_SHARE * shares[-1]] / np.maximum(takers, 1)[:, None]


def _orthonormal(columns: Vector) -> Vector:
    if not columns.any():
        return columns[:, :0]
    return linalg.orth(columns / (np.linalg.norm(columns, axis=0) + 1e-9), rcond=1e-3)
