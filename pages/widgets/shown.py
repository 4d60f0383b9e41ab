"""The fits on show, and the frames computed from them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from irt_core.analysis.items import resting_on_prior
from irt_core.charts.marks import ON_PRIOR, Series
from irt_core.charts.style import Look, looks
from irt_core.fitting.result import Fit
from pages.widgets.display import plain
from pages.widgets.state import SavedFit

T = TypeVar("T")
_MOST_NAMED = 12


class Shown:
    """One or more fits of the same data. The first leads, where a view has room for one only."""

    def __init__(self, fits: Sequence[SavedFit]) -> None:
        self.saved = list(fits)
        self.looks = list(looks({saved.name: saved.fit for saved in fits}).values())
        self.fit, self.look = fits[0].fit, self.looks[0]

    def each(self, analysis: Callable[..., T], *arguments: Any) -> dict[Look, T]:
        pairs = zip(self.looks, self.saved, strict=True)
        return {look: _computed(saved, analysis, arguments) for look, saved in pairs}

    def first(self, analysis: Callable[..., T], *arguments: Any) -> T:
        return _computed(self.saved[0], analysis, arguments)

    def key(self, widget: str) -> str:
        """A widget's key, such that a choice made for other data does not carry over."""
        return f"{widget}:{self.fit.responses.fingerprint}"


def stacked(series: Series) -> pd.DataFrame:
    """One table for all fits. Its first column names the fit, and marks one that failed."""
    frames = {look.name: frame for look, frame in series.items()}
    return pd.concat(frames, names=["fit"]).reset_index("fit").reset_index(drop=True)


def pick_fit(label: str, fits: Sequence[SavedFit], key: str) -> SavedFit:
    """A new fit resets the choice, so that it is the one on show."""
    by_id = {saved.id: saved for saved in fits}
    chosen = st.selectbox(
        label,
        list(by_id),
        format_func=lambda found: by_id[found].name,
        key=f"{key}:{fits[0].id}:{len(fits)}",
        persist_state="session",
    )
    return by_id[chosen]


def note_items_on_prior(shown: Shown) -> None:
    reasons = list(resting_on_prior(shown.fit.responses).items())
    if reasons:
        names = ", ".join(f"{plain(item)} ({why})" for item, why in reasons[:_MOST_NAMED])
        more = len(reasons) - _MOST_NAMED
        rest = f", and {more} more that the tables mark" if more > 0 else ""
        st.info(
            f"{ON_PRIOR} These estimates rest on the prior more than on the data: {names}{rest}."
        )


def _computed(saved: SavedFit, analysis: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    name = f"{analysis.__module__}.{analysis.__name__}"
    return _remembered(saved.id, name, arguments, analysis, saved.fit)


@st.cache_resource(max_entries=48, show_spinner="Working it out…")
def _remembered(
    fit_id: str, name: str, arguments: tuple[Any, ...], _analysis: Callable[..., Any], _fit: Fit
) -> Any:
    return _analysis(_fit, *arguments)
