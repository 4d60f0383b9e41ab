"""Classical item statistics, which need no fit. All work from the answers that are present.

With survey weights, counts are of the persons who took part, and all else is of the population.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from irt_core.analysis.items.dimensionality import separate_scales
from irt_core.analysis.items.keys import better_keys
from irt_core.analysis.items.variation import unused_categories, without_variation
from irt_core.data.artefacts import computed_items, zero_rows
from irt_core.data.questions import Choice
from irt_core.data.reading.agreement import misplaced_ends
from irt_core.data.reading.reading import Code
from irt_core.data.responses import Responses
from irt_core.data.values import counted, listed
from irt_core.models.latent.loadings import Dimension

Array = NDArray[np.float64]
Scales = Sequence[Dimension]

# Alpha describes a test that persons took; below this share of items answered, few of them did.
_LEAST_ANSWERED = 0.75
_MOST_SCORE_GROUPS = 20
_CLEAR_Z, _LEANING_Z = 2.33, 1.28
_MOST_FOR_ENDS = 4_000


@dataclass(frozen=True)
class Alpha:
    value: float | None
    basis: str  # how it was computed, or why it is withheld


@dataclass(frozen=True)
class ByScore:
    rows: pd.DataFrame  # item, score, persons, and the column that `measure` names
    scale: str  # what `score` measures
    basis: str


@dataclass(frozen=True)
class Directions:
    """Two sets of items, each agreeing within itself and running against the other."""

    opposed: tuple[str, ...]  # the smaller set
    others: tuple[str, ...]
    keyed: bool = False  # some have an answer key, so that a set cannot be reversed whole
    scale: str = ""  # which they are all of, where there are several

    @property
    def balanced(self) -> bool:
        """The data cannot say which way is up; neither can a majority as slim as this."""
        return 2 * len(self.opposed) >= len(self.others)

    def __str__(self) -> str:
        within = f" in {self.scale!r}" if self.scale else ""
        if not self.balanced:
            return (
                f"Possibly reverse-keyed{within}: {listed(self.opposed, 30)}. Persons who score "
                "high on the other items score low here. Totals and alpha count such an item the "
                "wrong way until it is reversed. The default model gives it a falling curve; one "
                "that allows only rising curves would hide it."
            )
        remedy = "Check their keys" if self.keyed else "Reverse one set"
        return (
            f"Two sets of items run against each other{within}: {listed(self.opposed, 30)} against "
            f"{listed(self.others, 30)}. One set is probably keyed the wrong way, and the data "
            f"cannot say which. {remedy} before fitting, or high ability may stand for the "
            "opposite of what you mean."
        )

    @property
    def to_reverse(self) -> tuple[tuple[str, ...], ...]:
        """The sets to choose from."""
        if self.keyed:
            return ()
        return (self.opposed, self.others) if self.balanced else (self.opposed,)


@dataclass(frozen=True)
class DoubtfulKey:
    item: str
    key: str
    better: str | None  # the option that clearly beats it

    def __str__(self) -> str:
        if self.better is None:
            evidence = f"chose {self.key} score low on the other items"
        else:
            evidence = f"chose {self.better} score higher on the other items"
        return f"Check the key of {self.item!r}, which is {self.key}: persons who {evidence}."


def measure(responses: Responses) -> str:
    """The name of the column that holds an item's mean score over its highest possible one."""
    return "proportion_of_maximum" if responses.rated else "proportion_correct"


def item_statistics(responses: Responses, scales: Scales = ()) -> pd.DataFrame:
    """item, answered, the `measure`, item_rest_correlation, note.

    Rated data add categories and mean_score, which counts from 0. With `scales`, the rest is the
    rest of the item's own.
    """
    mean, correlation = _means(responses), np.full(responses.n_items, np.nan)
    for places, part in _parts(responses, scales).values():
        correlation[places] = _item_rest(part, np.ones(part.n_items))[0]
    rated = {"categories": responses.n_categories, "mean_score": mean} if responses.rated else {}
    reasons = without_variation(responses)
    return pd.DataFrame(
        {
            "item": responses.items,
            "answered": responses.category_counts.sum(axis=1),
            **rated,
            measure(responses): mean / (responses.n_categories - 1),
            "item_rest_correlation": correlation,
            "note": [_capital(reasons.get(item, "")) for item in responses.items],
        }
    )


def category_statistics(responses: Responses, scales: Scales = ()) -> pd.DataFrame:
    """item, category, score, count, share, and rest_score with its standard error, rest_se.

    rest_score is the choosers' mean share of the points on the other items that they answered;
    with `scales`, on the other items of its own.
    """
    if scales:
        parts = _parts(responses, scales).values()
        return pd.concat([category_statistics(part) for _, part in parts], ignore_index=True)
    tops, counts = responses.n_categories - 1, responses.category_counts
    moments = np.zeros((3, counts.size))
    for scores, weights in _chunks(responses):
        points, possible = scores.clip(0), (scores >= 0) * tops
        others = possible.sum(axis=1, keepdims=True) - possible
        used = (scores >= 0) & (others > 0)
        rest = (points.sum(axis=1, keepdims=True) - points)[used] / others[used]
        cell = (scores + np.arange(len(tops)) * counts.shape[1])[used]
        weight = weights[np.nonzero(used)[0]]
        moments += [np.bincount(cell, weight * rest**power, counts.size) for power in range(3)]
    n, total, squares = moments.reshape(3, *counts.shape)
    within = (squares - total**2 / np.maximum(n, 1e-9)).sum(axis=1).clip(0)
    variance = _ratio(within, n.sum(axis=1) - (n > 0).sum(axis=1))
    exists = np.arange(counts.shape[1]) <= tops[:, None]
    (item, score), counted_for = np.nonzero(exists), _weighted_counts(responses)
    return pd.DataFrame(
        {
            "item": pd.Index(responses.items)[item],
            "category": [label for labels in responses.labels.values() for label in labels],
            "score": score,
            "count": counts[exists],
            "share": _ratio(counted_for[exists], counted_for.sum(axis=1)[item]),
            "rest_score": _ratio(total, n)[exists],
            "rest_se": np.sqrt(_ratio(variance[item], n[exists])),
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
    n, sums, _, products = (moment[np.ix_(seen, seen)] for moment in _pair_moments(responses))
    if n.min() < 2:
        return Alpha(None, "Alpha is withheld: some pairs of items were never answered together.")
    covariance = (products - sums * sums.T / n) / (n - 1)
    if covariance.sum() <= 1e-12:
        return Alpha(None, "Alpha is withheld: the total scores do not vary.")
    value = n_items / (n_items - 1) * (1 - np.trace(covariance) / covariance.sum())
    basis = "all responses" if share == 1 else "the persons who answered each pair of items"
    return Alpha(float(value), f"Alpha is computed from {basis}.")


def by_total_score(responses: Responses) -> ByScore:
    """Each item's `measure` among persons with the same total score."""
    tops, seen = responses.n_categories - 1, responses.answered.any(axis=0)
    possible = (responses.answered * tops.astype(np.int8)).sum(axis=1)
    points, length = responses.scores.clip(0).sum(axis=1), int(tops[seen].sum())
    possible *= responses.person_weights > 0
    used = (possible == length) & (possible > 0)
    if used.sum() >= _LEAST_ANSWERED * (possible > 0).sum():
        scale, score = "Total score", points[used].astype(float)
        groups = points[used] // max(1, -(-length // _MOST_SCORE_GROUPS))
        basis = f"From the {counted(int(used.sum()), 'person')} who answered every item."
    else:
        used, share = possible > 0, "of the points" if responses.rated else "correct"
        scale, score = f"Share {share} on the items answered", points[used] / possible[used]
        groups = np.minimum(10 * points[used] // possible[used], 9)
        basis = (
            "Persons answered different items, so their totals cannot be compared. They are "
            f"grouped by their share {share} instead, which ignores how hard their items were."
        )
    scores, weights = responses.scores[used], responses.person_weights[used]
    frames = (
        [] if length else [pd.DataFrame(columns=["item", "score", "persons", measure(responses)])]
    )
    for group in np.unique(groups):
        members, own = scores[groups == group], weights[groups == group]
        persons = (members >= 0).sum(axis=0)
        columns = {
            "item": responses.items,
            "score": np.average(score[groups == group], weights=own),
            "persons": persons,
            measure(responses): _ratio(
                _total(members.clip(0), own), _total(members >= 0, own) * tops
            ),
        }
        frames.append(pd.DataFrame(columns)[persons > 0])
    return ByScore(pd.concat(frames).sort_index(kind="stable").reset_index(drop=True), scale, basis)


def option_frequencies(responses: Responses) -> pd.DataFrame:
    """`Responses.options`, with each option's share of the item's answers."""
    options = responses.options
    if options.empty:
        return options
    size = options["weight" if "weight" in options else "count"]
    shares = size / size.groupby(options["item"]).transform("sum")
    return options.drop(columns="weight", errors="ignore").assign(share=shares)


def directions_by_scale(responses: Responses, scales: Scales | None = None) -> list[Directions]:
    """One scale may run against another and be right. By default the data say which there are."""
    parts = _parts(responses, scales)
    return [replace(x, scale=name) for name in parts if (x := directions(parts[name][1]))]


def directions(responses: Responses) -> Directions | None:
    """The items of one scale that look reverse-keyed. A few with a key are `doubtful_keys`."""
    if not (found := _two_sets(responses)):
        return None
    keyed = {item for item in responses.items if responses.coding_of(item).key}
    if found.balanced:
        return replace(found, keyed=not keyed.isdisjoint(found.opposed + found.others))
    opposed = tuple(item for item in found.opposed if item not in keyed)
    return replace(found, opposed=opposed) if opposed else None


def doubtful_keys(responses: Responses) -> list[DoubtfulKey]:
    keys = {item: key for item in responses.items if (key := responses.coding_of(item).key)}
    if not keys:
        return []
    better, sets = better_keys(responses), (_two_sets(x) for _, x in _parts(responses).values())
    opposed = [item for found in sets if found and not found.balanced for item in found.opposed]
    doubtful = (item for item in keys if item in better or item in opposed)
    return [DoubtfulKey(item, _key_in_use(responses, item), better.get(item)) for item in doubtful]


def _key_in_use(responses: Responses, item: str) -> str:
    coding = responses.coding_of(item)
    return f"anything but {coding.key}" if coding.reversed else coding.key


def _two_sets(responses: Responses) -> Directions | None:
    """Each set agrees within itself, and runs against the other.

    Item-rest correlations cancel when half of the items are reversed. The signs of the leading
    eigenvector of the correlations do not, and they do not depend on the columns' order.
    """
    n, sums, squares, products = _pair_moments(responses)
    spread = n * squares - sums**2
    spread[spread < 1e-9 * n**2] = 0  # weighted sums are not exact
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
    z = correlation * np.sqrt(persons)
    clear = (signs < 0) & (z > _CLEAR_Z)
    if not clear.any():
        return None
    varies = np.diag(spread) > 0

    def split(opposed: NDArray[np.bool_]) -> Directions:
        items = np.array(responses.items, object)
        return Directions(tuple(items[opposed]), tuple(items[~opposed & varies]))

    # Between two large sets, a weak item goes with the one that it leans to. Flat items lean
    # either way by chance, so they do not make a set large.
    halves, leaning = split(signs < 0), signs[z > _LEANING_Z]
    large = halves.balanced and 3 * (leaning < 0).sum() >= len(leaning)
    return halves if large and clear.sum() > 1 else split(clear)


def cautions(responses: Responses) -> list[str]:
    """What to know before a fit, other than `directions` and `doubtful_keys`."""
    sentences = []
    reasons = without_variation(responses)
    for why in sorted(set(reasons.values())):
        items = listed(item for item in reasons if reasons[item] == why)
        sentences.append(f"{_capital(why)}: {items}. The data alone cannot estimate such an item.")
    if empty := unused_categories(responses):
        sentences.append(
            f"Nobody chose {_of_items(empty)}. Such a category is kept, but the data alone "
            "cannot place the thresholds beside it."
        )
    if misplaced := _misplaced_ends(responses):
        sentences.append(
            f"Out of order: {_of_items(misplaced)}. Those who chose it score less extremely on the "
            "other items than those who chose its neighbour. If it means no answer, say so."
        )
    if silent := int((~responses.answered.any(axis=1)).sum()):
        sentences.append(
            f"{counted(silent, 'person')} answered nothing: kept, and marked as unanswered."
        )
    if zeros := zero_rows(responses):
        sentences.append(
            f"{counted(zeros, 'person')} ({zeros / responses.n_persons:.0%}) scored 0, the lowest "
            "score, on all their items. If they did not take the test, leave those rows out or "
            "blank: they make the items look sharper than they are."
        )
    for item, parts in computed_items(responses).items():
        how = "repeats" if len(parts) == 1 else "seems to be computed from"
        sentences.append(
            f"{item!r} {how} {listed(parts, 30)}. If so, drop it: it counts the same answers "
            "twice, and makes slopes and reliability too high."
        )
    options = responses.options
    if not options.empty and len(unchosen := options[options["is_key"] & (options["count"] == 0)]):
        pairs = listed(unchosen["item"] + ": " + unchosen["option"])
        sentences.append(f"Nobody chose the keyed answer for {pairs}. Check the key.")
    return sentences


def warnings(responses: Responses, flags: bool = False, scales: Scales | None = None) -> list[str]:
    """Everything to know before a fit, as plain sentences; with `flags`, for the command line."""
    remedies: dict[str, list[Choice]] = {}
    for found in directions_by_scale(responses, scales):
        remedies[str(found)] = [Choice("", {"reverse": items}) for items in found.to_reverse]
    for doubt in doubtful_keys(responses):
        rekey = Choice("", {"rekey": Code(str(doubt.better), doubt.item)})
        remedies[str(doubt)] = [rekey] if doubt.better else []
    return [
        f"{text} Give {'; or '.join(x.flags for x in choices)}." if flags and choices else text
        for text, choices in remedies.items()
    ] + cautions(responses)


def _ratio(above: NDArray, below: NDArray) -> Array:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def _parts(
    responses: Responses, scales: Scales | None = None
) -> dict[str, tuple[NDArray[np.intp], Responses]]:
    """Each scale's places and responses, by its name. A lone one has no name."""
    if not (scales := separate_scales(responses) if scales is None else scales):
        return {"": (np.arange(responses.n_items), responses)}
    places = {x.name: np.flatnonzero(np.isin(responses.items, x.items)) for x in scales}
    return {name: (own, responses.of_items(own)) for name, own in places.items()}


def _total(values: NDArray, weights: Array) -> Array:
    """Over persons, without a copy of them all as floats."""
    return np.einsum("j,jk->k", weights, values)


def _weighted_counts(responses: Responses) -> Array:
    """(item, score)."""
    scores, weights = range(responses.n_categories.max()), responses.effective_weights
    return np.column_stack([_total(responses.scores == score, weights) for score in scores])


def _means(responses: Responses) -> Array:
    counts = _weighted_counts(responses) if responses.weighted else responses.category_counts
    return _ratio(counts @ np.arange(counts.shape[1]), counts.sum(axis=1))


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _of_items(labels: dict[str, list[str]], most: int = 8) -> str:
    named = [f"{listed(labels[item])} on {item!r}" for item in labels]
    more = f"; and others on {len(named) - most} more items" if len(named) > most else ""
    return "; ".join(named[:most]) + more


def _misplaced_ends(responses: Responses) -> dict[str, list[str]]:
    """A code such as 6 for "don't know" passes for the end of a scale, but not in its choosers."""
    if not responses.rated:
        return {}
    found: dict[str, list[str]] = {}
    for _, part in _parts(responses).values():
        some = part.scores[:: 1 + part.n_persons // _MOST_FOR_ENDS].T
        scores = dict(zip(part.items, np.where(some < 0, np.nan, some), strict=True))
        for item, ends in misplaced_ends(scores, part.labels, fewest=3).items():
            found[item] = [part.labels[item][end] for end in sorted(ends)]
    return found


def _chunks(responses: Responses) -> Iterator[tuple[NDArray[np.int8], Array]]:
    """Scores and weights, in views of about a million cells, so that float copies stay small."""
    count = 1 + responses.scores.size // 1_000_000
    parts = (np.array_split(x, count) for x in (responses.scores, responses.effective_weights))
    return zip(*parts, strict=True)


def _pair_moments(responses: Responses) -> Array:
    """Among those who answered items i and j: how many, and the sums of i, of i² and of i·j."""
    moments = np.zeros((4, responses.n_items, responses.n_items))
    exact = not (responses.rated or responses.weighted)
    for scores, weights in _chunks(responses):
        # Single precision holds sums of zeros and ones exactly, but not those of larger scores.
        kind: type[np.floating] = np.float32 if exact else np.float64
        answered, points = (scores >= 0).astype(kind), scores.clip(0).astype(kind)
        takers, earned = (x if exact else x * weights[:, None] for x in (answered, points))
        sums = points.T @ takers
        squares = (points**2).T @ takers if responses.rated else sums
        moments += answered.T @ takers, sums, squares, points.T @ earned
    return moments


def _item_rest(responses: Responses, signs: Array) -> tuple[Array, Array]:
    """Each item's correlation with the rest score, and the number of persons behind it.

    The rest score is the mean of a person's other answers, each less its item's mean, so that an
    easy booklet does not pass for ability. With complete data that is the usual correlation.
    """
    means, moments = np.nan_to_num(_means(responses)), np.zeros((6, responses.n_items))
    for scores, weights in _chunks(responses):
        cells = np.flatnonzero(scores >= 0)
        person, item = np.divmod(cells, responses.n_items)
        own = (scores.ravel()[cells] - means[item]) * signs[item]
        others = np.bincount(person)[person] - 1
        rest = (np.bincount(person, own)[person] - own) / np.maximum(others, 1)
        own *= (used := others > 0)
        parts = used, own, rest, own**2, rest**2, own * rest
        moments += [np.bincount(item, part * weights[person], responses.n_items) for part in parts]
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
