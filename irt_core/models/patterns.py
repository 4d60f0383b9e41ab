"""Packs responses for the kernels in stan/kernels/.

Identical patterns are counted once. Then they are packed in one of two ways.

In *forms*, for models with a sufficient statistic. Patterns that answered the same items share a
form, such as a booklet. A pattern whose set of items is rare joins the form of all items, and
*skips* the rest. The answers to each run of a few items are the digits of one *code*, an index
into a table.

As *rows* of a table of probabilities, for other models and for sparse data. The table has a row
for each category of each item, one for each group's weights, and then one for each common *pair*
of earlier rows. A pattern lists the rows whose product is its likelihood.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irt_core.data.responses import MISSING

Scores = NDArray[np.int8]
Indices = NDArray[np.intp]

# What a form costs the kernel beyond its items, in units of one item's row of the grid.
_FORM_OVERHEAD = 10
# In the same units: an answer that is listed as a row.
_ANSWER_COST = 0.6
# A pair's row repays filling once this many patterns use it; and few enough stay in the cache.
_LEAST_USES, _MOST_PAIRS_OF_TWO_ITEMS = 6, 200
_NO_FORMS = {"n_forms": 0, "n_codes": 0} | dict.fromkeys(
    ("forms", "form_items", "codes", "n_skips", "skips"), ()
)
_NO_ROWS = {"n_row_pairs": 0} | dict.fromkeys(("row_pairs", "n_rows", "pattern_rows"), ())


@dataclass(frozen=True)
class Patterns:
    scores: Scores
    count: NDArray[Any]  # of persons; with survey weights, their sum, which may be under 1
    first: Indices  # the first person with each pattern


def distinct_rows(rows: NDArray[Any]) -> tuple[Indices, Indices, Indices]:
    """The first of each distinct row, which of them every row is, and their counts."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True, return_counts=True)[1:]


def collapse(scores: Scores, kind: Indices, weights: NDArray[Any] | None = None) -> Patterns:
    """Only persons of one kind share a pattern. Those who answered nothing are left out."""
    rows = np.hstack([scores, kind.astype(">i4")[:, None].view(np.int8)])
    first, which, _ = distinct_rows(rows)
    count = np.bincount(which, weights)
    informative = (scores[first] != MISSING).any(axis=1) & (count > 0)
    return Patterns(scores[first[informative]], count[informative], first[informative])


def pack(
    patterns: Patterns,
    group: Indices,
    n_groups: int,
    version: Indices,
    cells: Indices,
    n_categories: Indices,
    sufficient: bool,
) -> tuple[dict[str, Any], Indices]:
    """stan/data/patterns.stan, and the order that the patterns have there.

    Each pattern has a group, and a version of the items; `cells` numbers (version, item) pairs.
    """
    answered = patterns.scores != MISSING
    forms = list(_forms(answered, version * n_groups + group)) if sufficient else []
    skips = sum(len(items) * len(members) for items, members in forms) - answered.sum()
    cost = skips + sum(len(items) + _FORM_OVERHEAD for items, _ in forms)
    if forms and cost < _ANSWER_COST * answered.sum():
        data, order = _in_forms(patterns.scores, forms, group, version, cells, n_categories)
    else:
        data, order = _as_rows(patterns.scores, group, n_groups, version, cells, n_categories)
    counts = {"n_patterns": len(order), "count": patterns.count[order]}
    return _NO_FORMS | _NO_ROWS | data | counts, order


def _in_forms(
    scores: Scores,
    forms: list[tuple[Indices, Indices]],
    group: Indices,
    version: Indices,
    cells: Indices,
    n_categories: Indices,
) -> tuple[dict[str, Any], Indices]:
    sizes, form_items, codes, n_skips, skips, order = [], [], [], [], [], []
    for items, members in forms:
        own_cells = cells[version[members[0]], items]
        # Equal numbers of skips in a row make the kernel's branches predictable.
        members = members[np.argsort((scores[members] == MISSING).sum(axis=1), kind="stable")]
        digits = scores[np.ix_(members, items)]
        skipped, base = digits == MISSING, int(n_categories[items].max())
        digits[skipped] = 0
        # A larger table saves look-ups, but has to be filled.
        per_code = max(int(np.log2(min(len(members) / 4, 256)) / np.log2(base)), 1)
        sizes.append((len(items), len(members), per_code, base, group[members[0]]))
        form_items.append(own_cells)
        codes.append(_codes(digits, per_code, base))
        n_skips.append(skipped.sum(axis=1))
        skips.append(own_cells[np.nonzero(skipped)[1]])
        order.append(members)
    data = {
        "n_forms": len(sizes),
        "forms": np.array(sizes),
        "form_items": np.concatenate(form_items),
        "n_codes": sum(map(len, codes)),
        "codes": np.concatenate(codes),
        "n_skips": np.concatenate(n_skips),
        "skips": np.concatenate(skips),
    }
    return data, np.concatenate(order)


def _as_rows(
    scores: Scores,
    group: Indices,
    n_groups: int,
    version: Indices,
    cells: Indices,
    n_categories: Indices,
) -> tuple[dict[str, Any], Indices]:
    answered = scores != MISSING
    first = np.r_[0, np.cumsum(n_categories[np.nonzero(cells >= 0)[1]])].astype(np.int32)
    # (item, pattern), with the group as one more item, and -1 where there is no row.
    rows = np.vstack(
        [np.where(answered, first[cells][version] + scores, -1).T, first[-1] + group],
        dtype=np.int32,
    )
    pairs = _join_pairs(rows, int(first[-1]) + n_groups)
    n_rows = (rows >= 0).sum(axis=0)
    # The kernel seeks each pattern's ability near the last one's.
    order = np.lexsort((n_rows, scores.clip(0).sum(axis=1) / answered.sum(axis=1), group))
    listed = rows.T[order]
    data = {
        "n_row_pairs": len(pairs),
        "row_pairs": pairs.ravel(),
        "n_rows": n_rows[order],
        "pattern_rows": listed[listed >= 0],
    }
    return data, order


def _join_pairs(rows: NDArray[np.int32], size: int) -> Indices:
    """Replaces common pairs in `rows` by new rows, numbered from `size`, and returns those pairs.

    Neighbouring items are joined first, then neighbouring pairs, and so on.
    """
    pairs = [np.zeros((0, 2), np.intp)]
    least = max(_LEAST_USES, rows.shape[1] // _MOST_PAIRS_OF_TWO_ITEMS)
    for step in (1, 2, 4, 8):
        for left, right in zip(rows[:: 2 * step], rows[step :: 2 * step], strict=False):
            alone = left < 0
            left[alone], right[alone] = right[alone], -1
            both = np.flatnonzero(right >= 0)
            keys, which, uses = np.unique(
                left[both].astype(np.intp) * size + right[both],
                return_inverse=True,
                return_counts=True,
            )
            common = uses >= least
            joined = both[common[which]]
            left[joined], right[joined] = size + common.cumsum()[which[common[which]]] - 1, -1
            pairs.append(np.column_stack(np.divmod(keys[common], size)))
            size += len(pairs[-1])
    return np.vstack(pairs)


def _forms(answered: NDArray[np.bool_], strata: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Each form's items and patterns. A set of items gets a form when that beats skipping."""
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        first, which, sizes = distinct_rows(np.packbits(answered[rows], axis=1))
        sets = answered[rows[first]]
        length = sets.sum(axis=1)
        own = sizes * (sets.any(axis=0).sum() - length) > length + _FORM_OVERHEAD
        members = np.split(rows[np.argsort(which, kind="stable")], np.cumsum(sizes)[:-1])
        yield from ((np.flatnonzero(sets[i]), members[i]) for i in np.flatnonzero(own))
        if not own.all():
            yield np.flatnonzero(sets[~own].any(axis=0)), rows[~own[which]]


def _codes(digits: Scores, per_code: int, base: int) -> Indices:
    padded = np.pad(digits, ((0, 0), (0, -digits.shape[1] % per_code)))
    runs = padded.reshape(len(digits), -1, per_code)
    values = np.einsum("jci,i->jc", runs, base ** np.arange(per_code))
    return (values + np.arange(values.shape[1]) * base**per_code).ravel()
