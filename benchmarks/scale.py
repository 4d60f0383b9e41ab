"""How time and memory follow the size of the data and its missing cells."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.records import recorded
from benchmarks.speed import Measure, measure_engine, warm_up
from irt_core.data.responses import MISSING
from irt_core.models.presets import PRESETS
from irt_core.simulation import simulate

_PERSONS, _ITEMS, _BOOKLETS = 1200, 40, 10


def _with_memory(n_persons: int) -> Measure:
    warm_up()
    measure = measure_engine(simulate(n_persons, _ITEMS), PRESETS["oh2pl"])
    own, chain = (
        resource.getrusage(who).ru_maxrss / 1024
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return measure | {"python MB": own, "one chain MB": chain}


def large(n_persons: int) -> Measure:
    """In a process of its own, whose peak memory is then the fit's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_memory, n_persons).result()


def growth() -> pd.DataFrame:
    table = pd.DataFrame({n: recorded(large, n) for n in (10_000, 100_000)}).astype(float)
    return table.assign(ratio=table[100_000] / table[10_000]).reset_index(names="persons")


def incomplete(design: str, seed: int) -> Measure:
    responses = simulate(_PERSONS, _ITEMS, missing=0.1 * (design == "random"), seed=seed)
    if design == "booklets":
        # Each booklet has two of ten blocks, and shares one with the next.
        booklet = np.arange(_PERSONS)[:, None] % _BOOKLETS
        block = np.arange(_ITEMS) * _BOOKLETS // _ITEMS
        scores = np.where((block - booklet) % _BOOKLETS < 2, responses.scores, MISSING)
        responses = replace(responses, scores=scores)
    return measure_engine(responses, PRESETS["oh2pl"])


def missing() -> pd.DataFrame:
    rows = [
        {"design": design} | recorded(incomplete, design, seed)
        for seed in (1, 2, 3)
        for design in ("complete", "booklets", "random")
    ]
    table = (
        pd.DataFrame(rows)
        .groupby("design", sort=False)
        .agg({"seconds": "median", "ess": "min", "converged": "all"})
    )
    return table.assign(ratio=table["seconds"] / table["seconds"].iloc[0]).reset_index()
