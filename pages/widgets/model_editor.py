"""Widgets that edit the current model.

The model is the only state: each widget is set from it before it is drawn, and changes it in a
callback. So presets, files and edits can never disagree with what is on screen.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from irt_core.data.responses import Responses
from irt_core.errors import WorkbenchError
from irt_core.models import editing
from irt_core.models.editing import LONGEST_NAME, with_name, with_number, with_part
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.model_file import model_from_json
from irt_core.models.presets import DESCRIPTIONS, ITEM_PRIORS, PRESETS
from irt_core.models.priors import SCALE_PRIORS, InverseGamma, Prior
from irt_core.models.response import RESPONSES
from pages.widgets.display import plain
from pages.widgets.state import current_model, current_responses, use_model

_PROBLEM = "model-problem"
_FAMILIES = {family.title: family for family in SCALE_PRIORS}


def preset_picker(model: Model, responses: Responses | None) -> None:
    presets = editing.presets_for(responses, model)
    st.radio(
        "Start from a preset",
        list(presets),
        format_func=lambda name: f"**{name}** · {DESCRIPTIONS[name]}",
        index=None,
        **bound(
            "preset",
            next((name for name, preset in presets.items() if preset.name == model.name), None),
            lambda model, name: editing.with_preset(model, PRESETS[name]),
        ),
    )


def kind_pickers(model: Model, responses: Responses | None) -> None:
    """The response model with its own settings, and the kind of item prior."""
    offered = {r.title: r for r in RESPONSES.values() if editing.can_fit(r, responses)}
    offered.setdefault(model.response.title, model.response)
    kinds = {type(prior): name for name, (prior, _) in ITEM_PRIORS.items()}
    left, right = st.columns([3, 2], gap="large")
    left.selectbox(
        "Response model",
        list(offered),
        **bound(
            "response",
            model.response.title,
            lambda model, name: editing.with_response(model, offered[name]),
        ),
    )
    right.selectbox(
        "Item prior",
        list(ITEM_PRIORS),
        help="With partial pooling, items learn from each other.",
        **bound(
            "item-prior",
            kinds[type(model.item_prior)],
            lambda model, name: editing.with_item_prior(model, ITEM_PRIORS[name][0]),
        ),
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        for name, setting in editing.settings(model.response).items():
            _setting(name, setting)


def _setting(name: str, setting: editing.Setting) -> None:
    label, value, family = name.replace("_", " ").capitalize(), setting.value, setting.prior

    def edit(model: Model, new: object) -> Model:
        return with_part(model, name, new)

    if setting.choices:
        st.radio(label, setting.choices, horizontal=True, **bound(name, value, edit))
    elif isinstance(value, bool):
        st.toggle(label, **bound(name, value, edit))
    elif family:
        st.radio(
            label,
            ("fixed", "estimated"),
            horizontal=True,
            **bound(
                f"{name}-kind",
                "estimated" if isinstance(value, Prior) else "fixed",
                lambda model, kind: edit(model, family() if kind == "estimated" else 0.0),
            ),
        )
    if isinstance(value, int | float) and not isinstance(value, bool):
        options = bound(name, float(value), lambda model, new: edit(model, round(new, 10)))
        st.number_input(f"{label} is", step=0.05, format="%g", width=150, **options)


def name_input(model: Model) -> None:
    st.text_input("Name", max_chars=LONGEST_NAME, **bound("model-name", model.name, with_name))


def file_loader() -> None:
    def load(model: Model, file: Any) -> Model:
        loaded = model_from_json(file.getvalue())
        if responses := current_responses():
            Layout.of(responses, loaded)
        return with_name(loaded, loaded.name)

    st.file_uploader(
        "A model file, as this page downloads it",
        type="json",
        max_upload_size=1,
        key="model-file",
        on_change=apply,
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
            **bound(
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
    options = bound(key, float(value), lambda model, new: edit(model, round(new, 10)))
    st.number_input(plain(label), *limits, step=0.1, format="%g", **options)


def bound(key: str, value: object, edit: Callable[[Model, Any], Model]) -> dict[str, Any]:
    """A widget's options, such that it shows this value and edits the current model."""
    st.session_state[key] = value
    return {"key": key, "on_change": apply, "args": (key, edit)}


def apply(key: str, edit: Callable[[Model, Any], Model]) -> None:
    if (value := st.session_state[key]) is None:
        return
    try:
        use_model(edit(current_model(), value))
    except WorkbenchError as error:
        st.session_state[_PROBLEM] = str(error)
