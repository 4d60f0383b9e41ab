"""Testlet and bifactor fits: their speed beside mirt's, their coverage, and the plain program.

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

from benchmarks import plain
from benchmarks.records import recorded, timed
from benchmarks.speed import warm_up
from irt_core.analysis.items import passages
from irt_core.analysis.persons.scores import reliability
from irt_core.analysis.pooling.recovery import against_truth
from irt_core.data.examples import load_example
from irt_core.data.reading.read import read_responses
from irt_core.data.responses import Responses
from irt_core.engines.fitting import fit
from irt_core.models.item_prior.kinds import FixedItems
from irt_core.models.latent.testlets import Testlet, Testlets
from irt_core.models.model import Model
from irt_core.models.priors import LogNormal, Normal
from irt_core.posterior.fit import Draws, Fit
from irt_core.posterior.sampling import STUDY
from irt_core.simulation import simulate

REFERENCES = Path(__file__).parents[1] / "tests" / "references"
_SCRIPT = Path(__file__).parent / "rival_scripts" / "r_bfactor.R"
# Pooling moves a small sample's slopes on purpose, so mirt is also compared with this.
WIDE = FixedItems(LogNormal(0, 1), Normal(0, 3))
# The response model, persons, items, passages, and whether it is a bifactor model.
TIMED = (("2pl", 500, 16, 4, False), ("2pl", 500, 16, 4, True), ("graded", 300, 12, 4, False))
# What differs from 500 persons on 4 passages of 4 items with an SD of 0.8; how many data sets.
DESIGNS: dict[str, tuple[dict[str, Any], int]] = {
    "testlets, 10% missing": ({"missing": 0.1, "n_items": 19, "lone_items": 3}, 60),
    "bifactor": ({"departure": 0.5}, 40),
    "graded, 3 categories": ({"response": "graded", "n_categories": 3, "n_persons": 300}, 20),
    "two-item passages": ({"n_testlets": 8}, 24),
    "no dependence": ({"testlet_sd": 0.0}, 20),
    "30 passages": ({"n_testlets": 30, "n_items": 90, "n_persons": 300}, 10),
    "no dependence, bifactor": ({"testlet_sd": 0.0, "departure": 0.0, "n_persons": 200}, 15),
}


def fit_plain(responses: Responses, model: Model, **settings: Any) -> tuple[Draws, Draws]:
    """stan/plain/testlets.stan, for the unpooled 2PL and graded models with the default priors."""
    assert model.testlets
    found, passage = model.testlets.passages(responses.items), np.zeros(responses.n_items, int)
    for number, own in enumerate(found.members, 1):
        passage[own] = number
    data = plain.cells(responses) | {
        "n_categories": responses.n_categories.max(),
        "n_passages": len(found.names),
        "passage": passage,
        "bifactor": int(model.testlets.bifactor),
        "slope_prior": [0, 0.5],
        "intercept_prior": [0, 2],
    }
    values = plain.sample("testlets", data, **settings)
    # A factor's sign is arbitrary, so its slopes are compared through what does not depend on it.
    sds = found.equivalent_sds({"a": values["a"], "specific": values["s"]})
    return {"a": values["a"], "d": values["d"]} | sds, values


def real_test(name: str) -> tuple[Responses, Model]:
    """One of those in tests/references/testlets.R."""
    if name == "read":
        members = [Testlet(x, (f"{x}*",)) for x in "ABC"]
        return read_responses(REFERENCES / "testlets-read.csv"), Model(
            "2pl", testlets=Testlets(tuple(members))
        )
    if name == "verbal":
        members = [Testlet(f"S{n}", (f"S{n}*",)) for n in range(1, 5)]
        model = Model("graded", testlets=Testlets(tuple(members)))
        return load_example("verbal-aggression-rated"), model
    two = tuple(Testlet(x, (f"{x}_*",)) for x in ("letter", "rotate"))
    testlets = Testlets() if name == "icar" else Testlets(two, bifactor=True)
    return load_example("icar"), Model("2pl", testlets=testlets)


def by_mirt(name: str) -> pd.DataFrame:
    return pd.read_csv(REFERENCES / f"testlets-{name}.mirt.csv")


def gaps_from_mirt(name: str, ours: Fit) -> pd.DataFrame:
    """item, parameter, estimate, se, and gap: our median less mirt's, in its standard errors."""
    theirs = by_mirt(name).dropna(subset="se")
    draws = ours.draws | {
        f"d{step}": -ours.draws["a"] * ours.draws[f"b{step}"]
        for step in ("", "1", "2")
        if f"b{step}" in ours.draws
    }
    medians = [
        np.median(draws[x] if pd.isna(item) else draws[x][..., ours.responses.items.index(item)])
        for item, x in zip(theirs["item"], theirs["parameter"], strict=True)
    ]
    return theirs.assign(median=medians, gap=(medians - theirs["estimate"]) / theirs["se"])


def real_passages(name: str) -> dict[str, Any]:
    responses, model = real_test(name)
    warm_up()
    ours, seconds = timed(lambda: fit(responses, model, cores=1))
    without = fit(responses, passages.without_passages(model), cores=1)
    rows = gaps_from_mirt(name, ours)
    gaps, theirs = rows["gap"].abs(), by_mirt(name)
    wide = gaps_from_mirt(name, fit(responses, replace(model, item_prior=WIDE), cores=1))["gap"]
    return {
        "converged": ours.diagnostics.converged,
        "seconds": seconds,
        "largest, wide prior": wide.abs().max(),
        "estimates": len(gaps),
        "within 1 SE": int((gaps < 1).sum()),
        "median gap": gaps.median(),
        "largest": gaps.max(),
        "largest for an SD": gaps[rows["item"].isna()].max(),
        "reliability": reliability(ours),
        "mirt's": theirs.query("parameter == 'reliability'")["estimate"].item(),
        "without passages": reliability(without),
        "Q3 flags": int(ours.check("q3").table["flagged"].sum()),
        "Q3 flags without": int(without.check("q3").table["flagged"].sum()),
        "elpd gained": float(ours.loo().elpd_loo - without.loo().elpd_loo),
    }


def agreement() -> pd.DataFrame:
    names = ("icar", "icar-bifactor", "read", "verbal")
    return pd.DataFrame({"data": x} | recorded(real_passages, x) for x in names)


def passages_beside_mirt(
    response: str, n_persons: int, n_items: int, n_testlets: int, bifactor: bool
) -> dict[str, Any]:
    responses = simulate(n_persons, n_items, response=response, n_testlets=n_testlets)
    model = Model(response, testlets=Testlets(bifactor=bifactor))
    assert model.testlets
    warm_up()
    ours, seconds = timed(lambda: fit(responses, model, cores=1))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "answers.csv")
        pd.DataFrame(responses.scores, columns=responses.items).to_csv(file, index=False)
        kind = model.testlets.words, "2PL" if response == "2pl" else response
        command = [os.environ.get("RSCRIPT", "Rscript"), _SCRIPT, *kind, file]
        single = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.run(command, capture_output=True, text=True, check=True, env=single)
    estimates, total = map(float, printed.stdout.split()[-2:])
    return {
        "converged": ours.diagnostics.converged,
        "least ESS": ours.diagnostics.min_ess_bulk,
        "here": seconds,
        "mirt's estimates": estimates,
        "with SEs": total,
        "ratio": seconds / total,
    }


def speed() -> pd.DataFrame:
    """CPU-seconds of a default fit with scores, and of mirt's bfactor without scores."""
    return pd.DataFrame(
        {"data": "{}, {:,} × {}, {} passages, bifactor {}".format(*case)}
        | recorded(passages_beside_mirt, *case)
        for case in TIMED
    )


def passages_recovered(design: str, seed: int) -> dict[str, Any]:
    settings = {"n_persons": 500, "n_items": 16, "n_testlets": 4} | DESIGNS[design][0]
    responses = simulate(**settings, generator="model", seed=seed)
    model = Model(
        settings.get("response", "2pl"), testlets=Testlets(bifactor="departure" in settings)
    )
    sampling = replace(STUDY, score_persons=True)
    ours, seconds = timed(lambda: fit(responses, model, sampling=sampling, cores=1, seed=seed))
    rows = against_truth(ours)
    kind = rows["parameter"].str.replace(r"\[.*|\d", "", regex=True)
    verdicts = passages.passage_effects(ours)["dependence"]
    row = {"converged": ours.diagnostics.converged, "seconds": seconds}
    row |= rows.groupby(kind)["covered"].mean().to_dict()
    row |= {"SD's bias": rows["error"][kind == "testlet_sd"].mean()}
    row |= {x: (verdicts == x).mean() for x in (passages.CLEAR, passages.SLIGHT)}
    row |= {
        "reliability": reliability(ours),
        "true": ours.persons["mean"].corr(pd.Series(responses.truth.abilities)) ** 2,
    }
    if without := passages.quick_one_dimensional(ours):
        scores = against_truth(without).query("parameter == 'ability'")
        row |= {"claimed": reliability(without), "ability, without": scores["covered"].mean()}
    return row


def coverage() -> pd.DataFrame:
    """Means over data sets. A parameter's column is the coverage of its 95% HDIs."""
    warm_up()
    rows = [
        {"design": design} | recorded(passages_recovered, design, 100 * number + seed)
        for number, (design, (_, count)) in enumerate(DESIGNS.items())
        for seed in range(1, count + 1)
    ]
    designs = pd.DataFrame(rows).groupby("design", sort=False)
    errors = designs[["a", "testlet_sd"]].sem().add_suffix(" ±")
    return designs.mean().join(errors).reset_index()
