"""Shapes of ability other than the normal. Each group has its own, with mean 0 and variance 1.

A shape is estimated through a few *values* for each group, which have normal priors. A fit keeps
them in `effects["shape"]`, so their meaning must not change. docs/shapes.md gives the formulas.
"""

from dataclasses import dataclass, field, fields
from typing import ClassVar, Literal

import numpy as np

from irt_core.errors import InputError
from irt_core.models.latent.density import (
    N_BENDS,
    Density,
    SkewNormalDensity,
    SkewTDensity,
    WarpedNormal,
    half_t_skewness,
)
from irt_core.models.latent.design import Design
from irt_core.models.parameters import Draws, Parameter, Role
from irt_core.models.part import Part
from irt_core.models.priors import LogNormal, Normal, Prior, Vector

SKEWNESS = Parameter("skewness", Role.ABILITY, "skewness of ability")
KURTOSIS = Parameter("kurtosis", Role.ABILITY, "excess kurtosis of ability")
TAIL_DF = Parameter("tail_df", Role.ABILITY, "degrees of freedom of ability's tails")

# As stan/kernels/skewed.hpp and shaped_weights.hpp have them.
MOST_ASYMMETRY = 0.99
_HALF_NORMAL_SKEWNESS = np.sqrt(2) * (4 - np.pi) / (np.pi - 2) ** 1.5
_LEAST_DF, _MOST_LOG_DF = 4, 8


@dataclass(frozen=True)
class _Shape(Part):
    name: ClassVar[str]  # in commands and plans
    noun: ClassVar[str]  # as in "Ability is ..."
    stan_code: ClassVar[int]
    measures: ClassVar[tuple[Parameter, ...]]  # what a fit reports of each group's
    n_free: ClassVar[int]
    has_asymmetry: ClassVar[bool] = True  # as its first value
    latex: ClassVar[str]  # with {} for the mean and SD

    @property
    def priors(self) -> dict[str, Prior]:
        return {x.name: getattr(self, x.name) for x in fields(self) if x.repr}

    @property
    def value_priors(self) -> list[Normal]:
        raise NotImplementedError

    def by_group(self, effects: Draws) -> Vector:
        """(..., group, value)."""
        values = effects["shape"].astype(float)
        return values.reshape(*values.shape[:-1], -1, len(self.value_priors))

    def density(self, values: Vector) -> Density:
        """From (..., value)."""
        raise NotImplementedError

    def declare(self, design: Design) -> list[Parameter]:
        return [
            x.declared(self.n_free if kind is SKEWNESS else 0)
            for kind in self.measures
            for x in for_groups(kind, design)
        ]

    def reported(self, design: Design, effects: Draws) -> Draws:
        return {
            parameter.name: values[..., g]
            for kind, values in zip(self.measures, self._measured(effects), strict=True)
            for g, parameter in enumerate(for_groups(kind, design))
        }

    def log_prior(self, effects: Draws) -> Vector:
        """(draw,), up to a constant."""
        values = self.by_group(effects)
        return np.sum([x.log_joint(values[..., v]) for v, x in enumerate(self.value_priors)], 0)

    def _measured(self, effects: Draws) -> list[Vector]:
        raise NotImplementedError


@dataclass(frozen=True)
class SkewNormal(_Shape):
    """Skew-normal abilities, for a population with one long tail. Its skewness is within ±0.99.

    Attributes:
        skewness: Its prior, which is cut off at those limits.
    """

    skewness: Normal = field(default_factory=Normal)
    kind: Literal["skew-normal"] = field(default="skew-normal", repr=False, kw_only=True)
    name = noun = "skew-normal"
    stan_code, measures, n_free = 1, (SKEWNESS,), 1
    latex = r"\text{{skew-normal}}({}, \gamma), \quad |\gamma| < 0.99"

    @property
    def value_priors(self) -> list[Normal]:
        return [self.skewness]

    def density(self, values: Vector) -> SkewNormalDensity:
        return SkewNormalDensity(values[..., 0].clip(-MOST_ASYMMETRY, MOST_ASYMMETRY))

    def _measured(self, effects: Draws) -> list[Vector]:
        return [self.density(self.by_group(effects)).skewness]


@dataclass(frozen=True)
class SkewT(_Shape):
    """Skew-t abilities, which may be skewed and have heavy tails too.

    Attributes:
        asymmetry: The prior of the skewness as about a share of the most that the tails allow. It
            is cut off at ±0.99.
        tails: The prior of the degrees of freedom less 4. Few mean heavy tails.
    """

    asymmetry: Normal = field(default_factory=Normal)
    tails: LogNormal = field(default_factory=lambda: LogNormal(2.3, 1))
    kind: Literal["skew-t"] = field(default="skew-t", repr=False, kw_only=True)
    name = noun = "skew-t"
    stan_code, measures, n_free = 2, (SKEWNESS, TAIL_DF), 2
    latex = r"\text{{skew-t}}({}, \eta, \nu), \quad |\eta| < 0.99"

    @property
    def value_priors(self) -> list[Normal]:
        return [self.asymmetry, Normal(self.tails.meanlog, self.tails.sdlog)]

    def density(self, values: Vector) -> SkewTDensity:
        df = _LEAST_DF + np.exp(np.minimum(values[..., 1], _MOST_LOG_DF))
        share = values[..., 0].clip(-MOST_ASYMMETRY, MOST_ASYMMETRY) / _HALF_NORMAL_SKEWNESS
        return SkewTDensity(share * half_t_skewness(df), df)

    def _measured(self, effects: Draws) -> list[Vector]:
        density = self.density(self.by_group(effects))
        return [density.skewness, density.df]


@dataclass(frozen=True)
class FlexibleShape(_Shape):
    """Abilities of any smooth shape, such as one with two humps, drawn toward the normal.

    It is a normal distribution that is stretched more in some parts than in others.

    Attributes:
        bend: The prior of the change in the log of that stretch, at each of 16 steps. A wider one
            allows odder shapes.
    """

    bend: Normal = field(default_factory=lambda: Normal(0, 0.3))
    kind: Literal["flexible"] = field(default="flexible", repr=False, kw_only=True)
    name, noun = "flexible", "of flexible shape (a smoothly warped normal)"
    stan_code, measures, n_free = 3, (SKEWNESS, KURTOSIS), N_BENDS
    has_asymmetry = False
    latex = r"\text{{warped normal}}({}, e_1, \ldots, e_{{16}})"

    @property
    def value_priors(self) -> list[Normal]:
        return [self.bend] * N_BENDS

    def density(self, values: Vector) -> WarpedNormal:
        return WarpedNormal(values)

    def _measured(self, effects: Draws) -> list[Vector]:
        density = self.density(self.by_group(effects))
        return [density.moment(3), density.moment(4) - 3]


Shape = SkewNormal | SkewT | FlexibleShape
NORMAL_NAME = "normal"
SHAPES: dict[str, Shape | None] = {NORMAL_NAME: None} | {
    shape.name: shape for shape in (SkewNormal(), SkewT(), FlexibleShape())
}


def find_shape(name: str) -> Shape | None:
    """None is the normal."""
    if (key := "-".join(name.lower().replace("_", " ").split())) not in SHAPES:
        raise InputError(f"Abilities can be {', '.join(SHAPES)}; not {name!r}.")
    return SHAPES[key]


def shape_name(shape: Shape | None) -> str:
    return shape.name if shape else NORMAL_NAME


def for_groups(kind: Parameter, design: Design) -> list[Parameter]:
    """One of this kind for each group, and with no label if there is one group."""
    if len(levels := design.groups.levels) == 1:
        return [kind]
    return [Parameter(kind.symbol, kind.role, f"{kind.noun} in {{}}").of(x) for x in levels]
