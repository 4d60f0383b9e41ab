"""From pass marks of any kind to abilities, and between abilities and raw scores."""

import numpy as np
from scipy.optimize import brentq

from irt_core.decisions.exam import DrawSet, Exam
from irt_core.decisions.marking import Marker
from irt_core.decisions.standard import RAW, RAW_SCORE, SCALED, SHARE, Standard
from irt_core.errors import InputError
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector

_MARGIN = 1 / 12  # of the abilities' whole range, at each end: nobody is out there


def abilities_of(marker: Marker, standard: Standard) -> Vector:
    """Rising."""
    exam, values = marker.exam, np.array(standard.values)
    if standard.kind == SHARE:
        values = _passed_by(marker, standard.rule, values)
    elif standard.kind == SCALED and standard.scale:
        values = standard.scale.ability_at(values, exam.fit)
    if standard.kind == RAW_SCORE or (standard.kind, standard.rule) == (SHARE, RAW):
        values = np.array([_ability_at(marker, int(x)) for x in values])
    if len(set(values)) < len(values):
        raise InputError("Two of these shares give the same pass mark. Set them further apart.")
    check_within(exam, values)
    return np.sort(values)


def check_within(exam: Exam, abilities: Vector) -> None:
    low, high = _inner_limits(exam)
    if len(outside := abilities[(abilities < low) | (abilities > high)]):
        raise InputError(
            f"Nobody is near an ability of {outside[0]:.4g}: all lie between {low:.1f} and "
            f"{high:.1f}. If that is a raw or scaled score, set the mark by that kind."
        )


def expected_scores(draws: DrawSet, form: Indices, abilities: Vector) -> Vector:
    """(draw, ability): the test characteristic curve."""
    return draws.fit.model.curves.expected_score(draws.items(form), abilities).sum(axis=1)


def raw_scores_at(marker: Marker, cuts: Vector) -> list[int]:
    """The lowest that is no less than what a person at each cut can expect."""
    expected = expected_scores(marker.exam.scoring, marker.form, cuts).mean(axis=0)
    return np.ceil(expected - 1e-9).astype(int).tolist()


def _inner_limits(exam: Exam) -> tuple[float, float]:
    low, high = exam.limits
    return low + _MARGIN * (high - low), high - _MARGIN * (high - low)


def _ability_at(marker: Marker, raw_score: int) -> float:
    """Where the expected score is half a point less: between the last fail and the first pass."""
    exam, form = marker.exam, marker.form
    if not 1 <= raw_score <= exam.top(form):
        raise InputError(f"A pass mark on these items is 1 to {exam.top(form)}, not {raw_score}.")

    def excess(ability: float) -> float:
        expected = expected_scores(exam.scoring, form, np.array([ability]))
        return float(expected.mean()) - raw_score + 0.5

    points = np.linspace(*_inner_limits(exam), 11)
    heights = np.array([excess(x) for x in points])
    if not len(rises := np.flatnonzero((heights[:-1] < 0) & (heights[1:] >= 0))):
        least, most = np.ceil(heights.min() + raw_score), np.floor(heights.max() + raw_score)
        within = (
            f"Choose {least:.0f} to {most:.0f}. "
            if least <= most and heights[-1] > heights[0]
            else ""
        )
        raise InputError(
            f"No ability matches a raw score of {raw_score}. {within}Guessing, or an item that is "
            "reversed or all but never solved, puts the ends of the scale out of reach."
        )
    return brentq(excess, points[rises[-1]], points[rises[-1] + 1], xtol=1e-7)


def _passed_by(marker: Marker, rule: str, shares: Vector) -> Vector:
    """The marks at which the rule passes most nearly these shares of the fit's persons."""
    responses = marker.exam.fit.responses
    scores = responses.scores[:, marker.form]
    if rule == RAW:
        earned, most = marker.raw_range(scores)
        values = np.where(earned == most, earned, np.nan)
    else:
        values = marker.deciding_scores(rule, scores, marker.exam.versions(responses)).round(6)
    known = ~np.isnan(values)
    distinct, which = np.unique(values[known], return_inverse=True)
    if len(distinct) < 2:
        who = "answered all of these items" if rule == RAW else "differ in their scores"
        raise InputError(f"Too few persons {who} to set a mark by the share passing.")
    weights = np.bincount(which, responses.person_weights[known])
    passed = 1 - weights.cumsum()[:-1] / weights.sum()
    last = abs(passed - shares[:, None]).argmin(axis=1)
    return distinct[last + 1] if rule == RAW else (distinct[last] + distinct[last + 1]) / 2
