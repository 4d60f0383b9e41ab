"""Posterior predictive checks on total scores: their distribution, and each item against them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt_core.analysis.checks.groups import Mask, answers_of, weights_of
from irt_core.analysis.checks.replicates import PREDICTIVE_DRAWS, affordable, predictive_counts
from irt_core.analysis.checks.verdicts import Check, judge, named, withheld_if_few, worst_first
from irt_core.data.responses import Responses
from irt_core.data.values import counted
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit

_MOST_BARS, _MOST_GROUPS, _GROUP_SIZE, _FEWEST_ANSWERS = 50, 8, 30, 10
_FEATURES = {
    "shape": ("", "pile up at some values and avoid others"),
    "mean": ("are lower", "are higher"),
    "SD": ("are less spread out", "are more spread out"),
    "skewness": ("have a longer low tail", "have a longer high tail"),
}


@dataclass(frozen=True)
class _Totals:
    """A person who answered fewer items has their total scaled up to the longest test taken."""

    points: Indices  # of each item
    top: int

    @classmethod
    def of(cls, responses: Responses, answered: Mask) -> "_Totals":
        points = responses.n_categories - 1
        return cls(points, int(np.einsum("jk,k->j", answered, points).max()))

    def __call__(self, scores: Scores, answered: Mask) -> Indices:
        """From (..., item, person) scores. -1 for a person with no answers."""
        possible = np.einsum("kj,k->j", answered, self.points)
        scaled = np.rint(scores.sum(axis=-2) * self.top / possible.clip(1)).astype(int)
        return np.where(possible > 0, scaled, -1)


def score_distribution(fit: Fit, persons: Mask | None = None) -> Check:
    """table: feature, observed, expected, low, high, p_value, z, flagged.

    detail: score (the middle of a bar), and observed, expected, low and high numbers of persons.
    """
    answered = answers_of(fit.responses, persons)
    totals = _Totals.of(fit.responses, answered)
    values = np.arange(totals.top + 1)

    def count(scores: Scores, present: Mask, weights: Vector) -> Vector:
        each = totals(scores, present).clip(0)  # a person without answers weighs nothing
        return np.array([np.bincount(row, weights, len(values)) for row in each])

    n_draws = affordable(fit, PREDICTIVE_DRAWS)
    counts = np.concatenate(list(predictive_counts(fit, answered, n_draws, count)))
    starts = values[:: -(-len(values) // _MOST_BARS)]
    bars = np.add.reduceat(counts, starts, axis=1)
    shares = counts / counts[0].sum()
    bars_shown = bars * answered.any(axis=1).sum() / counts[0].sum()
    mean = shares @ values
    second, third = ((shares * (values - mean[:, None]) ** k).sum(axis=1) for k in (2, 3))
    # Freeman and Tukey's distance, which nearly empty bars cannot blow up.
    shape = np.linalg.norm(np.sqrt(bars) - np.sqrt(bars.mean(axis=0)), axis=1)
    features = np.column_stack([shape, mean, np.sqrt(second), third / second.clip(1e-9) ** 1.5])
    judged = judge(features[:1], features[1:])
    table = pd.DataFrame({"feature": list(_FEATURES)} | _beside(features) | judged.columns())
    table.loc[0, "flagged"] &= judged.z[0] > 0  # too good a match is no fault
    middles = (starts + np.r_[starts[1:] - 1, totals.top]) / 2
    faults = [_FEATURES[row.feature][int(row.z > 0)] for row in table.itertuples() if row.flagged]
    verdict = (
        f"Compared with what the model predicts, the total scores {', and '.join(faults)}."
        if faults
        else "The total scores differ from what the model predicts by no more than chance allows."
    )
    detail = pd.DataFrame({"score": middles} | _beside(bars_shown))
    check = Check(bool(faults), verdict, table, detail, judged.limit, len(counts) - 1)
    return withheld_if_few(check, answered)


def items_by_score(fit: Fit, persons: Mask | None = None) -> Check:
    """table: item, answers, chi_square, p_value, z, flagged; the worst first.

    detail: item, score (a group's mean total), persons, and observed, expected, low and high mean
    scores on the item.
    """
    responses = fit.responses
    answered = answers_of(responses, persons)
    totals = _Totals.of(responses, answered)
    real = totals((responses.scores * answered).T, answered.T)
    weights = weights_of(responses, answered)
    real, weights = real[weights > 0], weights[weights > 0]
    n_groups = int(np.clip(weights.sum() // _GROUP_SIZE, 3, _MOST_GROUPS))
    cuts = np.unique(np.quantile(real, np.arange(1, n_groups) / n_groups, method="lower"))
    cuts = cuts[cuts < real.max()]

    def count(scores: Scores, present: Mask, weights: Vector) -> Vector:
        group = np.searchsorted(cuts, totals(scores, present))
        member = (group[..., None] == np.arange(len(cuts) + 1)) * weights[:, None]
        return np.stack([present.astype(float) @ member, scores.astype(float) @ member], axis=1)

    n_draws = affordable(fit, PREDICTIVE_DRAWS)
    counts = np.concatenate(list(predictive_counts(fit, answered, n_draws, count)))
    sizes, sums = counts[:, 0], counts[:, 1]  # (1 + draw, item, group)
    everybody = sizes.sum(axis=0).clip(1)
    expected = sums.sum(axis=0) / everybody
    squares = (sums - sizes * expected) ** 2
    # The half keeps one odd answer, in a group where none is expected, from deciding the matter.
    variance = sizes * squares[1:].sum(axis=0) / everybody + 0.5
    chi_square = (squares / variance).sum(axis=-1)
    answers, roots = answered.sum(axis=0), np.cbrt(chi_square)
    tested = responses.varies & (answers >= _FEWEST_ANSWERS)
    judged = judge(roots[:1], roots[1:], tested, two_sided=False)
    columns = {"item": responses.items, "answers": answers, "chi_square": chi_square[0]}
    table = worst_first(pd.DataFrame(columns | judged.columns()), two_sided=False)

    item, group = np.nonzero(sizes[0])
    means = np.where(sizes > 0, sums / sizes.clip(1e-9), expected)[:, item, group]
    membership = np.searchsorted(cuts, real)
    centres = np.bincount(membership, weights * real) / np.bincount(membership, weights)
    where = {"item": pd.Index(responses.items)[item], "score": centres[group]}
    detail = pd.DataFrame(
        where | {"persons": np.ceil(sizes[0, item, group]).astype(int)} | _beside(means)
    )
    flagged = table["item"][table["flagged"]]
    verdict = {
        None: "No item has enough varied answers for this check.",
        False: f"Of {counted(int(tested.sum()), 'item')} tested against the total score, none "
        "departs from its fitted curve by more than chance allows.",
        True: f"The model does not reproduce the curve of {counted(len(flagged), 'item')} against "
        f"the total score: {named(flagged)}. Unless the item review finds a reversal or a wrong "
        "key, its shape may be wrong, as with guessing.",
    }[judged.outcome]
    return Check(judged.outcome, verdict, table, detail, judged.limit, len(counts) - 1)


def _beside(values: np.ndarray) -> dict[str, np.ndarray]:
    """The first row, with the mean and 95% range of the others."""
    low, high = np.quantile(values[1:], [0.025, 0.975], axis=0)
    return {"observed": values[0], "expected": values[1:].mean(axis=0), "low": low, "high": high}
