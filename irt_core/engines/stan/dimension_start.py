"""The starting approximation for several dimensions: each is first taken as a test of its own."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from irt_core.data.responses import Responses
from irt_core.engines.stan.approximation import Approximation, approximate
from irt_core.engines.stan.coordinates import Coordinates
from irt_core.engines.stan.item_coordinates import item_coordinates
from irt_core.engines.stan.person_coordinates import dif_coordinates, trend_coordinate
from irt_core.engines.stan.person_start import PersonStart
from irt_core.models.latent.dimensions import with_slopes
from irt_core.models.layout import Layout
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Draws

_LEAST_EIGENVALUE = 0.08


@dataclass(frozen=True)
class DimensionStart:
    layout: Layout
    items: Approximation
    persons: list[PersonStart]  # on each dimension
    correlations: Vector

    @classmethod
    def of(cls, layout: Layout) -> Self:
        tests = [_alone(layout, own) for own in layout.loadings.loads.T]
        parts = list(map(approximate, tests))
        persons = [part.persons for part in parts]
        return cls(layout, _joined(parts, layout), persons, _correlations(tests, parts))

    def coordinates(self) -> Coordinates:
        """In the order of stan/multidimensional.stan."""
        layout, loads = self.layout, self.layout.loadings.loads
        factor = np.linalg.cholesky(self.correlations)
        left = np.sqrt(np.cumsum(factor[:, ::-1] ** 2, axis=1)[:, ::-1])
        pairs = np.tril_indices(len(factor), -1)
        angles = ndtri((1 + factor[pairs] / left[pairs]) / 2)
        turns, error = np.zeros(loads.sum() - len(loads)), (4 + layout.patterns.count.sum() / 8)
        return (
            item_coordinates(self.items, layout, loads)
            + Coordinates.of(np.r_[turns, angles], error**-0.5)
            + self._of_persons()
            + trend_coordinate(self.items, layout)
            + dif_coordinates(self.items, layout)
        )

    def draws(self) -> tuple[Draws, Draws]:
        """As one draw of a fit, with its effects."""
        loadings, items = self.layout.loadings, self.items.items
        directions = loadings.loads / np.linalg.norm(loadings.loads, axis=1, keepdims=True)
        draws = with_slopes(items, items["a"][..., None] * directions, loadings)
        draws |= {
            x.name: self.correlations[None, i, j] for x, (i, j) in loadings.correlations.items()
        }
        names = {"group_mean": "mean", "residual_sd": "sd", "coefficients": "coefficients"}
        effects = {name: self._stacked(own) for name, own in names.items()}
        effects |= dict.fromkeys(("dif_log_a", "dif_b"), np.zeros(self.layout.cells.max() + 1))
        return {n: x[None] for n, x in draws.items()}, {
            n: x[None, None] for n, x in effects.items() if x.size
        }

    def _of_persons(self) -> Coordinates:
        population, design = self.layout.model.population, self.layout.design
        free = np.tile(np.arange(len(design.groups.levels)) != design.reference, len(self.persons))
        precision = np.concatenate([np.bincount(x.group, x.weight) for x in self.persons])
        sd, of_predictors = self._stacked("sd"), [x.information.diagonal() for x in self.persons]
        return (
            Coordinates.of(
                self._stacked("mean") * free, (precision + population.mean.sd**-2) ** -0.5, free
            )
            + Coordinates.of(
                np.log(sd) * free, (precision * sd**2 + population.sd.sdlog**-2) ** -0.5, free
            )
            + Coordinates.of(
                self._stacked("coefficients"), (np.concatenate(of_predictors) + 1) ** -0.5
            )
        )

    def _stacked(self, name: str) -> Vector:
        return np.concatenate([getattr(part, name) for part in self.persons])


def _alone(layout: Layout, own: np.ndarray) -> Layout:
    whole, dif = layout.responses, layout.dif
    responses = Responses(
        whole.scores[:, own],
        tuple(compress(whole.items, own)),
        whole.persons,
        categories=tuple(compress(whole.categories, own)),
        weights=whole.weights,
    )
    return replace(
        layout,
        responses=responses,
        model=replace(layout.model, dimensions=None, features=None),
        dif=dif and replace(dif, seen=dif.seen[:, own], tested=dif.tested[own]),
    )


def _joined(parts: list[Approximation], layout: Layout) -> Approximation:
    """An item on several dimensions is taken from its last one."""
    item = np.nonzero(layout.loadings.loads.T)[1]
    last = np.zeros(layout.responses.n_items, int)
    last[item] = np.arange(len(item))

    def joined(owners: list[Any], by_item: tuple[str, ...], shared: tuple[str, ...]) -> Any:
        each = {name: np.concatenate([vars(x)[name] for x in owners])[last] for name in by_item}
        means = {name: np.mean([vars(x)[name] for x in owners], axis=0) for name in shared}
        return replace(owners[0], **each, **means)

    width = max(part.values.shape[1] for part in parts)
    parts = [_widened(part, width) for part in parts]
    whole = joined(parts, ("values", "takers", "score", "information"), ("reliability",))
    score, information = (np.hstack([x.by_version[i] for x in parts])[:, last] for i in (0, 1))
    population = joined([x.population for x in parts], ("counted", "sign"), ("mu", "tau", "shares"))
    return replace(whole, by_version=(score, information), population=population)


def _widened(part: Approximation, width: int) -> Approximation:
    """With the slots of extras that only other dimensions' items have."""
    own = part.values.shape[1]
    after = (0, 0), (0, width - own)
    information = np.tile(np.eye(width), (len(part.values), 1, 1))
    information[:, :own, :own] = part.information
    values = np.pad(part.values, after, constant_values=np.nan)
    return replace(part, values=values, score=np.pad(part.score, after), information=information)


def _correlations(tests: list[Layout], parts: list[Approximation]) -> Vector:
    """Those of the sums that the slopes weigh, corrected for unreliability."""
    sums = []
    for test, part in zip(tests, parts, strict=True):
        scores, answered = test.responses.scores, test.responses.answered
        usual = (scores * answered).sum(axis=0) / answered.sum(axis=0).clip(1)
        total = ((scores - usual) * answered) @ part.items["a"][0]
        sums.append(total / (np.linalg.norm(total) + 1e-9) / np.sqrt(max(part.reliability, 0.3)))
    matrix, identity = np.array(sums) @ np.array(sums).T, np.eye(len(sums))
    off = matrix * (1 - identity)
    return identity + off / max(1, -np.linalg.eigvalsh(off)[0] / (1 - _LEAST_EIGENVALUE))
