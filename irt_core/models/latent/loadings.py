"""Which items measure which dimensions, and whether responses can identify that pattern."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, compress

import numpy as np
from numpy.typing import NDArray

from irt_core.data.reading.matching import matches
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.latent.parameters import Pairs, correlations
from irt_core.models.parameters import suffix
from irt_core.models.part import Part

MAX_DIMENSIONS = 6
MIN_ITEMS = 3
# Names become parts of column, variable and file names.
_NAME = re.compile(r"\w[\w .-]{0,29}")
_BIFACTOR = (
    " A general ability, with a factor for each set of items, is a bifactor model: use --testlet "
    "with --bifactor, or Passages on the Model page."
)


@dataclass(frozen=True)
class Dimension(Part):
    """A latent trait, and the items that load on it. In an item's name, `*` is any text."""

    name: str
    items: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not _NAME.fullmatch(self.name):
            raise InputError(
                f"{self.name!r} cannot name a dimension. Use up to 30 letters, digits, spaces, "
                "dots and dashes."
            )


@dataclass(frozen=True, eq=False)
class Loadings:
    names: tuple[str, ...]
    loads: NDArray[np.bool_]  # (item, dimension)

    @property
    def correlations(self) -> Pairs:
        return correlations(self.names, between=",")

    @property
    def crossing(self) -> NDArray[np.bool_]:
        """The items that are on several dimensions."""
        return np.asarray(self.loads.sum(axis=1) > 1)

    @property
    def sites(self) -> NDArray[np.intp]:
        """Each item's dimension, or for one on several a number of its own after those."""
        own = len(self.names) - 1 + self.crossing.cumsum()
        return np.where(self.crossing, own, self.loads.argmax(axis=1))

    @property
    def suffixes(self) -> list[str]:
        """What each dimension adds to the name of a column. A lone one adds nothing."""
        return list(map(suffix, self.names)) if len(self.names) > 1 else [""]


def parse_dimension(text: str) -> Dimension:
    """From NAME=ITEM,ITEM..."""
    name, _, listed = text.partition("=")
    if not (items := tuple(filter(None, map(str.strip, listed.split(","))))):
        raise InputError(f"Write a dimension as NAME=ITEM,ITEM or NAME=rotate_*, not {text!r}.")
    return Dimension(name.strip(), items)


def check_dimensions(dimensions: tuple[Dimension, ...]) -> None:
    if not 2 <= len(dimensions) <= MAX_DIMENSIONS:
        raise InputError(
            f"A multidimensional model has 2 to {MAX_DIMENSIONS} dimensions, not {len(dimensions)}."
            + (_BIFACTOR if len(dimensions) > MAX_DIMENSIONS else "")
        )
    for one, other in combinations(dimensions, 2):
        if one.name == other.name:
            raise InputError(f"Two dimensions are named {one.name!r}.")


def named_dimensions(items: tuple[str, ...]) -> tuple[Dimension, ...]:
    """verbal_3 is on verbal, and verbal+spatial_7 on both."""
    members: dict[str, list[str]] = {}
    for item in items:
        if not (prefix := item.rpartition("_")[0]):
            raise InputError(
                f"Assign the items to dimensions. Their names would do if all were like verbal_1 "
                f"and spatial_1, but {item!r} is not."
            )
        for name in prefix.split("+"):
            members.setdefault(name, []).append(item)
    return tuple(Dimension(name, tuple(own)) for name, own in members.items())


def positions(wanted: str, items: tuple[str, ...]) -> list[int]:
    """Of the items that a name, a pattern in any letter case, or a range such as q1..q9 means."""
    if wanted in items:
        return [items.index(wanted)]
    folded = [item.casefold() for item in items]
    found = set(matches(wanted.casefold(), folded))
    return [k for k, item in enumerate(folded) if item in found]


def assign(dimensions: tuple[Dimension, ...], items: tuple[str, ...]) -> Loadings:
    """Whether or not the pattern is identified."""
    loads = np.zeros((len(items), len(dimensions)), bool)
    for column, dimension in zip(loads.T, dimensions, strict=True):
        for wanted in dimension.items:
            if not (found := positions(wanted, items)):
                raise InputError(
                    f"The dimension {dimension.name!r} lists {wanted!r}, and no item has that name."
                )
            column[found] = True
    return Loadings(tuple(dimension.name for dimension in dimensions), loads)


def first_draft(dimensions: tuple[Dimension, ...], items: tuple[str, ...]) -> tuple[Dimension, ...]:
    """For an editor: these with their items spelt out, or else as the names suggest, or empty."""
    for given in (dimensions, ()):
        with suppress(InputError):
            loadings = assign(drafted := given or named_dimensions(items), items)
            check_dimensions(drafted)
            columns = zip(loadings.names, loadings.loads.T, strict=True)
            return tuple(Dimension(name, tuple(compress(items, on))) for name, on in columns)
    return Dimension("Dimension 1", ()), Dimension("Dimension 2", ())


@lru_cache(16)
def identified(dimensions: tuple[Dimension, ...], items: tuple[str, ...]) -> Loadings:
    """With no dimensions given, the items' names say which there are."""
    dimensions = dimensions or named_dimensions(items)
    check_dimensions(dimensions)
    loadings = assign(dimensions, items)
    loads = loadings.loads
    if left := [item for item, row in zip(items, loads, strict=True) if not row.any()]:
        raise InputError(f"Every item needs a dimension. These have none: {listed(left)}.")
    for name, column in zip(loadings.names, loads.T, strict=True):
        if column.sum() < MIN_ITEMS:
            raise _unidentified(
                f"{name!r} has {column.sum()} of the {MIN_ITEMS} items that a dimension needs. "
                "With fewer, its slopes can be traded against each other or its correlations."
            )
        if (loads[column].sum(axis=1) > 1).all():
            raise _unidentified(
                f"every item on {name!r} is on another dimension too, so {name!r} could be turned "
                "or reversed with no change in fit. Give it an item of its own."
                + (_BIFACTOR if loads.all(axis=0).any() else "")
            )
    if loose := _loose_items(loads):
        raise _unidentified(
            f"it has more slopes than the responses can tell apart, on "
            f"{listed(items[k] for k in loose)}. Remove a cross-loading, or add items."
        )
    return loadings


def check_overlap(loadings: Loadings, answered: NDArray[np.bool_]) -> None:
    seen = answered @ loadings.loads
    for i, j in loadings.correlations.values():
        if not (seen[:, i] & seen[:, j]).any():
            raise _unidentified(
                f"nobody answered items on both {loadings.names[i]!r} and {loadings.names[j]!r}, "
                "so their correlation cannot be estimated."
            )


def _loose_items(loads: NDArray[np.bool_]) -> list[int]:
    """Items whose slopes can move while every covariance between two items stays the same.

    The Jacobian's rank is the same almost everywhere, so one arbitrary point decides.
    """
    n_items, size = loads.shape
    rng = np.random.default_rng(0)
    slopes = loads * rng.uniform(0.5, 1.5, loads.shape)
    spread = rng.uniform(-0.08, 0.08, (size, size)) * (1 - np.eye(size))
    with_abilities = slopes @ (np.eye(size) + spread + spread.T)
    item, dimension = np.nonzero(loads)
    first, second = np.triu_indices(size, 1)
    # The Jacobian has a row for every pair of items, so only its cross-product is built.
    gram = np.zeros((len(item) + len(first),) * 2)
    for k in range(n_items - 1):
        later = np.arange(k + 1, n_items)[:, None]
        rows = np.hstack(
            [
                (item == k) * with_abilities[later, dimension]
                + (item == later) * with_abilities[k, dimension],
                slopes[k, first] * slopes[later, second] + slopes[k, second] * slopes[later, first],
            ]
        )
        gram += rows.T @ rows
        # More pairs only add rank: once these items are pinned, they pin all the others.
        if k > 2 * size and (loads[: k + 1].sum(axis=0) > size).all() and not _free(gram).any():
            break
    return sorted(set(item[_free(gram)[: len(item)]].tolist()))


def _free(gram: NDArray[np.float64]) -> NDArray[np.bool_]:
    values, vectors = np.linalg.eigh(gram)
    return np.square(vectors[:, values < 1e-12 * values[-1]]).sum(axis=1) > 1e-6


def _unidentified(reason: str) -> InputError:
    return InputError(f"This pattern is not identified: {reason}")
