"""Classical item statistics, which need no fit. All work from the answers that are present."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from irt_core.data.responses import Responses
from irt_core.data.values import counted, listed

Array = NDArray[np.float64]

# Alpha describes a test that persons took; below this share of items answered, few of them did.
_LEAST_ANSWERED = 0.75
_MOST_SCORE_GROUPS = 20
_CLEAR_Z = 2.33


@dataclass(frozen=True)
class Alpha:
    value: float | None
    basis: str  # how it was computed, or why it is withheld


@dataclass(frozen=True)
class ByScore:
    rows: pd.DataFrame  # item, score, persons, proportion_correct
    scale: str  # what `score` measures
    basis: str


@dataclass(frozen=True)
class Directions:
    """Two sets of items, each agreeing within itself and running against the other."""

    opposed: tuple[str, ...]  # the smaller set
    others: tuple[str, ...]

    @property
    def balanced(self) -> bool:
        """The data cannot say which way is up; neither can a majority as slim as this."""
        return 2 * len(self.opposed) >= len(self.others)

    def __str__(self) -> str:
        if self.balanced:
            return (
                f"Two sets of items run against each other: {listed(self.opposed, 30)} against "
                f"{listed(self.others, 30)}. One set is probably reverse-keyed, and the data "
                "cannot say which. Reverse one before fitting: the models allow only rising curves."
            )
        return (
            f"Possibly reverse-keyed: {listed(self.opposed, 30)}. Persons who do well on the other "
            "items do worse here. The models allow only rising curves, so a fit would hide this."
        )


def item_statistics(responses: Responses) -> pd.DataFrame:
    """item, answered, proportion_correct, item_rest_correlation, note."""
    answered, right = _totals(responses)
    return pd.DataFrame(
        {
            "item": responses.items,
            "answered": answered,
            "proportion_correct": _ratio(right, answered),
            "item_rest_correlation": _item_rest(responses, np.ones(responses.n_items))[0],
            "note": _degenerate(responses),
        }
    )


def alpha(responses: Responses) -> Alpha:
    """Cronbach's alpha, with each covariance taken from the persons who answered both items."""
    seen = responses.answered.any(axis=0)
    answered = responses.answered[responses.answered.any(axis=1)][:, seen]
    n_items = int(seen.sum())
    if n_items < 2:
        return Alpha(None, "Alpha needs two items that were answered.")
    if (share := answered.mean()) < _LEAST_ANSWERED:
        return Alpha(
            None,
            f"Alpha is withheld: persons answered {share:.0%} of the items on average, so it would "
            "describe a test that they did not take. A fit gives the reliability of their scores.",
        )
    n, sums, products = (moment[np.ix_(seen, seen)] for moment in _pair_moments(responses))
    if n.min() < 2:
        return Alpha(None, "Alpha is withheld: some pairs of items were never answered together.")
    covariance = (products - sums * sums.T / n) / (n - 1)
    if covariance.sum() <= 1e-12:
        return Alpha(None, "Alpha is withheld: the total scores do not vary.")
    value = n_items / (n_items - 1) * (1 - np.trace(covariance) / covariance.sum())
    basis = "all responses" if share == 1 else "the persons who answered each pair of items"
    return Alpha(float(value), f"Alpha is computed from {basis}.")


def by_total_score(responses: Responses) -> ByScore:
    """Each item's proportion correct among persons with the same total score."""
    answered = responses.answered.sum(axis=1)
    right = (responses.scores == 1).sum(axis=1)
    length = int(responses.answered.any(axis=0).sum())
    used = (answered == length) & (answered > 0)
    if used.sum() >= _LEAST_ANSWERED * (answered > 0).sum():
        scale, score = "Total score", right[used].astype(float)
        groups = right[used] // max(1, -(-length // _MOST_SCORE_GROUPS))
        basis = f"From the {counted(int(used.sum()), 'person')} who answered every item."
    else:
        used = answered > 0
        scale, score = "Share correct of the items answered", right[used] / answered[used]
        groups = np.minimum(10 * right[used] // answered[used], 9)
        basis = (
            "Persons answered different items, so their totals cannot be compared. They are "
            "grouped by their share correct instead, which ignores how hard their items were."
        )
    scores = responses.scores[used]
    frames = [pd.DataFrame(columns=["item", "score", "persons", "proportion_correct"])] * (
        not length
    )
    for group in np.unique(groups):
        members = scores[groups == group]
        persons = (members >= 0).sum(axis=0)
        columns = {
            "item": responses.items,
            "score": score[groups == group].mean(),
            "persons": persons,
            "proportion_correct": _ratio((members == 1).sum(axis=0), persons),
        }
        frames.append(pd.DataFrame(columns)[persons > 0])
    return ByScore(pd.concat(frames).sort_index(kind="stable").reset_index(drop=True), scale, basis)


def option_frequencies(responses: Responses) -> pd.DataFrame:
    """`Responses.options`, with each option's share of the item's answers."""
    options = responses.options
    if options.empty:
        return options
    return options.assign(
        share=options["count"] / options.groupby("item")["count"].transform("sum")
    )


def directions(responses: Responses) -> Directions | None:
    """The items that look reverse-keyed, if any do.

    Item-rest correlations cancel when half of the items are reversed. The signs of the leading
    eigenvector of the correlations do not, and they do not depend on the columns' order.
    """
    n, sums, products = _pair_moments(responses)
    spread = sums * (n - sums)
    evidence = np.nan_to_num(_ratio(n * products - sums * sums.T, np.sqrt(spread * spread.T)))
    evidence *= np.sqrt(n)  # each is now a z statistic
    np.fill_diagonal(evidence, 0)
    signs = np.ones(responses.n_items)
    for block in _linked_blocks(evidence != 0):
        pairs = np.ix_(block, block)
        signs[block] = _signs(evidence[pairs], n[pairs], np.array(responses.items)[block])
    if (signs > 0).all():
        return None
    correlation, persons = _item_rest(responses, signs)
    clear = (signs < 0) & (correlation * np.sqrt(persons) > _CLEAR_Z)
    if not clear.any():
        return None
    varies = np.diag(spread) > 0

    def split(opposed: NDArray[np.bool_]) -> Directions:
        items = np.array(responses.items, object)
        return Directions(tuple(items[opposed]), tuple(items[~opposed & varies]))

    # Between two large sets, a weak item goes with the one that it leans to.
    halves = split(signs < 0)
    return halves if halves.balanced and clear.sum() > 1 else split(clear)


def cautions(responses: Responses) -> list[str]:
    """What to know before a fit, other than `directions`."""
    sentences = []
    notes = _degenerate(responses)
    for note in sorted(set(notes) - {""}):
        items = [item for item, own in zip(responses.items, notes, strict=True) if own == note]
        sentences.append(f"{note}: {listed(items)}. Estimates for such an item rest on the prior.")
    if silent := int((~responses.answered.any(axis=1)).sum()):
        sentences.append(
            f"{counted(silent, 'person')} answered nothing: kept, and marked as unanswered."
        )
    options = responses.options
    if not options.empty and len(unchosen := options[options["is_key"] & (options["count"] == 0)]):
        pairs = listed(unchosen["item"] + ": " + unchosen["option"])
        sentences.append(f"Nobody chose the keyed answer for {pairs}. Check the key.")
    return sentences


def warnings(responses: Responses) -> list[str]:
    """Everything to know before a fit, as plain sentences."""
    found = directions(responses)
    return ([str(found)] if found else []) + cautions(responses)


def _ratio(above: NDArray, below: NDArray) -> Array:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def _totals(responses: Responses) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return responses.answered.sum(axis=0), (responses.scores == 1).sum(axis=0)


def _degenerate(responses: Responses) -> list[str]:
    answered, right = _totals(responses)
    return np.select(
        [answered == 0, right == 0, right == answered],
        ["Nobody answered", "Nobody answered rightly", "Everybody answered rightly"],
        "",
    ).tolist()


def _chunks(responses: Responses) -> list[NDArray[np.int8]]:
    """Views of about a million cells, so that their float copies stay small."""
    return np.array_split(responses.scores, 1 + responses.scores.size // 1_000_000)


def _pair_moments(responses: Responses) -> tuple[Array, Array, Array]:
    """Among those who answered items i and j: how many, how many got i right, how many both."""
    moments = np.zeros((3, responses.n_items, responses.n_items))
    for scores in _chunks(responses):
        answered, right = (scores >= 0).astype(np.float32), (scores == 1).astype(np.float32)
        moments += answered.T @ answered, right.T @ answered, right.T @ right
    return moments[0], moments[1], moments[2]


def _item_rest(responses: Responses, signs: Array) -> tuple[Array, Array]:
    """Each item's correlation with the rest score, and the number of persons behind it.

    The rest score is the mean of a person's other answers, each less its item's mean, so that an
    easy booklet does not pass for ability. With complete data that is the usual correlation.
    """
    answered, right = _totals(responses)
    means = right / np.maximum(answered, 1)
    moments = np.zeros((6, responses.n_items))
    for scores in _chunks(responses):
        present = scores >= 0
        others = present.sum(axis=1, keepdims=True) - 1
        used = present & (others > 0)
        own = (scores - means) * signs * used
        rest = (own.sum(axis=1, keepdims=True) - own) / np.maximum(others, 1) * used
        moments += [part.sum(axis=0) for part in (used, own, rest, own**2, rest**2, own * rest)]
    n, x, y, xx, yy, xy = moments
    variances = np.array([n * xx - x**2, n * yy - y**2])
    spread = np.sqrt(np.where(variances > 1e-9 * n, variances, 0).prod(axis=0))
    return _ratio(n * xy - x * y, spread), n


def _linked_blocks(linked: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
    """Forms without common items say nothing about each other's direction."""
    from scipy.sparse.csgraph import connected_components

    count, blocks = connected_components(linked, directed=False)
    return [np.flatnonzero(blocks == block) for block in range(count)]


def _signs(evidence: Array, n: Array, names: NDArray[np.str_]) -> Array:
    """+1 for the larger set and -1 for the smaller."""
    values, vectors = np.linalg.eigh(evidence)
    # Unrelated items reach about this eigenvalue by chance (the Marchenko–Pastur edge).
    linked = (evidence != 0).sum(axis=0).max()
    chance = 2 * np.sqrt(linked) + linked / np.sqrt(max(n.diagonal().mean(), 1))
    if values[-1] < chance + 1:
        return np.ones(len(names))
    signs = np.where(vectors[:, -1] < 0, -1.0, 1.0)
    return signs * (np.sign(signs.sum()) or signs[names.argmin()])
