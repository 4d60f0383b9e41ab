"""A model and its responses as Stan data. Priors are data, so editing one never recompiles."""

from typing import Any

import numpy as np
from scipy import sparse

from irt_core.models.item_prior.features import PRIOR_SCALES
from irt_core.models.item_prior.kinds import (
    DEAD_SD,
    OUTLIER_SD,
    REVERSED_SHARE,
    ConjugateItems,
    FixedItems,
    SeparateItems,
    WishartItems,
)
from irt_core.models.latent import Multilevel, Waves
from irt_core.models.latent.populations import COVARIANCES
from irt_core.models.layout import Layout, on_item_scale
from irt_core.models.model import Model
from irt_core.models.passage_patterns import pack_passages
from irt_core.models.patterns import Indices, pack
from irt_core.models.priors import SCALE_PRIORS, Beta, LogNormal, Normal, Prior
from irt_core.models.response import Dichotomous, Graded, PartialCredit
from irt_core.models.response.base import Response

# A family's position here, from 1, is its code in stan/data/extras.stan.
_EXTRA_FAMILIES = (Normal, LogNormal, Beta)


def stan_data(layout: Layout) -> dict[str, Any]:
    """All that defines the posterior. The engine adds a grid and the sampler's coordinates."""
    patterns, design = layout.patterns, layout.design
    group = design.groups.index[patterns.first]
    packed, order = pack_passages(layout) if layout.passages else _pack_items(layout)
    moved = order if design.blocks else order[:0]
    return (
        packed
        | {"pattern_group": group[moved] + 1}
        | csr_data("design", design.matrix[patterns.first[moved]])
        | item_data(layout)
        | _population_data(layout)
    )


def _pack_items(layout: Layout) -> tuple[dict[str, Any], Indices]:
    model, patterns, design = layout.model, layout.patterns, layout.design
    return pack(
        patterns,
        design.groups.index[patterns.first],
        len(design.groups.levels),
        layout.versions[patterns.first],
        layout.cells,
        layout.responses.n_categories,
        model.response.has_sufficient_statistic
        or model.response.stan_code == PartialCredit.stan_code,
    )


def item_data(layout: Layout) -> dict[str, Any]:
    """All that stan/parts/items.stan needs of the model."""
    prior = item_prior_data(layout.model)
    return (
        _response_data(layout)
        | _extra_data(layout)
        | prior
        | _feature_data(layout)
        | _bank_data(layout)
    )


def csr_data(name: str, matrix: sparse.csr_array) -> dict[str, Any]:
    columns, starts = matrix.indices + 1, matrix.indptr + 1
    return {name: matrix.data, f"{name}_columns": columns, f"{name}_starts": starts}


def item_prior_data(model: Model) -> dict[str, Any]:
    """stan/data/item_prior.stan, as far as it is the prior."""
    data = _stated_item_prior(model)
    if model.bank and model.response.common_slope:
        first = on_item_scale(model, model.bank.values(model.response)[0])[0, 0]
        data["learnt"][0], data["mu_mean"][0] = 0, first
    if model.features or model.pools_within_scales:
        # The regression on the features has the means as its constants.
        data["learnt"][:2] = data["learnt"][0] * model.response.common_slope, 0
    return data


def _stated_item_prior(model: Model) -> dict[str, Any]:
    prior, common_slope = model.item_prior, model.response.common_slope
    names, outliers = prior.population[:5], prior.marginals().get("outlier_share", Beta())
    learnt = set(model.item_population()) | ({names[0]} if common_slope else set())
    data: dict[str, Any] = {
        "signed_slopes": int(prior.signed),
        "learnt": [int(name in learnt) for name in names],
        "tau_family": [0, 0],
        "tau_numbers": [[0, 0]] * 2,
        "lkj_shape": 0,
        "wishart": [0] * 3,
        "slope_prior": _two_numbers(prior.a) if isinstance(prior, ConjugateItems) else [0, 0],
        "intercept_prior": [0, 0],
        "share_priors": [_two_numbers(outliers), REVERSED_SHARE],
        "outlier_sd": [DEAD_SD, OUTLIER_SD],
        "link_variance": model.response.link_variance,
    }
    if isinstance(prior, ConjugateItems | FixedItems):
        data["intercept_prior"] = _two_numbers(prior.d)
        prior = prior.nearest_separate()
    if isinstance(prior, SeparateItems):
        return data | {
            "mu_mean": [prior.a.meanlog, prior.b.mean],
            "mu_sd": [prior.a.sdlog, prior.b.sd],
            "tau_fixed": [0 if common_slope else prior.a.sdlog, prior.b.sd],
        }
    marginals: list[Any] = [prior.marginals()[name] for name in names]
    means, taus, rho = marginals[:2], marginals[2:4], marginals[4]
    if isinstance(prior, WishartItems) and not common_slope:
        data["wishart"] = [prior.df, prior.scale_a, prior.scale_b]
    return data | {
        "mu_mean": [mu.mean for mu in means],
        "mu_sd": [mu.sd for mu in means],
        "tau_fixed": [0, 0],
        "tau_family": [SCALE_PRIORS.index(type(tau)) + 1 for tau in taus],
        "tau_numbers": [_two_numbers(tau) for tau in taus],
        "lkj_shape": rho.shape,
    }


def _feature_data(layout: Layout) -> dict[str, Any]:
    """stan/data/item_features.stan, as far as it is the model."""
    design, constant = layout.item_design, np.ones(layout.responses.n_items)
    kinds = [1, *(kind + 2 for kind in design.kinds)] if design else []
    return {
        "n_columns": len(kinds),
        "n_item_terms": len(design.terms) if design else 0,
        "item_design": np.column_stack([constant, design.matrix]) if design else [],
        "column_kind": kinds,
        "feature_scale": PRIOR_SCALES,
    }


def _response_data(layout: Layout) -> dict[str, Any]:
    """The items, their cells, and the response function."""
    responses, response = layout.responses, layout.model.response
    exists = layout.cells >= 0
    categories = np.arange(responses.n_categories.max())
    chosen = np.array(
        [
            [layout.total((responses.scores == s) & met[:, None]) for s in categories]
            for met in (layout.versions == v for v in range(len(exists)))
        ]
    ).mT
    spreads = layout.model.dif.spreads() if layout.model.dif else (LogNormal(), LogNormal())
    return {
        "n_items": responses.n_items,
        "n_categories": responses.n_categories,
        "response": response.stan_code,
        "has_kernel": int(_has_kernel(response)),
        "n_constants": len(response.stan_constants),
        "constants": response.stan_constants,
        "common_slope": int(response.common_slope),
        "n_cells": exists.sum(),
        "cell_item": np.nonzero(exists)[1] + 1,
        "n_chosen": chosen[exists[..., None] & (categories < responses.n_categories[:, None])],
        "spread_prior": [_two_numbers(spread) for spread in spreads],
    }


def _has_kernel(response: Response) -> bool:
    """Whether stan/kernels/item_curves.hpp has it. Any other takes its Stan function."""
    if response.stan_code == Dichotomous.stan_code:
        return isinstance(response, Dichotomous) and response.link == "logit"
    return response.stan_code in (PartialCredit.stan_code, Graded.stan_code)


def _extra_data(layout: Layout) -> dict[str, Any]:
    """stan/data/extras.stan, as far as it is the model."""
    response, n_categories = layout.model.response, layout.responses.n_categories
    index = response.extra_index(n_categories)
    # Slots beyond an item's own go to one more position, which is dropped.
    family, numbers = (
        np.zeros(index.max(initial=-1) + 2, int),
        np.zeros((index.max(initial=-1) + 2, 2)),
    )
    for extra, slots in response.kind_slots():
        family[index[:, slots]] = _EXTRA_FAMILIES.index(type(extra.prior)) + 1
        numbers[index[:, slots]] = _two_numbers(extra.prior)
    known = np.isin(np.arange(len(family) - 1), index[layout.known_extras[0]])
    return {
        "all_extras": len(known),
        "n_extras": response.n_extras(n_categories),
        "first_extra": index[:, :1].clip(0).sum(axis=1) + 1,
        "extra_family": family[:-1],
        "extra_numbers": numbers[:-1].T,
        "extra_is_known": known.astype(int),
    }


def _population_data(layout: Layout) -> dict[str, Any]:
    """stan/data/population.stan, as far as it is the model."""
    population, design = layout.model.population, layout.design
    shares, by_design = layout.takers
    among_takers = bool(shares.any()) and not layout.model.is_plain
    data = csr_data("takers_design", by_design) | {
        "among_takers": int(among_takers),
        "forms_differ": int(layout.forms_differ),
        "takers": shares if among_takers else [],
        "n_groups": len(design.groups.levels),
        "waves": 0,
        "mean_prior": _two_numbers(population.mean),
        "log_sd_prior": _two_numbers(population.sd),
        "correlation_shape": 1,
        "n_predictors": len(design.predictors),
        "coefficient_prior": [0, 1],
        "n_terms": len(design.terms),
        "n_clusters": [len(term.clusters.levels) for term in design.terms],
        "n_varying": [len(term.varying) for term in design.terms],
        "cluster_family": 0,
        "cluster_numbers": [0, 0],
        "n_followed": len(design.persons.levels) if design.persons else 0,
        "n_coefficients": design.n_coefficients,
    }
    if isinstance(population, Multilevel):
        data["coefficient_prior"] = _two_numbers(population.coefficient)
        data["cluster_family"] = SCALE_PRIORS.index(type(population.tau)) + 1
        data["cluster_numbers"] = _two_numbers(population.tau)
    if isinstance(population, Waves):
        data["waves"] = COVARIANCES.index(population.covariance) + 1
    if isinstance(population, Multilevel | Waves):
        data["correlation_shape"] = population.correlation.shape
    return data


def _bank_data(layout: Layout) -> dict[str, Any]:
    """stan/data/bank.stan."""
    model, (known, values, se) = layout.model, layout.known
    whole = layout.bank_values
    mean = whole.sum(axis=0) / max(len(whole), 1)
    return {
        "n_known": len(known),
        "known": known + 1,
        "known_value": values[:, :2].T,
        "known_se": se[:, :2].T * [[not model.response.common_slope], [1]],
        "bank_size": len(whole),
        "bank_mean": mean,
        "bank_scatter": (whole - mean).T @ (whole - mean),
    }


def _two_numbers(prior: Prior) -> list[float]:
    return [*prior.numbers.values(), 0][:2]
