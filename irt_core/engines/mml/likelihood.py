"""The marginal log likelihood on a grid, with its gradient and observed information.

A response model is asked only for its log probabilities. Their derivatives are central differences
on a table of item × category × point, whose size does not depend on the number of persons.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from irt_core.engines.mml.parameters import Parameters
from irt_core.models.priors import Beta, Vector
from irt_core.posterior.design_effect import widening
from irt_core.posterior.grid import Grid, chunks
from irt_core.posterior.quadrature import indicators

_STEP, _OUTER_STEP = 1e-4, 1e-3
_NEGLIGIBLE_MASS = 1e-10


@dataclass(frozen=True)
class _Chunk:
    """Some patterns' posteriors."""

    rows: slice
    chosen: Vector  # (pattern, item × category)
    count: Vector
    mass: Vector  # (pattern, point)
    z: Vector  # the points, standardised by each pattern's prior
    sd: Vector  # (pattern, 1)
    log_likelihood: float


@dataclass(frozen=True)
class MarginalLikelihood:
    parameters: Parameters
    grid: Grid

    def value(self, x: Vector) -> float:
        """Without the priors on asymptotes."""
        table = self._tables(self.parameters.values(x))
        return sum(chunk.log_likelihood for chunk in self._chunks(x, table))

    def objective(self, x: Vector) -> tuple[float, Vector]:
        """What is maximised, and its gradient."""
        parameters = self.parameters
        table, derivatives = self._derivatives(parameters.values(x))
        value, gradient, _ = self._asymptotes_prior(x)
        counts = np.zeros(table.shape)
        for chunk in self._chunks(x, table):
            value += chunk.log_likelihood
            persons = chunk.mass * chunk.count[:, None]
            counts += (chunk.chosen.T @ persons).reshape(table.shape)
            if parameters.for_mean.size:
                by_mean, by_sd = persons * chunk.z / chunk.sd, persons * (chunk.z**2 - 1)
                gradient[parameters.of_mean] += (
                    by_mean.sum(axis=1) @ parameters.for_mean[chunk.rows]
                )
                gradient[parameters.of_sd] += by_sd.sum(axis=1) @ parameters.for_sd[chunk.rows]
        of_items = np.einsum("vkcq,kcq->kv", derivatives, counts).ravel()
        rest = np.zeros(parameters.size - parameters.of_mean.start)
        return value, gradient + parameters.gather @ np.r_[of_items, rest]

    def information(self, x: Vector) -> Vector:
        """By Louis's identity: what known abilities would give, less the score's variance."""
        parameters, values = self.parameters, self.parameters.values(x)
        table, derivatives = self._derivatives(values)
        counts, size = np.zeros(table.shape), parameters.gather.shape[1]
        missing, of_persons = np.zeros((size, size)), np.zeros((size - values.size,) * 2)
        scores = _by_cell(derivatives)
        for chunk in self._chunks(x, table):
            counts += (chunk.chosen.T @ (chunk.mass * chunk.count[:, None])).reshape(table.shape)
            missing += self._score_moments(chunk, scores, table.shape[1])[1]
            of_persons += self._persons_information(chunk)
        blocks = np.zeros((*values.shape, values.shape[1]))
        for v, step in enumerate(_OUTER_STEP * np.eye(values.shape[1])):
            change = self._derivatives(values - step)[1] - self._derivatives(values + step)[1]
            blocks[:, v] = np.einsum("vkcq,kcq->kv", change, counts) / (2 * _OUTER_STEP)
        observed = block_diag(*blocks, of_persons) - missing
        observed = parameters.gather @ (parameters.gather @ observed).T
        return (observed + observed.T) / 2 + np.diag(self._asymptotes_prior(x)[2])

    def sandwich(self, x: Vector, root: Vector) -> Vector:
        """A root of the covariance under survey weights, from one of the inverse information."""
        layout = self.parameters.layout
        if layout.weights is None or not root.size:
            return root
        table, derivatives = self._derivatives(self.parameters.values(x))
        squares, by_cell = layout.patterns_with(layout.weights**2).count, _by_cell(derivatives)
        to_unit, sums = self.parameters.gather.T @ root, np.zeros((2, *[root.shape[1]] * 2))
        for chunk in self._chunks(x, table):
            scores = self._score_moments(chunk, by_cell, table.shape[1])[0] @ to_unit
            sums += [scores.T * weight @ scores for weight in (chunk.count, squares[chunk.rows])]
        return root @ widening(*sums)

    def _tables(self, values: Vector) -> Vector:
        """Log probabilities, (..., item, category, point): of an item with a = 1 at a·θ + d."""
        layout, response = self.parameters.layout, self.parameters.layout.model.response
        logits = values[..., :1] * self.grid.points + values[..., 1:2]
        unit = response.at_logits(response.constrain(values[..., 2:]))
        # At its maximum, which is at infinity, an item without variation is certain.
        return response.log_probabilities(unit, logits) * layout.responses.varies[:, None, None]

    def _derivatives(self, values: Vector) -> tuple[Vector, Vector]:
        """The table, and its derivatives as (value, item, category, point)."""
        steps = _STEP * np.eye(values.shape[1])[1:, None]
        tables = self._tables(np.concatenate([values[None], values + steps, values - steps]))
        slopes = (tables[1 : len(steps) + 1] - tables[len(steps) + 1 :]) / (2 * _STEP)
        return tables[0], np.concatenate([slopes[:1] * self.grid.points, slopes])

    def _chunks(self, x: Vector, table: Vector) -> Iterator[_Chunk]:
        patterns, prior = self.parameters.layout.patterns, self.parameters.abilities(x)
        flat = table.reshape(-1, table.shape[2])
        for rows in chunks(len(patterns.count), sum(flat.shape)):
            own = rows if len(prior.mean) > 1 else slice(None)
            sd, count = prior.sd[own, None], patterns.count[rows].astype(float)
            z = (self.grid.points - prior.mean[own, None]) / sd
            chosen = indicators(patterns.scores[rows], table.shape[1])
            mass = chosen @ flat
            mass += self.grid.log_mass(prior[own])
            peak = mass.max(axis=1, keepdims=True)
            mass = np.exp(np.maximum(mass - peak, -80))
            total = mass.sum(axis=1, keepdims=True)
            value = float(count @ (peak + np.log(total)).ravel())
            yield _Chunk(rows, chosen, count, mass / total, z, sd, value)

    def _score_moments(
        self, chunk: _Chunk, scores: Vector, n_categories: int
    ) -> tuple[Vector, Vector]:
        """Over each pattern's posterior: its mean, and its variance summed over the persons."""
        parameters = self.parameters
        answers = parameters.layout.patterns.scores[chunk.rows]
        cells = np.where(answers >= 0, answers + n_categories * np.arange(answers.shape[1]), -1)
        for_mean, for_sd = parameters.for_mean[chunk.rows] / chunk.sd, parameters.for_sd[chunk.rows]
        size = parameters.gather.shape[1]
        mean, second = np.zeros((len(answers), size)), np.zeros((size, size))
        for point, of_cells in enumerate(scores):
            near = np.flatnonzero(chunk.mass[:, point] > _NEGLIGIBLE_MASS)
            if not len(near):
                continue
            score = of_cells.take(cells[near], axis=0).reshape(len(near), -1)
            if for_mean.size:
                z = chunk.z[near, point, None]
                score = np.hstack([score, z * for_mean[near], (z**2 - 1) * for_sd[near]])
            mass = chunk.mass[near, point, None]
            mean[near] += mass * score
            score *= np.sqrt(mass * chunk.count[near, None])
            second += score.T @ score
        summed = mean * np.sqrt(chunk.count[:, None])
        return mean, second - summed.T @ summed

    def _persons_information(self, chunk: _Chunk) -> Vector:
        for_mean = self.parameters.for_mean[chunk.rows] / chunk.sd
        for_sd = self.parameters.for_sd[chunk.rows]
        first, second = (chunk.count * (chunk.mass * chunk.z**n).sum(axis=1) for n in (1, 2))
        across = 2 * (for_mean.T * first) @ for_sd
        return np.block(
            [
                [(for_mean.T * chunk.count) @ for_mean, across],
                [across.T, 2 * (for_sd.T * second) @ for_sd],
            ]
        )

    def _asymptotes_prior(self, x: Vector) -> tuple[float, Vector, Vector]:
        """Its log density, gradient and curvature. Without it a 3PL seldom has a maximum."""
        value, (gradient, curvature) = 0.0, np.zeros((2, len(x)))
        for extra, own in self.parameters.extra_positions:
            if isinstance(prior := extra.prior, Beta):
                p, right, wrong = prior.constrain(x[own]), prior.alpha - 1, prior.beta - 1
                value += float(np.sum(right * np.log(p) + wrong * np.log1p(-p)))
                gradient[own] = right - (right + wrong) * p
                curvature[own] = (right + wrong) * p * (1 - p)
        return value, gradient, curvature


def _by_cell(derivatives: Vector) -> Vector:
    """(point, item × category, value), and a last row of zeros for a missing response."""
    scores = derivatives.reshape(len(derivatives), -1, derivatives.shape[3]).T
    return np.ascontiguousarray(np.pad(scores, ((0, 0), (0, 1), (0, 0))))
