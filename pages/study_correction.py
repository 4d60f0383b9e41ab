"""The paper's correction of discriminations, on trial: its Figure 7, and held-out tests."""

import streamlit as st

from irt_core.charts.study_distributions import correction_boxes
from irt_core.study.correction_trial import BOX_WIDTH, PUBLISHED_SLOPES, VERSIONS, Trial
from pages.widgets import study_selection as lab
from pages.widgets.display import chart, headed, refusals
from pages.widgets.study_correction import show_evidence, show_verdict

headed(
    "Correction",
    "Where a fit overestimates the spread of the difficulties, τ_b, its discriminations tend to be "
    "too low. Can that be put right?",
)
selection = lab.need_pooled(lab.choose_fits())
model = st.selectbox("Model", [model.name for model in selection.models], width=330)
with refusals():
    trial = lab.computed(Trial, selection, model)
show_verdict(trial)
show_evidence(trial, tuple(VERSIONS))
if model in PUBLISHED_SLOPES:
    before, after = PUBLISHED_SLOPES[model]
    st.caption(f"The published slopes for {model} are {before} before and {after} after.")

with st.spinner("Summarising…"):
    boxes = trial.boxes
if len(boxes):
    chart(
        correction_boxes(boxes, trial.evidence(), VERSIONS, lab.looks(selection)[model], BOX_WIDTH),
        "correction",
        "Each box holds the middle half of the items' errors, and its whiskers 95%. A flatter line "
        "alone is no gain: the RMSE above must fall too. Slopes are ± two standard errors. "
        "This is the paper's Figure 7.",
    )
st.markdown(
    r"""
#### The versions

- **Oracle** takes $-\tfrac12 \log(1 + \text{bias of } \hat\tau_b)$ off every discrimination (the
  paper's equation 15). It needs the true $\tau_b$, so nobody can use it on real data.
- **Usable** predicts that bias from N, K and the posterior mean, SD and variance of $\tau_b$
  (equation 16). *Held-out conditions* trains on nine tenths of the conditions and tests on the
  rest, in turn. *Held-out τ_b* tests on a spread of difficulties that training never saw, as a
  real test's would be.

A fit outside the range of its training is refused, and counts as uncorrected.
"""
)
