"""Pass marks: who passes, and how often that is right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from irt_core.data.reading.matching import named_items
from irt_core.data.reading.read import Source
from irt_core.data.responses import MISSING, Responses
from irt_core.data.values import listed
from irt_core.decisions import wording
from irt_core.decisions.accuracy import Judgement, Rule, judge, summarised
from irt_core.decisions.cuts import abilities_of, expected_scores, raw_scores_at
from irt_core.decisions.exam import Exam
from irt_core.decisions.marking import Marker
from irt_core.decisions.standard import (
    CHANCE,
    KINDS,
    RAW,
    WLE,
    Names,
    Numbers,
    Standard,
    standard_of,
)
from irt_core.display import Display, Displayed
from irt_core.errors import InputError
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit
from irt_core.scoring.persons import read_answers
from irt_core.scoring.scale import Scale
from irt_core.scoring.warm import warm_refusal

PASS, FAIL, INCOMPLETE = "pass", "fail", "incomplete"
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Displayed):
    """What `cut` returns. Its figures are for new persons from the fit's population.

    Attributes:
        cuts: A row for each pass mark, from the lowest: cut (its number), ability, raw_score (the
            one that matches, out of top_score), expected_score with expected_low and
            expected_high, and observed_pass_rate among `persons`.
        persons: person, answered, raw_score, mean, sd, wle, wle_se, p_pass (the chance that the
            person's ability is above the mark) and result. Further marks add p_pass_2, result_2
            and so on, and `level`, the number of marks passed.
        findings: The figures in plain words.
        cautions: What a reader of them has to know.
    """

    standard: Standard
    cuts: pd.DataFrame
    persons: pd.DataFrame
    rule: Rule
    judgement: Judgement
    findings: list[str]
    cautions: list[str]

    @property
    def accuracy(self) -> float:
        """The share of persons whom the test puts where their ability is."""
        return float(self.judgement.figure("accuracy")["estimate"])

    @property
    def consistency(self) -> float:
        """The share who would get the same result twice."""
        return float(self.judgement.figure("consistency")["estimate"])

    @property
    def pass_rate(self) -> float:
        """The share who pass the lowest mark."""
        return float(self.judgement.figure("pass_rate")["estimate"])

    @property
    def figures(self) -> pd.DataFrame:
        """cut (0 for all together), figure, estimate, low and high (95%), and plug_in."""
        return self.judgement.figures.reset_index()

    def _display(self) -> Display:
        return Display("Pass marks", [*self.findings, *self.cautions], self.cuts.set_index("cut"))


def cut(
    fit: Fit,
    ability: Numbers = None,
    *,
    scaled: Numbers = None,
    raw_score: Numbers = None,
    share: Numbers = None,
    rule: str | None = None,
    items: Names = None,
    dimension: str | None = None,
    scale: Scale | None = None,
    answers: Source | None = None,
    **options: Any,
) -> Classification:
    """Sets one or more pass marks, and says how often the decisions will be right.

    Give one of `ability`, `scaled`, `raw_score` and `share`, as a number or a list.

    Args:
        scaled: On the reporting `scale`.
        raw_score: The lowest total that passes.
        share: Of the fit's persons, who are to pass, such as 0.7.
        rule: What decides: "chance" passes whoever is more likely above the mark than below,
            "wle" goes by Warm's score, and "raw" by the total. By default "chance", but "raw" for
            a mark that is set by raw score.
        items: A form, whose items alone count. The figures are then for persons who answer them
            all, and otherwise for persons who leave as many unanswered as the fit's did.
        dimension: Of a fit with several, the one that the marks are on.
        answers: New persons to decide on, in place of the fit's, as for `score`.
        **options: Those of `read_responses`, for `answers`.
    """
    given = dict(zip(KINDS, (ability, scaled, raw_score, share), strict=True))
    standard = standard_of(given, rule, items, dimension, scale)
    if answers is None and options:
        raise TypeError(f"cut() takes {next(iter(options))!r} only with answers.")
    return classify(
        fit, standard, None if answers is None else read_answers(fit, answers, **options)
    )


def classify(fit: Fit, standard: Standard, answers: Responses | None = None) -> Classification:
    marker = marker_for(fit, standard)
    exam, form = marker.exam, marker.form
    cuts = abilities_of(marker, standard)
    raw_scores = raw_scores_at(marker, cuts)
    rule = Rule.of(marker, standard.rule, cuts, raw_scores, bool(standard.items))
    judgement = judge(exam, rule)
    own = answers or fit.responses
    persons = _persons(marker, standard.rule, cuts, raw_scores, own)
    expected = pd.DataFrame(map(summarised, expected_scores(exam.judging, form, cuts).T))
    table = pd.DataFrame(
        {
            "cut": range(1, len(cuts) + 1),
            "ability": cuts,
            "raw_score": raw_scores,
            "top_score": exam.top(form),
            "expected_score": expected_scores(exam.scoring, form, cuts).mean(axis=0),
            "expected_low": expected["low"],
            "expected_high": expected["high"],
            "observed_pass_rate": [
                _passed(persons, n, own.person_weights) for n in range(len(cuts))
            ],
        }
    )
    if scale := standard.scale:
        table.insert(2, "scaled", scale.of(cuts, exam.fit))
        for name, source in (("scaled", "mean"), ("scaled_wle", "wle")):
            if source in persons:
                persons.insert(
                    list(persons).index("p_pass"), name, scale.of(persons[source], exam.fit)
                )
    findings = wording.cut_findings(exam.fit, standard, table, judgement, persons)
    cautions = wording.fit_cautions(fit, answers, [exam.fit.responses.items[k] for k in form])
    cautions += wording.cut_cautions(judgement, int((persons == INCOMPLETE).any(axis=1).sum()))
    untried = np.setdiff1d(exam.own, form)
    if not standard.items and len(untried := untried[own.answered[:, untried].any(axis=0)]):
        names = listed(own.items[k] for k in untried)
        cautions.append(f"Nobody in the fit answered {names}, so those answers do not count.")
    return Classification(standard, table, persons, rule, judgement, findings, cautions)


def marker_for(fit: Fit, standard: Standard) -> Marker:
    exam, items = Exam.of(fit, standard.dimension), fit.responses.items
    named = named_items(standard.items, items)
    if others := [items[k] for k in np.setdiff1d(named, exam.own).astype(int)]:
        raise InputError(
            f"The scale {standard.dimension!r} is not all that {listed(others)} measure."
        )
    return Marker(exam, np.array(named) if named else exam.used)


def rules_compared(fit: Fit, standard: Standard) -> pd.DataFrame:
    """Each rule at the same abilities, and for the same persons.

    Those answer every item, unless the fit's leave out so many that a total is no rival.
    """
    marker = marker_for(fit, standard)
    cuts, responses = abilities_of(marker, standard), marker.exam.fit.responses
    answered = responses.answered[:, marker.form]
    nearly_all = bool(answered[answered.any(axis=1)].mean() >= _NEARLY_ALL)
    whole = nearly_all or bool(standard.items) or standard.rule == RAW
    rows = []
    offered = {CHANCE: True, WLE: not warm_refusal(marker.exam.fit), RAW: whole}
    for by in filter(offered.get, offered):
        found = judge(marker.exam, Rule.of(marker, by, cuts, raw_scores_at(marker, cuts), whole))
        rows.append(found.figures["estimate"][0].rename(by))
    wanted = ["accuracy", "consistency", "pass_rate", "false_pass", "false_fail"]
    return pd.DataFrame(rows)[wanted].rename_axis(index="rule", columns=None).reset_index()


def pass_rates_by_group(fit: Fit, persons: pd.DataFrame) -> pd.DataFrame:
    """Of the fit's own persons, at the lowest mark."""
    groups, weights = fit.layout.design.groups, fit.responses.person_weights
    rows = [
        (level, int(own.sum()), _passed(persons[own], 0, weights[own]))
        for n, level in enumerate(groups.levels)
        if (own := (groups.index == n) & persons["result"].isin([PASS, FAIL]).to_numpy()).any()
    ]
    return pd.DataFrame(rows, columns=["group", "n_persons", "observed_pass_rate"])


def _numbered(name: str, place: int) -> str:
    return f"{name}_{place + 1}" if place else name


def _persons(
    marker: Marker, rule: str, cuts: Vector, raw_scores: list[int], answers: Responses
) -> pd.DataFrame:
    scores, versions = answers.scores[:, marker.form], marker.exam.versions(answers)
    posterior = marker.posterior(scores, versions, cuts)
    (earned, most), answered = marker.raw_range(scores), (scores != MISSING).sum(axis=1)
    columns: dict[str, Any] = {
        "person": answers.persons,
        "answered": answered,
        "raw_score": pd.Series(earned, dtype="Int64").mask(answered == 0),
        "mean": posterior[:, 0],
        "sd": posterior[:, 1],
    }
    if not warm_refusal(marker.exam.fit):
        columns["wle"], columns["wle_se"] = marker.warm(scores, versions).T
    if rule == RAW:
        passes, fails = earned[:, None] >= raw_scores, most[:, None] < raw_scores
    else:
        passes = columns["wle"][:, None] >= cuts if rule == WLE else posterior[:, 2:] >= 0.5
        fails = ~passes
    results = np.select([answered[:, None] == 0, passes, fails], ["", PASS, FAIL], INCOMPLETE)
    for n in range(len(cuts)):
        columns |= {
            _numbered("p_pass", n): posterior[:, 2 + n],
            _numbered("result", n): results[:, n],
        }
    if len(cuts) > 1:
        undecided = ~np.isin(results, [PASS, FAIL]).all(axis=1)
        columns["level"] = pd.Series(passes.sum(axis=1), dtype="Int64").mask(undecided)
    return pd.DataFrame(columns)


def _passed(persons: pd.DataFrame, place: int, weights: Vector) -> float:
    results = persons[_numbered("result", place)]
    decided = weights[results.isin([PASS, FAIL])].sum()
    return float(weights[results == PASS].sum() / decided) if decided else np.nan
