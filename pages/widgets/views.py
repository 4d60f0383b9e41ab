"""How a page shows views: their blocks as elements, and their options as controls."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from irt_core.views import VIEWS, Shown, blocks, options
from irt_core.views.wording import blank_columns, is_share
from pages.widgets import state
from pages.widgets.choices import kept
from pages.widgets.display import chart, download, plain, refusals, show_tabs, table

EditItems = Callable[[pd.DataFrame], None]

_open_row: ContextVar[tuple[str, DeltaGenerator] | None] = ContextVar("row", default=None)
_BOXES = {
    "good": ("success", ":material/check_circle:"),
    "unsure": ("info", ":material/info:"),
    "warning": ("warning", ":material/flag:"),
}


def show_page(
    page: str,
    shown: Shown,
    key: str = "",
    own_tabs: Mapping[str, Callable[[], None]] | None = None,
    edit_items: EditItems | None = None,
) -> None:
    """The views without a tab, and then the tabs. `key` names the open one in the address."""
    with refusals():
        show_views(page, "", shown)
    show_tabs(view_tabs(page, shown, own_tabs, edit_items), key or page)


def view_tabs(
    page: str,
    shown: Shown,
    own_tabs: Mapping[str, Callable[[], None]] | None = None,
    edit_items: EditItems | None = None,
) -> dict[str, Callable[[], None]]:
    """A page's own tab comes last, or stands in for one of its name whose views do not apply."""
    views = [view for view in VIEWS.values() if view.page == page and view.tab]
    tabs = dict(own_tabs or {}) | {
        view.tab: partial(show_views, page, view.tab, shown, edit_items=edit_items)
        for view in views
        if view.is_for(shown)
    }
    return {name: tabs[name] for name in (*(view.tab for view in views), *tabs) if name in tabs}


def show_views(
    page: str, tab: str, shown: Shown, prefix: str = "", edit_items: EditItems | None = None
) -> None:
    views = [x for x in VIEWS.values() if (x.page, x.tab) == (page, tab) and x.is_for(shown)]
    draw((block for view in views for block in view.blocks(shown)), prefix, edit_items)


def draw(
    parts: Iterable[blocks.Block], prefix: str = "", edit_items: EditItems | None = None
) -> None:
    """`prefix` goes before the names of charts and tables, which must differ within a page."""
    columns: list[DeltaGenerator] = []
    last: object = None
    _open_row.set(None)
    for block in parts:
        if not isinstance(block, blocks.Beside):
            columns = []
        if not isinstance(block, blocks.Metric | blocks.Download):
            _open_row.set(None)
        match block:
            case blocks.Text(text, lead, small):
                (st.caption if small else st.markdown)(f"{_bold(lead)} {plain(text)}".strip())
            case blocks.Verdict() if block.listed:
                _findings(block)
            case blocks.Metric(label, value, meaning):
                _row("metrics").metric(plain(label), plain(value), help=meaning)
            case blocks.Chart(name, figure, reading):
                chart(figure, prefix + name, plain(reading))
            case blocks.Table():
                _table(block, prefix, titled=block.name != getattr(last, "name", None))
            case blocks.Download(name, rows, label):
                with _row("downloads"):
                    download(rows, prefix + name, label)
            case blocks.Beside(inner, of):
                cards = any(getattr(x, "tone", "") == "card" for x in inner)
                columns = columns or list(st.columns(of, border=cards))
                with columns.pop(0):
                    draw(inner, prefix)
            case blocks.Details(title, inner):
                if (details := st.expander(title, key=f"open:{title}", on_change="rerun")).open:
                    with details:
                        draw(inner, prefix)
            case blocks.Link(page, label):
                st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_forward:")
            case blocks.FitButton(label, models, beside):
                running = any(job.active for job in state.current_jobs())
                launch = partial(state.launch, models, beside=beside)
                st.button(label, "fit-lacking", on_click=launch, type="primary", disabled=running)
            case blocks.ItemEdits(review) if edit_items:
                edit_items(review)
        last = block
    _open_row.set(None)


class Controls:
    """Draws an option's control where a view first asks for it, and gives its value."""

    def __init__(self, scope: str) -> None:
        self._scope, self._values = scope, dict[str, Any]()

    def __call__(self, option: options.Option) -> Any:
        # A switch holds everywhere. Any other choice starts afresh with other data or choices.
        offered = zlib.crc32(repr((self._scope, option)).encode())
        key = option.name if isinstance(option, options.Switch) else f"{option.name}:{offered}"
        if key not in self._values:
            with _row("controls"):
                self._values[key] = _control(option, key)
        return self._values[key]


def _control(option: options.Option, key: str) -> Any:
    label, default = plain(option.label), option.default
    match option:
        case options.Switch():
            return st.toggle(label, default, help=option.meaning, **kept(key))
        case options.Search():  # persons' IDs stay out of the stored choices
            hint = option.hint
            return st.text_input(
                label, key=key, placeholder=hint, width=320, persist_state="session"
            )
        case options.Number(low=low, high=high):
            form = "%g" if isinstance(default, float) else None
            return st.number_input(label, low, high, default, format=form, width=200, **kept(key))
        case options.Several(choices=labels, most=most):
            more: dict[str, Any] = {"max_selections": most, "placeholder": option.nothing}
            return st.multiselect(
                label, list(labels), default, labels.__getitem__, **more, **kept(key)
            )
        case options.OneOf(choices=labels, in_sight=True):
            more = {"default": default, "required": True}
            more["format_func"] = lambda choice: plain(labels[choice])
            return st.segmented_control(label, list(labels), **more, **kept(key))
        case options.OneOf(choices=labels):
            index: Any = None if default is None else list(labels).index(default)
            more = {"placeholder": option.nothing, "width": 300 if len(labels) > 8 else 240}
            return st.selectbox(label, list(labels), index, labels.__getitem__, **more, **kept(key))
    raise TypeError(f"No control is known for {option!r}.")


def _row(kind: str) -> DeltaGenerator:
    """Controls, metrics or downloads that follow each other stand side by side."""
    if not (row := _open_row.get()) or row[0] != kind:
        _open_row.set(row := (kind, st.container(horizontal=True, vertical_alignment="bottom")))
    return row[1]


def _bold(text: str) -> str:
    return f"**{plain(text)}**" if text else ""


def _findings(findings: blocks.Verdict) -> None:
    lead, sentences = _bold(findings.lead), [plain(x) for x in findings.sentences if x]
    if findings.tone not in _BOXES:
        st.markdown(" ".join([lead, *sentences]).strip())
        return
    listed = len(sentences) > 1
    lines = [lead, *(f"- {x}" if listed else x for x in sentences)]
    box, icon = _BOXES[findings.tone]
    getattr(st, box)(("\n" if listed else " ").join(lines).strip(), icon=icon)


def _table(block: blocks.Table, prefix: str, titled: bool) -> None:
    rows, config = block.rows, dict[str, Any]()
    for name in map(str, rows.select_dtypes("floating")):
        if is_share(name):
            config[name] = st.column_config.NumberColumn(format="percent", step=0.01)
        elif not block.significant:
            config[name] = st.column_config.NumberColumn(format=f"%.{block.digits}f")
    # The name of a lone fit is left to the download, to save a phone's width.
    lone = ["fit"] if "fit" in rows and rows["fit"].nunique() <= 1 else []
    config |= dict.fromkeys([*block.hidden, *lone, *blank_columns(rows)])
    if next((name for name in rows if name not in lone), "") == "item":
        config["item"] = st.column_config.Column(pinned=True)
    if titled:
        st.markdown(_bold(block.name))
    name = prefix + block.name
    table(rows, name, digits=block.digits, headings=block.headings, column_config=config)
