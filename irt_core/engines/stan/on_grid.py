"""The posterior of stan/unidimensional.stan."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from irt_core.engines.stan.approximation import Approximation, approximate
from irt_core.engines.stan.coordinates import Coordinates
from irt_core.engines.stan.item_coordinates import item_coordinates
from irt_core.engines.stan.person_coordinates import (
    dif_coordinates,
    person_coordinates,
    trend_coordinate,
)
from irt_core.engines.stan.posterior import Posterior
from irt_core.engines.stan.run import Run
from irt_core.engines.stan.scale_directions import is_long_test
from irt_core.engines.stan.shape_coordinates import likely_density, shape_coordinates
from irt_core.models.latent.density import Abilities
from irt_core.models.layout import Layout
from irt_core.models.stan_data import stan_data
from irt_core.posterior.fit import Estimate, thinned
from irt_core.posterior.grid import Grid, needed_spacing

_GRID_DRAWS = 20


@dataclass(frozen=True)
class GridPosterior(Posterior):
    spacing: float
    extent: Abilities

    @classmethod
    def of(cls, layout: Layout) -> Self:
        responses, model, start = layout.responses, layout.model, approximate(layout)
        coordinates = (
            item_coordinates(start, layout)
            + person_coordinates(start.persons, layout)
            + shape_coordinates(start, layout)
            + trend_coordinate(start, layout)
            + dif_coordinates(start, layout)
            + cls._own_coordinates(start, layout)
        )
        extent = replace(start.persons.prior, density=likely_density(model.abilities))
        if layout.design.persons:
            # Given a person's factors, only a part of each wave's spread is left.
            extent = Abilities(extent.mean + np.outer([-3, 3], extent.sd), extent.sd / 3)
        return cls(
            layout,
            stan_data(layout) | coordinates.stan_data | coordinates.slots(),
            replace(coordinates.preconditioner(), wide=is_long_test(layout)),
            needed_spacing(model.response, start.items, responses.answered, extent),
            extent,
        )

    @classmethod
    def _own_coordinates(cls, start: Approximation, layout: Layout) -> Coordinates:
        """Those that a program has beyond stan/on_grid/prior.stan."""
        return Coordinates.of([])

    def _points(self, grid_density: float) -> dict[str, Any]:
        points = Grid.spaced(self.spacing, density=grid_density, extent=self.extent).points
        return {"n_points": len(points), "grid": points}

    def settled(self, pilot: Callable[[Posterior], Run]) -> Self:
        """A long test's first run moves too little along the scale to show how far it can go."""
        return self.tuned(pilot(self)) if is_long_test(self.layout) else self

    def tuned(self, pilot: Run) -> Self:
        response, answered = self.layout.model.response, self.layout.responses.answered
        items, extent = thinned(self.item_draws(pilot), _GRID_DRAWS), self._extent(pilot)
        spacing = needed_spacing(response, items, answered, extent)
        return replace(self, preconditioner=self._refined(pilot), spacing=spacing, extent=extent)

    def _extent(self, pilot: Run) -> Abilities:
        values, design = thinned(pilot.values, _GRID_DRAWS), self.layout.design
        mean, log_sd = values["group_mean"], np.log(values["residual_sd"])
        if design.blocks:
            offsets = design.matrix @ values["coefficients"].T
            mean = np.vstack([mean + offsets.min(), mean + offsets.max()])
        # The smallest SD sets the spacing, and has to be one that the chains will hardly reach.
        sd = np.exp(log_sd.mean(axis=0) + np.outer([-3, 1], log_sd.std(axis=0)))
        return Abilities(mean[:, None], sd, self.layout.model.latent.density(values))

    def checked(self, estimate: Estimate, run: Run) -> Estimate:
        spacing = Grid.spaced(self.spacing, extent=self.extent).spacing
        # stan/functions/resolvable.stan levels slopes off from here.
        knee = 3 / spacing * self.layout.model.response.link_scale
        slopes = estimate.items[estimate.items["parameter"] == "a"].set_index("item")["median"]
        slopes = slopes[self.layout.responses.varies].abs()
        if spacing < 2 * self.spacing and not (slopes > knee).any():
            return estimate
        problem = (
            f"Some items, most of all {slopes.idxmax()!r}, are too steep to measure. Look for "
            "items that copy each other, or use a tighter prior for discrimination."
        )
        return estimate.noting((problem,))
