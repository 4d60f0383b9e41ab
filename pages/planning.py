"""How many people a calibration needs, with and without pooling."""

import streamlit as st

from irt_core.analysis.names import noun
from irt_core.charts.planning import precision_plot
from irt_core.study.planning import MEASURES, precision
from pages.widgets import study_selection as lab
from pages.widgets.display import chart, download, plain, refusals

st.title("How many people do I need?", anchor=False)
left, right = st.columns([1, 3], gap="large")
with left, refusals():
    selection = lab.choose_study("planning-study", "planning")
    lengths = selection.levels("n_items")
    n_items = st.number_input(
        f"Items in the test, {lengths[0]} to {lengths[-1]}",
        lengths[0],
        lengths[-1],
        min(max(30, lengths[0]), lengths[-1]),
        5,
        key=f"planning-items:{lengths}",
        persist_state="session",
    )
    selection = lab.choose_spread(selection, "planning")
    parameter = st.selectbox(
        "What has to be precise",
        ("a", "b"),
        format_func=lambda name: f"Each item's {noun(name)}",
        key="planning-parameter",
        persist_state="session",
    )
    measure = st.selectbox(
        "Precision as",
        list(MEASURES),
        format_func=MEASURES.__getitem__,
        key="planning-measure",
        persist_state="session",
        help="The typical error is the mean distance of an estimate from the truth. The margin of "
        "error is half the width of its 95% interval, as in ± 0.4.",
    )
    target = st.number_input(
        "At most",
        0.01,
        5.0,
        {"error": 0.15, "margin": 0.4}[measure],
        0.01,
        key=f"planning-target:{measure}",
        persist_state="session",
        help="Discriminations are usually around 1, and difficulties between −2 and 2.",
    )

with right, refusals():
    found = lab.computed(precision, selection, n_items, parameter, measure)
    ways = zip(("Without pooling", "With pooling"), found.needed(target), strict=True)
    for column, (way, needed) in zip(st.columns(2, border=True, gap="small"), ways, strict=True):
        column.metric(way, f"{needed} people")
        column.caption(f"95% range: {needed.interval}")
    st.markdown(f"**{found.saving(target)}**")
    chart(
        precision_plot(found, f"{MEASURES[measure]} in {noun(parameter)}", target),
        "Precision by sample size",
        f"From {found.data_sets:,} simulated tests, each fitted by "
        f"{plain(' and '.join(found.models))}. Bands and ranges show how well the study pins down "
        "the average test; any one test will do better or worse. Everybody answers every item, "
        "and the model is true, so allow more people for real data.",
    )
    download(found.table(), "Precision by sample size")
