"""Distributions of ability: a mean, an SD, and a density that has mean 0 and variance 1.

stan/parts/ability_weights.stan has the same densities, and engines/mml/likelihood.py the normal's
derivatives. docs/shapes.md gives the formulas.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from scipy.special import gammaln, log_ndtr, ndtr, ndtri, stdtr, stdtrit

from irt_core.models.priors import Vector

Size = int | tuple[int, ...] | None
ArrayMap = Callable[[Vector], Vector]

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2
_TINY = 1e-300
# Distribution functions are tabulated here: finely where an edge can be, and out to ±75 SDs.
_STEPS = np.linspace(-4.6, 4.6, 921)
_TABLE = 1.5 * np.sinh(_STEPS)
# A grid leaves out as much of a long tail as lies beyond this share of a normal's reach.
_TAIL_REACH, _FURTHEST = 0.8, 20.0
# A grid suits all draws but this share, the sharpest or the longest-tailed.
_UNSUITED = 0.1
_interpolated = np.vectorize(np.interp, signature="(p),(n),(n)->(p)")
# The flexible shape's steps, in SDs of its normal variable, as in stan/kernels/shaped_weights.hpp.
N_BENDS, _APART = 16, 0.4
_NODES = np.linspace(-6.4, 6.4, 65)  # for its moments
_NODE_MASS = np.exp(-(_NODES**2) / 2 - _LOG_ROOT_TWO_PI) * 0.2
_CURVE = np.r_[-1e4, np.linspace(-3.6, 3.6, 721), 1e4]  # it is straight beyond ±3.6


@dataclass(frozen=True)
class Density:
    """With mean 0 and variance 1; this one is the normal. Points go along a last axis.

    The others have arrays for fields, such as a value for each draw, whose leading axes agree.
    """

    def mapped(self, change: ArrayMap) -> Self:
        """With its arrays' leading axes indexed or rearranged."""
        return replace(self, **{x.name: change(getattr(self, x.name)) for x in fields(self)})

    def log_density(self, z: Vector) -> Vector:
        return -0.5 * np.square(z) - _LOG_ROOT_TWO_PI

    def cdf(self, z: Vector) -> Vector:
        return ndtr(z)

    def quantiles(self, shares: Vector) -> Vector:
        return ndtri(shares)

    def sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Vector:
        return rng.standard_normal(size)

    def ends(self, tail: Vector | float) -> tuple[Vector, Vector]:
        """Beyond each lies at most about this share."""
        return ndtri(tail), -ndtri(tail)

    @property
    def sharpness(self) -> Vector:
        """How many times finer than a normal's its sharpest feature is."""
        return np.ones(())


@dataclass(frozen=True)
class _Tabulated(Density):
    """Interpolates its distribution function on the probit scale, where it is nearly straight."""

    def cdf(self, z: Vector) -> Vector:
        return ndtr(_interpolated(z, _TABLE, self._probits))

    def quantiles(self, shares: Vector) -> Vector:
        return _interpolated(ndtri(shares), self._probits, _TABLE)

    @cached_property
    def _probits(self) -> Vector:
        mass = np.exp(self.log_density(_TABLE)) * np.cosh(_STEPS)
        # The trapezoid rule with its end correction.
        below = mass.cumsum(axis=-1) - mass / 2 - np.gradient(mass, axis=-1) / 12
        shares = (below / mass.sum(axis=-1, keepdims=True)).clip(1e-15, 1 - 1e-15)
        return np.maximum.accumulate(ndtri(shares), axis=-1)


@dataclass(frozen=True)
class SkewNormalDensity(_Tabulated):
    """Azzalini's, by its skewness, which is within ±0.995."""

    skewness: Vector

    @cached_property
    def direct(self) -> tuple[Vector, Vector, Vector]:
        """Azzalini's variable is shift + stretch × this one. The third is its slant, α."""
        return _direct(np.cbrt(2 * self.skewness / (4 - np.pi)), 1.0, np.sqrt(2 / np.pi))

    def log_density(self, z: Vector) -> Vector:
        shift, stretch, slant = (x[..., None] for x in self.direct)
        raw = shift + stretch * z
        return np.log(2 * stretch) + super().log_density(raw) + log_ndtr(slant * raw)

    def sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Vector:
        shift, stretch, slant = self.direct
        folded, free = rng.standard_normal((2, *size))
        raw = (slant * abs(folded) + free) / np.hypot(1, slant) * self._mixing(rng, size)
        return (raw - shift) / stretch

    def ends(self, tail: Vector | float) -> tuple[Vector, Vector]:
        shift, stretch, slant = self.direct
        long = -self._symmetric_quantile(tail / 2)
        short = long / np.hypot(1, slant)
        low, high = np.where(slant > 0, short, long), np.where(slant > 0, long, short)
        return (-low - shift) / stretch, (high - shift) / stretch

    @property
    def sharpness(self) -> Vector:
        _, stretch, slant = self.direct
        return stretch * np.hypot(1, slant)

    def _mixing(self, rng: np.random.Generator, size: tuple[int, ...]) -> Vector | float:
        return 1.0

    def _symmetric_quantile(self, share: Vector | float) -> Vector:
        return ndtri(share)


@dataclass(frozen=True)
class SkewTDensity(SkewNormalDensity):
    """Azzalini and Capitanio's, by its skewness and its degrees of freedom, which are above 3."""

    df: Vector

    @cached_property
    def direct(self) -> tuple[Vector, Vector, Vector]:
        variance, half_mean, linear, cubic = _t_terms(self.df)
        knee = np.sqrt(linear / (3 * cubic))
        ratio = 2 * knee * np.sinh(np.arcsinh(1.5 * self.skewness / (linear * knee)) / 3)
        return _direct(ratio, variance, half_mean)

    def log_density(self, z: Vector) -> Vector:
        shift, stretch, slant, df = (x[..., None] for x in (*self.direct, self.df))
        raw = shift + stretch * z
        peak = np.log(2 * stretch / np.sqrt(np.pi * df)) + gammaln((df + 1) / 2) - gammaln(df / 2)
        side = stdtr(df + 1, slant * raw * np.sqrt((df + 1) / (df + raw**2)))
        return peak - (df + 1) / 2 * np.log1p(raw**2 / df) + np.log(side + _TINY)

    @property
    def sharpness(self) -> Vector:
        # A t is more peaked than a normal, and has poles near the real line.
        return super().sharpness * (1 + 2 / self.df)

    def _mixing(self, rng: np.random.Generator, size: tuple[int, ...]) -> Vector:
        return np.sqrt(self.df / rng.chisquare(self.df, size))

    def _symmetric_quantile(self, share: Vector | float) -> Vector:
        return stdtrit(self.df, share)


@dataclass(frozen=True)
class WarpedNormal(Density):
    """A normal variable, passed through an increasing curve and standardised.

    The curve's slope is multiplied by exp(bend) at each of its smooth steps.
    """

    bends: Vector  # (..., step)

    def log_density(self, z: Vector) -> Vector:
        slopes = self._slopes(_CURVE)
        return super().log_density(self._normal(z)) - np.log(_interpolated(z, self._table, slopes))

    def cdf(self, z: Vector) -> Vector:
        return ndtr(self._normal(z))

    def quantiles(self, shares: Vector) -> Vector:
        return self._warped(ndtri(shares))

    def sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Vector:
        return self._warped(rng.standard_normal((*size, 1)))[..., 0]

    def ends(self, tail: Vector | float) -> tuple[Vector, Vector]:
        low, high = (self._warped(np.asarray(x)[..., None])[..., 0] for x in super().ends(tail))
        return low, high

    def moment(self, order: int) -> Vector:
        return self._warped(_NODES) ** order @ _NODE_MASS

    @property
    def sharpness(self) -> Vector:
        # A step is about as sharp as a normal of this SD. The far tails hold too few to matter.
        return 1 / (0.3 * self._slopes(np.linspace(-2, 2, 21)).min(axis=-1))

    @cached_property
    def _standardised(self) -> tuple[Vector, Vector]:
        """The curve's constant, and its coefficients for `_ramps`."""
        slopes = np.exp(np.cumsum(self.bends, axis=-1))
        rises = np.diff(slopes, prepend=np.broadcast_to([0, 1], (*slopes.shape[:-1], 2)))
        values = rises @ _ramps(_NODES)[0].T
        mean = (values @ _NODE_MASS)[..., None]
        sd = np.sqrt(np.square(values - mean) @ _NODE_MASS)[..., None]
        return -mean / sd, rises / sd

    @cached_property
    def _table(self) -> Vector:
        return self._warped(_CURVE)

    def _warped(self, normal: Vector) -> Vector:
        constant, rises = self._standardised
        return constant + (_ramps(normal)[0] @ rises[..., None])[..., 0]

    def _slopes(self, normal: Vector) -> Vector:
        return self._standardised[1] @ _ramps(normal)[1].T

    def _normal(self, z: Vector) -> Vector:
        return _interpolated(z, self._table, _CURVE)


@dataclass(frozen=True)
class Mixture(_Tabulated):
    """`mixed` makes one."""

    shares: tuple[Vector, ...]
    parts: tuple["Abilities", ...]

    def mapped(self, change: ArrayMap) -> Self:
        parts = tuple(part.mapped(change) for part in self.parts)
        return replace(self, shares=tuple(map(change, self.shares)), parts=parts)

    def log_density(self, z: Vector) -> Vector:
        each = (share[..., None] * np.exp(part.log_density(z)) for share, part in self._pairs)
        return np.log(reduce(np.add, each) + _TINY)

    def sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Vector:
        left, found = rng.random(size), np.zeros(size)
        for share, part in self._pairs:
            found = np.where(left >= 0, part.sample(rng, size), found)
            left = left - share
        return found

    def ends(self, tail: Vector | float) -> tuple[Vector, Vector]:
        each = []
        for share, part in self._pairs:
            own = np.array(part.density.ends(tail / np.maximum(share, 2 * tail)))
            each += [np.where(share > 2 * tail, part.mean + part.sd * x, 0) for x in own]
        return np.min(each, axis=0), np.max(each, axis=0)

    @property
    def sharpness(self) -> Vector:
        return np.max([part.density.sharpness / part.sd for part in self.parts], axis=0)

    @property
    def _pairs(self) -> list[tuple[Vector, "Abilities"]]:
        return list(zip(self.shares, self.parts, strict=True))


NORMAL = Density()


@dataclass(frozen=True)
class Abilities:
    """Distributions of ability, such as one for each draw and person. All its arrays broadcast."""

    mean: Vector
    sd: Vector
    density: Density = NORMAL

    def __getitem__(self, index: Any) -> "Abilities":
        return self.mapped(lambda values: values[index])

    def transposed(self) -> "Abilities":
        """With its first two axes swapped."""
        return self.mapped(lambda values: values.swapaxes(0, 1))

    def mapped(self, change: ArrayMap) -> "Abilities":
        return Abilities(change(self.mean), change(self.sd), self.density.mapped(change))

    def log_density(self, points: Vector) -> Vector:
        """With the points along a new last axis."""
        sd = self.sd[..., None]
        if self.density == NORMAL:  # in fewer passes over a large array
            constant = np.log(sd) + _LOG_ROOT_TWO_PI
            return np.square(points - self.mean[..., None]) * (-0.5 / sd**2) - constant
        return self.density.log_density((points - self.mean[..., None]) / sd) - np.log(sd)

    def cdf(self, points: Vector) -> Vector:
        """The share below each point, likewise."""
        return self.density.cdf((points - self.mean[..., None]) / self.sd[..., None])

    def quantiles(self, shares: Vector) -> Vector:
        return self.mean[..., None] + self.sd[..., None] * self.density.quantiles(shares)

    def sample(self, rng: np.random.Generator, size: Size = None) -> Vector:
        own = np.broadcast_shapes(self.mean.shape, self.sd.shape)
        shape = own if size is None else np.broadcast_shapes(size)
        return np.asarray(self.mean + self.sd * self.density.sample(rng, shape))

    def limits(self, reach: float) -> tuple[float, float]:
        """Between which they all lie: to so many SDs, or further into a long tail.

        Here and in `narrowest`, the density's first axis is of draws, and need not broadcast.
        """
        low, high = self.density.ends(ndtr(-_TAIL_REACH * reach))
        below, above = (np.clip(_nearly_most(x), reach, _FURTHEST) for x in (-low, high))
        # A narrow one's mean moves by more than its SD from draw to draw.
        sd = np.maximum(self.sd, 0.6)
        return float(np.min(self.mean - below * sd)), float(np.max(self.mean + above * sd))

    @property
    def narrowest(self) -> float:
        """The SD of a normal that is as sharp as the sharpest of them."""
        return float(np.min(self.sd) / _nearly_most(self.density.sharpness))


# One group's. Several dimensions are these, independent, times a factor of their correlations.
STANDARD = Abilities(np.zeros(()), np.ones(()))


def mixed(shares: Sequence[Vector], parts: Sequence[Abilities]) -> Abilities:
    """The persons of them all together. The shares sum to 1, and all arrays have one shape."""
    pairs = list(zip(shares, parts, strict=True))
    mean = np.sum([share * x.mean for share, x in pairs], axis=0)
    sd = np.sqrt(np.sum([share * ((x.mean - mean) ** 2 + x.sd**2) for share, x in pairs], axis=0))
    standardised = (Abilities((x.mean - mean) / sd, x.sd / sd, x.density) for x in parts)
    return Abilities(mean, sd, Mixture(tuple(shares), tuple(standardised)))


def half_t_skewness(df: Vector) -> Vector:
    """The limit of a skew-t's."""
    variance, half_mean, linear, cubic = _t_terms(df)
    ratio = half_mean / np.sqrt(variance - half_mean**2)
    return linear * ratio + cubic * ratio**3


def _t_terms(df: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """A t's variance and mean size. The skewness is linear·r + cubic·r³, for r = mean / SD."""
    half_mean = np.sqrt(df / np.pi) * np.exp(gammaln((df - 1) / 2) - gammaln(df / 2))
    linear = 3 / (df - 3)
    return df / (df - 2), half_mean, linear, 2 + linear - (1 + linear) / half_mean**2


def _direct(
    ratio: Vector, variance: Vector | float, half_mean: Vector | float
) -> tuple[Vector, Vector, Vector]:
    stretch = np.sqrt(variance / (1 + ratio**2))
    delta = ratio * stretch / half_mean
    return ratio * stretch, stretch, delta / np.sqrt(1 - delta**2)


def _ramps(normal: Vector) -> tuple[Vector, Vector]:
    """Along a new last axis: a straight line and each step's integral; and the slopes of these."""
    past = normal[..., None] / _APART + (N_BENDS - 1) / 2 - np.arange(N_BENDS)
    outer, inner = (np.maximum(reach - abs(past), 0) for reach in (1.5, 0.5))
    wide, narrow, line = outer * outer * outer, 3 * inner * inner * inner, normal[..., None]
    ramps = _APART * (np.maximum(past, 0) + (wide * outer - narrow * inner) / 24)
    steps = np.where(past > 0, 1 - (wide - narrow) / 6, (wide - narrow) / 6)
    return np.append(line, ramps, axis=-1), np.append(np.ones_like(line), steps, axis=-1)


def _nearly_most(values: Vector) -> float:
    """The largest over all axes but the first, and a high quantile along that."""
    if not np.ndim(values):
        return float(values)
    return float(np.quantile(values, 1 - _UNSUITED, axis=0).max())
