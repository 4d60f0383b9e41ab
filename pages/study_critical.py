"""The critical τ_a: for negligible bias, and for an inverse-gamma prior."""

import pandas as pd
import streamlit as st

from irt_core.charts.study_lines import line_grid
from irt_core.study import critical
from irt_core.study.results import Selection
from pages.widgets import study_selection as lab
from pages.widgets.display import chart, refusals, table

MEASURES = {
    "relative_bias": ("Mean relative bias", "The mean passes ±0.1 (the paper's rule)"),
    "beyond": ("Items beyond ±0.1", "Half of the items pass ±0.1"),
}


def negligible_bias() -> None:
    selection = lab.choose_fits()
    measure = st.segmented_control(
        "Relative bias stops being negligible when",
        list(MEASURES),
        default="relative_bias",
        required=True,
        format_func=lambda name: MEASURES[name][1],
        key="study-measure",
        persist_state="session",
    )
    curves = lab.computed(critical.bias_curves, selection)
    limit, share = critical.LIMITS[measure], measure == "beyond"
    drawn = line_grid(
        curves,
        lab.looks(selection),
        "tau_a",
        measure,
        MEASURES[measure][0],
        columns="n_persons",
        guides=[limit] if share else [-limit, limit],
        percent=share,
    )
    chart(drawn, "negligible bias", f"A line's first crossing is its critical τ_a. {lab.ERRORS}")
    crossings("Negligible up to a τ_a of", critical.critical_bias(curves, measure), selection)
    st.caption("The paper puts the critical τ_a at 0.4, judging by the outliers in its Figure 5.")


def inverse_gamma() -> None:
    selection = lab.need_pooled(lab.choose_fits("study-of-priors", "tau-priors"))
    others = [model.name for model in selection.models if not critical.has_inverse_gamma(model)]
    if not 0 < len(others) < len(selection.models):
        st.info(
            "This needs one pooled model with an inverse-gamma or -Wishart prior, and one without."
        )
        return
    with st.container(horizontal=True):
        reference = st.selectbox("Compared with", others, width=260)
        margin = st.number_input(
            "As well means within (%)", 0.0, 50.0, 100 * critical.MARGIN, 1.0, width=190
        )
    curves = lab.computed(critical.prior_curves, selection, reference)
    if curves.empty:
        st.info("No data set has usable fits of both models yet.")
        return
    drawn = line_grid(
        curves,
        lab.looks(selection),
        "tau_a",
        "excess",
        "Extra absolute bias in a",
        columns="n_persons",
        guides=[margin / 100],
        percent=True,
    )
    chart(
        drawn,
        "priors for tau",
        "How much further each prior's discriminations are from the truth, on the same data sets. "
        f"On or under the dashed line it does as well. {lab.ERRORS}",
    )
    found = critical.critical_prior(curves[~curves["model"].isin(others)], margin / 100)
    crossings("As good from a τ_a of", found, selection)


def crossings(heading: str, found: pd.DataFrame, selection: Selection) -> None:
    st.subheader(heading)
    table(critical.in_words(found, selection.levels("tau_a")), "critical tau_a")
    st.caption(
        "In brackets: where the ends of the bars cross. “>” means at none of the levels studied, "
        "and “≤” at the lowest already."
    )


st.title("Critical spread")
st.write("How much may discriminations differ before the choice of model or prior matters?")
views = {"Negligible bias": negligible_bias, "Inverse-gamma priors": inverse_gamma}
tabs = st.tabs(list(views), key="view", on_change="rerun", bind="query-params")
for tab, view in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab, refusals():
            view()
