"""A finished fit."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from irt_core.data.responses import Responses
from irt_core.display import Display, Displayed
from irt_core.models.catalogue import of_items
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.parameters import Draws as Draws
from irt_core.models.parameters import Parameter
from irt_core.posterior.sampling import Sampling

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from irt_core.notebook import Check, Predictions

HDI_PROBABILITY = 0.95


@dataclass(frozen=True)
class Diagnostics:
    """The worst case over item and population parameters.

    Maximum likelihood has no chains: its counts of them are 0, and its R-hat and ESS are NaN.
    """

    converged: bool
    max_r_hat: float
    min_ess_bulk: float
    min_ess_tail: float
    divergences: int
    chains: int
    draws_per_chain: int
    # Why the fit cannot be trusted, in plain words; empty when it converged.
    problems: tuple[str, ...] = ()
    # What the sampler did beyond its first run, such as starting again after divergences.
    remedies: tuple[str, ...] = ()
    thin: int = 1  # iterations per kept draw
    # Multidimensional fits: nodes on an axis, and the SD over draws of the log likelihood's error.
    nodes: int = 0
    integration_error: float = 0.0
    # Maximum likelihood: its value, the optimiser's steps, and the items with no finite estimate.
    log_likelihood: float | None = None
    iterations: int = 0
    runaway: tuple[str, ...] = ()

    @property
    def has_chains(self) -> bool:
        return self.chains > 0


@dataclass(frozen=True)
class Estimate:
    """An engine's part of a Fit."""

    draws: Draws
    sample_stats: dict[str, np.ndarray]
    items: pd.DataFrame
    population: pd.DataFrame
    diagnostics: Diagnostics
    effects: Draws = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    setup_seconds: float = 0.0  # spent compiling, which is no part of the fit's time
    missing: tuple[str, ...] = ()

    def noting(self, problems: tuple[str, ...] = (), **facts: Any) -> "Estimate":
        problems = self.diagnostics.problems + problems
        verdict = replace(self.diagnostics, converged=not problems, problems=problems, **facts)
        return replace(self, diagnostics=verdict)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed):
    """A fitted model: plain data, which can be stored and reopened without Stan.

    Attributes:
        items: item, parameter, mean, median, sd, hdi_low, hdi_high, eti_low, eti_high, r_hat,
            ess_bulk, ess_tail. Parameter by parameter, each in the items' order.
        population: The same without item, for what is learnt of the items' and the persons'
            populations.
        persons: person, answered, mean (the EAP score), sd, hdi_low, hdi_high, in the file's order.
            The estimates are NaN for a person who answered nothing. With several dimensions they
            are of overall ability, and `mean[NAME]`, `sd[NAME]` and so on follow for each.
        draws: Item parameters (a, b, c, b1...) as (chain, draw, item), with NaN where an item
            lacks one, and population parameters as (chain, draw). Maximum likelihood has one
            "chain": the estimate, then draws from its normal approximation.
        diagnostics: `converged`, and the figures and problems behind it.
        anchors: With an item bank, each anchor's status and whether it was `used`, as in
            `ScaleLink.anchors`. A drifted one that was not used is estimated as a new item.
        missing: What a failed step after sampling left out, and why. Nearly always empty.
    """

    responses: Responses
    model: Model
    seed: int
    draws: Draws
    # (chain, draw), under ArviZ's names: lp, diverging, energy, step_size, tree_depth, n_steps,
    # acceptance_rate. The Gibbs sampler has only diverging, which it never is, and maximum
    # likelihood has none.
    sample_stats: dict[str, np.ndarray]
    items: pd.DataFrame
    population: pd.DataFrame
    persons: pd.DataFrame
    diagnostics: Diagnostics
    versions: dict[str, str]
    seconds: float
    engine: str = "stan"
    # Where the persons are not one standard normal group, (chain, draw, element) arrays in the
    # order of models.layout.Layout: group_mean, residual_sd, coefficients, dif_log_a, dif_b,
    # shape.
    effects: Draws = field(default_factory=dict)
    sampling: Sampling | None = None  # None is the model's default
    provisional_for: Model | None = None  # whose Stan fit this one stands in for
    missing: tuple[str, ...] = ()
    anchors: pd.DataFrame | None = None

    def summary(self, *parameters: str) -> pd.DataFrame:
        """A row for each parameter, labelled as in ArviZ: `a[q1]`.

        A number that would mislead, such as a flat item's difficulty, is NaN, and `note` says why.

        Args:
            *parameters: Only these, as in `fit.summary("a", "b")`.
        """
        return _notebook().summary(self, parameters)

    def plot(self, name: str = "curves", **options: Any) -> "Figure":
        """One of the dashboard's charts, as a Plotly figure. A wrong name lists the right ones."""
        return _notebook().plot(self, name, **options)

    def check(self, name: str | None = None, persons: ArrayLike | None = None) -> "Check":
        """Posterior predictive checks of whether the model describes the data.

        Args:
            name: One check, in full. Without it, `table` has every check's name and verdict.
            persons: One boolean for each person, to check a group alone.
        """
        return _notebook().check(self, name, persons)

    def loo(self) -> "Predictions":
        """PSIS leave-one-out cross-validation over persons, with ability integrated out."""
        return _notebook().leave_one_out(self)

    def to_arviz(self) -> Any:
        """The groups posterior, sample_stats, observed_data and log_likelihood.

        It is what the installed ArviZ takes: an InferenceData before its version 1, and otherwise
        an xarray DataTree. log_likelihood has the draws that `loo` uses, which for large data are
        not all. A maximum likelihood fit has posterior and observed_data alone.
        """
        return _notebook().to_arviz(self)

    def _display(self) -> Display:
        return _notebook().display(self)

    @cached_property
    def layout(self) -> Layout:
        drifted = () if self.anchors is None else self.anchors["item"][~self.anchors["used"]]
        return Layout.of(self.responses, self.model, tuple(drifted))

    @property
    def parameters(self) -> dict[str, Parameter]:
        """What each key of `draws` is: its role, dimensions, meaning in words and prior."""
        return self.layout.parameters

    @property
    def scoring_draws(self) -> tuple[Draws, Draws]:
        """The draws and effects that persons are scored with.

        Maximum likelihood takes its estimates as known, as other software does.
        """
        if self.diagnostics.has_chains:
            return self.draws, self.effects
        return _first(self.draws), _first(self.effects)

    def item_draws(self, at_most: int) -> Draws:
        """Evenly spaced draws from all chains, as (draw, item) arrays."""
        return thinned(of_items(self.draws), at_most)


def _notebook() -> Any:
    """The one import that points upward, to the analyses that are built on a fit."""
    from irt_core import notebook

    return notebook


def thinned(draws: Draws, at_most: int) -> Draws:
    flat = {name: values.reshape(-1, *values.shape[2:]) for name, values in draws.items()}
    total = len(next(iter(flat.values())))
    kept = np.linspace(0, total - 1, min(at_most, total)).astype(int)
    return {name: values[kept] for name, values in flat.items()}


def _first(draws: Draws) -> Draws:
    return {name: values[:, :1] for name, values in draws.items()}
