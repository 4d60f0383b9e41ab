"""Packs responses for the kernel in stan/kernels/marginal_2pl.hpp.

Identical patterns are counted once. Patterns that answered the same items share a *form*, such as
a booklet. A pattern whose set of items is rare joins the form of all items and lists its *skips*.
Within a form, the answers to each run of a few items make one *code*, an index into a table.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from irt_core.data.responses import MISSING

Scores = NDArray[np.int8]
Indices = NDArray[np.intp]

# What a form costs the kernel beyond its items, in units of one item's row of the grid.
_FORM_OVERHEAD = 10


def distinct_rows(rows: NDArray[Any]) -> tuple[Indices, Indices, Indices]:
    """The first of each distinct row, which of them every row is, and their counts."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True, return_counts=True)[1:]


def collapse(scores: Scores) -> tuple[Scores, Indices]:
    """Distinct patterns and their counts, without the persons who answered nothing."""
    first, _, count = distinct_rows(scores)
    informative = (scores[first] != MISSING).any(axis=1)
    return scores[first[informative]], count[informative]


def pack(patterns: Scores, count: Indices) -> dict[str, Any]:
    answered = patterns != MISSING
    forms, form_items, codes, n_skips, skips, order = [], [], [], [], [], []
    for items, members in _forms(answered):
        skipped = ~answered[np.ix_(members, items)]
        # Equal numbers of skips in a row make the kernel's branches predictable.
        by_skips = np.argsort(skipped.sum(axis=1), kind="stable")
        members, skipped = members[by_skips], skipped[by_skips]
        bits = int(np.clip(np.log2(len(members)) - 2, 2, 8))
        forms.append((len(items), len(members), bits))
        form_items.append(items)
        codes.append(_codes(patterns[np.ix_(members, items)] == 1, bits))
        n_skips.append(skipped.sum(axis=1))
        skips.append(items[np.nonzero(skipped)[1]])
        order.append(members)
    return {
        "n_items": patterns.shape[1],
        "n_forms": len(forms),
        "forms": np.array(forms),
        "form_items": np.concatenate(form_items),
        "n_codes": sum(map(len, codes)),
        "codes": np.concatenate(codes),
        "n_skips": np.concatenate(n_skips),
        "skips": np.concatenate(skips),
        "count": count[np.concatenate(order)],
        "n_right": np.einsum("j,jk->k", count, patterns == 1),
    }


def _forms(answered: NDArray[np.bool_]) -> list[tuple[Indices, Indices]]:
    """Each form's items and patterns. A set of items gets a form when that beats skipping."""
    first, which, sizes = distinct_rows(np.packbits(answered, axis=1))
    length = answered[first].sum(axis=1)
    own = sizes * (answered.shape[1] - length) > length + _FORM_OVERHEAD
    members = np.split(np.argsort(which, kind="stable"), np.cumsum(sizes)[:-1])
    forms = [(np.flatnonzero(answered[first[i]]), members[i]) for i in np.flatnonzero(own)]
    if not own.all():
        forms.append((np.arange(answered.shape[1]), np.flatnonzero(~own[which])))
    return forms


def _codes(right: NDArray[np.bool_], bits: int) -> Indices:
    padded = np.pad(right, ((0, 0), (0, -right.shape[1] % bits)))
    runs = np.packbits(padded.reshape(len(right), -1, bits), axis=2, bitorder="little")[..., 0]
    return (runs + (np.arange(runs.shape[1]) << bits)).ravel()
