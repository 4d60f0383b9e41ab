"""A population laid over the persons of one data set.

Ability is Normal(the group's mean + an offset, the group's residual SD). The offset is a row of
`matrix` times the *coefficients*: the predictors', then each term's effects, one varying
coefficient at a time. With waves, a wave is a group, and each person has an effect in each wave.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.latent.columns import Factor
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector

MAX_GROUPS = 50
MAX_EFFECTS = 10_000


@dataclass(frozen=True)
class Predictor:
    """Centred, so that ability 0 is the average person wherever a covariate's own zero lies."""

    values: Vector  # standardised
    unit: float = 1.0  # its SD in the file

    @classmethod
    def of(cls, values: Vector, weights: Vector | None = None) -> "Predictor":
        centred = values - np.average(values, weights=weights)
        sd = float(np.sqrt(np.average(centred**2, weights=weights)))
        return cls(centred / sd, sd) if np.ptp(values) and sd else cls(values)


@dataclass(frozen=True)
class Term:
    clusters: Factor
    varying: dict[str, Predictor]


@dataclass(frozen=True)
class Design:
    groups: Factor
    reference: int | None = 0  # the group at (0, 1); None when an item bank sets the scale
    predictors: dict[str, Predictor] = field(default_factory=dict)
    terms: tuple[Term, ...] = ()
    persons: Factor | None = None  # who is who, over waves
    weights: Vector | None = None  # the survey weights that the predictors were centred with

    def __post_init__(self) -> None:
        if len(self.groups.levels) > MAX_GROUPS:
            raise InputError(
                f"{self.groups.name!r} has {len(self.groups.levels):,} values; the limit for "
                f"groups is {MAX_GROUPS}. Use a multilevel model for more."
            )
        if (effects := self.n_coefficients - len(self.predictors)) > MAX_EFFECTS:
            raise InputError(
                f"The model has {effects:,} effects of clusters, or of persons in waves; the limit "
                f"is {MAX_EFFECTS:,}."
            )

    @classmethod
    def single(cls, n_persons: int) -> "Design":
        return cls(Factor("", ("all",), np.zeros(n_persons, np.intp)))

    @property
    def has_moments(self) -> bool:
        """Whether any group's mean and SD are estimated."""
        return len(self.groups.levels) > 1 or self.reference is None

    @cached_property
    def blocks(self) -> list[tuple[Indices, Vector, int]]:
        """Each run of coefficients: which one a person has, what multiplies it, and how many."""
        first = np.zeros_like(self.groups.index)
        blocks = [(first, predictor.values, 1) for predictor in self.predictors.values()]
        for term in self.terms:
            size = len(term.clusters.levels)
            blocks += [(term.clusters.index, x.values, size) for x in term.varying.values()]
        if self.persons:
            size = len(self.persons.levels)
            index = self.groups.index * size + self.persons.index
            blocks.append((index, np.ones(len(index)), size * len(self.groups.levels)))
        return blocks

    @property
    def n_coefficients(self) -> int:
        return sum(size for *_, size in self.blocks)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        rows = np.arange(len(self.groups.index))
        parts = [sparse.csr_array((x, (rows, i)), (len(rows), n)) for i, x, n in self.blocks]
        return sparse.hstack(parts, format="csr") if parts else sparse.csr_array((len(rows), 0))


def items_seen(responses: Responses, groups: Factor) -> np.ndarray:
    """(group, item): whether anybody in the group answered the item."""
    levels = range(len(groups.levels))
    return np.array([responses.answered[groups.index == g].any(axis=0) for g in levels])


def check_linked(groups: Factor, links: np.ndarray, by: str) -> None:
    """Groups share a scale only if a chain of common items joins them. links is (group, item)."""
    n_parts, part = connected_components(sparse.csr_array(links.astype(int) @ links.T))
    if n_parts > 1:
        names = np.array(groups.levels, dtype=object)
        parts = "; ".join(listed(list(names[part == p])) for p in range(min(n_parts, 6)))
        raise InputError(
            f"The design is not linked: no {by} join these {n_parts} parts of {groups.name!r}, so "
            f"their abilities cannot be put on one scale: {parts}."
        )
