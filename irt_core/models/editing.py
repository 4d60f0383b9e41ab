"""Changing one part of a model, without passing the result off as a preset."""

from dataclasses import fields, replace
from typing import Any

from irt_core.models.model import Model
from irt_core.models.presets import PRESETS
from irt_core.models.priors import Prior

_EDITED = " (edited)"
LONGEST_NAME = 60


def editable_priors(model: Model) -> dict[str, Prior]:
    """The distributions that the item prior is made of."""
    parts = {part.name: getattr(model.item_prior, part.name) for part in fields(model.item_prior)}
    return {name: part for name, part in parts.items() if isinstance(part, Prior)}


def editable_numbers(model: Model) -> dict[str, tuple[float, tuple[float, float]]]:
    """The item prior's own numbers, such as an inverse-Wishart's, each with its limits."""
    ranges = getattr(model.item_prior, "ranges", {})
    return {name: (getattr(model.item_prior, name), limits) for name, limits in ranges.items()}


def with_part(model: Model, part: str, value: Prior | float) -> Model:
    change: dict[str, Any] = {part: value}
    return with_name(replace(model, item_prior=replace(model.item_prior, **change)), model.name)


def with_number(model: Model, part: str, number: str, value: float) -> Model:
    """Change one number of one distribution."""
    return with_part(model, part, replace(getattr(model.item_prior, part), **{number: value}))


def with_name(model: Model, name: str) -> Model:
    """A preset's name is kept for exactly that preset; any other model gets "(edited)" after it."""
    name = " ".join(name.split())[:LONGEST_NAME] or Model.name
    if preset := PRESETS.get(name.lower().removesuffix(_EDITED)):
        name = preset.name if model == preset else preset.name + _EDITED
    return replace(model, name=name)
