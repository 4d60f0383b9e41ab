"""From responses and a model to a fit: run a pilot, sample, judge, and persist."""

import os
import platform
import time
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.fitting import multidimensional
from irt_core.fitting.abilities import score_persons
from irt_core.fitting.chains import Chains, Run, to_json
from irt_core.fitting.dimension_scores import score_dimensions
from irt_core.fitting.engines import check_engine, program_for
from irt_core.fitting.gibbs import Gibbs
from irt_core.fitting.multidimensional import MultidimensionalPosterior
from irt_core.fitting.posterior import Posterior
from irt_core.fitting.result import Diagnostics, Draws, Fit
from irt_core.fitting.settings import DEFAULT, SEVERAL_DIMENSIONS, Sampling
from irt_core.fitting.summaries import summarise
from irt_core.fitting.verdict import judge
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.model_file import find_model
from irt_core.models.response import Multidimensional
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
_MAX_MOVES, _MOVE_DRAWS = 10, 60
_GIBBS_WARMUP, _MAX_SWEEPS, _MAX_CELL_VISITS = 1000, 256_000, 10**10

_P = TypeVar("_P", Posterior, MultidimensionalPosterior)


@dataclass(frozen=True)
class _Sampled:
    draws: Draws
    sample_stats: dict[str, np.ndarray]
    items: pd.DataFrame
    population: pd.DataFrame
    diagnostics: Diagnostics

    def noting(self, problems: tuple[str, ...] = (), **facts: Any) -> "_Sampled":
        problems = self.diagnostics.problems + problems
        verdict = replace(self.diagnostics, converged=not problems, problems=problems, **facts)
        return replace(self, diagnostics=verdict)


def fit(
    responses: Responses,
    model: Model | str | Path = "oh2pl",
    *,
    seed: int = 1,
    sampling: Sampling | None = None,
    engine: str = "stan",
    program: Path | None = None,
    cores: int | None = None,
    progress: Progress = silent,
) -> Fit:
    """Fits a Model, a preset or a model file. `cores` changes the time taken, not the result.

    `program` is a copy of the product's Stan program, as a fit's reproduction files have it.
    """
    model = find_model(model)
    check_engine(engine, model, responses)
    layout = Layout.of(responses, model)
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    response, cores, rng = model.response, cores or os.cpu_count() or 1, np.random.default_rng(seed)
    several, chains = isinstance(response, Multidimensional), None
    asked, sampling = sampling, sampling or (SEVERAL_DIMENSIONS if several else DEFAULT)
    if engine == "stan":
        chains = Chains(executable(program or program_for(model), progress), rng, cores, progress)
    started, effects = time.perf_counter(), {}
    # BLAS threads only spin on matrices this small, and would make sums depend on the core count.
    with _thread_pools().limit(limits=1):
        progress("Finding a starting point", None)
        if not chains:
            gibbs = Gibbs(responses, model, sampling.chains, seed, cores)
            sampled = _by_gibbs(gibbs, responses, sampling, progress)
        elif several:
            sampled = _on_nodes(
                MultidimensionalPosterior.of(responses, model, rng), chains, sampling
            )
        else:
            sampled, posterior, run = _persist(Posterior.of(layout), chains, sampling)
            effects = posterior.effects(run)
        progress("Scoring persons", None)
        if not sampling.score_persons:
            persons = pd.DataFrame()
        elif isinstance(response, Multidimensional):
            persons = score_dimensions(responses, response, sampled.draws, responses.n_persons)
        else:
            persons = score_persons(layout, sampled.draws, effects)
    return Fit(
        responses=responses,
        model=model,
        seed=seed,
        **vars(sampled),
        persons=persons,
        versions=_versions() | ({"cmdstan": chains.stan_version} if chains else {}),
        seconds=time.perf_counter() - started,
        engine=engine,
        effects=effects,
        sampling=asked,
    )


def _persist(posterior: _P, chains: Chains, sampling: Sampling) -> tuple[_Sampled, _P, Run]:
    def judged(run: Run) -> _Sampled:
        draws = posterior.item_draws(run) | posterior.population_draws(run)
        return _judged(draws, run.sample_stats, posterior.responses, sampling)

    remedies: list[str] = []
    for effort in _EFFORTS:
        again = " again, with smaller steps" if remedies else ""
        # Groups and clusters add correlations, which a second, longer pilot is there to learn.
        for length in (1,) if posterior.model.is_plain else (1, 3):
            data, draws = to_json(posterior.stan_data(sampling.grid_density)), effort.pilot_draws
            pilot = chains.pilot(data, f"Tuning{again}", length * draws, effort.acceptance)
            posterior = posterior.tuned(pilot)
        data = to_json(posterior.stan_data(sampling.grid_density))
        run = chains.start(data, f"Sampling{again}", sampling, effort.warmup, effort.acceptance)
        attempt = judged(run)
        for _ in range(_MAX_DOUBLINGS):
            if not (sampling.persist and _only_too_short(attempt.diagnostics, sampling)):
                break
            run = run.then(chains.resume(data, "Sampling on", run))
            attempt = judged(run)
            remedies.append(f"Sampled on, to {run.shape[1]:,} draws per chain.")
        if attempt.diagnostics.converged or not sampling.persist or effort is _EFFORTS[-1]:
            break
        divergences = attempt.diagnostics.divergences
        cause = f"had {divergences:,} divergent draws" if divergences else "did not converge"
        remedies.append(f"Started again with smaller steps, after a run that {cause}.")
    noted = attempt.noting(posterior.problems(attempt.items), remedies=tuple(remedies))
    return noted, posterior, run


def _on_nodes(posterior: MultidimensionalPosterior, chains: Chains, sampling: Sampling) -> _Sampled:
    """Nodes are good near the items that they were made for, so pilots first walk them there."""
    for _ in range(_MAX_MOVES):
        data = to_json(posterior.stan_data())
        pilot = chains.pilot(data, "Placing the persons", _MOVE_DRAWS, _EFFORTS[0].acceptance)
        posterior, arrived = posterior.moved(pilot)
        if arrived:
            break
    sampled, posterior, run = _persist(posterior, chains, sampling)
    error, limit = posterior.integration_error(run), multidimensional.MAX_ERROR
    if error > limit and sampling.persist:
        sampled, posterior, run = _persist(posterior.with_more_nodes(), chains, sampling)
        remedy = f"Started again with more nodes, after an integration error of {error:.1f}."
        sampled = sampled.noting(remedies=(remedy, *sampled.diagnostics.remedies))
        error = posterior.integration_error(run)
    problem = (
        f"Abilities could not be integrated out accurately: the log likelihood's error is "
        f"{error:.1f}, and should be under {limit:g}. Fewer dimensions or tighter priors may help."
    )
    nodes = posterior.nodes.points.shape[1]
    return sampled.noting((problem,) * (error > limit), nodes=nodes, integration_error=error)


def _by_gibbs(
    gibbs: Gibbs, responses: Responses, sampling: Sampling, progress: Progress
) -> _Sampled:
    """Doubles the chains' length and their thinning together, so memory stays as it is."""
    never = {"diverging": np.zeros((sampling.chains, sampling.draws), bool)}
    gibbs.run(_GIBBS_WARMUP, 1, "Warming up", progress)
    draws, thin = gibbs.run(sampling.draws, 1, "Sampling", progress), 1
    cells = int(responses.answered.sum()) * sampling.chains
    most = min(_MAX_SWEEPS, _MAX_CELL_VISITS // cells)
    while True:
        sampled = _judged(draws, never, responses, sampling)
        sweeps = sampling.draws * thin
        if sampled.diagnostics.converged or not sampling.persist or 2 * sweeps > most:
            break
        more = gibbs.run(sampling.draws, thin, f"Sampling on, to {2 * sweeps:,} sweeps", progress)
        draws = {name: np.hstack([x, more[name]])[:, 1::2].copy() for name, x in draws.items()}
        thin *= 2
    remedy = f"Sampled on, to {sweeps:,} sweeps per chain, and kept one in {thin}."
    advice = ("The Gibbs sampler moves slowly on these data. Stan fits the same model.",)
    failed = not sampled.diagnostics.converged
    return sampled.noting(advice * failed, remedies=(remedy,) * (thin > 1), thin=thin)


def _judged(
    draws: Draws, stats: dict[str, np.ndarray], responses: Responses, sampling: Sampling
) -> _Sampled:
    tables = summarise(draws, responses.items, sampling.tail_ess)
    return _Sampled(draws, stats, *tables, judge(tables, stats["diverging"], sampling))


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
