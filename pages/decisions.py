"""From a fit to a decision: a pass mark, a short form, a linked scale."""

from dataclasses import replace

import streamlit as st

from pages.widgets.display import plain, refusals, show_tabs
from pages.widgets.navigation import next_step
from pages.widgets.reporting_scale import choose_scale
from pages.widgets.shown import show_one
from pages.widgets.state import need_fits, own_model_first
from pages.widgets.views import show_views, view_tabs

heading, choice = st.columns([5, 3], vertical_alignment="bottom")
heading.title("Decisions", anchor=False)
shown = show_one(own_model_first(need_fits()), "decisions-fit", choice)
if scale := choose_scale():
    st.caption(plain(scale.meaning(shown.fit)))
shown = replace(shown, scale=scale)
with refusals():
    show_views("decisions", "", shown)
if tabs := view_tabs("decisions", shown):
    show_tabs(tabs, "decision")
next_step("shrinkage", "see what pooling did")
