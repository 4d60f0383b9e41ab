"""What a multidimensional fit says about its dimensions, items and persons."""

import streamlit as st

from irt_core.errors import InputError
from irt_core.models.editing import several_dimensions
from pages.widgets import state
from pages.widgets.dimension_editor import edit_dimensions
from pages.widgets.display import plain
from pages.widgets.jobs import show_jobs
from pages.widgets.shown import show_one
from pages.widgets.views import show_page


def assignment() -> None:
    responses, model = state.need_responses(), state.current_model()
    if not model.latent.multidimensional:
        model = several_dimensions(model, responses)
    try:
        model = edit_dimensions(model, responses)
        model.check(responses)
    except InputError as error:
        st.warning(plain(error), icon=":material/warning:")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(f"Fit {plain(model.name)}", key="fit-dimensions", type="primary"):
            state.use_model(model)
            state.launch([model])
            st.rerun()
        if st.button("Set groups and priors first", key="keep-dimensions", type="tertiary"):
            state.use_model(model)
            st.switch_page("pages/model.py")


heading, choice = st.columns([5, 3], vertical_alignment="bottom")
heading.title("Dimensions", anchor=False)
state.need_responses()
running = show_jobs(state.current_jobs())
fits = [fit for fit in state.current_fits() if fit.model.latent.multidimensional]
with st.expander("Assign items to dimensions", expanded=not (fits or running)):
    assignment()
if not fits:
    st.stop()

show_page("dimensions", show_one(fits, "dimensions-fit", choice))
