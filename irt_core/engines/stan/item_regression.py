"""Item features in a fit: their coordinates, their draws, and predictions for untried items."""

import numpy as np
import pandas as pd

from irt_core.engines.stan.coordinates import Coordinates, scale_coordinate
from irt_core.engines.stan.run import Run
from irt_core.errors import InputError
from irt_core.models.item_prior.features import EASINESS, PooledValue, outcomes
from irt_core.models.item_prior.kinds import PooledItems
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.priors import Vector
from irt_core.models.stan_data import item_prior_data
from irt_core.posterior.fit import Draws, Fit, thinned


def feature_coordinates(
    layout: Layout, guess: Vector, precision: Vector, tau: Vector
) -> Coordinates:
    """For stan/parts/item_features.stan, from (item, 2) unpooled estimates and their precision."""
    design, model = layout.item_design, layout.model
    if not design:
        unused: dict[str, list] = {"feature_gram": [], "feature_score": [], "item_term_noise": []}
        return Coordinates.of([], data=unused | {"feature_noise": [0, 0]})
    matrix = np.column_stack([np.ones(len(guess)), design.matrix])
    weights = 1 / (tau**2 / 2 + 1 / precision)
    typical = np.maximum(np.median(weights, axis=0), 0.1)
    sizes = np.array([len(clusters) for clusters in design.terms.values()])
    term_noise = np.minimum(np.sqrt(sizes / len(guess) / typical[:, None]), 1)
    centred = guess - item_prior_data(model)["mu_mean"]
    data = {
        "feature_gram": np.einsum("ki,kv,kj->vij", matrix, weights / typical, matrix),
        "feature_score": (weights / typical * centred).T @ matrix,
        "feature_noise": np.maximum(1 / typical - tau**2 / 2, 0),
        "item_term_noise": term_noise,
    }
    coordinates = Coordinates.of([], data=data)
    for i, free in enumerate([not model.response.common_slope, True]):
        centre = [scale_coordinate(tau[i] / 2, noise) for noise in term_noise[i]]
        coordinates += Coordinates.of(centre, 0.7, free)
        coordinates += Coordinates.of(np.zeros(matrix.shape[1]), free=free)
    return coordinates


def feature_draws(layout: Layout, run: Run) -> Draws:
    """(chain, draw) arrays. Effects on easiness are given as effects on a typical item's d."""
    if not (design := layout.item_design):
        return {}
    coefficients, term_sd = _by_value(run, "item_coefficients"), _by_value(run, "item_term_sd")
    population, draws = run.values["population"], {}
    for outcome in outcomes(layout.model.response.common_slope):
        v, factor = outcome.position, _unit(layout.model, outcome, population[..., 0])
        own = coefficients[..., v, 1:]
        for i, (parameter, unit) in enumerate(design.columns(outcome).items()):
            draws[parameter.name] = own[..., i] / unit * factor
        for t, name in enumerate(design.terms):
            draws[outcome.sd.of(name).name] = term_sd[..., v, t] * factor
        if size := design.n_features:
            own, spread = own[..., :size], np.atleast_2d(np.cov(design.matrix.T[:size]))
            explained = np.vecdot(own @ spread, own)
            draws[outcome.explained.name] = explained / (explained + population[..., 2 + v] ** 2)
    return draws


def predict_items(fit: Fit, table: pd.DataFrame, n_draws: int = 4000, seed: int = 1) -> Draws:
    """a, b and d as (draw, row), for untried items with these features, given to the same persons.

    The draws include how far an item may lie from its predicted mean, and the chance of an outlier.
    """
    model, prior, rng = fit.model, fit.model.item_prior, np.random.default_rng(seed)
    if not (model.features and isinstance(prior, PooledItems)):
        raise InputError("This fit has no item features to predict from.")
    design = model.features.design_of_new(fit.responses.items, table)
    draws, scale = thinned(fit.draws, n_draws), model.item_scale
    size, kinds = len(draws["a"]), np.array(design.kinds)
    draws = dict.fromkeys(prior.idle, np.zeros(size)) | draws
    if model.response.common_slope:
        draws["mu_loading"] = scale.values(draws["a"][:, 0], np.zeros(size))[0]
    offsets = np.zeros((size, 2, len(table)))
    for outcome in outcomes(model.response.common_slope):
        own = [draws[x.name] * unit for x, unit in design.columns(outcome).items()]
        offset = design.matrix @ own
        for t, name in enumerate(design.terms, 1):
            is_new = ~design.matrix[:, kinds == t].any(axis=1, keepdims=True)
            offset += is_new * draws[outcome.sd.of(name).name] * rng.standard_normal(offset.shape)
        if model.pools_within_scales and fit.layout.item_design:  # a new item's scale is not known
            between = draws[outcome.sd.of([*fit.layout.item_design.terms][-1]).name]
            offset += between * rng.standard_normal(offset.shape)
        offsets[:, outcome.position] = (offset / _unit(model, outcome, draws["mu_loading"])).T
    a, d = scale.items(*prior.sample_values(draws, offsets, rng))
    if fit.effects:
        groups = fit.layout.design.groups.index
        means = thinned(fit.effects, n_draws)["group_mean"].reshape(size, -1, groups.max() + 1)
        d = d - a * (means @ (np.bincount(groups) / len(groups))).mean(axis=1, keepdims=True)
    return {"a": a, "b": -d / a, "d": d}


def _unit(model: Model, outcome: PooledValue, mu_loading: Vector) -> Vector:
    """What a step of 1 in the pooled value is, as it is reported."""
    ones = np.ones_like(mu_loading)
    return model.item_scale.items(mu_loading, ones)[1] if outcome is EASINESS else ones


def _by_value(run: Run, name: str) -> Vector:
    """(chain, draw, value, row). Stan writes a matrix by columns, and an empty one not at all."""
    return run.values.get(name, np.zeros((*run.shape, 0))).reshape(*run.shape, 2, -1)
