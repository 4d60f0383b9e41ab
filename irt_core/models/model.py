"""A model: an immutable description that can be saved, compared and hashed."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any

import pydantic

from irt_core.data.responses import Responses
from irt_core.display import Display, Displayed
from irt_core.errors import InputError
from irt_core.models.bank import Bank
from irt_core.models.dif import DIF
from irt_core.models.item_prior.features import ItemFeatures
from irt_core.models.item_prior.kinds import ConjugateItems, ItemPrior, PooledItems
from irt_core.models.item_prior.scales import ItemScale, LoadingScale, LogScale
from irt_core.models.latent import Latent, Population, SingleGroup
from irt_core.models.latent.averaged import AveragedCurves
from irt_core.models.latent.dimensions import Dimensions, Multidimensional
from irt_core.models.latent.shapes import Shape, find_shape
from irt_core.models.latent.testlets import Testlets
from irt_core.models.part import Part
from irt_core.models.priors import Prior
from irt_core.models.response import Dichotomous, ResponseModel

_BY_KIND = pydantic.Field(discriminator="kind")
if TYPE_CHECKING:
    _Response = ResponseModel
else:
    _Response = ResponseModel | Multidimensional  # which is taken apart on the way in


@pydantic.with_config(pydantic.ConfigDict(extra="forbid"))
@dataclass(frozen=True, repr=False)
class Model(Displayed, Part):
    """An IRT model, put together from independent parts. It is immutable, and holds no data.

    A part of the wrong type, or parts that do not go together, are refused at once.

    Attributes:
        item_prior: What the items have in common, such as `PooledItems()` or `FixedItems()`. Or the
            name of a ready-made model to start from, such as `"2pl"` or `"graded-unpooled"`.
        name: A label only: two models with the same parts are equal.
        response: How an answer depends on ability, such as `Dichotomous()`, `Graded()` or
            `Multidimensional(...)`. Or its name, such as `"3pl"`.
        population: Who the persons are: one group, `Groups`, `Multilevel` or `Waves`.
        dif: Lets the items differ between groups.
        bank: Items with known parameters, which set the scale.
        features: What is known about the items, to predict their parameters from.
        dimensions: Several abilities: each one's name with its items, as in `{"verbal": ["v*"],
            "spatial": ["s*"]}`, or `Dimensions(...)`. None for one.
        testlets: Passages whose items share more than ability, for a testlet or bifactor model.
        abilities: Their shape in each group: `SkewNormal()`, `SkewT()` or `FlexibleShape()`, or its
            name, such as `"skew-normal"`. None is the normal.

    Examples:
        >>> Model("graded", population=Groups("country")).name
        'graded + groups by country'
    """

    item_prior: Annotated[ItemPrior, _BY_KIND] = field(default_factory=PooledItems)
    name: str = field(default="custom", compare=False)
    response: Annotated[_Response, _BY_KIND] = field(default_factory=Dichotomous)
    population: Annotated[Population, _BY_KIND] = field(default_factory=SingleGroup)
    dif: DIF | None = None
    bank: Bank | None = None
    features: ItemFeatures | None = None
    dimensions: Dimensions | None = None
    testlets: Testlets | None = None
    abilities: Annotated[Shape, _BY_KIND] | None = None

    def __post_init__(self) -> None:
        self._expand_shorthands(self.item_prior, self.response)
        if isinstance(self.item_prior, ConjugateItems) and (
            self.response.rated or self.response.common_slope
        ):
            raise InputError(
                "Conjugate item priors are for right/wrong items that each have their own slope, "
                f"not for the {self.response.title} model."
            )
        if self.dimensions and not self.response.takes_dimensions:
            raise InputError(
                f"The {self.response.title} model has one dimension only. Multidimensional models "
                "are the 2PL, the 3PL, the graded model and the GPCM, with the logit link and a "
                "slope per item."
            )
        if self.dimensions and (self.latent.has_clusters or self.latent.has_waves or self.bank):
            raise InputError(
                "Clusters, waves and item banks need one dimension. Several dimensions go with "
                "groups, covariates and DIF."
            )
        if self.testlets and (self.dimensions or self.bank or self.population.has_waves):
            raise InputError(
                "Passages (testlets) do not combine with several dimensions, waves or an item bank."
            )
        self.latent.check_shape()
        if self.features and not self.item_prior.takes_features:
            raise InputError(
                "Item features set the means that items are pooled toward, so they need the "
                "default, pooled item prior."
            )

    @property
    def latent(self) -> Latent:
        return Latent(self.population, self.dimensions, self.testlets, self.abilities)

    @property
    def title(self) -> str:
        """Such as "Multidimensional 3PL"."""
        own = self.response.title
        return f"Multidimensional {own[0].lower()}{own[1:]}" if self.dimensions else own

    @property
    def formula(self) -> str:
        """The response curve in plain text, for exports."""
        curve = self.response.formula
        curve = self.testlets.formula(curve) if self.testlets else curve
        return self.dimensions.formula(curve) if self.dimensions else curve

    @property
    def curves(self) -> ResponseModel | AveragedCurves:
        """What gives one item's curves over ability. Any passage is averaged out of them."""
        return AveragedCurves(self.response) if self.testlets else self.response

    def _display(self) -> Display:
        from irt_core.models.description import model_display  # which is built on Model

        return model_display(self)

    @property
    def measurement(self) -> tuple[ResponseModel, Dimensions | None]:
        """The parts that say what an item's parameters mean."""
        return self.response, self.dimensions

    @property
    def pooled(self) -> bool:
        return self.item_prior.pooled

    @property
    def pools_within_scales(self) -> bool:
        several = self.dimensions
        return bool(several and several.within_scales and self.item_prior.takes_features)

    @property
    def item_scale(self) -> ItemScale:
        return LoadingScale(self.response.link_variance) if self.item_prior.signed else LogScale()

    @property
    def is_plain(self) -> bool:
        """Whether the persons are one group at mean 0 and SD 1, who all meet the same items."""
        return isinstance(self.population, SingleGroup) and not (self.dif or self.bank)

    def item_population(self) -> dict[str, Prior]:
        """What is learnt about the items' population, each with its prior."""
        unused = self.item_prior.idle if self.response.common_slope else ()
        # Reverse-keyed items are the less endorsed, so a correlation could explain them away.
        unused += ("rho",) if self.pools_within_scales else ()
        marginals = self.item_prior.marginals() if self.pooled else {}
        return {name: prior for name, prior in marginals.items() if name not in unused}

    def check(self, responses: Responses) -> None:
        """Refuses responses that this model cannot describe."""
        if responses.n_items < 2 or responses.answered.any(axis=1).sum() < 2:
            raise InputError("A fit needs at least two items, and two persons with answers.")
        self.response.check(responses)
        if self.dimensions:
            self.dimensions.check(responses)
        if self.testlets:
            self.testlets.check(responses, self.response.common_slope)
        if self.features:
            self.features.design(responses.items)

    @pydantic.model_serializer(mode="wrap")
    def _in_a_file(self, serialise: Any) -> dict[str, Any]:
        """A model file has the dimensions of right/wrong items in a Multidimensional response."""
        parts = serialise(self)
        if not self.testlets:
            parts.pop("testlets", None)
        if not self.abilities:
            parts.pop("abilities", None)
        if (several := parts.pop("dimensions", None)) and self.response.rated:
            parts["dimensions"] = several
        elif several:
            if not self.pools_within_scales:
                del several["within_scales"]
            parts["response"] |= {"dimensions": several.pop("members"), **several}
            parts["response"]["kind"] = Multidimensional.kind
        return parts

    def _expand_shorthands(self, item_prior: Any, response: Any) -> None:
        """Turns names and Multidimensional into the parts that they stand for, and checks types."""
        parts, dimensions = vars(self), None
        if isinstance(response, Multidimensional):
            parts["response"], dimensions = response.parts()
        elif isinstance(response, str):
            parts["response"], dimensions = _ready_made(response, "response model").measurement
        if isinstance(item_prior, str):
            start = _ready_made(item_prior, "model")
            parts["item_prior"], dimensions = start.item_prior, dimensions or start.dimensions
            if response == Dichotomous():
                parts["response"] = start.response
            elif start.response not in (Dichotomous(), self.response):
                raise InputError(f"{start.name} has its own response model, the {start.title}.")
        parts["dimensions"] = Dimensions.of(self.dimensions or dimensions)
        if isinstance(parts["abilities"], str):
            parts["abilities"] = find_shape(parts["abilities"])
        super().__post_init__()
        if self.dimensions and not self.item_prior.takes_features:  # it makes no difference then
            parts["dimensions"] = replace(self.dimensions, within_scales=True)
        if isinstance(item_prior, str) and self.name == Model.name:
            from irt_core.models.naming import standard_name

            parts["name"] = standard_name(self)


def _ready_made(name: str, what: str) -> Model:
    from irt_core.models.presets import KINDS, NAMED, PRESETS  # which are made of models

    known, shown = (NAMED, PRESETS | KINDS) if what == "model" else (KINDS, KINDS)
    if (model := known.get(name.strip().lower())) is None:
        raise InputError(f"There is no {what} named {name!r}. There are {', '.join(shown)}.")
    return model
