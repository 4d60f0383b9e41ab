"""A fit's draws of its items, without the pull of the items' prior.

Pooling draws an anchor toward the other items of its form. Where two forms differ, it is drawn two
ways, which would bias their link and look like drift.
"""

import numpy as np
from scipy.special import logsumexp

from irt_core.models.catalogue import of_items
from irt_core.models.parameters import Draws
from irt_core.models.priors import Vector
from irt_core.posterior.calibration import Calibration
from irt_core.posterior.drift import Curves
from irt_core.posterior.fit import Fit, thinned
from irt_core.posterior.grid import Grid, chunks
from irt_core.posterior.item_likelihood import ItemLikelihood, ItemValues, Takers, free_values
from irt_core.posterior.strata import scoring_sample, strata

_MANY_TAKERS = 5_000  # beside whose answers a prior counts for nothing
_STEPS, _PRIOR_DRAWS = 4, 20
_POINTS = np.linspace(-5.5, 5.5, 56)


def item_curves(fit: Fit, n_draws: int, unshrunk: bool = True) -> Curves:
    """The estimate, and then `n_draws` of the fit's draws, evenly spaced."""
    everybody, _ = Calibration(fit).stratum()
    mean, sd = float(everybody.group_mean.mean()), float(everybody.sd.mean())
    coordinates = ItemValues(fit.model.response, mean, sd)
    items = thinned(of_items(fit.draws), n_draws)
    draws = coordinates.of({name: x.astype(float) for name, x in items.items()})
    if not fit.diagnostics.has_chains:  # maximum likelihood has no prior, and its estimate is first
        centre = draws[0]
    else:
        centre = np.median(draws, axis=0)
        if unshrunk and not fit.model.testlets:  # whose items are not independent
            centre, draws = _without_prior(fit, coordinates, centre, draws)
    found = coordinates.items(np.concatenate([centre[None], draws]))
    for name in items.keys() - found.keys():  # slopes on passages
        found[name] = np.vstack([np.median(items[name], axis=0), items[name]])
    return Curves(fit.model.curves, found, fit.responses.n_categories - 1, mean, sd)


def _without_prior(
    fit: Fit, coordinates: ItemValues, start: Vector, draws: Vector
) -> tuple[Vector, Vector]:
    """Each item's draws move to where its answers put it, and spread as widely as they allow.

    What the draws of all items have in common is the scale's uncertainty, and stays as it is.
    """
    n_takers = fit.responses.answered.sum(axis=0)
    free = free_values(fit.model.response, start)
    free &= (fit.responses.varies & (n_takers < _MANY_TAKERS))[:, None]
    free[fit.layout.known[0]] = False
    if not free.any():
        return start, draws
    points = coordinates.mean + coordinates.sd * _POINTS
    likelihood, centre = ItemLikelihood(coordinates, points, start, free), start
    takers = _takers(fit, coordinates, Grid(points), np.flatnonzero(free.any(axis=1)))
    for _ in range(_STEPS):
        centre, covariance = likelihood.step(centre, takers)
    moved, errors = draws + (centre - start), draws - draws.mean(axis=0)
    common = _common_errors(fit, errors[:, n_takers > 0])
    # The items' average error is among the common ones.
    covariance *= 1 - 1 / np.count_nonzero(n_takers)
    for k in np.flatnonzero(free.any(axis=1)):
        own = errors[:, k, free[k]]
        own = own - common @ (common.T @ own)
        found = own.T @ own / max(len(own) - common.shape[1], 1)
        moved[:, k, free[k]] += own @ _widening(found, covariance[k][np.ix_(free[k], free[k])])
    return centre, moved


def _common_errors(fit: Fit, errors: Vector) -> Vector:
    """An orthonormal basis (draw, column): of the items' averages, and the groups' moments."""
    columns = [errors[..., :2].mean(axis=1)]
    if fit.effects:
        effects = thinned(fit.effects, len(errors))
        columns += [effects["group_mean"], np.log(effects["residual_sd"])]
    stacked = np.hstack(columns)
    basis, sizes, _ = np.linalg.svd(stacked - stacked.mean(axis=0), full_matrices=False)
    return basis[:, sizes > 1e-6][:, : len(errors) // 2]


def _widening(found: Vector, wanted: Vector) -> Vector:
    """Rows of covariance `found`, plus their product with this, have the wider of the two."""
    root = np.linalg.cholesky(wanted)
    inverse = np.linalg.inv(root)
    shares, axes = np.linalg.eigh(inverse @ found @ inverse.T)
    return inverse.T @ (axes * (shares.clip(1e-4, 1) ** -0.5 - 1)) @ axes.T @ root.T


def _takers(fit: Fit, coordinates: ItemValues, grid: Grid, items: np.ndarray) -> list[Takers]:
    layout, responses = fit.layout, fit.responses
    draws, effects, size = scoring_sample(fit)
    size = min(size, _PRIOR_DRAWS if layout.design.blocks else size)
    average: Draws = thinned(draws, size)
    weights = responses.person_weights if layout.weights is None else layout.weights
    needed, found = np.asarray(responses.answered[:, items].any(axis=1)), []
    for stratum in strata(layout, draws, effects, size):
        rows = stratum.rows[needed[stratum.rows]]
        shift = (coordinates.of(stratum.items) - coordinates.of(average)).mean(axis=0)
        for part in (rows[x] for x in chunks(len(rows), len(grid.points))):
            prior = stratum.prior(part)
            if layout.design.persons:  # their own effects have these very answers in them
                wave, _ = Calibration(fit).stratum(layout.design.groups.index[part[0]])
                prior = wave.prior(wave.rows)
            log_prior = logsumexp(grid.log_mass(prior), axis=0)
            found.append(Takers(responses.scores[part], weights[part], log_prior, shift))
    return found
