"""A study's means against one factor, in a grid of panels for two more."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from irt_core.charts.marks import entry, reference, small
from irt_core.charts.style import PALETTE, Style, Trace, axis, figure, label, model_colour
from irt_core.charts.style import panel as on_panel
from irt_core.charts.style import panels as grid
from irt_core.engines.baselines import USUAL, baseline_of
from irt_core.errors import InputError
from irt_core.models.model import Model
from irt_core.models.presets import PRESETS
from irt_core.models.structure import NO_STRUCTURE
from irt_core.study.names import factor_title, level_text, short_title

NOTHING = "No usable fit in this selection estimates that."
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star")
# These keep a chart under 1 MB, and readable.
_MOST_PANELS = 49
_MOST_LINES = 400
_MOST_POINTS = 8_000


def subscripts(text: str) -> str:
    return text.replace("_a", "<sub>a</sub>").replace("_b", "<sub>b</sub>")


def model_styles(models: Sequence[Model]) -> dict[str, Style]:
    """Presets keep their colours, and the other models take colours that are left."""
    known = [
        x
        for x in models
        if replace(x, **NO_STRUCTURE) in PRESETS.values() or baseline_of(x) == USUAL
    ]
    reserved, styles = [model_colour(model) for model in known], dict[str, Style]()
    spare = [colour for colour in (*PALETTE, "#8E6BD8", "#999933") if colour not in reserved]
    for place, model in enumerate(models):
        colour, name = model_colour(model), model.name
        is_free = model in known and all(style.colour != colour for style in styles.values())
        if name == (baseline := baseline_of(model)).key:
            name = f"{baseline.title} ({name})"
        if not model.abilities and any(x.abilities for x in models):
            name = f"{model.name}, normal"
        colour = colour if is_free or not spare else spare.pop(0)
        styles[model.name] = Style(name, colour, _SYMBOLS[place % len(_SYMBOLS)])
    return styles


def line_grid(
    table: pd.DataFrame,
    styles: Mapping[str, Style],
    x: str,
    y: str,
    title: str,
    *,
    columns: str | None = None,
    rows: str | None = None,
    guides: Sequence[float] = (),
    percent: bool = False,
) -> go.Figure:
    """A line for each model, with bars of two standard errors from the column Y_se."""
    if table.empty:
        raise InputError(NOTHING)
    across, down = (sorted(table[name].unique()) if name else [None] for name in (columns, rows))
    cells = [(row, column) for row in down for column in across]
    lines = len(cells) * table["model"].nunique()
    if len(cells) > _MOST_PANELS or lines > _MOST_LINES or len(table) > _MOST_POINTS:
        raise InputError("That is too much for one chart. Choose fewer panels, or filter.")
    levels = sorted(table[x].unique())
    # τ is drawn to scale, since crossings are read from it; other levels are evenly spaced.
    to_scale = x in ("tau_a", "tau_b") and pd.api.types.is_float_dtype(table[x])
    ticks = np.array(levels) if to_scale else np.arange(len(levels))
    marks: Trace = {"tickvals": ticks, "ticktext": [label(level_text(level)) for level in levels]}
    if to_scale and len(across) > 1:
        marks = {"nticks": 6}  # close levels' labels would overlap in a narrow panel
    span = float(np.ptp(ticks)) or 1.0
    reach = [ticks[0] - 0.06 * span, ticks[-1] + 0.06 * span]
    places = dict(zip(levels, ticks, strict=True))

    traces: list[Trace] = []
    listed: set[str] = set()
    keys = [table[name] if name else np.zeros(len(table)) for name in (rows, columns)]
    for (row, column, model), line in table.groupby([*keys, "model"], sort=False):
        where = on_panel(cells.index((row if rows else None, column if columns else None)))
        trace = _line(
            styles[model], line[x].map(places), line[y], line[f"{y}_se"], line["fits"], percent
        )
        traces.append(trace | entry(styles[model], model not in listed) | where)
        listed.add(model)
    for place in range(len(cells)):
        traces += [reference(reach, [at, at], "", False) | on_panel(place) for at in guides]

    titles, x_axes, y_axes = [], [], []
    for place, cell in enumerate(cells):
        named = [(name, level) for name, level in zip((rows, columns), cell, strict=True) if name]
        titles.append(
            ", ".join(f"{subscripts(short_title(x))} = {label(level_text(at))}" for x, at in named)
        )
        first, last = place % len(across) == 0, place >= len(cells) - len(across)
        x_axes.append(
            axis(subscripts(factor_title(x)) if last else None, range=reach, showgrid=False) | marks
        )
        y_axes.append(
            axis(subscripts(title) if first else None, showticklabels=first)
            | {"tickformat": "~%" if percent else "~g"}
            | ({"matches": "y"} if place else {})
        )
    height = 300 if len(down) == 1 else 230
    layout = grid(titles, x_axes, y_axes, columns=len(across), row_height=height, column_gap=0.025)
    return figure(traces, **layout)


def _line(
    style: Style, x: pd.Series, y: pd.Series, error: pd.Series, fits: pd.Series, percent: bool
) -> Trace:
    form = ".1%" if percent else ".3f"
    return {
        "x": small(x),
        "y": small(y),
        "error_y": {"array": small(2 * error), "color": style.colour, "thickness": 1, "width": 2},
        "customdata": small(np.column_stack([error, fits])),
        "mode": "lines+markers",
        "line": {"color": style.colour, "width": 2},
        "marker": {"symbol": style.symbol, "size": 7},
        "hovertemplate": f"%{{y:{form}}} (standard error %{{customdata[0]:{form}}}, "
        "%{customdata[1]:,} fits)",
    }
