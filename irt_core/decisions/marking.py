"""From a person's answers on a form to their scores, and to a pass or a fail.

Everybody has the whole population's prior, so that no result depends on a person's group.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from irt_core.data.responses import MISSING
from irt_core.decisions.exam import Exam
from irt_core.decisions.standard import WLE
from irt_core.models.patterns import Indices, Scores, distinct_rows
from irt_core.models.priors import Vector
from irt_core.posterior.grid import Grid
from irt_core.posterior.likelihood import Likelihood
from irt_core.posterior.passages import likelihood_of
from irt_core.posterior.quadrature import quantiles
from irt_core.scoring.warm import Warm, warm_equation

_PERSONS_AT_ONCE = 2_500


@dataclass(frozen=True, eq=False)
class Marker:
    """Scores are (person, item of the form). A person who answered none of them gets NaN."""

    exam: Exam
    form: Indices
    _likelihoods: dict[int, Likelihood] = field(default_factory=dict)
    _equations: dict[int, Warm] = field(default_factory=dict)

    def posterior(self, scores: Scores, versions: Indices, cuts: Vector) -> Vector:
        """(person, 2 + cut): the mean, the SD, and the chance of being above each cut."""

        def read(mass: Vector) -> Vector:
            mean = mass @ self.grid.points
            sd = np.sqrt(mass @ self.grid.points**2 - mean**2)
            return np.column_stack([mean, sd, _chances_above(mass, self.grid, cuts)])

        return _each(lambda x, v: read(self._mass(x, v)), scores, versions, 2 + len(cuts))

    def warm(self, scores: Scores, versions: Indices) -> Vector:
        """(person, 2): Warm's score and its standard error."""

        def solve(some: Scores, version: int) -> Vector:
            if version not in self._equations:
                self._equations[version] = warm_equation(self.exam.fit, version, self.form)
            return self._equations[version].scores(some)

        return _each(solve, scores, versions, 2)

    def deciding_scores(self, rule: str, scores: Scores, versions: Indices) -> Vector:
        """What must reach a cut. The posterior's median does so when the chance is even."""
        if rule == WLE:
            return self.warm(scores, versions)[:, 0]

        def median(some: Scores, version: int) -> Vector:
            return quantiles(self._mass(some, version), self.grid, np.array([[0.5]]))

        return _each(median, scores, versions, 1)[:, 0]

    def raw_range(self, scores: Scores) -> tuple[Indices, Indices]:
        """The points earned, and the most that the missing answers could have made of them."""
        lacking = (scores == MISSING) @ (self.exam.fit.responses.n_categories[self.form] - 1)
        earned = scores.clip(0).sum(axis=1, dtype=np.intp)
        return earned, earned + lacking

    @cached_property
    def grid(self) -> Grid:
        fit = self.exam.fit
        on_form = np.isin(np.arange(fit.responses.n_items), self.form)
        return self.exam.everybody.fine_grid(fit.model.response, on_form[None])

    @cached_property
    def _log_prior(self) -> Vector:
        return np.log(self.exam.scoring.density(self.grid.points) + 1e-300)

    def _mass(self, scores: Scores, version: int) -> Vector:
        """(person, point): the posterior under each draw, averaged."""
        if version not in self._likelihoods:
            items = self.exam.scoring.items(version=version)
            self._likelihoods[version] = likelihood_of(self.exam.fit.layout, items, self.grid)
        on_test = np.full((len(scores), self.exam.fit.responses.n_items), MISSING, np.int8)
        on_test[:, self.form] = scores
        mass = np.zeros((len(scores), len(self.grid.points)))
        for draws, logs in self._likelihoods[version].by_draws(on_test):
            logs += self._log_prior[draws]
            logs -= logs.max(axis=2, keepdims=True)
            heights = np.exp(np.maximum(logs, -60, dtype=np.float32))
            mass += np.einsum("jd,jdq->jq", 1 / heights.sum(axis=2), heights)
        return mass / mass.sum(axis=1, keepdims=True)


def _each(
    work: Callable[[Scores, int], Vector], scores: Scores, versions: Indices, width: int
) -> Vector:
    """Once for each distinct pattern of each version, and a few at a time."""
    found = np.full((len(scores), width), np.nan)
    took_part: NDArray[np.bool_] = (scores != MISSING).any(axis=1)
    for version in np.unique(versions[took_part]):
        rows = np.flatnonzero((versions == version) & took_part)
        first, which, _ = distinct_rows(scores[rows])
        parts = np.array_split(rows[first], 1 + len(first) // _PERSONS_AT_ONCE)
        found[rows] = np.vstack([work(scores[part], int(version)) for part in parts])[which]
    return found


def _chances_above(mass: Vector, grid: Grid, cuts: Vector) -> Vector:
    """The reverse of `quantiles`, by the same interpolation."""
    cumulative = mass.cumsum(axis=1) - mass / 2 - np.gradient(mass, axis=1) / 12
    place = np.interp(cuts, grid.points, np.arange(len(grid.points)))
    left = np.minimum(place.astype(int), len(grid.points) - 2)
    before, after = (ndtri(cumulative[:, x].clip(1e-12, 1 - 1e-12)) for x in (left, left + 1))
    return ndtr(-before - (place - left) * (after - before))
