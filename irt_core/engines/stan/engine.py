"""Fitting with Stan: run a pilot, sample, judge, and persist."""

import time
from dataclasses import dataclass, replace

import numpy as np

from irt_core.engines.engine import Request, program_for
from irt_core.engines.sampled import judge_draws
from irt_core.engines.stan.chains import Chains, to_json
from irt_core.engines.stan.in_dimensions import DimensionPosterior
from irt_core.engines.stan.length import first_draws, more_draws
from irt_core.engines.stan.on_grid import GridPosterior
from irt_core.engines.stan.on_passages import PassagePosterior
from irt_core.engines.stan.posterior import Posterior
from irt_core.engines.stan.run import Run
from irt_core.engines.stan.sandwich import with_design_effect
from irt_core.engines.stan.scale_directions import is_long_test
from irt_core.models.layout import Layout
from irt_core.posterior.fit import Estimate
from irt_core.posterior.sampling import Sampling
from irt_core.toolchain.build import executable


@dataclass(frozen=True)
class _Effort:
    acceptance: float
    warmup: int  # adapts the step size only
    pilot_draws: int
    likely_step: float | None = None


# Tried in turn until the fit converges. A short warm-up ends on a cautious step, so the first
# target gives about Stan's usual acceptance rate of 0.8.
_EFFORTS = (_Effort(0.72, 40, 90), _Effort(0.95, 150, 400), _Effort(0.995, 300, 800))
# The outliers' part of a loading's posterior costs acceptance that a smaller step does not win
# back, and that step would double the length of many trajectories.
_FIRST_WITH_OUTLIERS = replace(_EFFORTS[0], acceptance=0.66)
# With hundreds of items a cautious step needs 31 to a trajectory, where a bolder one needs 15.
_FIRST_WITH_MANY_ITEMS, _MANY_ITEMS = replace(_EFFORTS[0], acceptance=0.58), 200
# For a short test with no further structure the step is always about the same.
_FIRST_WHEN_SIMPLE = _Effort(0.76, 30, 90, likely_step=0.5)
_SETTLING_DRAWS = 60


def estimate(request: Request) -> Estimate:
    layout, sampling, progress = request.layout, request.sampling, request.progress
    rng, started = np.random.default_rng(request.seed), time.perf_counter()
    program = executable(request.program or program_for(layout.model), progress)
    chains = Chains(program, rng, request.cores, progress)
    compiling = time.perf_counter() - started
    progress("Finding a starting point", None)

    def short_run(posterior: Posterior) -> Run:
        data = to_json(posterior.stan_data())
        return chains.pilot(data, "Placing the items", _SETTLING_DRAWS, _EFFORTS[0].acceptance)

    on_grid = PassagePosterior if layout.passages else GridPosterior
    start = (DimensionPosterior if layout.model.dimensions else on_grid).of(layout)
    sampled, posterior = _persist(start.settled(short_run), chains, sampling)
    if sampling.persist and (again := posterior.finer(sampled.diagnostics)):
        finer, remedy = again
        sampled, _ = _persist(finer, chains, sampling)
        sampled = sampled.noting(remedies=(remedy, *sampled.diagnostics.remedies))
    return replace(sampled, versions={"cmdstan": chains.stan_version}, setup_seconds=compiling)


def _first_effort(layout: Layout) -> _Effort:
    model = layout.model
    if layout.responses.n_items > _MANY_ITEMS:
        return _FIRST_WITH_MANY_ITEMS
    if not model.item_prior.signed:
        return _EFFORTS[0]
    more = model.abilities or model.dimensions or model.testlets or model.features
    simple = model.is_plain and not (more or is_long_test(layout))
    return _FIRST_WHEN_SIMPLE if simple else _FIRST_WITH_OUTLIERS


def _persist(
    posterior: Posterior, chains: Chains, sampling: Sampling
) -> tuple[Estimate, Posterior]:
    def judged(run: Run) -> Estimate:
        chains.progress("Checking convergence", None)
        draws, responses = posterior.draws(run), posterior.layout.responses
        return judge_draws(draws, run.sample_stats, responses, sampling)

    remedies: list[str] = []
    for effort in (_first_effort(posterior.layout), *_EFFORTS[1:]):
        chains = replace(chains, likely_step=effort.likely_step)
        again = " again, with smaller steps" if remedies else ""
        # Groups, clusters and shapes add correlations, which a second, longer pilot learns.
        model = posterior.layout.model
        for length in (1,) if model.is_plain and not model.abilities else (1, 3):
            data, draws = to_json(posterior.stan_data(sampling.grid_density)), effort.pilot_draws
            pilot = chains.pilot(data, f"Tuning{again}", length * draws, effort.acceptance)
            posterior = posterior.tuned(pilot)
        data = to_json(posterior.stan_data(sampling.grid_density))
        sizes = len(posterior.preconditioner.centre), len(posterior.layout.patterns.count)
        opening = replace(sampling, draws=first_draws(sampling, *sizes))
        run = chains.start(
            data, f"Sampling{again}", opening, effort.warmup, effort.acceptance, pilot
        )
        attempt = judged(run)
        while more := more_draws(sampling, attempt.diagnostics):
            run = run.then(chains.resume(data, "Sampling on", run, more))
            attempt = judged(run)
        if run.shape[1] > sampling.draws:
            remedies.append(f"Sampled on, to {run.shape[1]:,} draws per chain.")
        if attempt.missing:  # another run would only fail at the same step
            break
        if attempt.diagnostics.converged or not sampling.persist or effort is _EFFORTS[-1]:
            break
        divergences = attempt.diagnostics.divergences
        cause = f"had {divergences:,} divergent draws" if divergences else "did not converge"
        remedies.append(f"Started again with smaller steps, after a run that {cause}.")
    checked = posterior.checked(attempt, run).noting(remedies=tuple(remedies))
    checked = replace(checked, effects=posterior.effects(run))
    return with_design_effect(checked, posterior, run), posterior
