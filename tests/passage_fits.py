"""Testlet models worked out in the plainest way, and fits of them that are written down."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from irt_core.posterior.predictive import integrator
from irt_core.posterior.summaries import summarise
from tests.known_fits import known_fit

POINTS = np.linspace(-9, 9, 121)


def likelihoods(model, responses, items, abilities=POINTS):
    """(person, ability), from one value of each item parameter."""
    passages, weights = model.testlets.passages(responses.items), stats.norm.pdf(POINTS)
    found = np.ones((responses.n_persons, len(abilities)))
    for own in (*passages.members, *passages.lone[:, None]):
        joint = np.ones((*found.shape, len(POINTS)))
        for k in own:
            item = {name: values[[k]] for name, values in items.items()}
            at = abilities[:, None] + np.nan_to_num(item["specific"]) / item["a"] * POINTS
            chances = model.response.probabilities(item, at.ravel())[0].reshape(-1, *at.shape)
            joint *= np.where(
                responses.answered[:, k, None, None], chances[responses.scores[:, k]], 1
            )
        found *= joint @ weights / weights.sum()
    return found


def true_fit(responses, model):
    """Every draw is the truth of these simulated responses. The model must not pool."""
    truth, shape = responses.truth, (2, 100)
    draws = {name: np.broadcast_to(x, (*shape, len(x))) for name, x in truth.items.items()}
    draws |= {name: np.full(shape, x) for name, x in truth.population.items()}
    if not model.testlets:
        draws = {name: x for name, x in draws.items() if name != "specific" and x.ndim == 3}
    items, population = summarise(draws, responses.items)
    fit = replace(
        known_fit(responses, "unpooled"), model=model, draws=draws, persons=pd.DataFrame()
    )
    stats_ = {"diverging": np.zeros(shape, bool)}
    fit = replace(fit, items=items, population=population, sample_stats=stats_)
    return replace(fit, persons=integrator(fit).own_scores())
