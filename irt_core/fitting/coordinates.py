"""Turns the items' approximate posterior into the data that shape the sampler's coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import ndtr

from irt_core.fitting.approximation import Approximation
from irt_core.fitting.preconditioner import Preconditioner
from irt_core.models.layout import Layout
from irt_core.models.priors import InverseGamma, Vector
from irt_core.models.stan_data import csr_data, item_prior_data

# Keeps an item that nobody answered from dividing by zero.
_FLOOR = 1e-6


@dataclass(frozen=True)
class Coordinates:
    """Places in the Stan program's vector x: which are free, and where each is expected to lie."""

    stan_data: dict[str, Any]
    free: NDArray[np.bool_]
    centre: Vector
    scale: Vector
    # Places × combinations of them that may be correlated with others; see Preconditioner.subspace.
    shared: sparse.csc_array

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
        subspace = sparse.eye_array(len(free), format="csc")[:, free] if shared is None else shared
        return cls(data or {}, free, centre, scale, sparse.csc_array(subspace))

    def __add__(self, other: "Coordinates") -> "Coordinates":
        return Coordinates(
            self.stan_data | other.stan_data,
            np.r_[self.free, other.free],
            np.r_[self.centre, other.centre],
            np.r_[self.scale, other.scale],
            sparse.block_diag([self.shared, other.shared], format="csc"),
        )

    def slots(self) -> dict[str, Any]:
        """Which coordinate each place has, as stan/data/preconditioner.stan lists it."""
        free = self.free
        return {"n_places": len(free), "coordinate": np.where(free, free.cumsum(), free.sum() + 1)}

    def preconditioner(self) -> Preconditioner:
        subspace = self.shared[self.free] if self.shared.shape[1] < self.free.sum() else None
        return Preconditioner.diagonal(self.centre[self.free], self.scale[self.free], subspace)


def item_coordinates(start: Approximation, layout: Layout) -> Coordinates:
    """For stan/parts/items.stan."""
    model, (known, _, known_se), n_items = layout.model, layout.known, len(start.values)
    own_slope, is_new = not model.response.common_slope, ~np.isin(range(n_items), known)
    extras, score, information = _extras_given_items(start, layout)
    guess, precision, evidence = _evidence(start, score, information)
    marginals = model.item_prior.marginals()
    at_zero = [not isinstance(marginals.get(name), InverseGamma) for name in ("tau_a", "tau_b")]
    noise = np.minimum(precision.mean(axis=0) ** -0.5, 1) * at_zero
    # With no evidence and its coordinates at zero, a known item adds nothing in place_items.
    evidence[known] = 0, 0, 0, 1e30, 0, 0
    if model.bank:
        whole = model.bank.values(model.response)[0][:, :2]
        guess = np.vstack([guess[is_new], whole])
        precision = np.vstack([precision[is_new], np.full(whole.shape, 1 / _FLOOR)])
    tau, n_pooled = start.tau * [own_slope, 1], len(guess)
    weights = 1 / (tau**2 + 1 / precision)
    unsure = np.maximum(1 / weights.sum(axis=0) - tau**2 / n_pooled, 0)
    data = {
        "evidence": evidence,
        "mu_guess": (weights * guess).sum(axis=0) / weights.sum(axis=0),
        "mu_variance": unsure + 1 / layout.patterns.count.sum(),
        "tau_noise": noise,
    }
    tau_scale = np.minimum(np.where(at_zero, 2.1, 0.9) / np.sqrt(n_pooled), 0.7)
    population = Coordinates.of(
        [0, 0, *map(scale_coordinate, start.tau, noise), 0],
        [1, 1, *tau_scale, (3 + n_pooled / 3) ** -0.5],
        item_prior_data(model)["learnt"],
    )
    items = Coordinates.of(0, free=np.r_[is_new & own_slope, is_new], data=data)
    uncertain = (known_se[:, :2] * [own_slope, 1]).T.ravel() > 0
    return items + population + extras + Coordinates.of(0, 0.7, uncertain)


def scale_coordinate(tau: float, noise: float) -> float:
    """The inverse of scale_from in stan/functions/scale_prior.stan."""
    if noise == 0:
        return float(np.log(tau))
    x = np.linspace(-2, 30, 200)
    u = 0.4 * (x * ndtr(x) + np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi))
    return float(np.interp(np.arcsinh(tau / noise), u, x))


def _extras_given_items(start: Approximation, layout: Layout) -> tuple[Coordinates, Vector, Vector]:
    """The extras' normal approximation given log a and b, and what is then left for those two."""
    values, score, information = start.values, start.score, start.information
    covariance = np.linalg.inv(information[:, 2:, 2:])
    regression = -covariance @ information[:, 2:, :2]
    offset = (
        values[:, 2:, None] + covariance @ score[:, 2:, None] - regression @ values[:, :2, None]
    )

    score = score[:, :2] + np.einsum("kei,ke->ki", regression, score[:, 2:])
    information = information[:, :2, :2] + information[:, :2, 2:] @ regression
    # An item's extras come first among its slots, so the factor of its own block is a corner.
    factor = np.linalg.cholesky(covariance)
    known, known_values, known_se = layout.known
    offset[known, :, 0], regression[known] = known_values[:, 2:], 0
    factor[known] = np.nan_to_num(known_se[:, 2:, None]) * np.eye(factor.shape[1])

    item, slot = np.nonzero(np.isfinite(values[:, 2:]))
    n_items, n_extras, each = len(values), len(item), np.arange(len(item))
    row, earlier = np.nonzero(np.arange(factor.shape[1]) <= slot[:, None])
    entries = np.r_[factor[item[row], slot[row], earlier], regression[item, slot].T.ravel()]
    columns = np.r_[row - slot[row] + earlier, n_extras + item, n_extras + n_items + item]
    shape = n_extras, n_extras + 2 * n_items
    extra_map = sparse.csr_array((entries, (np.r_[row, each, each], columns)), shape)
    data = csr_data("extra_map", extra_map) | {"extra_offset": offset[item, slot, 0]}
    return Coordinates.of(0, free=factor[item, slot, slot] > 0, data=data), score, information


def _evidence(
    start: Approximation, score: Vector, information: Vector
) -> tuple[Vector, Vector, Vector]:
    """Each item's unpooled estimate and its precision, and the matrix that place_items reads."""
    for_b = information[:, 1, 1] + _FLOOR
    along = information[:, 0, 1] / for_b
    for_a = np.maximum(information[:, 0, 0] - along**2 * for_b, 0)
    # Abilities are not known, which costs the slope about their reliability's worth of precision.
    for_a = for_a * max(start.reliability, 0.1) + _FLOOR
    log_a = start.values[:, 0] + (score[:, 0] - along * score[:, 1]) / for_a
    b = start.values[:, 1] + score[:, 1] / for_b
    r = (np.exp(-2 * start.values[:, 0]) + 1 / start.response.link_variance) ** -0.5
    evidence = np.column_stack([log_a, for_a, b, 1 / for_b, r * b, for_b / r**2])
    return np.column_stack([log_a, b]), np.column_stack([for_a, for_b]), evidence
