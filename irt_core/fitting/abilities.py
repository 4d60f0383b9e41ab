"""Person scores: each ability's posterior on a fine grid, averaged over the draws."""

import numpy as np
import pandas as pd

from irt_core.fitting.grid import chunks
from irt_core.fitting.quadrature import describe, indicators, normalised
from irt_core.fitting.result import Draws
from irt_core.fitting.strata import log_prior, strata
from irt_core.models.layout import Layout
from irt_core.models.patterns import distinct_rows

# The items' uncertainty falls with the square root of the number who answered them. Draws times
# that number is held here, which keeps a score's Monte Carlo error near 0.01.
_DRAWS_TIMES_TAKERS = 30_000
_MOST_DRAWS = 500


def score_persons(layout: Layout, items: Draws, effects: Draws) -> pd.DataFrame:
    """From (chain, draw, ...) arrays."""
    responses, design = layout.responses, layout.design
    estimates = np.full((responses.n_persons, 4), np.nan)
    for stratum in strata(layout, items, effects, _draws_needed(layout)):
        grid = stratum.fine_grid(layout)
        tables = layout.model.response.log_probabilities(stratum.items, grid.points)
        flat = tables.reshape(len(tables), -1, len(grid.points))
        alike = stratum.rows[:, None] if design.blocks else responses.scores[stratum.rows]
        first, which, _ = distinct_rows(alike)
        parts = []
        for chunk in chunks(len(first), sum(flat.shape)):
            rows = stratum.rows[first[chunk]]
            chosen = indicators(responses.scores[rows], tables.shape[2])
            means = stratum.mean(rows if design.blocks else rows[:1])
            mass = np.zeros((len(rows), len(grid.points)))
            for table, mean, sd in zip(flat, means, stratum.sd, strict=True):
                mass += normalised(chosen @ table + log_prior(grid, mean, sd))
            parts.append(describe(mass / len(flat), grid))
        estimates[stratum.rows] = np.vstack(parts)[which]
    columns = dict(zip(("mean", "sd", "hdi_low", "hdi_high"), estimates.T, strict=True))
    answered = responses.answered.sum(axis=1)
    return pd.DataFrame({"person": responses.persons, "answered": answered, **columns})


def _draws_needed(layout: Layout) -> int:
    """A small group or cluster is as uncertain as an item with as few takers."""
    design = layout.design
    factors = (design.groups, *(term.clusters for term in design.terms))
    sizes = [np.bincount(f.index).min() * 10 for f in factors]
    takers = min(np.median(layout.responses.answered.sum(axis=0)), *sizes)
    needed = _MOST_DRAWS if design.persons else _DRAWS_TIMES_TAKERS / max(takers, 1)
    return int(np.clip(needed, 10, _MOST_DRAWS))
