"""The ability grid, chosen from how narrow a person's likelihood can be."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from irt_core.fitting.result import Draws
from irt_core.models.priors import Vector
from irt_core.models.response import information

REACH = 5.5
MIN_POINTS, MAX_POINTS = 24, 512
_PROBES = np.linspace(-3, 3, 25)
_SAMPLED_PERSONS = 50


@dataclass(frozen=True)
class Grid:
    points: Vector

    @classmethod
    def spaced(cls, spacing: float, reach: float = REACH, density: float = 1.0) -> "Grid":
        # The kernel works on four points at a time.
        packs = np.ceil(np.clip(2 * reach / spacing + 1, MIN_POINTS, MAX_POINTS) / 4)
        return cls(np.linspace(-reach, reach, 4 * round(packs * density)))

    @property
    def spacing(self) -> float:
        return float(self.points[1] - self.points[0])

    @property
    def log_weight(self) -> Vector:
        log_density = -(self.points**2) / 2
        return log_density - logsumexp(log_density)


def narrowest_sd(items: Draws, answered: NDArray[np.bool_]) -> Vector:
    """For each draw, about the smallest posterior SD that a person's ability can have."""
    by_length = np.argsort(-answered.sum(axis=1), kind="stable")
    sample = by_length[:: max(1, len(by_length) // _SAMPLED_PERSONS)]
    return 1 / np.sqrt(1 + (answered[sample] @ information(items, _PROBES)).max(axis=(-2, -1)))


def needed_spacing(items: Draws, answered: NDArray[np.bool_]) -> float:
    """The widest spacing that is safe for three quarters of these (draw, item) values.

    On an even grid the relative error of a person's integral is about exp(-2π²σ²/h²) for a peak
    of width σ, and exp(-2π²/(a·h)) for an item of slope a. Both are held below e^-7/√N, since
    the posterior narrows with √N.
    """
    exponent = (7 + np.log(len(answered)) / 2) / (2 * np.pi**2)
    for_peaks = narrowest_sd(items, answered) / np.sqrt(exponent)
    for_slopes = 1 / (exponent * items["a"][:, answered.any(axis=0)].max(axis=1))
    return float(np.quantile(np.minimum(for_peaks, for_slopes), 0.25))
