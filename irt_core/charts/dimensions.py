"""Charts of a multidimensional fit: by scale, or two dimensions at a time."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from irt_core.charts.curves import ability_axis
from irt_core.charts.marks import HDI, band, intervals, points, segments, small
from irt_core.charts.style import (
    GREY,
    PALETTE,
    Style,
    Trace,
    axis,
    category_style,
    faded,
    figure,
    label,
    named_ticks,
)

_CROSS = {"zeroline": True, "zerolinecolor": faded(GREY, 0.5)}
FURTHEST = 6  # the MDIFF beyond which an arrow would shrink all others to specks
_MOST_NAMED = 60
_LANE = 0.018  # of the chart's span


def slope_plot(slopes: pd.DataFrame) -> go.Figure:
    """From top to bottom, with a colour for each dimension."""
    traces: list[Trace] = []
    for place, (name, own) in enumerate(slopes.groupby("dimension", sort=False)):
        style, y = category_style(str(name), place), own.index.to_numpy()
        hover = {
            "text": [label(item, 40) for item in own["item"]],
            "customdata": small(own[["hdi_low", "hdi_high"]]),
            "hovertemplate": "%{text}: %{x:.2f} (%{customdata[0]:.2f} to %{customdata[1]:.2f})",
        }
        traces.append(intervals(style, (own["hdi_low"], own["hdi_high"]), (y, y)))
        traces.append(points(style, own["median"], y) | hover)
    rows = {"range": [len(slopes) - 0.4, -0.6], "showticklabels": len(slopes) <= _MOST_NAMED}
    return figure(
        traces,
        f"Slope: median and {HDI}",
        "Item",
        xaxis=_CROSS | {"showgrid": True, "rangemode": "tozero"},
        yaxis=named_ticks([label(item, 24) for item in slopes["item"]]) | rows,
        height=150 + 18 * min(len(slopes), _MOST_NAMED),
        showlegend=True,
    )


def information_plot(curves: pd.DataFrame) -> go.Figure:
    traces: list[Trace] = []
    for place, (name, own) in enumerate(curves.groupby("dimension", sort=False)):
        traces += band(category_style(str(name), place), own)
    axes = {"xaxis": ability_axis([curves]), "yaxis": {"rangemode": "tozero"}}
    return figure(traces, "Ability on the scale", "Information", showlegend=True, **axes)


def vector_plot(vectors: pd.DataFrame, x: str, y: str) -> go.Figure:
    """Items on one axis would hide each other, so each is moved aside into a lane of its own."""
    traces: list[Trace] = []
    vectors = vectors[vectors["MDIFF"].abs() <= FURTHEST]
    span = np.ptp(vectors[["x0", "x1", "y0", "y1"]].to_numpy()) if len(vectors) else 1
    for colour, on in zip(PALETTE, (x, y, f"{x} and {y}"), strict=False):
        rows = vectors[vectors["on"] == on].sort_values("MDIFF")
        lanes = (np.arange(len(rows)) - (len(rows) - 1) / 2) * _LANE * span
        lanes *= min(1, 12 / max(len(rows), 1))
        across = [rows[end] + lanes * (on == y) for end in ("x0", "x1")]
        up = [rows[end] + lanes * (on == x) for end in ("y0", "y1")]
        notes = [
            f"{label(row.item, 40)}<br>MDISC {row.MDISC:.2f}, MDIFF {row.MDIFF:.2f}, "
            f"{row.angle:.0f}° from {label(x)}"
            for row in rows.itertuples()
        ]
        head = {"symbol": ["circle", "arrow", "circle"] * len(rows), "size": [5, 12, 0] * len(rows)}
        traces.append(
            {
                "x": segments(*across),
                "y": segments(*up),
                "mode": "lines+markers",
                "name": f"On {label(on)}",
                "line": {"color": colour, "width": 2},
                "marker": head | {"angleref": "previous", "opacity": 1, "line": {"width": 0}},
                "text": np.repeat(notes, 3),
                "hovertemplate": "%{text}<extra></extra>",
            }
        )
    square = {"scaleanchor": "x"}
    return figure(traces, *_titles(x, y), xaxis=_CROSS, yaxis=_CROSS | square, height=540)


def surface_plot(surface: pd.DataFrame, what: str) -> go.Figure:
    x, y = _titles(surface.columns.name, surface.index.name)
    scene = {
        "xaxis": {"title": {"text": x}},
        "yaxis": {"title": {"text": y}},
        "zaxis": {"title": {"text": what}, "range": [0, 1], "tickformat": ".0%"},
        "camera": {"eye": {"x": -1.2, "y": -1.75, "z": 0.7}, "center": {"z": -0.2}},
        "aspectratio": {"x": 1, "y": 1, "z": 0.75},
    }
    trace = _heights(surface) | {"type": "surface", "cmin": 0, "cmax": 1, "showscale": False}
    return figure([trace], scene=scene, height=440, margin=dict.fromkeys("lrtb", 0))


def contour_plot(surface: pd.DataFrame) -> go.Figure:
    levels = {"start": 0.1, "end": 0.9, "size": 0.1, "showlabels": True, "labelformat": ".0%"}
    trace = _heights(surface) | {"type": "contour", "contours": levels, "showscale": False}
    return figure([trace], *_titles(surface.columns.name, surface.index.name), height=440)


def score_plot(style: Style, scores: pd.DataFrame, x: str, y: str) -> go.Figure:
    dots = points(style, scores["x"], scores["y"], False, size=6, opacity=0.5) | {
        "text": [label(person, 40) for person in scores["person"]],
        "customdata": small(scores[["sd_x", "sd_y"]]),
        "hovertemplate": "%{text}: %{x:.2f} (SD %{customdata[0]:.2f}), "
        "%{y:.2f} (SD %{customdata[1]:.2f})<extra></extra>",
    }
    across, up = (axis(title) | _CROSS for title in _titles(x, y))
    return figure([dots], xaxis=across, yaxis=up, height=440)


def _heights(surface: pd.DataFrame) -> Trace:
    return {
        "x": small(surface.columns),
        "y": small(surface.index),
        "z": small(surface),
        "colorscale": "Viridis",
        "hovertemplate": "At %{x:.1f} and %{y:.1f}: %{z:.0%}<extra></extra>",
    }


def _titles(x: object, y: object) -> tuple[str, str]:
    return f"Ability: {label(x)}", f"Ability: {label(y)}"
