"""Precision against sample size, and promised against real precision in adaptive tests."""

import numpy as np
import plotly.graph_objects as go

from irt_core.analysis.sample_size import Needed
from irt_core.charts.marks import entry, points, reference, small
from irt_core.charts.style import BLUE, GREY, VERMILION, Look, axis, faded, figure, panel, panels
from irt_core.study.adaptive import TRUE_ITEMS, Consequences
from irt_core.study.planning import Precision


def _pair_looks(models: tuple[str, str]) -> dict[str, Look]:
    return {
        models[0]: Look(f"Without pooling ({models[0]})", VERMILION, "diamond"),
        models[1]: Look(f"With pooling ({models[1]})", BLUE),
    }


def precision_plot(found: Precision, y: str, target: float) -> go.Figure:
    """On two log axes, where the lines between the study's sizes are those that are read."""
    table, traces, sizes = found.table(), [], found.sizes
    looks = _pair_looks(found.models)
    for model, look in looks.items():
        rows = table[table["model"] == model]
        area = {
            "x": [*sizes, *sizes[::-1]],
            "y": small(np.r_[rows["high"], rows["low"][::-1]]),
            "mode": "none",
            "fill": "toself",
            "fillcolor": faded(look.colour, 0.18),
            "hoverinfo": "skip",
        }
        line = {"mode": "lines+markers", "line": {"color": look.colour, "width": 2.5}}
        line["hovertemplate"] = "%{y:.3f} with %{x:,} people"
        traces += [area | entry(look, False), points(look, sizes, rows["precision"]) | line]
    traces.append(reference([sizes[0], sizes[-1]], [target, target], "What you want"))
    pairs = zip(looks.values(), found.needed(target), strict=True)
    traces += [_crossing(look, needed, target) for look, needed in pairs if needed.in_range]
    steps = [x * 10.0**power for power in (-2, -1, 0) for x in (1, 1.5, 2, 3, 5, 7)]
    across = {"type": "log", "tickvals": sizes, "ticktext": [f"{n:,}" for n in sizes]}
    up = {"type": "log", "tickvals": steps, "tickformat": "~g"}
    return figure(traces, "People in the calibration sample", y, xaxis=across, yaxis=up, height=370)


def _crossing(look: Look, needed: Needed, target: float) -> dict[str, object]:
    words = {"mode": "markers+text", "text": [f"<b>{needed}</b>"], "textfont": {"size": 16}}
    where = "bottom left" if look.colour == BLUE else "top right"
    dot = points(look, [needed.persons], [target], False, size=15)
    return dot | words | {"textposition": where, "hoverinfo": "skip"}


def promise_plot(found: Consequences, length: int) -> go.Figure:
    """A panel for each calibration, with the gap between promise and delivery shaded."""
    looks, traces = _pair_looks(found.models), []
    by_model = dict(list(found.table.groupby("model")))
    x = small(by_model[TRUE_ITEMS]["length"])
    hover = {"mode": "lines", "hovertemplate": "%{y:.3f} after %{x} items"}
    for place, (model, look) in enumerate(looks.items()):
        rows = by_model[model]
        promised = {"y": small(rows["promised"]), "name": "Promised"}
        promised["line"] = {"color": look.colour, "dash": "dash", "width": 2.5}
        real = {"y": small(rows["real"]), "name": "Real", "fill": "tonexty"}
        real |= {"line": {"color": look.colour, "width": 3}, "fillcolor": faded(look.colour, 0.18)}
        ideal = {"y": small(by_model[TRUE_ITEMS]["real"]), "name": "Real, if the items were known"}
        ideal["line"] = {"color": GREY, "width": 1.5}
        own = [{"x": x, "showlegend": not place} | hover | t for t in (promised, real, ideal)]
        ends = found.at(length).loc[model, ["promised", "real"]]
        own.append(points(look, [length, length], ends, False, size=10) | {"hoverinfo": "skip"})
        traces += [trace | panel(place) for trace in own]
    y = [axis("Standard error of a score"), axis(matches="y", showticklabels=False)]
    titles = [look.legend for look in looks.values()]
    layout = panels(titles, [axis("Items given")] * 2, y, columns=2, row_height=230)
    layout["legend"]["traceorder"] = "normal"
    return figure(traces, **layout)
