"""A loading's posterior under the pooled prior, taking its likelihood as normal.

stan/kernels/place_loadings.hpp shapes its coordinates by it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr, ndtri, softmax

from irt_core.models.item_prior.kinds import DEAD_SD, OUTLIER_SD
from irt_core.models.priors import Vector

_SOFT = 0.3  # as in the kernel
_SURE = 0.995
_X = np.linspace(-3, 3, 13)


@dataclass(frozen=True)
class LoadingPosterior:
    """Arrays are (part, item). The parts are regular, reversed, dead, and any other outlier."""

    weight: Vector
    mean: Vector
    sd: Vector

    @classmethod
    def of(
        cls, guess: Vector, precision: Vector, mu: float, tau: float, shares: Vector
    ) -> "LoadingPosterior":
        """The shares are those of outliers and of reversed items."""
        outliers, reversed_share = shares
        weight = np.c_[
            [
                (1 - outliers) * (1 - reversed_share),
                (1 - outliers) * reversed_share,
                *[outliers / 2] * 2,
            ]
        ]
        mean, sd = np.c_[[mu, -mu, 0, 0]], np.c_[[tau, tau, DEAD_SD, OUTLIER_SD]]
        variance, after = sd**2 + 1 / precision, sd**-2 + precision
        log_weight = np.log(weight) - (np.log(variance) + np.square(guess - mean) / variance) / 2
        centre = (mean / sd**2 + guess * precision) / after
        return cls(softmax(log_weight, axis=0) + 1e-300, centre, after**-0.5)

    @property
    def pooled(self) -> Vector:
        """The chance that an item is no outlier."""
        return self.weight[:2].sum(axis=0)

    @property
    def variance(self) -> Vector:
        """Over all the parts."""
        apart = self.mean - (self.weight * self.mean).sum(axis=0)
        return (self.weight * (self.sd**2 + apart**2)).sum(axis=0)

    @property
    def sign(self) -> Vector:
        """Its likelier direction, if it is none."""
        return np.where(self.weight[1] > self.weight[0], -1, 1)

    def shapes(self, least_steep: float = 0.0) -> Vector:
        """(item, 4): WIDENING, BEND, JUMP and TAIL, from the quantiles.

        An outlier on the steep side is allowed for if its chance is at least `least_steep`.
        """
        weight, mean, sd = self.weight, self.mean, self.sd
        chance, usual, narrow = 1 - weight[0], mean[0], sd[0]
        odd = np.average(mean[1:], axis=0, weights=weight[1:])
        wide = np.sqrt(np.average(sd[1:] ** 2 + (mean[1:] - odd) ** 2, axis=0, weights=weight[1:]))
        bend = ndtri(np.clip(chance * ndtr((usual - 1.5 * narrow - odd) / wide), 1e-6, _SURE))
        z = np.linspace((mean - 4 * sd).min(axis=0), (mean + 4 * sd).max(axis=0), 100, axis=1)
        below = (weight[..., None] * ndtr((z - mean[..., None]) / sd[..., None])).sum(axis=0)
        wanted = np.array([np.interp(ndtr(_X), *pair) for pair in zip(below, z, strict=True)])

        y = (bend[:, None] - _X) / _SOFT
        beyond, left = _SOFT * np.logaddexp(0, y), expit(y)
        lacking = usual[:, None] + narrow[:, None] * (_X + beyond) - wide[:, None] * beyond - wanted
        counted = left * np.exp(-(_X**2) / 4)
        jump = np.maximum((counted * lacking).sum(axis=1) / (counted * left).sum(axis=1), 0)
        shapes = np.column_stack([0 * bend, bend, jump, wide])
        # An item that is surely not regular has no bend. One that may be an outlier on the steep
        # side has it the other way round: its main slope is the wide one, and TAIL the narrow.
        shapes[chance > _SURE] = OUTLIER_SD**2, -30, 0, 1
        steep = (chance <= _SURE) & (odd > usual + narrow)
        turn = (usual + 1.5 * narrow - mean[3]) / sd[3]
        shapes[steep] = np.column_stack([0 * turn + OUTLIER_SD**2, turn, 0 * turn, narrow])[steep]
        shapes[steep & (chance < least_steep)] = 0, -30, 0, 1
        return shapes


def sides(guess: Vector, precision: Vector) -> Vector:
    """The sign with which an item counts in the sum that has to be positive.

    Counting a plainly reversed item negatively keeps that limit far from the posterior, even where
    half of the items run the other way.
    """
    return np.where(guess * np.sqrt(precision) < -3, -1.0, 1.0)
