"""The chance of reaching a tally's total, at each ability and under each draw of the items."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from irt_core.decisions.exam import DrawSet
from irt_core.decisions.takers import COMMON, Takers
from irt_core.decisions.tally import Tally
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import Vector
from irt_core.posterior.quadrature import indicators
from irt_core.scoring.totals import ItemChances, item_chances, sum_of

# The recursion serves the shortest forms, and those of middling length that many persons take.
_SHORT, _MIDDLING, _MOST_POINTS = 8, 60, 1500
_CELLS, _COLUMNS = 500_000, 600


def passing(draws: DrawSet, takers: Takers, tallies: list[Tally], abilities: Vector) -> Vector:
    """(cut, draw, kind, ability)."""
    sizes, answered = draws.fit.responses.n_categories[takers.form], takers.answered
    found = np.empty((len(tallies), draws.size, len(answered), len(abilities)))
    lengths = answered.sum(axis=1)
    exact = (lengths <= _SHORT) | ((lengths <= _MIDDLING) & (takers.shares >= COMMON))
    step = max(min(_CELLS // (len(sizes) * sizes.max()), _COLUMNS) // len(abilities), 1)
    for version in map(int, np.unique(takers.versions)):
        items, own = draws.items(version=version), takers.versions == version
        for some in (slice(start, start + step) for start in range(0, draws.size, step)):
            values = {name: x[some] for name, x in items.items()}
            parts = item_chances(draws.fit, values, takers.form, abilities)
            for into, tally in zip(found[:, some], tallies, strict=True):
                points = tally.points[version]
                summed = own & exact & (answered @ points.max(axis=1) <= _MOST_POINTS)
                tails = np.empty((len(own), parts[0].table.shape[-1]))
                if (rest := own & ~summed).any():
                    tails[rest] = _expanded(parts, points, answered[rest], tally.needed[rest])
                for kind in np.flatnonzero(summed).tolist():
                    if kind in tally.patterns:
                        tails[kind] = _chance_of(parts, tally.patterns[kind])
                    else:
                        met = [x.only(answered[kind, x.places]) for x in parts]
                        tails[kind] = _summed(met, sizes, points, tally.needed[kind])
                into[:, own] = tails[own].reshape(own.sum(), -1, len(abilities)).swapaxes(0, 1)
    return found


def _chance_of(parts: list[ItemChances], patterns: Scores) -> Vector:
    each = np.ones((len(patterns), parts[0].table.shape[-1]))
    for part in parts if len(patterns) else ():
        chosen = indicators(patterns[:, part.places], part.table.shape[1])
        logs = chosen @ np.log(part.table + 1e-300).reshape(chosen.shape[1], -1)
        each *= part.weights @ np.exp(logs).reshape(len(each), len(part.weights), -1)
    return each.sum(axis=0)


def _summed(parts: list[ItemChances], sizes: Indices, points: Indices, needed: float) -> Vector:
    """Exactly. Two halves take half the work of the whole."""
    if len(parts) == 1:
        whole = len(parts[0].weights) > 1
        halves = (slice(None), slice(0)) if whole else (slice(0, None, 2), slice(1, None, 2))
        parts = [parts[0].only(half) for half in halves]
    totals = [replace(x, table=x.table.astype(np.float32)).totals(sizes, points) for x in parts]
    first, second = sum_of(totals[::2]), sum_of(totals[1::2])
    at_least = np.cumsum(np.vstack([np.zeros_like(second[:1]), second[::-1]]), axis=0)[::-1]
    lacking = np.clip(int(np.ceil(needed)) - np.arange(len(first)), 0, len(second))
    return np.einsum("sq,sq->q", first, at_least[lacking])


def _expanded(
    parts: list[ItemChances], points: Indices, answered: NDArray[np.bool_], needed: Vector
) -> Vector:
    """By Edgeworth's expansion, from the total's mean, variance and skewness."""
    each = [_cumulants(x, points[x.places], answered[:, x.places]) for x in parts]
    mean, variance, third = np.sum(each, axis=0)
    # A total is a whole number, which adds a twelfth to the variance of a smooth one.
    sd = np.sqrt(np.maximum(variance - 1 / 12, 1e-9))
    z, skewness = (needed[:, None] - mean) / sd, np.clip(third / sd**3, -2, 2)
    correction = skewness / 6 * (z**2 - 1) * np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)
    return np.clip(ndtr(-z) + correction, 0, 1)


def _cumulants(part: ItemChances, points: Indices, answered: NDArray[np.bool_]) -> Vector:
    """(3, kind, column)."""
    powers = points[:, None] ** np.arange(1.0, 4)[:, None]
    one, two, three = (powers @ part.table.reshape(*points.shape, -1)).swapaxes(0, 1)
    mean, variance, third = (
        (answered.astype(float) @ x).reshape(len(answered), len(part.weights), -1)
        for x in (one, two - one**2, three - one * (3 * two - 2 * one**2))
    )
    centre = part.weights @ mean
    shift = mean - centre[:, None]
    mixed = variance + shift**2, third + shift * (3 * variance + shift**2)
    return np.array([centre, *(part.weights @ x for x in mixed)])
