"""Choose a model, edit its priors, and see what they imply."""

import streamlit as st

from irt_core.analysis.names import prior_title
from irt_core.analysis.priors import implied_curves, prior_density
from irt_core.charts.priors import implied_plot, prior_plot
from irt_core.charts.style import model_colour
from irt_core.data.reading.weights import weights_note
from irt_core.exports import safe_file_name
from irt_core.models.editing import editable_numbers, editable_priors, marginal_priors
from irt_core.models.formulas import latex
from irt_core.models.model_file import model_to_json
from irt_core.models.priors import Prior
from irt_core.simulation import Simulation
from pages.widgets import model_editor
from pages.widgets.data_questions import show_refusal
from pages.widgets.display import chart, plain, refusals
from pages.widgets.feature_editor import edit_features
from pages.widgets.persons_editor import edit_persons
from pages.widgets.shape_editor import edit_shape
from pages.widgets.state import current_model, current_responses, launch, refusal
from pages.widgets.testlet_editor import edit_testlets

st.title("Model", anchor=False)
responses, model = current_responses(), current_model()
colour, refused = model_colour(model), refusal(model)

left, right = st.columns([3, 2], gap="large")
with left:
    model_editor.preset_picker(model, responses)
with right:
    model_editor.name_input(model)
    if responses is None:
        if st.button("Choose data to fit", type="primary", width="stretch"):
            st.switch_page("pages/data.py")
    elif st.button("Fit this model", type="primary", width="stretch", disabled=bool(refused)):
        launch([model])
        st.switch_page("pages/fit.py")
    with st.container(horizontal=True):
        st.download_button(
            "Download",
            model_to_json(model),
            file_name=f"{safe_file_name(model.name)}.json",
            mime="application/json",
            icon=":material/download:",
            on_click="ignore",
            width="stretch",
        )
        with st.popover("Load", icon=":material/upload:", width="stretch"):
            model_editor.file_loader()
with st.container(border=True):
    model_editor.kind_pickers(model, responses)
    if not model.latent.multidimensional:
        edit_shape(model)
    else:
        names = ", ".join(dimension.name for dimension in model.latent.dimensions)
        st.page_link(
            "pages/dimensions.py",
            label=f"Change the dimensions: {plain(names)}"
            if names
            else "Assign items to dimensions",
            icon=":material/hub:",
        )
if responses:
    with st.expander("Groups, schools, waves, DIF and item banks", not model.is_plain):
        edit_persons(model, responses)
if responses and not model.latent.multidimensional:
    with st.expander("Passages: testlet and bifactor models", bool(model.testlets)):
        edit_testlets(model, responses)
if responses and model.item_prior.takes_features:
    with st.expander("Item features", bool(model.features)):
        edit_features(model, responses)
if responses and responses.weighted:
    st.caption(plain(f"{weights_note(responses)} The Data page can turn them off."))
model_editor.show_problem()
if refused:
    show_refusal(model)


def draw(parameter: str, prior: Prior) -> None:
    name = prior_title(model, parameter)
    chart(prior_plot(prior_density(prior), name, colour), f"Prior of {parameter}")


left, right = st.columns([3, 2], gap="large")
with left:
    st.subheader("Priors")
    st.caption("Higher means more plausible before the data; the shading holds the middle half.")
    parts = editable_priors(model)
    for part, prior in parts.items():
        inputs, picture = st.container(border=True).columns(2)
        with inputs:
            st.markdown(f"**{prior_title(model, part)}**  \n:gray[{plain(prior)}]")
            model_editor.prior_inputs(model, part, prior)
        with picture:
            draw(part, prior)
    if numbers := editable_numbers(model):
        inputs, pictures = st.container(border=True).columns(2)
        with inputs:
            st.markdown(
                "**One joint prior**  \n:gray[These numbers set all the priors beside them.]"
            )
            for part, (value, limits) in numbers.items():
                model_editor.number_input(part, value, limits)
        with pictures:
            for parameter, implied in marginal_priors(model).items():
                if parameter not in parts:
                    draw(parameter, implied)
with right.container(key="in-sight"):
    st.subheader("Items that they imply")
    size = int(responses.n_categories.max()) if responses else Simulation.n_categories
    top = size - 1 if model.response.rated else 1
    reading = (
        "Each line is an item that these priors find plausible. A wide spread means vague priors, "
        "which leave it to the data; a tight bundle means strong ones."
    )
    if model.item_prior.signed and not model.response.common_slope:
        reading += " A flat or falling item is rare but possible, so that the data can show one."
    if not model.item_prior.proper:
        st.info("Maximum likelihood has no item prior, so it finds any item plausible.")
    else:
        with refusals():
            figure = implied_plot(implied_curves(model, size), colour, top)
            chart(figure, "Items implied by the priors", reading)
    st.latex(latex(model))
    where = "" if model.is_plain else ", in group or wave *g* and cluster *c*,"
    st.caption(f"Person *j*{where} answers item *k*. A normal prior's second number is its SD.")
