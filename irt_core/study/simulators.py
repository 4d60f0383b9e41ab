"""The product's simulators as a study sees them: settings that are each one number or word."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, lru_cache
from typing import Any, get_args

from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.latent.design import MAX_GROUPS
from irt_core.models.latent.populations import COVARIANCES, MAX_WAVES
from irt_core.models.presets import KINDS
from irt_core.models.structure import structure
from irt_core.simulation import Generator, Simulation
from irt_core.simulation.populations import (
    GroupSimulation,
    SchoolSimulation,
    WaveSimulation,
    evenly_apart,
)
from irt_core.simulation.shapes import TRUE_SHAPES
from irt_core.study.schema import Level

Factors = Mapping[str, tuple[Level, ...]]
Settings = Mapping[str, Any]  # one level of each factor

# For the factors whose levels are words.
CHOICES = {
    "generator": get_args(Generator),
    "response": tuple(KINDS),
    "covariance": COVARIANCES,
    "abilities": TRUE_SHAPES,
}


@dataclass(frozen=True)
class StudySimulator:
    name: str
    title: str = field(compare=False)
    # Stored studies leave out a factor that is at its default, so no default may ever change.
    defaults: Mapping[str, Level] = field(compare=False)
    # The rest count only where a plan uses them, so that a new factor changes no old seed.
    main: tuple[str, ...] = field(compare=False)
    build: Callable[..., Any] = field(compare=False)  # a simulator, from a seed and the settings
    refusal = ""  # why it cannot run

    def factors(self, given: Mapping[str, Any]) -> dict[str, tuple[Level, ...]]:
        """In the simulator's order, with each level in its factor's own type."""
        for name in given:
            if name not in self.defaults:
                raise InputError(
                    f"{name!r} is not a factor of the simulator {self.name!r}. Its factors are "
                    f"{', '.join(self.defaults)}."
                )
        factors = {}
        for name, default in self.defaults.items():
            typed = {as_level(name, x, type(default)) for x in levels_of(name, given, default)}
            if name in self.main or typed != {default}:
                factors[name] = tuple(sorted(typed))
        return factors

    def identity(self, settings: Settings) -> Settings:
        """What a data set's seed is made from."""
        return {n: x for n, x in settings.items() if n in self.main or x != self.defaults[n]}

    def check(self, settings: Settings) -> None:
        self._built(settings, 0)

    def run(self, settings: Settings, seed: int) -> Responses:
        return self._built(settings, seed).run()

    def structure(self, factors: Factors) -> dict[str, Any]:
        """The parts that a model needs for these persons, in every condition."""
        return {}

    def _built(self, settings: Settings, seed: int) -> Any:
        return self.build(seed=seed, **{**self.defaults, **settings})


class _OfPopulation(StudySimulator):
    def check(self, settings: Settings) -> None:
        _try_out(self._built(settings, 0))

    def structure(self, factors: Factors) -> dict[str, Any]:
        widest = {
            name: self.defaults[name] if name in CHOICES else max(levels, key=abs)  # type: ignore[arg-type]
            for name, levels in factors.items()
        }
        single = {name: levels[0] for name, levels in factors.items() if len(levels) == 1}
        return structure(self._built(widest | single, 0).model())


class _OfSchools(_OfPopulation):
    def run(self, settings: Settings, seed: int) -> Responses:
        """An effect that this condition lacks has a truth too, since the model estimates it."""
        responses = super().run(settings, seed)
        assert responses.truth
        population = dict.fromkeys(_school_parameters(), 0.0) | responses.truth.population
        return replace(responses, truth=replace(responses.truth, population=population))


def levels_of(factor: str, given: Mapping[str, Any], default: Level | None = None) -> list[Any]:
    """A single level needs no list."""
    levels = given.get(factor, default)
    several = isinstance(levels, Iterable) and not isinstance(levels, str | dict)
    if not (levels := list(levels) if several else [levels]):
        raise InputError(f"The factor {factor} needs at least one level.")
    return levels


def as_level(factor: str, value: Any, kind: type) -> Any:
    """So that 1, 1.0 and "1" give the same seed."""
    if kind is str:
        return str(value).strip().lower()
    try:
        number = float(str(value)) + 0.0  # which turns -0.0 into 0.0
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (kind is int and not number.is_integer()):
        wanted = "whole numbers" if kind is int else "numbers, such as 0.4"
        raise InputError(f"The levels of {factor} must be {wanted}, not {value!r}.")
    return kind(number)


@lru_cache(maxsize=10_000)
def _try_out(simulator: Any) -> None:
    """These simulators check their settings as they run."""
    simulator.run()


@cache
def _school_parameters() -> list[str]:
    truth = SchoolSimulation(sd_class=1, age=1, sd_age=1, gender=1, urban=1).run().truth
    assert truth
    return list(truth.population)


def _groups(n_persons: int, n_groups: int, **settings: Any) -> GroupSimulation:
    settings = _spaced("n_groups", n_groups, MAX_GROUPS, **settings)
    each, spare = divmod(n_persons, n_groups)
    return GroupSimulation(sizes=tuple(each + (g < spare) for g in range(n_groups)), **settings)


def _waves(n_waves: int, wave_correlation: float, **settings: Any) -> WaveSimulation:
    settings = _spaced("n_waves", n_waves, MAX_WAVES, **settings)
    return WaveSimulation(correlation=wave_correlation, **settings)


def _spaced(
    factor: str,
    count: int,
    most: int,
    last_mean: float,
    last_sd: float,
    shared_items: float,
    **others: Any,
) -> dict[str, Any]:
    if not 2 <= count <= most:
        raise InputError(f"{factor} must be between 2 and {most}.")
    if not 0 < shared_items <= 1:
        raise InputError("shared_items must be above 0, and at most 1.")
    return others | evenly_apart(count, last_mean, last_sd, others["n_items"], shared_items)


_SPACING: dict[str, Level] = {"last_sd": 1.0, "shared_items": 1.0}
_WAVES: dict[str, Level] = {"covariance": "unstructured", "wave_correlation": 0.7, "dropout": 0.1}
_ITEMS: dict[str, Level] = {"response": "2pl", "dif_items": 0, "dif_shift": 0.8}
_SHAPE: dict[str, Level] = {"abilities": Simulation.abilities, "skewness": Simulation.skewness}
ONE_GROUP = StudySimulator(
    "test",
    "One group",
    {x.name: x.default for x in fields(Simulation) if x.name != "seed"},  # type: ignore[misc]
    ("n_persons", "n_items", "tau_a", "tau_b", "rho"),
    Simulation,
)
SIMULATORS = {
    simulator.name: simulator
    for simulator in (
        ONE_GROUP,
        _OfPopulation(
            "groups",
            "Several groups",
            {"n_persons": 400, "n_items": 20, "n_groups": 2, "last_mean": 0.5}
            | _SPACING
            | _ITEMS
            | _SHAPE
            | {"n_dimensions": 2, "correlation": 0.5},
            ("n_persons", "n_items", "n_groups", "last_mean"),
            _groups,
        ),
        _OfSchools(
            "schools",
            "Pupils in schools",
            {"n_persons": 600, "n_items": 20, "n_schools": 30, "sd_school": 0.5}
            | {"classes_per_school": 2}
            | dict.fromkeys(("sd_class", "age", "sd_age", "gender", "urban"), 0.0)
            | _ITEMS,
            ("n_persons", "n_items", "n_schools", "sd_school"),
            SchoolSimulation,
        ),
        _OfPopulation(
            "waves",
            "The same persons over time",
            {"n_persons": 300, "n_items": 20, "n_waves": 3, "last_mean": 1.0}
            | _SPACING
            | _WAVES
            | _ITEMS,
            ("n_persons", "n_items", "n_waves", "last_mean"),
            _waves,
        ),
    )
}
