"""Groups, waves and item banks."""

from functools import partial

import plotly.graph_objects as go

from irt_core.analysis.groups import means, waves
from irt_core.charts import groups as charts
from irt_core.charts.marks import HDI
from irt_core.data.values import listed
from irt_core.models.editing import covariance_variants
from irt_core.posterior.fit import Fit
from irt_core.views.blocks import Beside, Blocks, Chart, FitButton, Table, Text, Verdict
from irt_core.views.comparison import comparison
from irt_core.views.curves import has_one_scale
from irt_core.views.options import one_of
from irt_core.views.registry import view
from irt_core.views.shown import Shown
from irt_core.views.wording import clarity, first_few, with_range

_MOST_NAMES_ON_PHONE = 16
SECTION = "Ability by group or wave"

group_view = partial(view, page="groups", section="")


def fitted_to_screen(shown: Shown, figure: go.Figure) -> go.Figure:
    """A phone has room for few names along an axis. A tap still gives each."""
    if shown.narrow and len(figure.layout.xaxis.ticktext) > _MOST_NAMES_ON_PHONE:
        figure.update_xaxes(showticklabels=False)
    return figure


def _has_waves(fit: Fit) -> bool:
    return fit.model.latent.has_waves


def has_several(fit: Fit) -> bool:
    return fit.model.latent.has_groups and len(fit.layout.design.groups.levels) > 1


@group_view("growth", "Growth", applies=_has_waves)
def growth(shown: Shown) -> Blocks:
    rows, paths = shown.first(means.group_abilities), shown.first(waves.paths)
    person = shown.ask(one_of("person", "Follow a person", paths["person"].unique(), "Nobody"))
    yield Chart(
        "Growth",
        charts.growth_plot(shown.style, rows, paths, person),
        f"The thick line is the mean with its {HDI}, which allows for those who dropped out. Thin "
        f"lines are the scores of up to {charts.MOST_PATHS} persons.",
    )
    yield Table("Abilities by wave", shown.own(rows.rename(columns={"group": "wave"})))
    yield Table("Paths", shown.own(paths))


@group_view(
    "abilities",
    "Abilities",
    section=SECTION,
    applies=lambda fit: (
        has_one_scale(fit) and not (fit.model.is_plain or fit.model.latent.has_regression)
    ),
)
def abilities(shown: Shown) -> Blocks:
    rows, noun = shown.first(means.group_abilities), shown.fit.layout.design.groups.name
    reference = list(rows["group"][rows["reference"]])
    scale = f"{listed(reference)} is at mean 0 and SD 1" if reference else "the bank sets the scale"
    densities = shown.first(means.ability_densities)
    figure = charts.curves_by_group(densities, list(rows["group"]), noun, "Density")
    chart = Chart("Abilities", figure, f"How ability is spread in each group; {scale}.")
    yield Beside([chart, Table("Mean and SD of ability", shown.own(rows))], min(len(rows), 2))
    if len(rows) == 1:
        names = {"mean": "median", "mean_low": "hdi_low", "mean_high": "hdi_high"}
        mean = with_range(rows.iloc[0].rename(names))
        yield Verdict([f"Mean ability on the bank's scale is {mean}."])


@group_view(
    "group_differences",
    "Abilities",
    section=SECTION,
    applies=lambda fit: has_one_scale(fit) and has_several(fit),
)
def differences(shown: Shown) -> Blocks:
    groups, rows = shown.first(means.group_abilities), shown.first(means.group_differences)
    base, noun = groups["group"][groups["reference"].argmax()], shown.fit.layout.design.groups.name
    from_base = rows[rows[["group", "other"]].eq(base).any(axis=1)]
    drawn = rows if len(rows) <= charts.MOST_ROWS else from_base
    names = list(drawn["group"] + " − " + drawn["other"])
    figure = charts.interval_plot(shown.style, names, drawn, "Difference in means", "Groups")
    reading = "A line that stays clear of 0 is a difference that chance is unlikely to explain."
    chart = Chart("Differences in mean ability", figure, reading)
    findings = [
        f"In mean ability, {noun} {row['group']!r} differs from {row['other']!r} by "
        f"{with_range(row)}: {clarity(row)}."
        for _, row in from_base.iterrows()
    ]
    table = Table("Differences in mean ability", shown.own(rows), sheet="Group differences")
    yield Beside([chart, Verdict(first_few(findings)), table])


@group_view("wave_correlations", "Covariance", section=SECTION, applies=_has_waves)
def wave_correlations(shown: Shown) -> Blocks:
    rows = shown.first(waves.wave_correlations)
    names = list(rows["wave"] + " and " + rows["other"])
    figure = charts.interval_plot(shown.style, names, rows, "Correlation", "Waves")
    reading = "The nearer to 1, the more persons keep their rank from one wave to the other."
    yield Chart("Correlations between waves", figure, reading)
    yield Table("Correlations between waves", shown.own(rows))


@group_view("covariance_structures", "Covariance", applies=_has_waves, plotted=False)
def covariance_structures(shown: Shown) -> Blocks:
    yield Text(
        "Unstructured gives every pair of waves its own correlation. Uniform has one correlation "
        "for all pairs, and Hankel one covariance.",
        "Which structure predicts best?",
    )
    wanted = covariance_variants(shown.fit.model)
    fitted = {x.model: x for x in reversed([*shown.fits, *shown.others])}
    if lacking := [model for model in wanted if model not in fitted]:
        yield FitButton("Fit and compare all three", lacking)
    else:
        yield from comparison(shown.with_fits(fitted[model] for model in wanted))
