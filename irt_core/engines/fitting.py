"""From responses and a model to a fit: run an engine, then score the persons."""

import os
import platform
import time
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Literal

import pandas as pd
from threadpoolctl import ThreadpoolController

from irt_core.data.reading.read import Source
from irt_core.engines.bank_drift import screened
from irt_core.engines.engine import Request, check_engine, engine_for, find_engine
from irt_core.engines.support import explained
from irt_core.errors import InputError, lacking
from irt_core.models.editing import adapted
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.model_file import find_model
from irt_core.models.structure import read_for
from irt_core.posterior.fit import Fit
from irt_core.posterior.predictive import integrator
from irt_core.posterior.sampling import Sampling, usual
from irt_core.progress import Progress, silent
from irt_core.version import __version__

# These name an item prior alone, so they take the response model that the items call for.
_FOR_ANY_ITEMS = ("pooled", "unpooled")


def fit(
    responses: Source,
    model: Model | str | Path = "pooled",
    *,
    weights: str | Literal[False] | None = None,
    seed: int = 1,
    sampling: Sampling | None = None,
    engine: str | None = None,
    program: Path | None = None,
    cores: int | None = None,
    progress: Progress = silent,
) -> Fit:
    """Fits an item response model.

    Args:
        responses: A DataFrame, an array or a file's path, with a row for each person, or what
            `read_responses` made of one. Columns that the model names are taken as covariates.
        model: A `Model`, a name such as "2pl" or "graded", or a model file. "pooled" and
            "unpooled" take the response model that the items call for.
        weights: The column of survey weights, or False for none. By default, a column that is
            named as one is applied.
        seed: The same seed gives the same draws.
        sampling: How many chains and draws, and what counts as converged. By default, four
            chains run until they have converged and every bulk ESS is at least 1,000.
        engine: "stan", "gibbs" or "mml"; by default Stan, if the model has a prior for its items.
        program: A copy of the product's Stan program, as a fit's reproduction files have it.
        cores: The most to use. It changes the time taken, not the result.
        progress: Called with each stage and the share done; see `progress_bar`.
    """
    adapts = isinstance(model, str) and model.strip().lower() in _FOR_ANY_ITEMS
    model = find_model(model)
    responses = read_for(model, responses, weights=weights)
    model = adapted(model, responses) if adapts else model
    engine = engine_for(model) if engine is None else engine
    check_engine(engine, model, responses)
    model = find_engine(engine).as_fitted(model)
    if program and not sampling:  # the scripts that version 0.1.0 wrote leave both unsaid
        sampling = usual(bool(model.dimensions), fixed_length=True)
        model = replace(model, bank=model.bank and replace(model.bank, keep_drifted=True))
    layout = Layout.of(responses, model)
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    cores = cores or os.cpu_count() or 1
    settings = sampling or usual(bool(model.dimensions))
    run = find_engine(engine).run  # imports its module, before the clock starts
    started = time.perf_counter()
    # BLAS threads only spin on matrices this small, and would make sums depend on the core count.
    with _thread_pools(engine).limit(limits=1):
        layout, anchors = screened(layout)
        request = Request(layout, settings, seed, cores, progress, program)
        # Settings that were asked for are kept to, so no fit of a study is ever cut short.
        found, trial = explained(run, request, may_stop=not sampling and engine != "mml")
        result = Fit(
            responses=responses,
            model=model,
            seed=seed,
            draws=found.draws,
            sample_stats=found.sample_stats,
            items=found.items,
            population=found.population,
            persons=pd.DataFrame(),
            diagnostics=found.diagnostics,
            versions=_versions() | found.versions,
            seconds=0.0,
            engine=engine,
            effects=found.effects,
            sampling=sampling or trial,
            missing=found.missing,
            anchors=anchors,
        )
        if request.sampling.score_persons:
            progress("Scoring persons", None)
            result = _with_scores(result)
    return replace(result, seconds=time.perf_counter() - started - found.setup_seconds)


def _with_scores(fit: Fit) -> Fit:
    try:
        return replace(fit, persons=integrator(fit).own_scores())
    except Exception as error:
        later = "`irt-workbench score`, or the Score page, can score them later."
        note = f"{lacking('scores for its persons', error)} {later}"
        return replace(fit, missing=(*fit.missing, note))


@cache
def _thread_pools(engine: str) -> ThreadpoolController:
    """It knows the libraries that were loaded when it was made, and each engine loads its own."""
    return ThreadpoolController()


@cache
def _versions() -> dict[str, str]:
    packages = {name: metadata.version(name) for name in ("arviz-stats", "numpy")}
    return {"irt-workbench": __version__, "python": platform.python_version()} | packages
