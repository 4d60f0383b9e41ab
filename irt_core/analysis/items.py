"""Item estimates, and which of them the responses could not inform."""

import numpy as np
import pandas as pd

from irt_core.data.responses import Responses
from irt_core.fitting.result import Fit
from irt_core.models.priors import Vector


def parameters(fit: Fit) -> list[str]:
    return list(fit.items["parameter"].unique())


def median_items(fit: Fit) -> dict[str, Vector]:
    """NaN where an item lacks a parameter."""
    medians = fit.items.pivot(index="item", columns="parameter", values="median")
    return {
        name: medians[name].loc[list(fit.responses.items)].to_numpy() for name in parameters(fit)
    }


def resting_on_prior(responses: Responses) -> dict[str, str]:
    """The items whose answers do not vary, each with the reason."""
    answered = responses.answered.sum(axis=0)
    right = (responses.scores == 1).sum(axis=0)
    reasons = np.select(
        [answered == 0, right == 0, right == answered],
        ["nobody answered it", "nobody got it right", "everybody got it right"],
        "",
    )
    return {item: str(why) for item, why in zip(responses.items, reasons, strict=True) if why}


def item_estimates(fit: Fit) -> pd.DataFrame:
    """The fit's items, median first, with hdi_width and rests_on_prior (the reason, or "")."""
    reasons = resting_on_prior(fit.responses)
    items = fit.items.assign(
        hdi_width=fit.items["hdi_high"] - fit.items["hdi_low"],
        rests_on_prior=[reasons.get(item, "") for item in fit.items["item"]],
    )
    return median_first(items)


def median_first(summary: pd.DataFrame) -> pd.DataFrame:
    """In small samples a discrimination's mean can be far from most of its posterior."""
    first = ("item", "parameter", "median", "hdi_low", "hdi_high", "hdi_width")
    columns = [name for name in first if name in summary]
    return summary[columns + [name for name in summary if name not in columns]]


def item_order(fit: Fit, by: str | None = None) -> list[str]:
    """Item names in the file's order, or from the lowest median of a parameter to the highest."""
    if by is None:
        return list(fit.responses.items)
    return list(
        fit.items[fit.items["parameter"] == by].sort_values("median", kind="stable")["item"]
    )


def interval_widths(fit: Fit) -> pd.DataFrame:
    """parameter, and the median, narrowest and widest of the items' HDI widths."""
    widths = (fit.items["hdi_high"] - fit.items["hdi_low"]).groupby(
        fit.items["parameter"], sort=False
    )
    return widths.agg(median_width="median", narrowest="min", widest="max").reset_index()
