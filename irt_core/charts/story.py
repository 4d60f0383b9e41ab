"""The story's charts: large type, and sliders that move in the browser with no call back."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from irt_core.analysis.sample_size import rounded
from irt_core.charts.marks import segments
from irt_core.charts.style import BLUE, GREY, VERMILION, Trace, axis, faded, figure, label, panel
from irt_core.story.findings import Scene
from irt_core.story.pilots import POOLED, SEPARATE

ALONE, TOGETHER = "Without pooling", "With pooling"
_ERROR, _PULL = "Typical error", "Pull toward the middle"
_TYPE, _SLIDER_GAP = 17, 72
_GLIDE = {
    "mode": "immediate",
    "frame": {"duration": 250, "redraw": False},
    "transition": {"duration": 250, "easing": "cubic-out"},
}


def noisy(scene: Scene, benchmark: str) -> go.Figure:
    def draw(step: int) -> list[Trace]:
        return _against(_at(scene, step), benchmark, "Estimate from the pilot", VERMILION)

    labels = [f"Pilot {step + 1}" for step in scene.steps.index]
    return _with_slider(draw, labels, _layout(scene))


def slider(scene: Scene, benchmark: str) -> go.Figure:
    pull, error = scene.steps["pull"], scene.steps["error"]

    def draw(step: int) -> list[Trace]:
        # As many points at every step, so that the line grows smoothly.
        traced = np.minimum(scene.steps.index, step)
        side = [
            _line(pull[traced], error[traced], BLUE),
            _marked(pull[step], error[step], f"{error[step]:.2f}", BLUE),
        ]
        return _against(_at(scene, step), benchmark, "Estimate", BLUE) + _beside(side)

    made = _with_slider(draw, ["\u00a0"] * len(pull), _layout(scene, *_error_axes(error)))
    # Plotly drops labels of steps on a narrow screen, and the ends must always show.
    for x, side, words in ((0.02, "left", "No pooling"), (0.98, "right", "Complete pooling")):
        place = {"x": x, "y": 0, "xref": "paper", "yref": "paper", "yshift": -_SLIDER_GAP - 44}
        look = {"xanchor": side, "yanchor": "middle", "showarrow": False, "font": {"size": _TYPE}}
        made.add_annotation(place | look, text=f"<b>{words}</b>")
    return made


def chosen(scene: Scene, path: Scene, benchmark: str) -> go.Figure:
    pull, error = scene.steps.iloc[0]
    side = [
        _line(path.steps["pull"], path.steps["error"], GREY),
        _marked(pull, error, "Chosen", BLUE, "bottom center"),
    ]
    axes = _error_axes(pd.concat([path.steps["error"], scene.steps["error"]]))
    return _large(_moves(scene.items, benchmark) + _beside(side), _layout(scene, *axes))


def more_people(scene: Scene, benchmark: str) -> go.Figure:
    sizes, pull = scene.steps["n_persons"], scene.steps["pull"]

    def draw(step: int) -> list[Trace]:
        side = [
            _line(sizes, pull, GREY),
            _marked(sizes[step], pull[step], f"{pull[step]:.0%}", BLUE),
        ]
        return _moves(_at(scene, step), benchmark) + _beside(side)

    y = axis(_PULL, range=[min(pull.min() - 0.05, 0), 1.1], tickformat=".0%")
    return _with_slider(draw, [f"{n:,} people" for n in sizes], _layout(scene, _people(sizes), y))


def price(scene: Scene, benchmark: str) -> go.Figure:
    bars = [
        {"type": "bar", "x": list(scene.steps["who"]), "y": _plain(scene.steps[setting])}
        | {"marker": {"color": colour}, "texttemplate": "%{y:.2f}", "textposition": "outside"}
        | {"textfont": {"size": _TYPE}, "showlegend": False, "hoverinfo": "skip"}
        for setting, colour in ((SEPARATE, VERMILION), (POOLED, BLUE))
    ]
    top = 1.2 * scene.steps[[SEPARATE, POOLED]].to_numpy().max()
    layout = _layout(scene, axis(), axis(_ERROR, range=[0, top]))
    layout["yaxis"]["title"]["text"] = "Sharpness, averaged over the pilots"
    place = int(scene.items["unusual"].argmax())
    layout["shapes"] = [
        {"x0": place - 0.5, "x1": place + 0.5, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
        | {"fillcolor": faded(GREY, 0.18), "line": {"width": 0}}
    ]
    return _large(_moves(scene.items, benchmark) + _beside(bars), layout)


def decision(scene: Scene) -> go.Figure:
    curves, (planned, needed, error) = scene.steps, scene.items.iloc[0]
    traces = [
        _line(curves["n_persons"], curves[setting], colour) | {"name": name, "showlegend": True}
        for setting, colour, name in ((SEPARATE, VERMILION, ALONE), (POOLED, BLUE, TOGETHER))
    ]
    traces.append(_marked(planned, error, f"{planned:,.0f} people", VERMILION, "top right"))
    if 0 < needed < np.inf:
        same = _line([needed, planned], [error, error], GREY)
        same["line"]["dash"] = "dot"
        traces += [same, _marked(needed, error, f"{rounded(needed):,} people", BLUE, "bottom left")]
    y = axis(_ERROR, range=[0, 1.1 * curves[[SEPARATE, POOLED]].to_numpy().max()])
    return _large(traces, {"xaxis": _people(curves["n_persons"]), "yaxis": y})


def _at(scene: Scene, step: int) -> pd.DataFrame:
    return scene.items[scene.items["step"] == step]


def _against(items: pd.DataFrame, benchmark: str, name: str, colour: str) -> list[Trace]:
    return [
        _stems(items["benchmark"], items["estimate"], colour),
        _benchmark(items, benchmark),
        _dots(items, "estimate", name, {"color": colour}),
    ]


def _moves(items: pd.DataFrame, benchmark: str) -> list[Trace]:
    hollow = {"color": VERMILION, "symbol": "circle-open", "line": {"width": 2.5}}
    return [
        _stems(items["before"], items["estimate"], GREY),
        _benchmark(items, benchmark),
        _dots(items, "before", ALONE, hollow),
        _dots(items, "estimate", TOGETHER, {"color": BLUE}),
    ]


def _benchmark(items: pd.DataFrame, name: str) -> Trace:
    marker = {"symbol": "line-ew", "line": {"color": GREY, "width": 4}}
    return _dots(items, "benchmark", name, marker, 1.4)


def _dots(items: pd.DataFrame, column: str, name: str, marker: Trace, scale: float = 1) -> Trace:
    return {
        "x": list(range(len(items))),
        "y": _plain(items[column]),
        "mode": "markers",
        "marker": marker | {"size": scale * float(np.clip(400 / len(items), 6, 14))},
        "name": name,
        "text": [label(item, 40) for item in items["item"]],
        "hovertemplate": "%{text}: %{y:.2f}",
    }


def _stems(start: pd.Series, end: pd.Series, colour: str) -> Trace:
    places = np.arange(len(start))
    return _line(segments(places, places), segments(start, end), faded(colour, 0.55), 2)


def _line(x: ArrayLike, y: ArrayLike, colour: str, width: float = 4) -> Trace:
    style = {"mode": "lines", "line": {"color": colour, "width": width, "simplify": False}}
    return {"x": _plain(x), "y": _plain(y), "hoverinfo": "skip", "showlegend": False} | style


def _marked(x: float, y: float, text: str, colour: str, where: str = "top center") -> Trace:
    words = {"text": [f"<b>{text}</b>"], "textposition": where, "textfont": {"size": _TYPE + 2}}
    dot = {"mode": "markers+text", "marker": {"color": colour, "size": 18}, "cliponaxis": False}
    return _line([x], [y], colour) | words | dot


def _plain(values: ArrayLike) -> list[float | None]:
    """Lists, since Plotly does not unpack its binary arrays inside frames."""
    return [None if np.isnan(x) else round(x, 3) for x in np.asarray(values, float).tolist()]


def _beside(traces: list[Trace]) -> list[Trace]:
    return [trace | panel(1) for trace in traces]


def _error_axes(errors: pd.Series) -> tuple[Trace, Trace]:
    margin = 0.3 * float(np.ptp(errors)) + 0.005
    return (
        axis(_PULL, range=[-0.08, 1.08], tickvals=[0, 0.5, 1], tickformat=".0%"),
        axis(_ERROR, range=[max(errors.min() - margin, 0), errors.max() + margin], nticks=6),
    )


def _people(sizes: pd.Series) -> Trace:
    ends = np.log10([sizes.min() / 1.3, sizes.max() * 1.3]).tolist()
    ticks = {"tickvals": list(sizes), "ticktext": [f"{n:,}" for n in sizes], "tickangle": 0}
    return axis("People in the pilot", type="log", range=ends, **ticks)


def _layout(scene: Scene, x: Trace | None = None, y: Trace | None = None) -> Trace:
    """The items, and a second panel if its axes are given. No axis moves with a slider."""
    values = scene.items.filter(["benchmark", "estimate", "before"]).max().max()
    size = int((scene.items["step"] == 0).sum())
    across = {"range": [-0.7, size - 0.3], "showticklabels": False, "showgrid": False}
    layout = {
        "xaxis": axis("Questions, from the bluntest to the sharpest", **across),
        "yaxis": axis("Sharpness", range=[0, 1.06 * values]),
    }
    if x and y:
        layout["xaxis"]["domain"] = [0, 0.58]
        layout["xaxis2"] = x | {"domain": [0.7, 1], "anchor": "y2"}
        layout["yaxis2"] = y | {"anchor": "x2"}
    return layout


def _large(traces: list[Trace], layout: Trace) -> go.Figure:
    font = {"size": _TYPE}
    for name in [name for name in layout if "axis" in name]:
        layout[name]["title"]["font"] = font
        layout[name] |= {"tickfont": {"size": _TYPE - 2}, "fixedrange": True}
        layout[name]["title"]["standoff"] = 22
    made = figure(traces, **layout)
    return made.update_layout(legend={"font": font, "itemclick": False, "itemdoubleclick": False})


def _with_slider(
    draw: Callable[[int], list[Trace]], labels: Sequence[str], layout: Trace
) -> go.Figure:
    steps = [
        {"label": text, "method": "animate", "args": [[str(step)], _GLIDE]}
        for step, text in enumerate(labels)
    ]
    colours = {"bgcolor": faded(BLUE, 0.7), "activebgcolor": BLUE, "bordercolor": BLUE}
    place = {
        "x": 0.02,
        "len": 0.96,
        "y": 0,
        "pad": {"t": _SLIDER_GAP},
        "currentvalue": {"visible": False},
    }
    control = {"steps": steps, "font": {"size": _TYPE - 1}, "tickcolor": GREY} | colours | place
    made = _large(draw(0), layout | {"sliders": [control]})
    made.frames = [{"name": str(step), "data": draw(step)} for step in range(len(labels))]
    return made
