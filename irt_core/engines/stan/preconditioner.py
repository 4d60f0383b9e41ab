"""A linear map from standard normal coordinates to the posterior's, learnt from a short run.

Draws and the gradients at them are used together: for a normal posterior their covariances are
inverses of each other, so the geometric mean of one and the other's inverse has far less sampling
noise than the draws' covariance alone, and a hundred draws are enough.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from irt_core.models.priors import Vector

# Pulls both covariances toward the identity, where the run was too short to tell.
_SHRINKAGE = 0.3
# Directions whose variance is off by less than this factor are not worth their cost.
_CUTOFF = 1.6
_MAX_DIRECTIONS = 32
# The bulk of the coordinates sets the step size. So a few directions among many can be given more
# than their variance, by the root of the coordinates over this, and are then crossed sooner.
_BULK, _MOST_HASTE = 150, 3.0


@dataclass(frozen=True)
class Preconditioner:
    """x = centre + scale · (z + directions · stretch · directionsᵀ z)."""

    centre: Vector
    scale: Vector
    directions: Vector  # orthonormal columns
    stretch: Vector
    # Orthonormal columns within which directions are sought; None for anywhere. Among thousands of
    # nearly independent coordinates, noise would outrank the few directions that matter.
    subspace: sparse.csc_array | None = None
    # Whether it is known to hold very wide directions, which shrinkage would keep from being found.
    wide: bool = False

    @classmethod
    def diagonal(
        cls, centre: Vector, scale: Vector, subspace: sparse.csc_array | None = None
    ) -> "Preconditioner":
        return cls(centre, scale, np.zeros((len(centre), 0)), np.zeros(0), subspace)

    def stan_data(self) -> dict[str, Any]:
        return {
            "n_free": len(self.centre),
            "n_directions": len(self.stretch),
            "centre": self.centre,
            "scale": self.scale,
            "directions": self.directions,
            "stretch_by": self.stretch,
        }

    def refined(self, z: Vector, gradient: Vector) -> "Preconditioner":
        """From (draw, coordinate) arrays that were sampled under this preconditioner."""
        x = self.centre + self.scale * self._stretched(z, self.stretch)
        gradient = self._stretched(gradient, 1 / (1 + self.stretch) - 1) / self.scale
        if len(np.unique(z[:, 0])) < 10:  # a chain that hardly moved teaches nothing
            return self
        centre, scale = x.mean(axis=0), np.sqrt(x.std(axis=0) / gradient.std(axis=0))
        x, gradient = (x - centre) / scale, (gradient - gradient.mean(axis=0)) * scale

        seen = np.vstack([x, gradient]).T
        basis, shrinkage, haste = self._basis(seen, scale), _SHRINKAGE, 1.0
        if self.wide:
            shrinkage *= min(basis.shape[1] / len(x), 1) ** 2
            if basis.shape[1] <= _MAX_DIRECTIONS:
                haste = np.clip(np.sqrt(len(scale) / _BULK), 1, _MOST_HASTE)
        of_draws, of_gradients = (_covariance(y @ basis, shrinkage) for y in (x, gradient))
        root = _matrix_function(of_gradients, np.sqrt)
        inverse_root = np.linalg.inv(root)
        mean = inverse_root @ _matrix_function(root @ of_draws @ root, np.sqrt) @ inverse_root
        variances, directions = np.linalg.eigh(haste * mean)
        oddness = np.abs(np.log(variances))
        kept = np.argsort(-oddness)[: min(np.sum(oddness > np.log(_CUTOFF)), _MAX_DIRECTIONS)]
        stretch = np.sqrt(variances[kept]) - 1
        return replace(
            self,
            centre=centre,
            scale=scale,
            directions=basis @ directions[:, kept],
            stretch=stretch,
        )

    def _basis(self, seen: Vector, scale: Vector) -> Vector:
        """Orthonormal columns for as much of these scaled columns as lies in the subspace."""
        if self.subspace is not None:
            scaled = self.subspace.multiply(1 / scale[:, None])
            scaled = scaled.multiply(scaled.power(2).sum(axis=0) ** -0.5)
            seen = scaled @ np.linalg.qr(scaled.T @ seen)[0]
        return np.linalg.qr(seen)[0]

    def _stretched(self, values: Vector, stretch: Vector) -> Vector:
        return values + (values @ self.directions * stretch) @ self.directions.T


def _covariance(centred: Vector, shrinkage: float) -> Vector:
    return centred.T @ centred / len(centred) + shrinkage * np.eye(centred.shape[1])


def _matrix_function(symmetric: Vector, function: Callable[[Vector], Vector]) -> Vector:
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * function(values) @ vectors.T
