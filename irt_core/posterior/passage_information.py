"""Fisher information about the general ability, where items share passages.

A passage's is that of its sub-patterns, with its factor integrated out. They are all summed over
if they are few, and otherwise sampled, with the same ones for every draw.
"""

import numpy as np
from scipy.special import ndtri

from irt_core.models.latent.testlets import SPECIFIC
from irt_core.models.patterns import Indices, Scores, distinct_rows
from irt_core.models.priors import Vector
from irt_core.models.response.base import draw_scores, linear_predictor
from irt_core.posterior.fit import Fit
from irt_core.posterior.passages import IndependentPart, independent_parts
from irt_core.posterior.quadrature import indicators

_MOST_SUBPATTERNS = 4096
# Draws × sub-patterns × nodes × points, over all passages.
_BUDGET, _FEWEST_DRAWS, _MOST_DRAWS = 1e8, 20, 200
_USUAL_NODES, _CELLS = 14, 2_000_000
_STEP = 0.05  # in ability, for a derivative in single precision


def general_information(fit: Fit, abilities: Vector, used: Indices | None = None) -> Vector:
    """(draw, point), of the items `used`. By default they are all that anybody answered."""
    return np.sum(information_by_part(fit, abilities, used), axis=0)


def information_by_part(fit: Fit, abilities: Vector, used: Indices | None = None) -> Vector:
    """(part, draw, point): each passage that is used, and then any other items together."""
    passages, sizes = fit.layout.passages, fit.responses.n_categories
    assert passages
    used = np.flatnonzero(fit.responses.answered.any(axis=0)) if used is None else used
    rows = sum(
        min(np.prod(sizes[own], dtype=float), _MOST_SUBPATTERNS) + 20 * sizes[own].sum()
        for own in passages.members
    )
    n_draws = np.clip(
        _BUDGET / (2 * rows * _USUAL_NODES * len(abilities)), _FEWEST_DRAWS, _MOST_DRAWS
    )
    parts = independent_parts(fit.model.response, passages, fit.item_draws(int(n_draws)), used)
    return np.array([part_information(part, sizes[part.positions], abilities) for part in parts])


def part_information(part: IndependentPart, n_categories: Indices, abilities: Vector) -> Vector:
    """(draw, point)."""
    if len(part.nodes) == 1:
        return part.response.information(part.items, abilities).sum(axis=1)
    every = np.prod(n_categories, dtype=float) <= _MOST_SUBPATTERNS
    if every:
        scores = np.indices(tuple(n_categories), np.int8).reshape(len(n_categories), -1).T
        count = np.ones(len(scores))
    else:
        scores, count = _sampled(part, abilities)
    width = part.log_probabilities(np.zeros(1), slice(1)).shape[2]
    chosen = indicators(scores, width).astype(np.float32)
    if not every:  # each stands for the more, the less likely it was to be sampled
        sampled_at = np.exp(part.integrated(chosen, abilities, slice(1)), dtype=float)
        count = count / sampled_at.mean(axis=(1, 2))
    both, found = np.r_[abilities - _STEP, abilities + _STEP], []
    step = max(_CELLS // (max(chosen.shape) * len(part.nodes) * len(both)), 1)
    for start in range(0, len(part.items["a"]), step):
        below, above = np.split(part.integrated(chosen, both, slice(start, start + step)), 2, 2)
        weight = np.exp((below + above) / 2, dtype=float) * count[:, None, None]
        weight, slope = weight / weight.sum(axis=0), (above - below) / (2 * _STEP)
        found.append((weight * slope**2).sum(axis=0) - (weight * slope).sum(axis=0) ** 2)
    return np.concatenate(found)


def _sampled(part: IndependentPart, abilities: Vector) -> tuple[Scores, Vector]:
    """Distinct sub-patterns and their counts, of persons spread over the abilities in draw 0."""
    from scipy.stats import qmc

    items = {name: values[0] for name, values in part.items.items()}
    uniform = qmc.Sobol(2 + len(part.positions), rng=0).random(_MOST_SUBPATTERNS).T
    logits = linear_predictor(items, abilities[(uniform[0] * len(abilities)).astype(int)])
    logits += items[SPECIFIC.name][:, None] * ndtri(uniform[1].clip(1e-9))
    scores = draw_scores(part.response.probabilities_at(items, logits), uniform[2:]).T
    first, _, count = distinct_rows(scores)
    return scores[first], count.astype(float)
