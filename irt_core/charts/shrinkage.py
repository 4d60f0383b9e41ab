"""From the unpooled fit to the pooled one, an arrow for each item."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from irt_core.analysis.names import title
from irt_core.charts.marks import HDI, by_family, item_labels, points, segments
from irt_core.charts.style import GREY, Look, Trace, axis, figure, panel, panels

_MOST_NAMED = 60  # across all panels
_MANY = 150

Ends = tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True)
class Pair:
    unpooled: Look
    pooled: Look


def shrinkage_map(pair: Pair, rows: pd.DataFrame, across: str, up: str) -> go.Figure:
    """Items in the plane of two parameters."""
    x, y = (rows[rows["parameter"] == name] for name in (across, up))
    hover = f"%{{text}}: {across} = %{{x:.2f}}, {up} = %{{y:.2f}}"
    ends = [(part["unpooled"], part["pooled"]) for part in (x, y)]
    traces = _moves(pair, ends[0], ends[1], item_labels(x), hover)
    return figure(traces, title(across), title(up), height=370)


def shifts_by_item(pair: Pair, rows: pd.DataFrame) -> go.Figure:
    """Each estimate's move, with the truth where it is known."""
    return _by_item(pair, rows, "", "Estimate (median)")


def widths_by_item(pair: Pair, rows: pd.DataFrame) -> go.Figure:
    return _by_item(pair, rows, "_width", f"Width of the {HDI}")


def errors_by_item(pair: Pair, rows: pd.DataFrame) -> go.Figure:
    return _by_item(pair, rows, "_error", "Distance from the truth")


def _by_item(pair: Pair, rows: pd.DataFrame, suffix: str, y_title: str) -> go.Figure:
    """A panel for each parameter, with the items in order of their unpooled value."""
    before, after = f"unpooled{suffix}", f"pooled{suffix}"
    traces, titles, x, y = [], [], [], []
    parts = by_family(rows)
    for place, (name, part) in enumerate(parts.items()):
        part = part.sort_values(before)
        order = np.arange(1, len(part) + 1)
        names = item_labels(part, 20 if len(part) > _MANY else 40)  # every trace repeats them
        ends = part[before], part[after]
        drawn = _moves(pair, (order, order), ends, names, "%{text}: %{y:.2f}", listed=not place)
        if not suffix and "truth" in part:
            truth = Look("Truth", GREY, "x-thin")
            mark = {"size": 3 if len(part) > _MANY else 7, "line": {"color": GREY, "width": 1.5}}
            hover = {"text": names, "hovertemplate": "%{text}: %{y:.2f}"}
            drawn.append(points(truth, order, part["truth"], not place, **mark) | hover)
        traces += [trace | panel(place) for trace in drawn]
        ticks = {"tickvals": order, "ticktext": item_labels(part, 12), "tickangle": -90}
        ticks = ticks | {"tickfont": {"size": 10}} if len(part) * len(parts) <= _MOST_NAMED else {}
        titles.append(title(str(name)))
        x.append(axis("In order of the value without pooling", **ticks))
        y.append(axis(None if place else y_title, rangemode="tozero" if suffix else "normal"))
    layout = panels(titles, x, y, columns=len(titles), row_height=270, column_gap=0.06)
    return figure(traces, **layout)


def _moves(
    pair: Pair, x: Ends, y: Ends, names: list[str], hover: str, listed: bool = True
) -> list[Trace]:
    many = len(names) > _MANY
    size = 4 if many else 9
    # The head stands off from the pooled marker, so that neither hides the other.
    head = {
        "symbol": "arrow",
        "angleref": "previous",
        "color": GREY,
        "standoff": size / 2,
        "opacity": 1,
    }
    # On a very short arrow the head would stick out behind the start.
    has_room = np.hypot(_share_of_axis(x) * 2, _share_of_axis(y)) > size / 180
    arrows = {
        "x": segments(*x),
        "y": segments(*y),
        "mode": "lines+markers",
        "line": {"color": GREY, "width": 0.5 if many else 1.3},
        "marker": head | {"size": np.outer(has_room, [0, size, 0]).ravel(), "line": {"width": 0}},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    traces = [arrows]
    for end, look, role, symbol in (
        (0, pair.unpooled, "Without pooling", "circle-open"),
        (1, pair.pooled, "With pooling", "circle"),
    ):
        outline = {"width": 0 if end else 1 if many else 2}
        dots = points(look, x[end], y[end], listed, symbol=symbol, size=size, line=outline)
        traces.append(
            dots | {"name": f"{role}: {look.legend}", "text": names, "hovertemplate": hover}
        )
    return traces


def _share_of_axis(ends: Ends) -> np.ndarray:
    both = np.array(ends, dtype=float)
    return (both[1] - both[0]) / (np.ptp(both) or 1)
