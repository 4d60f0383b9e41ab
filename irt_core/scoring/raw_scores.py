"""From a total of points to an ability."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from irt_core.analysis.items.curves import item_positions
from irt_core.analysis.persons.scores import evenly_spaced
from irt_core.errors import InputError
from irt_core.posterior.calibration import Calibration
from irt_core.posterior.fit import Fit
from irt_core.posterior.integrator import ESTIMATES
from irt_core.posterior.quadrature import describe
from irt_core.scoring.scale import Scale
from irt_core.scoring.totals import item_chances, sum_of

MAX_POINTS = 400
_NOISE = 1e-3
# Multiplications in all, which a long test has to spread over fewer draws.
_BUDGET, _FEWEST_DRAWS = 3e8, 10


def raw_score_table(
    fit: Fit, items: Sequence[str] | None = None, scale: Scale | None = None
) -> pd.DataFrame:
    """The EAP score for each sum score, for a person who answers all of `items`.

    By default they are all the items that anybody answered. The columns are raw_score, percentile,
    mean, sd, hdi_low and hdi_high. The percentile is the model's, among persons like those in the
    fit, and counts half of those with the same total.
    """
    responses = fit.responses
    if fit.model.latent.multidimensional:
        raise InputError("With several dimensions, a total score stands for no one ability.")
    used = np.flatnonzero(responses.answered.any(axis=0))
    used = used if items is None else np.unique(item_positions(fit, items))
    sizes = responses.n_categories[used]
    if not 0 < (top := int((sizes - 1).sum())) <= MAX_POINTS:
        raise InputError(
            f"These items have {top:,} points in all, and a table takes 1 to {MAX_POINTS}. "
            "Choose the items of one form."
        )
    stratum, grid = Calibration(fit).stratum()
    affordable = max(int(_BUDGET / (sizes.sum() * top / 2 * len(grid.points))), _FEWEST_DRAWS)
    draws = evenly_spaced(len(stratum.sd), affordable)
    mass, shares = np.zeros((top + 1, len(grid.points))), np.zeros(top + 1)
    for draw in draws:
        one = {name: values[[draw]] for name, values in stratum.items.items()}
        totals = sum_of([x.totals(sizes) for x in item_chances(fit, one, used, grid.points)])
        prior = np.exp(grid.log_mass(stratum.prior(stratum.rows)[draw]))
        joint = totals * prior + np.finfo(float).tiny
        mass += joint / joint.sum(axis=1, keepdims=True)
        shares += joint.sum(axis=1) / joint.sum()
    estimates = describe(mass / len(draws), grid).T
    table = pd.DataFrame(
        {
            "raw_score": range(top + 1),
            "percentile": 100 * (shares.cumsum() - shares / 2) / len(draws),
            **dict(zip(ESTIMATES, estimates, strict=True)),
        }
    )
    return scale.added_to(table, fit) if scale else table


def disorder(table: pd.DataFrame) -> str:
    """A caution, if more points do not always mean a higher ability."""
    if not (table["mean"].diff() < -_NOISE).any():
        return ""
    return (
        "More points do not always mean a higher ability here, as happens when an item runs "
        "against the others. Reverse or drop it in the item review before you use this table."
    )
