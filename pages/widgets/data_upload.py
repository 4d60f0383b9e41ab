"""The uploaded file: its questions, and the controls for how it is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from irt_core.data.formats import SUFFIXES
from irt_core.data.key import read_key
from irt_core.data.layout import ROLES, Code, Order
from irt_core.data.limits import MAX_BYTES, MAX_CELLS, MAX_ITEMS, MAX_PERSONS
from irt_core.data.upload import Upload
from irt_core.data.values import in_order
from irt_core.errors import InputError
from irt_core.mode import join_code
from irt_core.store.entries import SavedData
from pages.widgets import state
from pages.widgets.display import plain, table

_ROLES = {
    "id": "Person ID",
    "item": "Item",
    "covariate": "Covariate (not fitted)",
    "count": "Count of persons",
    "ignore": "Ignored",
    "item_column": "Item names (long file)",
    "response_column": "Responses (long file)",
}
_MEANINGS = {"missing": "No answer", "wrong": "Wrong", "right": "Right"}
_SCALE = "Ordered categories, lowest first"
_MOST_QUESTIONS = 6


@dataclass
class _Draft:
    """One file's state. A new file gets a new draft, so nothing carries over."""

    upload: Upload
    file_id: str
    applied: Upload | None = None
    data_id: str | None = None
    # The data set that this draft added to the store, which the next edit supersedes.
    added: SavedData | None = None
    key_name: str = ""
    key_problem: str = ""
    revision: int = 0  # in the controls' keys, so that they always show the current layout


def uploader(label: str, key: str, **options: Any) -> UploadedFile | None:
    where = "goes to the teacher's computer" if join_code() else "stays on this computer"
    return st.file_uploader(
        label,
        list(SUFFIXES),
        key=key,
        max_upload_size=MAX_BYTES // 1_000_000,
        help=f"Up to {MAX_PERSONS:,} persons, {MAX_ITEMS:,} items and {MAX_CELLS:,} cells. "
        f"The file {where}.",
        **options,
    )


def receive() -> Upload | None:
    """Draws the uploader. The upload stays until other data become current."""
    draft = st.session_state.get("draft")
    if draft and draft.applied and draft.data_id != getattr(state.current_data(), "id", None):
        del st.session_state["draft"]
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    key = f"upload:{st.session_state.get('uploads', 0)}"
    label = "Responses, with one row per person or one row per response"
    uploader(label, key, on_change=_start, args=(key,))
    if not (draft := st.session_state.get("draft")):
        return None
    if draft.applied is not draft.upload:
        with st.spinner("Reading the file…"):
            _apply(draft)
    return draft.upload


def change(**options: Any) -> None:
    try:
        _revise(_draft().upload.with_options(**options))
    except InputError as error:
        st.error(plain(error), icon=":material/error:")


def reverse(items: list[str]) -> None:
    """Reversing an item twice restores it."""
    upload = _draft().upload
    _revise(upload.with_layout(reverse=tuple(sorted(set(upload.layout.reverse) ^ set(items)))))


def show_questions(upload: Upload, settle: Callable[..., None] = change) -> None:
    questions = upload.reading.questions
    if questions:
        st.subheader(plain(upload.file_name))
    for at, question in enumerate(questions[:_MOST_QUESTIONS]):
        if not (question.choices or question.hint):
            st.error(plain(question.text), icon=":material/error:")
            continue
        st.warning(plain(question.text), icon=":material/help:")
        with st.container(horizontal=True):
            for place, choice in enumerate(question.choices):
                st.button(
                    plain(choice.label),
                    key=f"choice:{at}:{place}",
                    on_click=settle,
                    kwargs=dict(choice.options),
                )
    if len(questions) > _MOST_QUESTIONS:
        st.caption(f"{len(questions) - _MOST_QUESTIONS} more will follow.")


def show_settings(upload: Upload) -> None:
    if len(upload.sheets) > 1:
        _control(
            st.selectbox,
            "sheet",
            lambda sheet: change(sheet=sheet),
            "Sheet",
            upload.sheets,
            upload.sheets.index(upload.layout.sheet or ""),
        )
    if not upload.table:
        return
    _key(upload)
    left, right = st.columns(2, gap="medium")
    with left:
        _columns(upload)
    with right:
        _values(upload)
    _rows(upload)
    st.button(
        "Undo all changes", key="afresh", on_click=_afresh, icon=":material/undo:", type="tertiary"
    )


def _key(upload: Upload) -> None:
    draft = _draft()
    left, right = st.columns(2, gap="medium")
    with left:
        _control(
            st.file_uploader,
            "key",
            _use_key,
            "Answer key, if the file holds the options that persons chose",
            list(SUFFIXES),
            help="Two columns, item and key. Write B or D where several answers are right.",
        )
        if draft.key_problem:
            st.error(plain(draft.key_problem), icon=":material/error:")
        if upload.layout.key:
            label = f"Remove the key {plain(draft.key_name)}"
            st.button(label, key="remove-key", on_click=_set, kwargs={"key": ()})
    with right:
        if responses := upload.reading.responses:
            items = list(responses.items)
        else:
            items = list(upload.layout.reverse)
        _control(
            st.multiselect,
            "reverse",
            lambda chosen: _set(reverse=tuple(chosen)),
            "Reversed items",
            items,
            [item for item in upload.layout.reverse if item in items],
            placeholder="None",
        )
        _control(
            st.toggle,
            "omitted",
            lambda wrong: change(omitted="wrong" if wrong else "missing"),
            "Score omissions as wrong, or lowest",
            upload.layout.omitted == "wrong",
            help="Leave this off if some persons were never shown some items, as with booklets.",
        )


def _columns(upload: Upload) -> None:
    columns = upload.columns
    if columns.empty:
        return
    st.markdown("**Columns and their roles**")
    with (
        st.form(_widget("roles"), border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        names, role = _widget("columns"), _widget("role")
        st.multiselect("Columns", columns["column"], key=names, placeholder="Choose")
        st.selectbox("are", ROLES, format_func=_ROLES.__getitem__, key=role)
        st.form_submit_button(
            "Set",
            key="set-role",
            on_click=lambda: change(**{st.session_state[role]: st.session_state[names]}),
        )
    table(columns.assign(role=columns["role"].map(_ROLES)), "Columns", height=280)


def _values(upload: Upload) -> None:
    values = upload.reading.values
    if values.empty:
        return
    st.markdown("**Values and their meanings**")
    texts, items, meaning = _widget("values"), _widget("value-items"), _widget("meaning")

    def set_meaning() -> None:
        chosen = st.session_state
        targets = chosen[items] or [None]
        if chosen[meaning] == "scale":
            change(scale=[Order(tuple(chosen[texts]), item) for item in targets])
        else:
            change(**{chosen[meaning]: [Code(t, item) for t in chosen[texts] for item in targets]})

    with (
        st.form(_widget("codes"), border=False),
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
        st.form_submit_button("Set", key="set-meaning", on_click=set_meaning)
    shown = values.assign(
        value=values["value"].replace("", "(blank)"),
        meaning=values["meaning"].fillna("not settled").replace(_MEANINGS).str.capitalize(),
    )
    table(shown, "Values", height=280)


def _rows(upload: Upload) -> None:
    with st.expander("The file's first rows, its header and its key row"):
        st.dataframe(upload.first_rows())
        left, right = st.columns(2)
        for column, name, label, least, unset in (
            (left, "header_row", "Row of the header (0 for none)", 0, "Found automatically"),
            (right, "key_row", "Row of the key", 1, "Found if it is labelled KEY"),
        ):
            _control(
                column.number_input,
                name,
                lambda row, name=name: _set(**{name: row}),
                label,
                min_value=least,
                value=getattr(upload.layout, name),
                placeholder=unset,
            )


def _control(
    widget: Callable[..., Any], name: str, changed: Callable[..., None], *args: Any, **kwargs: Any
) -> None:
    key = _widget(name)
    widget(*args, key=key, on_change=lambda: changed(st.session_state[key]), **kwargs)


def _widget(name: str) -> str:
    return f"{name}:{_draft().file_id}:{_draft().revision}"


def _draft() -> _Draft:
    return st.session_state["draft"]


def _start(key: str) -> None:
    if file := st.session_state[key]:
        st.session_state["draft"] = _Draft(Upload(file.getvalue(), file.name), file.file_id)


def _revise(upload: Upload) -> None:
    draft = _draft()
    draft.upload, draft.key_problem = upload, ""
    draft.revision += 1


def _set(**fields: Any) -> None:
    _revise(_draft().upload.with_layout(**fields))


def _afresh() -> None:
    _revise(_draft().upload.afresh())


def _use_key(file: Any) -> None:
    try:
        _set(key=read_key(file.getvalue(), file.name) if file else ())
        _draft().key_name = file.name if file else ""
    except InputError as error:
        _draft().key_problem = str(error)


def _apply(draft: _Draft) -> None:
    """While a question is open there are no current data, so that no page shows the old ones."""
    store, responses = state.store(), draft.upload.reading.responses
    if responses is None:
        state.clear_data()
        draft.applied, draft.data_id = draft.upload, None
        return
    before = {data.id: data for data in store.data_sets()}
    saved = store.save_data(responses)
    state.use_data(saved)
    draft.applied, draft.data_id = draft.upload, saved.id
    if draft.added and draft.added.id == saved.id:
        return
    # An earlier reading of this file is clutter, unless the user has named it or fitted it.
    if (old := draft.added) and old.id in before and before[old.id].name == old.name:
        fitting = any(job.arguments["data_id"] == old.id for job in state.fit_jobs())
        if not fitting and not store.fits(old.fingerprint):
            store.delete(old)
    draft.added = None if saved.id in before else saved
