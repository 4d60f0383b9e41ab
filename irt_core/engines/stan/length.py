"""How many draws each chain takes. It depends on the data and the draws, never on the clock."""

import math

from irt_core.posterior.fit import Diagnostics
from irt_core.posterior.sampling import Sampling

# A draw is worth about half an independent one for an SD. With fewer than this many for each unit
# of the target, R-hat would often miss its limit by chance alone.
_DRAWS_PER_ESS = 2.2
# The largest R-hat of many is larger by chance, so beyond this many coordinates that grows with
# their logarithm, at this rate.
_MANY, _RATE = 150, 0.2
# A draw's work is about coordinates × (patterns + an overhead). This much takes a fraction of a
# second, and is not worth saving: in a small sample, the medians' Monte Carlo error counts most.
_NEARLY_FREE, _OVERHEAD = 44_000_000, 100
# In multiples of Sampling.draws: the most for precision alone, and for convergence.
_FOR_PRECISION, _FOR_CONVERGENCE = 2, 4
# An ESS is itself an estimate, and every restart has a cost.
_MARGIN, _LEAST_GROWTH = 1.15, 1.3
# Chains further apart than this will not come together by running longer.
_HOPELESS_R_HAT = 1.2


def first_draws(sampling: Sampling, n_coordinates: int, n_patterns: int) -> int:
    if not (sampling.target_ess and sampling.persist):
        return sampling.draws
    free = _NEARLY_FREE / (n_coordinates * (n_patterns + _OVERHEAD))
    for_many = 1 + _RATE * math.log(max(n_coordinates / _MANY, 1))
    needed = max(for_many * _DRAWS_PER_ESS * sampling.target_ess, free)
    return min(_rounded(needed / sampling.chains), sampling.draws)


def more_draws(sampling: Sampling, so_far: Diagnostics) -> int:
    """0 when the run is long enough, or more of it would not help."""
    draws, target = so_far.draws_per_chain, sampling.target_ess
    diverged = so_far.divergences > sampling.max_divergent_share * so_far.chains * draws
    if not sampling.persist or diverged or so_far.max_r_hat >= _HOPELESS_R_HAT:
        return 0
    if so_far.converged and so_far.min_ess_bulk >= (target or 0):
        return 0
    growth = 2.0
    if target and (so_far.converged or draws < sampling.draws):
        growth = min(max(_MARGIN * target / max(so_far.min_ess_bulk, 1), _LEAST_GROWTH), 4)
    most = sampling.draws * (_FOR_PRECISION if so_far.converged else _FOR_CONVERGENCE)
    return max(min(_rounded(growth * draws) if target else 2 * draws, most) - draws, 0)


def _rounded(draws: float) -> int:
    return 50 * math.ceil(draws / 50 - 1e-9)
