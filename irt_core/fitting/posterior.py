"""A model and its responses as the Stan program sees them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from irt_core import paths
from irt_core.data.responses import Responses
from irt_core.fitting.approximation import approximate
from irt_core.fitting.chains import Run
from irt_core.fitting.coordinates import item_coordinates
from irt_core.fitting.grid import Grid, needed_spacing
from irt_core.fitting.preconditioner import Preconditioner
from irt_core.fitting.result import Draws, thinned
from irt_core.models.item_priors import POPULATION
from irt_core.models.model import Model
from irt_core.models.patterns import collapse, pack
from irt_core.models.stan_data import item_prior_data, response_data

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
        patterns = collapse(responses.scores)
        start = approximate(patterns, responses.n_categories, model)
        places = item_coordinates(start, model, patterns.count.sum())
        free = places.free
        data = (
            pack(patterns, responses.n_categories, model.response.has_sufficient_statistic)
            | response_data(model, responses)
            | item_prior_data(model)
            | places.stan_data
            | {"n_places": len(free), "coordinate": np.where(free, free.cumsum(), free.sum() + 1)}
        )
        preconditioner = Preconditioner.diagonal(places.centre[free], places.scale[free])
        spacing = needed_spacing(model.response, start.items, responses.answered)
        return cls(responses, model, data, preconditioner, spacing)

    def stan_data(self, grid_density: float = 1.0) -> dict[str, Any]:
        grid = Grid.spaced(self.spacing, density=grid_density)
        quadrature = {
            "n_points": len(grid.points),
            "grid": grid.points,
            "log_weight": grid.log_weight[:, None],
        }
        return self.fixed_data | self.preconditioner.stan_data() | quadrature

    def tuned(self, pilot: Run) -> "Posterior":
        """With the coordinates and the grid that the pilot's draws call for."""
        z, gradient = pilot.values["z"][0], pilot.values["gradient"][0]
        items = thinned(self.item_draws(pilot), 20)
        return replace(
            self,
            preconditioner=self.preconditioner.refined(z, gradient),
            spacing=needed_spacing(self.model.response, items, self.responses.answered),
        )

    def item_draws(self, run: Run) -> Draws:
        present = self.model.response.extra_slots(self.responses.n_categories)
        extras = np.full((*run.shape, *present.shape), np.nan)
        if present.any():
            extras[..., present] = run.values["extras"]
        return self.model.response.parameters(
            run.values["a"].copy(), run.values["b"].copy(), extras
        )

    def population_draws(self, run: Run) -> Draws:
        values = run.values["population"]
        return {n: values[..., POPULATION.index(n)].copy() for n in self.model.item_population()}

    def problems(self, items: pd.DataFrame) -> tuple[str, ...]:
        """What the chains cannot show: a grid too coarse for the estimates."""
        spacing = Grid.spaced(self.spacing).spacing
        # stan/functions/resolvable.stan levels slopes off from here.
        knee = 3 / spacing * np.sqrt(self.model.response.link_variance / 2.9)
        slopes = items[items["parameter"] == "a"].set_index("item")["median"]
        slopes = slopes[self.responses.varies]
        if spacing < 2 * self.spacing and not (slopes > knee).any():
            return ()
        return (
            f"Some items, most of all {slopes.idxmax()!r}, are too steep to measure. Look for "
            "items that copy each other, or use a tighter prior for discrimination.",
        )
