"""Parallel analysis: the eigenvalues that chance gives, with no dimension and with only one."""

import numpy as np
from scipy.special import ndtr, softmax, stdtrit

from irt_core.analysis.items import factors
from irt_core.analysis.items.polychoric import polychoric
from irt_core.data.responses import MISSING
from irt_core.models.patterns import Scores
from irt_core.models.priors import Vector

LEVEL = 0.99
# The work of one data set, in units of about a nanosecond, and what all may take.
_PER_PAIR_OF_CELLS, _PER_ANSWER, _BUDGET = 150, 30, 4e8
_FEWEST_SETS, _MOST_SETS = 8, 20
_EDGES = ndtr(np.linspace(-2.25, 2.25, 11))  # between levels of ability, as shares of persons
_STEPS = 8


def unrelated(scores: Scores, weights: Vector, rng: np.random.Generator) -> Vector:
    """Horn's limits: of items with these marginals that have nothing in common."""
    everybody = np.ones((len(scores), 1))
    return _limits(scores, weights, everybody, _curves(scores, everybody * weights[:, None]), rng)


def one_dimensional(
    scores: Scores, weights: Vector, first: Vector, rng: np.random.Generator
) -> Vector:
    """Limits of items that follow one ability, along rising curves of any shape.

    Guessing, floors and ceilings make items of like difficulty correlate more than their loadings
    explain, which in a large sample would pass for a dimension. `first` has the loadings on one.
    """
    answered = scores != MISSING
    scores = np.where(answered & (first < 0), scores.max(axis=0) - scores, scores)
    means = weights @ scores.clip(0) / (weights @ answered).clip(1e-9)
    totals = ((scores - means) * answered) @ abs(first) / (answered @ abs(first)).clip(1e-9)
    level = np.searchsorted(_EDGES, (totals.argsort().argsort() + 0.5) / len(totals))
    members, chosen = np.eye(len(_EDGES) + 1)[level], _indicators(scores)
    prior = np.log(np.diff(np.r_[0, _EDGES, 1]))
    for _ in range(_STEPS):
        above = _curves(scores, members * weights[:, None], chosen)
        chances = -np.diff(above, prepend=1, append=0)
        logs = np.log(chances.clip(1e-6)).reshape(len(prior), -1)
        members = softmax(chosen @ logs.T.astype(np.float32) + prior, axis=1)
    return _limits(scores, weights, members, above, rng)


def _indicators(scores: Scores) -> Vector:
    chosen = scores[..., None] == np.arange(scores.max() + 1)
    return chosen.reshape(len(scores), -1).astype(np.float32)


def _curves(scores: Scores, members: Vector, chosen: Vector | None = None) -> Vector:
    """(level, item, step): the chance of a score above each step, which rises with the level."""
    chosen = _indicators(scores) if chosen is None else chosen
    counts = (members.T.astype(np.float32) @ chosen).reshape(members.shape[1], scores.shape[1], -1)
    # A level with few persons leans on its neighbours.
    near = 0.1 ** abs(np.subtract.outer(*[np.arange(len(counts))] * 2))
    counts = np.tensordot(near, counts, 1)
    above = 1 - counts.cumsum(axis=2)[..., :-1] / counts.sum(axis=2, keepdims=True).clip(1e-300)
    return (np.maximum.accumulate(above) + np.minimum.accumulate(above[::-1])[::-1]) / 2


def _limits(
    scores: Scores, weights: Vector, members: Vector, above: Vector, rng: np.random.Generator
) -> Vector:
    """Each eigenvalue's, over data sets with the same gaps and weights as the real one."""
    columns = above[0].size + scores.shape[1]
    work = columns**2 * (_PER_PAIR_OF_CELLS + len(scores) / 50) + _PER_ANSWER * scores.size
    n_sets, found = int(np.clip(_BUDGET / work, _FEWEST_SETS, _MOST_SETS)), []
    steps = np.moveaxis(above, 2, 0).astype(np.float32, order="C")
    for _ in range(n_sets):
        level = (rng.random((len(scores), 1)) > members.cumsum(axis=1)[:, :-1]).sum(axis=1)
        uniform = rng.random(scores.shape, np.float32)
        drawn = (uniform < steps[:, level]).sum(axis=0, dtype=np.int8)
        correlations = polychoric(np.where(scores == MISSING, scores, drawn), weights)
        found.append(factors.eigenvalues(correlations))
    margin = stdtrit(n_sets - 1, LEVEL) * np.sqrt(1 + 1 / n_sets)
    return np.mean(found, axis=0) + margin * np.std(found, axis=0, ddof=1)
