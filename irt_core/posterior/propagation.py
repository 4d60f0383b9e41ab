"""Posteriors of several abilities, by expectation propagation. docs/computation.md has the method.

A *site* is a set of items whose answers depend on one projection x of the abilities. Its likelihood
is stood in for by exp(shift·x − precision·x²/2), which is fitted on a grid under the normal that
the prior and the other sites leave. stan/kernels/marginal_dimensions.hpp takes the same steps.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from irt_core.models.priors import Vector
from irt_core.posterior.grid import Grid
from irt_core.posterior.nodes import Nodes

# A fixed number, so that nobody's result depends on who else is scored.
_SWEEPS = 3
_PROPOSALS = 16


@dataclass(frozen=True)
class Propagation:
    """Every array ends in (draw, person)."""

    grid: Grid
    axes: Vector  # (site, dimension)
    curves: list[Vector]  # for each site (point): its log likelihood
    precision: Vector  # (site)
    shift: Vector
    log_scale: Vector  # what the stand-in's logarithm lacks
    mean: Vector  # (dimension), of the posterior
    covariance: Vector
    mass: list[Vector]  # for each dimension (point): its posterior, with the skew of its own items
    log_integral: Vector

    @classmethod
    def of(
        cls, grid: Grid, curves: list[Vector], axes: Vector, prior_mean: Vector, covariance: Vector
    ) -> Self:
        """The first sites are the dimensions themselves."""
        shape, size, h = curves[0].shape[1:], len(prior_mean), grid.spacing
        mean, covariance = prior_mean + np.zeros(shape), covariance + np.zeros(shape)
        precision, shift, log_scale = np.zeros((3, len(curves), *shape))
        determinant, mass = np.ones(shape), [np.zeros(0)] * size
        tops = [curve.max(axis=0) for curve in curves]
        # Single precision is far quicker, and is enough for what is left.
        lowered = [(x - top).astype(np.float32) for x, top in zip(curves, tops, strict=True)]
        for _ in range(_SWEEPS):
            for i, axis in enumerate(axes):
                if i < size:
                    along, x, variance = covariance[i].copy(), mean[i], covariance[i, i]
                else:
                    along = (covariance * axis).sum(axis=1)
                    x, variance = (mean * axis).sum(axis=0), (along * axis).sum(axis=0)
                # The grid would misjudge a narrower normal, so a wider one then stands in.
                cavity = np.clip(1 / variance - precision[i], 1e-3, 1.6 / h**2)
                centre = x + (precision[i] * x - shift[i]) / cavity
                heights, log_sum, wanted, spread = _tilted(grid, lowered[i], centre, cavity)
                own = np.maximum(1 / spread - cavity, precision[i] - 0.99 / variance)
                both, added = cavity + own, own - precision[i]
                own_shift, growth = wanted * both - centre * cavity, 1 + added * variance
                mean += along * ((own_shift - shift[i] - added * x) / growth)
                covariance -= along[:, None] * (along * (added / growth))
                determinant *= growth
                precision[i], shift[i] = own, own_shift
                log_scale[i] = tops[i] + log_sum + (cavity * centre**2 - both * wanted**2) / 2
                log_scale[i] += np.log(both * h**2 / (2 * np.pi)) / 2
                if i < size:
                    mass[i] = heights
        x, before = ((axes * values).sum(axis=1) for values in (mean, prior_mean))
        exponent = (shift * x + (shift - precision * x) * before).sum(axis=0)
        log_integral = log_scale.sum(axis=0) + (exponent - np.log(determinant)) / 2
        return cls(
            grid, axes, curves, precision, shift, log_scale, mean, covariance, mass, log_integral
        )

    def sample(self, rng: np.random.Generator) -> Vector:
        """(draw, person, dimension), by resampling draws of the normal approximation."""
        shape = self.log_integral.shape
        points, logs = self._proposals(rng.standard_normal((*shape, _PROPOSALS, len(self.mean))))
        pick = (logs + rng.gumbel(size=logs.shape)).argmax(axis=2)
        return np.take_along_axis(points, pick[..., None, None], axis=2)[:, :, 0]

    def log_error(self, nodes: Nodes) -> Vector:
        """What importance sampling adds to `log_integral`."""
        weight = np.exp(nodes.log_weight)
        ratio = np.exp(self._proposals(nodes.points)[1])
        # Dividing by the weights' own sum leaves only the noise of the ratio, which is near 1.
        return np.log(np.vecdot(ratio, weight) / weight.sum(axis=1))

    def _proposals(self, standard: Vector) -> tuple[Vector, Vector]:
        """Abilities from (..., node, dimension) normals, and the log of likelihood ÷ stand-in."""
        size, x = len(self.mean), self.grid.points[:, None, None]
        matrices = np.moveaxis(self.covariance, (0, 1), (2, 3)) + 1e-9 * np.eye(size)
        points = standard @ np.linalg.cholesky(matrices).mT
        points += np.moveaxis(self.mean, 0, 2)[:, :, None]
        logs, n_cases = np.zeros(points.shape[:3]), self.log_integral.size
        case = np.arange(n_cases).reshape(*self.log_integral.shape, 1)
        for i, curve in enumerate(self.curves):
            ratio = curve - (self.log_scale[i] + x * (self.shift[i] - x / 2 * self.precision[i]))
            at = points[..., i] if i < size else np.vecdot(points, self.axes[i].T[0, :, None, None])
            position = ((at - x.item(0)) / self.grid.spacing).clip(0, len(x) - 1.001)
            below = position.astype(np.intp)
            index = below * n_cases + case
            low, high = ratio.take(index), ratio.take(index + n_cases)
            logs += low + (position - below) * (high - low)
        return points, logs


def _tilted(
    grid: Grid, curve: Vector, centre: Vector, precision: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    """A likelihood times a normal's kernel: its shares, log sum, mean and variance."""
    single, points = np.float32, grid.points
    heights = np.square(points.astype(single)[:, None, None] - centre.astype(single))
    heights *= (precision / -2).astype(single)
    heights += curve
    top = heights.max(axis=0)
    heights -= top
    np.exp(np.maximum(heights, -60, out=heights), out=heights)
    total, first, second = np.tensordot(points ** np.c_[0:3], heights, 1)
    heights /= total.astype(single)
    mean = first / total
    variance = np.maximum(second / total - mean**2, grid.spacing**2 / 8)
    return heights, top + np.log(total), mean, variance
