"""Survey weights: coverage of the population's truth, false alarms, and speed beside mirt.

RSCRIPT names an Rscript that has mirt. By default it is the one on the path.
"""

import os
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.records import recorded, timed
from irt_core.data.reading.read import read_responses
from irt_core.data.responses import Responses
from irt_core.engines.fitting import fit
from irt_core.engines.stan import engine, sandwich
from irt_core.models.latent import Groups, Multilevel
from irt_core.models.model import Model
from irt_core.posterior.sampling import STUDY
from irt_core.simulation import simulate
from irt_core.study.generator import with_truth

PISA = Path(__file__).parents[1] / "tests" / "references" / "weights-pisa.csv"
_SCRIPT = Path(__file__).parent / "rival_scripts" / "r_mirt_weights.R"
# Each design's data sets for Stan. Maximum likelihood takes the same.
DESIGNS = {"able": 80, "tails": 60, "groups": 100, "covariate": 60, "graded": 25, "m2pl": 25}
_ITEMS = 10


def sample(design: str, seed: int) -> tuple[Responses, Model]:
    """An informative sample, and the model of its population."""
    if design in ("able", "graded", "m2pl"):
        response = "2pl" if design == "able" else design
        settings: dict[str, Any] = {"generator": "model", "oversampling": 10, "seed": seed}
        return simulate(800, _ITEMS, response=response, **settings), Model(response=response)
    rng, model, size = np.random.default_rng(seed), Model(), 40_000
    a, b = rng.lognormal(0.2, 0.25, _ITEMS), rng.normal(0, 1, _ITEMS)
    ability, columns, truth, factor = rng.normal(size=size), {}, {}, np.ones(size)
    if design == "tails":
        chance = np.where(abs(ability) > 1, 5, 1.0)
        rows = _drawn(chance, 800, rng)
    elif design == "groups":
        # Equal weights, informative ones, and uninformative ones that are 100 times as large.
        group = np.arange(size) % 3
        noise = rng.lognormal(0, 0.8, size)
        chance = np.choose(group, [1.0, 0.1 + expit(-2 * ability), noise])
        factor = np.array([1, 1, 100])[group]
        rows = np.concatenate([_drawn(chance * (group == g), 400, rng) for g in range(3)])
        ability = np.array([0, 0.5, -0.4])[group] + np.array([1, 1.1, 0.9])[group] * ability
        truth = {"mean[B]": 0.5, "mean[C]": -0.4, "sd[B]": 1.1, "sd[C]": 0.9}
        columns = {"group": np.array(list("ABC"))[group[rows]]}
        model = Model(population=Groups("group", "A"))
    else:
        # A minority of a tenth is oversampled, and so are the able in it.
        minority = rng.random(size) < 0.1
        chance = np.where(minority, 2 + 10 * expit(2 * ability), 1)
        rows = _drawn(chance, 800, rng)
        ability += -0.5 * (minority - np.average(minority[rows], weights=1 / chance[rows]))
        truth, columns = {"coefficient[minority]": -0.5}, {"minority": minority[rows] * 1}
        model = Model(population=Multilevel("~ minority"))
    scores = rng.random((len(rows), _ITEMS)) < expit(a * (ability[rows, None] - b))
    weights = (factor / chance)[rows]
    items = {"a": a, "b": b}
    return with_truth(
        scores, items, population=truth, covariates=columns or None, weights=weights
    ), model


def _drawn(chance: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(len(chance), size, p=chance / chance.sum())


def _held(method: str, found: Any, responses: Responses) -> list[tuple[str, str, bool, float]]:
    """method, the kind of parameter, whether its interval holds the truth, and its error in SDs."""
    truth, rows = responses.truth, []
    assert truth
    for row in pd.concat([found.items, found.population]).itertuples():
        if isinstance(row.item, str):
            kind, true = row.parameter[0], truth.items.get(row.parameter)
            true = None if true is None else true[responses.items.index(row.item)]
        else:
            kind, true = row.parameter, truth.population.get(row.parameter)
        if true is not None and row.sd > 0:
            held = bool(row.hdi_low <= true <= row.hdi_high)
            rows.append((method, kind, held, (row.median - true) / row.sd))
    return rows


def weighted_coverage(design: str, seed: int) -> list[tuple[str, str, bool, float]]:
    responses, model = sample(design, seed)
    spy = mock.Mock(wraps=sandwich.with_design_effect)
    with mock.patch.object(engine, "with_design_effect", spy):
        found = {"Stan": fit(responses, model, sampling=STUDY, seed=seed, cores=1)}
    found["Stan, Kish alone"] = spy.call_args.args[0]
    for name, own in (("mml", responses), ("mml, no weights", replace(responses, weights=None))):
        if not model.dimensions:
            found[name] = fit(own, model, engine="mml", sampling=STUDY)
    return [row for method in found for row in _held(method, found[method], responses)]


def coverage() -> pd.DataFrame:
    """The share of 95% intervals that hold the truth, and the errors' RMS in posterior SDs."""
    rows = [
        (design, *row)
        for design, count in DESIGNS.items()
        for seed in range(1, count + 1)
        for row in recorded(weighted_coverage, design, seed)
    ]
    table = pd.DataFrame(rows, columns=["design", "method", "parameter", "held", "z"])
    cells = table.groupby(["design", "parameter", "method"], sort=False).apply(
        lambda x: f"{x['held'].mean():.1%} ({np.sqrt(np.mean(x['z'] ** 2)):.2f})"
    )
    return cells.unstack("method").reset_index()


def weighted_alarms(design: str, seed: int) -> dict[str, bool]:
    responses, model = sample(design, seed)
    table = fit(responses, model, sampling=STUDY, seed=seed, cores=1).check().table
    return dict(zip(table["check"], map(bool, table["flagged"].fillna(False)), strict=True))


def false_alarms(count: int = 15) -> pd.DataFrame:
    """How many of the data sets each check flags, though the model is the population's."""
    designs = ("able", "tails", "groups")
    found = ([recorded(weighted_alarms, x, seed) for seed in range(1, count + 1)] for x in designs)
    return pd.DataFrame([pd.DataFrame(x).sum() for x in found]).assign(design=designs, of=count)


def weighted_seconds(repeat: int) -> dict[str, float]:
    weighted, plain = read_responses(PISA), read_responses(PISA, weights=False)
    done = subprocess.run(
        [os.environ.get("RSCRIPT", "Rscript"), _SCRIPT, PISA],
        capture_output=True,
        text=True,
        check=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    return {
        "Stan": timed(lambda: fit(weighted, "gpcm", seed=repeat, cores=1))[1],
        "Stan, no weights": timed(lambda: fit(plain, "gpcm", seed=repeat, cores=1))[1],
        "mml": timed(lambda: fit(weighted, "gpcm", engine="mml"))[1],
        "R mirt": float(done.stdout),
    }


def speed() -> pd.DataFrame:
    """Median CPU-seconds on PISA's reading test, with standard errors and scores."""
    for name in ("stan", "mml"):  # imports, and any compile
        fit(simulate(50, 4, oversampling=2), engine=name, sampling=STUDY)
    table = pd.DataFrame(recorded(weighted_seconds, repeat) for repeat in (1, 2, 3))
    ratios = table.div(table["R mirt"], axis=0).median()
    return pd.DataFrame({"CPU-seconds": table.median(), "/ R mirt": ratios}).reset_index()
