"""Which fit would predict a new person's answers best. Ability is integrated out throughout."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from irt_core.analysis.checks.groups import Mask, chosen
from irt_core.analysis.checks.replicates import with_draws
from irt_core.analysis.checks.verdicts import Check, named
from irt_core.analysis.groups.waves import affordable_draws, marginal_log_likelihood
from irt_core.analysis.items.estimates import mean_items
from irt_core.data.responses import as_counts
from irt_core.data.values import counted
from irt_core.display import Display, Displayed
from irt_core.errors import InputError
from irt_core.models.model import Model
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit
from irt_core.posterior.grid import chunks
from irt_core.posterior.predictive import integrator

_FEWEST_DRAWS, _MOST_THINNED, _ROWS_TIMES_DRAWS = 100, 1000, 2_000_000
# Smoothing matters where a person's likelihood varies over the draws, so it starts with those.
_MOST_SMOOTHED = 5000
# Below this a difference is too small to matter, and its standard error is not to be trusted.
_SMALL_DIFFERENCE = 4.0
# With a p_loo below this a person's weights are all but equal, and a high Pareto k is noise.
_SWAY = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Displayed):
    """How well one fit predicts each person, when that person is left out.

    Attributes:
        persons: person, elpd_loo, p_loo, pareto_k, log_cpo, mean_log_likelihood, and
            log_likelihood (at the posterior mean). In the file's order, with NaN for a person who
            answered nothing. With survey weights, `weight` is what each counts for in the sums.
    """

    persons: pd.DataFrame
    fingerprint: str
    parameters: int
    draws: int
    converged: bool
    # With waves, a person has several rows of the responses. This is the person of each.
    owners: Indices | None = None

    @property
    def elpd_loo(self) -> float:
        """The expected log predictive density, summed over persons. Higher is better."""
        return _total(self.persons, "elpd_loo")

    @property
    def se(self) -> float:
        """The standard error of `elpd_loo`."""
        return _error_of_sum(self.persons.dropna(subset="elpd_loo"), "elpd_loo")

    @property
    def p_loo(self) -> float:
        """The effective number of parameters."""
        return _total(self.persons, "p_loo")

    @property
    def k_limit(self) -> float:
        return min(1 - 1 / np.log10(self.draws), 0.7)

    def _display(self) -> Display:
        lines = [f"elpd_loo {self.elpd_loo:,.1f} ± {self.se:,.1f}; p_loo {self.p_loo:,.1f}"]
        if self.persons["log_cpo"].isna().all():
            lines.append("Maximum likelihood has no posterior, so this is Akaike's estimate.")
        else:
            high = counted(_high_k(self.persons, self.k_limit), "person")
            lines.append(f"From {self.draws:,} draws. Pareto k is too high for {high}.")
        if not self.converged:
            lines.append("Do not rely on these figures: the fit did not converge.")
        persons = counted(self.persons["elpd_loo"].count(), "person")
        return Display(f"Leave-one-out prediction of {persons}", lines)


@dataclass(frozen=True, eq=False)
class Pointwise:
    """Each person's log likelihood, with ability integrated out."""

    values: Vector  # (person, chain, draw); 0 for a person who answered nothing
    draws: range  # which of each chain's
    persons: tuple[str, ...]
    answered: Mask


def pointwise(fit: Fit) -> Pointwise:
    """At every draw where that is cheap, and otherwise at evenly spaced ones."""
    responses, who = fit.responses, fit.layout.design.persons
    n_rows = responses.n_persons + 4 * responses.n_items * responses.n_categories.max()
    most = min(_ROWS_TIMES_DRAWS // n_rows, affordable_draws(fit) if who else math.inf)
    chains, length = next(iter(fit.draws.values())).shape[:2]
    if most < chains * length:
        most = np.clip(most, _FEWEST_DRAWS, _MOST_THINNED)
    kept = range(0, length, math.ceil(chains * length / most))
    draws, effects = (
        {name: values[:, :: kept.step] for name, values in part.items()}
        for part in (fit.draws, fit.effects)
    )
    values = log_likelihood(replace(fit, draws=draws, effects=effects), chains * len(kept))
    return Pointwise(values.reshape(-1, chains, len(kept)), kept, *_units(fit))


def leave_one_out(fit: Fit) -> Predictions:
    parameters, n_draws = fit.layout.n_free, _MOST_THINNED
    if fit.diagnostics.has_chains:
        values = pointwise(fit).values
        n_draws = values[0].size
        persons = _by_smoothing(values.reshape(len(values), -1), fit.layout.weights)
        persons["log_likelihood"] = log_likelihood(_at_means(fit), 1)[:, 0]
    else:
        persons = _by_akaike(fit, parameters)
    names, answered = _units(fit)
    persons[~answered] = np.nan
    persons.insert(0, "person", names)
    if fit.responses.weighted:
        persons["weight"] = fit.responses.effective_weights
    about = fit.responses.fingerprint, parameters, n_draws, fit.diagnostics.converged
    return Predictions(persons, *about, _owners(fit))


def _owners(fit: Fit) -> Indices | None:
    who = fit.layout.design.persons
    return who.index if who else None


def _units(fit: Fit) -> tuple[tuple[str, ...], Mask]:
    """Who is left out in turn, and whether each answered anything."""
    who, responses = fit.layout.design.persons, fit.responses
    answered = _by_person(responses.answered.any(axis=1), _owners(fit))
    return tuple(who.levels) if who else responses.persons, answered


def _high_k(persons: pd.DataFrame, limit: float) -> int:
    return int(((persons["pareto_k"] > limit) & (persons["p_loo"] > _SWAY)).sum())


def _by_smoothing(values: Vector, weights: Vector | None) -> pd.DataFrame:
    """To leave a person out is to divide by their likelihood, to the power of their weight."""
    from arviz_stats.base import array_stats

    n_draws, power = values.shape[1], np.ones(len(values)) if weights is None else weights
    log_cpo, lppd, variance = np.empty((3, len(values)))
    for rows in chunks(*values.shape):
        left_out = -power[rows, None] * values[rows]
        above = np.log(n_draws) if weights is None else logsumexp(values[rows] + left_out, axis=1)
        log_cpo[rows] = above - logsumexp(left_out, axis=1)
        lppd[rows] = logsumexp(values[rows], axis=1) - np.log(n_draws)
        variance[rows] = left_out.var(axis=1)
    smoothed = np.argsort(-variance)[:_MOST_SMOOTHED]
    smoothed = smoothed[variance[smoothed] > 1e-16]
    elpd, pareto_k = log_cpo.copy(), np.full(len(values), np.nan)
    if len(smoothed) and weights is None:
        elpd[smoothed], pareto_k[smoothed], _ = array_stats.loo(values[smoothed, None])
    elif len(smoothed):
        logs, pareto_k[smoothed] = array_stats.psislw(power[smoothed, None] * values[smoothed])
        elpd[smoothed] = logsumexp(logs + values[smoothed], axis=1) - logsumexp(logs, axis=1)
    columns = {"elpd_loo": elpd, "p_loo": lppd - elpd, "pareto_k": pareto_k, "log_cpo": log_cpo}
    return pd.DataFrame(columns | {"mean_log_likelihood": values.mean(axis=1)})


def _by_akaike(fit: Fit, parameters: int) -> pd.DataFrame:
    """For maximum likelihood. LOO on draws from its normal approximation can be far too low."""
    draws, effects = fit.scoring_draws
    at_estimate = log_likelihood(replace(fit, draws=draws, effects=effects), 1)[:, 0]
    each = parameters / (fit.responses.effective_weights @ fit.responses.answered.any(axis=1))
    unknown = dict.fromkeys(("pareto_k", "log_cpo", "mean_log_likelihood"), np.nan)
    columns = {"elpd_loo": at_estimate - each, "p_loo": each, **unknown}
    return pd.DataFrame(columns | {"log_likelihood": at_estimate})


def _at_means(fit: Fit) -> Fit:
    draws, effects = (
        {name: values.mean(axis=(0, 1))[None] for name, values in part.items()}
        for part in (fit.draws, fit.effects)
    )
    items = {name: values[None] for name, values in mean_items(fit).items()}
    return with_draws(fit, draws | items, effects)


def comparable(model: Model, other: Model) -> bool:
    """Whether both predict the same unit: a row, or a person in all their waves."""
    one, two = ([name.casefold() for name in x.population.row_id[:1]] for x in (model, other))
    return one == two


def _by_person(rows: Any, owners: Indices | None) -> Mask:
    return rows if owners is None else np.bincount(owners, chosen(owners >= 0, rows)) > 0


def log_likelihood(fit: Fit, n_draws: int) -> Vector:
    """(person, draw); 0 for a person who answered nothing."""
    n_draws = min(n_draws, math.prod(next(iter(fit.draws.values())).shape[:2]))
    if fit.layout.design.persons:  # blocks are given each person's sampled effects
        return marginal_log_likelihood(fit, n_draws)
    return integrator(fit).log_likelihood(n_draws)


def compare(
    fits: Mapping[str, Fit | Predictions] | Iterable[Fit], persons: Mask | None = None
) -> Check:
    """Ranks fits of the same responses by how well they predict a person who is left out.

    Args:
        fits: The fits, or a mapping from names of your choice to fits or to their `loo()`.
        persons: One boolean for each person, to compare on a group alone. The criteria that count
            parameters describe all the data, so a group's table leaves them out.

    Returns:
        `table` has a row for each fit, the best first, and `detail` each person's figures.
        `flagged` says that some fit is clearly worse than the best.
    """
    found = {
        name: leave_one_out(fit) if isinstance(fit, Fit) else fit
        for name, fit in (fits if isinstance(fits, Mapping) else _by_name(fits)).items()
    }
    return _ranked(found, persons)


def _by_name(fits: Iterable[Fit]) -> dict[str, Fit]:
    fits = list(fits)
    if len(by_name := {fit.model.name: fit for fit in fits}) < len(fits):
        raise InputError("Two of these fits' models share a name. Pass {name: fit, ...} instead.")
    return by_name


def _ranked(fits: Mapping[str, Predictions], persons: Mask | None) -> Check:
    if len({fit.fingerprint for fit in fits.values()}) != 1:
        raise InputError("Fits can be compared only if they are of the very same responses.")
    first = next(iter(fits.values()))
    if not all(fit.persons["person"].equals(first.persons["person"]) for fit in fits.values()):
        raise InputError(
            "A fit over waves predicts all of a person's waves at once, so it can be compared only "
            "with fits that follow the same persons."
        )
    group = None if persons is None else _by_person(persons, first.owners)
    kept = chosen(first.persons["elpd_loo"].notna().to_numpy(), group)
    frames = {name: fit.persons[kept] for name, fit in fits.items()}
    if "weight" in first.persons:
        weight = as_counts(first.persons["weight"].to_numpy()[kept])
        frames = {name: frame.assign(weight=weight) for name, frame in frames.items()}
    order = sorted(fits, key=lambda name: -_total(frames[name], "elpd_loo"))
    rows = []
    for name in order:
        fit, frame = fits[name], frames[name]
        frame = frame.assign(behind=frame["elpd_loo"] - frames[order[0]]["elpd_loo"])
        row = {
            "fit": name,
            "elpd_loo": _total(frame, "elpd_loo"),
            "se": _error_of_sum(frame, "elpd_loo"),
            "difference": _total(frame, "behind"),
            "difference_se": _error_of_sum(frame, "behind"),
            "p_loo": _total(frame, "p_loo"),
            "max_pareto_k": frame["pareto_k"].max(),
            "high_k": _high_k(frame, fit.k_limit),
            "converged": fit.converged,
            "LPML": _total(frame, "log_cpo"),
        }
        rows.append(row | (_criteria(frame, fit.parameters) if persons is None else {}))
    table = pd.DataFrame(rows)
    margin = (2 * table["difference_se"]).clip(lower=_SMALL_DIFFERENCE)
    table.insert(5, "worse", -table["difference"] > margin)
    detail = pd.concat(frames, names=["fit"]).reset_index("fit").reset_index(drop=True)
    decided = len(table) > 1 and table["converged"].all()
    return Check(bool(table["worse"].any()) if decided else None, _verdict(table), table, detail)


def _weights(persons: pd.DataFrame) -> Vector:
    return persons["weight"].to_numpy() if "weight" in persons else np.ones(len(persons))


def _total(persons: pd.DataFrame, column: str) -> float:
    return float((persons[column] * _weights(persons)).sum(min_count=1))


def _error_of_sum(persons: pd.DataFrame, column: str) -> float:
    weights = _weights(persons)
    deviations = persons[column] - _total(persons, column) / max(weights.sum(), 1)
    return float(np.sqrt(len(persons)) * (weights * deviations).std())


def _criteria(persons: pd.DataFrame, p: int) -> dict[str, float]:
    at_mean, mean = (
        -2 * _total(persons, name) for name in ("log_likelihood", "mean_log_likelihood")
    )
    log_n = np.log(_weights(persons).sum())
    return {
        "parameters": p,
        "log_likelihood": -at_mean / 2,
        "AIC": at_mean + 2 * p,
        "BIC": at_mean + p * log_n,
        "EAIC": mean + 2 * p,
        "EBIC": mean + p * log_n,
        "DIC": 2 * mean - at_mean,
    }


def _verdict(table: pd.DataFrame) -> str:
    best, others = table["fit"][0], table[1:]
    worse, level = others["fit"][others["worse"]], others["fit"][~others["worse"]]
    sentences = []
    if others.empty:
        sentences.append("There is one fit of these data, so nothing to compare it with yet.")
    if not table["converged"].all():
        failed = named(table["fit"][~table["converged"]])
        sentences.append(f"Do not rely on these figures, since {failed} did not converge.")
        return " ".join(sentences)
    if len(worse):
        sentences.append(
            f"{best} predicts new persons better than {' and '.join(worse)}, by more than two "
            "standard errors."
        )
    if len(level):
        sentences.append(
            f"The data cannot tell {best} from {' or '.join(level)} by a margin that matters: "
            "choose on other grounds, such as simplicity."
        )
    if high := table["high_k"].max():
        sentences.append(
            f"The estimate is rough for {named(table['fit'][table['high_k'] > 0])}, where Pareto k "
            f"is too high for up to {counted(high, 'person')}."
        )
    return " ".join(sentences)
