"""Widgets that edit the current model.

The model is the only state: each widget is set from it before it is drawn, and changes it in a
callback. So presets, files and edits can never disagree with what is on screen.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from irt_core.errors import WorkbenchError
from irt_core.models.editing import LONGEST_NAME, with_name, with_number, with_part
from irt_core.models.model import Model
from irt_core.models.model_file import model_from_json
from irt_core.models.presets import DESCRIPTIONS, PRESETS
from irt_core.models.priors import SCALE_PRIORS, InverseGamma, Prior
from pages.widgets.display import plain
from pages.widgets.state import current_model, use_model

_PROBLEM = "model-problem"
_FAMILIES = {family.title: family for family in SCALE_PRIORS}


def preset_picker(model: Model) -> None:
    st.radio(
        "Start from a preset",
        list(PRESETS),
        format_func=lambda name: f"**{name}** · {DESCRIPTIONS[name]}",
        index=None,
        **_bound(
            "preset",
            model.name if model.name in PRESETS else None,
            lambda _, name: PRESETS[name],
        ),
    )


def name_input(model: Model) -> None:
    st.text_input("Name", max_chars=LONGEST_NAME, **_bound("model-name", model.name, with_name))


def file_loader() -> None:
    def load(model: Model, file: Any) -> Model:
        loaded = model_from_json(file.getvalue())
        return with_name(loaded, loaded.name)

    st.file_uploader(
        "A model file, as this page downloads it",
        type="json",
        max_upload_size=1,
        key="model-file",
        on_change=_apply,
        args=("model-file", load),
    )


def show_problem() -> None:
    if problem := st.session_state.pop(_PROBLEM, None):
        st.error(plain(problem), icon=":material/error:")


def prior_inputs(part: str, prior: Prior) -> None:
    if isinstance(prior, SCALE_PRIORS):
        st.selectbox(
            "Family",
            list(_FAMILIES),
            format_func=lambda name: name + " (of τ²)" * (_FAMILIES[name] is InverseGamma),
            label_visibility="collapsed",
            **_bound(
                f"{part}-family",
                prior.title,
                lambda model, name: with_part(model, part, _FAMILIES[name]()),
            ),
        )
    for column, (number, value) in zip(
        st.columns(len(prior.numbers)), prior.numbers.items(), strict=True
    ):
        with column:
            edit = partial(_set_number, part, number)
            _number(number, f"{part}-{prior.title}-{number}", value, prior.ranges[number], edit)


def number_input(part: str, value: float, limits: tuple[float, float]) -> None:
    _number(part, part, value, limits, lambda model, new: with_part(model, part, new))


def _set_number(part: str, number: str, model: Model, value: float) -> Model:
    return with_number(model, part, number, value)


def _number(
    label: str, key: str, value: float, limits: tuple[float, float], edit: Callable[..., Model]
) -> None:
    # Rounding clears the error that repeated steps add up, so that a preset can be reached again.
    bound = _bound(key, float(value), lambda model, new: edit(model, round(new, 10)))
    st.number_input(plain(label), *limits, step=0.1, format="%g", **bound)


def _bound(key: str, value: object, edit: Callable[[Model, Any], Model]) -> dict[str, Any]:
    st.session_state[key] = value
    return {"key": key, "on_change": _apply, "args": (key, edit)}


def _apply(key: str, edit: Callable[[Model, Any], Model]) -> None:
    if (value := st.session_state[key]) is None:
        return
    try:
        use_model(edit(current_model(), value))
    except WorkbenchError as error:
        st.session_state[_PROBLEM] = str(error)
