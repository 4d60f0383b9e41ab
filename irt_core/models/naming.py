"""A model's name: the nearest ready-made model, and then whatever differs from it."""

import hashlib
import re
from dataclasses import MISSING, fields, replace
from typing import Any

from irt_core.models.latent import Groups, Multilevel, Waves
from irt_core.models.latent.loadings import Dimension
from irt_core.models.model import Model
from irt_core.models.presets import NAMED
from irt_core.models.priors import Prior

LONGEST_NAME = 100
# Stored models also have "(edited)", and the structure's first words alone.
_STANDARD = re.compile(
    r"([\w-]+)( \(edited\)| \[\w+ [~=] .*)?"
    r"( \+ (testlets|bifactor|groups|multilevel|\w+ waves|[\w-]+ abilities|dif|bank|items)\b.*)?"
)


def with_name(model: Model, name: str) -> Model:
    """A name of the user's own is kept. A ready-made one is corrected to say what the model is."""
    name = " ".join(name.split())[:LONGEST_NAME] or Model.name
    if start := _start_of(name):
        name = _described(model, start) if _changes(model, start) == [] else standard_name(model)
    return replace(model, name=name)


def renamed(model: Model) -> Model:
    """After an edit: the standard name, unless the user gave it one."""
    own = model.name != Model.name and not _start_of(model.name)
    return model if own else replace(model, name=standard_name(model))


def standard_name(model: Model) -> str:
    """Such as "oh2pl [rho ~ LKJ(4)] + groups by sex". It depends on the model's parts alone."""
    nearest = _nearest(model)
    return _described(model, nearest) if nearest else model.name


def _start_of(name: str) -> Model | None:
    match = _STANDARD.fullmatch(name.lower())
    return NAMED.get(match[1]) if match else None


def _nearest(model: Model) -> Model | None:
    def distance(named: Model) -> tuple[bool, int]:
        return named.title != model.title, len(_changes(model, named) or ())

    kin = (named for named in NAMED.values() if _changes(model, named) is not None)
    return min(kin, key=distance, default=None)


def _changes(model: Model, start: Model) -> list[str] | None:
    """Of the item prior, response model and dimensions. None if they are of other kinds."""
    parts = ("item_prior", "response", "dimensions")
    pairs = [(getattr(model, part), getattr(start, part)) for part in parts]
    if any(type(own) is not type(other) for own, other in pairs):
        return None
    return [
        _setting("dimensions" if part.name == "members" else part.name, getattr(own, part.name))
        for own, other in pairs
        if own
        for part in fields(own)
        if getattr(own, part.name) != getattr(other, part.name)
    ]


def _described(model: Model, start: Model) -> str:
    name = " + ".join([_with(start.name, _changes(model, start) or []), *structure_words(model)])
    name = " ".join(name.split())
    if len(name) <= LONGEST_NAME:
        return name
    # What is cut off still tells two long names apart.
    return f"{name[: LONGEST_NAME - 5]}…{hashlib.sha256(name.encode()).hexdigest()[:4]}"


def structure_words(model: Model) -> list[str]:
    population, words = model.population, []
    if isinstance(population, Groups):
        words.append(_with(f"groups by {population.column}", _not_default(population)))
    elif isinstance(population, Multilevel):
        words.append(_with(f"multilevel {_tidy(population.formula)}", _not_default(population)))
    elif isinstance(population, Waves):
        changed = _not_default(population, "covariance")
        words.append(_with(f"{population.covariance} waves", changed))
    if testlets := model.testlets:
        words.append(_with(testlets.words, _not_default(testlets, "members", "bifactor")))
    if shape := model.abilities:
        words.append(_with(f"{shape.name} abilities", _not_default(shape)))
    if dif := model.dif:
        words.append(_with(f"DIF by {dif.column}", _not_default(dif)))
    if bank := model.bank:
        changed = _not_default(bank, "fixed", "origin") + (
            [] if words else _not_default(population)
        )
        file = f" {bank.origin.file}" if bank.origin else ""
        words.append(_with(f"bank{file}{'' if bank.fixed else ' as priors'}", changed))
    if model.features:
        words.append(f"items {_tidy(model.features.formula)}")
    return words


def _not_default(part: Any, *said: str) -> list[str]:
    changed = []
    for field in fields(part):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        value = getattr(part, field.name)
        if default is not MISSING and value != default and field.name not in said:
            changed.append(_setting(field.name, value))
    return changed


def _with(words: str, changes: list[str]) -> str:
    return f"{words} [{'; '.join(changes)}]" if changes else words


def _setting(name: str, value: object) -> str:
    return f"{name} {'~' if isinstance(value, Prior) else '='} {_text(value)}"


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, Dimension):
        return f"{value.name} ({value.items[0] if len(value.items) == 1 else len(value.items)})"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _tidy(formula: str) -> str:
    return f"~ {formula.strip().removeprefix('~').strip()}"
