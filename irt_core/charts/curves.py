"""Item and test curves over ability."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from irt_core.charts.marks import Series, band, entry, item_label, small
from irt_core.charts.style import GREY, Look, Trace, axis, faded, figure, label, panel, panels

_ABILITY = {"range": [-4, 4], "dtick": 2}
_CHANCE = {"range": [-0.04, 1.04], "tickformat": ".0%"}
_COLUMNS = 4


def item_curve(curves: Series, observed: pd.DataFrame) -> go.Figure:
    """One item's curve under each fit, with its observed proportions."""
    traces = [trace for look, curve in curves.items() for trace in band(look, curve)]
    traces.append(_observed(observed, largest=16))
    return figure(traces, "Ability", "Chance of a right answer", xaxis=_ABILITY, yaxis=_CHANCE)


def item_grid(curves: Series, observed: pd.DataFrame, on_prior: Collection[str]) -> go.Figure:
    """Small multiples of `item_curve`, one for each item in the frames."""
    items = list(next(iter(curves.values()))["item"].unique())
    observed = observed[observed["item"].isin(items)]
    by_item = {look: dict(list(frame.groupby("item"))) for look, frame in curves.items()}
    traces, x, y = [], [], []
    for place, item in enumerate(items):
        drawn = [t for look in curves for t in band(look, by_item[look][item], place == 0)]
        dots = _observed(observed[observed["item"] == item], largest=10)
        traces += [t | panel(place) for t in (*drawn, dots | {"showlegend": place == 0})]
        lowest, first = place + _COLUMNS >= len(items), place % _COLUMNS == 0
        x.append(axis("Ability" if lowest else None, **_ABILITY))
        y.append(
            axis("Chance right" if first else None, **_CHANCE, dtick=0.5, showticklabels=first)
        )
    titles = [item_label(item, item in on_prior, 26) for item in items]
    return figure(traces, **panels(titles, x, y, columns=_COLUMNS, row_height=115, row_gap=54))


def ability_curve(curves: Series, y: str, top: float | None = None) -> go.Figure:
    """Any quantity that starts from zero, such as information or the expected score."""
    traces = [trace for look, curve in curves.items() for trace in band(look, curve)]
    yaxis = {"range": [0, top]} if top else {"rangemode": "tozero"}
    return figure(traces, "Ability", y, xaxis=_ABILITY, yaxis=yaxis, showlegend=True)


def standard_errors(curves: Series) -> go.Figure:
    """The axis stops short of the extremes, where the error grows without bound."""
    best = max(curve["median"].min() for curve in curves.values())
    return ability_curve(curves, "Standard error of a score", top=4 * best)


def information_by_item(look: Look, curves: pd.DataFrame) -> go.Figure:
    """A thin line for each item, named on hover."""
    line = {"color": faded(look.colour, 0.55), "width": 1.3}
    traces = [
        {
            "x": small(curve["ability"]),
            "y": small(curve["information"]),
            "mode": "lines",
            "line": line,
            "hovertemplate": label(item, 40) + ": %{y:.2f} at ability %{x:.2f}<extra></extra>",
        }
        | entry(look, place == 0)
        for place, (item, curve) in enumerate(curves.groupby("item", sort=False))
    ]
    yaxis = {"rangemode": "tozero"}
    return figure(traces, "Ability", "Item information", xaxis=_ABILITY, yaxis=yaxis)


def _observed(rows: pd.DataFrame, largest: int) -> Trace:
    persons = small(rows["persons"])
    size = 3.5 + (largest - 3.5) * np.sqrt(persons / persons.max(initial=1))
    return {
        "x": small(rows["ability"]),
        "y": small(rows["proportion"]),
        "customdata": persons,
        "mode": "markers",
        "marker": {"color": GREY, "size": size, "opacity": 0.9, "line": {"width": 0}},
        "name": "Observed",
        "legendgroup": "Observed",
        "hovertemplate": "%{y:.0%} right, of about %{customdata:,.0f} persons",
    }
