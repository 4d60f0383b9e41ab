"""Charts of how many dimensions the items have."""

import numpy as np
import plotly.graph_objects as go

from irt_core.analysis.items.dimensionality import Dimensionality
from irt_core.charts.style import (
    BLUE,
    GREY,
    VERMILION,
    Chart,
    Trace,
    faded,
    figure,
    label,
    named_ticks,
)

_MOST_NAMED, _SPARE_EIGENVALUES = 40, 6


def charts(found: Dimensionality) -> list[Chart]:
    if found.correlations.empty:
        return []
    boxes = " Each box is a proposed scale." if found.scales else ""
    return [
        Chart(
            "Correlations of the items",
            correlation_map(found),
            "Blue items go together, and orange ones run against each other. The correlations "
            f"are polychoric, so an item's difficulty does not lower them.{boxes}",
        ),
        Chart(
            "Parallel analysis",
            scree_plot(found),
            "A dimension counts if it, and each before it, is stronger than chance makes it in 99 "
            "of 100 simulated data sets.",
        ),
    ]


def correlation_map(found: Dimensionality) -> go.Figure:
    matrix = found.correlations
    names, size = [label(item, 16) for item in matrix], len(matrix)
    cells = go.Heatmap(
        z=np.where(np.eye(size), np.nan, matrix.round(2)),
        text=[[f"{row} with {column}" for column in names] for row in names],
        zmin=-1,
        zmax=1,
        colorscale=[[0, VERMILION], [0.5, faded(GREY, 0.05)], [1, BLUE]],
        colorbar={"thickness": 10, "outlinewidth": 0, "dtick": 0.5},
        hoverongaps=False,
        hovertemplate="%{text}: %{z:.2f}<extra></extra>",
    )
    scales = found.items.set_index("item")["scale"][matrix.index].to_numpy()
    spans = [np.flatnonzero(scales == scale.name)[[0, -1]] for scale in found.scales]
    boxes = [
        {"x0": a - 0.5, "y0": a - 0.5, "x1": b + 0.5, "y1": b + 0.5, "line": {"color": GREY}}
        for a, b in spans
    ]
    ticks = named_ticks(names)
    if size > _MOST_NAMED:
        ticks = named_ticks([label(scale.name, 16) for scale in found.scales])
        ticks["tickvals"] = [span.mean() for span in spans]
    ticks |= {"tickfont": {"size": 10}}
    return figure(
        [cells],
        y="Item",
        xaxis=ticks | {"tickangle": -90},
        yaxis=ticks | {"autorange": "reversed"},
        shapes=boxes,
        height=460,
    )


def scree_plot(found: Dimensionality) -> go.Figure:
    rows = found.eigenvalues.head(found.count + _SPARE_EIGENVALUES)
    counts = rows["dimension"] <= found.count
    real = {"size": 11, "symbol": np.where(counts, "circle", "circle-open"), "color": BLUE}
    lines: tuple[tuple[str, str, Trace, Trace], ...] = (
        ("eigenvalue", "These items", {"mode": "lines+markers", "marker": real}, {"color": BLUE}),
        ("unrelated", "Chance: unrelated items", {}, {"color": GREY, "dash": "dash"}),
        ("one_dimensional", "Chance: one dimension", {}, {"color": VERMILION, "dash": "dot"}),
    )
    traces = [
        go.Scatter(
            {"mode": "lines"} | look,
            x=rows["dimension"],
            y=rows[column],
            name=name,
            line=line,
            hovertemplate="%{y:.2f}",
        )
        for column, name, look, line in lines
        if rows[column].notna().any()
    ]
    return figure(
        traces,
        "Dimension",
        "Strength (eigenvalue)",
        xaxis={"dtick": 1},
        yaxis={"rangemode": "tozero"},
        height=460,
    )
