"""Several dimensions: speed beside mirt's MHRM, agreement with mirt, coverage, and sparse data.

RSCRIPT names an Rscript that has mirt. By default it is the one on the path.
"""

import os
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.plain import cells, sample
from benchmarks.records import recorded, timed
from irt_core import paths
from irt_core.analysis.items.intercepts import as_intercepts
from irt_core.analysis.pooling.recovery import against_truth
from irt_core.data.examples import load_example
from irt_core.data.responses import MISSING, Responses, Truth
from irt_core.engines.fitting import fit
from irt_core.models.latent import Groups, Multilevel
from irt_core.models.model import Model
from irt_core.models.presets import NAMED
from irt_core.posterior.fit import Draws, Fit
from irt_core.posterior.sampling import STUDY, Sampling
from irt_core.simulation import Simulation, dimensions, simulate
from irt_core.simulation.populations import GroupSimulation

_MHRM = Path(__file__).parent / "rival_scripts" / "r_mhrm.R"
_REFERENCES = paths.STAN.parent / "tests" / "references"
# The response model, and the first and last of bfi's persons.
_SPEED_CASES = (
    ("graded", 0, 400),
    ("graded", 400, 800),
    ("gpcm", 0, 400),
)
# As tests/references/dimensions.R has them: the scales, the number of persons, and the model.
REFERENCE_FITS: dict[str, tuple[str, int, Model]] = {
    "five": ("ACENO", 2800, Model("graded")),
    "groups": ("AN", 800, Model("graded", population=Groups("gender"))),
    "covariates": ("AN", 800, Model("gpcm", population=Multilevel("~ age + gender"))),
}


def bfi(scales: str, first: int, last: int) -> Responses:
    """As answered, with no item reversed."""
    whole, rows = load_example("bfi"), slice(first, last)
    own = [k for k, item in enumerate(whole.items) if item[0] in scales]
    return Responses(
        whole.scores[rows, own],
        tuple(whole.items[k] for k in own),
        whole.persons[rows],
        covariates=whole.covariates[rows].reset_index(drop=True),
        categories=tuple(whole.categories[k] for k in own),
    )


def _on_scales(model: Model, scales: str) -> Model:
    by_letter: Any = {scale: f"{scale}*" for scale in scales}
    return replace(model, dimensions=by_letter)


def _timed_fit(responses: Responses, model: Model) -> dict[str, Any]:
    fit(simulate(30, 6, response="m2pl"), "m2pl", sampling=Sampling(2, 20, persist=False))
    result, seconds = timed(partial(fit, responses, model, cores=1))
    run = result.diagnostics
    found = {"here": seconds, "converged": run.converged, "least ESS": run.min_ess_bulk}
    return found | {"draws": run.chains * run.draws_per_chain, "error": run.integration_error}


def beside_mhrm(response: str, first: int, last: int) -> dict[str, Any]:
    responses = bfi("ACENO", first, last)
    with tempfile.TemporaryDirectory() as folder:
        responses.to_frame().to_csv(file := Path(folder, "bfi.csv"), index=False)
        command = [os.environ.get("RSCRIPT", "Rscript"), _MHRM, response, file]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seconds, afterwards = map(float, printed.split()[-2:])
    ours = _timed_fit(responses, _on_scales(Model(response), "ACENO"))
    return ours | {"mirt": seconds, "mirt's estimates alone": seconds * (1 - afterwards)}


def speed() -> pd.DataFrame:
    """CPU-seconds of a default fit with scores, and of mirt's without errors or scores."""
    rows = pd.DataFrame(recorded(beside_mhrm, *case) for case in _SPEED_CASES)
    rows.insert(0, "data", ["{}, persons {} to {}".format(*case) for case in _SPEED_CASES])
    return rows.assign(ratio=rows["here"] / rows["mirt"])


def sparse_fit(n_items: int, answered: int) -> dict[str, Any]:
    responses = simulate(500, n_items, response="m2pl", n_dimensions=3, generator="model")
    ranks = np.random.default_rng(1).random(responses.scores.shape).argsort(axis=1)
    scores = np.where(ranks < answered, responses.scores, MISSING)
    return _timed_fit(replace(responses, scores=scores), NAMED["m2pl"])


def sparse() -> pd.DataFrame:
    """500 persons who each answer 24 items on three dimensions, out of 24 and out of 96."""
    return pd.DataFrame({"items": n} | recorded(sparse_fit, n, 24) for n in (24, 96))


def against_reference(name: str, sampling: Sampling | None = None) -> tuple[Fit, pd.DataFrame]:
    """Our estimates beside R's. `gap` is in its standard errors, or else in our SDs."""
    scales, n_persons, model = REFERENCE_FITS[name]
    result = fit(bfi(scales, 0, n_persons), _on_scales(model, scales), sampling=sampling, cores=1)
    ours = pd.concat([as_intercepts(result).items, result.population]).fillna({"item": ""})
    theirs = pd.read_csv(_REFERENCES / f"dimensions-{name}.csv").fillna({"item": ""})
    rows = theirs.merge(ours, "left", ["item", "parameter"])
    gap = (rows["median"] - rows["estimate"]) / rows["se"].fillna(rows["sd"])
    return result, rows.assign(gap=gap)


def gaps_from_reference(name: str) -> dict[str, Any]:
    result, rows = against_reference(name)
    gaps, ratio = rows["gap"].abs(), rows["sd"] / rows["se"]
    found = {"fit": name, "converged": result.diagnostics.converged, "estimates": len(rows)}
    found |= {"median gap": gaps.median(), "largest": gaps.max(), "over 1": int((gaps > 1).sum())}
    found["largest of the persons'"] = gaps[rows["item"] == ""].max()
    return found | {"SD / SE from": ratio.min(), "to": ratio.max()}


def agreement() -> pd.DataFrame:
    return pd.DataFrame(recorded(gaps_from_reference, name) for name in REFERENCE_FITS)


def fit_plainly(responses: Responses, model: Model, **settings: Any) -> tuple[Draws, Draws]:
    """stan/plain/dimensions.stan's draws under a Fit's names, and all its variables."""
    design, loadings = model.population.design(responses), model.latent.loadings(responses.items)
    data = cells(responses) | {
        "n_categories": responses.n_categories.max(),
        "graded": int(model.response == NAMED["graded"].response),
        "n_scales": len(loadings.names),
        "scale": loadings.sites + 1,
        "n_groups": len(design.groups.levels),
        "group": design.groups.index + 1,
        "n_predictors": len(design.predictors),
        "X": design.matrix.toarray(),
    }
    # From random abilities, a chain may head for a scale's mirror image, and stay at the wall.
    centred = responses.scores - responses.scores.mean(axis=0)
    sums = centred @ loadings.loads
    with_rest = np.vecdot(centred, sums[:, loadings.sites] - centred, axis=0)
    inits = {"residual": sums / sums.std(axis=0), "loading": np.copysign(0.6, with_rest)}
    inits |= {
        "mu_loading": 0.6,
        "tau_loading": 0.3,
        "scale_sd": [0.1, 0.5],
        "L": np.eye(len(sums.T)),
    }
    values = sample("dimensions", data, inits=inits, **settings)
    draws = {"a": values["a"], "d": values["d"]}
    draws |= {name: values[name][..., 0] for name in model.item_population()}
    draws["item_loading_sd[scale]"] = values["scale_sd"][..., 0]
    draws["item_sd[scale]"] = values["scale_sd"][..., 1] * np.cosh(draws["mu_loading"])
    for pair, (i, j) in loadings.correlations.items():
        draws[pair.name] = values["R"][..., i * len(loadings.names) + j]
    # Stan writes a matrix column by column.
    others, predictors = design.groups.levels[1:], design.predictors
    for n, label in enumerate(f"{name}: {x}" for name in loadings.names for x in others):
        draws |= {f"{x}[{label}]": values[f"{x}_others"][..., n] for x in ("mean", "sd")}
    for n, (name, x) in enumerate((name, x) for name in loadings.names for x in predictors):
        draws[f"coefficient[{name}: {x}]"] = values["beta"][..., n] / predictors[x].unit
    return draws, values


def with_reversed(responses: Responses, items: list[int]) -> Responses:
    """Only the true slopes are turned: nothing else of a reversed item is held to its truth."""
    assert responses.truth
    turned = np.isin(range(responses.n_items), items)
    scores = responses.n_categories - 1 - responses.scores
    scores = np.where(turned & responses.answered, scores, responses.scores)
    true = responses.truth.items | {"a": responses.truth.items["a"] * (1 - 2 * turned)}
    return replace(responses, scores=scores, truth=replace(responses.truth, items=true))


def with_covariates(test: Simulation) -> Responses:
    """Age raises the first dimension and lowers the last, and a treatment raises them all."""
    responses, rng = test.run(), np.random.default_rng([test.seed, 1])
    assert responses.truth
    loadings, items = test.kind.latent.loadings(responses.items), responses.truth.items
    table = pd.DataFrame({"age": rng.integers(20, 60, test.n_persons)})
    table["treated"] = rng.integers(2, size=test.n_persons)
    size = len(loadings.names)
    effects = pd.DataFrame([np.linspace(0.03, -0.03, size), [0.4] * size], table.columns)
    mean = (table - table.mean()).to_numpy() @ effects.to_numpy()
    overall, each, true = dimensions.persons(loadings, test.correlation, mean, np.ones(1), rng)
    for i, name in enumerate(loadings.names):
        true |= {f"coefficient[{name}: {x}]": value for x, value in effects[i].items()}
    scores = dimensions.respond(test.kind.response, items, np.column_stack([*each.values()]), rng)
    truth = Truth(items, overall, responses.truth.settings, each, true)
    return replace(responses, scores=scores, covariates=table.astype("str"), truth=truth)


def _design(name: str, seed: int) -> tuple[Responses, Model]:
    test = partial(Simulation, generator="model", n_dimensions=3, seed=seed)
    if name == "questionnaire":
        made = test(400, 25, response="mgraded", n_categories=6, n_dimensions=5, missing=0.05).run()
        return with_reversed(made, [0, 8, 9, 10, 11, 21, 24]), NAMED["mgraded"]
    if name in ("groups", "dif"):
        groups = GroupSimulation(
            sizes=(250, 150), sds=(1.2,), n_items=15, response="mgraded", n_dimensions=3, seed=seed
        )
        groups = replace(groups, dif_items=int(name == "dif"))
        return groups.run(), groups.model()
    if name == "covariates":
        model = Model("mgpcm", population=Multilevel("~ age + treated"))
        return with_covariates(test(300, 15, response="mgpcm")), model
    made = test(300, 15, response=name.partition("-")[0], cross_loading=0.2, missing=0.05).run()
    return made, NAMED[name]


# With how many data sets.
_DESIGNS = dict.fromkeys(("questionnaire", "groups", "dif", "covariates"), 8)
_DESIGNS |= dict.fromkeys(("mgpcm", "mgraded-unpooled", "m2pl", "m3pl"), 5)
_KINDS = {"a": "MDISC", "b": "MDIFF", "d": "intercepts", "c": "guessing"}


def replicate(name: str, seed: int) -> dict[str, Any]:
    responses, model = _design(name, seed)
    result = fit(responses, model, sampling=replace(STUDY, score_persons=True), cores=1, seed=seed)
    rows = against_truth(result).dropna(subset="truth")
    kind = rows["family"].str.replace(r"\[.*", "", regex=True).replace(_KINDS)
    kind = kind.mask(rows["parameter"] == "ability", "overall ability")
    found = rows.groupby(kind).agg(
        intervals=("covered", "size"), covered=("covered", "sum"), error=("error", "sum")
    )
    run = result.diagnostics
    about = {"converged": run.converged, "integration": run.integration_error}
    return found.rename_axis("kind").reset_index().assign(**about).to_dict("list")


def coverage() -> pd.DataFrame:
    """Of the 95% HDI, by design and then by kind of parameter, with errors over data sets."""
    cases = [name for n in range(max(_DESIGNS.values())) for name in _DESIGNS if n < _DESIGNS[name]]
    rows = pd.concat(
        pd.DataFrame(recorded(replicate, name, seed)).assign(design=name, seed=seed)
        for seed, name in enumerate(cases, 1)
    )
    of_model = rows[~rows["kind"].str.endswith("ability")]
    parts = [*of_model.groupby("design", sort=False), *rows.groupby("kind")]
    return pd.DataFrame({"of": name} | _summary(own) for name, own in parts)


def _summary(rows: pd.DataFrame) -> dict[str, float]:
    fits = rows.groupby("seed")
    sums, each = fits[["intervals", "covered", "error"]].sum(), fits.first()
    found = {"fits": len(sums), "converged": each["converged"].sum()}
    found |= {"largest error": each["integration"].max(), "intervals": sums["intervals"].sum()}
    for name, column in (("coverage", "covered"), ("bias", "error")):
        found[name] = sums[column].sum() / found["intervals"]
        apart = sums[column] - found[name] * sums["intervals"]
        found[f"{name} ±"] = apart.std() * np.sqrt(len(sums)) / found["intervals"]
    return found
