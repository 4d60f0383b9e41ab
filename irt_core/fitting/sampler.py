"""From responses and a model to a fit: run a pilot, sample, judge, and persist."""

import os
import platform
import time
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.fitting.abilities import score_persons
from irt_core.fitting.chains import Chains, Run, to_json
from irt_core.fitting.posterior import PROGRAM, Posterior
from irt_core.fitting.result import Diagnostics, Fit
from irt_core.fitting.settings import DEFAULT, Sampling
from irt_core.fitting.summaries import summarise
from irt_core.fitting.verdict import judge
from irt_core.models.model import Model
from irt_core.models.model_file import find_model
from irt_core.progress import Progress, silent
from irt_core.toolchain.build import executable
from irt_core.version import __version__


@dataclass(frozen=True)
class _Effort:
    acceptance: float
    warmup: int  # adapts the step size only
    pilot_draws: int


# Tried in turn until the fit converges. A short warm-up ends on a cautious step, so the first
# target gives about Stan's usual acceptance rate of 0.8.
_EFFORTS = (_Effort(0.72, 40, 90), _Effort(0.95, 150, 400), _Effort(0.995, 300, 800))
_MAX_DOUBLINGS = 2
# Chains further apart than this will not come together by running longer.
_HOPELESS_R_HAT = 1.2


@dataclass(frozen=True)
class _Attempt:
    run: Run
    items: pd.DataFrame
    population: pd.DataFrame
    diagnostics: Diagnostics


def fit(
    responses: Responses,
    model: Model | str | Path = "oh2pl",
    *,
    seed: int = 1,
    sampling: Sampling = DEFAULT,
    cores: int | None = None,
    progress: Progress = silent,
) -> Fit:
    """Fits a Model, a preset or a model file. `cores` changes the time taken, not the result."""
    model = find_model(model)
    model.check(responses)
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    program = executable(PROGRAM, progress)
    started = time.perf_counter()
    chains = Chains(program, np.random.default_rng(seed), cores or os.cpu_count() or 1, progress)
    # BLAS threads only spin on matrices this small, and would make sums depend on the core count.
    with _thread_pools().limit(limits=1):
        progress("Finding a starting point", None)
        posterior = Posterior.of(responses, model)
        attempt = _persist(posterior, chains, sampling)
        items = posterior.item_draws(attempt.run)
        progress("Scoring persons", None)
        persons = (
            score_persons(responses, model.response, items)
            if sampling.score_persons
            else pd.DataFrame()
        )
    return Fit(
        responses=responses,
        model=model,
        seed=seed,
        draws=items | posterior.population_draws(attempt.run),
        sample_stats=attempt.run.sample_stats,
        items=attempt.items,
        population=attempt.population,
        persons=persons,
        diagnostics=attempt.diagnostics,
        versions=_versions() | {"cmdstan": chains.stan_version},
        seconds=time.perf_counter() - started,
    )


def _persist(posterior: Posterior, chains: Chains, sampling: Sampling) -> _Attempt:
    remedies: list[str] = []
    for effort in _EFFORTS:
        again = " again, with smaller steps" if remedies else ""
        data = to_json(posterior.stan_data(sampling.grid_density))
        pilot = chains.pilot(data, f"Tuning{again}", effort.pilot_draws, effort.acceptance)
        posterior = posterior.tuned(pilot)
        data = to_json(posterior.stan_data(sampling.grid_density))
        run = chains.start(data, f"Sampling{again}", sampling, effort.warmup, effort.acceptance)
        attempt = _judged(posterior, run, sampling)
        for _ in range(_MAX_DOUBLINGS):
            if not (sampling.persist and _only_too_short(attempt.diagnostics, sampling)):
                break
            run = run.then(chains.resume(data, "Sampling on", run))
            attempt = _judged(posterior, run, sampling)
            remedies.append(f"Sampled on, to {run.shape[1]:,} draws per chain.")
        if attempt.diagnostics.converged or not sampling.persist or effort is _EFFORTS[-1]:
            break
        divergences = attempt.diagnostics.divergences
        cause = f"had {divergences:,} divergent draws" if divergences else "did not converge"
        remedies.append(f"Started again with smaller steps, after a run that {cause}.")
    problems = attempt.diagnostics.problems + posterior.problems(attempt.items)
    verdict = replace(
        attempt.diagnostics, converged=not problems, problems=problems, remedies=tuple(remedies)
    )
    return replace(attempt, diagnostics=verdict)


def _judged(posterior: Posterior, run: Run, sampling: Sampling) -> _Attempt:
    draws = posterior.item_draws(run) | posterior.population_draws(run)
    tables = summarise(draws, posterior.responses.items, sampling.tail_ess)
    return _Attempt(run, *tables, judge(tables, run.sample_stats["diverging"], sampling))


def _only_too_short(diagnostics: Diagnostics, sampling: Sampling) -> bool:
    share = diagnostics.divergences / (diagnostics.chains * diagnostics.draws_per_chain)
    return (
        not diagnostics.converged
        and share <= sampling.max_divergent_share
        and diagnostics.max_r_hat < _HOPELESS_R_HAT
    )


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _versions() -> dict[str, str]:
    packages = {name: metadata.version(name) for name in ("cmdstanpy", "arviz-stats", "numpy")}
    return {"irt-workbench": __version__, "python": platform.python_version()} | packages
