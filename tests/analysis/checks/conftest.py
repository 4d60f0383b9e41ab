from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from irt_core.analysis.checks.replicates import with_draws
from irt_core.models.model import Model
from irt_core.models.response import RESPONSES
from irt_core.simulation import simulate
from tests.known_fits import known_fit


@pytest.fixture(scope="session")
def exact():
    """A fit whose every draw is the truth; with booklets, no person answers every item."""

    @cache
    def exact(n_persons, n_items, response="2pl", booklets=False):
        responses = simulate(n_persons, n_items, response=response, seed=4)
        if booklets:
            scores = responses.scores.copy()
            scores[np.arange(n_persons)[:, None] % 3 == np.arange(n_items) % 3] = -1
            scores[0] = -1
            responses = replace(responses, scores=scores)
        fit = replace(known_fit(responses), model=Model(response=RESPONSES[response]))
        truth = responses.truth.items
        return with_draws(fit, {name: np.tile(x, (200, 1)) for name, x in truth.items()})

    return exact
