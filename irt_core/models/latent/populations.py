"""The population models. docs/populations.md gives their formulas."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.latent import formula as formulas
from irt_core.models.latent import wave_order
from irt_core.models.latent.columns import Factor, factor
from irt_core.models.latent.design import Design, Predictor, Term
from irt_core.models.latent.parameters import (
    COEFFICIENT,
    ICC,
    MEAN,
    SD,
    TOTAL_SD,
    by_group,
    cluster_correlations,
    cluster_sd,
    correlation_matrices,
    correlations,
)
from irt_core.models.parameters import Draws, Parameter
from irt_core.models.part import Part
from irt_core.models.patterns import distinct_rows
from irt_core.models.priors import LKJ, HalfNormal, LogNormal, Normal, ScalePrior, Vector

COVARIANCES = ("unstructured", "uniform", "hankel")
MAX_WAVES = 12
MAX_VARYING = 6


@dataclass(frozen=True, kw_only=True)
class _Population(Part):
    # Of each group or wave but the reference; of all, when an item bank sets the scale.
    mean: Normal = field(default_factory=lambda: Normal(0, 2))
    sd: LogNormal = field(default_factory=lambda: LogNormal(0, 0.5))
    title: ClassVar[str]
    has_groups: ClassVar = False
    has_waves: ClassVar = False
    has_regression: ClassVar = False

    @property
    def columns(self) -> list[str]:
        """The covariates that it reads."""
        return []

    @property
    def row_id(self) -> tuple[str, ...]:
        """The columns that together identify a row, if a person has several."""
        return ()

    @property
    def priors_used(self) -> list[str]:
        """By their fields' names. An item bank adds the mean and SD."""
        return ["mean", "sd"] if self.has_groups else []

    @property
    def sentence(self) -> str:
        """For a methods section, if there is more to say than that ability is normal."""
        return ""

    def notes(self, responses: Responses) -> list[str]:
        """How it took these data, where a user could have meant otherwise."""
        return []

    def declare(self, design: Design) -> list[Parameter]:
        return [
            kind.of(level).declared(g != design.reference)
            for kind in (MEAN, SD)
            for g, level in enumerate(design.groups.levels)
            if design.has_moments
        ]

    def log_priors(self, design: Design, draws: Draws, effects: Draws) -> dict[str, Vector]:
        if not design.has_moments:
            return {}
        return {
            "the persons' means": self.mean.log_joint(effects["group_mean"]),
            "the persons' SDs": self.sd.log_joint(effects["residual_sd"]),
        }


@dataclass(frozen=True)
class SingleGroup(_Population):
    """One group, with mean 0 and SD 1 unless an item bank sets the scale."""

    kind: Literal["single"] = field(default="single", repr=False, kw_only=True)
    title = "One group"

    def design(self, responses: Responses) -> Design:
        return Design.single(responses.n_persons)


@dataclass(frozen=True)
class Groups(_Population):
    """Multiple-group IRT: each group has its own mean and SD of ability.

    Attributes:
        column: The covariate that names each person's group.
        reference: The group at mean 0 and SD 1; by default the largest.
        mean: The prior of every other group's mean.
        sd: The prior of its SD.
    """

    column: str
    reference: str | None = None
    kind: Literal["groups"] = field(default="groups", repr=False, kw_only=True)
    title = "Several groups"
    has_groups: ClassVar = True

    @property
    def columns(self) -> list[str]:
        return [self.column]

    @property
    def sentence(self) -> str:
        return f"Ability is normal, with a mean and an SD for each {self.column!r}."

    def design(self, responses: Responses) -> Design:
        groups = _several(factor(responses, self.column))
        if self.reference is None:
            return Design(groups, int(np.bincount(groups.index).argmax()))
        return Design(groups, groups.position(self.reference))


@dataclass(frozen=True)
class Multilevel(_Population):
    """Latent regression of ability on covariates, with random effects of clusters.

    Attributes:
        formula: As in lme4, without a response: `~ age + (1 | school)`.
        coefficient: The prior of a coefficient, per SD of its predictor.
        tau: The prior of the SD of a random effect.
        correlation: The prior of the correlations between a cluster's effects.
    """

    formula: str
    coefficient: Normal = field(default_factory=Normal)
    tau: ScalePrior = field(default_factory=HalfNormal)
    correlation: LKJ = field(default_factory=LKJ)
    kind: Literal["multilevel"] = field(default="multilevel", repr=False, kw_only=True)
    title = "Covariates and clusters"
    has_regression: ClassVar = True

    def __post_init__(self) -> None:
        super().__post_init__()
        parsed = formulas.parse(self.formula)
        if not (parsed.fixed or parsed.varying):
            raise InputError("The formula names no column. An example: ~ age + (1 | school)")

    @property
    def columns(self) -> list[str]:
        parsed = formulas.parse(self.formula)
        products = [*parsed.fixed, *(x for term in parsed.varying.values() for x in term)]
        clusters = [column for columns in parsed.varying for column in columns]
        return list(dict.fromkeys([v.column for product in products for v in product] + clusters))

    @property
    def priors_used(self) -> list[str]:
        parsed = formulas.parse(self.formula)
        correlated = any(len(term) > 1 for term in parsed.varying.values())
        used = {"coefficient": parsed.fixed, "tau": parsed.varying, "correlation": correlated}
        return [name for name in used if used[name]]

    @property
    def sentence(self) -> str:
        return f"Ability is normal around the centred regression {self.formula}."

    def design(self, responses: Responses) -> Design:
        parsed = formulas.parse(self.formula)
        fixed = formulas.predictors(responses, parsed.fixed)
        if fixed:
            took_part = responses.answered.any(axis=1) & (responses.person_weights > 0)
            formulas.check_separable({name: x[took_part] for name, x in fixed.items()})
        terms = [
            _term(responses, factor(responses, *columns), products)
            for columns, products in parsed.varying.items()
        ]
        terms.sort(key=lambda term: len(term.clusters.levels))
        predictors = {name: Predictor.of(x, responses.weights) for name, x in fixed.items()}
        everybody = Design.single(responses.n_persons).groups
        return Design(everybody, 0, predictors, tuple(terms), weights=responses.weights)

    def declare(self, design: Design) -> list[Parameter]:
        found = super().declare(design) + [COEFFICIENT.of(x).declared(1) for x in design.predictors]
        for term in design.terms:
            found += [cluster_sd(term.clusters.name, name) for name in term.varying]
            found += cluster_correlations(term)
        return [*found, *(ICC.of(term.clusters.name) for term in design.terms), TOTAL_SD]

    def log_priors(self, design: Design, draws: Draws, effects: Draws) -> dict[str, Vector]:
        found = super().log_priors(design, draws, effects)
        if design.predictors:
            coefficients = effects["coefficients"][:, : len(design.predictors)]
            found["the coefficients"] = self.coefficient.log_joint(coefficients)
        if design.terms:
            taus = [
                draws[cluster_sd(term.clusters.name, name).name] * predictor.unit
                for term in design.terms
                for name, predictor in term.varying.items()
            ]
            found["the clusters' SDs"] = self.tau.log_joint(np.column_stack(taus))
            matrices = (correlation_matrices(draws, cluster_correlations(x)) for x in design.terms)
            logs = [*map(self.correlation.log_matrix_density, matrices)]
            found["the persons' correlations"] = np.sum(logs, axis=0)
        return found


@dataclass(frozen=True)
class Waves(_Population):
    """Longitudinal IRT. The responses have a row for each person in each wave.

    Attributes:
        person: The covariate that identifies a person over the waves.
        wave: The covariate that names the wave. The first is at mean 0 and SD 1.
        covariance: Free correlations, one correlation ("uniform") or one covariance ("hankel").
        order: The waves in time, where their names do not give it.
    """

    person: str
    wave: str
    covariance: Literal["unstructured", "uniform", "hankel"] = "unstructured"
    correlation: LKJ = field(default_factory=lambda: LKJ(1))
    order: tuple[str, ...] = ()
    kind: Literal["waves"] = field(default="waves", repr=False, kw_only=True)
    title = "The same persons over time"
    has_groups: ClassVar = True
    has_waves: ClassVar = True

    def __post_init__(self) -> None:
        if self.covariance not in COVARIANCES:
            raise InputError(f"The covariance must be one of {', '.join(COVARIANCES)}.")
        given = wave_order.parse(self.order) if isinstance(self.order, str) else self.order
        object.__setattr__(self, "order", tuple(map(str, given)))
        super().__post_init__()
        wave_order.check(self.order)

    @property
    def columns(self) -> list[str]:
        return [self.person, self.wave]

    @property
    def row_id(self) -> tuple[str, ...]:
        return self.person, self.wave

    @property
    def priors_used(self) -> list[str]:
        return [*super().priors_used, "correlation"]

    @property
    def sentence(self) -> str:
        return (
            f"A person's abilities over {self.wave!r} are multivariate normal, with "
            f"{self.covariance} covariance."
        )

    def notes(self, responses: Responses) -> list[str]:
        return [f"The waves are, in order, {listed(self.waves(responses).levels, MAX_WAVES)}."]

    def waves(self, responses: Responses) -> Factor:
        """In their order in time."""
        waves = _several(factor(responses, self.wave))
        if len(waves.levels) > MAX_WAVES:
            raise InputError(f"There are {len(waves.levels)} waves; the limit is {MAX_WAVES}.")
        return wave_order.in_time(waves, self.order)

    def design(self, responses: Responses) -> Design:
        waves, persons = self.waves(responses), factor(responses, self.person)
        took_part = np.flatnonzero(responses.answered.any(axis=1))
        pairs = np.column_stack([persons.index, waves.index])[took_part]
        first, _, count = distinct_rows(pairs)
        if count.max() > 1:
            person, wave = pairs[first[count.argmax()]]
            raise InputError(
                f"Person {persons.levels[person]!r} has {count.max()} rows in wave "
                f"{waves.levels[wave]!r}."
            )
        if np.bincount(pairs[:, 0]).max() == 1:
            raise InputError(
                f"Nobody appears in two waves, going by {persons.name!r}. For different persons "
                "each time, fit the waves as groups."
            )
        return Design(waves, persons=persons)

    def declare(self, design: Design) -> list[Parameter]:
        each, pairs = self.covariance == "unstructured", correlations(design.groups.levels)
        return super().declare(design) + [x.declared(each or not n) for n, x in enumerate(pairs)]

    def log_priors(self, design: Design, draws: Draws, effects: Draws) -> dict[str, Vector]:
        """On the values that stan/functions/population/waves.stan gives priors to."""
        sd, residual = by_group(draws, SD, design), effects["residual_sd"]
        if self.covariance == "unstructured":
            matrices = correlation_matrices(draws, correlations(design.groups.levels))
            correlation = self.correlation.log_matrix_density(matrices)
        else:
            correlation = self.correlation.log_joint(1 - (residual[:, 0] / sd[:, 0]) ** 2)
        if self.covariance == "hankel":
            sd = np.column_stack([sd[:, 0], residual[:, 1:] / residual[:, :1]])
        found = super().log_priors(design, draws, effects | {"residual_sd": sd})
        return found | {"the persons' correlations": correlation}


Population = SingleGroup | Groups | Multilevel | Waves


def _several(groups: Factor) -> Factor:
    if len(groups.levels) < 2:
        raise InputError(f"{groups.name!r} is {groups.levels[0]!r} for everybody.")
    return groups


def _term(responses: Responses, clusters: Factor, products: list[formulas.Product]) -> Term:
    if len(_several(clusters).levels) == responses.n_persons:
        raise InputError(
            f"Every cluster of {clusters.name!r} has one person, so its effect cannot be told from "
            "the person's own."
        )
    varying = formulas.predictors(responses, sorted(products, key=len))
    if len(varying) > MAX_VARYING:
        raise InputError(f"At most {MAX_VARYING} coefficients can vary over {clusters.name!r}.")
    slopes = {name: values for name, values in varying.items() if name != "intercept"}
    for name, values in slopes.items():
        one_each = np.zeros(len(clusters.levels))
        one_each[clusters.index] = values
        if (one_each[clusters.index] == values).all():
            raise InputError(
                f"{name!r} is constant within each {clusters.name!r}, so its slope cannot vary "
                "over them. Keep it outside the brackets."
            )
    if slopes:
        formulas.check_separable(slopes)
    return Term(clusters, {name: Predictor.of(values) for name, values in varying.items()})
