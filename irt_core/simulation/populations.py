"""Simulators for groups, schools and waves, each with the model that matches it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from irt_core.data.limits import check_size
from irt_core.data.responses import MISSING, Responses, Truth
from irt_core.errors import InputError
from irt_core.models.dif import DIF
from irt_core.models.editing import with_structure
from irt_core.models.latent import Groups, Multilevel, Population, Waves
from irt_core.models.latent.design import MAX_GROUPS
from irt_core.models.latent.dimensions import on_dimension
from irt_core.models.latent.parameters import COEFFICIENT, MEAN, SD, cluster_sd, correlations
from irt_core.models.latent.populations import COVARIANCES
from irt_core.models.latent.shapes import NORMAL_NAME
from irt_core.models.model import Model
from irt_core.models.parameters import Parameter
from irt_core.models.patterns import Indices
from irt_core.models.presets import KINDS
from irt_core.models.priors import Vector
from irt_core.simulation import dimensions
from irt_core.simulation.design import Simulation, respond
from irt_core.simulation.shapes import USUAL_SKEWNESS, matching_shape, true_density, true_measures

T = TypeVar("T")
Span = tuple[int, int]  # a test's first and last item, from 1
_LARGEST = 100  # of a mean, an SD or an effect


@dataclass(frozen=True)
class _Persons:
    abilities: Vector
    covariates: dict[str, np.ndarray]
    population: dict[str, float]  # true values, under a fit's names
    group: Indices  # decides the test taken, and any DIF
    dimensions: dict[str, Vector] = field(default_factory=dict)  # as in Truth


@dataclass(frozen=True, kw_only=True)
class _Simulator:
    n_items: int = 20
    response: str = "2pl"
    seed: int = 1
    tests: tuple[Span, ...] = ()  # for each group or wave; by default everybody takes every item
    # The first dif_items items are harder by dif_shift in every second group.
    dif_items: int = 0
    dif_shift: float = 0.8

    def run(self) -> Responses:
        """The responses, with their true parameters in `truth`."""
        rng = np.random.default_rng(_require(self.seed, self.seed >= 0, "a seed of 0 or more"))
        for name, value in vars(self).items():
            if isinstance(value, float) or name in ("means", "sds"):
                _require(
                    value, bool((np.abs(value) <= _LARGEST).all()), f"{name} within ±{_LARGEST}"
                )
        persons = self._persons(rng)
        size, n_groups = len(persons.abilities), persons.group.max() + 1
        base = self._test(size)
        several = base.kind.latent.multidimensional
        _require(
            self.response,
            several == bool(persons.dimensions),
            "a response model with one dimension",
        )
        tests = self.tests or ((1, self.n_items),) * n_groups
        fitting = all(1 <= first <= last <= self.n_items for first, last in tests)
        _require(tests, fitting and len(tests) == n_groups, "one span of items for each group")
        _require(
            self.dif_items, 0 <= self.dif_items <= self.n_items, "no more DIF items than items"
        )

        response, numbers = base.kind.response, np.arange(1, self.n_items + 1)
        taken = np.array([(first <= numbers) & (numbers <= last) for first, last in tests])
        items, takers = base.items(rng), np.bincount(persons.group)
        extras = response.extras(items)
        # A test is pitched at those who take it.
        level = (
            np.bincount(persons.group, persons.abilities) @ taken / np.maximum(takers @ taken, 1)
        )
        b = items["b"] + level * bool(self.tests)
        shifts = np.outer(np.arange(n_groups) % 2, numbers <= self.dif_items) * self.dif_shift
        loadings = base.kind.latent.loadings(base.item_names())
        directed = partial(dimensions.directed, loadings=loadings, rng=rng)
        scores = np.empty((size, self.n_items), np.int8)
        for g in range(n_groups):
            met, rows = response.parameters(items["a"], b + shifts[g], extras), persons.group == g
            if several:
                each = np.column_stack([x[rows] for x in persons.dimensions.values()])
                answers = dimensions.respond(response, directed(met), each, rng)
            else:
                answers = respond(response, met, persons.abilities[rows], rng)
            scores[rows] = np.where(taken[g], answers, MISSING)
        average = b + np.average(shifts, axis=0, weights=takers)
        true = response.parameters(items["a"], average, extras)
        settings: dict[str, Any] = {
            n: x if np.isscalar(x) else str(x) for n, x in asdict(self).items()
        }
        return Responses(
            scores,
            items=base.item_names(),
            persons=tuple(str(j + 1) for j in range(size)),
            name=f"Simulated {self._noun}, {size} × {self.n_items}, seed {self.seed}",
            covariates=pd.DataFrame(persons.covariates).astype("str"),
            truth=Truth(
                directed(true) if several else true,
                persons.abilities,
                settings,
                persons.dimensions,
                population=persons.population,
            ),
            categories=base.categories(),
        )

    def model(self) -> Model:
        """The model that matches the simulated structure."""
        dif = DIF(self._dif_column) if self.dif_items else None
        model = replace(KINDS[self.response], name=Model.name)
        return with_structure(model, population=self._population(), dif=dif)

    _noun = ""
    _dif_column = ""

    def _test(self, size: int) -> Simulation:
        return Simulation(size, self.n_items, response=self.response)

    def _persons(self, rng: np.random.Generator) -> _Persons:
        raise NotImplementedError

    def _population(self) -> Population:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class GroupSimulation(_Simulator):
    """Simulates groups. The first is at mean 0 and SD 1; `means` and `sds` are the others'.

    `abilities` and `skewness` are as in `simulate`. With `skewnesses`, the others have their own.
    """

    sizes: tuple[int, ...] = (500, 500)
    means: tuple[float, ...] = (0.5,)
    sds: tuple[float, ...] = (1.0,)
    abilities: str = NORMAL_NAME
    skewness: float = USUAL_SKEWNESS
    skewnesses: tuple[float, ...] = ()
    # Of a multidimensional model. A group has its mean and SD on every dimension.
    n_dimensions: int = Simulation.n_dimensions
    correlation: float = Simulation.correlation
    _noun = "groups"
    _dif_column = "group"

    def _test(self, size: int) -> Simulation:
        return Simulation(
            size,
            self.n_items,
            response=self.response,
            n_dimensions=self.n_dimensions,
            correlation=self.correlation,
        )

    def _persons(self, rng: np.random.Generator) -> _Persons:
        mean, sd = _moments(self.means, self.sds, len(self.sizes))
        check_size(_require(sum(self.sizes), min(self.sizes) >= 2, "groups of 2 or more"), 1)
        group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        if (test := self._test(len(group))).kind.latent.multidimensional:
            _require(self.abilities, self.abilities == NORMAL_NAME, "normal abilities")
            loadings = test.kind.latent.loadings(test.item_names())
            moments = mean[group, None], sd[group, None]
            abilities, each, truth = dimensions.persons(loadings, self.correlation, *moments, rng)
            for name in loadings.names:
                truth |= _named(mean, sd, partial(on_dimension, name=name))
            return _Persons(abilities, {"group": group + 1}, truth, group, each)
        skews = self.skewness, *(self.skewnesses or [self.skewness] * len(self.means))
        _require(self.skewnesses, len(skews) == len(sd), "a skewness for all groups but the first")
        standard, truth = [], _named(mean, sd)
        for g, (size, skewness) in enumerate(zip(self.sizes, skews, strict=True)):
            standard.append(true_density(self.abilities, skewness).sample(rng, (size,)))
            truth |= true_measures(self.abilities, skewness, str(g + 1))
        abilities = mean[group] + sd[group] * np.concatenate(standard)
        return _Persons(abilities, {"group": group + 1}, truth, group)

    def model(self) -> Model:
        """The model that matches the simulated groups and their shape."""
        return with_structure(super().model(), abilities=matching_shape(self.abilities))

    def _population(self) -> Population:
        return Groups("group", reference="1")


@dataclass(frozen=True, kw_only=True)
class SchoolSimulation(_Simulator):
    """Pupils in classes in schools. A part whose coefficient or SD is 0 stays out of the model."""

    n_persons: int = 600
    n_schools: int = 30
    classes_per_school: int = 2
    sd_school: float = 0.5
    sd_class: float = 0.0
    age: float = 0.0  # the coefficient, per year
    sd_age: float = 0.0  # of that slope over schools
    gender: float = 0.0  # girls above boys
    urban: float = 0.0  # a school-level predictor
    _noun = "schools"
    _dif_column = "school"

    def _persons(self, rng: np.random.Generator) -> _Persons:
        size, n_classes = self.n_persons, self.n_schools * self.classes_per_school
        check_size(size, self.n_items)
        _require(
            size,
            2 <= self.n_schools <= n_classes <= size / 2,
            "2 or more schools, with 2 or more pupils a class",
        )
        sds = self.sd_school, self.sd_class, self.sd_age
        _require(sds, min(sds) >= 0, "SDs of 0 or more")
        # Schools differ in size, so that small ones can be seen to shrink more.
        shares = np.repeat(rng.gamma(3, size=self.n_schools), self.classes_per_school)
        in_class = 2 + rng.multinomial(size - 2 * n_classes, shares / shares.sum())
        classes = np.repeat(np.arange(n_classes), in_class)
        school = classes // self.classes_per_school
        age, girl = rng.normal(7, 0.8, size).round(1), rng.integers(2, size=size)
        urban = (school % 3 == 0) * 1
        older = age - age.mean()
        abilities = (
            rng.normal(0, self.sd_school, self.n_schools)[school]
            + rng.normal(0, self.sd_class, n_classes)[classes]
            + rng.normal(self.age, self.sd_age, self.n_schools)[school] * older
            + self.gender * (girl - girl.mean())
            + self.urban * (urban - urban.mean())
            + rng.standard_normal(size)
        )
        covariates = {
            "school": school + 1,
            "class": classes % self.classes_per_school + 1,
            "age": age,
            "gender": np.array(["boy", "girl"])[girl],
            "urban": urban,
        }
        truth = {
            COEFFICIENT.of("age"): self.age,
            COEFFICIENT.of("gender=girl"): self.gender,
            COEFFICIENT.of("urban"): self.urban,
            cluster_sd("school"): self.sd_school,
            cluster_sd("school:class"): self.sd_class,
            cluster_sd("school", "age"): self.sd_age,
        }
        return _Persons(abilities, covariates, {p.name: x for p, x in truth.items() if x}, school)

    def _population(self) -> Population:
        parts = {
            "age": self.age or self.sd_age,
            "gender": self.gender,
            "urban": self.urban,
            "(1 + age | school)" if self.sd_age else "(1 | school)": True,
            "(1 | school:class)": self.sd_class,
        }
        return Multilevel("~ " + " + ".join(part for part, used in parts.items() if used))


@dataclass(frozen=True, kw_only=True)
class WaveSimulation(_Simulator):
    """The first wave is at mean 0 and SD 1; means and sds are the later ones'."""

    n_persons: int = 300
    means: tuple[float, ...] = (0.5, 1.0)
    sds: tuple[float, ...] = (1.0, 1.1)
    covariance: str = "unstructured"
    # Of neighbouring waves, fading with distance, if unstructured; Hankel's one covariance.
    correlation: float = 0.7
    dropout: float = 0.1  # the share of those left who leave after each wave, at random
    _noun = "waves"
    _dif_column = "wave"

    def _persons(self, rng: np.random.Generator) -> _Persons:
        mean, sd = _moments(self.means, self.sds, len(self.means) + 1)
        check_size(_require(self.n_persons, self.n_persons >= 5, "5 persons or more") * len(sd), 1)
        _require(self.dropout, 0 <= self.dropout < 0.9, "a dropout rate from 0 to below 0.9")
        _require(self.covariance, self.covariance in COVARIANCES, " or ".join(COVARIANCES))
        distance = abs(np.arange(len(sd)) - np.arange(len(sd))[:, None])
        correlation = self.correlation ** (
            distance if self.covariance == "unstructured" else distance > 0
        )
        if self.covariance == "hankel":
            correlation = np.where(distance, correlation / np.outer(sd, sd), 1)
        possible = np.linalg.eigvalsh(correlation)[0] > 0.01 and self.correlation >= 0
        _require(self.correlation, possible, "a positive correlation that these SDs allow")
        abilities = rng.multivariate_normal(mean, correlation * np.outer(sd, sd), self.n_persons)
        leaves = rng.random(abilities.shape) < self.dropout
        leaves[:, 0] = leaves[:2] = False
        person, wave = np.nonzero(leaves.cumsum(axis=1) == 0)
        pairs = correlations([str(wave + 1) for wave in range(len(sd))])
        truth = {pair.name: float(correlation[cell]) for pair, cell in pairs.items()}
        covariates = {"pupil": person + 1, "wave": wave + 1}
        return _Persons(abilities[person, wave], covariates, _named(mean, sd) | truth, wave)

    def _population(self) -> Population:
        return Waves("pupil", "wave", self.covariance)  # type: ignore[arg-type]


Simulator = GroupSimulation | SchoolSimulation | WaveSimulation


def evenly_apart(count: int, mean: float, sd: float, n_items: int, shared: float) -> dict[str, Any]:
    """means, sds and tests for groups or waves that run evenly from (0, 1) to (mean, sd).

    Each has about the share `shared` of its items in common with the next.
    """
    length = n_items / (1 + (count - 1) * (1 - shared))
    starts = np.linspace(0, n_items - length, count)
    tests = tuple((int(x) + 1, min(int(np.ceil(x + length)), n_items)) for x in starts)
    return {
        "means": tuple(np.linspace(0, mean, count)[1:].tolist()),
        "sds": tuple(np.linspace(1, sd, count)[1:].tolist()),
        "tests": tests if shared < 1 else (),
    }


def _moments(means: tuple[float, ...], sds: tuple[float, ...], size: int) -> tuple[Vector, Vector]:
    _require(size, size <= MAX_GROUPS, f"at most {MAX_GROUPS} groups or waves")
    complete = len(means) == len(sds) == size - 1 > 0
    _require(
        (means, sds), complete and min(sds) > 0, "a mean and a positive SD for all but the first"
    )
    return np.r_[0, means], np.r_[1, sds]


def _named(
    mean: Vector, sd: Vector, own: Callable[[Parameter], Parameter] = lambda x: x
) -> dict[str, float]:
    moments = ((MEAN, mean), (SD, sd))
    return {
        own(kind.of(str(g + 1))).name: float(x[g]) for kind, x in moments for g in range(1, len(x))
    }


def _require(value: T, holds: bool, need: str) -> T:
    if not holds:
        raise InputError(f"The simulation needs {need}, not {value}.")
    return value
