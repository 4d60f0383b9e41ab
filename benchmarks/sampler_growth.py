"""How the cost of a default fit with scores follows the items, the gaps and the clusters."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.records import recorded, timed
from benchmarks.speed import Measure, warm_up
from irt_core.data.responses import MISSING, Responses
from irt_core.engines.fitting import fit
from irt_core.models.item_prior.kinds import PooledItems
from irt_core.models.model import Model
from irt_core.models.response import RESPONSES
from irt_core.simulation import simulate
from irt_core.simulation.populations import SchoolSimulation

_ANSWERED = 25
_QUICK = 4.0  # seconds; such a fit is run with three seeds, and the middle one counts
# Each case, the one that it is measured against, and the most that it should cost beside that.
# Sparse data have two complete tables with as many answers: with their items, and their persons.
_PAIRS = (
    (("five-point", 60, 240), ("five-point", 60, 24), 12),
    (("schools", 5000, 300), ("schools", 500, 30), 12),
    (("sparse", 500, 100), ("complete", 125, 100), 3),
    (("sparse", 500, 100), ("complete", 500, 25), 3),
    (("complete", 30, 1000), ("complete", 30, 100), 12),
    (("sparse", 5000, 500), ("sparse", 500, 100), 12),
    (("sparse", 5000, 500), ("complete", 250, 500), 3),
    (("sparse", 5000, 500), ("complete", 5000, 25), 3),
)


def _case(kind: str, n_persons: int, size: int) -> tuple[Responses, Model]:
    """`size` counts the schools, or else the items."""
    if kind == "schools":
        simulator = SchoolSimulation(n_persons=n_persons, n_schools=size)
        return simulator.run(), replace(simulator.model(), item_prior=PooledItems())
    if kind == "five-point":
        responses = simulate(n_persons, size, response="graded", n_categories=5)
        return responses, Model(response=RESPONSES["graded"])
    responses = simulate(n_persons, size)
    if kind == "sparse":
        # As in an adaptive test, persons get items near their ability, by a noisy estimate of it.
        assert responses.truth
        rng, truth = np.random.default_rng(1), responses.truth
        gap = truth.abilities[:, None] - np.asarray(truth.items["b"])
        given = abs(gap + rng.normal(0, 1, gap.shape)).argsort().argsort() < _ANSWERED
        responses = replace(responses, scores=np.where(given, responses.scores, MISSING))
    return responses, Model()


def _one_fit(responses: Responses, model: Model, seed: int) -> Measure:
    result, seconds = timed(partial(fit, responses, model, seed=seed, cores=1))
    run, steps = result.diagnostics, result.sample_stats["n_steps"]
    return {
        "seconds": seconds,
        "draws": steps.size,
        "steps": steps.mean(),
        "ess": run.min_ess_bulk,
        "converged": run.converged,
    }


def _measured(kind: str, n_persons: int, size: int) -> Measure:
    warm_up()
    case = _case(kind, n_persons, size)
    runs = [_one_fit(*case, 1)]
    if runs[0]["seconds"] < _QUICK:
        runs += [_one_fit(*case, seed) for seed in (2, 3)]
    middle = sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]
    return middle | {"peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def whole_fit(kind: str, n_persons: int, size: int) -> Measure:
    """In a process of its own, for the sake of its peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measured, kind, n_persons, size).result()


def sampler_growth() -> pd.DataFrame:
    rows = []
    for case, base, most in _PAIRS:
        found, baseline = recorded(whole_fit, *case), recorded(whole_fit, *base)
        against = {f"its {name}": baseline[name] for name in ("seconds", "draws", "steps")}
        ratio = {"ratio": found["seconds"] / baseline["seconds"], "target": most}
        rows.append({"case": case} | found | {"against": base} | against | ratio)
    return pd.DataFrame(rows)
