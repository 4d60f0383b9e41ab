"""The posterior of stan/testlets.stan."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from irt_core.engines.stan.approximation import Approximation
from irt_core.engines.stan.coordinates import Coordinates, scale_coordinate
from irt_core.engines.stan.on_grid import GridPosterior
from irt_core.engines.stan.posterior import Posterior
from irt_core.engines.stan.run import Run
from irt_core.models.latent.averaged import passage_nodes
from irt_core.models.latent.testlets import SPECIFIC, Passages, Testlets
from irt_core.models.layout import Layout
from irt_core.models.passage_patterns import node_data
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Draws, Estimate, thinned
from irt_core.posterior.passages import node_spacing

_FIRST_SD, _FIRST_SPACING = 0.6, 0.8
_NODE_DRAWS = 20
# Nodes this much further apart than they should be leave an error of about 1% in an integral.
_TOO_WIDE = 1.5
# The weight of the general slopes in choosing a bifactor's direction, against its own evidence.
_TOWARD_GENERAL = 0.1


@dataclass(frozen=True)
class PassagePosterior(GridPosterior):
    node_spacings: tuple[float, ...] = ()  # of each passage, once a run has shown its slopes

    @classmethod
    def _own_coordinates(cls, start: Approximation, layout: Layout) -> Coordinates:
        """For stan/parts/passages.stan."""
        testlets, passages = _of(layout)
        members, response = np.concatenate(passages.members), layout.model.response
        a, answered = start.items["a"][0], layout.responses.answered
        information = response.information(start.items, np.linspace(-1.5, 1.5, 5))[0].mean(axis=1)
        noise = [max(information[own].sum(), 1) ** -0.5 for own in passages.members]
        data = {
            "bifactor": int(testlets.bifactor),
            "n_passages": len(noise),
            "passage_size": list(map(len, passages.members)),
            "n_members": len(members),
            "member_item": members + 1,
            "testlet_scale": testlets.sd.scale,
            "departure_scale": testlets.departure.scale,
            "testlet_noise": noise,
            "member_side": a[members],
        }
        sd, error = min(_FIRST_SD, testlets.sd.scale), 6 / np.sqrt(answered.sum(axis=0) + 1)
        if testlets.bifactor:
            spread = np.minimum(error[members], testlets.departure.scale)
            return Coordinates.of(sd * a[members], spread, data=data)
        spread = np.minimum([error[own].mean() for own in passages.members], 0.8)
        return Coordinates.of([scale_coordinate(sd, x) for x in noise], spread, data=data)

    def _points(self, grid_density: float) -> dict[str, Any]:
        spacings = self.node_spacings or [_FIRST_SPACING] * self.fixed_data["n_passages"]
        nodes = [passage_nodes(spacing / grid_density) for spacing in spacings]
        own = node_data(self.layout, self.fixed_data["part_sizes"], nodes)
        return super()._points(grid_density) | own

    def settled(self, pilot: Callable[[Posterior], Run]) -> Self:
        """The starting values are those of a model without passages, which can be far off."""
        return self.tuned(pilot(self))

    def tuned(self, pilot: Run) -> Self:
        items = self.item_draws(pilot)
        sides = [_side(items["a"][0][:, x], items[SPECIFIC.name][0][:, x]) for x in self._members]
        return replace(
            super().tuned(pilot),
            fixed_data=self.fixed_data | {"member_side": np.concatenate(sides)},
            node_spacings=self._needed_spacings(pilot),
        )

    def checked(self, estimate: Estimate, run: Run) -> Estimate:
        used = np.array([np.diff(passage_nodes(x)[0])[0] for x in self.node_spacings])
        excess = used / self._needed_spacings(run)
        if excess.max() > _TOO_WIDE:
            name = _of(self.layout)[1].names[excess.argmax()]
            problem = (
                f"The items of the passage {name!r} go together too closely to measure. Look for "
                "items that copy each other, or join them into one rated item."
            )
            estimate = estimate.noting((problem,))
        return super().checked(estimate, run)

    def item_draws(self, run: Run) -> Draws:
        items = super().item_draws(run)
        specific, members = np.full(items["a"].shape, np.nan), np.concatenate(self._members)
        if _of(self.layout)[0].bifactor:
            specific[..., members] = run.values["specific"]
        else:
            sds = np.repeat(run.values["testlet_sd"], self.fixed_data["passage_size"], axis=-1)
            specific[..., members] = items["a"][..., members] * sds
        return items | {SPECIFIC.name: specific}

    def _latent(self, run: Run) -> Draws:
        testlets, passages = _of(self.layout)
        if testlets.bifactor:
            return super()._latent(run) | passages.equivalent_sds(self.item_draws(run))
        sds = {x.name: run.values["testlet_sd"][..., t].copy() for t, x in enumerate(passages.sds)}
        return super()._latent(run) | sds

    @property
    def _members(self) -> tuple[np.ndarray, ...]:
        return _of(self.layout)[1].members

    def _needed_spacings(self, run: Run) -> tuple[float, ...]:
        items, answered = thinned(self.item_draws(run), _NODE_DRAWS), self.layout.responses.answered
        return tuple(
            node_spacing(
                self.layout.model.response,
                {name: values[:, own] for name, values in items.items()},
                answered[:, own],
            )
            for own in self._members
        )


def _of(layout: Layout) -> tuple[Testlets, Passages]:
    assert layout.model.testlets and layout.passages
    return layout.model.testlets, layout.passages


def _side(a: Vector, specific: Vector) -> Vector:
    """From one passage's (draw, item) slopes: the direction in which they lie furthest from zero.

    That is the general slopes' own, unless the passage sets some of its items against the others.
    """
    general = a.mean(axis=0) / np.linalg.norm(a.mean(axis=0))
    products = specific.T @ specific / len(specific) * (1 - np.eye(len(general)))
    side = np.linalg.eigh(products + _TOWARD_GENERAL * np.outer(general, general))[1][:, -1]
    return side if side @ general >= 0 else -side
