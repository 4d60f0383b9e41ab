"""Anchors' drift, and raw scores from one form to another."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from irt_core.charts.marks import band, intervals, points, reference
from irt_core.charts.style import (
    BLUE,
    GREY,
    VERMILION,
    Style,
    axis,
    figure,
    label,
    named_ticks,
    panel,
    panels,
)
from irt_core.posterior.drift import DRIFTED, STABLE

MOST_ANCHORS = 40
_KINDS = {DRIFTED: Style("Drifted", VERMILION, "diamond"), STABLE: Style("Stable", GREY)}
_CHANGES = {"harder_by": "← easier · harder →", "steeper_by": "← flatter · steeper →"}


def drift_plot(anchors: pd.DataFrame) -> go.Figure:
    """The drifted anchors first, and then from the most doubtful down."""
    rows = anchors.sort_values(["status", "p_value"], ignore_index=True)[:MOST_ANCHORS]
    names, ends, traces = [label(x, 24) for x in rows["item"]], [len(rows) - 0.4, -0.6], []
    for place, name in enumerate(_CHANGES):
        drawn = [reference([0, 0], ends, "No change", not place)]
        for status, own in rows.groupby("status"):
            style, y = _KINDS[str(status)], own.index
            hover = {"text": [names[n] for n in y], "hovertemplate": "%{text}: %{x:.2f}"}
            drawn += [
                intervals(style, (own[f"{name}_low"], own[f"{name}_high"]), (y, y)),
                points(style, own[name], y, not place) | hover,
            ]
        traces += [trace | panel(place) for trace in drawn]
    x = [axis(f"{title} (logits)", showgrid=True) for title in _CHANGES.values()]
    y = [axis(None, **named_ticks(names), range=ends, showticklabels=not n) for n in range(2)]
    titles = ["Change in difficulty", "Change in discrimination"]
    return figure(traces, **panels(titles, x, y, columns=2, row_height=max(20 * len(rows), 120)))


def equivalents_plot(table: pd.DataFrame, as_gain: bool) -> go.Figure:
    """With `as_gain`, the equivalent less the raw score, which shows a narrow band far better."""
    raw = table["raw_score"].to_numpy()
    ends = table[["equivalent", "hdi_low", "hdi_high"]].sub(raw * as_gain, axis=0)
    curve = ends.set_axis(["median", "low", "high"], axis=1).assign(ability=raw)
    area, line = band(Style("Equivalent", BLUE), curve, listed=False)
    line["hovertemplate"] = line["hovertemplate"].replace("ability %{x:.2f}", "%{x}")
    equal = [reference(raw[[0, -1]], np.zeros(2), "Equally hard forms")] if as_gain else []
    y = "Points to add" if as_gain else "Raw score on the second form"
    return figure([area, line, *equal], "Raw score on the first form", y, showlegend=as_gain)
