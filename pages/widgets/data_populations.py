"""Simulated groups, schools and waves, each with the model that matches it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from irt_core.data.limits import MAX_ITEMS, MAX_PERSONS
from irt_core.models.latent.design import MAX_GROUPS
from irt_core.models.latent.populations import COVARIANCES, MAX_WAVES
from irt_core.models.response import RESPONSES
from irt_core.simulation.populations import (
    GroupSimulation,
    SchoolSimulation,
    Simulator,
    WaveSimulation,
    evenly_apart,
)
from irt_core.simulation.scenarios import SCENARIOS, scenario
from pages.widgets.display import refusals
from pages.widgets.shape_editor import simulated_shape
from pages.widgets.state import use_model, use_responses


def simulators() -> None:
    st.markdown(
        "**Five applications from Azevedo's multilevel IRT slides**, at their real sizes. The "
        "responses are simulated. Each sets the matching model."
    )
    row = st.container(horizontal=True)
    for name, (title, _) in SCENARIOS.items():
        if row.button(title, key=f"scenario:{name}"):
            responses, model = scenario(name)
            use_responses(responses)
            use_model(model)
    kinds: dict[str, Callable[..., Callable[..., Simulator]]] = {
        "Groups": _groups,
        "Schools": _schools,
        "Waves": _waves,
    }
    kind = st.radio("Or simulate your own", list(kinds), horizontal=True, key="population-kind")
    with st.form(f"simulation:{kind}", border=False):
        build, cells = kinds[kind](), st.columns(5)
        common = {
            "n_items": cells[0].number_input("Items", 3, MAX_ITEMS, 20, 5),
            "response": cells[1].selectbox(
                "Kind of item",
                list(RESPONSES),
                1,
                format_func=lambda name: RESPONSES[name].title,
            ),
            "dif_items": cells[2].number_input("Items with DIF", 0, MAX_ITEMS, 0),
            "dif_shift": cells[3].number_input(
                "Their shift", -3.0, 3.0, 0.8, 0.1, help="In difficulty, in every second group."
            ),
            "seed": cells[4].number_input("Random seed", 0, 2**31 - 1, 1),
        }
        if st.form_submit_button("Simulate", key="simulate-population", type="primary"):
            with refusals():
                simulator = build(**common)
                use_responses(simulator.run())
                use_model(simulator.model())


def _groups() -> Callable[..., Simulator]:
    cells = st.columns(5)
    count = cells[0].number_input("Groups", 2, MAX_GROUPS, 2)
    size = cells[1].number_input("Persons in each", 2, MAX_PERSONS, 500, 50)
    mean = cells[2].number_input("Last group's mean", -4.0, 4.0, 0.5, 0.1)
    sd = cells[3].number_input("Last group's SD", 0.2, 3.0, 1.0, 0.1)
    shared = cells[4].number_input("Share of items in common", 0.05, 1.0, 1.0, 0.1)
    shape = simulated_shape(st.columns(5))
    return lambda **common: GroupSimulation(
        sizes=(size,) * count,
        **shape,
        **evenly_apart(count, mean, sd, common["n_items"], shared),
        **common,
    )


def _schools() -> Callable[..., Simulator]:
    cells = [*st.columns(5), *st.columns(5)]
    settings: dict[str, Any] = {
        "n_persons": cells[0].number_input("Pupils", 8, MAX_PERSONS, 600, 50),
        "n_schools": cells[1].number_input("Schools", 2, 2000, 30),
        "classes_per_school": cells[2].number_input("Classes in each", 1, 20, 2),
        "sd_school": cells[3].number_input("SD of schools", 0.0, 3.0, 0.5, 0.1),
        "sd_class": cells[4].number_input("SD of classes", 0.0, 3.0, 0.0, 0.1),
        "age": cells[5].number_input("Effect of a year of age", -2.0, 2.0, 0.2, 0.1),
        "sd_age": cells[6].number_input("Its SD over schools", 0.0, 2.0, 0.0, 0.1),
        "gender": cells[7].number_input("Girls above boys", -2.0, 2.0, 0.0, 0.1),
        "urban": cells[8].number_input("Urban schools above rural", -2.0, 2.0, 0.0, 0.1),
    }
    return lambda **common: SchoolSimulation(**settings, **common)


def _waves() -> Callable[..., Simulator]:
    cells = [*st.columns(5), *st.columns(5)]
    count = cells[0].number_input("Waves", 2, MAX_WAVES, 3)
    size = cells[1].number_input("Persons at the start", 5, 5000, 300, 50)
    mean = cells[2].number_input("Last wave's mean", -4.0, 4.0, 1.0, 0.1)
    sd = cells[3].number_input("Last wave's SD", 0.2, 3.0, 1.1, 0.1)
    shared = cells[4].number_input("Share of items in common", 0.05, 1.0, 1.0, 0.1)
    settings: dict[str, Any] = {
        "covariance": cells[5].selectbox("Covariance", COVARIANCES, format_func=str.capitalize),
        "correlation": cells[6].number_input("Correlation of waves", 0.0, 0.95, 0.7, 0.05),
        "dropout": cells[7].number_input("Share who leave each time", 0.0, 0.85, 0.1, 0.05),
    }
    return lambda **common: WaveSimulation(
        n_persons=size,
        **evenly_apart(count, mean, sd, common["n_items"], shared),
        **settings,
        **common,
    )
