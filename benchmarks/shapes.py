"""Shapes of ability and skewed links: coverage, a plain program, and mirt's estimates and time.

RSCRIPT names an Rscript that has mirt.
"""

import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.plain import cells, sample
from benchmarks.records import recorded, timed
from irt_core.analysis.pooling.recovery import against_truth
from irt_core.data.examples import load_example
from irt_core.data.responses import Responses
from irt_core.engines.fitting import fit
from irt_core.models.editing import with_structure
from irt_core.models.item_prior.kinds import SeparateItems
from irt_core.models.latent.shapes import SHAPES, FlexibleShape, Shape, SkewNormal, SkewT
from irt_core.models.model import Model
from irt_core.models.priors import LogNormal, Normal
from irt_core.models.response import RESPONSES
from irt_core.posterior.fit import Draws, Fit
from irt_core.posterior.sampling import STUDY
from irt_core.simulation import simulate
from irt_core.simulation.populations import GroupSimulation
from irt_core.simulation.shapes import matching_shape

REFERENCES = Path(__file__).parents[1] / "tests" / "references"
LINKS = ("2pl-cloglog", "2pl-skew-normal")
REAL_FITS = [("icar", x) for x in (*list(SHAPES)[1:], *LINKS)]
REAL_FITS += [("agreeableness", x) for x in list(SHAPES)[1:]]
# stan/plain/shapes.stan restates these priors.
_PLAIN_ITEMS = SeparateItems(LogNormal(0, 0.5), Normal(0, 2))
_PLAIN_SHAPES: dict[str, Shape | None] = {
    "normal": None,
    "skew-normal": SkewNormal(Normal(0, 0.5)),
    "skew-t": SkewT(Normal(0, 0.5), LogNormal(2, 0.5)),
    "flexible": FlexibleShape(),
}
_WEAK = SeparateItems(LogNormal(0, 1), Normal(0, 4))
_TRUTHS = ("skew-normal", "skew-t", "bimodal", "skew-normal groups, graded", *LINKS)
_DATA_SETS = dict.fromkeys(_TRUTHS, 30) | {"2pl-cloglog": 90}


def covered(name: str, seed: int) -> dict[str, float]:
    """The share of intervals that hold the truth, for each kind of parameter."""
    rng = np.random.default_rng([seed, 7])
    if name in LINKS:
        responses = simulate(400, 10, response=name, generator="model", seed=seed)
        model = Model(response=RESPONSES[name])
    elif "groups" in name:
        first, second = rng.uniform(-0.9, 0.9, 2)
        simulator = GroupSimulation(sizes=(250, 250), n_items=6, response="graded", seed=seed)
        simulator = replace(
            simulator, abilities="skew-normal", skewness=first, skewnesses=(second,)
        )
        responses, model = simulator.run(), simulator.model()
    else:
        skewness = rng.uniform(-0.9, 0.9)
        responses = simulate(
            500, 15, abilities=name, skewness=skewness, generator="model", seed=seed
        )
        model = Model(abilities=matching_shape(name))
    sampling = replace(STUDY, persist=False, score_persons=True)
    rows = against_truth(fit(responses, model, seed=seed, sampling=sampling, cores=1))
    kinds = rows["parameter"].replace({r"b\d": "b", r"\[.*": ""}, regex=True)
    return {str(kind): float(x.mean()) for kind, x in rows["covered"].groupby(kinds)}


def coverage() -> pd.DataFrame:
    rows = []
    for name in _TRUTHS:
        runs = pd.DataFrame(recorded(covered, name, seed + 1) for seed in range(_DATA_SETS[name]))
        own = {kind: f"{x.mean():.0%} ± {100 * x.sem():.1f}" for kind, x in runs.items()}
        rows.append({"truth": name, "data sets": len(runs), **own})
    return pd.DataFrame(rows).fillna("")


def small_case(shape: str, response: str) -> tuple[Responses, Model]:
    """Two groups with opposite skews."""
    simulator = GroupSimulation(sizes=(35, 25), n_items=8, response=response)
    simulator = replace(simulator, abilities="bimodal", skewness=1.0, skewnesses=(-1.0,))
    parts = {"item_prior": _PLAIN_ITEMS, "abilities": _PLAIN_SHAPES[shape]}
    return simulator.run(), with_structure(simulator.model(), **parts)


def fit_plainly(shape: str, response: str, **settings: Any) -> tuple[Draws, Draws]:
    """`small_case` by stan/plain/shapes.stan: draws under a fit's names, and all its variables."""
    responses, model = small_case(shape, response)
    data = cells(responses) | {
        "n_groups": 2,
        "group": model.population.design(responses).groups.index + 1,
        "shape": list(_PLAIN_SHAPES).index(shape),
        "link": ("2pl", *LINKS).index(response),
    }
    values = sample("shapes", data, inits=0.3, **settings)
    draws = {name: values[name] for name in ("a", "b", "skew") if name in values}
    draws |= {f"{name}[2]": values[f"{name}_others"][..., 0] for name in ("mean", "sd")}
    if model.abilities:
        if model.abilities.has_asymmetry:
            tails = [np.log(values["tails"])] if "tails" in values else []
            own = np.stack([values["asymmetry"], *tails], axis=-1)
            effects = {"shape": own.reshape(*own.shape[:2], -1)}
            draws |= model.abilities.reported(model.population.design(responses), effects)
        else:
            draws |= {f"skewness[{g + 1}]": values["skewness"][..., g] for g in range(2)}
    return draws, values


def real_fit(data: str, name: str, **options: Any) -> Fit:
    """With weak priors, to set beside maximum likelihood."""
    responses = load_example("icar" if data == "icar" else f"bfi-{data}")
    if responses.rated:  # A1 is worded the other way
        scores = responses.scores.copy()
        scores[:, 0] = np.where(responses.answered[:, 0], 5 - scores[:, 0], -1)
        responses = replace(responses, scores=scores)
    response = RESPONSES["graded" if responses.rated else name if name in LINKS else "2pl"]
    model = Model(_WEAK, response=response, abilities=SHAPES.get(name))
    return fit(responses, model, cores=1, **options)


def gaps_from_mirt(ours: Fit, data: str, name: str) -> pd.Series:
    """In its standard errors. Where it gives none, those of its other shapes stand in."""
    every = pd.read_csv(REFERENCES / "shapes.csv").fillna({"item": ""})
    every = every[(every["data"] == data) & (every["parameter"] != "log_likelihood")]
    theirs = {x: rows.set_index(["item", "parameter"]) for x, rows in every.groupby("model")}
    se = theirs[name]["se"].fillna(theirs["skew-t"]["se"]).fillna(theirs["skew-normal"]["se"])
    medians = pd.concat([ours.items, ours.population.assign(item="")])
    median = medians.set_index(["item", "parameter"])["median"].reindex(se.index)
    return (median - theirs[name]["estimate"]) / se


def beside_mirt(data: str, name: str) -> dict[str, float]:
    """Ours is a whole default fit with scores. mirt's has no scores, and no errors if flexible."""
    ours, seconds = timed(lambda: real_fit(data, name))
    with tempfile.TemporaryDirectory() as folder:
        script = os.environ.get("RSCRIPT", "Rscript"), "shapes.R"
        command = [*script, str(Path(folder) / "fit.csv"), f"{data} {name}"]
        done = subprocess.run(command, cwd=REFERENCES, capture_output=True, text=True, check=True)
    theirs, gaps = float(done.stdout.split()[-1]), gaps_from_mirt(ours, data, name).abs()
    return {
        "converged": ours.diagnostics.converged,
        "estimates": len(gaps),
        "median gap": gaps.median(),
        "largest gap": gaps.max(),
        "CPU-seconds": seconds,
        "mirt": theirs,
        "ratio": seconds / theirs,
    }


def peers() -> pd.DataFrame:
    fit(simulate(30, 4), sampling=STUDY)  # imports
    return pd.DataFrame({"data": x, "model": y} | recorded(beside_mirt, x, y) for x, y in REAL_FITS)
