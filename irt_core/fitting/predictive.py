"""What a fit says about persons and their answers, draw by draw: the ground that checks stand on.

Persons come in blocks, so persons × draws is never held whole.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from irt_core.fitting.abilities import fine_grid
from irt_core.fitting.dimension_blocks import DimensionBlock, dimension_blocks
from irt_core.fitting.grid import Grid
from irt_core.fitting.quadrature import indicators, normalised, quantiles
from irt_core.fitting.result import Draws, Fit
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import Vector
from irt_core.models.response import Multidimensional, ResponseModel
from irt_core.models.response.base import linear_predictor

_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True)
class Block:
    """Some persons under some draws. Abilities are (draw, person)."""

    rows: Indices  # in the fit's responses
    scores: Scores
    response: ResponseModel
    items: Draws  # (draw, item)
    grid: Grid
    tables: Vector  # log probabilities, (draw, item, category, point)

    def log_likelihood(self) -> Vector:
        """(draw, person), with ability integrated out."""
        return logsumexp(self._log_joint(), axis=-1)

    def abilities(self, rng: np.random.Generator) -> Vector:
        """Drawn from each person's posterior: continuous, not grid points."""
        mass = normalised(self._log_joint())
        flat = mass.reshape(-1, mass.shape[-1])
        return quantiles(flat, self.grid, rng.random((len(flat), 1))).reshape(mass.shape[:2])

    def new_abilities(self, rng: np.random.Generator) -> Vector:
        """Drawn from the population, for persons who are like these but have answered nothing."""
        return rng.standard_normal((len(self.tables), len(self.rows)))

    def linear_predictor(self, abilities: Vector) -> Vector:
        """(draw, item, person)."""
        return linear_predictor(self.items, abilities[:, None])

    def probabilities(self, abilities: Vector) -> Vector:
        """(draw, item, category, person)."""
        return self.response.probabilities(self.items, abilities[:, None])

    def _log_joint(self) -> Vector:
        flat = self.tables.reshape(len(self.tables), -1, len(self.grid.points))
        return indicators(self.scores, self.tables.shape[2]) @ flat + self.grid.log_weight


def blocks(fit: Fit, n_draws: int) -> Iterator[Block | DimensionBlock]:
    """Every person who answered something, under the same evenly spaced draws."""
    if isinstance(fit.model.response, Multidimensional):
        yield from dimension_blocks(fit, n_draws)
        return
    responses, response, items = fit.responses, fit.model.response, fit.item_draws(n_draws)
    grid = fine_grid(response, items, responses.answered)
    tables = response.log_probabilities(items, grid.points)
    per_person = len(tables) * max(tables[0, ..., 0].size, len(grid.points))
    persons = np.flatnonzero(responses.answered.any(axis=1))
    n_blocks = min(1 + len(persons) * per_person // _BLOCK_CELLS, len(persons))
    for rows in np.array_split(persons, n_blocks):
        yield Block(rows, responses.scores[rows], response, items, grid, tables)
