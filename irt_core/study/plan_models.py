"""The models of a plan, from names, files or tables, each with its engine."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pydantic

from irt_core.engines.engine import ENGINES, engine_for, find_engine, nearest_for_gibbs
from irt_core.errors import InputError
from irt_core.models.item_prior.kinds import NoItemPrior
from irt_core.models.latent.shapes import SHAPES
from irt_core.models.latent.testlets import Testlets
from irt_core.models.model import Model
from irt_core.models.model_file import find_model, first_problem
from irt_core.models.presets import KINDS, NAMED, PRESETS
from irt_core.simulation import Simulation

ModelEntry = Model | str | Path | Mapping[str, Any]

MML = Model(NoItemPrior(), "mml")  # what usual software gives
GIBBS = replace(nearest_for_gibbs(PRESETS["pooled"]), name="gibbs")
MODEL_JSON = pydantic.TypeAdapter(Model)

_ANY_DATA = Simulation(2, 3).run()
_OTHER_ENGINES = [
    (MML, "mml"),
    *((replace(x, item_prior=MML.item_prior, name=f"{n}-mml"), "mml") for n, x in KINDS.items()),
    (GIBBS, "gibbs"),
    (replace(nearest_for_gibbs(PRESETS["3pl"]), name="3pl-gibbs"), "gibbs"),
]
_NAMED = {name: (model, "stan") for name, model in NAMED.items()}
_NAMED |= {model.name: (model, engine) for model, engine in _OTHER_ENGINES}
# Such as pooled-testlets, with the passages that the simulated items are named after.
_NAMED |= {
    f"{name}-{x.words}": (replace(model, name=f"{name}-{x.words}", testlets=x), "stan")
    for name, model in NAMED.items()
    for x in (Testlets(), Testlets(bifactor=True))
    if not model.dimensions
}
# The default model, with abilities of that shape.
_NAMED |= {name: (Model(name=name, abilities=x), "stan") for name, x in SHAPES.items() if x}


def is_named(name: str) -> bool:
    return name.strip().lower() in _NAMED


def unknown_model(name: str, otherwise: str) -> InputError:
    presets = ", ".join([MML.name, GIBBS.name, *PRESETS])
    return InputError(f"{name!r} is not a preset ({presets}) or {otherwise}.")


def model_and_engine(entry: ModelEntry, structure: Mapping[str, Any]) -> tuple[Model, str]:
    """A name, or a table with no population, takes the simulator's `structure`."""
    if isinstance(entry, str) and is_named(entry):
        model, engine = _NAMED[entry.strip().lower()]
        return replace(model, **structure), engine
    if isinstance(entry, str | Path):
        if not Path(entry).is_file():
            raise unknown_model(str(entry), "a model file")
        entry = find_model(Path(entry))
    if isinstance(entry, Model):
        return entry, engine_for(entry)
    if not isinstance(entry, Mapping):
        raise InputError(f"A plan's model is a name, a model file or a Model, not {entry!r}.")
    return _written_out(dict(entry), structure)


def engine_refusal(model: Model, engine: str) -> str:
    """What is plain without the data. Anything else makes a fit fail, with its reason."""
    found = find_engine(engine)
    if found.as_fitted(model).item_prior != model.item_prior:
        return (
            f"The item prior of {model.name} does not go with the engine {engine}, which takes "
            f"none. Leave the prior out, or use the model {MML.name}."
        )
    return found.refusal(model, _ANY_DATA)


def _written_out(parts: dict[str, Any], structure: Mapping[str, Any]) -> tuple[Model, str]:
    engine = str(parts.pop("engine", "")).strip().lower()
    try:
        model = MODEL_JSON.validate_python(parts)
    except pydantic.ValidationError as error:
        raise InputError(f"A model in the plan is not valid. {first_problem(error)}") from None
    usual = {} if "population" in parts else dict(structure)
    if engine in ENGINES and engine in _NAMED:
        own = _NAMED[engine][0]
        usual |= {"name": own.name, "item_prior": own.item_prior, "response": own.response}
    model = replace(model, **{name: x for name, x in usual.items() if name not in parts})
    return model, engine or engine_for(model)
