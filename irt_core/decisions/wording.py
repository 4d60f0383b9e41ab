"""Decisions in plain words, for a page, a report and the command line."""

import pandas as pd

from irt_core.data.responses import Responses
from irt_core.data.values import counted, listed
from irt_core.decisions.accuracy import Judgement
from irt_core.decisions.blueprint import Blueprint
from irt_core.decisions.standard import RAW, RULES, Standard
from irt_core.posterior.fit import Fit
from irt_core.scoring import persons as scoring

_CLOSE = 0.2, 0.8  # chances between which a person's result is a close call
NOTICEABLE = 0.0005


def with_range(figure: pd.Series) -> str:
    return f"{figure['estimate']:.1%} (95% range {figure['low']:.1%} to {figure['high']:.1%})"


def points(difference: float) -> str:
    return f"{100 * abs(difference):.1f} points"


def cut_findings(
    fit: Fit, standard: Standard, cuts: pd.DataFrame, judgement: Judgement, persons: pd.DataFrame
) -> list[str]:
    """The first is the headline."""
    figure, several = judgement.figure, len(cuts) > 1
    blind = figure("accuracy_without_test")["estimate"]
    alike = "passing" if figure("share_above")["estimate"] > 0.5 else "failing"
    baseline = "putting everybody at one level" if several else f"{alike} everybody"
    found = [
        f"{'Persons are put at the right level' if several else 'The decision is right'} in "
        f"{with_range(figure('accuracy'))} of cases, against {blind:.1%} by {baseline}.",
        f"Going by {RULES[standard.rule]}, {with_range(figure('pass_rate'))} of new persons will "
        f"pass{' the lowest mark' if several else ''}. Of 100, about "
        f"{100 * figure('false_pass')['estimate']:.0f} pass who are below it, and "
        f"{100 * figure('false_fail')['estimate']:.0f} fail who are above it.",
        f"On a second sitting, {with_range(figure('consistency'))} would get the same result.",
        marks_text(cuts, standard),
    ]
    chances = persons.filter(like="p_pass")
    close = int(((chances > _CLOSE[0]) & (chances < _CLOSE[1])).any(axis=1).sum())
    found.append(
        f"For {close:,} of the {counted(int(persons['p_pass'].notna().sum()), 'person')} here it "
        f"is a close call: their chance of being above {'a' if several else 'the'} mark is between "
        f"{_CLOSE[0]:.0%} and {_CLOSE[1]:.0%}."
    )
    size = int(fit.responses.answered.any(axis=1).sum())
    rate = figure("pass_rate")
    found.append(
        f"{_plugged_in(figure('accuracy'))} It would also hide that a sample of {size:,} leaves "
        f"the pass rate uncertain by {points((rate['high'] - rate['low']) / 2)} either way."
    )
    return found


def form_findings(
    blueprint: Blueprint,
    cuts: pd.DataFrame,
    figures: pd.DataFrame,
    lengths: pd.DataFrame,
    left_out: dict[str, str],
) -> list[str]:
    """The first is the headline."""
    rows, longest = dict(figures.iterrows()), lengths.iloc[-1]
    accuracy, information = rows["accuracy"], rows["information"]
    rivals = [f"{rows['accuracy_without_test']['estimate']:.1%} with no test"]
    kept = ""
    if longest["length"] > blueprint.length:
        rivals.insert(0, f"{longest['accuracy']:.1%} with all {longest['length']:.0f}")
        kept = f", against {longest['information']:.2f} with all"
    where = "At the pass mark" if len(cuts) == 1 else "At the pass mark that it measures least well"
    if blueprint.between:
        where = "At its weakest between abilities {:g} and {:g}".format(*blueprint.between)
    found = [
        f"With {counted(blueprint.length, 'item')}, the decision is right in "
        f"{with_range(accuracy)} of cases, against {' and '.join(rivals)}.",
        f"{where}, the form's information is {information['estimate']:.2f} "
        f"({information['low']:.2f} to {information['high']:.2f}){kept}.",
        f"{_plugged_in(accuracy)} It would put the information at {information['plug_in']:.2f}.",
        marks_text(cuts, blueprint.standard),
    ]
    if left_out:
        verdicts = " or ".join(dict.fromkeys(f"“{x}”" for x in left_out.values()))
        found.append(f"Left out, as the item review says {verdicts}: {listed(left_out)}.")
    return found


def fit_cautions(fit: Fit, answers: Responses | None, items: list[str]) -> list[str]:
    """For any decision on these items of this fit."""
    found = (
        [] if fit.diagnostics.converged else ["The fit did not converge, so do not rely on this."]
    )
    found += scoring.item_cautions(fit, items)
    if not fit.diagnostics.has_chains:
        found.append(
            "Maximum likelihood takes an item that was lucky in the sample for a good one, so "
            "from a small sample these figures promise too much. A Bayesian fit allows for luck."
        )
    return found + (scoring.answer_cautions(fit, answers, by_group=False) if answers else [])


def cut_cautions(judgement: Judgement, incomplete: int) -> list[str]:
    found = []
    rates = judgement.figures["estimate"].xs("pass_rate", level="figure").iloc[1:]
    for number, rate in rates.items():
        if min(rate, 1 - rate) < NOTICEABLE:
            mark = f"mark {number}" if len(rates) > 1 else "this mark"
            found.append(
                f"{'Next to nobody' if rate < 0.5 else 'All but everybody'} will pass {mark}: "
                "the test has too little to say about such an ability."
            )
    if incomplete:
        found.append(
            f"For {counted(incomplete, 'person')}, the missing answers could change the result by "
            "raw score, so it is “incomplete”. Choose the items of one form, go by another rule, "
            "or read omitted answers as wrong."
        )
    return found


def _plugged_in(accuracy: pd.Series) -> str:
    excess = round(accuracy["plug_in"], 3) - round(accuracy["estimate"], 3)  # as they are shown
    how = f"{points(excess)} {'more' if excess > 0 else 'less'}"
    return (
        "Taking the items' estimates as exact would promise an accuracy of "
        f"{accuracy['plug_in']:.1%}: {'the same' if abs(excess) < NOTICEABLE else how}."
    )


def marks_text(cuts: pd.DataFrame, standard: Standard) -> str:
    def series(column: str, form: str) -> str:
        return _joined([format(x, form) for x in cuts[column]])

    marks = f"an ability of {series('ability', 'z.2f')}"
    if "scaled" in cuts:
        marks = f"a scaled score of {series('scaled', 'z,.4g')}, or {marks}"
    return (
        f"The {'marks are' if len(cuts) > 1 else 'mark is'} at {marks}. For a person who answers "
        f"every item, that {'is' if standard.rule == RAW else 'matches'} a raw score of "
        f"{series('raw_score', 'd')} out of {cuts['top_score'].iloc[0]}."
    )


def _joined(texts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
