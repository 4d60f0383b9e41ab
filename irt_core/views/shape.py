"""Abilities that are not normal."""

from irt_core.analysis.persons import shape
from irt_core.charts.shape import shape_plot
from irt_core.models.editing import shape_variants
from irt_core.models.latent.shapes import shape_name
from irt_core.posterior.fit import Fit
from irt_core.views.blocks import Blocks, Chart, Details, Download, FitButton, Table, Text, Verdict
from irt_core.views.checks import check_view
from irt_core.views.comparison import comparison
from irt_core.views.registry import view
from irt_core.views.shown import Shown

TAB = "Shape of ability"


def _is_shaped(fit: Fit) -> bool:
    return bool(fit.model.abilities)


@view("shape", TAB, applies=_is_shaped)
def against_the_normal(shown: Shown) -> Blocks:
    curves, percentiles = shown.first(shape.shape_curves), shown.first(shape.shape_percentiles)
    yield Verdict(shown.first(shape.shape_findings))
    yield Chart(
        TAB,
        shape_plot(shown.style, curves, shown.narrow),
        "How ability is spread, with its 95% band. Where the dashed normal leaves the band, the "
        "two differ. The shape rests on the items' curves being right: guessing that the model "
        "leaves out, for one, passes for a short tail of low abilities.",
    )
    yield Download("Density of ability", shown.own(curves))
    yield Table(TAB, shown.own(shown.first(shape.shape_measures)))
    yield Table(
        "Ability at each percentile",
        shown.own(percentiles if shown.fit.model.latent.has_groups else percentiles.iloc[:, 1:]),
        headings={"median": "ability", "normal": "if normal"},
        sheet="Percentiles of ability",
    )


@view("shape_comparison", TAB, section="", applies=_is_shaped, plotted=False)
def which_shape(shown: Shown) -> Blocks:
    wanted = shape_variants(shown.fit.model)
    fitted = {x.model: x for x in reversed([*shown.fits, *shown.others])}
    yield Text(
        "A shape earns its place if it predicts new persons better than the normal does.",
        "Which shape predicts best?",
    )
    if lacking := [model for model in wanted if model not in fitted]:
        yield FitButton("Fit the other shapes and compare", lacking, shown.fits[0].id)
    if len(present := [fitted[model] for model in wanted if model in fitted]) > 1:
        labels = [shape_name(x.model.abilities).capitalize() for x in present]
        yield from comparison(shown.with_fits(present), labels=labels)


@check_view(
    "other_shapes",
    "Compare models",
    applies=lambda fit: fit.diagnostics.has_chains and shape_variants(fit.model),
    plotted=False,
)
def other_shapes(shown: Shown) -> Blocks:
    fitted = [x.model for x in (*shown.fits, *shown.others)]
    if lacking := [model for model in shape_variants(shown.fit.model) if model not in fitted]:
        text = Text(
            "If abilities are skewed, heavy-tailed or in two humps, taking them for normal "
            "misplaces the easiest and hardest items, and the persons at either end."
        )
        button = FitButton("Fit the other shapes", lacking, shown.fits[0].id)
        yield Details("Are abilities normal?", [text, button])
