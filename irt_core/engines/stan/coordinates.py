"""The sampler's coordinates: which of a Stan program's values are free, and where they lie."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import ndtr

from irt_core.engines.stan.preconditioner import Preconditioner
from irt_core.models.priors import Vector


@dataclass(frozen=True)
class Coordinates:
    """Entries of the Stan program's vector x: which are free, and where each is expected to lie."""

    stan_data: dict[str, Any]
    free: NDArray[np.bool_]
    centre: Vector
    scale: Vector
    # For each run of entries: entries × combinations of them that may correlate with others, or
    # just which are free, if all of those may. See Preconditioner.subspace.
    shared: tuple[Vector | NDArray[np.bool_], ...]

    @classmethod
    def of(
        cls,
        centre: ArrayLike,
        scale: ArrayLike = 1.0,
        free: ArrayLike = True,
        data: dict[str, Any] | None = None,
        shared: Vector | None = None,
    ) -> "Coordinates":
        centre, scale, free = np.broadcast_arrays(np.asarray(centre, float), scale, free)
        free = free.astype(bool)
        return cls(data or {}, free, centre, scale, (free if shared is None else shared,))

    def __add__(self, other: "Coordinates") -> "Coordinates":
        return Coordinates(
            self.stan_data | other.stan_data,
            np.r_[self.free, other.free],
            np.r_[self.centre, other.centre],
            np.r_[self.scale, other.scale],
            self.shared + other.shared,
        )

    def slots(self) -> dict[str, Any]:
        """Which coordinate each entry has, as stan/data/preconditioner.stan lists it."""
        free = self.free
        return {"n_entries": len(free), "coordinate": np.where(free, free.cumsum(), free.sum() + 1)}

    def preconditioner(self) -> Preconditioner:
        subspace = None
        if sum(x.shape[1] if x.ndim > 1 else x.sum() for x in self.shared) < self.free.sum():
            runs = [
                sparse.csc_array(x) if x.ndim > 1 else sparse.eye_array(len(x), format="csc")[:, x]
                for x in self.shared
            ]
            subspace = sparse.block_diag(runs, format="csc")[self.free]
        return Preconditioner.diagonal(self.centre[self.free], self.scale[self.free], subspace)


def scale_coordinate(tau: float, noise: float) -> float:
    """The inverse of scale_from in stan/functions/scale_prior.stan."""
    if noise == 0:
        return float(np.log(tau))
    x = np.linspace(-2, 30, 200)
    u = 0.4 * (x * ndtr(x) + np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi))
    return float(np.interp(np.arcsinh(tau / noise), u, x))
