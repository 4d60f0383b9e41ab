"""What was decided, as it is passed to a report and kept in a file."""

from typing import Any, TypeAlias

import pydantic

from irt_core.decisions.blueprint import Blueprint
from irt_core.decisions.pass_marks import Classification
from irt_core.decisions.short_forms import ShortForm
from irt_core.decisions.standard import Standard
from irt_core.errors import InputError

Settings: TypeAlias = Standard | Blueprint
Decision: TypeAlias = Classification | ShortForm | Standard | Blueprint


def settings_of(decision: Decision) -> Settings:
    if isinstance(decision, Classification):
        return decision.standard
    if isinstance(decision, ShortForm):
        return decision.blueprint
    if not isinstance(decision, Standard | Blueprint):
        raise InputError("A decision is what `cut` or `short_form` returned.")
    return decision


def to_json(settings: Settings) -> dict[str, Any]:
    return pydantic.TypeAdapter(type(settings)).dump_python(settings, mode="json")


def from_json(stored: Any) -> Settings:
    kind: Any = Blueprint if isinstance(stored, dict) and "length" in stored else Standard
    try:
        return pydantic.TypeAdapter(kind).validate_python(stored)
    except pydantic.ValidationError:
        raise InputError("The settings of this decision are damaged. Make it again.") from None
