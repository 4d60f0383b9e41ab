"""Pass marks and short forms."""

import pandas as pd
import plotly.graph_objects as go

from irt_core.charts.marks import band, entry, reference, small
from irt_core.charts.style import (
    BLUE,
    GREY,
    ORANGE,
    VERMILION,
    Style,
    Trace,
    axis,
    category_style,
    faded,
    figure,
    panel,
    panels,
)

_PERCENT = {"tickformat": ".0%"}


def outcome_plot(figures: pd.DataFrame) -> go.Figure:
    """From a row for each mark: pass_rate, false_pass and false_fail."""
    passed, marks = figures["pass_rate"], [f"Mark {n}" for n in figures.index]
    outcomes = (
        ("Rightly fail", 1 - passed - figures["false_fail"], faded(GREY, 0.55)),
        ("Wrongly fail", figures["false_fail"], ORANGE),
        ("Wrongly pass", figures["false_pass"], VERMILION),
        ("Rightly pass", passed - figures["false_pass"], BLUE),
    )
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "x": 100 * shares,
            "y": marks,
            "name": name,
            "marker": {"color": colour},
            "texttemplate": "%{x:.0f}",
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hovertemplate": "%{x:.1f} of 100",
        }
        for name, shares, colour in outcomes
    ]
    drawn = figure(
        bars,
        "Of 100 new persons",
        xaxis={"range": [0, 100]},
        yaxis={"showticklabels": len(marks) > 1, "autorange": "reversed"},
        barmode="stack",
        height=130 + 45 * len(marks),
    )
    return drawn.update_layout(legend_traceorder="normal")


def passing_plot(style: Style, curves: pd.DataFrame, cuts: pd.Series, title: str) -> go.Figure:
    """The chance of passing each mark. `cuts` are on the same scale as the curves' abilities."""
    traces: list[Trace] = []
    for place, (_, curve) in enumerate(curves.groupby("cut")):
        own = category_style(f"Mark {place + 1}", place) if len(cuts) > 1 else style
        area, line = band(own, curve)
        line["hovertemplate"] = (
            "At %{x:.4g}: %{y:.0%} (%{customdata[0]:.0%} to %{customdata[1]:.0%})"
        )
        traces += [area, line, reference([cuts.iloc[place]] * 2, [0, 1], "Pass mark", not place)]
    rising = curves["ability"][curves["median"].between(0.005, 0.995)]
    ends = [min([*rising, *cuts]), max([*rising, *cuts])]
    margin = max(ends[1] - ends[0], curves["ability"].std() / 2) / 5
    across = {"range": [ends[0] - margin, ends[1] + margin]}
    up = _PERCENT | {"range": [-0.02, 1.02]}
    return figure(traces, title, "Chance of passing", xaxis=across, yaxis=up, height=320)


def length_plot(style: Style, lengths: pd.DataFrame, chosen: int) -> go.Figure:
    traces: list[Trace] = []
    for place, (name, form) in enumerate((("accuracy", ".1%"), ("information", ".2f"))):
        columns = {
            "length": "ability",
            name: "median",
            f"{name}_low": "low",
            f"{name}_high": "high",
        }
        area, line = band(style, lengths.rename(columns=columns), not place)
        line |= {"mode": "lines+markers", "hovertemplate": f"%{{x}} items: %{{y:{form}}}"}
        plugged = reference(
            lengths["length"], lengths[f"{name}_plug_in"], "Items taken as exact", not place
        )
        ring = {
            "x": [chosen],
            "y": small(lengths[name][lengths["length"] == chosen]),
            "mode": "markers",
            "marker": {"symbol": "circle-open", "size": 16, "color": ORANGE, "line": {"width": 3}},
            "hoverinfo": "skip",
        } | entry(Style("Your form", ORANGE), not place)
        traces += [x | panel(place) for x in (area, line, plugged, ring)]
    layout = panels(
        ["Right decisions", "Information"],
        [axis("Items in the form")] * 2,
        [axis(**_PERCENT), axis(rangemode="tozero")],
        columns=2,
        row_height=250,
        column_gap=0.08,
    )
    return go.Figure(traces, layout)
