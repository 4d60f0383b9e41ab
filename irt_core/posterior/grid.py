"""The ability grid, chosen from how narrow a person's likelihood can be."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from irt_core.models.latent.density import STANDARD, Abilities
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.posterior.fit import Draws

REACH = 5.5
MIN_POINTS, MAX_POINTS = 24, 512
# A steeper item is all but a step, which no finer grid would measure better.
_STEEPEST = 10.0
_SAMPLED_PERSONS = 50
_CHUNK_CELLS = 200_000


@dataclass(frozen=True)
class Grid:
    points: Vector

    @classmethod
    def spaced(
        cls,
        spacing: float,
        reach: float = REACH,
        density: float = 1.0,
        extent: Abilities = STANDARD,
    ) -> "Grid":
        low, high = extent.limits(reach)
        # The kernel works on four points at a time.
        packs = np.ceil(np.clip((high - low) / spacing + 1, MIN_POINTS, MAX_POINTS) / 4)
        return cls(np.linspace(low, high, 4 * round(packs * density)))

    @property
    def spacing(self) -> float:
        return float(self.points[1] - self.points[0])

    def log_mass(self, prior: Abilities) -> Vector:
        """Of each point, along a new last axis."""
        return prior.log_density(self.points) + np.log(self.spacing)


def chunks(n_rows: int, row_size: int) -> Iterator[slice]:
    """Persons go through the grid in chunks, so memory does not grow with their number."""
    step = max(_CHUNK_CELLS // row_size, 100)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def narrowest_sd(
    response: ResponseModel, items: Draws, answered: NDArray[np.bool_], extent: Abilities = STANDARD
) -> Vector:
    """For each draw, about the smallest posterior SD that a person's ability can have."""
    items = items | {"a": np.clip(items["a"], -_STEEPEST, _STEEPEST)}
    by_length = np.argsort(-answered.sum(axis=1), kind="stable")
    sample = by_length[:: max(1, len(by_length) // _SAMPLED_PERSONS)]
    information = answered[sample] @ response.information(items, np.linspace(*extent.limits(3), 25))
    return 1 / np.sqrt(extent.narrowest**-2 + information.max(axis=(-2, -1)))


def needed_spacing(
    response: ResponseModel, items: Draws, answered: NDArray[np.bool_], extent: Abilities = STANDARD
) -> float:
    """The widest spacing that is safe for three quarters of these (draw, item) values.

    On an even grid the relative error of a person's integral is about exp(-2π²σ²/h²) for a peak
    of width σ, and exp(-2π²/(a·h)) for an item of slope a. Both are held below e^-7/√N, since
    the posterior narrows with √N.
    """
    exponent = (7 + np.log(len(answered)) / 2) / (2 * np.pi**2)
    for_peaks = narrowest_sd(response, items, answered, extent) / np.sqrt(exponent)
    steepest = abs(items["a"][:, answered.any(axis=0)]).max(axis=1).clip(max=_STEEPEST)
    for_slopes = response.link_scale / (response.link_sharpness * exponent * steepest)
    return float(np.quantile(np.minimum(for_peaks, for_slopes), 0.25))
