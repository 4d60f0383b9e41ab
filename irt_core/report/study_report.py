"""A study's report and workbook."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from irt_core.analysis.names import noun
from irt_core.charts.study_lines import line_grid, model_styles
from irt_core.charts.style import Chart
from irt_core.data.values import counted
from irt_core.errors import InputError
from irt_core.models.description import model_text
from irt_core.posterior.fit import HDI_PROBABILITY
from irt_core.report.document import Document, Section
from irt_core.report.methods import rules_text, versions_text
from irt_core.report.page import html_bytes
from irt_core.report.workbook import workbook_bytes
from irt_core.study import criteria
from irt_core.study.comparison import (
    calibrations,
    caveats,
    comparable,
    difference_text,
    excess_error,
)
from irt_core.study.folder import read_record
from irt_core.study.names import factor_title, heading, level_text, levels_text
from irt_core.study.normality import normality_findings
from irt_core.study.results import SelectedFits
from irt_core.study.schema import STATUSES
from irt_core.views.blocks import Table

_CHARTS = {
    "absolute_bias": ("Typical error", "The mean distance from the truth. Lower is better.", ()),
    "hdi_width": ("Interval width", "Narrower is more precise, provided that coverage holds.", ()),
    "coverage": ("Coverage", "The share of 95% intervals that hold the truth.", (HDI_PROBABILITY,)),
}
_COLUMNS = ("fits", "bias", "absolute_bias", "absolute_bias_se", "rmse", "hdi_width", "coverage")
_MOST_FINDINGS = 6  # about the population; its table has the rest
_HEADINGS = {
    "absolute_bias": "Typical error",
    "hdi_width": "Interval width",
    "coverage": "Coverage",
}


def study_html(selection: SelectedFits) -> bytes:
    return html_bytes(_document(selection))


def study_workbook(selection: SelectedFits) -> bytes:
    document, factors = _document(selection), selection.varied
    tables = {"By model": criteria.summary(selection, ["model"])}
    tables |= {f"By {name}": criteria.summary(selection, ["model", name]) for name in factors}
    if len(factors) > 1:
        tables["By condition"] = criteria.summary(selection, ["model", *factors])
    if criteria.usage(compared := comparable(selection)).unpaired:
        tables["By model, same data sets"] = criteria.summary(compared, ["model"])
    return workbook_bytes(document, tables | {"Fits": criteria.counts(selection, ["model"])})


def _document(selection: SelectedFits) -> Document:
    plan, compared = selection.plan, comparable(selection)
    if not compared.models:
        raise InputError("This study has no usable fits to report yet.")
    overall = criteria.summary(compared, ["model"]).dropna(subset="absolute_bias")
    if overall.empty:
        raise InputError(
            "No data set has a usable fit of every model, so the models cannot be compared. "
            "Report on fewer models, or add replications."
        )
    counts = criteria.counts(selection, ["model"])[["model", *STATUSES]]
    ended = [str(criteria.usage(compared))]
    if unusable := [
        name for name in selection.levels("model") if name not in compared.levels("model")
    ]:
        ended.append(f"Not compared, for lack of any usable fit: {', '.join(unusable)}.")
    total = counts[list(STATUSES)].sum(axis=None)
    statuses = Table("How the fits ended", counts.rename(columns=heading))
    unfinished = f"This study is unfinished: {selection.stored:,} of {plan.n_fits:,} fits are done."
    costs = normality_findings(selection)
    return Document(
        f"Simulation study: {selection.folder.resolve().name}",
        f"{counted(total, 'fit')}, {counted(len(selection.models), 'model')}",
        unfinished if selection.stored < plan.n_fits else "",
        [
            *([Section("Assuming normality", costs, [])] if costs else []),
            *_parameters(compared, overall),
            *_population(compared),
            Section("Diagnostics", ended + _caveats(compared), [statuses]),
        ],
        _methods(selection),
    )


def _methods(selection: SelectedFits) -> list[str]:
    plan, record = selection.plan, read_record(selection.folder)
    design = levels_text(selection, plan.factors)
    texts = [
        f"{_replications(selection)}, with new items and persons each time, from seed "
        f"{plan.seed}. Data: {plan.simulator.title}. {design}. Models are compared only on the "
        "data sets of which each has a usable fit. A Bayesian model is judged by its posterior "
        f"{selection.estimate}s. Standard errors (SE) are Monte Carlo errors, over data sets.",
        *map(model_text, selection.models),
    ]
    engines = {plan.engine(model) for model in selection.models}
    if gibbs := [x.name for x in selection.models if plan.engine(x) == "gibbs"]:
        texts.append(f"A Gibbs sampler with latent responses fitted {', '.join(gibbs)}.")
    if "stan" in engines:
        texts.append(
            f"{'Other' if gibbs else 'The'} posteriors were sampled by Stan's No-U-Turn sampler, "
            "with ability integrated out."
        )
    if gibbs or "stan" in engines:
        texts.append(
            f"Each ran {record.sampling.chains} chains of at least "
            f"{record.sampling.draws:,} draws. "
            f"{rules_text(record.sampling)} A fit that fails on R-hat counts as unconverged, and "
            "one that fails otherwise as flagged."
        )
    if "mml" in engines:
        texts.append(
            "A model with no item prior was fitted by marginal maximum likelihood, with Wald "
            "intervals. An estimate that ran away counts where it stopped. It has no interval, so "
            "it counts as missing the truth, and as the widest interval of its fit."
        )
    return [*texts, versions_text(record.versions)]


def _replications(selection: SelectedFits) -> str:
    """As they were made, which in a stopped study is not as they were planned."""
    made = selection.query("SELECT count(DISTINCT replication) AS n FROM fits GROUP BY condition")
    combinations = math.prod(len(selection.levels(name)) for name in selection.plan.factors)
    fewest, most = made["n"].min() if len(made) == combinations else 0, made["n"].max()
    times = counted(most, "time") if fewest == most else f"{fewest:,} to {counted(most, 'time')}"
    planned = selection.plan.replications
    short = f" so far, of {planned:,} planned" if fewest < planned else ""
    return f"Each combination of these levels was simulated {times}{short}"


def _caveats(selection: SelectedFits) -> list[str]:
    try:
        return caveats(selection, calibrations(selection))
    except InputError:
        return []


def _parameters(selection: SelectedFits, overall: pd.DataFrame) -> Iterator[Section]:
    factors, styles = (
        selection.varied or list(selection.plan.factors)[:1],
        model_styles(selection.plan.models),
    )
    by_factor = {name: criteria.summary(selection, ["model", name]) for name in factors}
    for parameter in [name for name in "abc" if name in set(overall["parameter"])]:
        own = {x: rows[rows["parameter"] == parameter] for x, rows in by_factor.items()}
        views = [(factors[0], name) for name in _CHARTS]
        views += [(factor, "absolute_bias") for factor in factors[1:]]
        blocks = list[Chart | Table]()
        for factor, criterion in views:
            name, reading, guides = _CHARTS[criterion]
            figure = line_grid(
                own[factor], styles, factor, criterion, name, guides=guides, percent=bool(guides)
            )
            figure.update_layout(height=255, margin={"t": 30, "b": 45}, legend={"y": 1.02})
            reading += " Bars reach two standard errors each way."
            blocks.append(Chart(f"{name}, by {factor_title(factor)}", figure, reading))
        rows = _headed(own[factors[0]][["model", factors[0], *_COLUMNS]])
        blocks.append(Table("Averaged over the other factors", rows, 3))
        findings = _findings(overall[overall["parameter"] == parameter], noun(parameter))
        findings += _pooling(selection, parameter, factors[0])
        yield Section(noun(parameter).capitalize(), findings, blocks)


def _population(selection: SelectedFits) -> Iterator[Section]:
    """By condition, since a factor may set the very value that is estimated."""
    if not (parameters := selection.population_parameters):
        return
    by = ["model", *selection.varied]
    rows, overall = (
        table[table["parameter"].isin(parameters)]
        for table in (criteria.summary(selection, by), criteria.summary(selection, ["model"]))
    )
    findings = [
        f"The bias of {name}, and how often its 95% intervals hold the truth: "
        + "; ".join(
            f"{x.model} {x.bias:z.3f}{_margin(x.bias_se)} ({x.coverage:.0%})"
            for x in own.itertuples()
        )
        + "."
        for name, own in overall.groupby("parameter", sort=False)
    ]
    columns = [
        *by,
        "parameter",
        "truth",
        "fits",
        "bias",
        "bias_se",
        "rmse",
        "hdi_width",
        "coverage",
    ]
    table = Table("The population's parameters", _headed(rows[columns]), 3)
    yield Section("Population", findings[:_MOST_FINDINGS], [table])


def _headed(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.rename(columns=lambda name: _HEADINGS.get(name, heading(name)))


def _margin(error: Any) -> str:
    return f" ± {2 * error:.3f}" if pd.notna(error) else ""


def _findings(rows: pd.DataFrame, what: str) -> list[str]:
    errors = [
        f"{row.model} {row.absolute_bias:.3f}{_margin(row.absolute_bias_se)} ({row.coverage:.0%})"
        for row in rows.sort_values("absolute_bias").itertuples()
    ]
    return [
        f"The typical error in {what} over the same {counted(rows['fits'].max(), 'data set')}, "
        f"smallest first, and how often its 95% intervals hold the truth: {'; '.join(errors)}."
    ]


def _pooling(selection: SelectedFits, parameter: str, factor: str) -> list[str]:
    """Against each baseline, at the factor's first and last level."""
    try:
        *others, pooled = calibrations(selection)
    except InputError:
        return []
    findings = []
    for other in others:
        rows = excess_error(selection, other.model.name, parameter, [factor])
        rows = rows[rows["model"] == pooled.model.name]
        ends = [
            f"{difference_text(row['excess'], row['excess_se'], row['fits'])} where "
            f"{factor_title(factor)} is {level_text(row[factor])}"
            for row in pd.concat([rows.head(1), rows[1:].tail(1)]).to_dict("records")
        ]
        if ends:
            findings.append(
                f"Against {other.phrase}, the error in {noun(parameter)} with {pooled.phrase} is "
                f"{', and '.join(ends)}."
            )
    return findings
