"""Groups and covariates of a fit with several dimensions."""

import pandas as pd

from irt_core.analysis.persons.dimensions import loadings
from irt_core.models.latent.dimensions import on_dimension
from irt_core.models.latent.parameters import COEFFICIENT, MEAN, SD
from irt_core.models.parameters import Parameter
from irt_core.posterior.fit import Fit

_ESTIMATE = ["median", "hdi_low", "hdi_high"]


def group_moments(fit: Fit) -> pd.DataFrame:
    """dimension, group, the mean's median, hdi_low and hdi_high, and sd with its _low and _high.

    The reference group is left out, so a mean is a difference from it, in its SDs.
    """
    design = fit.layout.design
    levels = [x for g, x in enumerate(design.groups.levels) if g != design.reference]
    means, sds = (_rows(fit, kind, levels, "group") for kind in (MEAN, SD))
    return means.join(sds[_ESTIMATE].set_axis(["sd", "sd_low", "sd_high"], axis=1))


def coefficients(fit: Fit) -> pd.DataFrame:
    """dimension, predictor, median, hdi_low and hdi_high per unit of the file; then per SD."""
    predictors = fit.layout.design.predictors
    rows = _rows(fit, COEFFICIENT, list(predictors), "predictor")
    per_sd = rows[_ESTIMATE].mul([predictors[name].unit for name in rows["predictor"]], axis=0)
    return rows.join(per_sd.set_axis(["per_sd", "per_sd_low", "per_sd_high"], axis=1))


def _rows(fit: Fit, kind: Parameter, labels: list[str], column: str) -> pd.DataFrame:
    pairs = [(name, label) for label in labels for name in loadings(fit).names]
    wanted = [on_dimension(kind.of(label), name).name for name, label in pairs]
    found = fit.population.set_index("parameter").loc[wanted, _ESTIMATE].reset_index(drop=True)
    return pd.DataFrame(pairs, columns=["dimension", column]).join(found)
