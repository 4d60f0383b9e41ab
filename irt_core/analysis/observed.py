"""Observed proportions correct by ability, to set beside the fitted curves.

Grouping persons by their point scores would make a correct curve look too flat: the scores are
shrunken, and each includes the answer being plotted. Spreading every person over the ability scale
by their posterior has neither fault: under a correct model the expected number right at an ability
is the expected number of persons there times the curve.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from irt_core.analysis.items import median_items
from irt_core.data.responses import Responses
from irt_core.fitting.result import Fit
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel

# Groups half an SD wide, over which a curve is all but straight, of five grid points each.
_GROUPS, _POINTS = 24, 5
_GRID = np.linspace(-5.95, 5.95, _GROUPS * _POINTS)
_FEWEST_PERSONS = 2
_CELLS_AT_ONCE = 1_000_000


def observed_proportions(fit: Fit) -> pd.DataFrame:
    """item, ability, persons (an expected count), proportion."""
    return proportions_given(fit.responses, fit.model.response, median_items(fit))


def proportions_given(
    responses: Responses, response: ResponseModel, items: Mapping[str, Vector]
) -> pd.DataFrame:
    chance = response.expected_score(items, _GRID).clip(1e-12, 1 - 1e-12)
    log_right, log_wrong = np.log(chance), np.log1p(-chance)
    n_right, n_wrong, ability = np.zeros((3, responses.n_items, _GROUPS))
    step = _CELLS_AT_ONCE // max(responses.n_items, len(_GRID))
    for start in range(0, responses.n_persons, step):
        scores = responses.scores[start : start + step]
        right, wrong = (scores == 1).astype(float), (scores == 0).astype(float)
        log_weight = right @ log_right + wrong @ log_wrong - _GRID**2 / 2
        weight = np.exp((log_weight - log_weight.max(axis=1, keepdims=True)).clip(-60))
        weight /= weight.sum(axis=1, keepdims=True)
        in_group = _grouped(weight)
        n_right += right.T @ in_group
        n_wrong += wrong.T @ in_group
        ability += (right + wrong).T @ _grouped(weight * _GRID)
    persons = n_right + n_wrong
    kept = persons >= _FEWEST_PERSONS
    return pd.DataFrame(
        {
            "item": pd.Index(responses.items)[np.nonzero(kept)[0]],
            "ability": ability[kept] / persons[kept],
            "persons": persons[kept],
            "proportion": n_right[kept] / persons[kept],
        }
    )


def _grouped(on_grid: Vector) -> Vector:
    return on_grid.reshape(-1, _GROUPS, _POINTS).sum(axis=2)
