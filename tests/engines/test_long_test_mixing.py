"""A long test's scale, which few persons leave uncertain, does not hold up the sampler."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from irt_core.engines.fitting import fit
from irt_core.engines.stan.on_grid import GridPosterior
from irt_core.engines.stan.preconditioner import Preconditioner
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.model_file import find_model
from irt_core.posterior.sampling import Sampling
from irt_core.simulation import simulate
from tests.long_fits import adaptive


def test_the_origin_of_300_items_mixes():
    sampling = Sampling(chains=2, draws=300, persist=False, score_persons=False)
    found = fit(simulate(150, 300), sampling=sampling, cores=1)
    assert found.population.set_index("parameter").loc["mu_easiness", "ess_bulk"] > 150
    assert found.sample_stats["n_steps"].mean() < 20


def test_a_wide_direction_among_thousands_is_found_from_a_few_candidates():
    rng, size = np.random.default_rng(1), 2000
    candidates = np.linalg.qr(rng.normal(size=(size, 12)))[0]
    wide, z = candidates @ np.full(12, 12**-0.5), rng.normal(size=(90, size))
    draws, gradients = z + 9 * np.outer(z @ wide, wide), -z + 0.9 * np.outer(z @ wide, wide)
    start = Preconditioner.diagonal(np.zeros(size), np.ones(size))
    found = replace(start, subspace=sparse.csc_array(candidates), wide=True).refined(
        draws, gradients
    )
    direction = found.scale * found.directions[:, 0]
    assert abs(direction @ wide) > 0.999 * np.linalg.norm(direction)
    assert 10 < 1 + found.stretch[0] < 20  # its SD is 10, and it may be given more


@pytest.mark.parametrize("name", ["pooled", "1pl", "3pl", "oh2pl", "unpooled"])
def test_the_candidates_are_few_and_orthonormal(name):
    responses = simulate(40, 60)
    responses.scores[:, 0] = -1  # an item that nobody answered
    subspace = GridPosterior.of(Layout.of(responses, find_model(name))).preconditioner.subspace
    assert 2 <= subspace.shape[1] <= 22
    np.testing.assert_allclose(
        (subspace.T @ subspace).toarray(), np.eye(subspace.shape[1]), atol=1e-8
    )


def test_an_adaptive_test_has_more_of_them_and_a_short_test_none():
    complete, sparse_data, short = (
        GridPosterior.of(Layout.of(responses, Model())).preconditioner.subspace
        for responses in (simulate(200, 100), adaptive(200, 100), simulate(200, 40))
    )
    assert complete.shape[1] < sparse_data.shape[1] < 80 and short is None
