"""Answers to known items, by persons of a known mean and SD."""

from dataclasses import replace

import numpy as np

from irt_core.data.responses import Responses
from irt_core.models.bank import Bank, Known
from irt_core.models.response import RESPONSES
from irt_core.models.response.base import draw_scores
from irt_core.posterior.sampling import Sampling

SHORT = Sampling(chains=2, draws=300, min_ess=50, max_r_hat=1.1, max_divergent_share=0.05)


def true_items(response="2pl", n_items=20, seed=0):
    """Of moderate slope and difficulty. Rated ones have four categories."""
    rng, model = np.random.default_rng(seed), RESPONSES[response]
    a = rng.uniform(1, 1.6, 1 if model.common_slope else n_items) * np.ones(n_items)
    width = model.n_extras(np.array([4 if model.rated else 2]))[0]
    extras = np.full((n_items, width), 1.0 if model.rated else 0.2)
    return model.parameters(a * model.link_scale, rng.uniform(-1, 1.2, n_items), extras)


def changed(items, which, shift=0.0, factor=1.0):
    found = {name: values.copy() for name, values in items.items()}
    found["a"][which] *= factor
    for name in found:
        if name.startswith("b"):
            found[name][which] += shift
    return found


def answers(items, n_persons, mean=0.0, sd=1.0, response="2pl", seed=0, which=slice(None)):
    """The items are q0, q1 and so on."""
    rng, model = np.random.default_rng(seed), RESPONSES[response]
    chances = model.probabilities(items, rng.normal(mean, sd, n_persons))
    scores = draw_scores(chances, rng.random((len(chances), n_persons))).T[:, which]
    names = tuple(np.array([f"q{k}" for k in range(len(chances))])[which].tolist())
    labels = (tuple("abcd"),) * len(names) if model.rated else ()
    return Responses(scores, names, tuple(map(str, range(n_persons))), categories=labels)


def bank_of(items, n_items, **settings):
    names = [name for name in items if name != "b" or "b1" not in items]
    known = (Known(f"q{k}", x, float(items[x][k])) for k in range(n_items) for x in names)
    return Bank(tuple(known), **settings)


def renamed(fit, change):
    """The same fit, with other names for its items."""
    responses = replace(fit.responses, items=tuple(map(change, fit.responses.items)))
    return replace(
        fit, responses=responses, items=fit.items.assign(item=fit.items["item"].map(change))
    )
