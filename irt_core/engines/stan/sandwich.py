"""Moves a pseudo-posterior's draws so that their spread allows for the survey weights.

It asks a model for nothing but each person's log likelihood, so it serves every model.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt_core.engines.stan.posterior import Posterior
from irt_core.engines.stan.run import Run
from irt_core.errors import lacking
from irt_core.models.priors import Vector
from irt_core.posterior.design_effect import widening
from irt_core.posterior.fit import Estimate, Fit
from irt_core.posterior.predictive import integrator
from irt_core.posterior.summaries import summarise

_SPARE_DRAWS = 50
_CHEAP_CELLS, _CELLS_AT_ONCE, _MOST_CELLS = 400_000, 4_000_000, 20_000_000  # persons × draws
# Any other output of Stan's keeps whichever of the bounds -1, 0 and 1 its draws respect.
_UNBOUNDED = ("d", "group_mean", "coefficients", "item_coefficients", "dif", "specific")
_EDGES = {"shape": 0.99, "a": np.nan}  # in place of 1. SDs have none either
_CONVERGENCE = ["r_hat", "ess_bulk", "ess_tail"]


def with_design_effect(estimate: Estimate, posterior: Posterior, run: Run) -> Estimate:
    """Convergence stays that of the chains as they were sampled."""
    if (weights := posterior.layout.weights) is None or np.isin(weights, (0, 1)).all():
        return estimate
    try:
        run = _moved(run, posterior, *_coordinates_and_change(estimate, posterior, run, weights))
        draws = posterior.draws(run)
        items, population = summarise(draws, posterior.layout.responses.items, tail_ess=False)
    except (MemoryError, np.linalg.LinAlgError) as error:
        note = lacking("the design effect of each estimate, and has only the average one", error)
        return replace(estimate, missing=(*estimate.missing, note))
    items[_CONVERGENCE] = estimate.items[_CONVERGENCE]
    population[_CONVERGENCE] = estimate.population[_CONVERGENCE]
    effects = posterior.effects(run)
    return replace(estimate, draws=draws, items=items, population=population, effects=effects)


def _coordinates_and_change(
    estimate: Estimate, posterior: Posterior, run: Run, weights: Vector
) -> tuple[Vector, Vector]:
    """Both (draw, coordinate): the sampler's draws with unit covariance, and how each must move."""
    z = run.values["z"].reshape(np.prod(run.shape), -1)
    vectors, sizes, _ = np.linalg.svd(z - z.mean(axis=0), full_matrices=False)
    unit = vectors[:, sizes > 1e-8 * sizes[0]] * np.sqrt(len(z))
    # A person's log likelihood is all but linear over the posterior. So a regression on a few
    # draws gives its gradient, without the Monte Carlo error of a covariance. Small samples are
    # the least linear, and can afford more.
    size = max(2 * unit.shape[1] + _SPARE_DRAWS, _CHEAP_CELLS // len(weights))
    used = np.linspace(0, len(z) - 1, min(size, len(z))).astype(int)
    rows, share = _persons(weights, _MOST_CELLS // len(used))
    values = _log_likelihoods(estimate, posterior, used, rows)
    scores = values @ np.linalg.pinv(unit[used] - unit[used].mean(axis=0)).T
    information, variance = (scores.T * (weights[rows] ** n / share) @ scores for n in (1, 2))
    return unit, unit @ widening(information, variance) - unit


def _persons(weights: Vector, most: int) -> tuple[np.ndarray, np.ndarray]:
    """All who count, or a systematic sample that favours the heavy; with each one's chance."""
    size = weights + weights**2
    chance = (size > 0) * 1.0 if len(size) <= most else np.minimum(most * size / size.sum(), 1)
    rows = np.flatnonzero(np.diff(np.floor(np.r_[0, chance.cumsum()] + 0.5)))
    return rows, chance[rows]


def _log_likelihoods(
    estimate: Estimate, posterior: Posterior, used: np.ndarray, rows: np.ndarray
) -> Vector:
    """(person, draw), each person's less their mean."""
    responses, model, none = posterior.layout.responses, posterior.layout.model, pd.DataFrame()
    parts = []
    for some in np.array_split(used, 1 + len(used) * responses.n_persons // _CELLS_AT_ONCE):
        draws, effects = (
            {name: x.reshape(-1, *x.shape[2:])[None, some] for name, x in part.items()}
            for part in (estimate.draws, estimate.effects)
        )
        fit = Fit(responses, model, 0, draws, {}, none, none, none, estimate.diagnostics, {}, 0.0)
        parts.append(integrator(replace(fit, effects=effects)).log_likelihood(len(some))[rows])
    values = np.hstack(parts)
    return values - values.mean(axis=1, keepdims=True)


def _moved(run: Run, posterior: Posterior, unit: Vector, change: Vector) -> Run:
    """Each of Stan's outputs follows the coordinates by its regression on them."""
    signed = ("a",) if posterior.layout.model.item_prior.signed else ()
    values = dict(run.values)
    for name, draws in run.values.items():
        if name.endswith("__") or name == "z":
            continue
        before = draws.reshape(len(unit), -1)
        after = before + change @ (unit.T @ (before - before[0]) / len(unit))
        if name not in _UNBOUNDED + signed:
            edge = np.nan if name.endswith("_sd") else _EDGES.get(name, 1)
            after = _within_bounds(after, before, edge)
        values[name] = after.reshape(draws.shape)
    return replace(run, values=values)


def _within_bounds(after: Vector, before: Vector, edge: float) -> Vector:
    """Beyond the last of the original draws, a move toward a bound is on the log scale."""
    low, high = before.min(axis=0), before.max(axis=0)
    floor = np.select([low >= 0, low >= -edge], [0, -edge], np.nan)
    ceiling = np.where(high <= edge, edge, np.nan)
    for last, bound, outward in ((low, floor, -1), (high, ceiling, 1)):
        beyond, room = outward * (after - last), np.maximum(outward * (bound - last), 1e-300)
        eased = bound - outward * room * np.exp(-np.clip(beyond, 0, 10 * room) / room)
        after = np.where((beyond > 0) & ~np.isnan(bound), eased, after)
    return after
