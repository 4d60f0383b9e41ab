"""Whether a pilot's promises about its decisions are kept.

The *real* figure is that of the rule which the pilot yields, as it marks new persons who answer
under the true items. It is counted from their answers, and never taken from the model.
"""

import itertools
import tracemalloc
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import norm

from benchmarks.league import answers, as_responses
from benchmarks.records import recorded, timed
from irt_core.data.responses import Responses
from irt_core.decisions.blueprint import Blueprint
from irt_core.decisions.marking import Marker
from irt_core.decisions.pass_marks import classify, marker_for
from irt_core.decisions.short_forms import assemble
from irt_core.decisions.standard import Standard
from irt_core.engines.baselines import BASELINES, POOLING, Baseline
from irt_core.engines.fitting import fit
from irt_core.models.model import Model
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit
from irt_core.posterior.sampling import STUDY
from irt_core.scoring.persons import score
from irt_core.simulation import simulate
from tests.long_fits import written_fit

_CUTS = -1.0, 0.0, 0.5, 1.0
_ITEMS, _SHORT, _NEW = 30, 10, 60_000
_PILOTS = 160
Promises = dict[str, dict[str, float]]  # by figure: estimate, low, high, plug_in and real


def pilot_promises(size: int, seed: int) -> dict[str, Promises]:
    """By method, on one simulated pilot."""
    pilot = simulate(size, _ITEMS, generator="model", tau_a=0.35, seed=1000 * size + seed)
    assert pilot.truth
    a, b, cut = pilot.truth.items["a"], pilot.truth.items["b"], _CUTS[seed % len(_CUTS)]
    rng, standard = np.random.default_rng(seed), Standard(values=(cut,))
    abilities = norm.ppf((np.arange(_NEW) + 0.5) / _NEW)
    chances = expit(a * (abilities[:, None] - b)).astype(np.float32)
    sittings = (rng.random((2, *chances.shape), np.float32) < chances).astype(np.int8)
    found = {}
    for baseline in BASELINES:
        result = _fitted(pilot, baseline, seed)
        marker = marker_for(result, standard)
        slopes = result.items.query("parameter == 'a'")["median"].to_numpy().clip(-5, 5)
        passes = _screened(marker, sittings.reshape(-1, _ITEMS), slopes, cut).reshape(2, -1)
        real = {
            "accuracy": (passes == (abilities >= cut)).mean(),
            "consistency": (passes[0] == passes[1]).mean(),
            "pass_rate": passes.mean(),
        }
        promises = _beside(classify(result, standard).judgement.figures.loc[0], real)
        short = assemble(result, Blueprint(_SHORT, standard), other_lengths=False)
        real = _enumerated(Marker(marker.exam, short.rule.takers.form), a, b, cut)
        found[baseline.key] = promises | _beside(short.figures.set_index("figure"), real, "short ")
    return found


def _fitted(pilot: Responses, baseline: Baseline, seed: int, like: Model | None = None) -> Fit:
    sampling = replace(STUDY, draws=400, score_persons=True)
    return fit(pilot, baseline.model(like or Model()), seed=seed, sampling=sampling, cores=1)


def _passes(marker: Marker, scores: np.ndarray, cut: float) -> np.ndarray:
    return _chances(marker, scores, cut) >= 0.5


def _chances(marker: Marker, scores: np.ndarray, cut: float) -> Vector:
    return marker.posterior(scores, np.full(len(scores), -1), np.array([cut]))[:, 2]


def _screened(marker: Marker, scores: np.ndarray, slopes: Vector, cut: float) -> np.ndarray:
    """The rule marks a sample, and then everybody near the ranks where its results were mixed."""
    order, step = np.argsort(scores @ slopes), len(scores) // 600
    sample = _passes(marker, scores[order[::step]], cut)
    first, last = np.r_[sample, True].argmax(), len(sample) - np.r_[sample[::-1], False].argmin()
    start, end = max(min(first, last) - 3, 0) * step, (max(first, last) + 2) * step
    passes = np.zeros(len(scores), bool)
    passes[order[end:]] = True
    passes[order[start:end]] = _passes(marker, scores[order[start:end]], cut)
    return passes


def _enumerated(marker: Marker, a: Vector, b: Vector, cut: float) -> dict[str, float]:
    """Exactly, over every pattern of answers."""
    a, b = a[marker.form], b[marker.form]
    patterns = np.array(list(itertools.product((0, 1), repeat=len(a))), np.int8)
    abilities = cut + np.arange(-6.99, 7, 0.02)
    logits = a[:, None] * (abilities - b[:, None])
    likelihood = np.exp(patterns @ logits - np.logaddexp(0, logits).sum(axis=0))
    passing, at_cut = _passes(marker, patterns, cut) @ likelihood, expit(a * (cut - b))
    right = np.where(abilities > cut, passing, 1 - passing)
    return {
        "accuracy": np.average(right, weights=norm.pdf(abilities)),
        "information": a**2 @ (at_cut * (1 - at_cut)),
    }


def _beside(claimed: Any, real: dict[str, Any], prefix: str = "") -> Promises:
    return {prefix + x: dict(claimed.loc[x]) | {"real": float(y)} for x, y in real.items()}


def _table(runs: dict[tuple, dict[str, Promises]], keys: list[str]) -> pd.DataFrame:
    """`runs` is by the keys and then a seed."""
    rows = pd.DataFrame(
        dict(zip([*keys, "seed"], key, strict=True)) | {"figure": figure, "method": method} | values
        for key, run in runs.items()
        for method, promises in run.items()
        for figure, values in promises.items()
    )
    rows = rows.assign(
        error=rows["estimate"] - rows["real"],
        miss=(rows["estimate"] - rows["real"]).abs(),
        covered=rows["real"].between(rows["low"], rows["high"]),
    )
    at_one_cut = rows.groupby(["figure", *keys, "method", rows["seed"] % len(_CUTS)])["error"]
    rows["bias"] = at_one_cut.transform("mean").abs()
    pooled = rows[rows["method"] == POOLING.key]
    rows["behind"] = 0.0
    for _, own in rows.groupby("method"):
        rows.loc[own.index, "behind"] = pooled["real"].to_numpy() - own["real"].to_numpy()
    return (
        rows.groupby(["figure", *keys, "method"], sort=False)
        .agg(
            pilots=("real", "size"),
            real=("real", "mean"),
            claimed=("estimate", "mean"),
            se=("error", "sem"),
            plug_in=("plug_in", "mean"),
            worst_cut=("bias", "max"),
            mean_miss=("miss", "mean"),
            within_2=("miss", lambda x: (x <= 0.02).mean()),
            covered=("covered", "mean"),
            pooling_gains=("behind", "mean"),
            gain_se=("behind", "sem"),
        )
        .reset_index()
        .sort_values("figure", kind="stable")
    )


def promises(pilots: int = _PILOTS) -> pd.DataFrame:
    cases = ((size, seed) for seed in range(pilots) for size in (100, 500))
    return _table({case: recorded(pilot_promises, *case) for case in cases}, ["persons"])


def real_promises(test: str, seed: int) -> dict[str, Promises]:
    """A pilot of 100 marks everybody else, whose abilities are judged by a fit of their own."""
    everybody, cut = as_responses(answers(test)), _CUTS[seed % len(_CUTS)]
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(everybody.answered.any(axis=1)))
    pilot, rest, standard = (
        _rows(everybody, rows[:100]),
        _rows(everybody, rows[100:]),
        Standard(values=(cut,)),
    )
    above = _chances(marker_for(_fitted(rest, BASELINES[0], seed), standard), rest.scores, cut)
    found = {}
    for baseline in (BASELINES[0], POOLING):
        result = _fitted(pilot, baseline, seed)
        marker = marker_for(result, standard)
        passes = _passes(marker, rest.scores, cut)
        real = {"accuracy": np.where(passes, above, 1 - above).mean(), "pass_rate": passes.mean()}
        promises = _beside(classify(result, standard).judgement.figures.loc[0], real)
        short = assemble(result, Blueprint(pilot.n_items // 3, standard), other_lengths=False)
        form = short.rule.takers.form
        whole = rest.answered[:, form].all(axis=1)
        passes = _passes(Marker(marker.exam, form), rest.scores[whole][:, form], cut)
        real = {"accuracy": np.where(passes, above[whole], 1 - above[whole]).mean()}
        found[baseline.key] = promises | _beside(short.figures.set_index("figure"), real, "short ")
    return found


def _rows(responses: Responses, rows: np.ndarray) -> Responses:
    persons = tuple(responses.persons[n] for n in rows)
    return Responses(
        responses.scores[rows], responses.items, persons, categories=responses.categories
    )


def real_tests(pilots: int = 24) -> pd.DataFrame:
    cases = ((test, seed) for seed in range(pilots) for test in ("icar", "sat12"))
    return _table({case: recorded(real_promises, *case) for case in cases}, ["test"])


# How the data are simulated, and the response model that is fitted.
_HARD: dict[str, tuple[dict[str, Any], str]] = {
    "15% dead or reversed": ({"bad_items": 0.15}, "2pl"),
    "40% missing": ({"missing": 0.4}, "2pl"),
    "guessing, fitted as 2PL": ({"response": "3pl"}, "2pl"),
    "passages, ignored": ({"n_testlets": 4}, "2pl"),
    "graded": ({"response": "graded", "n_items": 8}, "graded"),
}


def hard_promises(name: str, seed: int) -> dict[str, Promises]:
    settings, response = _HARD[name]
    everybody = simulate(**{"n_persons": 8_200, "n_items": 20, "seed": seed} | settings)
    assert everybody.truth
    cut, pilot = _CUTS[seed % len(_CUTS)], _rows(everybody, np.arange(200))
    result = _fitted(pilot, POOLING, seed, Model(response=response))  # type: ignore[arg-type]
    standard = Standard(values=(cut,))
    passes = _passes(marker_for(result, standard), everybody.scores[200:], cut)
    real = {"accuracy": (passes == (everybody.truth.abilities[200:] >= cut)).mean()}
    return {POOLING.key: _beside(classify(result, standard).judgement.figures.loc[0], real)}


def hard_cases(pilots: int = 12) -> pd.DataFrame:
    cases = ((name, seed) for seed in range(pilots) for name in _HARD)
    return _table({case: recorded(hard_promises, *case) for case in cases}, ["data"])


def decision_cost(n_persons: int, n_items: int) -> dict[str, float]:
    """Beside scoring the same persons, on a written-down posterior."""
    result = written_fit(simulate(n_persons, n_items, missing=0.05), shape=(4, 250))
    jobs = {
        "score": lambda: score(result, result.responses),
        "cut": lambda: classify(result, Standard()),
        "form": lambda: assemble(result, Blueprint(n_items // 4, between=(-1, 1))),
    }
    found = {f"{name}, s": timed(job)[1] for name, job in jobs.items()}
    tracemalloc.start()
    jobs["cut"]()
    found["cut, MB"] = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return found


def growth() -> pd.DataFrame:
    sizes = (500, 30), (100_000, 40), (2_000, 1_000)
    return pd.DataFrame(
        {"persons": n, "items": k} | recorded(decision_cost, n, k) for n, k in sizes
    )
