"""Rows and columns that look like responses, but that no person gave."""

import numpy as np
from numpy.typing import NDArray

from irt_core.data.responses import Responses

_FEWEST_ITEMS = 5  # on fewer, many a real person scores nothing
_MOST_ROWS, _MOST_CANDIDATES, _MOST_PARTS = 2_000, 10, 30
# A sum must explain this many scores beyond the item's commonest one, for each that it misses.
_EXPLAINED_PER_MISS = 30


def zero_rows(responses: Responses) -> int:
    """How many persons have the lowest score throughout, if they are too many to pass over.

    That is a quarter of all, or a heap: 5% or more, and four times those with one point.
    """
    points = responses.scores.clip(0).sum(axis=1)[responses.answered.sum(axis=1) >= _FEWEST_ITEMS]
    zeros, ones = int((points == 0).sum()), int((points == 1).sum())
    heap = zeros >= max(0.05 * len(points), 4 * (ones + 2))
    return zeros if heap or zeros >= max(0.25 * len(points), 5) else 0


def computed_items(responses: Responses, most_own: float = np.inf) -> dict[str, tuple[str, ...]]:
    """Item -> the items whose sum gives its score, as for a subtotal, a rounded mean or a copy.

    `most_own` skips an item if the others leave more than this share of its variance unexplained.
    """
    scores = responses.scores[:: 1 + responses.n_persons // _MOST_ROWS]
    present = scores >= 0
    means = scores.clip(0).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    centred = np.where(present, scores - means, 0)
    products = centred.T @ centred
    # The ridge keeps an exact sum from making the matrix singular.
    precision = np.linalg.inv(products + np.diag(0.01 * products.diagonal() + 1e-6))
    unexplained = 1 / precision.diagonal() / np.maximum(products.diagonal(), 1e-9)
    found: dict[int, list[int]] = {}
    likeliest = np.argsort(unexplained)[:_MOST_CANDIDATES]
    for item in sorted(likeliest[unexplained[likeliest] <= most_own], reverse=True):
        # A row of the precision matrix holds the item's regression on the others, negated.
        ranked = [k for k in np.argsort(precision[item]) if precision[item, k] < 0]
        ranked = [k for k in ranked if k not in found][:_MOST_PARTS]
        for parts in (ranked[:size] for size in range(1, len(ranked) + 1)):
            rows = present[:, [item, *parts]].all(axis=1)
            if _follows(scores[rows, item], scores[rows][:, parts].sum(axis=1)):
                found[item] = sorted(parts)
                break
    items = responses.items
    return {items[item]: tuple(items[k] for k in found[item]) for item in sorted(found)}


def _follows(scores: NDArray[np.int8], sums: NDArray[np.integer]) -> bool:
    if not len(scores):
        return False
    table = np.zeros((sums.max() + 1, scores.max() + 1), int)
    np.add.at(table, (sums, scores), 1)
    hits = table.max(axis=1).sum()
    explained, misses = hits - table.sum(axis=0).max(), len(scores) - hits
    rises = (np.diff(table.argmax(axis=1)[table.any(axis=1)]) >= 0).all()
    return bool(rises and explained >= _EXPLAINED_PER_MISS * (misses + 1))
