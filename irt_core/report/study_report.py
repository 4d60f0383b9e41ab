"""A study's report and workbook."""

from collections.abc import Iterator

import pandas as pd

from irt_core.analysis.names import noun
from irt_core.charts.study_lines import factor_title, level_text, line_grid, model_looks
from irt_core.charts.style import Chart
from irt_core.data.values import counted
from irt_core.errors import InputError
from irt_core.fitting.result import HDI_PROBABILITY
from irt_core.report.document import Document, Section, Table
from irt_core.report.methods import model_text, rules_text, versions_text
from irt_core.report.page import html_bytes
from irt_core.report.workbook import workbook_bytes
from irt_core.study import criteria
from irt_core.study.folder import read_record
from irt_core.study.planning import model_pair
from irt_core.study.results import STATUSES, Selection

_CHARTS = {
    "absolute_bias": ("Typical error", "The mean distance from the truth. Lower is better.", ()),
    "hdi_width": ("Interval width", "Narrower is more precise, provided that coverage holds.", ()),
    "coverage": ("Coverage", "The share of 95% intervals that hold the truth.", (HDI_PROBABILITY,)),
}
_COLUMNS = ("fits", "bias", "absolute_bias", "absolute_bias_se", "rmse", "hdi_width", "coverage")
_HEADINGS = {"absolute_bias": "typical error", "absolute_bias_se": "its SE"}


def study_html(selection: Selection) -> bytes:
    return html_bytes(_document(selection))


def study_workbook(selection: Selection) -> bytes:
    document, factors = _document(selection), _varied(selection)
    tables = {"By model": criteria.summary(selection, ["model"])}
    tables |= {f"By {name}": criteria.summary(selection, ["model", name]) for name in factors}
    if len(factors) > 1:
        tables["By condition"] = criteria.summary(selection, ["model", *factors])
    return workbook_bytes(document, tables | {"Fits": criteria.counts(selection, ["model"])})


def _document(selection: Selection) -> Document:
    plan, record, counts = selection.plan, read_record(selection.folder), criteria.counts(selection)
    overall = criteria.summary(selection, ["model"]).dropna(subset="absolute_bias")
    if overall.empty:
        raise InputError("This study has no usable fits to report yet.")
    found = counts.iloc[0]
    ended = (
        f"Of {found.sum():,} fits, {found['unconverged']:,} did not converge and are "
        f"{'kept' if selection.keep_unconverged else 'left out'}, and {found['failed']:,} failed. "
        f"{found['flagged']:,} are used but flagged for few effective draws or divergences."
    )
    statuses = Table(
        "How the fits ended", criteria.counts(selection, ["model"])[["model", *STATUSES]]
    )
    design = "; ".join(
        f"{factor_title(name)}: {', '.join(map(level_text, selection.levels(name)))}"
        for name in plan.factors
    )
    methods = [
        f"Every combination of these levels was simulated {counted(plan.replications, 'time')}, "
        f"with new items and persons each time, from seed {plan.seed}. {design}. Every model was "
        f"fitted to the same data sets, and judged by its posterior {selection.estimate}s. "
        "Standard errors (SE) are Monte Carlo errors, over data sets.",
        *map(model_text, selection.models),
        f"Stan's No-U-Turn sampler ran {record.sampling.chains} chains of at least "
        f"{record.sampling.draws:,} draws, with ability integrated out. "
        f"{rules_text(record.sampling)} A fit that fails on R-hat counts as unconverged, and one "
        f"that fails otherwise as flagged. {versions_text(record.versions)}",
    ]
    partial = f"This study is unfinished: {selection.stored:,} of {plan.n_fits:,} fits are done."
    return Document(
        f"Simulation study: {selection.folder.resolve().name}",
        f"{found.sum():,} fits, {counted(len(selection.models), 'model')}",
        partial * (selection.stored < plan.n_fits),
        [*_parameters(selection, overall), Section("Diagnostics", [ended], [statuses])],
        methods,
    )


def _varied(selection: Selection) -> list[str]:
    return [name for name in selection.plan.factors if len(selection.levels(name)) > 1]


def _parameters(selection: Selection, overall: pd.DataFrame) -> Iterator[Section]:
    factors, looks = _varied(selection) or ["n_persons"], model_looks(selection.plan.models)
    by_factor = {name: criteria.summary(selection, ["model", name]) for name in factors}
    for parameter in [name for name in "abc" if name in set(overall["parameter"])]:
        own = {x: rows[rows["parameter"] == parameter] for x, rows in by_factor.items()}
        views = [(factors[0], name) for name in _CHARTS]
        views += [(factor, "absolute_bias") for factor in factors[1:]]
        blocks = list[Chart | Table]()
        for factor, criterion in views:
            name, reading, guides = _CHARTS[criterion]
            figure = line_grid(
                own[factor], looks, factor, criterion, name, guides=guides, percent=bool(guides)
            )
            figure.update_layout(height=255, margin={"t": 30, "b": 45}, legend={"y": 1.02})
            reading += " Bars reach two standard errors each way."
            blocks.append(Chart(f"{name}, by {factor_title(factor)}", figure, reading))
        rows = own[factors[0]][["model", factors[0], *_COLUMNS]].rename(columns=_HEADINGS)
        blocks.append(Table("Averaged over the other factors", rows, 3))
        findings = _findings(overall[overall["parameter"] == parameter], noun(parameter))
        findings += _pooling(selection, own[factors[0]], factors[0], noun(parameter))
        yield Section(noun(parameter).capitalize(), findings, blocks)


def _findings(rows: pd.DataFrame, what: str) -> list[str]:
    errors = [
        f"{row.model} {row.absolute_bias:.3f}"
        + f" ± {2 * row.absolute_bias_se:.3f}" * pd.notna(row.absolute_bias_se)
        + f" ({row.coverage:.0%})"
        for row in rows.sort_values("absolute_bias").itertuples()
    ]
    return [
        f"The typical error in {what}, best model first, and how often its 95% intervals hold the "
        f"truth: {'; '.join(errors)}."
    ]


def _pooling(selection: Selection, rows: pd.DataFrame, factor: str, what: str) -> list[str]:
    try:
        separate, pooled = model_pair(selection)
    except InputError:
        return []
    errors = rows.pivot(index=factor, columns="model", values="absolute_bias")
    errors = errors.reindex(columns=[separate, pooled]).dropna()
    if (change := errors[pooled] / errors[separate] - 1).empty:
        return []
    ends = [
        f"{abs(change[level]):.0%} {'smaller' if change[level] < 0 else 'larger'} where "
        f"{factor_title(factor)} is {level_text(level)}"
        for level in change.index[[0, -1]].unique()
    ]
    pair = f"{pooled} against {separate}"
    return [f"With pooling ({pair}), the error in {what} is {', and '.join(ends)}."]
