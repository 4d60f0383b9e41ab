"""The distribution of a total of points at each ability, by Lord and Wingersky's recursion."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Draws, Fit
from irt_core.posterior.passages import independent_parts


@dataclass(frozen=True, eq=False)
class ItemChances:
    """Of a passage, or of items in none. Given ability, it is independent of a form's others."""

    places: Indices  # in the form
    table: Vector  # (item, category, node, column), where the columns are draws × abilities
    weights: Vector  # of the nodes of the passage's factor

    def only(self, kept: NDArray[np.bool_] | slice) -> "ItemChances":
        return replace(self, places=self.places[kept], table=self.table[kept])

    def totals(self, sizes: Indices, points: Indices | None = None) -> Vector:
        """(total, column). The arguments are as for `by_total`, of the whole form."""
        flat = self.table.reshape(*self.table.shape[:2], np.prod(self.table.shape[2:]))
        found = by_total(flat, sizes[self.places], None if points is None else points[self.places])
        if len(self.weights) == 1:
            return found
        return self.weights.astype(found.dtype) @ found.reshape(len(found), len(self.weights), -1)


def item_chances(fit: Fit, items: Draws, form: Indices, abilities: Vector) -> list[ItemChances]:
    """From (draw, item) values for all of the fit's items. The form's positions must rise."""
    response, passages = fit.model.response, fit.layout.passages
    if passages:
        parts = [
            (np.searchsorted(form, x.positions), np.exp(x.log_probabilities(abilities)), x.weights)
            for x in independent_parts(response, passages, items, form)
        ]
    else:
        table = response.probabilities({x: y[:, form] for x, y in items.items()}, abilities)
        parts = [(np.arange(len(form)), table[..., None, :], np.ones(1))]
    return [
        ItemChances(places, np.moveaxis(table, 0, 3).reshape(*table.shape[1:4], -1), weights)
        for places, table, weights in parts
    ]


def by_total(chances: Vector, sizes: np.ndarray, points: np.ndarray | None = None) -> Vector:
    """(..., total, point), from (..., item, category, point) and each item's categories.

    `points` is what each (item, category) adds to the total, if not 0, 1, 2 and so on.
    """
    totals = np.ones((*chances.shape[:-3], 1, chances.shape[-1]), chances.dtype)
    for item, size in enumerate(sizes):
        steps = None if points is None else points[item, :size]
        totals = _added(totals, chances[..., item, :size, :], steps)
    return totals


def sum_of(totals: list[Vector]) -> Vector:
    """Of independent (total, column) distributions."""
    return reduce(_added, totals)


def _added(totals: Vector, chances: Vector, points: np.ndarray | None = None) -> Vector:
    steps, length = range(chances.shape[-2]) if points is None else points, totals.shape[-2]
    longer = np.zeros((*totals.shape[:-2], length + max(steps), totals.shape[-1]), totals.dtype)
    for category, step in enumerate(steps):
        longer[..., step : step + length, :] += totals * chances[..., category, None, :]
    return longer
