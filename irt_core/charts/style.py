"""What all charts share: one colour per model, safe labels and a common layout."""

import html
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import plotly.graph_objects as go

from irt_core.models.model import Model
from irt_core.models.model_file import model_to_json
from irt_core.models.presets import NAMED
from irt_core.models.structure import NO_STRUCTURE
from irt_core.posterior.fit import Fit

# Okabe and Ito's hues, less black and yellow, which vanish on one background or the other.
BLUE, GREEN, VERMILION, ORANGE, PINK = "#1B7FC4", "#009E73", "#D55E00", "#E69F00", "#CC79A7"
SKY, LEAF = "#56B4E9", "#2FA35F"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY)
GREY = "#858B94"  # data, priors and reference lines: whatever is not a model's estimate

_PRESET_COLOURS = {
    "pooled": BLUE,
    "unpooled": LEAF,
    "oh2pl": SKY,
    "sh2pl": GREEN,
    "nh2pl1": VERMILION,
    "nh2pl2": ORANGE,
    "nh2pl3": PINK,
    "1pl": "#44AA99",
    "3pl": "#AA4499",
    "gpcm": "#6F63C9",
    "graded": "#2E9BB0",
    "m2pl": "#B0682B",
    "m3pl": "#5E8C31",
    "mgpcm": "#9A6FB0",
    "mgraded": "#3D7EA6",
}
_OTHER_COLOURS = ("#8E6BD8", "#999933", "#5C7C99", "#B8508F", "#A6761D")
# By a baseline's key: colour, marker and dash.
_BASELINES = {
    "mml": (VERMILION, "diamond", "dot"),
    "unpooled": (LEAF, "square", "dash"),
    "pooled": (BLUE, "circle", "solid"),
}
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "triangle-down", "star")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")

Trace = dict[str, Any]


def model_colour(model: Model | str) -> str:
    """A preset's own colour; any other model or name gets one that follows from its content."""
    if isinstance(model, Model):
        if not model.item_prior.proper:  # marginal maximum likelihood
            return VERMILION
        model = replace(
            model, **NO_STRUCTURE, testlets=None
        )  # with groups, a preset keeps its colour
        presets = (name for name, preset in NAMED.items() if preset == model)
        model = next(presets, None) or model_to_json(replace(model, name=""))
    other = _OTHER_COLOURS[zlib.crc32(model.encode()) % len(_OTHER_COLOURS)]
    by_suffix = {"separate": VERMILION, "unpooled": LEAF}.get(model.rpartition("-")[2], other)
    return _PRESET_COLOURS.get(model, by_suffix)


@dataclass(frozen=True)
class Style:
    """How one fit is drawn. The name says if it did not converge."""

    name: str
    colour: str
    symbol: str = "circle"
    dash: str = "solid"
    formula: str = ""  # goes with its numbers into every export

    @property
    def legend(self) -> str:
        return label(self.name, 64)


@dataclass(frozen=True)
class Chart:
    name: str
    figure: go.Figure
    reading: str  # how to read it


def styles(fits: Mapping[str, Fit]) -> dict[str, Style]:
    """Styles for named fits that share a chart: no two have the same colour and marker."""
    found: dict[str, Style] = {}
    for place, (name, fit) in enumerate(fits.items()):
        taken = {style.colour for style in found.values()}
        choices = (model_colour(fit.model), *_OTHER_COLOURS)
        found[name] = Style(
            name + ("" if fit.diagnostics.converged else " ⚠ not converged"),
            next((colour for colour in choices if colour not in taken), choices[0]),
            _SYMBOLS[place % len(_SYMBOLS)],
            _DASHES[place % len(_DASHES)],
            fit.model.formula,
        )
    return found


def baseline_style(key: str, name: str) -> Style:
    """Usual software, a fixed prior and pooling look the same on every page."""
    return Style(name, *_BASELINES[key])


def unflagged(style: Style) -> Style:
    """Beside flagged marks, a fit gives up their colour."""
    return replace(style, colour=GREY) if style.colour == VERMILION else style


def category_style(name: str, place: int) -> Style:
    """Colours come round again on a long scale, under another dash."""
    dash, colour = divmod(place, len(PALETTE))
    return Style(name, PALETTE[colour], dash=_DASHES[dash])


def label(text: object, at_most: int | None = None) -> str:
    """Users' text for a title, tick, legend or hover, shortened in the middle if it must be."""
    text = " ".join(str(text).split())
    if at_most and len(text) > at_most:
        tail = at_most // 3
        text = f"{text[: at_most - tail - 1]}…{text[-tail:]}"
    # Plotly reads HTML tags, %{...} in templates, and $...$ wherever MathJax is loaded.
    return html.escape(text, quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def axis(title: str | None = None, **settings: Any) -> dict[str, Any]:
    return {"title": {"text": title}, "zeroline": False, "automargin": True} | settings


def named_ticks(labels: Sequence[str]) -> dict[str, Any]:
    """By place, since two long names can be shortened to the same label."""
    return {"tickvals": list(range(len(labels))), "ticktext": list(labels), "showgrid": False}


def figure(
    traces: Sequence[Any], x: str | None = None, y: str | None = None, **layout: Any
) -> go.Figure:
    """Traces in the common layout, with axis titles x and y.

    Text and background colours are left to the page's theme. Entries of `xaxis` and `yaxis` add to
    the defaults; any other keyword replaces that part of the layout.
    """
    common = {
        "height": 400,
        "margin": {"l": 10, "r": 10, "t": 36, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"namelength": -1},
        "xaxis": axis(x) | layout.pop("xaxis", {}),
        "yaxis": axis(y) | layout.pop("yaxis", {}),
    }
    return go.Figure(list(traces), common | layout)


def panels(
    titles: Sequence[str | None],
    x: Sequence[dict[str, Any]],
    y: Sequence[dict[str, Any]],
    *,
    columns: int,
    row_height: int,
    row_gap: int = 50,
    column_gap: float = 0.03,
) -> dict[str, Any]:
    """The layout of a grid of panels, given each one's axes. `panel` sends a trace to one.

    make_subplots does the same, but takes several times as long as the rest of a redraw.
    """
    rows = -(-len(titles) // columns)
    inner = rows * row_height + (rows - 1) * row_gap
    width = (1 - (columns - 1) * column_gap) / columns
    layout: dict[str, Any] = {
        "height": inner + 120,
        "margin": {"l": 10, "r": 10, "t": 64, "b": 56},
        "legend": {"orientation": "h", "x": 0, "y": 1 + 26 / inner, "yanchor": "bottom"},
        "annotations": [],
    }
    for place, title in enumerate(titles):
        row, column = divmod(place, columns)
        left, top = column * (width + column_gap), 1 - row * (row_height + row_gap) / inner
        on = panel(place)
        across = {"domain": [left, min(left + width, 1)], "anchor": on["yaxis"]}
        up = {"domain": [max(top - row_height / inner, 0), top], "anchor": on["xaxis"]}
        layout["xaxis" + on["xaxis"][1:]] = x[place] | across
        layout["yaxis" + on["yaxis"][1:]] = y[place] | up
        if title:
            at = {"x": left + width / 2, "y": top, "xref": "paper", "yref": "paper"}
            anchors = {"xanchor": "center", "yanchor": "bottom", "showarrow": False}
            layout["annotations"].append(at | anchors | {"text": f"<b>{title}</b>"})
    return layout


def panel(place: int) -> Trace:
    number = place + 1 if place else ""
    return {"xaxis": f"x{number}", "yaxis": f"y{number}"}
