"""What a model's parts estimate. Each parameter says what it is, so nobody has to read its name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import takewhile

import numpy as np

from irt_core.data.limits import MAX_CATEGORIES
from irt_core.models.priors import Prior, Vector

# Arrays by their parameters' names. A fit's are (chain, draw), and then the parameter's `dims`.
Draws = dict[str, Vector]


class Role(Enum):
    SLOPE = auto()
    DIFFICULTY = auto()  # a place on the ability scale, which a flat item does not have
    INTERCEPT = auto()
    ASYMPTOTE = auto()  # or another trait of a curve's form, which no change of scale moves
    ITEM_POPULATION = auto()
    ABILITY = auto()  # of the latent distribution


@dataclass(frozen=True)
class Parameter:
    """One entry of a fit's draws.

    Attributes:
        symbol: What it has in common with its kind, such as `b` or `sd`.
        role: What it does in the model.
        noun: In plain words, for use inside a sentence.
        number: Of its threshold or dimension, from 1.
        label: Of its group, predictor or clusters, in the user's words.
        prior: Its own prior, if that is one stated distribution.
        n_free: How many free values it adds to the likelihood. One that is fixed, that follows
            from others or that belongs to a prior adds none.
    """

    symbol: str
    role: Role
    noun: str
    heading: str = ""  # where the noun would not do for one
    number: int | None = None
    label: str | None = None
    prior: Prior | None = None
    n_free: int = 0

    @cached_property
    def name(self) -> str:
        """As draws, tables and files have it: b2, or sd[school]."""
        return f"{self.symbol}{self.number or ''}{suffix(self.label)}"

    @property
    def dims(self) -> tuple[str, ...]:
        return () if self.role in (Role.ITEM_POPULATION, Role.ABILITY) else ("item",)

    @property
    def title(self) -> str:
        words = self.heading or self.noun[:1].upper() + self.noun[1:]
        return f"{words} ({self.name})" if self.dims else words

    @property
    def family(self) -> str:
        """What it shares a chart's panel with: all thresholds do, for one."""
        return _FAMILIES[self.role] if self.number else self.symbol

    @property
    def step(self) -> int | None:
        """The s of a parameter that lies between the scores s − 1 and s."""
        return None if self.role is Role.SLOPE else self.number

    def of(self, label: str) -> "Parameter":
        """The one of this kind for that group, predictor or term."""
        return replace(self, label=label, noun=self.noun.format(label))

    def declared(self, n_free: int = 0, prior: Prior | None = None) -> "Parameter":
        """As one model has it."""
        return replace(self, n_free=int(n_free), prior=prior)


def suffix(label: str | None) -> str:
    """What a label adds to the name of a parameter, or of a column of scores."""
    return "" if label is None else f"[{label}]"


def numbered(symbol: str, role: Role, noun: str, count: int) -> tuple[Parameter, ...]:
    return tuple(Parameter(symbol, role, f"{noun} {n}", number=n) for n in range(1, count + 1))


def stacked(values: Mapping[str, Vector], series: Sequence[Parameter]) -> Vector:
    """As many of the series as there are values for, along a new last axis."""
    names = takewhile(values.__contains__, (parameter.name for parameter in series))
    return np.stack([values[name] for name in names], axis=-1)


def unstacked(values: Vector, series: Sequence[Parameter]) -> Draws:
    return {series[n].name: x for n, x in enumerate(np.moveaxis(values, -1, 0))}


_FAMILIES = {Role.SLOPE: "slopes", Role.DIFFICULTY: "thresholds", Role.INTERCEPT: "intercepts"}

SLOPE = Parameter("a", Role.SLOPE, "discrimination")
DIFFICULTY = Parameter("b", Role.DIFFICULTY, "difficulty")
INTERCEPT = Parameter("d", Role.INTERCEPT, "intercept")
THRESHOLDS = numbered("b", Role.DIFFICULTY, "threshold", MAX_CATEGORIES - 1)
# Each difficulty's name, with the parameter that −a times it is.
INTERCEPTS = {
    difficulty.name: intercept
    for difficulty, intercept in zip(
        (DIFFICULTY, *THRESHOLDS),
        (INTERCEPT, *numbered("d", Role.INTERCEPT, "intercept", len(THRESHOLDS))),
        strict=True,
    )
}
