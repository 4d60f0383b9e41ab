"""Several abilities that compensate for each other: an item's logit is a1·θ1 + a2·θ2 + … + d.

a is MDISC, the length of an item's vector of slopes, and b is MDIFF, so that d = −a·b. The
response model's curves are then those along the item's own direction.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pydantic

from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.latent.columns import Factor
from irt_core.models.latent.design import check_linked, items_seen
from irt_core.models.latent.loadings import (
    MAX_DIMENSIONS,
    Dimension,
    Loadings,
    check_dimensions,
    check_overlap,
    identified,
)
from irt_core.models.parameters import (
    INTERCEPT,
    Draws,
    Parameter,
    Role,
    numbered,
    stacked,
    unstacked,
)
from irt_core.models.part import Part
from irt_core.models.priors import LKJ, Beta, Vector
from irt_core.models.response.base import Items
from irt_core.models.response.dichotomous import Dichotomous

# Time grows with the number of persons, since each has an integral of their own.
MAX_PERSONS = 20_000
SLOPES = numbered("a", Role.SLOPE, "slope on dimension", MAX_DIMENSIONS)


@dataclass(frozen=True)
class Dimensions(Part):
    """Several correlated abilities, as a model's `dimensions`.

    Attributes:
        members: Two to six. With none, they are read from item names such as `verbal_1` and
            `verbal+spatial_7`.
        correlation: The prior of the abilities' correlation matrix.
        within_scales: Under the default item prior, each dimension's items are pooled toward
            means of their own. With False, all items share the same.
    """

    members: tuple[Dimension, ...] = ()
    correlation: LKJ = field(default_factory=lambda: LKJ(1))
    within_scales: bool = True

    @classmethod
    def of(cls, given: Any) -> Any:
        """From a list of Dimension, or names with their items. Anything else stays as it is."""
        if isinstance(given, Mapping):
            given = [Dimension(name, items) for name, items in given.items()]
        return cls(tuple(given)) if isinstance(given, list | tuple) else given

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.members:
            check_dimensions(self.members)

    def loadings(self, items: tuple[str, ...]) -> Loadings:
        return identified(self.members, items)

    def check(self, responses: Responses) -> None:
        if responses.n_persons > MAX_PERSONS:
            raise InputError(
                f"A multidimensional model takes up to {MAX_PERSONS:,} persons, and these data "
                f"have {responses.n_persons:,}. Fit a random sample of them."
            )
        check_overlap(self.loadings(responses.items), responses.answered)

    def check_groups(
        self, responses: Responses, groups: Factor, anchors: tuple[str, ...] = ()
    ) -> None:
        """Each dimension has an origin and a unit of its own, so each must link the groups."""
        loadings, links = self.loadings(responses.items), items_seen(responses, groups)
        if anchors:
            links &= np.isin(responses.items, anchors)
        for name, own in zip(loadings.names, loadings.loads.T, strict=True):
            check_linked(
                groups, links & own, f"{'anchors' if anchors else 'common items'} on {name!r}"
            )

    def declare(self, items: tuple[str, ...]) -> list[Parameter]:
        """MDISC stands for an item's first slope, so only its later ones add free values."""
        loadings = self.loadings(items)
        later = (loadings.loads & (loadings.loads.cumsum(axis=1) > 1)).sum(axis=0)
        prior = self.correlation.margin(len(loadings.names))
        pairs = (pair.declared(1, prior) for pair in loadings.correlations)
        return [*map(Parameter.declared, SLOPES, later), INTERCEPT, *pairs]

    def formula(self, curve: str) -> str:
        """From the response model's, in one dimension."""
        logit = "a1 * ability1 + a2 * ability2 + ..."
        curve = curve.replace("a * (ability - b)", f"{logit} + d")
        curve = curve.replace("a * (ability - b_s)", f"{logit} - a * b_s")
        return f"{curve}; a is MDISC = sqrt(a1^2 + a2^2 + ...), and b is MDIFF = -d / a"

    def latex(self, response: list[str], persons: list[str]) -> list[str]:
        """From the lines of the same model in one dimension."""
        (curve, *priors), (normal, *structure) = response, persons
        normal = normal.replace(r"\sigma_g)", r"\sigma_g R \sigma_g)").replace(", 1)", ", R)")
        return [
            curve.replace(r"\theta_j", r"u_k^\top \theta_j"),
            r"u_k &= \text{a unit vector on the item's dimensions}",
            *priors,
            normal,
            *structure,
            rf"R &\sim \text{{{self.correlation}}}",
        ]


@dataclass(frozen=True)
class Multidimensional(Part):
    """The compensatory 2PL or 3PL on several correlated abilities, as a model's `response`.

    The model takes it apart, into its `response` and its `dimensions`.

    Attributes:
        dimensions: Two to six. With none, they are read from item names such as `verbal_1` and
            `verbal+spatial_7`.
        correlation: The prior of the abilities' correlation matrix.
        guessing: A prior, to estimate it for each item, or a fixed value.
        within_scales: As for `Dimensions`.
    """

    common_slope: bool = field(default=False, repr=False)
    link: Literal["logit"] = field(default="logit", repr=False)
    guessing: Beta | float = 0.0
    dimensions: tuple[Dimension, ...] = ()
    correlation: LKJ = field(default_factory=lambda: LKJ(1))
    within_scales: bool = True
    kind: Literal["multidimensional"] = field(default="multidimensional", repr=False, kw_only=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_a_file(cls, given: Any) -> Any:
        """Models that were stored without `within_scales` pooled all items together."""
        return {"within_scales": False} | given if isinstance(given, dict) else given

    def __post_init__(self) -> None:
        super().__post_init__()
        self.parts()  # which refuse what is wrong with them

    def parts(self) -> tuple[Dichotomous, Dimensions]:
        response = Dichotomous(self.common_slope, self.link, self.guessing)
        return response, Dimensions(self.dimensions, self.correlation, self.within_scales)


def with_slopes(items: Items, slopes: Vector, loadings: Loadings) -> Draws:
    """Adds a1, a2... and d, from (..., item, dimension) slopes."""
    each = unstacked(np.where(loadings.loads, slopes, np.nan), SLOPES)
    return {**items, **each, INTERCEPT.name: -items["a"] * items["b"]}


def slopes(items: Items) -> Vector:
    """(..., item, dimension), with zero where an item does not load."""
    return np.nan_to_num(stacked(items, SLOPES))


def site_axes(items: Items, loadings: Loadings) -> Vector:
    """(draw, site, dimension): the unit vector along which each site's items measure."""
    size, crossing = len(loadings.names), loadings.crossing
    own = slopes(items)[:, crossing] / items["a"][:, crossing, None]
    return np.hstack([np.tile(np.eye(size), (len(own), 1, 1)), own])


def on_dimension(parameter: Parameter, name: str) -> Parameter:
    """A parameter of the persons' population, such as mean[girls], as mean[verbal: girls]."""
    label = name if parameter.label is None else f"{name}: {parameter.label}"
    return replace(parameter, label=label, noun=f"{parameter.noun}, on {name}")


def by_dimension(effects: Draws, size: int) -> list[Draws]:
    """Each dimension's share of a fit's effects, which hold one dimension's after another's."""
    names = [name for name in ("group_mean", "residual_sd", "coefficients") if name in effects]
    return [{x: np.split(effects[x], size, axis=-1)[i] for x in names} for i in range(size)]


def logits(items: Items, abilities: Vector) -> Vector:
    """(..., item, point), from (..., point, dimension) abilities."""
    return slopes(items) @ np.swapaxes(abilities, -1, -2) + items[INTERCEPT.name][..., None]


def overall(abilities: Vector, correlations: Vector) -> Vector:
    """The mean of the dimensions, rescaled to an SD of 1 in the population."""
    return abilities.sum(axis=-1) / np.sqrt(correlations.sum(axis=(-2, -1)))
