"""One ability, integrated out on a fine grid."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from irt_core.data.responses import Responses
from irt_core.models.latent.density import Abilities
from irt_core.models.patterns import Indices, Scores, distinct_rows
from irt_core.models.priors import Vector
from irt_core.models.response.base import linear_predictor
from irt_core.posterior.calibration import Calibration, levels_among
from irt_core.posterior.integrator import BLOCK_CELLS, ESTIMATES, Block, Integrator, person_table
from irt_core.posterior.likelihood import Likelihood
from irt_core.posterior.passages import likelihood_of
from irt_core.posterior.quadrature import describe, normalised, quantiles
from irt_core.posterior.strata import Stratum, scoring_sample, strata

_USUAL_POINTS = 64
# Enough to be worth working out the items' probabilities for.
_PERSONS_AT_ONCE = 2_500


@dataclass(frozen=True)
class GridBlock(Block):
    prior: Abilities
    likelihood: Callable[[], Likelihood]  # which replicated data never need

    def log_likelihood(self) -> Vector:
        return _integrals(self.likelihood(), self.scores, self.prior).T

    def abilities(self, rng: np.random.Generator) -> Vector:
        """Continuous, not grid points."""
        likelihood = self.likelihood()
        found = rng.random((likelihood.n_draws, len(self.rows))).T
        for draws, joint in _log_joints(likelihood, self.scores, self.prior):
            mass, shares = normalised(joint).reshape(-1, joint.shape[2]), found[:, draws]
            drawn = quantiles(mass, likelihood.grid, shares.reshape(-1, 1))
            found[:, draws] = drawn.reshape(shares.shape)
        return found.T

    def new_abilities(self, rng: np.random.Generator) -> Vector:
        return self.prior.sample(rng, (len(self.items["a"]), len(self.rows)))

    def linear_predictor(self, abilities: Vector) -> Vector:
        return linear_predictor(self.items, abilities[:, None])


class GridIntegrator(Integrator):
    def blocks(self, n_draws: int) -> Iterator[GridBlock]:
        fit, response = self.fit, self.fit.model.response
        width = max(fit.responses.n_items * fit.responses.n_categories.max(), _USUAL_POINTS)
        for stratum in strata(fit.layout, fit.draws, fit.effects, n_draws):
            likelihood, size = cache(partial(self._likelihood, stratum)), len(stratum.rows)
            cells = size * len(stratum.sd) * width
            for rows in np.array_split(stratum.rows, min(1 + cells // BLOCK_CELLS, size)):
                scores, prior = fit.responses.scores[rows], stratum.prior(rows)
                yield GridBlock(rows, scores, response, stratum.items, prior, likelihood)

    def log_likelihood(self, n_draws: int) -> Vector:
        fit = self.fit
        values = np.zeros((fit.responses.n_persons, n_draws))
        for stratum in strata(fit.layout, fit.draws, fit.effects, n_draws):
            scores, likelihood = fit.responses.scores[stratum.rows], self._likelihood(stratum)
            values[stratum.rows] = _by_pattern(_integrals, stratum, likelihood, scores)
        return values

    def own_scores(self) -> pd.DataFrame:
        """These draw on each person's covariates, clusters and other waves too."""
        fit, responses = self.fit, self.fit.responses
        estimates = np.full((responses.n_persons, len(ESTIMATES)), np.nan)
        for stratum in strata(fit.layout, *scoring_sample(fit)):
            scores, likelihood = responses.scores[stratum.rows], self._likelihood(stratum)
            estimates[stratum.rows] = _by_pattern(_estimates, stratum, likelihood, scores)
        return person_table(responses, estimates)

    def scores(self, answers: Responses) -> pd.DataFrame:
        calibration, took_part = Calibration(self.fit), answers.answered.any(axis=1)
        estimates = np.full((answers.n_persons, len(ESTIMATES)), np.nan)
        levels = np.column_stack([levels_among(x, answers) for x in calibration.factors])
        for group, version in np.unique(levels[took_part], axis=0):
            rows = np.flatnonzero((levels == (group, version)).all(axis=1) & took_part)
            stratum, grid = calibration.stratum(group, version)
            likelihood = likelihood_of(self.fit.layout, stratum.items, grid)
            estimates[rows] = _by_pattern(_estimates, stratum, likelihood, answers.scores[rows])
        return person_table(answers, estimates)

    def _likelihood(self, stratum: Stratum) -> Likelihood:
        response = self.fit.model.response
        grid = stratum.fine_grid(response, self.fit.responses.answered)
        return likelihood_of(self.fit.layout, stratum.items, grid)


def _by_pattern(
    work: Callable[[Likelihood, Scores, Abilities], Vector],
    stratum: Stratum,
    likelihood: Likelihood,
    scores: Scores,
) -> Vector:
    """A row for each person. If the stratum has predictors, the scores are its own."""
    own_priors = bool(stratum.design.shape[1])
    first, which, _ = distinct_rows(stratum.rows[:, None] if own_priors else scores)

    def part(rows: Indices) -> Vector:
        prior = stratum.prior(stratum.rows[rows] if own_priors else stratum.rows[:1])
        return work(likelihood, scores[rows], prior)

    return np.vstack([*map(part, np.array_split(first, 1 + len(first) // _PERSONS_AT_ONCE))])[which]


def _log_joints(
    likelihood: Likelihood, scores: Scores, prior: Abilities
) -> Iterator[tuple[slice, Vector]]:
    """(person, draw, point), a few draws at a time."""
    for draws, values in likelihood.by_draws(scores):
        values += likelihood.grid.log_mass(prior[draws].transposed())
        yield draws, values


def _integrals(likelihood: Likelihood, scores: Scores, prior: Abilities) -> Vector:
    """(person, draw), as logs."""
    found = np.empty((len(scores), likelihood.n_draws))
    for draws, joint in _log_joints(likelihood, scores, prior):
        top, heights = _heights(joint)
        found[:, draws] = top + np.log(heights.sum(axis=2, dtype=float))
    return found


def _estimates(likelihood: Likelihood, scores: Scores, prior: Abilities) -> Vector:
    """Of the posterior that is averaged over the draws."""
    mass = np.zeros((len(scores), len(likelihood.grid.points)))
    for _, joint in _log_joints(likelihood, scores, prior):
        heights = _heights(joint)[1]
        mass += np.einsum("jd,jdq->jq", 1 / np.einsum("jdq->jd", heights), heights)
    return describe(mass / mass.sum(axis=1, keepdims=True), likelihood.grid)


def _heights(logs: Vector) -> tuple[Vector, Vector]:
    """The highest of the last axis, and all as shares of it. Single precision is far quicker."""
    top = logs.max(axis=-1, keepdims=True)
    below = np.subtract(logs, top, out=np.empty(logs.shape, np.float32))
    return top[..., 0], np.exp(np.maximum(below, -60, out=below), out=below)
