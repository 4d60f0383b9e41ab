"""What it takes to integrate ability out of a fit, in one dimension or in several."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt_core.data.responses import Responses
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.posterior.fit import Draws, Fit

BLOCK_CELLS = 2_000_000
ESTIMATES = ("mean", "sd", "hdi_low", "hdi_high")  # of a person's ability


@dataclass(frozen=True)
class Block(ABC):
    """Some persons under some draws, so that persons × draws is never held whole.

    Abilities are (draw, person), with a last axis of dimensions where there are several.
    """

    rows: Indices  # in the fit's responses
    scores: Scores
    response: ResponseModel
    items: Draws  # (draw, item)

    @abstractmethod
    def log_likelihood(self) -> Vector:
        """(draw, person), with ability integrated out, given the effects of any clusters."""

    @abstractmethod
    def abilities(self, rng: np.random.Generator) -> Vector:
        """Drawn from each person's posterior."""

    @abstractmethod
    def new_abilities(self, rng: np.random.Generator) -> Vector:
        """Drawn from the population, for persons who are like these but have answered nothing."""

    @abstractmethod
    def linear_predictor(self, abilities: Vector) -> Vector:
        """(draw, item, person)."""

    def predictors(self, rng: np.random.Generator) -> Vector:
        """Linear predictors from each person's posterior, given which answers are independent."""
        return self.linear_predictor(self.abilities(rng))

    def new_predictors(self, rng: np.random.Generator) -> Vector:
        """The same, from the population."""
        return self.linear_predictor(self.new_abilities(rng))

    def probabilities(self, predictors: Vector) -> Vector:
        """(draw, item, category, person)."""
        return self.response.probabilities_at(self.items, predictors)


@dataclass(frozen=True)
class Integrator(ABC):
    fit: Fit

    @abstractmethod
    def blocks(self, n_draws: int) -> Iterator[Block]:
        """Every person who answered something, under the same evenly spaced draws."""

    @abstractmethod
    def log_likelihood(self, n_draws: int) -> Vector:
        """(person, draw), as a block's; 0 for a person who answered nothing."""

    @abstractmethod
    def scores(self, answers: Responses) -> pd.DataFrame:
        """Of new persons, in the columns of `Fit.persons`."""

    def own_scores(self) -> pd.DataFrame:
        """`Fit.persons`."""
        return self.scores(self.fit.responses)


def person_table(
    responses: Responses, estimates: Vector, suffixes: Sequence[str] = ("",)
) -> pd.DataFrame:
    """From a row for each person, with the ESTIMATES of each suffix in turn."""
    names = [name + suffix for suffix in suffixes for name in ESTIMATES]
    columns = dict(zip(names, estimates.T, strict=True))
    answered = responses.answered.sum(axis=1)
    return pd.DataFrame({"person": responses.persons, "answered": answered, **columns})
