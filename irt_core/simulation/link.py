"""A simulated set-up as the query of a link.

Every setting is written out, so that a link keeps its meaning if a default changes.
"""

import ast
from collections.abc import Mapping
from dataclasses import fields

import pydantic

from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.editing import with_structure
from irt_core.models.model import Model
from irt_core.models.model_file import ModelFile, find_model, first_problem, model_from_json
from irt_core.models.presets import NAMED
from irt_core.simulation.design import Simulation
from irt_core.simulation.populations import (
    GroupSimulation,
    SchoolSimulation,
    Simulator,
    WaveSimulation,
)

KIND = "simulate"
_SIMULATORS = {
    "test": Simulation,
    "groups": GroupSimulation,
    "schools": SchoolSimulation,
    "waves": WaveSimulation,
}
_LONGEST_VALUE = 10_000


def to_query(responses: Responses, model: Model) -> dict[str, str]:
    """Empty unless the responses are simulated. An item bank is the user's own, and stays out."""
    settings = responses.truth.settings if responses.truth else {}
    for kind, simulator in _SIMULATORS.items():
        if {field.name for field in fields(simulator)} == set(settings):
            model = with_structure(model, bank=None)
            named = NAMED.get(model.name) == model
            text = model.name if named else ModelFile(model=model).model_dump_json()
            return {KIND: kind, **{name: str(x) for name, x in settings.items()}, "model": text}
    return {}


def from_query(query: Mapping[str, str]) -> tuple[Responses, Model | None]:
    """Whatever else the query holds, such as a mail program's additions, is passed over."""
    if not (simulator := _SIMULATORS.get(query.get(KIND, ""))):
        raise InputError(f"This link can simulate {listed(_SIMULATORS)}, and nothing else.")
    if max(map(len, query.values())) > _LONGEST_VALUE:
        raise InputError("This link is too long to be a simulated set-up.")
    try:
        given = {x.name: _value(query[x.name]) for x in fields(simulator) if x.name in query}
        chosen: Simulation | Simulator = pydantic.TypeAdapter(simulator).validate_python(given)
    except pydantic.ValidationError as error:
        raise InputError(f"This link is damaged. {first_problem(error)}") from None
    text = query.get("model", "")
    # Not find_model on the text, which would open a file of that name.
    model = NAMED.get(text) or (find_model(model_from_json(text)) if text else None)
    return chosen.run(), model


def _value(text: str) -> object:
    try:
        return ast.literal_eval(text) if text.startswith("(") else text
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text  # which its field then refuses
