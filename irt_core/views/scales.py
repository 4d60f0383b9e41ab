"""Each dimension as a scale of its own: its items, scores, groups and covariates."""

from functools import partial

import pandas as pd

from irt_core.analysis.groups import by_dimension
from irt_core.analysis.persons import scales
from irt_core.charts import dimensions as charts
from irt_core.charts.estimates import ESTIMATE
from irt_core.charts.groups import MOST_ROWS, interval_plot
from irt_core.data.values import listed
from irt_core.posterior.fit import Fit
from irt_core.views.blocks import Blocks, Chart, Download, Table, Verdict, note
from irt_core.views.registry import view
from irt_core.views.shown import Shown
from irt_core.views.wording import first_few, with_range

_PER_SD = ["per_sd", "per_sd_low", "per_sd_high"]
_HEADINGS = {"reliability_alone": "reliability, own items alone"}


def has_dimensions(fit: Fit) -> bool:
    return fit.model.latent.multidimensional


dimension_view = partial(view, page="dimensions", section="", applies=has_dimensions)


@dimension_view("scale_slopes", "Scales", section="Dimensions")
def items(shown: Shown) -> Blocks:
    if len(shown.fit.persons):
        rows = shown.first(scales.reliabilities)
        yield Verdict([scales.reliability_verdict(rows)])
        yield Table("Reliability by dimension", rows, 2, _HEADINGS)
        yield note(
            "A score also draws on the answers to the scales that it correlates with. The "
            "reliability of a scale's own items alone is the one to set beside Cronbach's alpha."
        )
    yield Verdict(shown.first(scales.directions))
    rows = shown.first(scales.slopes_by_scale)
    reading = (
        "The further from 0, the more an item says about its scale. An item below 0 runs the other "
        "way, as a reverse-worded one should."
    )
    chart = Chart("Slopes by scale", charts.slope_plot(rows), reading)
    yield from (chart, Download(chart.name, shown.own(rows)))


@dimension_view("scale_information", "Information", section="Dimensions")
def information(shown: Shown) -> Blocks:
    rows = shown.first(scales.information)
    reading = (
        "A scale measures best where its curve is high. From its own items alone, a score is "
        "typically off by 1 ÷ √information: by 0.5 at a height of 4, and by 0.33 at 9."
    )
    chart = Chart("Information by scale", charts.information_plot(rows), reading)
    yield from (chart, Download(chart.name, shown.own(rows)))


@view(
    "scale_groups",
    "Abilities",
    page="groups",
    section="Ability by group or wave",
    applies=lambda fit: has_dimensions(fit) and fit.model.latent.has_groups,
)
def groups(shown: Shown) -> Blocks:
    rows, design = shown.first(by_dimension.group_moments), shown.fit.layout.design
    noun, base = design.groups.name, design.groups.levels[design.reference or 0]
    findings = [
        f"Against {noun} {base!r}, {level!r} {_clear(own)}."
        for level, own in rows.groupby("group", sort=False)
    ]
    yield Verdict(first_few(findings))
    names = [f"{x.dimension}: {x.group} − {base}" for x in rows.itertuples()]
    figure = interval_plot(shown.style, names, rows, "Difference in means", "Scale and groups")
    reading = (
        f"On each scale, {noun} {base!r} is at mean 0 and SD 1. A line that stays clear of 0 is a "
        f"difference that chance is unlikely to explain.{_left_out(rows)}"
    )
    yield Chart("Differences by scale", figure, reading)
    yield Table("Mean and SD by scale", shown.own(rows), 2, {"median": "mean"})


@view(
    "scale_coefficients",
    "Effects",
    page="groups",
    section="Covariates and clusters",
    applies=lambda fit: has_dimensions(fit) and fit.model.latent.has_regression,
)
def coefficients(shown: Shown) -> Blocks:
    rows = shown.first(by_dimension.coefficients)
    findings = [
        f"Other predictors being equal, with one unit more of {name!r}, ability {_clear(own)}."
        for name, own in rows.groupby("predictor", sort=False)
    ]
    yield Verdict(first_few(findings))
    names = list(rows["dimension"] + ": " + rows["predictor"])
    per_sd = rows[_PER_SD].set_axis(ESTIMATE, axis=1)
    figure = interval_plot(shown.style, names, per_sd, "Effect per SD", "Scale and predictor")
    reading = (
        "How much higher a scale's ability is for one SD more of a predictor, with the others held "
        f"equal. The table also has it for one unit of the file.{_left_out(rows)}"
    )
    yield Chart("Coefficients by scale", figure, reading)
    yield Table("Coefficients by scale", shown.own(rows), 2, {"median": "effect per unit"})
    yield note(
        "On each scale, 0 is the average person, and 1 is the SD among persons who are alike. The "
        "correlations between the scales are also among persons who are alike."
    )


def _clear(rows: pd.DataFrame) -> str:
    """The dimensions whose intervals leave out 0, to follow a subject."""
    clear = rows[(rows["hdi_low"] > 0) | (rows["hdi_high"] < 0)]
    if clear.empty:
        return "differs on no scale by more than chance could explain"
    each = "; ".join(f"on {x['dimension']!r} by {with_range(x)}" for _, x in clear.iterrows())
    rest = listed(rows["dimension"].drop(clear.index))
    return f"differs {each}" + (f". Chance could explain any difference on {rest}" if rest else "")


def _left_out(rows: pd.DataFrame) -> str:
    return f" The first {MOST_ROWS} are drawn." if len(rows) > MOST_ROWS else ""
