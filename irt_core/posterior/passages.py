"""What answers say of the general ability, with each passage's factor integrated out.

Given the general ability, the passages and the items that are in none are independent.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from irt_core.models.latent.averaged import passage_nodes
from irt_core.models.latent.testlets import SPECIFIC, Passages
from irt_core.models.layout import Layout
from irt_core.models.patterns import Indices, Scores, distinct_rows
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.models.response.base import Items, linear_predictor
from irt_core.posterior.fit import Draws
from irt_core.posterior.grid import Grid, needed_spacing
from irt_core.posterior.likelihood import Likelihood, spline
from irt_core.posterior.quadrature import answer_matrix

_FLATTEST = 0.05
_SPACING_DRAWS = 20
# After a fit, nodes are as close as they would be to fit so many persons.
_AS_FOR_PERSONS = 500
_KNOTS_APART = 0.6  # at most, in ability; and no more than a logit on the steepest item
_CELLS = 1_000_000


def node_spacing(response: ResponseModel, items: Items, answered: NDArray[np.bool_]) -> float:
    """For one passage's (draw, item) values: to its factor, they are a test of their own."""
    slopes = abs(items[SPECIFIC.name]).clip(_FLATTEST)
    on_passage = response.parameters(slopes, 0 * slopes, response.extras(items))
    return needed_spacing(response, on_passage, answered)


@dataclass(frozen=True)
class IndependentPart:
    """A passage or, with one node, all the items that are in none.

    Given the general ability and a node, its items are independent.
    """

    response: ResponseModel
    positions: Indices
    items: Draws  # (..., item)
    nodes: Vector
    weights: Vector

    def log_probabilities(self, abilities: Vector, draws: slice = slice(None)) -> Vector:
        """(..., item, category, node, point)."""
        items = {name: values[draws] for name, values in self.items.items()}
        shifts = np.nan_to_num(items[SPECIFIC.name])[..., None, None] * self.nodes[:, None]
        logits = linear_predictor(items, abilities)[..., None, :] + shifts
        flat = logits.reshape(*logits.shape[:-2], -1)
        table = self.response.log_probabilities(
            self.response.at_logits(self.response.extras(items)), flat
        )
        return table.reshape(*table.shape[:-1], *logits.shape[-2:])

    def integrated(self, chosen: Any, abilities: Vector, draws: slice) -> Vector:
        """(sub-pattern, draw, point): log likelihoods, from the rows of an `answer_matrix`."""
        table = self.log_probabilities(abilities, draws).transpose(1, 2, 3, 0, 4)
        # Single precision is far quicker.
        joint = chosen @ table.reshape(chosen.shape[1], -1).astype(np.float32)
        joint = joint.reshape(len(joint), len(self.nodes), -1)
        top = joint.max(axis=1, keepdims=True)
        joint -= top
        heights = np.exp(np.maximum(joint, -60, out=joint), out=joint)
        logs = top[:, 0] + np.log(np.einsum("pmx,m->px", heights, self.weights.astype(np.float32)))
        return logs.reshape(len(logs), *table.shape[3:])


def independent_parts(
    response: ResponseModel, passages: Passages, items: Items, used: Indices | None = None
) -> list[IndependentPart]:
    """Of (draw, item) or (item,) values for all of a fit's items; of those `used`, if given."""
    parts = []
    for positions in (*passages.members, passages.lone):
        own = positions if used is None else np.intersect1d(positions, used)
        if not len(own):
            continue
        values = {name: x[..., own] for name, x in items.items()}
        nodes = np.zeros(1), np.ones(1)
        if positions is not passages.lone:
            some = {name: x.reshape(-1, len(own))[:_SPACING_DRAWS] for name, x in values.items()}
            everything = np.ones((_AS_FOR_PERSONS, len(own)), bool)
            nodes = passage_nodes(node_spacing(response, some, everything))
        parts.append(IndependentPart(response, own, values, *nodes))
    return parts


@dataclass(frozen=True)
class PassageLikelihood(Likelihood):
    passages: Passages

    @classmethod
    def on(cls, layout: Layout, items: Draws, grid: Grid) -> Self:
        assert layout.passages
        response, points = layout.model.response, grid.points
        slopes = abs(items["a"]) * response.slope_factor(layout.responses.n_categories)
        steepest = np.quantile(slopes.max(axis=1), 0.75) / response.link_scale
        needed = 1 + np.ptp(points) * max(steepest, 1 / _KNOTS_APART)
        n_knots, smooth = int(min(needed, len(points))), np.ones(slopes.shape[1], bool)
        return cls(response, items, grid, n_knots, smooth, layout.passages)

    @cached_property
    def parts(self) -> list[IndependentPart]:
        return independent_parts(self.response, self.passages, self.items)

    def by_draws(self, scores: Scores) -> Iterator[tuple[slice, Vector]]:
        points = self.grid.points
        knots, given = np.linspace(points[0], points[-1], self.n_knots), []
        width = self.parts[0].log_probabilities(np.zeros(1), slice(1)).shape[2]
        largest = len(scores) * len(points)
        for part in self.parts:
            first, which, _ = distinct_rows(own := scores[:, part.positions])
            chosen = answer_matrix(own[first], width).astype(np.float32)
            largest = max(largest, max(chosen.shape) * len(part.nodes) * len(knots))
            given.append((part, chosen, which))
        step = max(_CELLS // largest, 1)
        for start in range(0, self.n_draws, step):
            draws = slice(start, start + step)
            sums = np.zeros(())
            for part, chosen, which in given:
                sums = sums + part.integrated(chosen, knots, draws)[which]
            found = sums.reshape(-1, len(knots)) @ spline(len(knots), len(points))
            yield draws, found.reshape(len(scores), -1, len(points))


def likelihood_of(layout: Layout, items: Draws, grid: Grid) -> Likelihood:
    """Of any model with one general ability, from (draw, item) values."""
    if layout.passages:
        return PassageLikelihood.on(layout, items, grid)
    return Likelihood.of(layout.model.response, items, grid)
