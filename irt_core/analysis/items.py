"""Item estimates, and which of them the responses could not inform."""

import pandas as pd

from irt_core.analysis.names import SLOPES, family, step
from irt_core.analysis.variation import unused_categories, without_variation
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


def item_estimates(fit: Fit) -> pd.DataFrame:
    """`labelled_items`, median first, with hdi_width and rests_on_prior (the reason, or "")."""
    reasons, unused = without_variation(fit.responses), unused_categories(fit.responses)

    def reason(item: str, parameter: str) -> str:
        beside = _beside(fit.responses, item, parameter)
        empty = [repr(label) for label in beside if label in unused.get(item, ())]
        return reasons.get(item) or f"nobody chose {' or '.join(empty)}" * bool(empty)

    items = labelled_items(fit).assign(
        hdi_width=fit.items["hdi_high"] - fit.items["hdi_low"],
        rests_on_prior=list(map(reason, fit.items["item"], fit.items["parameter"])),
    )
    return median_first(items[_main_rows(fit)])


def _main_rows(fit: Fit) -> pd.Series:
    """With several dimensions, MDISC and MDIFF stand for the slopes and the intercept."""
    families = fit.items["parameter"].map(family)
    return (families != SLOPES) & ((families != "d") | ("b" not in fit.draws))


def labelled_items(fit: Fit) -> pd.DataFrame:
    """The fit's items. Rated data add `between`: the file's labels on each side of a threshold."""
    if not fit.responses.rated:
        return fit.items
    pairs = zip(fit.items["item"], fit.items["parameter"], strict=True)
    return fit.items.assign(between=[" | ".join(_beside(fit.responses, *pair)) for pair in pairs])


def _beside(responses: Responses, item: str, parameter: str) -> tuple[str, ...]:
    above = step(parameter)
    return responses.labels[item][above - 1 : above + 1] if above else ()


def median_first(summary: pd.DataFrame) -> pd.DataFrame:
    """In small samples a discrimination's mean can be far from most of its posterior."""
    first = ("item", "parameter", "between", "median", "hdi_low", "hdi_high", "hdi_width")
    columns = [name for name in first if name in summary]
    return summary[columns + [name for name in summary if name not in columns]]


def item_order(fit: Fit, by: str | None = None) -> list[str]:
    """Item names in the file's order, or from the lowest median of a parameter to the highest."""
    if by is None:
        return list(fit.responses.items)
    medians = fit.items[fit.items["parameter"] == by].set_index("item")["median"]
    return list(medians.reindex(fit.responses.items).sort_values(kind="stable").index)


def interval_widths(fit: Fit) -> pd.DataFrame:
    """parameter, and the median, narrowest and widest of the items' HDI widths."""
    widths = item_estimates(fit).groupby("parameter", sort=False)["hdi_width"]
    return widths.agg(median_width="median", narrowest="min", widest="max").reset_index()
