"""Local dependence: pairs of items that go together more, or less, than ability explains."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from irt_core.analysis.checks.dependent_sets import model_for_pairs
from irt_core.analysis.checks.groups import Mask, answers_of, weights_of
from irt_core.analysis.checks.replicates import (
    PREDICTIVE_DRAWS,
    RESIDUAL_DRAWS,
    Residuals,
    affordable,
    predictive_counts,
    residual_batches,
)
from irt_core.analysis.checks.verdicts import Check, Judged, judge, named, worst_first
from irt_core.data.responses import Responses
from irt_core.data.values import counted
from irt_core.models.patterns import Scores
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit
from irt_core.posterior.grid import chunks

FEWEST_IN_COMMON = 20
# An item needs this many answers on each side of its split.
_FEWEST_ON_A_SIDE = 5


class _Pairs:
    """The pairs that can be tested."""

    def __init__(self, responses: Responses, persons: Mask | None) -> None:
        self.items, self.answered = responses.items, answers_of(responses, persons)
        steps = range(1, responses.n_categories.max())
        above = np.array([((responses.scores >= s) & self.answered).sum(axis=0) for s in steps])
        smaller_side = np.minimum(above, self.answered.sum(axis=0) - above)
        # A rated item is split into low and high where that comes nearest to halving the persons.
        self.splits = 1 + smaller_side.argmax(axis=0)
        varied = smaller_side.max(axis=0) >= _FEWEST_ON_A_SIDE
        both, weight = np.zeros((2, responses.n_items, responses.n_items), np.float32)
        weights = weights_of(responses, self.answered).astype(np.float32)
        for rows in chunks(*self.answered.shape):
            present = self.answered[rows].astype(np.float32)
            both += present.T @ present
            weight += present.T * weights[rows] @ present
        tested = np.triu((both >= FEWEST_IN_COMMON) & (weight > 0) & varied & varied[:, None], 1)
        self.first, self.second = np.nonzero(tested)
        self.common, self.weight = both[tested], weight[tested]

    def check(self, fit: Fit, judged: Judged, draws: int, **statistics: np.ndarray) -> Check:
        names = {
            "item": pd.Categorical.from_codes(self.first, list(self.items)),
            "other": pd.Categorical.from_codes(self.second, list(self.items)),
            "persons": self.common.astype(np.int32),
        }
        table = worst_first(pd.DataFrame(names | statistics | judged.columns()))
        verdict = _verdict(table) + _offer(fit, table)
        return Check(judged.outcome, verdict, table, limit=judged.limit, draws=draws)


def odds_ratios(fit: Fit, persons: Mask | None = None) -> Check:
    """table: item, other, persons, odds_ratio, expected, p_value, z, flagged; the worst first."""
    pairs = _Pairs(fit.responses, persons)
    i, j = pairs.first, pairs.second

    def count(scores: Scores, present: Mask, weights: Vector) -> np.ndarray:
        high = (scores >= pairs.splits[:, None]).astype(np.float32)
        counted = high * weights.astype(np.float32)
        return np.stack([counted @ high.mT, _where_answered(counted, present)], axis=1)

    def log_ratio(counts: np.ndarray) -> np.ndarray:
        both = counts[:, 0, i, j]
        first, second = counts[:, 1, i, j] - both, counts[:, 1, j, i] - both
        neither = pairs.weight - both - first - second
        return np.log((both + 0.5) * (neither + 0.5) / ((first + 0.5) * (second + 0.5)))

    n_draws = affordable(fit, PREDICTIVE_DRAWS, len(i))
    counts = predictive_counts(fit, pairs.answered, n_draws, count)
    logs = np.concatenate([log_ratio(batch) for batch in counts])
    observed, expected = np.exp(logs[0]), np.exp(logs[1:].mean(axis=0))
    judged = judge(logs[:1], logs[1:])
    return pairs.check(fit, judged, len(logs) - 1, odds_ratio=observed, expected=expected)


def q3(fit: Fit, persons: Mask | None = None) -> Check:
    """Yen's Q3. table: item, other, persons, q3, p_value, z, flagged; the worst first."""
    pairs = _Pairs(fit.responses, persons)
    i, j, n = pairs.first, pairs.second, pairs.weight

    def correlations(batch: Iterator[Residuals]) -> np.ndarray:
        products = sums = squares = np.zeros((), np.float32)
        for part in batch:
            raw = part.raw.astype(np.float32)
            counted = raw * part.weights.astype(np.float32)
            products = products + counted @ raw.mT
            sums = sums + _where_answered(counted, part.answered)
            squares = squares + _where_answered(counted * raw, part.answered)
        spread = [squares[..., x, y] - sums[..., x, y] ** 2 / n for x, y in ((i, j), (j, i))]
        covariance = products[..., i, j] - sums[..., i, j] * sums[..., j, i] / n
        return covariance / np.sqrt((spread[0] * spread[1]).clip(1e-12))

    batches = residual_batches(fit, pairs.answered, affordable(fit, RESIDUAL_DRAWS, 2 * len(i)))
    values = np.concatenate([correlations(batch) for batch in batches])
    return pairs.check(
        fit, judge(values[:, 0], values[:, 1]), len(values), q3=values[:, 0].mean(axis=0)
    )


def _where_answered(values: np.ndarray, answered: Mask) -> np.ndarray:
    """(..., item, other): the sum of an item's values over the persons who answered the other."""
    if answered.all():
        return np.repeat(values.sum(axis=-1, keepdims=True), len(answered), axis=-1)
    return values @ answered.T.astype(np.float32)


def _offer(fit: Fit, table: pd.DataFrame) -> str:
    model = model_for_pairs(fit, table)
    if not (model and model.testlets):
        return ""
    if fit.model.testlets and model.testlets.members == fit.model.testlets.members:
        return " A bifactor model would let the items of a passage differ in how much they share."
    members = model.testlets.members
    sets = named(f"{x.name} ({named(x.items)})" for x in members)
    kind = "bifactor" if model.testlets.bifactor else "testlet"
    return f" A {kind} model would allow for that, with {counted(len(members), 'passage')}: {sets}."


def _verdict(table: pd.DataFrame) -> str:
    if table.empty:
        return f"No two items have varied answers from {FEWEST_IN_COMMON} of the same persons."
    flagged, tested = table[table["flagged"]], counted(len(table), "pair")
    if flagged.empty:
        return (
            f"Of {tested} tested, none goes together more or less than ability and chance explain."
        )
    sentences = [f"Ability does not explain {len(flagged):,} of {tested} of items."]
    for word, rows in (("More", flagged[flagged["z"] > 0]), ("Less", flagged[flagged["z"] < 0])):
        if len(rows):
            names = (f"{row.item} with {row.other}" for row in rows.head(10).itertuples())
            sentences.append(f"{word} alike than predicted: {named(names, len(rows))}.")
    if len(flagged) < 3:
        causes = "Look for shared wording, a hint, or a second skill that these items call on."
        return " ".join([*sentences, causes])
    involved = pd.concat([flagged["item"], flagged["other"]]).value_counts()
    if involved.iloc[0] >= 0.75 * len(flagged):
        return " ".join(
            [*sentences, f"Most involve {involved.index[0]}: see it in the item review."]
        )
    return " ".join([*sentences, "The test may measure more than one thing."])
