"""How many dimensions the current data have, and the way to a model with them."""

import streamlit as st

from irt_core.analysis.items.dimensionality import Dimensionality, dimensionality
from irt_core.charts.dimensionality import charts
from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.models.latent.loadings import MAX_DIMENSIONS
from pages.widgets.display import chart, download, plain, refusals, table
from pages.widgets.state import current_model, use_model


def offer_model(found: Dimensionality, key: str) -> None:
    size = len(found.scales)
    if 1 < size <= MAX_DIMENSIONS and st.button(
        f"Use these {size} scales as the model", key=key, icon=":material/hub:"
    ):
        with refusals():
            use_model(found.model(like=current_model()))
            st.switch_page("pages/model.py")


def show(responses: Responses) -> None:
    found = dimensionality(responses)
    scales = [f"- **{plain(x.name)}**: {plain(listed(x.items, 20))}" for x in found.scales]
    if found.are_separate:  # the page has said so above, and offered the model
        st.markdown("\n".join(scales))
    else:
        st.markdown("\n".join([f"**{plain(found.verdict)}**\n", *scales]))
        offer_model(found, "use-scales")
    if not (drawn := charts(found)):
        return
    for column, own in zip(st.columns(2, gap="medium"), drawn, strict=True):
        with column:
            chart(own.figure, own.name, own.reading)
    st.caption(plain(found.basis))
    if found.scales:
        table(found.items, "Proposed scales", digits=2)
    with st.container(horizontal=True):
        matrix = found.correlations.rename_axis("item").reset_index(allow_duplicates=True)
        download(matrix, "Polychoric correlations", "Correlations as CSV")
        download(found.eigenvalues, "Parallel analysis", "Eigenvalues as CSV")
