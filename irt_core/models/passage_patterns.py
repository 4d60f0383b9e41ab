"""Packs responses for stan/kernels/marginal_passages.hpp.

A *part* is a passage, or an item that is in none. Its answers are a *sub-pattern*, which is worked
out once however many persons gave it, and is then to a person's pattern what an item's category is.

A part has a table of its own, at each node: a row of ones, one of the node's weight, one for each
category of each cell, and one for each *pair* of earlier rows that somebody needs. A sub-pattern is
the product of two rows, summed over the nodes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irt_core.data.responses import MISSING
from irt_core.models.layout import Layout
from irt_core.models.patterns import Indices, Patterns, pack
from irt_core.models.priors import Vector

_ONES, _WEIGHT, _FIRST = 0, 1, 2


def pack_passages(layout: Layout) -> tuple[dict[str, Any], Indices]:
    """As `pack`. `node_data` adds what depends on the nodes."""
    patterns, groups = layout.patterns, layout.design.groups
    version, sizes, joins, subpatterns = layout.versions[patterns.first], [], [], []
    n_categories = layout.responses.n_categories[np.nonzero(layout.cells >= 0)[1]]
    for items, cells in _parts(layout):
        first = _FIRST + np.r_[0, n_categories[cells].cumsum()]
        scores = patterns.scores[:, items]
        rows = first[np.searchsorted(cells, layout.cells[:, items])][version] + scores
        answers = list(np.where(scores == MISSING, _ONES, rows).T)
        pairs, halves, which = _joined([np.full(len(scores), _WEIGHT), *answers], int(first[-1]))
        sizes.append((0, first[-1] - _FIRST, len(pairs), len(halves)))
        joins += [pairs, halves]
        subpatterns.append(which)
    part_sizes = np.array(sizes)
    data, order = pack(
        Patterns(np.column_stack(subpatterns), patterns.count, patterns.first),
        groups.index[patterns.first],
        len(groups.levels),
        np.zeros_like(version),
        np.arange(len(sizes))[None],
        part_sizes[:, 3],
        sufficient=False,
    )
    own = {"n_parts": len(sizes), "part_sizes": part_sizes, "part_joins": np.vstack(joins).ravel()}
    return data | own, order


def node_data(
    layout: Layout, part_sizes: Indices, nodes: Sequence[tuple[Vector, Vector]]
) -> dict[str, Any]:
    """From each passage's nodes and their weights."""
    assert layout.passages
    nodes = [*nodes, *[(np.zeros(1), np.ones(1))] * len(layout.passages.lone)]
    member = np.zeros(layout.responses.n_items, np.intp)
    members = np.concatenate(layout.passages.members)
    member[members] = range(len(members))
    pairs = [(cells, at) for (_, cells), (at, _) in zip(_parts(layout), nodes, strict=True)]
    curve_cell = np.concatenate([np.tile(cells, len(at)) for cells, at in pairs])
    return {
        "part_sizes": np.column_stack([[len(at) for at, _ in nodes], part_sizes[:, 1:]]),
        "node_weight": np.concatenate([weights for _, weights in nodes]),
        "n_curves": len(curve_cell),
        "curve_cell": curve_cell + 1,
        "curve_member": member[np.nonzero(layout.cells >= 0)[1][curve_cell]] + 1,
        "curve_node": np.concatenate([np.repeat(at, len(cells)) for cells, at in pairs]),
    }


def _parts(layout: Layout) -> list[tuple[Indices, Indices]]:
    """Each one's items, and their cells in rising order."""
    assert layout.passages
    parts = [*layout.passages.members, *layout.passages.lone[:, None]]
    return [(own, np.setdiff1d(layout.cells[:, own], -1)) for own in parts]


def _joined(rows: list[Indices], size: int) -> tuple[Indices, Indices, Indices]:
    """The pairs, numbered from `size`; each sub-pattern's two rows; each person's sub-pattern."""
    pairs = [np.zeros((0, 2), np.intp)]

    def distinct(left: Indices, right: Indices) -> tuple[Indices, Indices]:
        keys, which = np.unique(left << 32 | right, return_inverse=True)
        return np.column_stack(np.divmod(keys, 2**32)), which

    def halves(factors: list[Indices]) -> tuple[Indices, Indices]:
        middle = (len(factors) + 1) // 2
        return product(factors[:middle]), product(factors[middle:])

    def product(factors: list[Indices]) -> Indices:
        if len(factors) == 1:
            return factors[0]
        left, right = halves(factors)
        row, both = left + right, (left != _ONES) & (right != _ONES)
        new, which = distinct(left[both], right[both])
        row[both] = size + sum(map(len, pairs)) + which
        pairs.append(new)
        return row

    left, right = halves(rows)
    answered, subpattern = (
        (left != _WEIGHT) | (right != _ONES),
        np.full(len(left), MISSING, np.intp),
    )
    found, subpattern[answered] = distinct(left[answered], right[answered])
    return np.vstack(pairs), found, subpattern
