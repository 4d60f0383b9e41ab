"""Changing one part of a model, without passing the result off as a preset."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args, get_origin

from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.dif import DIF
from irt_core.models.item_prior.features import ItemFeatures
from irt_core.models.item_prior.kinds import (
    ConjugateItems,
    FixedItems,
    ItemPrior,
    PooledItems,
)
from irt_core.models.latent import Groups, Population, SingleGroup, Waves
from irt_core.models.latent.dimensions import Dimensions
from irt_core.models.latent.loadings import Dimension, assign
from irt_core.models.latent.populations import COVARIANCES
from irt_core.models.latent.shapes import SHAPES, shape_name
from irt_core.models.model import Model
from irt_core.models.naming import renamed
from irt_core.models.naming import with_name as with_name
from irt_core.models.part import field_types
from irt_core.models.presets import PRESETS
from irt_core.models.priors import Prior
from irt_core.models.response import ResponseModel
from irt_core.models.structure import applicable, structure, structure_priors

# With one slope for all items, slopes have no spread and no correlation with anything.
_IDLE_WITH_COMMON_SLOPE = ("tau_a", "tau_loading", "rho", "outlier_share", "scale_a")


class NoSuchPartError(InputError):
    """An edit of something that the model does not have."""


@dataclass(frozen=True)
class Setting:
    """A field of a response model that is a switch, a choice of words, or a number."""

    value: Any
    choices: tuple[str, ...] = ()
    prior: type[Prior] | None = None  # the family under which the number may be estimated instead


def settings(model: Model) -> dict[str, Setting]:
    """Those of its response model. With several dimensions, only guessing can vary."""
    found, response = {}, model.response
    for name in (part.name for part in fields(response) if part.repr):
        if model.dimensions and name != "guessing":
            continue
        hint, value = field_types(response)[name], getattr(response, name)
        kinds = [kind for kind in get_args(hint) if isinstance(kind, type)]
        if get_origin(hint) is Literal:
            found[name] = Setting(value, choices=get_args(hint))
        elif families := [kind for kind in kinds if issubclass(kind, Prior)]:
            found[name] = Setting(value, prior=families[0])
        elif hint in (bool, float):
            found[name] = Setting(value)
    return found


def editable_priors(model: Model) -> dict[str, Prior]:
    """The distributions that the model is made of, and uses."""
    parts = {
        part.name: getattr(owner, part.name)
        for owner in filter(None, (model.item_prior, *model.measurement))
        for part in fields(owner)
    }
    priors = {name: part for name, part in parts.items() if isinstance(part, Prior)}
    if not model.item_prior.proper:
        kept = [extra.prior for extra in model.response.extra_kinds if extra.is_probability]
        return {name: prior for name, prior in priors.items() if prior in kept}
    return _in_use(model, priors) | structure_priors(model)


def prior_families(model: Model, part: str) -> tuple[type[Prior], ...]:
    """Those that one of the `editable_priors` may have."""
    owner, name = _owner(model, part)
    hint = field_types(getattr(model, owner))[name]
    return tuple(kind for kind in get_args(hint) or [hint] if issubclass(kind, Prior))


def editable_numbers(model: Model) -> dict[str, tuple[float, tuple[float, float]]]:
    """The item prior's own numbers, such as an inverse-Wishart's, each with its limits."""
    ranges = model.item_prior.ranges
    return _in_use(
        model, {name: (getattr(model.item_prior, name), ranges[name]) for name in ranges}
    )


def marginal_priors(model: Model) -> dict[str, Prior]:
    return _in_use(model, model.item_prior.marginals())


def with_part(model: Model, part: str, value: object) -> Model:
    """Change one field of the item prior or the response model, or one such as "dif.anchors"."""
    owner, name = _owner(model, part)
    return with_structure(model, **{owner: replace(getattr(model, owner), **{name: value})})


def with_number(model: Model, part: str, number: str, value: float) -> Model:
    """Change one number of one distribution."""
    if not (prior := editable_priors(model).get(part)) or number not in prior.numbers:
        raise NoSuchPartError(f"The model has no prior for {part} with a {number}.")
    return with_part(model, part, replace(prior, **{number: value}))


def with_kind(model: Model, kind: Model) -> Model:
    """With another's response model, in one dimension or in the model's own several."""
    dimensions = kind.dimensions and (model.dimensions or kind.dimensions)
    return with_structure(model, response=kind.response, dimensions=dimensions)


def with_dimensions(model: Model, dimensions: Iterable[Dimension]) -> Model:
    """The multidimensional form of the model, with the same priors."""
    several = replace(model.dimensions or Dimensions(), members=tuple(dimensions))
    return with_structure(model, dimensions=several)


def several_dimensions(model: Model, responses: Responses) -> Model:
    """To assign items in: the model itself if it goes with dimensions, or else the usual one."""
    try:
        return with_dimensions(adapted(model, responses), ())
    except InputError:
        return with_dimensions(adapted(PRESETS["pooled"], responses), ())


def with_structure(model: Model, **parts: Any) -> Model:
    """Change the population, the DIF, the bank or any other whole part."""
    return renamed(replace(model, **parts))


def with_population(model: Model, population: Population) -> Model:
    """DIF over the groups follows them to another column, and ends with them."""
    dif, before = model.dif, model.population
    if isinstance(population, SingleGroup):
        dif = None
    elif dif and isinstance(population, Groups) and dif.column == getattr(before, "column", None):
        dif = replace(dif, column=population.column)
    return with_structure(model, population=population, dif=dif)


def with_dif(model: Model, column: str | None) -> Model:
    """Groups that are tested for DIF must be free to differ in ability, so one group is split."""
    if column is None:
        return with_structure(model, dif=None)
    population = Groups(column) if isinstance(model.population, SingleGroup) else model.population
    dif = replace(model.dif or DIF(column), column=column)
    return with_structure(model, population=population, dif=dif)


def with_preset(model: Model, preset: Model) -> Model:
    """The preset's items, for the model's persons, and with its item features if it takes any."""
    features = model.features if preset.item_prior.takes_features else None
    testlets = None if preset.dimensions else model.testlets
    kept = structure(model) | {"abilities": model.abilities}
    dimensions = preset.dimensions and (model.dimensions or preset.dimensions)
    parts = {"features": features, "testlets": testlets, "dimensions": dimensions}
    return with_structure(preset, **kept, **parts)


def with_features(model: Model, features: ItemFeatures | None) -> Model:
    return with_structure(model, features=features)


def without_item_tables(model: Model) -> Model:
    """For another test, whose items may have the same names and still be other items."""
    return (
        with_structure(model, bank=None, features=None) if model.bank or model.features else model
    )


def covariance_variants(model: Model) -> list[Model]:
    """A model of waves under each structure, named so that they can be told apart."""
    assert isinstance(model.population, Waves)
    unnamed = replace(model, name=Model.name)
    return [with_part(unnamed, "population.covariance", name) for name in COVARIANCES]


def shape_variants(model: Model) -> list[Model]:
    """The model under each shape of abilities, its own first; none if it takes only the normal."""
    unnamed, others = replace(model, name=Model.name), dict(SHAPES)
    del others[shape_name(model.abilities)]
    try:
        return [model, *(with_structure(unnamed, abilities=shape) for shape in others.values())]
    except InputError:
        return []


def with_item_prior(model: Model, item_prior: ItemPrior) -> Model:
    return renamed(replace(model, item_prior=item_prior))


def with_other_pooling(model: Model) -> Model:
    """The same model under the fair fixed prior if it pools, and the default one if it does not."""
    prior = FixedItems() if model.pooled else PooledItems()
    return renamed(replace(model, item_prior=prior, features=None, name=Model.name))


def can_fit(response: ResponseModel, responses: Responses | None) -> bool:
    return response.rated or not (responses and responses.rated)


def adapted(model: Model, responses: Responses | None) -> Model:
    """The model itself if it can fit these responses, or else its priors on one that can."""
    if responses and (parts := applicable(model, responses)) != structure(model):
        model = with_structure(model, **parts)
    if responses and model.features:
        described = {item.casefold() for item in model.features.items}
        if not described.issuperset(map(str.casefold, responses.items)):
            model = with_features(model, None)
    if responses and model.testlets:
        kept = model.testlets.for_items(responses.items)
        model = model if kept == model.testlets else with_structure(model, testlets=kept)
    if responses and model.dimensions:
        left = _for_items(model.dimensions, responses.items)
        model = model if left == model.dimensions else with_structure(model, dimensions=left)
    if responses is None or can_fit(model.response, responses):
        return model
    # Items of one length are usually ratings, and those of several lengths partial credit.
    preset = PRESETS["graded" if len(set(responses.n_categories)) == 1 else "gpcm"]
    assigned = model.dimensions if model.latent.dimensions else None
    if isinstance(model.item_prior, ConjugateItems):
        return with_structure(with_preset(model, preset), dimensions=assigned)
    return renamed(replace(model, name=Model.name, response=preset.response, dimensions=assigned))


def presets_for(responses: Responses | None, model: Model) -> dict[str, Model]:
    """Those made for this kind of item, each with the model's structure."""
    found = {}
    for name, preset in PRESETS.items():
        if responses is None or preset.response.rated == responses.rated:
            with suppress(InputError):  # not every structure goes with every preset
                found[name] = with_preset(model, preset)
    return found


def _owner(model: Model, part: str) -> tuple[str, str]:
    """The model's field that holds this part, and the part's name in it."""
    owner, _, name = part.rpartition(".")
    owners = (x for x in ("response", "dimensions") if hasattr(getattr(model, x), name))
    owner = owner or next(owners, "item_prior")
    if not hasattr(getattr(model, owner), name):
        raise NoSuchPartError(f"The model has no {part}.")
    return owner, name


def _for_items(dimensions: Dimensions, items: tuple[str, ...]) -> Dimensions | None:
    """Without the items that were dropped. One dimension, if these are another test's items."""

    def present(name: str) -> bool:
        try:
            return bool(assign((Dimension("any", (name,)),), items))
        except InputError:
            return False

    known = set(items)
    left = tuple(
        replace(old, items=tuple(name for name in old.items if name in known or present(name)))
        for old in dimensions.members
    )
    if left == dimensions.members:
        return dimensions
    if all(x.items for x in left) and assign(left, items).loads.any(axis=1).all():
        return replace(dimensions, members=left)
    return None


def _in_use(model: Model, parts: dict[str, Any]) -> dict[str, Any]:
    idle = {*_IDLE_WITH_COMMON_SLOPE} if model.response.common_slope else set()
    idle |= {"rho"} if model.pools_within_scales else set()
    return {name: part for name, part in parts.items() if name not in idle}
