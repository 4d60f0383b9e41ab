"""A simulated set-up as the query of a link.

Every setting is written out, so that a link keeps its meaning if a default changes. A link
starts by giving its version and ends with a mark, so that one that was cut off is known.
"""

import ast
from collections.abc import Mapping
from dataclasses import fields

import pydantic

from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.editing import without_item_tables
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

KIND, _VERSION, _END = "simulate", "v", "end"
_SIMULATORS = {
    "test": Simulation,
    "groups": GroupSimulation,
    "schools": SchoolSimulation,
    "waves": WaveSimulation,
}
_LATER_SETTINGS = {"bad_items", "oversampling"}  # which older data sets lack
_LATER_SETTINGS |= {"abilities", "skewness", "skewnesses", "n_dimensions", "correlation"}
_LONGEST_VALUE = 10_000


def sealed(query: Mapping[str, str]) -> dict[str, str]:
    return {_VERSION: "2", **query, _END: "1"}


def is_link(query: Mapping[str, str], first: str = KIND) -> bool:
    """Also if it is cut off before the end of its first key."""
    return any(key == _VERSION or first.startswith(key) for key in filter(None, query))


def check_whole(query: Mapping[str, str], last: str) -> None:
    """A link with no version is whole if it has a value for the key that such links end with."""
    if _END not in query and (_VERSION in query or not query.get(last)):
        raise InputError(
            "This link is cut off, so it was not followed. Copy the whole of it. If you wrote it "
            f"yourself, add &{_END}=1 at its end."
        )


def to_query(responses: Responses, model: Model) -> dict[str, str]:
    """Empty unless the responses are simulated. A bank and item features stay out."""
    settings = responses.truth.settings if responses.truth else {}
    for kind, simulator in _SIMULATORS.items():
        names = {field.name for field in fields(simulator)}
        if names - _LATER_SETTINGS <= set(settings) <= names:
            model = without_item_tables(model)
            named = NAMED.get(model.name) == model
            text = model.name if named else ModelFile(model=model).model_dump_json()
            written = {name: str(x) for name, x in settings.items()}
            return sealed({KIND: kind, **written, "model": text})
    return {}


def from_query(query: Mapping[str, str]) -> tuple[Responses, Model | None]:
    """Whatever else the query holds, such as a mail program's additions, is passed over."""
    check_whole(query, "model")
    if not (simulator := _SIMULATORS.get(query.get(KIND, ""))):
        raise InputError(f"This link can simulate {listed(_SIMULATORS)}, and nothing else.")
    if max(map(len, query.values())) > _LONGEST_VALUE:
        raise InputError("This link is too long to be a simulated set-up.")
    try:
        given = {x.name: _value(query[x.name]) for x in fields(simulator) if x.name in query}
        chosen: Simulation | Simulator = pydantic.TypeAdapter(simulator).validate_python(given)
    except pydantic.ValidationError as error:
        raise InputError(f"This link is damaged. {first_problem(error)}") from None
    model = _model(query)
    return chosen.run(), model


def caution(query: Mapping[str, str], model: Model) -> str:
    """Without the end mark, "gpcm" may be what is left of "gpcm-separate"."""
    start = f"{query['model']}-"
    if _END in query or not any(name.startswith(start) for name in NAMED):
        return ""
    return (
        f"This link's data are complete, but its last word may be cut off. It was taken for the "
        f"model {model.name}."
    )


def _model(query: Mapping[str, str]) -> Model | None:
    if not (text := query.get("model", "")):
        return None
    # In links without a version, a response model's bare name stands for its LKJ prior.
    older = None if _VERSION in query else NAMED.get(f"{text}-lkj")
    try:
        # Not find_model on the text, which would open a file of that name.
        return older or NAMED.get(text) or find_model(model_from_json(text))
    except InputError:
        raise InputError("This link's model is cut off or damaged. Copy the whole link.") from None


def _value(text: str) -> object:
    try:
        return ast.literal_eval(text) if text.startswith("(") else text
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text  # which its field then refuses
