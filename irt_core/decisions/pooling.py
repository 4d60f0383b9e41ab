"""What pooling buys for a decision, against the same model without it."""

from dataclasses import dataclass, replace

import pandas as pd

from irt_core.analysis.pooling.shrinkage import differ_only_in_item_prior
from irt_core.data.values import counted
from irt_core.decisions.accuracy import judge
from irt_core.decisions.blueprint import Blueprint
from irt_core.decisions.cuts import abilities_of
from irt_core.decisions.exam import Exam
from irt_core.decisions.pass_marks import classify, marker_for
from irt_core.decisions.settings import Decision, settings_of
from irt_core.decisions.short_forms import assemble
from irt_core.decisions.standard import ABILITY
from irt_core.decisions.wording import NOTICEABLE, points
from irt_core.display import Display, Displayed
from irt_core.engines.baselines import POOLING, baseline_of
from irt_core.errors import InputError
from irt_core.posterior.fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class PoolingGain(Displayed):
    """What `pooling_gain` returns.

    Attributes:
        table: A row for each fit, the pooled one first: method, the accuracy that it promises with
            low, high and plug_in, and by_other, which is that accuracy as the other fit sees it.
        findings: The same in plain words.
    """

    table: pd.DataFrame
    findings: list[str]

    def _display(self) -> Display:
        return Display("What pooling buys", self.findings, self.table.set_index("method"))


def are_rivals(fit: Fit, other: Fit) -> bool:
    return (
        fit.responses.fingerprint == other.responses.fingerprint
        and fit.model.pooled != other.model.pooled
        and differ_only_in_item_prior(fit.model, other.model)
    )


def pooling_gain(fit: Fit, other: Fit, decision: Decision) -> PoolingGain:
    """Makes a decision with each of two fits, at the same abilities, and lets each judge both.

    Args:
        other: The same model and data without pooling, or with it if `fit` has none.
        decision: What `cut` or `short_form` returned for `fit`.
    """
    if not are_rivals(fit, other):
        raise InputError("Compare two fits of the same data and model: one pooled, and one not.")
    settings, fits = settings_of(decision), sorted((fit, other), key=lambda x: not x.model.pooled)
    standard = settings.standard if isinstance(settings, Blueprint) else settings
    cuts = abilities_of(marker_for(fit, standard), standard)
    standard = replace(standard, kind=ABILITY, values=tuple(cuts.tolist()))
    baseline = baseline_of(fits[1].model)
    if isinstance(settings, Blueprint):
        forms = [assemble(x, replace(settings, standard=standard), False) for x in fits]
        shared, rules = forms[0].items["item"].isin(forms[1].items["item"]), [x.rule for x in forms]
        change = f"it chooses {(~shared).sum()} of the {counted(len(shared), 'item')} differently"
    else:
        made = [classify(x, standard) for x in fits]
        ours, theirs = (x.persons.filter(like="result") for x in made)
        rules, moved = [x.rule for x in made], int((ours != theirs).any(axis=1).sum())
        change = f"it changes the result of {moved:,} of the {counted(len(ours), 'person')}"
    exams = [Exam.of(x, standard.dimension) for x in fits]
    own, crossed = (
        pd.DataFrame([judge(x, y).figure("accuracy") for x, y in zip(judges, rules, strict=True)])
        for judges in (exams, exams[::-1])
    )
    table = own.rename(columns={"estimate": "accuracy"}).reset_index(drop=True)
    table.insert(0, "method", [POOLING.title, baseline.title])
    table["by_other"] = crossed["estimate"].to_numpy()
    (promised, rival), (ours_by_rival, rival_by_ours) = table["accuracy"], table["by_other"]
    widths = table["high"] - table["low"]
    findings = [
        f"Against {baseline.phrase}, pooling decides rightly {_often(promised - rival_by_ours)} as "
        f"the pooled fit sees it, and {_often(ours_by_rival - rival)} as the other does; each fit "
        f"favours its own choice. Here {change}.",
        f"Pooling promises an accuracy of {promised:.1%}, in a range {points(widths[0])} wide; "
        f"{baseline.phrase} promises {rival:.1%}, in one {points(widths[1])} wide, where the "
        f"pooled fit expects {rival_by_ours:.1%} of its choice.",
    ]
    return PoolingGain(table, findings)


def _often(gain: float) -> str:
    if abs(gain) < NOTICEABLE:
        return "just as often"
    return f"{points(gain)} {'more' if gain > 0 else 'less'} often"
