"""Abilities given the items' draws. Persons go in chunks, so persons × draws is never held."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import log_expit, ndtr, ndtri

from irt_core.data.responses import Responses
from irt_core.fitting.grid import Grid, narrowest_sd
from irt_core.fitting.result import HDI_PROBABILITY, Draws, thinned
from irt_core.models.patterns import Scores, distinct_rows
from irt_core.models.priors import Vector
from irt_core.models.response import logit

_CHUNK_CELLS = 200_000
# The items' uncertainty falls with the square root of the number who answered them. Draws times
# that number is held here, which keeps a score's Monte Carlo error near 0.01.
_DRAWS_TIMES_TAKERS = 30_000


def chunks(n_rows: int, row_size: int) -> Iterator[slice]:
    step = max(_CHUNK_CELLS // row_size, 200)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def posterior(scores: Scores, items: Draws, grid: Grid) -> Vector:
    """Each person's posterior mass at the grid points, averaged over (draw, item) values."""
    return _average(scores, _tables(items, grid), grid)


def score_persons(responses: Responses, draws: Draws) -> pd.DataFrame:
    """From (chain, draw, item) arrays."""
    takers = max(np.median(responses.answered.sum(axis=0)), 1)
    items = thinned(draws, int(np.clip(_DRAWS_TIMES_TAKERS / takers, 10, 500)))
    grid = _fine_grid(items, responses.answered)
    tables = _tables(items, grid)
    first, which, _ = distinct_rows(responses.scores)
    estimates = np.vstack(
        [
            _describe(_average(responses.scores[first[rows]], tables, grid), grid)
            for rows in chunks(len(first), len(grid.points) + responses.n_items)
        ]
    )[which]
    answered = responses.answered.sum(axis=1)
    estimates[answered == 0] = np.nan
    columns = dict(zip(("mean", "sd", "hdi_low", "hdi_high"), estimates.T, strict=True))
    return pd.DataFrame({"person": responses.persons, "answered": answered, **columns})


def draw_abilities(responses: Responses, items: Draws, rng: np.random.Generator) -> Vector:
    """One ability per person for each of the items' draws, as (draw, person)."""
    grid = _fine_grid(items, responses.answered)
    abilities = rng.random((len(items["a"]), responses.n_persons))
    for table, shares in zip(_tables(items, grid), abilities, strict=True):
        for rows in chunks(responses.n_persons, len(grid.points) + responses.n_items):
            mass = _average(responses.scores[rows], table[None], grid)
            shares[rows] = _quantiles(mass, grid, shares[rows, None])[:, 0]
    return abilities


def _fine_grid(items: Draws, answered: np.ndarray) -> Grid:
    some = {name: values[:10] for name, values in items.items()}
    return Grid.spaced(min(0.6 * np.median(narrowest_sd(some, answered)), 0.25), reach=6.5)


def _tables(items: Draws, grid: Grid) -> Vector:
    """Log probabilities as (draw, wrong answers then right ones, point)."""
    z = logit(items, grid.points)
    wrong = log_expit(-z)
    return np.concatenate([wrong, wrong + z], axis=1)


def _average(scores: Scores, tables: Vector, grid: Grid) -> Vector:
    chosen = np.hstack([scores == 0, scores == 1]).astype(float)
    total, log_weight = np.zeros((len(scores), len(grid.points))), grid.log_weight
    for table in tables:
        mass = chosen @ table + log_weight
        mass -= mass.max(axis=1, keepdims=True)
        np.exp(np.maximum(mass, -80, out=mass), out=mass)
        total += mass / mass.sum(axis=1, keepdims=True)
    return total / len(tables)


def _describe(mass: Vector, grid: Grid) -> Vector:
    """Mean, SD and the two ends of the HDI, which is the shortest interval with its share."""
    mean = mass @ grid.points
    sd = np.sqrt(mass @ grid.points**2 - mean**2)
    below = (1 - HDI_PROBABILITY) * ndtr(np.linspace(-1.5, 1.5, 31))
    low, high = np.hsplit(_quantiles(mass, grid, np.r_[below, below + HDI_PROBABILITY][None]), 2)
    shortest = np.arange(len(mass)), np.argmin(high - low, axis=1)
    return np.column_stack([mean, sd, low[shortest], high[shortest]])


def _quantiles(mass: Vector, grid: Grid, shares: Vector) -> Vector:
    """Interpolates between grid points on the probit scale, which is exact for a normal shape."""
    # The trapezoid rule with its end correction.
    cumulative = mass.cumsum(axis=1) - mass / 2 - np.gradient(mass, axis=1) / 12
    z = np.maximum.accumulate(ndtri(np.clip(cumulative, 1e-12, 1 - 1e-12)), axis=1)
    # Setting the rows end to end lets one call interpolate them all.
    apart = 20.0 * np.arange(len(mass))[:, None]
    wanted = np.clip(ndtri(shares), z[:, :1], z[:, -1:])
    return np.interp(wanted + apart, (z + apart).ravel(), np.tile(grid.points, len(mass)))
