"""Covariates and clusters: their effects, and what pooling did to small clusters."""

import numpy as np
import pandas as pd
from scipy import sparse

from irt_core.analysis.items.estimates import mean_items, median_first
from irt_core.analysis.items.population import with_meanings
from irt_core.errors import InputError
from irt_core.models.latent.design import Design, Term
from irt_core.models.latent.parameters import COEFFICIENT, CORRELATION, ICC, SD, TOTAL_SD
from irt_core.models.layout import Layout
from irt_core.models.parameters import Parameter
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit, thinned
from irt_core.posterior.grid import chunks
from irt_core.posterior.intervals import median_and_hdi
from irt_core.posterior.passages import likelihood_of
from irt_core.posterior.quadrature import normalised
from irt_core.posterior.strata import strata

_DRAWS = 1000
_SHIFTS = np.linspace(-3, 3, 301)  # in residual SDs


def coefficients(fit: Fit) -> pd.DataFrame:
    """The fit's rows for its predictors, in ability per unit of the file, with `name`.

    per_sd, with its _low and _high, is the effect of one SD of the predictor, predictor_sd.
    """
    rows, predictors = _rows(fit, COEFFICIENT), fit.layout.design.predictors
    unit = np.array([predictors[name].unit for name in rows["name"]])
    per_sd = {
        "per_sd": rows["median"] * unit,
        "per_sd_low": rows["hdi_low"] * unit,
        "per_sd_high": rows["hdi_high"] * unit,
        "predictor_sd": unit,
    }
    return rows.loc[:, :"hdi_high"].assign(**per_sd).join(rows.loc[:, "hdi_high":].iloc[:, 1:])


def variance_components(fit: Fit) -> pd.DataFrame:
    """The fit's rows for SDs and correlations of clusters, ICCs and the total SD."""
    return with_meanings(fit, _rows(fit, SD, CORRELATION, ICC, TOTAL_SD).drop(columns="name"))


def intraclass_correlations(fit: Fit) -> pd.DataFrame:
    return _rows(fit, ICC)


def cluster_terms(fit: Fit) -> dict[str, list[str]]:
    """Each kind of cluster, with the coefficients that vary over it."""
    terms = fit.layout.design.terms
    return {term.clusters.name: list(term.varying) for term in terms}


def cluster_effects(fit: Fit, clusters: str, coefficient: str = "intercept") -> pd.DataFrame:
    """cluster, persons, and the median and HDI of its gap from the average; lowest first."""
    design = fit.layout.design
    term, start = _term(design, clusters)
    if coefficient not in term.varying:
        raise InputError(f"{coefficient!r} does not vary over {clusters!r} in this fit.")
    size = len(term.clusters.levels)
    start += list(term.varying).index(coefficient) * size
    own = thinned({"x": fit.effects["coefficients"][..., start : start + size]}, _DRAWS)["x"]
    rows = _clusters(fit, term).join(median_and_hdi(own / term.varying[coefficient].unit))
    return rows.sort_values("median", ignore_index=True)


def cluster_means(fit: Fit, clusters: str) -> pd.DataFrame:
    """cluster, persons, share_of_points, raw, pooled, hdi_low, hdi_high; the smallest first.

    raw is the mean ability that makes the cluster's own answers most likely. It is missing where
    they set no limit to it, as when all are right.
    """
    layout, responses = fit.layout, fit.responses
    term, _ = _term(layout.design, clusters)
    rows, index = _clusters(fit, term), term.clusters.index
    took_part, effects = responses.answered.any(axis=1), thinned(fit.effects, _DRAWS)
    averaging = sparse.csr_array(
        (took_part / rows["persons"].to_numpy().clip(1)[index], (index, np.arange(len(index))))
    )
    means = (averaging @ layout.design.matrix @ effects["coefficients"].T).T + effects["group_mean"]
    points = np.bincount(index, responses.scores.clip(0).sum(axis=1))
    possible = np.bincount(index, responses.answered @ (responses.n_categories - 1))
    rows = rows.assign(
        share_of_points=points / possible.clip(1),
        raw=means.mean(axis=0) + _likeliest_shifts(fit, layout, index),
    ).join(median_and_hdi(means).rename(columns={"median": "pooled"}))
    return rows[rows["persons"] > 0].sort_values("persons", kind="stable", ignore_index=True)


def _likeliest_shifts(fit: Fit, layout: Layout, index: np.ndarray) -> Vector:
    """For each cluster, away from its pooled mean, with all else at its posterior mean."""
    items = {name: x[None, None] for name, x in mean_items(fit).items()}
    effects = {name: x.mean(axis=(0, 1), keepdims=True) for name, x in fit.effects.items()}
    totals = np.zeros((index.max() + 1, len(_SHIFTS)))
    for stratum in strata(layout, items, effects, 1):
        grid, sd = stratum.fine_grid(fit.model.response, fit.responses.answered), stratum.sd[0]
        likelihood = likelihood_of(layout, stratum.items, grid)
        centre = grid.points.mean()
        # Moving a normal prior by s of its SDs multiplies its density by exp(s·z − s²/2).
        tilts = np.exp(np.outer(grid.points - centre, _SHIFTS / sd) - _SHIFTS**2 / 2)
        for part in chunks(len(stratum.rows), len(_SHIFTS)):
            rows = stratum.rows[part]
            _, of_answers = next(likelihood.by_draws(fit.responses.scores[rows]))
            prior = stratum.prior(rows)[0]
            joint = of_answers[:, 0] + grid.log_mass(prior)
            gains = np.log(normalised(joint) @ tilts) - np.outer(prior.mean - centre, _SHIFTS / sd)
            np.add.at(totals, index[rows], gains)
    best = totals.argmax(axis=1)
    return np.where((best > 0) & (best < len(_SHIFTS) - 1), sd * _SHIFTS[best], np.nan)


def _rows(fit: Fit, *kinds: Parameter) -> pd.DataFrame:
    symbols = [kind.symbol for kind in kinds]
    labels = {name: x.label for name, x in fit.parameters.items() if x.symbol in symbols}
    rows = fit.population[fit.population["parameter"].isin(labels)]
    return median_first(rows.assign(name=rows["parameter"].map(labels))).reset_index(drop=True)


def _term(design: Design, clusters: str) -> tuple[Term, int]:
    """With the position of its first effect among the coefficients."""
    start = len(design.predictors)
    for term in design.terms:
        if term.clusters.name == clusters:
            return term, start
        start += len(term.varying) * len(term.clusters.levels)
    raise InputError(f"This fit has no clusters named {clusters!r}.")


def _clusters(fit: Fit, term: Term) -> pd.DataFrame:
    persons = np.bincount(term.clusters.index, fit.responses.answered.any(axis=1)).astype(int)
    return pd.DataFrame({"cluster": term.clusters.levels, "persons": persons})
