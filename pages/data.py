"""Upload, choose or simulate responses, and look at them before fitting."""

from typing import Any, get_args

import streamlit as st

from irt_core.data.data_set import DataSet
from irt_core.data.examples import EXAMPLES, load_example
from irt_core.data.limits import MAX_CATEGORIES, MAX_ITEMS, MAX_PERSONS
from irt_core.mode import takes_uploads
from irt_core.models.latent.loadings import MAX_DIMENSIONS
from irt_core.models.presets import KINDS
from irt_core.simulation import Generator, Simulation
from irt_core.simulation.survey import MOST_OVERSAMPLING
from pages.widgets import data_editing, data_populations, data_questions, data_settings, data_upload
from pages.widgets.data_summary import show_summary
from pages.widgets.display import plain, refusals
from pages.widgets.links import follow_link
from pages.widgets.shape_editor import simulated_shape
from pages.widgets.state import current_data, current_responses, use_responses

_GENERATORS = {"paper": "The paper's: truncated normal a", "model": "The model's: log-normal a"}


def examples() -> None:
    cells = [cell for _ in range(0, len(EXAMPLES), 4) for cell in st.columns(4)]
    for cell, (key, example) in zip(cells, EXAMPLES.items(), strict=False):
        column = cell.container(border=True, height="stretch")
        if column.button(example.title, key=f"example:{key}", width="stretch"):
            use_responses(load_example(key))
        column.markdown(plain(example.description))
        column.caption(plain(f"{example.credit}. Licence: {example.licence}."))


def simulation() -> None:
    default = Simulation()
    with st.form("simulation", border=False):
        cells = [*st.columns(4), *st.columns(4), *st.columns([2, 2]), *st.columns(4)]
        settings: dict[str, Any] = {
            "n_persons": cells[0].number_input("Persons, N", 2, MAX_PERSONS, default.n_persons, 50),
            "n_items": cells[1].number_input("Items, K", 3, MAX_ITEMS, default.n_items, 5),
            "tau_a": cells[4].number_input(
                "Spread of discriminations, $τ_a$", 0.0, 2.0, default.tau_a, 0.05
            ),
            "tau_b": cells[5].number_input(
                "Spread of difficulties, $τ_b$", 0.0, 5.0, default.tau_b, 0.1
            ),
            "rho": cells[6].number_input("Their correlation, ρ", -0.99, 0.99, default.rho, 0.1),
            "missing": cells[2].number_input("Share missing", 0.0, 0.99, default.missing, 0.05),
            "generator": cells[7].selectbox(
                "Generator",
                get_args(Generator),
                format_func=_GENERATORS.__getitem__,
                help="$τ_a$ is the SD of a in König and Alexandrowicz's generator, and of log a in "
                "the one that matches the model.",
            ),
            "seed": cells[3].number_input("Seed", 0, 2**31 - 1, default.seed),
            "response": cells[8].selectbox(
                "Response model",
                list(KINDS),
                list(KINDS).index(default.response),
                format_func=lambda name: KINDS[name].title,
            ),
            "n_categories": cells[9].number_input(
                "Categories, if items are rated", 2, MAX_CATEGORIES, default.n_categories
            ),
            "n_dimensions": cells[10].number_input(
                "Dimensions, if several", 2, MAX_DIMENSIONS, default.n_dimensions
            ),
            "correlation": cells[11].number_input(
                "Correlation of dimensions", -0.95, 0.95, default.correlation, 0.1
            ),
            "cross_loading": cells[12].number_input(
                "Share of items on two", 0.0, 0.5, default.cross_loading, 0.1
            ),
            "bad_items": cells[13].number_input(
                "Share of bad items", 0.0, 0.5, default.bad_items, 0.05, help="Dead or reversed."
            ),
        }
        settings |= simulated_shape(st.columns(4))
        more = st.columns(4)
        settings |= {
            "n_testlets": more[0].number_input("Passages (testlets)", 0, 500, default.n_testlets),
            "testlet_sd": more[1].number_input(
                "SD of a passage", 0.0, 3.0, default.testlet_sd, 0.1
            ),
            "oversampling": more[2].number_input(
                "Oversampling of the able",
                1 / MOST_OVERSAMPLING,
                float(MOST_OVERSAMPLING),
                default.oversampling,
                1.0,
                help="How many times likelier the ablest are to be sampled than the least able. "
                "Unless it is 1, the data get survey weights.",
            ),
        }
        if st.form_submit_button("Simulate", key="simulate", type="primary"):
            with refusals():
                use_responses(Simulation(**settings).run())


def unsettled(data_set: DataSet) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        upload = data_set.upload
        st.subheader(plain(upload.file_name if upload else data_set.name), anchor=False)
        data_settings.offer_undo()
        st.button("Discard", key="discard", on_click=data_editing.discard, icon=":material/close:")
    data_questions.ask_about(data_set, data_set.outcome.questions)
    data_settings.show_settings(data_set)


st.title("Data", anchor=False)
follow_link()
upload_tab, example_tab, simulation_tab, population_tab = st.tabs(
    ["Upload a file", "Examples", "Simulate", "Simulate groups, schools or waves"],
    default=None if takes_uploads() else "Examples",
)
with example_tab:
    examples()
with simulation_tab:
    simulation()
with population_tab:
    data_populations.simulators()
with upload_tab:
    data_upload.receive()

data, responses, data_set = current_data(), current_responses(), data_editing.current()
data_editing.show_problem()
if data and responses:
    show_summary(data, responses)
elif data_set:
    unsettled(data_set)
else:
    st.info("No file at hand? Start with real data from an ability test.", icon=":material/table:")
    st.button(
        f"Load an example: {EXAMPLES['icar-100'].title}",
        key="load-example",
        type="primary",
        on_click=lambda: use_responses(load_example("icar-100")),
    )
