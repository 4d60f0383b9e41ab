"""From a fit to a decision: a pass mark, a short form, a linked scale."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from irt_core.decisions.settings import Settings
from irt_core.decisions.short_forms import form_refusal
from irt_core.engines.baselines import FIXED, POOLING, baseline_of
from irt_core.store.pairing import counterpart
from irt_core.views import Shown
from irt_core.views.decisions import FORM, MARKS, answering
from pages.widgets import link_tab, state
from pages.widgets.decision_editor import edit_blueprint, edit_standard, offer_to_keep
from pages.widgets.display import plain, refusals, show_tabs
from pages.widgets.navigation import next_step
from pages.widgets.reporting_scale import choose_scale
from pages.widgets.shown import show_one
from pages.widgets.views import show_views


def decide(tab: str, edit: Callable[[Shown], Settings]) -> None:
    if tab == FORM and (why := form_refusal(shown.fit)):
        st.info(plain(why), icon=":material/info:")
        return
    settings, other = edit(shown), counterpart(saved, fits)
    both = shown.with_fits([saved, other] if other else [saved])
    show_views("decisions", tab, replace(both, ask=answering([settings], shown.ask)))
    running = any(job.active for job in state.current_jobs())
    compared = other and baseline_of(other.model) == rival
    if not (compared or running or rival.refusal(saved.model, shown.fit.responses)):
        label = f"Fit with {rival.phrase} too, to see what pooling buys"
        launch = partial(state.launch, [rival.model(saved.model)], beside=saved.id)
        st.button(label, "fit-lacking", on_click=launch, icon=":material/add:")
    offer_to_keep(saved, settings)


heading, choice = st.columns([5, 3], vertical_alignment="bottom")
heading.title("Decisions", anchor=False)
fits = state.own_model_first(state.need_fits())
shown = show_one(fits, "decisions-fit", choice)
saved = next(x for x in fits if x.id == shown.fits[0].id)
rival = FIXED if saved.model.pooled else POOLING
if scale := choose_scale():
    st.caption(plain(scale.meaning(shown.fit)))
shown = replace(shown, scale=scale)
with refusals():
    show_views("decisions", "", shown)
tabs = {
    MARKS: partial(decide, MARKS, partial(edit_standard, with_form=True)),
    FORM: partial(decide, FORM, edit_blueprint),
    "Linking": partial(link_tab.show, shown),
}
show_tabs(tabs, "decision")
next_step("shrinkage", "see what pooling did")
