"""The critical τ_a: for negligible bias, and for an inverse-gamma prior."""

import pandas as pd
import streamlit as st

from irt_core.charts.study_lines import line_grid
from irt_core.study import critical
from irt_core.study.results import NEGLIGIBLE, Selection
from irt_core.study.spread import tau_bias
from pages.widgets import study_selection as lab
from pages.widgets.display import chart, headed, show_tabs, table

RULES = {
    "share": "Many items' relative bias passes ±0.1",
    "mean": "The mean relative bias passes ±0.1",
    "estimate": "τ_a is underestimated",
}


def negligible_bias() -> None:
    selection = lab.choose_fits()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rule = st.selectbox(
            "Bias stops being negligible when",
            list(RULES),
            format_func=RULES.__getitem__,
            key="study-rule",
            persist_state="session",
            width=330,
        )
        if rule == "estimate":
            selection = lab.need_pooled(selection)
            curves = lab.computed(tau_bias, selection, "a", "paper", ("n_persons",))
            y, title, guides = "bias", "Bias of τ̂_a, as the paper compares", [0.0]
            found = critical.critical_estimate(curves)
        elif rule == "mean":
            curves = lab.computed(critical.bias_curves, selection)
            y, title, guides = "relative_bias", "Mean relative bias", [-NEGLIGIBLE, NEGLIGIBLE]
            found = critical.critical_mean(curves)
        else:
            share = (
                st.number_input(
                    "Share of items (%)", 1, 99, int(100 * critical.SHARE), 5, width=150
                )
                / 100
            )
            curves = lab.computed(critical.bias_curves, selection)
            y, title, guides = "beyond", "Items beyond ±0.1", [share]
            found = critical.critical_share(curves, share)
    drawn = line_grid(
        curves,
        lab.looks(selection),
        "tau_a",
        y,
        title,
        columns="n_persons",
        guides=guides,
        percent=rule == "share",
    )
    chart(
        drawn,
        "negligible bias",
        f"A line's first crossing of a dashed one is its critical τ_a. {lab.ERRORS} The paper puts "
        "it at 0.4, from the outliers in its Figure 5 and the underestimate in its Figure 6.",
    )
    crossings("Negligible up to a τ_a of", found, selection)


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
            "Allowed extra error (%)", 0.0, 50.0, 100 * critical.MARGIN, 1.0, width=190
        )
    curves = lab.computed(critical.prior_curves, selection, reference)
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


headed(
    "Critical spread",
    "How much may discriminations differ before the choice of model or prior matters?",
)
views = {"Negligible bias": negligible_bias, "Inverse-gamma priors": inverse_gamma}
show_tabs(views, "view")
