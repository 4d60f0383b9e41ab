"""Plausible values: draws of each person's ability, for analyses that point scores would bias."""

import numpy as np
import pandas as pd

from irt_core.errors import InputError
from irt_core.models.structure import covariates_used
from irt_core.posterior.fit import Fit
from irt_core.posterior.predictive import blocks

N_VALUES, MAX_VALUES = 10, 100


def plausible_values(fit: Fit, n_values: int = N_VALUES) -> pd.DataFrame:
    """Draws of each person's ability, for secondary analysis.

    The columns are person, the model's covariates, any survey weights, pv1, pv2 and so on, or
    `pv1[NAME]` with several dimensions. Within a column everybody shares one draw of the items and
    the population. They are empty for a person who answered nothing.
    """
    most = min(MAX_VALUES, fit.draws["a"][..., 0].size)
    if not 1 <= n_values <= most:
        raise InputError(f"This fit gives 1 to {most} plausible values for each person.")
    suffixes = fit.layout.loadings.suffixes
    names = [f"pv{n + 1}{suffix}" for n in range(n_values) for suffix in suffixes]
    values = np.full((fit.responses.n_persons, len(names)), np.nan)
    rng = np.random.default_rng([fit.seed, 2])
    for block in blocks(fit, n_values):
        values[block.rows] = block.abilities(rng).swapaxes(0, 1).reshape(len(block.rows), -1)
    covariates = covariates_used(fit.model, fit.responses).reset_index(drop=True)
    if fit.responses.weighted:
        covariates[fit.responses.weight_column or "weight"] = fit.responses.weights
    covariates = covariates.drop(columns=["person", *names], errors="ignore")
    persons = pd.DataFrame({"person": fit.responses.persons})
    return pd.concat([persons, covariates, pd.DataFrame(values, columns=names)], axis=1)
