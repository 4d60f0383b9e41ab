"""The Results page's views of items."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from irt_core.analysis.curves import item_curves, item_information
from irt_core.analysis.items import (
    interval_widths,
    item_estimates,
    item_order,
    parameters,
    resting_on_prior,
)
from irt_core.analysis.names import title
from irt_core.analysis.observed import observed_proportions
from irt_core.charts.curves import ability_curve, item_curve, item_grid
from irt_core.charts.estimates import forest, widths_by_model
from irt_core.charts.marks import HDI
from pages.widgets.display import chart, download, table, trust
from pages.widgets.shown import Shown, stacked
from pages.widgets.state import current_fits

_CURVES_PER_PAGE = 12
_ESTIMATES_PER_PAGE = 40
_MOST_BOXES = 8
_CURVE = (
    "The line is the chance of a right answer, in its 95% credible band; the dots are what was "
    "observed, larger for more persons, and should lie near the line."
)


def all_curves(shown: Shown) -> None:
    items = _page_of_items(shown, "curves", _CURVES_PER_PAGE)
    curves, observed = shown.each(item_curves, items), shown.first(observed_proportions)
    chart(item_grid(curves, observed, resting_on_prior(shown.fit.responses)), "Item curves", _CURVE)
    with st.container(horizontal=True):
        download(stacked(curves), "Item curves", "These curves as CSV")
        download(stacked({shown.look: observed}), "Observed", "Observed proportions as CSV")


def one_item(shown: Shown) -> None:
    item = st.selectbox(
        "Item", shown.fit.responses.items, key=shown.key("item"), width=320, persist_state="session"
    )
    left, right = st.columns([3, 2])
    with left:
        observed = _of(item, shown.first(observed_proportions))
        chart(item_curve(shown.each(item_curves, (item,)), observed), f"Curve of {item}", _CURVE)
    with right:
        chart(
            ability_curve(shown.each(item_information, (item,)), "Item information"),
            f"Information of {item}",
            "The item tells persons apart best where this curve peaks.",
        )
    table(_of(item, stacked(shown.each(item_estimates))), f"Estimates of {item}")


def estimates(shown: Shown) -> None:
    items = _page_of_items(shown, "estimates", _ESTIMATES_PER_PAGE)
    series = shown.each(item_estimates)
    chart(
        forest(series, items),
        "Item estimates",
        f"The marker is the median, and the line is the {HDI}: the shortest range that holds the "
        "value with that probability.",
    )
    table(stacked(series), "Item estimates")


def widths(shown: Shown) -> None:
    chosen = {saved.id for saved in shown.saved}
    others = [saved for saved in current_fits() if saved.id not in chosen]
    others = others[: _MOST_BOXES - len(chosen)]
    for saved in others:
        trust(saved)
    everything = Shown(shown.saved + others)
    chart(
        widths_by_model(everything.each(item_estimates)),
        "Interval widths",
        "Each dot is an item and each box holds the middle half of them: the further left, the "
        f"more certain the estimates. Up to {_MOST_BOXES} fits of these data are shown.",
    )
    table(stacked(everything.each(interval_widths)), "Interval widths")
    if len(everything.saved) == 1:
        st.page_link("pages/model.py", label="Fit another model to compare", icon=":material/add:")


def _of(item: str, frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame["item"] == item]


def _page_of_items(shown: Shown, view: str, size: int) -> Sequence[str]:
    orders = {"As in the file": None} | {title(name): name for name in parameters(shown.fit)}
    total = shown.fit.responses.n_items
    with st.container(horizontal=True):
        order = st.selectbox(
            "Order", list(orders), key=f"{view}-order", width=220, persist_state="session"
        )
        start = 0
        if total > size:
            start = st.selectbox(
                "Items",
                range(0, total, size),
                format_func=lambda first: f"{first + 1} to {min(first + size, total)} of {total}",
                key=shown.key(f"{view}-page"),
                width=220,
                persist_state="session",
            )
    return tuple(item_order(shown.fit, orders[order])[start : start + size])
