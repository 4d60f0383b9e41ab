"""A model and its responses as a Stan program sees them, and that program's output as draws."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from irt_core.engines.stan.item_regression import feature_draws
from irt_core.engines.stan.preconditioner import Preconditioner
from irt_core.engines.stan.run import Run
from irt_core.models.latent.parameters import reported
from irt_core.models.layout import Layout
from irt_core.posterior.fit import Diagnostics, Draws, Estimate


@dataclass(frozen=True)
class Posterior(ABC):
    """Its two kinds differ in how ability is integrated out: on a grid, or on nodes."""

    layout: Layout
    fixed_data: dict[str, Any]
    preconditioner: Preconditioner

    def stan_data(self, grid_density: float = 1.0) -> dict[str, Any]:
        return self.fixed_data | self.preconditioner.stan_data() | self._points(grid_density)

    @abstractmethod
    def _points(self, grid_density: float) -> dict[str, Any]:
        """The data that say where the integrals are evaluated."""

    def settled(self, pilot: Callable[["Posterior"], Run]) -> Self:
        """After any short runs that it needs before it can be tuned."""
        return self

    @abstractmethod
    def tuned(self, pilot: Run) -> Self:
        """With the coordinates and the points that the pilot's draws call for."""

    @abstractmethod
    def checked(self, estimate: Estimate, run: Run) -> Estimate:
        """With what the chains cannot show: whether the integrals were accurate."""

    def finer(self, diagnostics: Diagnostics) -> tuple[Self, str] | None:
        """One to start again with, and why, if more points would mend what `checked` found."""
        return None

    def draws(self, run: Run) -> Draws:
        model, values = self.layout.model, run.values["population"]
        names = model.item_prior.population
        learnt = {x: values[..., names.index(x)].copy() for x in model.item_population()}
        return self.item_draws(run) | learnt | feature_draws(self.layout, run) | self._latent(run)

    def item_draws(self, run: Run) -> Draws:
        response = self.layout.model.response
        index = response.extra_index(self.layout.responses.n_categories)
        extras = np.full((*run.shape, *index.shape), np.nan)
        if index.size:
            extras[..., index >= 0] = run.values["extras"][..., index[index >= 0]]
        a = np.where(run.values["a"] == 0, 1e-9, run.values["a"])
        return response.parameters(a, -run.values["d"] / a, extras)

    def _latent(self, run: Run) -> Draws:
        design, shape = self.layout.design, self.layout.model.abilities
        return reported(design, run.values) | (shape.reported(design, run.values) if shape else {})

    def effects(self, run: Run) -> dict[str, np.ndarray]:
        """See Fit.effects."""
        model, names = self.layout.model, ["group_mean", "residual_sd", "coefficients"]
        names = [*names, "shape"] if model.abilities else [] if model.is_plain else names
        found = {name: run.values[name] for name in names if name in run.values}
        if self.layout.dif:
            found["dif_log_a"], found["dif_b"] = np.split(run.values["dif"], 2, axis=2)
        return {name: values.astype(np.float32) for name, values in found.items()}

    def _refined(self, pilot: Run) -> Preconditioner:
        return self.preconditioner.refined(pilot.values["z"][0], pilot.values["gradient"][0])
