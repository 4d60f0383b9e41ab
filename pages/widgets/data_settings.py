"""The controls for how a data set is read."""

from typing import Any

import streamlit as st

from irt_core.data.data_set import DataSet
from irt_core.data.files.formats import SUFFIXES
from irt_core.data.reading import edits
from irt_core.data.reading.key import read_key
from irt_core.data.reading.reading import Code, Order
from irt_core.data.responses import Responses
from irt_core.data.values import in_order
from irt_core.data.waves import has_wave_columns
from pages.widgets import data_editing, data_grid
from pages.widgets.data_editing import control, edit, editor
from pages.widgets.display import plain, table
from pages.widgets.uploads import file_uploader

_MEANINGS = {"missing": "No answer", "wrong": "Wrong", "right": "Right"}
_SCALE = "Ordered categories, lowest first"


def show_settings(data_set: DataSet) -> None:
    scored, upload = data_set.outcome.unedited, data_set.upload
    if upload and len(upload.sheets) > 1:
        change = editor(data_set.source_id, DataSet.with_options)
        at = upload.sheets.index(upload.reading.sheet or "")
        control(
            st.selectbox,
            f"sheet:{data_set.source_id}",
            upload.reading.sheet,
            lambda sheet: change(sheet=sheet),
            label="Sheet",
            options=upload.sheets,
            index=at,
        )
    if upload and upload.table:
        data_grid.show_grid(data_set, upload)
    if scored:
        _items(data_set, scored)
    _change_key(data_set)
    if upload and upload.table:
        _values(data_set)
        left, right = st.columns(2, gap="medium")
        with left:
            _key_file(data_set)
        with right:
            _saved_reading(data_set)
    if data_set.is_edited:
        st.button(
            "Undo all changes",
            key=f"afresh:{data_set.source_id}",
            on_click=editor(data_set.source_id, DataSet.afresh),
            icon=":material/restart_alt:",
            type="tertiary",
        )


def offer_undo() -> None:
    if earlier := data_editing.previous():
        st.button(
            "Undo the last change",
            key=f"undo:{hash((earlier.source_id, earlier.reading, earlier.stacked))}",
            on_click=data_editing.undo_to(earlier),
            icon=":material/undo:",
        )


def _items(data_set: DataSet, scored: Responses) -> None:
    source, reading = data_set.source_id, data_set.reading
    set_fields = editor(source, DataSet.with_reading)

    def picker(field: str, label: str, options: list[str], text: str) -> None:
        chosen = sorted(getattr(reading, field))
        control(
            st.multiselect,
            f"{field}:{source}",
            chosen,
            lambda names: set_fields(**{field: tuple(sorted(names))}),
            label=label,
            options=list(dict.fromkeys([*options, *chosen])),
            default=chosen,
            placeholder="None",
            help=text,
        )

    reasons = {item: edits.why_not_reverse(scored, item) for item in scored.items}
    filled_in = edits.has_omissions_filled(scored)
    left, right = st.columns(2, gap="medium")
    with left:
        if filled_in:
            st.caption(plain(reasons[scored.items[0]]))
        else:
            picker(
                "reverse",
                "Reversed items",
                [item for item in reasons if not reasons[item]],
                "Their lowest score becomes the highest. For multiple choice, change the key.",
            )
            control(
                st.toggle,
                f"omitted:{source}",
                reading.omitted == "wrong",
                lambda wrong: set_fields(omitted=data_set.omitted_as(wrong)),
                label="Score omissions as wrong, or lowest",
                value=reading.omitted == "wrong",
                help="Leave this off if some persons never saw some items, as with booklets.",
            )
        if has_wave_columns(scored) or data_set.stacked:
            control(
                st.toggle,
                f"stacked:{source}",
                data_set.stacked,
                editor(source, DataSet.with_stacked),
                label="Stack the waves, to one row per person and wave",
                value=data_set.stacked,
            )
    with right:
        picker("drop", "Dropped items", list(scored.items), "They stay in the file.")
        lacking = scored.covariates.columns[scored.covariates.isna().any()]
        if len(lacking) or reading.require:
            text = "A model cannot use a covariate that some persons lack."
            picker("require", "Leave out persons who lack", list(lacking), text)
        _weights(data_set, scored)


def _weights(data_set: DataSet, scored: Responses) -> None:
    now, source = data_set.outcome.responses, data_set.source_id
    used = now.weight_column if now else ""
    columns = list(dict.fromkeys(["", *map(str, scored.covariates), used]))
    if len(columns) > 1:
        change = editor(source, DataSet.with_reading)
        control(
            st.selectbox,
            f"weights:{source}",
            used,
            lambda name: change(weights=name or False),
            label="Survey weights",
            options=columns,
            index=columns.index(used),
            format_func=lambda name: name or "None: every person counts once",
            help="With them, estimates describe the population and not only the sample.",
        )


def _change_key(data_set: DataSet) -> None:
    outcome, source = data_set.outcome, data_set.source_id
    scored = outcome.unedited
    if scored and not scored.choices and any(coding.key for coding in scored.coding.values()):
        st.caption("These data were saved without their file. To change a key, upload it again.")
    elif scored and scored.choices:
        _change_one_key(data_set, scored)
    if outcome.items:
        typed = f"typed-key:{source}"

        def set_key() -> None:
            if text := st.session_state.get(typed):
                edit(source, lambda now: now.with_typed_key(text))

        with (
            st.form(f"whole-key:{source}", clear_on_submit=True, border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            st.text_input(
                f"Type the whole key: {len(outcome.items)} answers, in the items' order",
                key=typed,
                placeholder="B D A/C …",
            )
            st.form_submit_button("Set", key=f"set-typed-key:{source}", on_click=set_key)


def _change_one_key(data_set: DataSet, scored: Responses) -> None:
    source, now = data_set.source_id, data_set.outcome.responses
    with st.container(horizontal=True, vertical_alignment="bottom"):
        item = st.selectbox("Change the key of", list(scored.choices), key=f"rekey-item:{source}")
        options = scored.options.loc[scored.options["item"] == item, "option"]
        key = (now if now and item in now.items else scored).coding_of(item).key
        answers = f"rekey:{source}:{item}"

        def set_key() -> None:
            if chosen := st.session_state.get(answers):
                edit(source, lambda now: now.with_keys({item: " or ".join(chosen)}))

        st.multiselect(plain(f"from {key} to"), options, key=answers, placeholder="Choose")
        st.button("Set", key=f"set-key:{source}:{item}", on_click=set_key)


def _key_file(data_set: DataSet) -> None:
    source = data_set.source_id

    def use_key(file: Any) -> None:
        if file:
            edit(source, lambda now: now.with_key_file(read_key(file.getvalue(), file.name)))

    control(
        file_uploader,
        f"key:{source}",
        None,
        use_key,
        label="Answer key, if the file holds the options that persons chose",
        type=list(SUFFIXES),
        help="Two columns, item and key. Write B or D where several answers are right.",
    )
    if key := data_set.reading.key:
        st.button(
            f"Remove the key file ({len(key)} answers)",
            key=f"remove-key:{source}",
            on_click=editor(source, DataSet.with_key_file),
            args=((),),
        )


def _saved_reading(data_set: DataSet) -> None:
    source = data_set.source_id

    def use(file: Any) -> None:
        if file:
            edit(source, lambda now: now.with_saved_reading(file.getvalue(), file.name))

    control(
        file_uploader,
        f"reading:{source}",
        None,
        use,
        label="A saved reading, from an earlier file of this layout",
        type=["json"],
    )
    st.download_button(
        "Save this reading",
        data_set.saved_reading(),
        "reading.json",
        "application/json",
        key=f"save-reading:{source}",
        help="What you have set here, for the next file. The command line takes it as --reading.",
        icon=":material/download:",
        on_click="ignore",
    )


def _values(data_set: DataSet) -> None:
    values, source = data_set.outcome.values, data_set.source_id
    if values.empty:
        return
    st.markdown("**Values and their meanings**")
    texts, items, meaning = (f"{name}:{source}" for name in ("values", "value-items", "meaning"))

    def set_meaning() -> None:
        chosen, change = st.session_state, editor(source, DataSet.with_options)
        targets = chosen[items] or [None]
        if chosen[meaning] == "scale":
            change(scale=[Order(tuple(chosen[texts]), item) for item in targets])
        else:
            change(**{chosen[meaning]: [Code(t, item) for t in chosen[texts] for item in targets]})

    with (
        st.form(f"codes:{source}", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.multiselect(
            "Values",
            in_order(set(values["value"])),
            format_func=lambda text: text or "(blank)",
            key=texts,
            placeholder="Choose",
            accept_new_options=True,
            help="For a scale, pick its values in order, and type any that nobody chose.",
        )
        st.multiselect("on items", values["item"].unique(), key=items, placeholder="All")
        meanings = _MEANINGS | {"scale": _SCALE}
        st.selectbox("mean", list(meanings), format_func=meanings.__getitem__, key=meaning)
        st.form_submit_button("Set", key=f"set-meaning:{source}", on_click=set_meaning)
    shown = values.assign(
        value=values["value"].replace("", "(blank)"),
        meaning=values["meaning"].fillna("not settled").replace(_MEANINGS).str.capitalize(),
    )
    table(shown, "Values", height=280)
