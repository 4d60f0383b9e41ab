"""A model and its responses as the Stan program sees them."""

from dataclasses import dataclass, replace
from typing import Any

from irt_core import paths
from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.fitting.approximation import approximate
from irt_core.fitting.chains import Run
from irt_core.fitting.grid import Grid, needed_spacing
from irt_core.fitting.preconditioner import Preconditioner
from irt_core.fitting.result import Draws, thinned
from irt_core.models.item_priors import POPULATION
from irt_core.models.model import Model
from irt_core.models.patterns import collapse, pack
from irt_core.models.response import ITEM_PARAMETERS
from irt_core.models.stan_data import item_prior_data

PROGRAM = paths.STAN / "unidimensional.stan"


@dataclass(frozen=True)
class Posterior:
    responses: Responses
    model: Model
    fixed_data: dict[str, Any]
    preconditioner: Preconditioner
    spacing: float

    @classmethod
    def of(cls, responses: Responses, model: Model) -> "Posterior":
        if responses.n_items < 2 or responses.answered.any(axis=1).sum() < 2:
            raise InputError("A fit needs at least two items, and two persons with answers.")
        patterns, count = collapse(responses.scores)
        start = approximate(patterns, count, model.item_prior)
        data = pack(patterns, count) | item_prior_data(model.item_prior) | start.stan_data
        spacing = needed_spacing(start.items, responses.answered)
        return cls(responses, model, data, start.preconditioner, spacing)

    def stan_data(self, grid_density: float = 1.0) -> dict[str, Any]:
        grid = Grid.spaced(self.spacing, density=grid_density)
        quadrature = {
            "n_points": len(grid.points),
            "grid": grid.points,
            "log_weight": grid.log_weight,
        }
        return self.fixed_data | self.preconditioner.stan_data() | quadrature

    def tuned(self, pilot: Run) -> "Posterior":
        """With the coordinates and the grid that the pilot's draws call for."""
        z, gradient = pilot.values["z"][0], pilot.values["gradient"][0]
        return replace(
            self,
            preconditioner=self.preconditioner.refined(z, gradient),
            spacing=needed_spacing(thinned(self.item_draws(pilot), 20), self.responses.answered),
        )

    def item_draws(self, run: Run) -> Draws:
        return {name: run.values[name].copy() for name in ITEM_PARAMETERS}

    def population_draws(self, run: Run) -> Draws:
        names = POPULATION if self.model.pooled else ()
        return {name: run.values["population"][..., i].copy() for i, name in enumerate(names)}

    def problems(self) -> tuple[str, ...]:
        if Grid.spaced(self.spacing).spacing < 2 * self.spacing:
            return ()
        return (
            "Some items are too steep to integrate accurately. Look for items that copy each "
            "other, or use a tighter prior for discrimination.",
        )
