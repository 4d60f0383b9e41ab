"""An item prior as Stan data (stan/data/item_prior.stan), so that editing it never recompiles."""

from typing import Any

from irt_core.models.item_priors import ItemPrior, LKJItems, SeparateItems
from irt_core.models.priors import SCALE_PRIORS

_UNUSED = {"tau_family": [0, 0], "tau_numbers": [[0, 0]] * 2, "lkj_shape": 0, "wishart": [0] * 3}


def item_prior_data(prior: ItemPrior) -> dict[str, Any]:
    if isinstance(prior, SeparateItems):
        means, sds = [prior.a.meanlog, prior.b.mean], [prior.a.sdlog, prior.b.sd]
        return _UNUSED | {"pooling": 0, "mu_mean": means, "mu_sd": sds}
    data = _UNUSED | {
        "mu_mean": [prior.mu_a.mean, prior.mu_b.mean],
        "mu_sd": [prior.mu_a.sd, prior.mu_b.sd],
    }
    if isinstance(prior, LKJItems):
        taus = (prior.tau_a, prior.tau_b)
        return data | {
            "pooling": 1,
            "tau_family": [SCALE_PRIORS.index(type(tau)) + 1 for tau in taus],
            "tau_numbers": [[*tau.numbers.values(), 0][:2] for tau in taus],
            "lkj_shape": prior.rho.shape,
        }
    return data | {"pooling": 2, "wishart": [prior.df, prior.scale_a, prior.scale_b]}
