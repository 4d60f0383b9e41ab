"""Persons' log likelihoods on a grid, at a cost that follows the number of their answers.

A long test needs a fine grid, since its posteriors are narrow. But each item's curve is no less
smooth than on a short test. So the items are summed at a few knots, and a spline carries the sums
to the grid. The few items that are too steep for that are evaluated on the grid itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from irt_core.data.responses import MISSING
from irt_core.models.patterns import Scores
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.posterior.fit import Draws
from irt_core.posterior.grid import Grid
from irt_core.posterior.quadrature import answer_matrix

_KNOTS = (24, 32, 48, 64, 96)
_COARSE = 80  # on so few points, knots save little
# The spline's largest error in an item's log probabilities, under one of its steepest draws.
_TOLERANCE, _STEEP_QUANTILE = 1e-3, 0.99
_CELLS = 200_000  # in one array, which then stays in the processor's cache


@dataclass(frozen=True)
class Likelihood:
    response: ResponseModel
    items: Draws  # (draw, item)
    grid: Grid
    n_knots: int
    smooth: NDArray[np.bool_]  # the items that go by the knots

    @classmethod
    def of(cls, response: ResponseModel, items: Draws, grid: Grid) -> Self:
        """With the number of knots that leaves the fewest probabilities to work out."""
        (n_draws, n_items), n_points = items["a"].shape, len(grid.points)
        best = cls(response, items, grid, 0, np.zeros(n_items, bool))
        if n_points <= _COARSE or n_draws < len(_KNOTS):
            return best
        rank = int(np.ceil(_STEEP_QUANTILE * (n_draws - 1)))
        draw = np.argpartition(abs(items["a"]), rank, axis=0)[rank]
        steep = {name: values[draw, np.arange(n_items)] for name, values in items.items()}
        exact, saved = response.log_probabilities(steep, grid.points), 0
        for size in (size for size in _KNOTS if 1.5 * size < n_points):
            if saved >= n_items * (n_points - size):
                break
            table = response.log_probabilities(steep, _knots(grid, size))
            smooth = abs(table @ spline(size, n_points) - exact).max(axis=(1, 2)) < _TOLERANCE
            if (gain := int(smooth.sum()) * (n_points - size)) > saved:
                best, saved = cls(response, items, grid, size, smooth), gain
        return best

    @property
    def n_draws(self) -> int:
        return len(self.items["a"])

    def by_draws(self, scores: Scores) -> Iterator[tuple[slice, Vector]]:
        """(person, draw, point), a few draws at a time. Everybody must have answered something."""
        used, n_points = (scores != MISSING).any(axis=0), len(self.grid.points)
        first = {name: values[0, :1] for name, values in self.items.items()}
        width = self.response.log_probabilities(first, np.zeros(1)).shape[1]
        parts = [
            (np.flatnonzero(own), points, answer_matrix(scores[:, own], width))
            for own, points in (
                (used & self.smooth, _knots(self.grid, self.n_knots)),
                (used & ~self.smooth, self.grid.points),
            )
            if own.any()
        ]
        table_size = sum(len(own) * width * len(points) for own, points, _ in parts)
        step = max(_CELLS // max(table_size, len(scores) * n_points), 1)
        for start in range(0, self.n_draws, step):
            draws, sums = slice(start, start + step), []
            for own, points, chosen in parts:
                items = {name: values[draws, own] for name, values in self.items.items()}
                tables = np.moveaxis(self.response.log_probabilities(items, points), 0, 2)
                found = (chosen @ tables.reshape(len(own) * width, -1)).reshape(-1, len(points))
                exact = len(points) == n_points
                sums.append(found if exact else found @ spline(self.n_knots, n_points))
            yield draws, sum(sums[1:], sums[0]).reshape(len(scores), -1, n_points)


def _knots(grid: Grid, size: int) -> Vector:
    return np.linspace(grid.points[0], grid.points[-1], size)


@lru_cache(maxsize=32)
def spline(n_knots: int, n_points: int) -> Vector:
    """(knot, point): from values at even knots to those of their quintic spline."""
    from scipy.interpolate import make_interp_spline

    basis = make_interp_spline(np.linspace(0, 1, n_knots), np.eye(n_knots), k=5)
    return np.ascontiguousarray(basis(np.linspace(0, 1, n_points)).T)
