"""Whether a fit describes the data, which fit predicts best, and how much the priors matter."""

import streamlit as st

from irt_core.analysis.checks.groups import groups
from pages.widgets import checks_views
from pages.widgets.display import plain, refusals, trust
from pages.widgets.shown import Shown, pick_fit
from pages.widgets.state import need_fits

heading, left, right = st.columns([2, 3, 3], vertical_alignment="bottom")
heading.title("Checks", anchor=False)
fits = need_fits()

with left:
    saved = pick_fit(f"Fit of {plain(fits[0].data_name[:50])}", fits, "checks-fit")
with refusals():
    shown = Shown([saved])
persons = None
if masks := groups(shown.fit.responses, shown.fit.model):
    group = right.selectbox(
        "Check one group",
        list(masks),
        index=None,
        format_func=lambda key: f"{key[0]}: {key[1]} ({masks[key].sum():,} persons)",
        placeholder="Everybody",
        key=shown.key(f"checks-group:{hash(tuple(masks))}"),
        persist_state="session",
    )
    persons = masks.get(group) if group else None
trust(saved)

views = {
    "Total scores": checks_views.total_scores,
    "Items by score": checks_views.by_score,
    "Odds ratios": checks_views.pair_odds,
    "Q3": checks_views.pair_residuals,
    "Item fit": checks_views.item_fit,
    "Person fit": checks_views.person_fit,
    "Residuals": checks_views.standardised,
    "Latent residuals": checks_views.latent,
    "Compare models": checks_views.comparison,
    "Prior sensitivity": checks_views.sensitivity,
}
tabs = st.tabs(list(views), key="check", on_change="rerun", bind="query-params")
for tab, view in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab, refusals():
            view(shown, persons)
