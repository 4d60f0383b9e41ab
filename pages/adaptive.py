"""Promised against real precision in adaptive tests, for pooled and separate calibration."""

import streamlit as st

from irt_core.charts.planning import promise_plot
from irt_core.study.adaptive import LONGEST, PERSONS, consequences
from pages.widgets import study_selection as lab
from pages.widgets.display import chart, download, refusals

st.title("Does an adaptive test keep its promise?", anchor=False)
left, right = st.columns([1, 3], gap="large")
with left, refusals():
    selection = lab.choose_study("adaptive-study", "planning")
    selection = lab.choose_level(
        selection, "n_persons", "People in the calibration", 50, "adaptive"
    )
    selection = lab.choose_level(selection, "n_items", "Items in the bank", 80, "adaptive")
    selection = lab.choose_spread(selection, "adaptive")
    longest = min(*selection.levels("n_items"), LONGEST)
    length = st.slider("Items that a person gets", 1, longest, min(10, longest // 2))

with right, refusals():
    st.markdown(
        "An adaptive test gives each person the item that looks most informative for them. Items "
        "whose discrimination was overestimated look best, so it picks its own mistakes, and "
        "promises a smaller error than it delivers."
    )
    found = lab.computed(consequences, selection)
    columns = st.columns(2, border=True, gap="small")
    for column, (headline, details) in zip(columns, found.sentences(length), strict=True):
        column.markdown(f"**{headline}**  \n{details}")
    chart(
        promise_plot(found, length),
        "Promised and real precision",
        "Promised is the standard error that the test reports, and real is how far its scores are "
        "from the true abilities. The shaded gap is the broken promise. Averaged over "
        f"{found.banks} simulated banks, with {PERSONS} new people for each.",
    )
    download(found.table, "Promised and real precision")
