"""The paper's Tables 1 and 2 beside a study's own, and its analysis of variance."""

import streamlit as st

from irt_core.charts.study_distributions import against_published
from irt_core.study import tables
from irt_core.study.anova import anova
from irt_core.study.criteria import CRITERIA
from irt_core.study.results import Selection
from pages.widgets import study_selection as lab
from pages.widgets.display import chart, headed, show_tabs, table

CREDIT = (
    f"Published values are {tables.PAPER}'s, averaged over their whole design, and are taken "
    "to be of posterior means."
)


def mean_bias(selection: Selection) -> None:
    parameter = lab.choose_parameter()
    cells = lab.computed(tables.table_2, lab.need_pooled(selection), parameter)
    if agreement := tables.agreement(cells):
        left, right = st.columns([1, 3])
        left.metric("Cells with a published value", agreement.cells)
        left.metric("Median difference", f"{agreement.median_difference:.1%}")
        left.metric("Expected from chance alone", f"{agreement.median_from_noise:.1%}")
        left.metric(f"Cells within {tables.CLOSE:.0%}", f"{agreement.share_close:.0%}")
        with right:
            chart(
                against_published(
                    cells.dropna(subset="difference"), lab.looks(selection), tables.CLOSE
                ),
                "table 2 against the paper",
                f"Each point is a cell of the table. {lab.ERRORS}",
            )
    difference = st.column_config.NumberColumn(format="percent")
    table(
        cells.dropna(axis="columns", how="all"), "table 2", column_config={"difference": difference}
    )
    st.caption(
        f"τ_a is small up to 0.1, typical up to 0.4, large up to 0.6, and extreme above. {CREDIT} "
        "They cover discriminations only."
    )


def correlations(selection: Selection) -> None:
    st.write("Do items' errors go with the relative bias of their τ̂?")
    cells = lab.computed(tables.table_1, lab.need_pooled(selection))
    if len(signs := tables.sign_agreement(cells)):
        st.subheader("Signs, where the published correlation exceeds 0.1 in size")
        table(signs, "signs of table 1")
    st.subheader("All correlations")
    parameter = lab.choose_parameter()
    table(cells[cells["parameter"] == parameter], "table 1")
    st.caption(CREDIT)


def variance(selection: Selection) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        parameter = lab.choose_parameter()
        criterion = st.segmented_control(
            "Outcome",
            ["absolute_bias", "relative_bias"],
            default="absolute_bias",
            required=True,
            format_func=CRITERIA.__getitem__,
        )
        selection = lab.pooled_unless_asked(selection)
    formats = {
        "effect": st.column_config.TextColumn(width=270),
        "p": st.column_config.NumberColumn(format="%.2g"),
        "F": st.column_config.NumberColumn(format="%.1f"),
        "eta_squared": st.column_config.ProgressColumn(format="%.3f", min_value=0, max_value=1),
    }
    effects = lab.computed(anova, selection, parameter, criterion)
    table(effects, "anova", column_config=formats, height="content", placeholder="")
    st.caption(
        "η² is the share of all variation between fits that an effect explains. Each fit is one "
        "observation, since its items are not independent, and sums of squares are of Type III. "
        "The models see the same data sets, so tests of effects with the model are conservative."
    )


headed("Beside the paper", f"{tables.PAPER}'s tables, made again from this study's fits.")
chosen = lab.choose_fits(usual="mean")
views = {"Table 2: mean bias": mean_bias, "Table 1: correlations": correlations, "ANOVA": variance}
show_tabs(views, "view", chosen)
