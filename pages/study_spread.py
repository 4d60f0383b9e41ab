"""Items' relative bias, and the bias of τ̂, by the true τ: the paper's Figures 5 and 6."""

import streamlit as st

from irt_core.charts.study_distributions import violins
from irt_core.charts.study_lines import line_grid
from irt_core.study import spread
from irt_core.study.results import NEGLIGIBLE, Selection
from pages.widgets import study_selection as lab
from pages.widgets.display import chart, headed, show_tabs, table

COMPARISONS = {"paper": "As the paper compares", "like": "Like for like"}
TRUTHS = {
    ("a", "paper"): "The truth here is the generator's τ_a. In the paper's generator that is the "
    "SD of a, while the model estimates the SD of log a: part of this bias is a change of scale.",
    ("a", "like"): "The truth here is the SD of log a among each test's true items, which is what "
    "the model estimates.",
    ("b", "paper"): "The truth here is the generator's τ_b.",
    ("b", "like"): "The truth here is the SD of b among each test's true items. The paper's "
    "generator makes that exactly τ_b.",
}


def item_bias(selection: Selection) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        parameter = lab.choose_parameter()
        selection = lab.pooled_unless_asked(selection)
    moments, densities = lab.computed(spread.relative_bias, selection, parameter)
    chart(
        violins(moments, densities, lab.looks(selection), f"tau_{parameter}", NEGLIGIBLE),
        f"relative bias of {parameter}",
        "A shape is widest where most items lie, and covers the middle 99% of them. The marker is "
        "their mean, and its line reaches 2 SD each way. This is the paper's Figure 5.",
    )
    table(
        moments.rename(columns=lambda name: name.replace("beyond", "share_beyond_limit")),
        "relative bias",
    )


def tau_bias(selection: Selection) -> None:
    selection = lab.need_pooled(selection)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        parameter = lab.choose_parameter()
        tau = f"tau_{parameter}"
        columns = lab.choose_factor("Columns", selection, "n_persons", (tau,))
        rows = lab.choose_factor("Rows", selection, "", (tau, columns))
    by = tuple(name for name in (rows, columns) if name)
    for comparison, heading in COMPARISONS.items():
        st.subheader(heading)
        means = lab.computed(spread.tau_bias, selection, parameter, comparison, by)
        title = f"Bias of τ̂_{parameter}"
        drawn = line_grid(
            means, lab.looks(selection), tau, "bias", title, columns=columns, rows=rows, guides=[0]
        )
        figure_6 = " This is the paper's Figure 6." * ((parameter, comparison) == ("a", "paper"))
        name = f"bias of {tau} {heading.lower()}"
        chart(drawn, name, f"{TRUTHS[parameter, comparison]} {lab.ERRORS}{figure_6}")
        with st.expander("Numbers"):
            table(means, name)


headed(
    "Spread of items",
    "Pooling pulls items together. Does that bias them when they really differ, by τ?",
)
chosen = lab.choose_fits()
views = {"Bias of the items": item_bias, "Bias of the estimated τ": tau_bias}
show_tabs(views, "view", chosen)
