"""How a study's fits ended, and any one of them as an ordinary fit."""

import pandas as pd
import streamlit as st

from irt_core.study.criteria import counts
from irt_core.study.plan_file import plan_to_toml
from irt_core.study.replay import list_fits, replication
from irt_core.study.results import STATUSES
from pages.widgets import study_selection as lab
from pages.widgets.display import headed, refusals, table
from pages.widgets.state import launch, use_model, use_responses

MOST_LISTED = 500

headed(
    "Single fits", "No fit is dropped in silence, and any of them can be opened in the workbench."
)
selection = lab.choose_fits(need_used=False)
table(lab.computed(counts, selection, ("model",)), "fits by status")
rule = lab.open_study(str(selection.folder)).record.sampling.max_r_hat
st.caption(
    f"An unconverged fit has an R-hat of {rule} or more. A flagged one passes that rule and is "
    "used, but has few effective draws or too many divergences."
)

st.subheader("Open a fit")
statuses = st.pills("Status", STATUSES, selection_mode="multi", key="study-statuses")
listed = lab.computed(list_fits, selection, tuple(statuses or STATUSES), MOST_LISTED)
picked = st.dataframe(
    listed,
    hide_index=True,
    on_select="rerun",
    selection_mode="single-row",
    key=f"study-list:{selection.folder}:{selection.where}:{statuses}",
    column_config={"min_ess_bulk": st.column_config.NumberColumn(format="%.0f")},
    height=300,
)
st.caption(f"Up to {MOST_LISTED} fits, the least trustworthy first. Filter to find others.")
rows = listed["fit"].iloc[picked["selection"]["rows"] or slice(1)]
with st.container(horizontal=True, vertical_alignment="bottom"):
    first = int(rows.iloc[0]) if len(rows) else 0
    number = st.number_input("Fit number", 0, selection.plan.n_fits - 1, first, width=170)
    if st.button("Open as an ordinary fit", type="primary", icon=":material/play_circle:"):
        with refusals():
            responses, model, seed = replication(selection.plan, number)
            use_responses(responses)
            use_model(model)
            launch([model], seed)
        st.switch_page("pages/results.py")

with st.expander("How this study was made"):
    record = lab.open_study(str(selection.folder)).record
    st.code(plan_to_toml(record.plan), "toml")
    st.dataframe(pd.DataFrame(record.versions), hide_index=True)
