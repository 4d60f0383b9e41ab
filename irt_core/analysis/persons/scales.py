"""Each dimension of a fit as a scale of its own: its direction, reliability and information."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt_core.analysis.items.curves import abilities_of, band
from irt_core.analysis.items.slopes import signed_slopes
from irt_core.analysis.persons import scores
from irt_core.analysis.persons.dimensions import loadings
from irt_core.data.responses import RIGHT_WRONG
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.latent.dimensions import SLOPES
from irt_core.models.parameters import INTERCEPT, suffix
from irt_core.posterior.fit import Fit
from irt_core.posterior.in_dimensions import DimensionIntegrator
from irt_core.posterior.integrator import ESTIMATES

_DRAWS, _BUDGET = 200, 30_000  # the second is of draws × items × categories
_MOST_NAMED = 12


def slopes_by_scale(fit: Fit) -> pd.DataFrame:
    """dimension, item, median, hdi_low, hdi_high: each item's slope on each of its dimensions."""
    names = {SLOPES[i].name: name for i, name in enumerate(loadings(fit).names)}
    rows = fit.items.assign(dimension=fit.items["parameter"].map(names)).dropna(subset="dimension")
    return rows[["dimension", "item", "median", "hdi_low", "hdi_high"]].reset_index(drop=True)


def directions(fit: Fit) -> list[str]:
    """What a high score on each scale means, in terms of the answers."""
    high, low = (
        f"{x} answers" for x in (("high", "low") if fit.responses.rated else RIGHT_WRONG[::-1])
    )
    rows, found = slopes_by_scale(fit), []
    for name, own in rows.groupby("dimension", sort=False):
        if falling := listed(own["item"][own["hdi_high"] < 0], _MOST_NAMED):
            rising = listed(own["item"][own["median"] > 0], _MOST_NAMED)
            found.append(
                f"A high score on {name!r} means {high} to {rising}, and {low} to {falling}."
            )
    if not found:
        return [f"On every dimension, a high score means {high} to its items."]
    if len(found) < rows["dimension"].nunique():
        found.append(f"On any other, it means {high} to its items.")
    if signed_slopes(fit).any():
        found.append(
            "Each scale runs the way of most of its items. If that is the way you intend, nothing "
            "needs reversing: the scores allow for the others. To turn a scale round, reverse all "
            "its items."
        )
    return found


def reliabilities(fit: Fit) -> pd.DataFrame:
    """dimension, items, reliability, reliability_alone and typical_error (the median SD).

    Both are empirical. The second is without what the other dimensions' answers lend.
    """
    found = loadings(fit)
    apart = {pair.name: 0 * fit.draws[pair.name] for pair in found.correlations}
    alone = replace(fit, draws=fit.draws | apart)
    alone = replace(alone, persons=DimensionIntegrator(alone).own_scores())
    rows = [
        {
            "dimension": name,
            "items": int(own.sum()),
            "reliability": scores.reliability(on_scale(fit, name)),
            "reliability_alone": scores.reliability(on_scale(alone, name)),
            "typical_error": scores.typical_error(on_scale(fit, name)),
        }
        for name, own in zip(found.names, found.loads.T, strict=True)
    ]
    return pd.DataFrame(rows)


def reliability_verdict(rows: pd.DataFrame) -> str:
    """From `reliabilities`."""
    each = ", ".join(f"{x.dimension} {x.reliability:.2f}" for x in rows.itertuples())
    return f"The scales' reliabilities, where 1 is perfect, are: {each}."


def information(fit: Fit) -> pd.DataFrame:
    """dimension, ability, median, low, high: what a scale's own items tell of it.

    For an item that is on other dimensions too, those are held at 0.
    """
    found, response, at = loadings(fit), fit.model.response, abilities_of(fit)
    cells = found.loads.sum() * fit.responses.n_categories.max()
    draws, parts = fit.item_draws(int(np.clip(_BUDGET // cells, 40, _DRAWS))), []
    loads = found.loads & np.c_[fit.responses.answered.any(axis=0)]
    for name, slope, own in zip(found.names, SLOPES, loads.T, strict=False):
        total = np.zeros((len(draws["a"]), len(at)))
        for k in np.flatnonzero(own):
            item = {x: values[:, [k]] for x, values in draws.items()}
            a = np.where(item[slope.name] == 0, 1e-9, item[slope.name])
            along = response.parameters(a, -item[INTERCEPT.name] / a, response.extras(item))
            total += response.information(along, at)[:, 0]
        parts.append(pd.DataFrame({"dimension": name, "ability": at} | band(total)))
    return pd.concat(parts, ignore_index=True)


def ranked_scores(fit: Fit, name: str) -> pd.DataFrame:
    return scores.ranked_scores(on_scale(fit, name))


def on_scale(fit: Fit, name: str) -> Fit:
    """With this dimension's scores in place of those of overall ability."""
    if name not in (names := loadings(fit).names):
        raise InputError(f"There is no dimension {name!r}. There are {listed(names)}.")
    own = {column: fit.persons[column + suffix(name)] for column in ESTIMATES}
    return replace(fit, persons=fit.persons.assign(**own))
