"""Views of a fit. Each is written once, for its page, the report, the workbook and `fit.plot`."""

from collections.abc import Sequence
from importlib import import_module
from itertools import islice
from typing import Any

import plotly.graph_objects as go

from irt_core.charts.style import Chart
from irt_core.errors import InputError
from irt_core.posterior.fit import Fit
from irt_core.scoring.scale import Scale
from irt_core.views.blocks import Verdict, flattened
from irt_core.views.options import Option
from irt_core.views.registry import VIEWS, View, view
from irt_core.views.shown import Shown

__all__ = ["VIEWS", "Shown", "View", "names", "plot", "view"]

# Importing registers them, and their order is that of the tabs and of a section's parts.
_MODULES = (
    *("cautions", "review", "features", "curves", "shrinkage", "estimates", "testlets", "persons"),
    *("checks", "dimensionality", "decisions", "comparison", "shape", "groups", "clusters", "dif"),
    *("linking", "scales", "dimensions", "diagnostics", "samplers"),
)
for _module in _MODULES:
    import_module(f"{__name__}.{_module}")


def names(fit: Fit) -> list[str]:
    """The charts that `plot` can draw of this fit alone."""
    return [x.name for x in VIEWS.values() if x.plotted and x.applies(fit) and not x.compares]


def plot(
    fit: Fit,
    name: str,
    *,
    compare: Fit | Sequence[Fit] = (),
    scale: Scale | None = None,
    chart: int = 0,
    **options: Any,
) -> go.Figure:
    """The chart of this name, such as `plot(fit, "curves", items=["q1"])`.

    `compare` adds other fits of the same data, which "shrinkage" and its like need. Where a view
    has several charts, `chart` counts from 0. The other options are the controls of its page.
    """
    found = VIEWS.get(name)
    if not (found and found.plotted and found.applies(fit)):
        what = "This fit has no" if found and found.plotted else "There is no"
        paired = [x.name for x in VIEWS.values() if x.plotted and x.applies(fit) and x.compares]
        raise InputError(
            f"{what} chart named {name!r}. Choose from: {', '.join(names(fit))}. "
            f"With compare=another fit, also: {', '.join(paired)}."
        )
    asked, said = dict[str, Option](), list[str]()

    def ask(option: Option) -> Any:
        asked[option.name] = option
        return option.checked(options[option.name]) if option.name in options else option.default

    fits = [fit, *([compare] if isinstance(compare, Fit) else compare)]
    shown = Shown.of(fits, ask=ask, scale=scale)
    if not found.is_for(shown):
        raise InputError(f"The chart {name!r} is of two fits: give the other as compare=.")

    def is_chart(block: object) -> bool:
        if isinstance(block, Verdict):
            said.extend(block.listed)
        return isinstance(block, Chart)

    # A view is built only as far as the chart.
    drawn = next(islice(filter(is_chart, flattened(found.blocks(shown))), chart, None), None)
    if not isinstance(drawn, Chart):
        which = f"no chart {chart}" if chart else "nothing to draw"
        raise InputError(" ".join([f"{name!r} has {which} for this fit.", *said]))
    if unknown := [x for x in options if x not in asked]:
        offered = f"Its options are: {', '.join(asked)}." if asked else "It has none."
        raise InputError(f"The chart {name!r} has no option {unknown[0]!r}. {offered}")
    return drawn.figure.update_layout(template="plotly_white")
