"""Pass marks and short forms. A report has them only if it is given the decision."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import pandas as pd

from irt_core.analysis.persons.scores import find_persons
from irt_core.charts import decisions as charts
from irt_core.decisions.blueprint import Blueprint
from irt_core.decisions.exam import Exam
from irt_core.decisions.pass_marks import (
    Classification,
    classify,
    pass_rates_by_group,
    rules_compared,
)
from irt_core.decisions.pooling import are_rivals, pooling_gain
from irt_core.decisions.settings import Decision, Settings, settings_of
from irt_core.decisions.short_forms import assemble
from irt_core.decisions.standard import RAW, RULES, Standard
from irt_core.decisions.wording import marks_text
from irt_core.errors import InputError
from irt_core.views.blocks import (
    Blocks,
    Chart,
    Details,
    Link,
    Metric,
    Table,
    Text,
    Verdict,
    note,
)
from irt_core.views.options import Option, Search
from irt_core.views.registry import view
from irt_core.views.shown import Shown

MARKS, FORM = "Pass marks", "Short form"
_FIGURES = {
    "information": "Information",
    "accuracy": "Right decisions (accuracy), %",
    "consistency": "Same result twice (consistency), %",
    "kappa": "Consistency beyond luck (kappa), %",
    "pass_rate": "Pass, %",
    "share_above": "Truly above the mark, %",
    "false_pass": "Wrongly pass, %",
    "false_fail": "Wrongly fail, %",
    "accuracy_without_test": "Right with no test, %",
}
_HEADINGS = _FIGURES | {
    "cut": "mark",
    "low": "95% from",
    "high": "to",
    "plug_in": "with items taken as exact",
    "by_other": "as the other fit sees it",
    "top_score": "out of",
    "expected_score": "expected raw score",
    "expected_low": "95% from",
    "expected_high": "to",
    "observed_pass_rate": "passed here, %",
}
_METHOD = (
    "The figures are for new persons from the same population, if the model holds. Each is worked "
    "out under 400 plausible sets of item values, and its range holds 95% of them. Nobody's result "
    "depends on the average of their group."
)


@dataclass(frozen=True)
class Decided(Option):
    """No control: a page has its own editor, and a report or `fit.plot` is handed the decision."""

    kind: type = Standard

    def checked(self, value: Any) -> Any:
        if not isinstance(settings := settings_of(value), self.kind):
            maker = "cut" if self.kind is Standard else "short_form"
            raise InputError(f"This chart's decision is what `{maker}` returned.")
        return settings


def answering(
    decisions: Iterable[Decision], ask: Callable[[Option], Any] = attrgetter("default")
) -> Callable[[Option], Any]:
    """For `Shown.ask`: gives the views these decisions, and leaves any other option to `ask`."""
    settings = [settings_of(x) for x in decisions]
    if len(given := {type(x): x for x in settings}) < len(settings):
        raise InputError("A report takes one set of pass marks, and one short form.")
    return lambda option: given.get(option.kind) if isinstance(option, Decided) else ask(option)


def _standard(shown: Shown) -> Standard | None:
    return shown.ask(Decided("decision", MARKS, Standard(scale=shown.scale)))


def _blueprint(shown: Shown) -> Blueprint | None:
    half = Blueprint(max(shown.fit.responses.n_items // 2, 1), Standard(scale=shown.scale))
    return shown.ask(Decided("decision", FORM, half, Blueprint))


@view("pass_marks", MARKS, page="decisions")
def pass_marks(shown: Shown) -> Blocks:
    if not (standard := _standard(shown)):
        return
    found = shown.first(classify, standard)
    yield from _summary(shown, found.findings, found.cautions, found.judgement.figures.loc[0])
    yield Chart(
        "Right and wrong decisions",
        charts.outcome_plot(found.judgement.figures["estimate"].unstack().iloc[1:]),
        "No test is exact, so some persons near the mark land on the wrong side of it.",
    )
    curves, marks, title = found.judgement.curves, found.cuts["ability"], "True ability"
    if standard.scale:
        alone = Exam.of(shown.fit, standard.dimension).fit
        curves = curves.assign(ability=standard.scale.of(curves["ability"], alone))
        marks, title = found.cuts["scaled"], "True scaled score"
    yield Chart(
        "Chance of passing",
        charts.passing_plot(shown.style, curves, marks, title),
        "A perfect test would jump from 0 to 100% at the dashed line. The band is what the sample "
        "leaves open about the items.",
    )
    yield Table("Pass marks", _in_percent(found.cuts, ["observed_pass_rate"]), 2, _HEADINGS)
    if shown.fit.model.latent.has_groups:
        rows = _in_percent(pass_rates_by_group(shown.fit, found.persons), ["observed_pass_rate"])
        yield Table("Pass rate by group", rows, 1, _HEADINGS)
    wanted = shown.ask(Search("person", "Find a person", "", "Part of an ID"))
    yield Table("Result of each person", find_persons(found.persons, wanted), significant=False)
    yield Details("All figures, and other ways to decide", _more_figures(shown, found))
    yield note(_METHOD)
    yield Link("checks", "Check that the model holds")


def new_results(found: Classification, name: str, said: list[str]) -> Blocks:
    """Of persons who are not the fit's. `said` are the cautions that are on show already."""
    passed = found.cuts["observed_pass_rate"].iloc[0]
    rate = "" if pd.isna(passed) else f" Of these persons, {passed:.0%} pass."
    yield Text(marks_text(found.cuts, found.standard) + rate, "Pass marks.")
    yield Verdict([x for x in found.cautions if x not in said], "warning")
    yield Table(f"Results of {name}", found.persons, significant=False)


def _more_figures(shown: Shown, found: Classification) -> Blocks:
    rows = found.figures.query("cut > 0")
    if len(found.cuts) > 1:  # only these differ from the lowest mark's
        together = found.figures.query("cut == 0").iloc[:4].assign(cut="all")
        rows = pd.concat([together, rows.astype({"cut": "str"})])
    else:
        rows = rows.drop(columns="cut")
    yield _figure_table("Figures of the pass marks", rows)
    rules = shown.first(rules_compared, found.standard)
    whole = RAW in set(rules["rule"])
    rules = _in_percent(rules.assign(rule=rules["rule"].map(RULES)), rules.columns[1:])
    yield Table("Ways to decide", rules, 1, _HEADINGS | {"rule": "going by"}, significant=False)
    if whole:
        yield note("The ways to decide are compared for persons who answer every item.")


@view("short_form", FORM, page="decisions")
def short_form(shown: Shown) -> Blocks:
    if not (blueprint := _blueprint(shown)):
        return
    found = shown.first(assemble, blueprint)
    yield from _summary(shown, found.findings, found.cautions, found.figures.set_index("figure"))
    yield Chart(
        "Accuracy and information against length",
        charts.length_plot(shown.style, found.lengths, blueprint.length),
        "Each dot is the best form of its length, and the band is its 95% range. Where the line "
        "flattens, more items add little. Four times the information halves a score's error.",
    )
    yield Table("Items of the short form", found.items, headings={"forced": "forced in"})
    lengths = _in_percent(found.lengths, found.lengths.filter(like="accuracy"))
    ends = {f"{x}_{y}": _HEADINGS[y] for x in _FIGURES for y in ("low", "high", "plug_in")}
    tables = (
        _figure_table("Figures of the short form", found.figures),
        Table("Forms by length", lengths, 1, _HEADINGS | ends, significant=False),
    )
    yield Details("All figures", tables)
    yield note(
        "Items that were lucky in the sample look better than they are, so the form is chosen and "
        f"judged on all that the sample leaves plausible. {_METHOD}"
    )


@view("marks_pooling", MARKS, page="decisions", compares=True, plotted=False)
def marks_pooling(shown: Shown) -> Blocks:
    return _pooling(shown, _standard(shown), "pass marks")


@view("form_pooling", FORM, page="decisions", compares=True, plotted=False)
def form_pooling(shown: Shown) -> Blocks:
    return _pooling(shown, _blueprint(shown), "short form")


def _pooling(shown: Shown, settings: Settings | None, what: str) -> Blocks:
    fit, other = (x.fit for x in shown.fits[:2])
    if not (settings and are_rivals(fit, other)):
        return
    try:
        gain = shown.against(shown.fits[1], pooling_gain, settings)
    except InputError as error:
        yield note(f"{shown.fits[1].name} cannot make this decision, so it is no rival. {error}")
        return
    yield Text(" ".join(gain.findings), "What pooling buys.")
    rows = _in_percent(gain.table, gain.table.columns[1:])
    yield Table(f"Pooling and the {what}", rows, 1, _HEADINGS, significant=False)


def _summary(
    shown: Shown, findings: list[str], cautions: list[str], figures: pd.DataFrame
) -> Blocks:
    headline, *details = findings
    yield Verdict(cautions, "warning")
    if shown.in_report:
        yield Verdict([headline])
        yield Text(" ".join(details), headline)
        return
    for name, label, meaning in (
        ("accuracy", "Right decisions", "Accuracy: the result matches the person's true ability."),
        ("consistency", "Same result twice", "Consistency: two sittings would agree."),
        ("pass_rate", "Pass rate", "Of new persons, at the lowest mark."),
    ):
        yield Metric(label, f"{figures['estimate'][name]:.0%}", meaning)
    yield Verdict(details, "unsure", headline)


def _figure_table(name: str, rows: pd.DataFrame) -> Table:
    numbers = ["estimate", "low", "high", "plug_in"]
    factor = [1 if x == "information" else 100 for x in rows["figure"]]
    rows = rows.assign(
        figure=rows["figure"].map(_FIGURES), **{x: rows[x] * factor for x in numbers}
    )
    return Table(name, rows, 1, _HEADINGS, significant=False)


def _in_percent(rows: pd.DataFrame, columns: Iterable[Any]) -> pd.DataFrame:
    return rows.assign(**{name: 100 * rows[name] for name in columns})
