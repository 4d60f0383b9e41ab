"""A model and its responses as Stan data. Priors are data, so editing one never recompiles."""

from typing import Any

import numpy as np

from irt_core.data.responses import Responses
from irt_core.models.item_priors import POPULATION, ConjugateItems, SeparateItems, WishartItems
from irt_core.models.model import Model
from irt_core.models.priors import SCALE_PRIORS, Beta, LogNormal, Normal, Prior

# A family's position here, from 1, is its code in stan/data/extras.stan.
_EXTRA_FAMILIES = (Normal, LogNormal, Beta)


def item_prior_data(model: Model) -> dict[str, Any]:
    """stan/data/item_prior.stan, as far as it is the prior."""
    prior, common_slope = model.item_prior, model.response.common_slope
    learnt = set(model.item_population()) | ({"mu_a"} if common_slope else set())
    data: dict[str, Any] = {
        "learnt": [int(name in learnt) for name in POPULATION],
        "tau_family": [0, 0],
        "tau_numbers": [[0, 0]] * 2,
        "lkj_shape": 0,
        "wishart": [0] * 3,
        "conjugate": [0] * 4,
        "link_variance": model.response.link_variance,
    }
    if isinstance(prior, ConjugateItems):
        data["conjugate"] = [*prior.a.numbers.values(), *prior.d.numbers.values()]
        prior = prior.nearest_separate()
    if isinstance(prior, SeparateItems):
        return data | {
            "mu_mean": [prior.a.meanlog, prior.b.mean],
            "mu_sd": [prior.a.sdlog, prior.b.sd],
            "tau_fixed": [0 if common_slope else prior.a.sdlog, prior.b.sd],
        }
    marginals = prior.marginals()
    taus: list[Any] = [marginals["tau_a"], marginals["tau_b"]]
    if isinstance(prior, WishartItems) and not common_slope:
        data["wishart"] = [prior.df, prior.scale_a, prior.scale_b]
    return data | {
        "mu_mean": [prior.mu_a.mean, prior.mu_b.mean],
        "mu_sd": [prior.mu_a.sd, prior.mu_b.sd],
        "tau_fixed": [0, 0],
        "tau_family": [SCALE_PRIORS.index(type(tau)) + 1 for tau in taus],
        "tau_numbers": [_two_numbers(tau) for tau in taus],
        "lkj_shape": marginals["rho"].numbers["shape"],
    }


def response_data(model: Model, responses: Responses) -> dict[str, Any]:
    """Which response function to use, and the prior part of stan/data/extras.stan."""
    response, prior = model.response, model.response.extra_prior
    return {
        "n_items": responses.n_items,
        "n_categories": responses.n_categories,
        "response": 0 if response.has_sufficient_statistic else response.stan_code,
        "n_constants": len(response.stan_constants),
        "constants": response.stan_constants,
        "n_right": np.count_nonzero(responses.scores == 1, axis=0),
        "n_extras": response.n_extras(responses.n_categories),
        "extra_family": _EXTRA_FAMILIES.index(type(prior)) + 1 if prior else 0,
        "extra_numbers": _two_numbers(prior) if prior else [0, 0],
    }


def _two_numbers(prior: Prior) -> list[float]:
    return [*prior.numbers.values(), 0][:2]
