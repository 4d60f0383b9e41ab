"""The parameters of the latent distribution that a fit reports, and their values."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from irt_core.models.latent.design import Design, Term
from irt_core.models.parameters import Draws, Parameter, Role
from irt_core.models.priors import Vector

MEAN = Parameter("mean", Role.ABILITY, "mean ability of {}")
SD = Parameter("sd", Role.ABILITY, "SD of {}")
CORRELATION = Parameter("correlation", Role.ABILITY, "correlation of {}")
COEFFICIENT = Parameter("coefficient", Role.ABILITY, "effect of {} on ability")
ICC = Parameter("icc", Role.ABILITY, "share of variance between the clusters of {}")
TOTAL_SD = Parameter("total_sd", Role.ABILITY, "SD of ability over all persons")

# The entries of a correlation matrix, each with its row and column.
Pairs = dict[Parameter, tuple[int, int]]


def correlations(names: Sequence[str], prefix: str = "", between: str = ", ") -> Pairs:
    pairs = combinations(range(len(names)), 2)
    return {CORRELATION.of(f"{prefix}{names[i]}{between}{names[j]}"): (i, j) for i, j in pairs}


def cluster_correlations(term: Term) -> Pairs:
    return correlations(tuple(term.varying), f"{term.clusters.name}: ")


def cluster_sd(clusters: str, coefficient: str = "intercept") -> Parameter:
    return SD.of(clusters if coefficient == "intercept" else f"{clusters}: {coefficient}")


def correlation_matrices(draws: Mapping[str, Vector], pairs: Pairs) -> Vector:
    """(..., row, column). With no pairs they are 1 × 1."""
    size = 1 + max((j for _, j in pairs.values()), default=0)
    matrices = np.ones((*draws["a"].shape[:-1], size, size))
    for parameter, (i, j) in pairs.items():
        matrices[..., i, j] = matrices[..., j, i] = draws[parameter.name]
    return matrices


def by_group(draws: Mapping[str, Vector], kind: Parameter, design: Design) -> Vector:
    """(..., group): the means or the SDs."""
    return np.stack([draws[kind.of(level).name] for level in design.groups.levels], axis=-1)


def reported(design: Design, effects: Mapping[str, Vector]) -> Draws:
    """In the user's units, from an engine's (..., element) values. The reference is listed too.

    Those are group_mean, residual_sd, coefficients and factors: F for each term or for the waves,
    by columns, where F·F' is the covariance of its effects.
    """
    found: dict[Parameter, Vector] = {}
    if design.has_moments:
        levels, sd = design.groups.levels, effects["residual_sd"]
        waves: dict[Parameter, Vector] = {}
        if design.persons:
            covariance = _covariance(effects["factors"], len(levels))
            covariance += np.eye(len(levels)) * sd[..., None] ** 2
            sd, waves = _split(covariance, correlations(levels))
            if design.reference is not None:
                sd[..., design.reference] = 1  # exactly, not to the figures that Stan writes
        for kind, values in ((MEAN, effects["group_mean"]), (SD, sd)):
            found |= {kind.of(level): values[..., g] for g, level in enumerate(levels)}
        found |= waves
    if design.predictors or design.terms:
        found |= _regression(design, effects)
    return {parameter.name: values for parameter, values in found.items()}


def _regression(design: Design, effects: Mapping[str, Vector]) -> dict[Parameter, Vector]:
    fixed = effects["coefficients"][..., : len(design.predictors)]
    found = {
        COEFFICIENT.of(name): fixed[..., i] / predictor.unit
        for i, (name, predictor) in enumerate(design.predictors.items())
    }
    between, first = {}, 0
    for term in design.terms:
        size, name = len(term.varying), term.clusters.name
        covariance = _covariance(effects["factors"][..., first : first + size**2], size)
        first += size**2
        sd, pairs = _split(covariance, cluster_correlations(term))
        for i, (coefficient, predictor) in enumerate(term.varying.items()):
            found[cluster_sd(name, coefficient)] = sd[..., i] / predictor.unit
        found |= pairs
        moments = _moments([x.values for x in term.varying.values()])
        between[name] = np.sum(covariance * moments, axis=(-2, -1))
    variance = effects["residual_sd"][..., 0] ** 2 + sum(between.values())
    found |= {ICC.of(name): own / variance for name, own in between.items()}
    if design.predictors:
        moments = _moments([x.values for x in design.predictors.values()], design.weights)
        variance = variance + np.sum(fixed @ moments * fixed, axis=-1)
    return found | {TOTAL_SD: np.sqrt(variance)}


def _moments(columns: list[Vector], weights: Vector | None = None) -> Vector:
    matrix = np.array(columns) * (1 if weights is None else np.sqrt(weights))
    return matrix @ matrix.T / matrix.shape[1]


def _covariance(factors: Vector, size: int) -> Vector:
    transposed = factors.reshape(*factors.shape[:-1], -1, size)
    return transposed.mT @ transposed


def _split(covariance: Vector, pairs: Pairs) -> tuple[Vector, dict[Parameter, Vector]]:
    """Into SDs and correlations."""
    sd = np.sqrt(np.einsum("...ii->...i", covariance))
    return sd, {x: covariance[..., i, j] / sd[..., i] / sd[..., j] for x, (i, j) in pairs.items()}
