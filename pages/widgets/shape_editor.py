"""The widgets for the shape of abilities, in a model and in a simulation."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from irt_core.models.editing import with_structure
from irt_core.models.latent.shapes import SHAPES, shape_name
from irt_core.models.model import Model
from irt_core.simulation.shapes import TRUE_SHAPES, USUAL_SKEWNESS
from pages.widgets.model_editor import bound


def edit_shape(model: Model) -> None:
    st.radio(
        "Shape of abilities",
        list(SHAPES),
        horizontal=True,
        help="Skew-normal allows one long tail, skew-t heavy tails too, and flexible any smooth "
        "shape, such as two humps. Each group gets its own. It takes some hundreds of persons to "
        "learn a shape.",
        **bound(
            "abilities",
            shape_name(model.abilities),
            lambda model, name: with_structure(model, abilities=SHAPES[name]),
        ),
    )


def simulated_shape(cells: Sequence[DeltaGenerator]) -> dict[str, Any]:
    """A simulator's settings, from two cells of its form."""
    return {
        "abilities": cells[0].selectbox("Shape of abilities", TRUE_SHAPES),
        "skewness": cells[1].number_input(
            "Skewness, if not normal", -2.0, 2.0, USUAL_SKEWNESS, 0.1
        ),
    }
