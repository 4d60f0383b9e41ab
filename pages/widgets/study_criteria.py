"""One of a study's criteria, by condition and model."""

from collections.abc import Sequence

import streamlit as st

from irt_core.analysis.accuracy import NEGLIGIBLE
from irt_core.charts.study_lines import line_grid
from irt_core.posterior.fit import HDI_PROBABILITY
from irt_core.study.criteria import CRITERIA, summary
from irt_core.study.normality import normality_findings
from irt_core.study.paper.tau import has_papers_factors
from pages.widgets import study_selection as lab
from pages.widgets.choices import kept
from pages.widgets.display import plain, refusals

READINGS = {
    "absolute_bias": "How far an estimate is from the truth, on average. Lower is better.",
    "bias": "Above zero, estimates are too high on average.",
    "relative_bias": "Bias as a share of 1 + |truth|. Between the dashed lines it is negligible.",
    "rmse": "Like absolute bias, but large errors weigh more.",
    "hdi_width": "Narrower is more precise, provided that coverage holds.",
    "coverage": "The share of intervals that hold the truth. It should be near the dashed line.",
    "eti_width": "The interval that the paper calls an HDI.",
    "eti_coverage": "The share of the paper's intervals that hold the truth.",
}
_PAPERS_FIGURES = {"bias": 1, "absolute_bias": 2, "rmse": 3, "eti_width": 4}
GUIDES = {
    "bias": (0.0,),
    "relative_bias": (-NEGLIGIBLE, NEGLIGIBLE),
    "coverage": (HDI_PROBABILITY,),
    "eti_coverage": (HDI_PROBABILITY,),
}


def show_criterion(offered: Sequence[str], key: str) -> None:
    selection = lab.choose_fits(bar := lab.toolbar())
    parameter = lab.choose_parameter(bar, selection.parameters)
    criterion = bar.selectbox(
        "Criterion", offered, format_func=CRITERIA.__getitem__, width=250, **kept(key)
    )
    shapes = "abilities" in selection.varied
    with bar.popover("Panels", icon=":material/grid_view:"):
        x = lab.choose_axis(st.container(), selection)
        columns = lab.choose_factor(
            "Columns", selection, "abilities" if shapes else "n_items", (x,)
        )
        rows = lab.choose_factor("Rows", selection, "", (x, columns))
    by = ("model", *(name for name in (rows, columns, x) if name))
    means = lab.computed(summary, selection, by, (criterion,)).query("parameter == @parameter")
    with refusals():
        drawn = line_grid(
            means,
            lab.styles(selection),
            x,
            criterion,
            CRITERIA[criterion].split(" of the ")[0],
            columns=columns,
            rows=rows,
            guides=GUIDES.get(criterion, ()),
            percent=criterion.endswith("coverage"),
        )
    reading = f"{READINGS[criterion]} {lab.ERRORS}"
    if criterion in _PAPERS_FIGURES and has_papers_factors(selection) and not shapes:
        reading += f" This is the paper's Figure {_PAPERS_FIGURES[criterion]}."
    lab.chart(selection, drawn, f"{criterion} {parameter}", reading)
    for finding in lab.computed(normality_findings, selection):
        st.markdown(plain(finding))
    lab.show_usage(selection, parameter)
    if st.toggle("Show all criteria as a table", **kept("study-table")):
        everything = lab.computed(summary, selection, by).query("parameter == @parameter")
        lab.table(selection, everything, f"criteria {parameter}")
