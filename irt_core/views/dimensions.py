"""What a multidimensional fit says about its dimensions, items and persons."""

import pandas as pd

from irt_core.analysis.persons import dimensions
from irt_core.charts import dimensions as charts
from irt_core.charts.groups import interval_plot
from irt_core.views.blocks import Beside, Blocks, Chart, Metric, Table, Verdict, note
from irt_core.views.options import one_of
from irt_core.views.persons import found_persons
from irt_core.views.scales import dimension_view, has_dimensions
from irt_core.views.shown import Shown


def _plane(shown: Shown) -> tuple[str, str]:
    names = dimensions.loadings(shown.fit).names
    if len(names) == 2 and shown.medium == "page":
        return names[0], names[1]
    x = shown.ask(one_of("x", "Across", names))
    return x, shown.ask(one_of("y", "Up", [name for name in names if name != x]))


@dimension_view("correlations", "Correlations", section="Dimensions")
def correlations(shown: Shown) -> Blocks:
    rows = shown.first(dimensions.correlations)
    yield Verdict([dimensions.correlation_verdict(rows)], "unsure")
    reading = "These are correlations between the abilities themselves, free of measurement error."
    if shown.fit.model.latent.has_regression:
        reading += " They are among persons who are alike in the predictors."
    name = "Correlations between dimensions"
    pairs = list(rows["first"] + " with " + rows["second"])
    figure = interval_plot(shown.style, pairs, rows, "Correlation", "Dimensions")
    figure.update_xaxes(range=[-1.02 if rows["hdi_low"].min() < 0 else -0.02, 1.02])
    yield Chart(name, figure, reading)
    yield Table(name, rows, 3, printed=False)


@dimension_view("item_vectors", "Item vectors")
def item_vectors(shown: Shown) -> Blocks:
    x, y = _plane(shown)
    reading = (
        "An arrow points to the mix of abilities that its item measures best. It starts at the "
        "item's difficulty (MDIFF), and its length is its discrimination (MDISC). Arrows along an "
        "axis are drawn side by side. A flat or falling item has no arrow, nor has one with a "
        f"difficulty beyond ±{charts.FURTHEST}."
    )
    figure = charts.vector_plot(shown.first(dimensions.item_vectors, x, y), x, y)
    yield Beside([Chart("Item vectors", figure, reading)])
    yield Beside([Table("Item parameters", shown.first(dimensions.item_table))])


def _surface(shown: Shown) -> tuple[pd.DataFrame, str | None]:
    x, y = _plane(shown)
    items = dimensions.items_in_plane(shown.fit, x, y)
    item = shown.ask(one_of("item", "Item", items, "The whole test"))
    return shown.first(dimensions.response_surface, x, y, item), item


@dimension_view("surface", "Response surfaces")
def surface(shown: Shown) -> Blocks:
    heights, item = _surface(shown)
    what = "Share right" if item is None else "Chance right"
    figure = charts.surface_plot(heights, "Share of points" if shown.fit.responses.rated else what)
    reading = "Drag to turn it. Any other dimensions are held at their average."
    yield Beside([Chart("Response surface", figure, reading)])


@dimension_view("contours", "Response surfaces")
def contours(shown: Shown) -> Blocks:
    reading = (
        "Persons on one line do equally well. Where the lines slant, more of one ability makes up "
        "for less of the other."
    )
    yield Beside([Chart("Contours", charts.contour_plot(_surface(shown)[0]), reading)])


@dimension_view(
    "dimension_scores",
    "Person scores",
    applies=lambda fit: has_dimensions(fit) and len(fit.persons),
)
def scores(shown: Shown) -> Blocks:
    x, y = _plane(shown)
    reading = (
        "Each dot is a person. Scores borrow from the other dimensions, so they lie closer to a "
        "line than the abilities do."
    )
    figure = charts.score_plot(shown.style, shown.first(dimensions.score_pairs, x, y), x, y)
    yield Chart("Scores on two dimensions", figure, reading)
    yield found_persons(shown, "Scores by dimension")
    yield note("Columns without a dimension's name are for overall ability, their rescaled mean.")


@dimension_view("integration", "Accuracy", plotted=False)
def accuracy(shown: Shown) -> Blocks:
    run = shown.fit.diagnostics
    yield Metric("Nodes", str(run.nodes))
    yield Metric("Error while sampling", f"{run.integration_error:.2f}")
    yield Metric("Error in model comparison", f"{shown.first(dimensions.likelihood_error):.2f}")
    yield note(
        "Abilities are integrated out by a close approximation. Both errors are of the log "
        "likelihood of all the data, against a slower method. A fit is marked as unreliable if "
        "the first is over 1. Model comparison disregards differences under 4."
    )
