"""Several abilities, integrated out by expectation propagation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from irt_core.data.responses import Responses
from irt_core.models.latent.density import STANDARD
from irt_core.models.patterns import Indices, Scores, distinct_rows
from irt_core.models.priors import Vector
from irt_core.models.response.base import linear_predictor
from irt_core.posterior.calibration import Calibration, levels_among
from irt_core.posterior.cohorts import Cohort, cohorts, newcomers
from irt_core.posterior.fit import HDI_PROBABILITY
from irt_core.posterior.grid import Grid
from irt_core.posterior.integrator import BLOCK_CELLS, ESTIMATES, Block, Integrator, person_table
from irt_core.posterior.quadrature import describe

_PERSONS_AT_ONCE = 1_200
_FOR_SCORES = 2.2  # quantiles need a denser grid than an integral does


@dataclass(frozen=True)
class DimensionBlock(Block):
    cohort: Cohort

    def log_likelihood(self) -> Vector:
        return self.cohort.log_likelihood(self.cohort.grid(), self.scores, self.rows)

    def abilities(self, rng: np.random.Generator) -> Vector:
        found = self.cohort.posteriors(self.cohort.grid(), self.scores, self.rows)
        return np.vstack([posterior.sample(rng) for _, posterior in found])

    def new_abilities(self, rng: np.random.Generator) -> Vector:
        factors = np.linalg.cholesky(self.cohort.covariance)
        standard = STANDARD.sample(rng, (len(factors), len(self.rows), factors.shape[-1]))
        return self.cohort.prior_means(self.rows) + standard @ factors.mT

    def linear_predictor(self, abilities: Vector) -> Vector:
        directions = self.cohort.axes[:, self.cohort.layout.loadings.sites]
        return linear_predictor(self.items, directions @ abilities.mT)


class DimensionIntegrator(Integrator):
    def blocks(self, n_draws: int) -> Iterator[DimensionBlock]:
        responses, response = self.fit.responses, self.fit.model.response
        for cohort in self._cohorts(n_draws):
            size = len(cohort.rows)
            cells = size * len(cohort.mean) * responses.n_items * responses.n_categories.max()
            n_blocks = 1 + max(cells // BLOCK_CELLS, size // _PERSONS_AT_ONCE)
            for rows in np.array_split(cohort.rows, min(n_blocks, size)):
                yield DimensionBlock(rows, responses.scores[rows], response, cohort.items, cohort)

    def log_likelihood(self, n_draws: int) -> Vector:
        values = np.zeros((self.fit.responses.n_persons, n_draws))
        for cohort in self._cohorts(n_draws):
            scores = self.fit.responses.scores[cohort.rows]
            values[cohort.rows] = _by_pattern(_integrals, cohort, cohort.grid(), scores)
        return values

    def log_likelihood_error(self, n_draws: int) -> Vector:
        """(draw,): the sum of `log_likelihood` over persons, less one by importance sampling."""
        errors = (x.log_likelihood_error(x.grid()).sum(axis=1) for x in self._cohorts(n_draws))
        return np.sum(list(errors), axis=0)

    def own_scores(self) -> pd.DataFrame:
        """These draw on each person's covariates too."""
        found = self._cohorts(self._n_draws)
        return self._table(self.fit.responses, ((cohort.rows, cohort) for cohort in found))

    def scores(self, answers: Responses) -> pd.DataFrame:
        fit, took_part = self.fit, answers.answered.any(axis=1)
        levels = np.column_stack([levels_among(x, answers) for x in Calibration(fit).factors])
        like = partial(newcomers, fit.layout, fit.draws, fit.effects, self._n_draws)
        kinds = np.unique(levels[took_part], axis=0)
        parts = ((np.flatnonzero((levels == x).all(axis=1) & took_part), like(*x)) for x in kinds)
        return self._table(answers, parts)

    def _table(self, answers: Responses, parts: Iterator[tuple[Indices, Cohort]]) -> pd.DataFrame:
        """Of overall ability, and then of each dimension."""
        suffixes = ["", *self.fit.layout.loadings.suffixes]
        estimates = np.full((answers.n_persons, len(suffixes) * len(ESTIMATES)), np.nan)
        for rows, cohort in parts:
            grid = cohort.grid(_FOR_SCORES)
            estimates[rows] = _by_pattern(_estimates, cohort, grid, answers.scores[rows])
        return person_table(answers, estimates, suffixes)

    @property
    def _n_draws(self) -> int:
        """Fewer persons, or a small group, leave more uncertainty to average over."""
        sizes = np.bincount(self.fit.layout.design.groups.index)
        return int(np.clip(40_000 / min(sizes.sum(), 5 * sizes.min()), 16, 256))

    def _cohorts(self, n_draws: int) -> Iterator[Cohort]:
        return cohorts(self.fit.layout, self.fit.draws, self.fit.effects, n_draws)


def _by_pattern(
    work: Callable[[Cohort, Grid, Scores, Indices], Vector],
    cohort: Cohort,
    grid: Grid,
    scores: Scores,
) -> Vector:
    """A row for each person. If the cohort has predictors, the scores are its own."""
    first, which, _ = distinct_rows(cohort.rows[:, None] if cohort.has_predictors else scores)
    parts = (
        work(cohort, grid, scores[part], cohort.rows[part] if cohort.has_predictors else part)
        for part in np.array_split(first, 1 + len(first) // _PERSONS_AT_ONCE)
    )
    return np.vstack(list(parts))[which]


def _integrals(cohort: Cohort, grid: Grid, scores: Scores, rows: Indices) -> Vector:
    return cohort.log_likelihood(grid, scores, rows).T


def _estimates(cohort: Cohort, grid: Grid, scores: Scores, rows: Indices) -> Vector:
    """Of the posterior that is averaged over the draws. Overall ability's is taken as normal."""
    n_draws, size = cohort.mean.shape
    mass, moments = np.zeros((size, len(grid.points), len(scores))), np.zeros((2, len(scores)))
    for draws, posterior in cohort.posteriors(grid, scores, rows):
        mass += [x.sum(axis=1) for x in posterior.mass]
        unit = np.sqrt(cohort.correlations[draws].sum(axis=(1, 2)))[:, None]
        mean = posterior.mean.sum(axis=0) / unit
        moments += np.sum([mean, mean**2 + posterior.covariance.sum(axis=(0, 1)) / unit**2], axis=1)
    mean, squares = moments / n_draws
    sd, z = np.sqrt(squares - mean**2), ndtri((1 + HDI_PROBABILITY) / 2)
    each = (describe((x / x.sum(axis=0)).T, grid) for x in mass)
    return np.column_stack([mean, sd, mean - z * sd, mean + z * sd, *each])
