"""Turns the items' approximate posterior into the data that shape the sampler's coordinates."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri

from irt_core.engines.stan import scale_directions
from irt_core.engines.stan.approximation import Approximation
from irt_core.engines.stan.coordinates import Coordinates, scale_coordinate
from irt_core.engines.stan.item_regression import feature_coordinates
from irt_core.engines.stan.item_start import FLOOR
from irt_core.engines.stan.loading_evidence import sides
from irt_core.models.layout import Layout
from irt_core.models.priors import InverseGamma, LogNormal, Vector
from irt_core.models.stan_data import csr_data, item_prior_data


def item_coordinates(
    start: Approximation, layout: Layout, loads: NDArray[np.bool_] | None = None
) -> Coordinates:
    """For stan/parts/items.stan. `loads` is (item, dimension), where there are several."""
    model, (known, _, known_se), n_items = layout.model, layout.known, len(start.values)
    prior, own_slope = model.item_prior, not model.response.common_slope
    is_new = ~np.isin(range(n_items), known)
    population, (guess, precision) = start.population, start.unpooled()
    long_test = scale_directions.is_long_test(layout)
    if prior.signed:
        loads = np.ones((n_items, 1), bool) if loads is None else loads
        least_steep = scale_directions.LEAST_STEEP if long_test else 0.0
        evidence = _for_loadings(start, guess, precision, is_new, loads, least_steep)
    else:
        evidence = _for_log_slopes(start, guess, precision, is_new)
    guess, counted = guess * population.sign, population.counted * is_new[:, None]
    features = feature_coordinates(layout, guess, precision * counted + FLOOR, population.tau)

    taus = [prior.marginals().get(name) for name in prior.population[2:4]]
    at_zero = [not isinstance(tau, InverseGamma | LogNormal) for tau in taus]
    noise = np.minimum(precision.mean(axis=0) ** -0.5, 1) * at_zero
    # A bank's easiness among its own takers is not known, so only its loadings are pooled.
    of_bank = np.ones((len(layout.bank_values), 2)) * [1, not prior.signed]
    guess, counted = np.vstack([guess, layout.bank_values]), np.vstack([counted, of_bank])
    variance = np.vstack([1 / precision, np.full(of_bank.shape, FLOOR)])
    tau, n_pooled = population.tau * [own_slope, 1], np.maximum(counted.sum(axis=0), 1)
    weights = counted / (tau**2 + variance) + FLOOR**2
    unsure = np.maximum(1 / weights.sum(axis=0) - tau**2 / n_pooled, 0)
    data = {
        "evidence": evidence,
        "n_pooled": n_pooled,
        "mu_guess": (weights * guess).sum(axis=0) / weights.sum(axis=0),
        "mu_variance": unsure + 1 / layout.patterns.count.sum(),
        "tau_noise": noise,
    }
    tau_scale = np.minimum(np.where(at_zero, 2.1, 0.9) / np.sqrt(n_pooled), 0.7)
    shares = ndtri(population.shares ** population.share_priors[:, 0])
    free, moves, shared = np.r_[is_new & own_slope, is_new], None, None
    if long_test:
        moves = scale_directions.scale_moves(start, layout)
        shared = scale_directions.for_values(start, moves, free)
    coordinates = Coordinates.of(0, free=free, data=data, shared=shared) + Coordinates.of(
        [0, 0, *map(scale_coordinate, population.tau, noise), 0, *shares],
        [1, 1, *tau_scale, (3 + n_pooled[1] / 3) ** -0.5, 0.4, 0.5],
        [*item_prior_data(model)["learnt"], *[prior.signed and own_slope] * 2],
    )
    uncertain = (known_se[:, :2] * [own_slope, 1]).T.ravel() > 0
    return (
        coordinates
        + features
        + _extras_given_items(start, layout, moves)
        + Coordinates.of(0, 0.7, uncertain)
    )


def _for_log_slopes(
    start: Approximation, guess: Vector, precision: Vector, is_new: NDArray[np.bool_]
) -> Vector:
    """The matrix that place_items reads."""
    (log_a, b), (for_a, for_b) = guess.T, precision.T
    r = (np.exp(-2 * start.values[:, 0]) + 1 / start.model.response.link_variance) ** -0.5
    evidence = np.column_stack([log_a, for_a, b, 1 / for_b, r * b, for_b / r**2])
    # With no evidence and its coordinates at zero, a known item adds nothing.
    evidence[~is_new] = 0, 0, 0, 1e30, 0, 0
    return evidence


def _for_loadings(
    start: Approximation,
    guess: Vector,
    precision: Vector,
    is_new: NDArray[np.bool_],
    loads: NDArray[np.bool_],
    least_steep: float,
) -> Vector:
    """The matrix that place_loadings reads."""
    (z, p), (for_z, for_p) = guess.T, precision.T
    side = np.ones(len(z)) if start.model.response.common_slope else sides(z, for_z)
    # A bank sets the direction. Otherwise each dimension's is set by the items on it alone.
    side = side * (loads.sum(axis=1) == 1) * is_new.all()
    shapes = start.population.loadings(guess, precision).shapes(least_steep)
    return np.column_stack([z, for_z, p, for_p, shapes, is_new, side, loads.argmax(axis=1)])


def _extras_given_items(start: Approximation, layout: Layout, moves: Vector | None) -> Coordinates:
    """The extras' normal approximation given the first two values."""
    values, score, information = start.values, start.score, start.information
    covariance = np.linalg.inv(information[:, 2:, 2:])
    regression = -covariance @ information[:, 2:, :2]
    mode = values[:, 2:] + (covariance @ score[:, 2:, None])[..., 0]
    # An item's extras come first among its slots, so the factor of its own block is a corner.
    factor = np.linalg.cholesky(covariance)
    by_moves = None if moves is None else factor.mT @ information[:, 2:, :2] @ moves
    known, known_values, known_se = layout.known_extras
    mode[known], regression[known] = known_values, 0
    factor[known] = np.nan_to_num(known_se[..., None]) * np.eye(factor.shape[1])

    index = layout.model.response.extra_index(layout.responses.n_categories)
    (item, slot), n_items, n_extras = np.nonzero(index >= 0), len(values), index.max(initial=-1) + 1
    # One that items share depends on the values of them all.
    cells = np.tile(index[item, slot], 2), np.r_[item, n_items + item]
    by_values = sparse.csr_array((regression[item, slot].T.ravel(), cells), (n_extras, 2 * n_items))
    item, slot = item[:n_extras], slot[:n_extras]
    row, earlier = np.nonzero(np.arange(factor.shape[1]) <= slot[:, None])
    entries = factor[item[row], slot[row], earlier], (row, index[item[row], earlier])
    by_own = sparse.csr_array(entries, (n_extras, n_extras))
    data = csr_data("extra_map", sparse.hstack([by_own, by_values], format="csr"))
    data["extra_offset"] = mode[item, slot] - by_values @ values[:, :2].T.ravel()
    free = factor[item, slot, slot] > 0
    shared = None if by_moves is None else scale_directions.for_extras(by_moves[item, slot], free)
    return Coordinates.of(0, free=free, data=data, shared=shared)
