"""The same persons over time: their paths, and the likelihood of all of a person's waves."""

import numpy as np
import pandas as pd

from irt_core.analysis.groups.means import moments
from irt_core.errors import InputError
from irt_core.models.latent.columns import Factor
from irt_core.models.latent.density import STANDARD, Abilities
from irt_core.models.latent.parameters import correlation_matrices, correlations
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit, thinned
from irt_core.posterior.intervals import median_and_hdi
from irt_core.posterior.nodes import Spread, standard_nodes
from irt_core.posterior.quadrature import answer_matrix, normalised
from irt_core.posterior.strata import strata

_SPACING, _REACH = 0.15, 6.0
_VALUES_TIMES_DRAWS, _FEWEST_DRAWS = 60_000_000, 100


def followed(fit: Fit) -> Factor:
    """Which person each row of the responses is."""
    if not (persons := fit.layout.design.persons):
        raise InputError("This fit does not follow persons over waves.")
    return persons


def paths(fit: Fit) -> pd.DataFrame:
    """person, wave, and the score there, by person and wave. A wave that was missed has no row."""
    waves, persons = fit.layout.design.groups, followed(fit)
    rows = fit.persons.assign(person=np.array(persons.levels, object)[persons.index])
    rows.insert(1, "wave", np.array(waves.levels, object)[waves.index])
    rows = rows.iloc[np.lexsort((waves.index, persons.index))]
    return rows[rows["answered"] > 0].reset_index(drop=True)


def wave_correlations(fit: Fit) -> pd.DataFrame:
    """wave, other, median, hdi_low, hdi_high."""
    followed(fit)
    levels = np.array(fit.layout.design.groups.levels, object)
    first, second = np.triu_indices(len(levels), 1)
    values = correlation_matrices(thinned(fit.draws, 4000), correlations(tuple(levels)))[
        :, first, second
    ]
    return pd.DataFrame({"wave": levels[first], "other": levels[second]}).join(
        median_and_hdi(values)
    )


def affordable_draws(fit: Fit) -> int:
    """How many `marginal_log_likelihood` can take in a few seconds."""
    n_waves = len(fit.layout.design.groups.levels)
    values = len(followed(fit).levels) * n_waves * _n_nodes(n_waves)
    return max(_VALUES_TIMES_DRAWS // values, _FEWEST_DRAWS)


def _n_nodes(n_waves: int) -> int:
    return 128 if n_waves <= 3 else 512


def marginal_log_likelihood(fit: Fit, n_draws: int) -> Vector:
    """(person, draw), with the abilities of all waves integrated out together.

    The integral is by importance sampling on Sobol points, which are the same for every draw and
    every fit.
    """
    layout, persons = fit.layout, followed(fit)
    waves, response = layout.design.groups, fit.model.response
    shape = len(persons.levels), len(waves.levels)
    _, mean, sd = moments(fit, n_draws)
    matrices = correlation_matrices(thinned(fit.draws, n_draws), correlations(waves.levels))
    # Draws are rounded to six figures, which can tip a nearly singular matrix over.
    factors = sd[..., None] * np.linalg.cholesky(matrices + 1e-5 * np.eye(shape[1]))
    grid = np.arange(np.min(mean - _REACH * sd), np.max(mean + _REACH * sd), _SPACING)

    parts, width = [], fit.responses.n_categories.max()
    for stratum in strata(layout, fit.draws, fit.effects, n_draws):
        used = fit.responses.answered[stratum.rows].any(axis=0)
        chosen = answer_matrix(fit.responses.scores[stratum.rows][:, used], width)
        own = {name: values[:, used] for name, values in stratum.items.items()}
        parts.append(((persons.index[stratum.rows], waves.index[stratum.rows]), chosen, own))
    nodes = standard_nodes(shape[0], _n_nodes(shape[1]), shape[1], np.random.default_rng(0))
    over_proposal = nodes.log_weight - STANDARD.log_density(nodes.points).sum(axis=2)

    values, curves = np.empty((shape[0], len(mean))), np.zeros((*shape, len(grid)))
    for draw, factor in enumerate(factors):
        for cells, chosen, own in parts:
            table = response.log_probabilities({name: x[draw] for name, x in own.items()}, grid)
            curves[cells] = chosen @ table.reshape(-1, len(grid))
        spread = _approximate(curves, grid, mean[draw], sd[draw], factor)
        z = spread.centre[:, None] + nodes.points @ spread.root.mT
        logs = _interpolated(curves, grid, mean[draw] + z @ factor.T) + STANDARD.log_density(z)
        logs = logs @ np.ones(shape[1]) + over_proposal
        top = logs.max(axis=1)
        total = np.log(np.exp(logs - top[:, None]).sum(axis=1)) + top
        values[:, draw] = total + np.linalg.slogdet(spread.root)[1]
    return values


def _approximate(curves: Vector, grid: Vector, mean: Vector, sd: Vector, factor: Vector) -> Spread:
    """Each person's posterior of uncorrelated abilities, were every wave's likelihood normal."""
    apart = grid - mean[:, None]
    mass = normalised(curves + Abilities(mean, sd).log_density(grid))
    centre = (mass * apart).sum(axis=2)
    variance = ((mass * apart**2).sum(axis=2) - centre**2).clip(_SPACING**2 / 12)
    precision = (1 / variance - sd**-2).clip(0)
    covariance = np.linalg.inv(np.eye(len(sd)) + factor.T @ (precision[..., None] * factor))
    score = (centre * (precision + sd**-2)) @ factor
    return Spread((covariance @ score[..., None])[..., 0], np.linalg.cholesky(covariance))


def _interpolated(curves: Vector, grid: Vector, at: Vector) -> Vector:
    """(person, wave, point) curves at (person, node, wave) abilities, by parabolas."""
    position = ((at - grid[0]) / _SPACING).clip(1, len(grid) - 2)
    nearest = np.rint(position)
    t, starts = position - nearest, np.arange(0, curves.size, len(grid)).reshape(len(curves), 1, -1)
    index = starts + nearest.astype(np.intp)
    below, middle, above = (curves.ravel()[index + step] for step in (-1, 0, 1))
    return middle + t / 2 * (above - below + t * (above + below - 2 * middle))
