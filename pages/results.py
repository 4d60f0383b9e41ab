"""Curves, estimates and scores from one fit, or from a few side by side."""

from functools import partial

import streamlit as st

from irt_core.engines.baselines import POOLING
from pages.widgets import item_edits, state, study_correction
from pages.widgets.choices import kept
from pages.widgets.display import plain, refusals
from pages.widgets.navigation import next_step
from pages.widgets.shown import on_show, pick_fit, trust
from pages.widgets.views import show_page


def offer_pooling() -> None:
    st.info("Without pooling, the items' mean and spread are not estimated.")
    pooled = POOLING.model(lead.model)
    if any(saved.model.pooled for saved in fits):
        st.write("Choose a fit with pooling above to see them.")
    elif st.button(f"Fit {plain(pooled.name)}, which estimates them", type="primary"):
        state.launch([pooled])
        st.switch_page("pages/fit.py")


def correction() -> None:
    study_correction.own_fit(shown)


heading, left, right = st.columns([2, 3, 3], vertical_alignment="bottom")
heading.title("Results", anchor=False)
fits = state.need_fits()
with left:
    lead = pick_fit(fits, "results-fit")
others = {saved.id: saved for saved in fits if saved.id != lead.id}
compared = right.multiselect(
    "Compare with",
    list(others),
    format_func=lambda found: others[found].name,
    max_selections=3,
    placeholder="Other fits of these data" if others else "No other fit of these data yet",
    disabled=not others,
    **kept(f"results-compared:{lead.id}:{len(fits)}"),
)
chosen = [lead, *(others[found] for found in compared)]
with refusals():
    trust(*chosen)
shown = on_show(chosen)
own_tabs = {"Population": offer_pooling, "Correction": correction}
show_page("results", shown, "view", own_tabs, partial(item_edits.show, lead))
next_step("decisions", "set a pass mark, or choose a short form")
