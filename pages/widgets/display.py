"""How every page shows a chart, a table, users' text and a refusal."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from irt_core.analysis.names import HEADINGS
from irt_core.errors import WorkbenchError
from irt_core.exports import csv_bytes, safe_file_name

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from pages.widgets.state import SavedFit

_MOST_ROWS = 2_000
_MOST_CELLS = 40_000
_WHOLE = ("ess_bulk", "ess_tail")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit makes arrows, emoji and links even of escaped text. An invisible joiner stops that.
_SYMBOLS_AND_LINKS = re.compile(r"(?<=[<>~-])(?=[-=>])|(?<=[:@])(?=\S)|(?<=www)(?=\.)", re.I)


def plain(text: object) -> str:
    """Users' text, for any place where Streamlit renders Markdown."""
    lines = (_SYMBOLS_AND_LINKS.sub("\u2060", line.strip()) for line in str(text).splitlines())
    return "  \n".join(_PUNCTUATION.sub(r"\\\g<0>", line) for line in lines)


def headed(title: str, purpose: str) -> None:
    """On one line, which leaves a laptop's screen to the chart."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.title(title, anchor=False, width="content")
        st.markdown(purpose, width="stretch")


def chart(figure: "go.Figure", name: str, reading: str | None = None, **options: Any) -> None:
    """A chart that downloads as `name`.png, with a sentence (Markdown) on how to read it.

    The name must be unique among the page's charts.
    """
    config = {
        "displayModeBar": True,
        # Streamlit hides the camera with its own unsafe CSV button, unless it is listed here.
        "modeBarButtons": [["toImage", "resetScale2d"]],
        "toImageButtonOptions": {"filename": safe_file_name(name), "scale": 2},
    }
    st.plotly_chart(figure, key=f"chart:{name}", config=config, alt=name, **options)
    if reading:
        st.caption(reading)


def table(
    frame: pd.DataFrame,
    name: str,
    *,
    digits: int = 3,
    column_config: Mapping[str, Any] | None = None,
    **options: Any,
) -> None:
    """The first rows of a frame; all of it downloads as `name`.csv. Options go to st.dataframe.

    The name must be unique among the page's tables.
    """
    shown = frame.head(min(_MOST_ROWS, _MOST_CELLS // max(frame.shape[1], 1)))
    columns: dict[str, Any] = {x: HEADINGS[x] for x in map(str, frame) if x in HEADINGS}
    for x in map(str, frame.select_dtypes("floating")):
        form = f"%.{0 if x in _WHOLE else digits}f"
        columns[x] = st.column_config.NumberColumn(HEADINGS.get(x), format=form)
    # The formula, the same in every row, is for the download.
    settings = {**columns, "formula": None} if {"fit", "pooled_fit"} & set(frame) else columns
    st.dataframe(
        shown, hide_index=True, column_config={**settings, **(column_config or {})}, **options
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        download(frame, name)
        if len(shown) < len(frame):
            st.caption(f"The first {len(shown):,} of {len(frame):,} rows. The download has all.")


def download(frame: pd.DataFrame, name: str, label: str = "Download CSV") -> None:
    st.download_button(
        label,
        lambda: csv_bytes(frame, byte_order_mark=True),
        file_name=f"{safe_file_name(name)}.csv",
        mime="text/csv",
        key=f"table:{name}",
        icon=":material/download:",
        type="tertiary",
        on_click="ignore",
    )


def show_tabs(views: Mapping[str, Callable[..., None]], key: str, *arguments: Any) -> None:
    """Only the open tab is computed. The address names it, so that a reload stays there."""
    tabs = st.tabs(list(views), key=key, on_change="rerun", bind="query-params")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab, refusals():
                view(*arguments)


@contextmanager
def refusals() -> Iterator[None]:
    """Show a refusal as plain text, and stop the page there."""
    try:
        yield
    except WorkbenchError as error:
        st.error(plain(error), icon=":material/error:")
        st.stop()


def trust(saved: "SavedFit") -> None:
    """Mark a fit that did not converge or had divergences; show nothing for a sound one."""
    diagnostics = saved.fit.diagnostics
    if not diagnostics.converged:
        st.warning(
            f"**{plain(saved.name)} did not converge, so do not rely on its numbers.** "
            + plain(" ".join(diagnostics.problems)),
            icon=":material/warning:",
        )
    elif diagnostics.divergences:
        total = diagnostics.chains * diagnostics.draws_per_chain
        st.caption(f"{plain(saved.name)}: {diagnostics.divergences:,} of {total:,} draws diverged.")
