"""Person scores: each ability's posterior on a fine grid, averaged over the items' draws."""

import numpy as np
import pandas as pd

from irt_core.data.responses import Responses
from irt_core.fitting.grid import Grid, chunks, narrowest_sd
from irt_core.fitting.quadrature import describe, indicators, normalised
from irt_core.fitting.result import Draws, thinned
from irt_core.models.patterns import distinct_rows
from irt_core.models.response import ResponseModel

# The items' uncertainty falls with the square root of the number who answered them. Draws times
# that number is held here, which keeps a score's Monte Carlo error near 0.01.
_DRAWS_TIMES_TAKERS = 30_000


def score_persons(responses: Responses, response: ResponseModel, draws: Draws) -> pd.DataFrame:
    """From (chain, draw, item) arrays."""
    takers = max(np.median(responses.answered.sum(axis=0)), 1)
    items = thinned(draws, int(np.clip(_DRAWS_TIMES_TAKERS / takers, 10, 500)))
    grid = fine_grid(response, items, responses.answered)
    tables = response.log_probabilities(items, grid.points)
    first, which, _ = distinct_rows(responses.scores)
    parts, log_weight = [], grid.log_weight
    for rows in chunks(len(first), len(grid.points) + tables[0, ..., 0].size):
        chosen = indicators(responses.scores[first[rows]], tables.shape[2])
        flat = tables.reshape(len(tables), -1, len(grid.points))
        mass = sum(normalised(chosen @ table + log_weight) for table in flat)
        parts.append(describe(mass / len(tables), grid))
    estimates = np.vstack(parts)[which]
    answered = responses.answered.sum(axis=1)
    estimates[answered == 0] = np.nan
    columns = dict(zip(("mean", "sd", "hdi_low", "hdi_high"), estimates.T, strict=True))
    return pd.DataFrame({"person": responses.persons, "answered": answered, **columns})


def fine_grid(response: ResponseModel, items: Draws, answered: np.ndarray) -> Grid:
    """Fine enough to read quantiles off, not only to integrate."""
    some = {name: values[:10] for name, values in items.items()}
    return Grid.spaced(min(0.6 * np.median(narrowest_sd(response, some, answered)), 0.25), 6.5)
