"""A multidimensional model and its responses as stan/multidimensional.stan sees them."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from irt_core import paths
from irt_core.data.responses import MISSING, Responses
from irt_core.fitting.approximation import Approximation, approximate
from irt_core.fitting.chains import Run
from irt_core.fitting.coordinates import Coordinates, item_coordinates
from irt_core.fitting.nodes import FINE, Nodes, Whitened, batches, fine_nodes, matched_nodes
from irt_core.fitting.preconditioner import Preconditioner
from irt_core.fitting.result import Draws, thinned
from irt_core.models.item_priors import POPULATION
from irt_core.models.layout import Layout
from irt_core.models.loadings import Loadings
from irt_core.models.model import Model
from irt_core.models.patterns import Patterns
from irt_core.models.response import Dichotomous, Multidimensional
from irt_core.models.response.multidimensional import with_slopes
from irt_core.models.stan_data import item_prior_data, response_data

PROGRAM = paths.STAN / "multidimensional.stan"

_FIRST_NODES = {2: 16, 3: 32, 4: 32, 5: 64, 6: 128}
_MAX_NODES, _MAX_NUMBERS = 256, 20_000_000
# Limits on the SD, over draws, of the log likelihood's error. An error of s moves no posterior mean
# by more than s posterior SDs, and a typical one by s / √(number of parameters).
_AIMED_ERROR, MAX_ERROR = 0.4, 1.0
_CHECKED_DRAWS = 12
_FIRST_PARTIAL = 0.45  # the normal score of a partial correlation of 0.35


@dataclass(frozen=True)
class MultidimensionalPosterior:
    responses: Responses
    model: Model
    response: Multidimensional
    loadings: Loadings
    patterns: Patterns
    fixed_data: dict[str, Any]
    preconditioner: Preconditioner
    nodes: Nodes
    rng: np.random.Generator

    @classmethod
    def of(
        cls, responses: Responses, model: Model, rng: np.random.Generator
    ) -> "MultidimensionalPosterior":
        layout, response = Layout.of(responses, model), model.response
        assert isinstance(response, Multidimensional)
        loadings, patterns = response.loadings(responses.items), _shared_out(layout.patterns)
        loads, n_persons = loadings.loads, patterns.count.sum()
        start = _approximate(responses, replace(model, response=_plain(response)), loadings)
        n_turns, n_pairs = loads.sum() - len(loads), len(loadings.correlations)
        centre = np.r_[np.zeros(n_turns), np.full(n_pairs, _FIRST_PARTIAL)]
        places = item_coordinates(start, layout) + Coordinates.of(
            centre, (4 + n_persons / 8) ** -0.5
        )

        answered = patterns.scores != MISSING
        data = (
            response_data(layout)
            | item_prior_data(model)
            | places.stan_data
            | places.slots()
            | {
                "n_dimensions": len(loadings.names),
                "loads": loads.astype(int),
                "correlation_shape": response.correlation.shape,
                "fixed_guessing": 0 if response.extra_prior else response.guessing,
                "n_wrong": np.count_nonzero(responses.scores == 0, axis=0),
                "n_patterns": len(patterns.count),
                "count": patterns.count,
                "n_cells": answered.sum(axis=1),
                "cells": 2 * np.nonzero(answered)[1] + patterns.scores[answered],
            }
        )
        slopes = start.items["a"][..., None] * loads / np.linalg.norm(loads, axis=1)[:, None]
        first = with_slopes(start.items, slopes, loadings)
        first |= dict.fromkeys(loadings.correlations, np.array([0.4]))
        items, size = Whitened.of(response, loadings, first), _FIRST_NODES[len(loadings.names)]
        nodes = matched_nodes(patterns.scores, items.typical(), size, rng)
        diagonal = places.preconditioner()
        return cls(responses, model, response, loadings, patterns, data, diagonal, nodes, rng)

    def stan_data(self, grid_density: float = 1.0) -> dict[str, Any]:
        """The number of nodes follows from their measured error, so the density has no say."""
        rows = np.concatenate([self.nodes.points.mT, self.nodes.log_weight[:, None]], axis=1)
        nodes = {"n_nodes": rows.shape[2], "nodes": rows.ravel().round(4)}
        return self.fixed_data | self.preconditioner.stan_data() | nodes

    def recentred(self, pilot: Run) -> tuple["MultidimensionalPosterior", bool]:
        """With coordinates and nodes at the pilot's draws, and whether the old nodes served."""
        z, gradient = pilot.values["z"][0], pilot.values["gradient"][0]
        typical = self._whitened(self._draws(pilot), len(z)).typical()
        size = self.nodes.points.shape[1]
        nodes = matched_nodes(self.patterns.scores, typical, size, self.rng)
        checked = self._whitened(self._draws(pilot), _CHECKED_DRAWS)
        gaps = self._log_likelihood(self.nodes, checked) - self._log_likelihood(nodes, checked)
        moved = replace(self, preconditioner=self.preconditioner.refined(z, gradient), nodes=nodes)
        return moved, bool(gaps.std() < 3 * MAX_ERROR)

    def tuned(self, pilot: Run) -> "MultidimensionalPosterior":
        """Recentred, and with as many nodes as the pilot's draws call for."""
        moved, _ = self.recentred(pilot)
        draws, nodes = self._draws(pilot), moved.nodes
        typical, checked = (self._whitened(draws, n) for n in (pilot.shape[1], _CHECKED_DRAWS))
        exact = self._log_likelihood(None, checked)
        while (
            (size := 2 * nodes.points.shape[1]) <= _MAX_NODES
            and 2 * (nodes.points.size + nodes.log_weight.size) <= _MAX_NUMBERS
            and np.std(self._log_likelihood(nodes, checked) - exact, ddof=1) > _AIMED_ERROR
        ):
            nodes = matched_nodes(self.patterns.scores, typical.typical(), size, self.rng)
        return replace(moved, nodes=nodes)

    def item_draws(self, run: Run) -> Draws:
        items = {name: run.values[name].copy() for name in ("a", "b")}
        if self.response.extra_prior:
            items["c"] = run.values["extras"].copy()
        slopes = run.values["slopes"].reshape(*run.shape, *self.loadings.loads.shape)
        return with_slopes(items, slopes, self.loadings)

    def population_draws(self, run: Run) -> Draws:
        values, size = run.values["population"], len(self.loadings.names)
        # Stan writes a matrix column by column.
        transposed = run.values["factor"].reshape(*run.shape, size, size)
        matrices = transposed.mT @ transposed
        return {
            n: values[..., POPULATION.index(n)].copy() for n in self.model.item_population()
        } | {
            name: matrices[..., i, j].copy() for name, (i, j) in self.loadings.correlations.items()
        }

    def problems(self, items: pd.DataFrame) -> tuple[str, ...]:
        """None that the estimates alone show; see integration_error."""
        return ()

    def integration_error(self, run: Run) -> float:
        """The SD over draws of the sampled log likelihood less one from many, independent nodes."""
        checked = self._whitened(self._draws(run), _CHECKED_DRAWS)
        gaps = self._log_likelihood(self.nodes, checked) - self._log_likelihood(None, checked)
        return float(gaps.std(ddof=1))

    def _draws(self, run: Run) -> Draws:
        return self.item_draws(run) | self.population_draws(run)

    def _whitened(self, draws: Draws, at_most: int) -> Whitened:
        return Whitened.of(self.response, self.loadings, thinned(draws, at_most))

    def _log_likelihood(self, nodes: Nodes | None, draws: Whitened) -> np.ndarray:
        """Of each draw. With no nodes given, fine ones are made."""
        total, typical = np.zeros(len(draws.slopes)), draws.typical()
        for rows in batches(len(self.patterns.count), FINE):
            scores, count = self.patterns.scores[rows], self.patterns.count[rows]
            own = (
                Nodes(nodes.points[rows], nodes.log_weight[rows])
                if nodes
                else fine_nodes(scores, typical, self.rng)
            )
            total += [count @ own.posterior(scores, items)[1] for items in draws]
        return total


def _shared_out(patterns: Patterns) -> Patterns:
    """A common pattern would multiply its nodes' error, so it is split among several sets."""
    copies = np.sqrt(patterns.count).astype(int)
    rows = np.arange(len(copies)).repeat(copies)
    return Patterns(patterns.scores[rows], (patterns.count / copies)[rows], patterns.first[rows])


def _plain(response: Multidimensional) -> Dichotomous:
    return Dichotomous(guessing=response.guessing)


def _approximate(responses: Responses, plain: Model, loadings: Loadings) -> Approximation:
    """Each dimension is taken as a test of its own, and a shared item from its last one."""
    tests = (
        Responses(
            responses.scores[:, own], tuple(compress(responses.items, own)), responses.persons
        )
        for own in loadings.loads.T
    )
    parts = [approximate(Layout.of(test, plain)) for test in tests]
    item = np.nonzero(loadings.loads.T)[1]
    last = np.zeros(responses.n_items, int)
    last[item] = np.arange(len(item))
    values, score, information = (
        np.concatenate([getattr(part, name) for part in parts])[last]
        for name in ("values", "score", "information")
    )
    reliability = float(np.mean([part.reliability for part in parts]))
    tau = np.mean([part.tau for part in parts], axis=0)
    return replace(
        parts[0],
        values=values,
        score=score,
        information=information,
        reliability=reliability,
        tau=tau,
    )
