"""Covariates and clusters."""

import numpy as np
import pandas as pd

from irt_core.analysis.groups import multilevel
from irt_core.charts import groups as charts
from irt_core.charts.estimates import ESTIMATE
from irt_core.charts.marks import HDI
from irt_core.digits import decimals
from irt_core.posterior.fit import Fit
from irt_core.views.blocks import Beside, Blocks, Chart, Table, Verdict, note
from irt_core.views.groups import fitted_to_screen, group_view
from irt_core.views.options import OneOf, one_of
from irt_core.views.shown import Shown
from irt_core.views.wording import clarity, first_few, with_range

_SECTION = "Covariates and clusters"
_PER_SD = ["per_sd", "per_sd_low", "per_sd_high"]


def _has_regression(fit: Fit) -> bool:
    return fit.model.latent.has_regression and not fit.model.latent.multidimensional


def _has_clusters(fit: Fit) -> bool:
    return _has_regression(fit) and bool(multilevel.cluster_terms(fit))


@group_view(
    "coefficients",
    "Effects",
    section=_SECTION,
    applies=lambda fit: _has_regression(fit) and fit.layout.design.predictors,
)
def coefficients(shown: Shown) -> Blocks:
    rows = shown.first(multilevel.coefficients)
    names, per_sd = list(rows["name"]), rows[_PER_SD].set_axis(ESTIMATE, axis=1)
    yield Chart(
        "Coefficients",
        charts.interval_plot(shown.style, names, per_sd, "Effect per SD", "Predictor"),
        "How much higher ability is for one SD more of a predictor, with the others held "
        "equal. The table also has it for one unit of the file, or over the first category.",
    )
    yield Verdict(first_few([_effect(shown.fit, row) for _, row in rows.iterrows()]))
    brief = rows[["name", *ESTIMATE, *_PER_SD]]
    headings = {"name": "predictor", "median": "effect per unit"}
    ordered = shown.own(rows[[*brief, *rows.columns.drop(brief.columns)]])
    yield Table("Coefficients", ordered, 2, headings, hidden=["parameter"], printed=brief)


def _effect(fit: Fit, row: pd.Series) -> str:
    """An SD of a predictor with two values is no amount by which two persons can differ."""
    per_sd = ""
    if len(np.unique(fit.layout.design.predictors[row["name"]].values)) > 2:
        per_sd = f", or by {row['per_sd']:z.{decimals(row['per_sd'])}f} for one SD of it"
    return (
        f"Other predictors being equal, ability differs by {with_range(row)} for one unit of "
        f"{row['name']!r}{per_sd}: {clarity(row)}."
    )


@group_view("variances", "Effects", section=_SECTION, applies=_has_regression, plotted=False)
def variances(shown: Shown) -> Blocks:
    findings = [
        "Of the differences in ability that covariates leave, the share that lies between the "
        f"clusters of {row['name']!r} (the intraclass correlation) is {with_range(row)}."
        for _, row in shown.first(multilevel.intraclass_correlations).iterrows()
    ]
    yield Verdict(findings, "unsure")
    rows = shown.first(multilevel.variance_components)
    yield Table("Variance components", shown.own(rows), printed=rows[["meaning", *ESTIMATE]])
    if not shown.fit.model.bank:
        yield note("Ability 0 is the average person, and 1 is the SD among persons who are alike.")


def _kinds(shown: Shown) -> OneOf:
    return one_of("clusters", "Clusters", list(multilevel.cluster_terms(shown.fit)))


def _how_many(rows: pd.DataFrame) -> str:
    return f" {charts.MOST_CLUSTERS} of them are shown." if len(rows) > charts.MOST_CLUSTERS else ""


@group_view("clusters", "Clusters", section=_SECTION, applies=_has_clusters)
def cluster_effects(shown: Shown) -> Blocks:
    reading = "Only a cluster whose line stays clear of 0 differs clearly from the average."
    for term in shown.ask_each(_kinds(shown)):
        varying = multilevel.cluster_terms(shown.fit)[term]
        for effect in shown.ask_each(one_of("effect", "Effect", varying)):
            rows = shown.first(multilevel.cluster_effects, term, effect)
            y = "Effect on ability" if effect == "intercept" else "Departure of the slope"
            figure = charts.caterpillar(shown.style, rows, term, f"{y}: median and {HDI}")
            figure = fitted_to_screen(shown, figure)
            chart = Chart(f"Effects of {term}", figure, reading + _how_many(rows))
            rows = shown.own(rows.assign(clusters=term, effect=effect))
            table = Table("Cluster effects", rows, hidden=["clusters", "effect"], printed=False)
            yield table if shown.in_report and effect != "intercept" else Beside([chart, table])


@group_view("cluster_means", "Clusters", applies=_has_clusters)
def cluster_means(shown: Shown) -> Blocks:
    term = shown.ask(_kinds(shown))
    rows = shown.first(multilevel.cluster_means, term)
    chart = Chart(
        "Cluster means",
        charts.cluster_shrinkage(shown.style, rows, term),
        "A raw mean rests on the cluster's own answers. Pooling draws it toward what is usual for "
        f"such persons, and the smallest clusters the most.{_how_many(rows)}",
    )
    yield Beside([chart, Table("Cluster means", shown.own(rows))])
