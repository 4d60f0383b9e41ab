"""Observed proportions by ability, to set beside the fitted curves.

Grouping persons by their point scores would make a correct curve look too flat: the scores are
shrunken, and each includes the answer being plotted. Spreading every person over the ability scale
by their posterior has neither fault: under a correct model the expected number who give an answer
at an ability is the expected number of persons there times that answer's curve.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from irt_core.analysis.items.curves import abilities_of, by_category
from irt_core.analysis.items.estimates import median_items
from irt_core.data.responses import Responses
from irt_core.models.latent.density import STANDARD
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.posterior.fit import Fit
from irt_core.posterior.predictive import blocks
from irt_core.posterior.quadrature import answer_matrix

# Groups half an SD wide, over which a curve is all but straight, of five grid points each.
_GROUPS, _POINTS = 24, 5
_GRID = np.linspace(-5.95, 5.95, _GROUPS * _POINTS)
_FEWEST_PERSONS = 2
_CELLS_AT_ONCE = 1_000_000


def observed_proportions(fit: Fit) -> pd.DataFrame:
    """item, score, category, ability, persons (an expected count), and the proportion of them."""
    model = fit.model
    if model.latent.multidimensional or model.testlets or model.abilities or not model.is_plain:
        return _proportions(fit.responses, *_from_drawn_abilities(fit))
    return proportions_given(fit.responses, fit.model.response, median_items(fit))


def mean_scores(proportions: pd.DataFrame) -> pd.DataFrame:
    """item, ability, persons, mean_score: for a right/wrong item, the proportion correct."""
    points = proportions.assign(mean_score=proportions["score"] * proportions["proportion"])
    groups = points.groupby(["item", "ability", "persons"], sort=False, as_index=False)
    return groups[["mean_score"]].sum()


def proportions_given(
    responses: Responses, response: ResponseModel, items: Mapping[str, Vector]
) -> pd.DataFrame:
    tables = response.log_probabilities(items, _GRID).clip(-30)
    flat = tables.reshape(-1, len(_GRID))
    sums = np.zeros((2, len(flat), _GROUPS))
    step = _CELLS_AT_ONCE // max(flat.shape)
    for start in range(0, responses.n_persons, step):
        chosen = answer_matrix(responses.scores[start : start + step], tables.shape[1])
        log_weight = chosen @ flat + STANDARD.log_density(_GRID)
        weight = np.exp((log_weight - log_weight.max(axis=1, keepdims=True)).clip(-60))
        counts = responses.effective_weights[start : start + step, None]
        weight *= counts / weight.sum(axis=1, keepdims=True)
        sums += chosen.T @ _grouped(weight), chosen.T @ _grouped(weight * _GRID)
    return _proportions(responses, *sums.reshape(2, *tables.shape[:2], _GROUPS))


def _from_drawn_abilities(fit: Fit) -> Vector:
    """Counts and summed abilities as (item, score, group), from abilities drawn for each person.

    With several dimensions, an ability is along the item's own direction.
    """
    rng, n_items = np.random.default_rng(fit.seed), fit.responses.n_items
    (low, *_, high), size = abilities_of(fit), fit.responses.n_categories.max()
    sums = np.zeros((2, n_items * size * _GROUPS))
    for block in blocks(fit, int(np.clip(50_000 // fit.responses.n_persons, 5, 200))):
        a, b = (block.items[name][..., None] for name in "ab")
        ability = block.linear_predictor(block.abilities(rng)) / a + b
        group = (
            (_GROUPS * ((ability - low) / (high - low) + 0.25) / 1.5)
            .clip(0, _GROUPS - 1)
            .astype(int)
        )
        cells = (size * np.arange(n_items)[:, None] + block.scores.T) * _GROUPS + group
        answered = block.scores.T >= 0
        counts = np.broadcast_to(fit.responses.effective_weights[block.rows], ability.shape)
        for total, values in zip(sums, (counts, counts * ability), strict=True):
            weights = values[:, answered].ravel() / len(ability)
            total += np.bincount(cells[:, answered].ravel(), weights, len(total))
    return sums.reshape(2, n_items, size, _GROUPS)


def _proportions(responses: Responses, counts: Vector, abilities: Vector) -> pd.DataFrame:
    persons = np.broadcast_to(counts.sum(axis=1, keepdims=True), counts.shape)
    divisor = np.maximum(persons, _FEWEST_PERSONS)
    ability = abilities.sum(axis=1, keepdims=True) / divisor
    columns = {"persons": persons, "proportion": counts / divisor}
    rows = by_category(responses, responses.items, ability, columns)
    return rows[rows["persons"] >= _FEWEST_PERSONS].reset_index(drop=True)


def _grouped(on_grid: Vector) -> Vector:
    return on_grid.reshape(-1, _GROUPS, _POINTS).sum(axis=2)
