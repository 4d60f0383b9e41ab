"""The latent distribution of a model."""

from dataclasses import dataclass

import numpy as np

from irt_core.errors import InputError
from irt_core.models.latent.density import NORMAL, Density
from irt_core.models.latent.design import Design
from irt_core.models.latent.dimensions import Dimensions, by_dimension, on_dimension
from irt_core.models.latent.loadings import Dimension, Loadings
from irt_core.models.latent.parameters import correlation_matrices, reported
from irt_core.models.latent.populations import Population
from irt_core.models.latent.shapes import Shape
from irt_core.models.latent.testlets import Testlets
from irt_core.models.parameters import Draws, Parameter
from irt_core.models.priors import Vector


@dataclass(frozen=True)
class Latent:
    """A model's distribution of ability: who the persons are, and how many abilities each has."""

    population: Population
    structure: Dimensions | None  # None for one dimension
    testlets: Testlets | None = None
    shape: Shape | None = None  # None for the normal

    @property
    def multidimensional(self) -> bool:
        return self.structure is not None

    @property
    def dimensions(self) -> tuple[Dimension, ...]:
        """Those that the model lists, which is none if it leaves them to the items' names."""
        return self.structure.members if self.structure else ()

    @property
    def has_groups(self) -> bool:
        """Whether groups, or waves, each have a mean and an SD."""
        return self.population.has_groups

    @property
    def has_waves(self) -> bool:
        return self.population.has_waves

    @property
    def has_regression(self) -> bool:
        """Whether ability depends on covariates or clusters, by a formula."""
        return self.population.has_regression

    @property
    def has_clusters(self) -> bool:
        return "tau" in self.population.priors_used

    def check_shape(self) -> None:
        """Moving a person's mean, as these do, is a plain tilt of the normal density alone."""
        parts = {
            "several dimensions": self.multidimensional,
            "covariates or clusters": self.has_regression,
            "waves": self.has_waves,
        }
        if self.shape and (others := [name for name, present in parts.items() if present]):
            raise InputError(
                f"A model with {others[0]} needs normal abilities. The {self.shape.name} shape is "
                "for one dimension, and for one group or several groups."
            )

    def density(self, effects: Draws, group: int | slice = slice(None)) -> Density:
        """From (..., element) effects: one group's, or all of theirs along a last axis."""
        if not self.shape:
            return NORMAL
        return self.shape.density(self.shape.by_group(effects)[..., group, :])

    def loadings(self, items: tuple[str, ...]) -> Loadings:
        if self.structure:
            return self.structure.loadings(items)
        return Loadings(("ability",), np.ones((len(items), 1), bool))

    def declare(self, design: Design, items: tuple[str, ...]) -> list[Parameter]:
        of_persons = self.population.declare(design)
        if not self.structure:
            of_testlets = self.testlets.declare(items) if self.testlets else []
            of_shape = self.shape.declare(design) if self.shape else []
            return of_testlets + of_persons + of_shape
        each = [on_dimension(x, name) for name in self.loadings(items).names for x in of_persons]
        return self.structure.declare(items) + each

    def reported(self, design: Design, loadings: Loadings, effects: Draws) -> Draws:
        """The population's parameters on each of several dimensions, from an engine's values."""
        found: Draws = {}
        declared = self.population.declare(design)
        for name, own in zip(
            loadings.names, by_dimension(effects, len(loadings.names)), strict=True
        ):
            values = reported(design, own)
            found |= {on_dimension(x, name).name: values[x.name] for x in declared}
        return found

    def log_priors(
        self, design: Design, items: tuple[str, ...], draws: Draws, effects: Draws
    ) -> dict[str, Vector]:
        """Each of its priors in plain words, with its log density at (draw, ...) values."""
        if not self.structure:
            terms = self.population.log_priors(design, draws, effects)
            if self.testlets:
                terms |= self.testlets.log_priors(items, draws)
            if self.shape:
                terms["the shape of abilities"] = self.shape.log_prior(effects)
            return terms
        loadings = self.loadings(items)
        each = by_dimension(effects, len(loadings.names))
        parts = [self.population.log_priors(design, draws, own) for own in each]
        terms = {name: np.sum([part[name] for part in parts], axis=0) for name in parts[0]}
        matrices = correlation_matrices(draws, loadings.correlations)
        prior = self.structure.correlation
        return terms | {"the dimensions' correlations": prior.log_matrix_density(matrices)}
