"""What the agreement between items says about values whose meaning is in doubt."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from irt_core.data.files.grid import Column

Array = NDArray[np.float64]
_MOST_PERSONS, _MOST_ITEMS = 4_000, 200


def sampled(column: Column, scores: Mapping[str, int]) -> Array:
    """The scores of evenly spaced persons; NaN for any other value."""
    codes = column.codes[:: 1 + len(column.codes) // _MOST_PERSONS]
    return np.array([scores.get(value, np.nan) for value in column.values])[codes]


def look_like_options(scores: Mapping[str, Array]) -> bool:
    """Whether numbers are more likely the options of multiple-choice items than ratings.

    Ratings agree with each other in size. Options agree better in being the commonest answer,
    which is mostly the right one.
    """
    sizes = np.array([scores[name] for name in sorted(scores)[:100]])
    if len(sizes) < 3:
        return False
    modes = [np.bincount(row[row >= 0].astype(int), minlength=1).argmax() for row in sizes]
    commonest = np.where(np.isnan(sizes), np.nan, sizes == np.array(modes)[:, None])
    # Unrelated items reach about this by chance (the Marchenko–Pastur edge).
    chance = (1 + np.sqrt(len(sizes) / sizes.shape[1])) ** 2
    return _leading(_centred(commonest))[0] > 1.15 * max(_leading(_centred(sizes))[0], chance)


def misplaced_ends(
    scores: Mapping[str, Array], labels: Mapping[str, tuple[str, ...]], fewest: int = 4
) -> dict[str, set[int]]:
    """By item, the scores at an end of its scale whose choosers are ordinary on the other items.

    A code for "no answer", such as 0 below 1 to 5, passes for a category in all but that. Items
    with under `fewest` categories are not judged.
    """
    names = sorted(scores)[:_MOST_ITEMS]
    if len(names) < 3:
        return {}
    centred = _centred(np.array([scores[name] for name in names]))
    weights = _leading(centred)[1]
    total = weights @ centred
    # For each way to cut an end off a scale, the other scores of its choosers and their neighbours.
    ends = defaultdict(list)
    for name, own, weight in zip(names, centred, weights, strict=True):
        rest = (total - weight * own) * np.sign(weight)
        rest, size = rest / max(rest.std(), 1e-9), len(labels[name])
        cuts = [((0,), 1, -1), ((size - 1,), size - 2, 1), ((size - 2, size - 1), size - 3, 1)]
        for cut, beside, outwards in cuts if size > 4 else cuts[:2] if size >= fewest else ():
            chose, near = np.isin(scores[name], cut), scores[name] == beside
            end = tuple(labels[name][at] for at in cut), outwards
            ends[end].append((name, cut, outwards * rest[chose], outwards * rest[near]))
    found: dict[str, set[int]] = defaultdict(set)
    for members in ends.values():
        all_chose, all_near = (np.concatenate(x) for x in list(zip(*members, strict=True))[2:])
        in_all = _is_ordinary(all_chose, all_near, z=2.5)
        for name, cut, own, neighbours in members:
            if in_all or _is_ordinary(own, neighbours, z=3.5):
                found[name].update(cut)
    return found


def _is_ordinary(chose: Array, beside: Array, z: float) -> bool:
    if min(len(chose), len(beside)) < 3:
        return False
    error = np.sqrt(1 / len(chose) + 1 / len(beside)) * np.concatenate([chose, beside]).std()
    return bool(beside.mean() > max(0.3, 2 * chose.mean(), chose.mean() + z * error))


def likely_order(columns: Mapping[str, Column], values: list[str]) -> list[str]:
    """The values in the order that makes the items agree best, from either end."""
    indices = {value: at for at, value in enumerate(values)}
    chosen = np.array([sampled(columns[name], indices) for name in sorted(columns)[:30]])
    ticks = (chosen[:, None] == np.arange(len(values))[:, None]).astype(float)
    flat = ticks.reshape(-1, chosen.shape[1])
    ability = _leading(centred := _centred(flat))[1] @ centred
    # Each item's mean ability by value. The leading pattern allows for reversed items.
    means = ticks @ ability / (ticks.sum(axis=2) + 1)
    return [values[at] for at in np.argsort(np.linalg.svd(means, full_matrices=False)[2][0])]


def zero_block(scores: NDArray[np.int8]) -> tuple[range, int] | None:
    """Neighbouring items on which many persons have only zeros, though they do well on others."""
    scores = scores[:: 1 + len(scores) // _MOST_PERSONS]
    zero = np.pad(scores == 0, ((0, 0), (1, 1))).astype(np.int8)
    starts, ends = (np.nonzero(np.diff(zero) == step)[1] for step in (1, -1))
    long = ends - starts >= 5
    usual = [
        np.argsort(-np.bincount(x[long], minlength=1), stable=True)[:4] for x in (starts, ends)
    ]
    totals = np.pad(scores.clip(0).cumsum(axis=1), ((0, 0), (1, 0)))
    blocks = []
    for block in (range(start, end) for start in usual[0] for end in usual[1] if end - start >= 5):
        inside = totals[:, block.stop] - totals[:, block.start]
        rest = totals[:, -1] - inside
        none = zero[:, block.start + 1 : block.stop + 1].all(axis=1) & (rest > 0)
        some = inside > 0
        if none.sum() < max(8, len(scores) / 20, 3 * (inside == 1).sum()) or some.sum() < 8:
            continue
        # Were the zeros real, those persons would be the weakest, and a single point common.
        if rest[none].mean() >= rest[some & (inside <= np.median(inside[some]))].mean():
            blocks.append((block, int(none.sum())))
    return max(blocks, key=lambda found: len(found[0]) * found[1], default=None)


def correlation(first: Array, second: Array) -> float:
    """Among those who have both; NaN if either does not vary."""
    known = np.isfinite(first) & np.isfinite(second)
    if known.sum() < 3 or not (np.ptp(first[known]) and np.ptp(second[known])):
        return np.nan
    return float(np.corrcoef(first[known], second[known])[0, 1])


def _centred(scores: Array) -> Array:
    """(item, person), each row of length 1, and 0 where missing."""
    present = ~np.isnan(scores)
    means = np.nansum(scores, axis=1) / np.maximum(present.sum(axis=1), 1)
    centred = np.where(present, scores - means[:, None], 0)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)


def _leading(centred: Array) -> tuple[float, Array]:
    values, vectors = np.linalg.eigh(centred @ centred.T)
    return float(values[-1]), vectors[:, -1]
