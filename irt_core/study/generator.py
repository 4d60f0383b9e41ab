"""A user's own function as a study's simulator.

Only its name is stored, and nothing is ever imported by that name. A study is resumed by handing
the function over again, and is refused unless it still makes the stored data sets.
"""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from irt_core.data.limits import MAX_CATEGORIES
from irt_core.data.responses import MISSING, Responses, Truth
from irt_core.errors import InputError
from irt_core.study.schema import Level, check_factor_name
from irt_core.study.simulators import Factors, Settings, as_level, levels_of


def with_truth(
    responses: Responses | pd.DataFrame | ArrayLike,
    items: Mapping[str, ArrayLike],
    *,
    population: Mapping[str, float] | None = None,
    abilities: ArrayLike | None = None,
    covariates: pd.DataFrame | Mapping[str, ArrayLike] | None = None,
    weights: ArrayLike | None = None,
) -> Responses:
    """Responses with the values that they were made from, as a study's own generator returns them.

    Args:
        responses: `Responses`, or persons × items of scores 0, 1, 2..., with NaN for missing. All
            items of an array have as many categories as its highest score calls for.
        items: True values by parameter, such as "a" and "b", each with one value for each item.
        population: True values of the persons' population, by their names in `fit.population`.
        abilities: The persons' true abilities.
        covariates: Columns that a model's groups or formula name, with a row for each person.
        weights: Each person's survey weight.
    """
    responses = responses if isinstance(responses, Responses) else _scored(responses)
    size = responses.n_persons
    if covariates is not None:
        columns = pd.DataFrame(covariates).reset_index(drop=True).astype("str")
        _check_length("The covariates", (len(columns),), size, "persons")
        responses = replace(responses, covariates=columns)
    if weights is not None:
        responses = replace(responses, weights=np.asarray(weights, float))
    true = {name: np.asarray(values, float) for name, values in items.items()}
    for name, values in true.items():
        _check_length(f"The true values of {name}", values.shape, responses.n_items, "items")
    known = np.full(size, np.nan) if abilities is None else np.asarray(abilities, float)
    _check_length("The abilities", known.shape, size, "persons")
    values_of = {name: float(value) for name, value in (population or {}).items()}
    return replace(responses, truth=Truth(true, known, {}, population=values_of))


def _scored(table: pd.DataFrame | ArrayLike) -> Responses:
    """No reader guesses here: a simulated item that nobody solved is an item all the same."""
    try:
        scores = np.nan_to_num(np.asarray(table, float), nan=MISSING)
        n_persons, n_items = scores.shape
    except (TypeError, ValueError):
        raise InputError("The responses must be numbers, as persons × items.") from None
    names = getattr(table, "columns", [f"item{k + 1}" for k in range(n_items)])
    labels = tuple(map(str, range(int(min(scores.max(initial=1), MAX_CATEGORIES)) + 1)))
    return Responses(
        scores,
        items=tuple(map(str, names)),
        persons=tuple(str(j + 1) for j in range(n_persons)),
        name="Simulated",
        categories=(labels,) * n_items if len(labels) > 2 else (),
    )


def _check_length(what: str, shape: tuple[int, ...], wanted: int, noun: str) -> None:
    if shape != (wanted,):
        raise InputError(f"{what} have shape {shape}, but there are {wanted:,} {noun}.")


def fingerprint(responses: Responses) -> str:
    """Of all that decides a data set's rows. Rounding spares the last bits of another machine."""
    truth = responses.truth
    assert truth
    covariates = responses.covariates.to_csv(lineterminator="\n")
    digest = hashlib.sha256((responses.fingerprint + covariates).encode())
    for name, values in sorted({**truth.items, **truth.population}.items()):
        digest.update(f"{name}{(np.asarray(values).round(5) + 0.0).tolist()}".encode())
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class OwnGenerator:
    """It answers as a `StudySimulator` does. Any two are equal: their data tell them apart."""

    name: str = field(compare=False)
    function: Callable[..., Responses] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, function: Callable[..., Responses]) -> "OwnGenerator":
        named = getattr(function, "func", function)  # a partial has no name
        return cls(getattr(named, "__name__", type(named).__name__), function)

    @property
    def title(self) -> str:
        return f"The Python function {self.name}"

    @property
    def refusal(self) -> str:
        """Why it cannot run, or "" if it can."""
        if self.function:
            return ""
        return (
            f"This study's data come from the Python function {self.name}, which is not stored. "
            "Only a script that has the function can make them again."
        )

    def factors(self, given: Mapping[str, Any]) -> dict[str, tuple[Level, ...]]:
        for name in given:
            check_factor_name(name)
        if not given:
            raise InputError("A plan with a generator of your own needs at least one factor.")
        if self.function:
            try:
                inspect.signature(self.function).bind(None, **given)
            except TypeError as error:
                call = ", ".join(["rng", *(f"{name}=..." for name in given)])
                raise InputError(f"The study calls {self.name}({call}): {error}.") from None
        return {name: _typed(name, levels_of(name, given)) for name in given}

    def identity(self, settings: Settings) -> Settings:
        return settings

    def check(self, settings: Settings) -> None:
        """The function is first called when the study is run."""

    def run(self, settings: Settings, seed: int) -> Responses:
        if not self.function:
            raise InputError(self.refusal)
        made = self.function(np.random.default_rng(seed), **settings)
        if not (isinstance(made, Responses) and made.truth):
            raise InputError(
                f"{self.name} must return responses with their truth, as "
                "irt.with_truth(scores, {'a': a, 'b': b}) gives them."
            )
        return made

    def structure(self, factors: Factors) -> dict[str, Any]:
        return {}


def _typed(factor: str, levels: list[Any]) -> tuple[Level, ...]:
    levels = [x.item() if isinstance(x, np.generic) else x for x in levels]
    kinds = set(map(type, levels))
    if kinds <= {int, float}:
        whole = kinds == {int} and max(map(abs, levels)) < 2**31
        levels = [as_level(factor, x, int if whole else float) for x in levels]
    elif kinds not in ({str}, {bool}):
        raise InputError(
            f"The levels of {factor} must be all numbers, all words, or True and False. Name "
            "anything else by a word, and look it up in the generator."
        )
    return tuple(sorted(set(levels)))
