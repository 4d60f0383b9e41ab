"""Data as the model would have made them, a few draws and a block of persons at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from irt_core.analysis.checks.groups import Mask, weights_of
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import Vector
from irt_core.models.response.base import draw_scores
from irt_core.posterior.fit import Draws, Fit, thinned
from irt_core.posterior.grid import chunks
from irt_core.posterior.integrator import Block
from irt_core.posterior.predictive import blocks

PREDICTIVE_DRAWS, RESIDUAL_DRAWS, FEWEST_DRAWS = 200, 100, 20
_CELLS_TIMES_DRAWS = 60_000_000
_BATCH_CELLS = 2_000_000
# About the size of an ability grid, which every person and every category is laid out on.
_POINTS = 100
_SPARSE_SHARE = 0.3


def affordable(fit: Fit, most: int, n_statistics: int = 0) -> int:
    """How many draws a check takes: fewer for large data, or when it keeps much from each."""
    responses = fit.responses
    width = responses.n_items * responses.n_categories.max()
    cells = responses.n_persons * width + _POINTS * (responses.n_persons + width)
    return int(np.clip(_CELLS_TIMES_DRAWS // max(cells, 6 * n_statistics), FEWEST_DRAWS, most))


def with_draws(fit: Fit, draws: Draws, effects: Draws | None = None) -> Fit:
    """The same fit with these (draw, ...) values as its only chain."""
    draws, effects = (
        {name: x[None] for name, x in part.items()} for part in (draws, effects or {})
    )
    return replace(fit, draws=draws, effects=effects)


def batches(fit: Fit, n_draws: int) -> Iterator[Iterator[Block]]:
    """All persons, once for each batch of draws. On a long test a batch is a draw or two."""
    draws, n_items = thinned(fit.draws, n_draws), fit.responses.n_items
    effects = fit.effects and thinned(fit.effects, n_draws)
    per_draw = n_items * max(n_items, _POINTS * fit.responses.n_categories.max())
    step = max(_BATCH_CELLS // per_draw, 1)
    for start in range(0, len(next(iter(draws.values()))), step):
        some = (
            {name: values[start : start + step] for name, values in part.items()}
            for part in (draws, effects)
        )
        yield blocks(with_draws(fit, *some), step)


def predictive_counts(
    fit: Fit, answered: Mask, n_draws: int, count: Callable[[Scores, Mask, Vector], np.ndarray]
) -> Iterator[np.ndarray]:
    """Counts of the real data, and then of batches of data from new persons, as (draw, ...).

    `count` takes (draw, item, person) scores, 0 where the (item, person) mask says unanswered,
    and each person's weight. New persons skip what the real ones skipped, and weigh as they do.
    """
    rng, scores = _generator(fit), fit.responses.scores
    weights = weights_of(fit.responses, answered)

    def real(rows: slice) -> np.ndarray:
        return count((scores[rows] * answered[rows]).T[None], answered[rows].T, weights[rows])

    def replicated(block: Block) -> np.ndarray:
        present = answered[block.rows].T
        return count(_new_scores(block, present, rng), present, weights[block.rows])

    yield _total(map(real, chunks(*scores.shape)))
    for batch in batches(fit, n_draws):
        yield _total(map(replicated, batch))


def _new_scores(block: Block, present: Mask, rng: np.random.Generator) -> Scores:
    """(draw, item, person), and 0 where unanswered. Of sparse data, only the answers are drawn."""
    predictors = block.new_predictors(rng)
    if present.mean() > _SPARSE_SHARE:
        chances = block.probabilities(predictors)
        return draw_scores(chances, rng.random(chances[:, :, 0].shape)) * present
    item, person = np.nonzero(present)
    # Each answer stands for an item of its own, which has one person.
    logits = predictors[:, item, person, None]
    own = block.response.at_logits(block.response.extras(block.items)[:, item])
    drawn = draw_scores(block.response.probabilities(own, logits), rng.random(logits.shape))
    scores = np.zeros((len(logits), *present.shape), np.int8)
    scores[:, item, person] = drawn[..., 0]
    return scores


@dataclass(frozen=True)
class Residuals:
    """A block's answers, and a second set made from the same abilities.

    Arrays are (draw, source, item, person). Source 0 is the real answers and 1 the replicated
    ones; what the two share has one source. Abilities are drawn from each person's posterior, so
    under a right model both sources have the same distribution, which point scores would not give.
    """

    rows: Indices
    answered: Mask  # (item, person)
    scores: Scores
    chances: Vector  # (draw, item, category, person)
    predictor: Vector
    variance: Vector
    raw: Vector  # the score less its expectation; 0 where unanswered
    uniform: Vector
    weights: Vector  # (person,), for any sum over persons

    @classmethod
    def of(
        cls, block: Block, answered: Mask, weights: Vector, rng: np.random.Generator
    ) -> "Residuals":
        predictors, present = block.predictors(rng), answered[block.rows].T
        chances = block.probabilities(predictors)
        values = np.arange(chances.shape[2], dtype=float)
        expected = (values @ chances)[:, None]
        uniform = rng.random((len(chances), 2, *present.shape))
        made = draw_scores(chances, uniform[:, 1])
        scores = np.stack(np.broadcast_arrays(block.scores.T, made), axis=1)
        variance = ((values**2 @ chances)[:, None] - expected**2).clip(1e-10)
        predictor = predictors[:, None]
        raw = (scores - expected) * present
        rows = block.rows
        return cls(rows, present, scores, chances, predictor, variance, raw, uniform, weights[rows])

    def standardised(self) -> Vector:
        return self.raw / np.sqrt(self.variance)


def residual_batches(fit: Fit, answered: Mask, n_draws: int) -> Iterator[Iterator[Residuals]]:
    rng, weights = _generator(fit), weights_of(fit.responses, answered)
    for batch in batches(fit, n_draws):
        yield (Residuals.of(b, answered, weights, rng) for b in batch if answered[b.rows].any())


def _generator(fit: Fit) -> np.random.Generator:
    # Not the seed alone: simulated responses may have been made from that very stream.
    return np.random.default_rng([fit.seed, 1])


def _total(parts: Iterator[np.ndarray]) -> np.ndarray:
    total = next(parts)
    for part in parts:
        total += part
    return total
