"""What its own answers say of each item, apart from any prior that draws it toward the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from irt_core.models.item_prior.scales import LoadingScale
from irt_core.models.parameters import Draws
from irt_core.models.patterns import Scores
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.posterior.quadrature import answer_matrix, normalised

# With a hundred persons, a steep item's likelihood can rise without end. This much pull toward the
# starting loading and easiness stops that, and leaves a tenth of any shrinkage that they had.
_TETHER_SD = 0.6, 2.0
_STEP, _LONGEST_STEP = 1e-5, 0.7


@dataclass(frozen=True)
class ItemValues:
    """Items as (..., item, value): loading, easiness and unconstrained extras, NaN if absent.

    Loading and easiness are among persons of this mean and SD. The likelihood is nearly normal in
    them, also for a flat item.
    """

    response: ResponseModel
    mean: float
    sd: float

    def of(self, items: Draws) -> Vector:
        a, response = items["a"], self.response
        first = self._scale.values(a * self.sd, a * (self.mean - response.location(items)))
        with np.errstate(divide="ignore", invalid="ignore"):  # rounding can close a gap
            extras = response.unconstrain(response.extras(items))
        extras = np.where(np.isnan(response.extras(items)), np.nan, np.fmax(extras, -60))
        return np.concatenate([np.stack(first, axis=-1), extras], axis=-1)

    def items(self, values: Vector) -> Draws:
        a, d = self._scale.items(values[..., 0], values[..., 1])
        extras = self.response.constrain(values[..., 2:])
        return self.response.parameters(a / self.sd, self.mean - self.sd * d / a, extras)

    @property
    def _scale(self) -> LoadingScale:
        return LoadingScale(self.response.link_variance)


@dataclass(frozen=True)
class Takers:
    """Persons who met the same version of the items."""

    scores: Scores
    weights: Vector
    log_prior: Vector  # (person, point), or one row for all
    shift: Vector | float = 0.0  # of their version's values from the items' own


@dataclass(frozen=True)
class ItemLikelihood:
    """Each item's likelihood, given what the other items say of its takers' abilities."""

    coordinates: ItemValues
    points: Vector
    start: Vector  # (item, value)
    free: NDArray[np.bool_]  # (item, value)

    def log_likelihood(self, values: Vector, scores: Scores) -> Vector:
        """(person, point)."""
        table = np.log(self._chances(values))
        return answer_matrix(scores, table.shape[1]) @ table.reshape(-1, len(self.points))

    def step(self, values: Vector, takers: Sequence[Takers]) -> tuple[Vector, Vector]:
        """One of Fisher scoring: new values, and their covariance as (item, value, value)."""
        gradient, precision = self._kept_priors(values)
        information, spread = precision.copy(), precision.copy()
        for some in takers:
            for total, part in zip(
                (gradient, information, spread), self._sums(values + some.shift, some), strict=True
            ):
                total += part
        both = self.free[:, :, None] & self.free[:, None]
        inverse = np.linalg.inv(np.where(both, information, np.eye(values.shape[1]))) * both
        move = (inverse @ gradient[..., None])[..., 0]
        move /= np.maximum(abs(move).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
        # A sandwich, for survey weights. Without them it is the inverse itself.
        return values + move, inverse @ spread @ inverse

    def _kept_priors(self, values: Vector) -> tuple[Vector, Vector]:
        """The extras' own priors, which pool nothing, and the tether."""
        gradient, curvature = np.zeros((2, *values.shape))
        curvature[:, :2] = 1 / np.square(_TETHER_SD)
        gradient[:, :2] = (self.start - values)[:, :2] * curvature[:, :2]
        for extra, slots in self.coordinates.response.kind_slots():
            found = extra.prior.free_derivatives(np.nan_to_num(values[:, 2:][:, slots]))
            gradient[:, 2:][:, slots], curvature[:, 2:][:, slots] = found
        return gradient, curvature[..., None] * np.eye(values.shape[1])

    def _sums(self, values: Vector, takers: Takers) -> tuple[Vector, Vector, Vector]:
        """The score and the expected information, and the score's variance."""
        width = values.shape[1]
        tables = self._chances(values + _STEP * np.eye(width + 1, width, -1)[:, None])
        tables[1:] = (tables[1:] - tables[0]) / _STEP
        mass = normalised(self.log_likelihood(values, takers.scores) + takers.log_prior)
        gradient, (information, spread) = (
            np.zeros(values.shape),
            np.zeros((2, *values.shape, width)),
        )
        for k in np.flatnonzero(self.free.any(axis=1)):
            rows = np.flatnonzero(takers.scores[:, k] >= 0)
            answers, weights = takers.scores[rows, k], takers.weights[rows]
            others = mass[rows] / tables[0, k, answers]
            # (person, 1 + value, category): each answer's chance, then its derivatives.
            found = others @ tables[:, k].reshape(-1, len(self.points)).T
            found = found.reshape(len(rows), width + 1, tables.shape[2])
            chances, slopes = found[:, 0], found[:, 1:] / found[:, :1]
            gradient[k] = weights @ slopes[np.arange(len(rows)), :, answers]
            each = (slopes * (chances / chances.sum(axis=1, keepdims=True))[:, None]) @ slopes.mT
            information[k], spread[k] = np.tensordot([weights, weights**2], each, 1)
        return gradient, information, spread

    def _chances(self, values: Vector) -> Vector:
        items = self.coordinates.items(values)
        return self.coordinates.response.probabilities(items, self.points).clip(1e-12)


def free_values(response: ResponseModel, values: Vector) -> NDArray[np.bool_]:
    """(item, value): those that an item has to itself."""
    free = np.isfinite(values)
    free[:, 0] &= not response.common_slope
    free[:, 2:] &= not response.shares_extras
    return free
