"""The tuned engine against plainly written programs that sample abilities."""

import numpy as np
import pytest
from arviz_stats.base import array_stats

from benchmarks.plain import PROGRAMS, fit_preset
from irt_core.fitting.sampler import fit
from irt_core.simulation import simulate


def standardised_gaps(ours, theirs):
    """Differences in the mean and three quantiles, in Monte Carlo standard errors."""
    ours, theirs = (np.moveaxis(np.atleast_3d(x), 2, 0) for x in (ours, theirs))
    cuts = np.quantile(theirs, [0.1, 0.5, 0.9], axis=(1, 2))[..., None, None]
    gaps = []
    for transform in [np.arcsinh, *(lambda x, cut=cut: (x < cut) * 1.0 for cut in cuts)]:
        one, other = transform(ours), transform(theirs)
        error = np.hypot(array_stats.mcse(one), array_stats.mcse(other))
        gaps.append((one.mean(axis=(1, 2)) - other.mean(axis=(1, 2))) / error)
    return np.ravel(gaps)


@pytest.mark.parametrize("preset", PROGRAMS)
def test_posterior_matches_plain_stan(preset):
    responses = simulate(60, 9, tau_a=0.4, rho=0.3, missing=0.1, seed=5)
    ours = fit(responses, preset)
    theirs, others = fit_preset(responses, preset, iter_sampling=1500, adapt_delta=0.9, seed=1)

    assert ours.diagnostics.converged
    assert ours.draws.keys() == theirs.keys()
    gaps = np.concatenate([standardised_gaps(ours.draws[name], theirs[name]) for name in theirs])
    assert np.abs(gaps).max() < 4.2
    assert np.sqrt(np.mean(gaps**2)) < 1.4

    abilities = others["theta"].reshape(-1, responses.n_persons)
    assert ours.persons["mean"].to_numpy() == pytest.approx(abilities.mean(axis=0), abs=0.06)
    assert ours.persons["sd"].to_numpy() == pytest.approx(abilities.std(axis=0), rel=0.07)
