"""The shape of abilities."""

from dataclasses import replace

import pandas as pd
import plotly.graph_objects as go

from irt_core.charts.curves import ability_axis
from irt_core.charts.marks import band, reference, small
from irt_core.charts.style import Style, axis, figure, label, panel, panels


def shape_plot(style: Style, curves: pd.DataFrame, narrow: bool = False) -> go.Figure:
    """A panel for each group, with the normal of the same mean and SD."""
    groups = list(curves.groupby("group", sort=False))
    traces, columns = [], 1 if narrow else min(len(groups), 2 if len(groups) < 5 else 3)
    style = replace(style, name="Estimated")
    for place, (_, curve) in enumerate(groups):
        normal = reference(small(curve["ability"]), small(curve["normal"]), "Normal", not place)
        traces += [x | panel(place) for x in (*band(style, curve, not place), normal)]
    up = {"range": [0, 1.05 * curves[["high", "normal"]].to_numpy().max()]}
    layout = panels(
        [label(name, 30) if len(groups) > 1 else None for name, _ in groups],
        [axis("Ability") | ability_axis([curves])] * len(groups),
        [axis(None if n % columns else "Density") | up for n in range(len(groups))],
        columns=columns,
        row_height=220 if len(groups) > columns else 300,
        row_gap=90,
        column_gap=0.06,
    )
    return figure(traces, **layout, showlegend=True)
