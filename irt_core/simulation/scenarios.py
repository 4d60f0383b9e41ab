"""Azevedo's five applications, at their sizes and designs. The responses and values are made up."""

from dataclasses import replace

from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.model import Model
from irt_core.simulation.populations import (
    GroupSimulation,
    SchoolSimulation,
    Simulator,
    WaveSimulation,
)

SCENARIOS: dict[str, tuple[str, Simulator]] = {
    "grades": (
        "Four grades on 80 chained items",
        GroupSimulation(
            sizes=(556, 556, 401, 295),
            means=(0.8, 1.4, 1.9),
            sds=(0.9, 0.85, 0.9),
            n_items=80,
            tests=((1, 20), (1, 40), (21, 60), (41, 80)),
        ),
    ),
    "schools": ("Eight schools on 20 items", SchoolSimulation(n_persons=556, n_schools=8)),
    "classrooms": (
        "Eight schools, with age, gender and classroom",
        SchoolSimulation(
            n_persons=556, n_schools=8, classes_per_school=3, sd_class=0.3, age=0.2, gender=0.25
        ),
    ),
    "school-dif": (
        "Eight schools, with DIF in three items",
        SchoolSimulation(n_persons=556, n_schools=8, dif_items=3, dif_shift=1.2),
    ),
    "growth": (
        "500 pupils over three grades on 72 items",
        WaveSimulation(
            n_persons=500, means=(0.6, 1.1), n_items=72, tests=((1, 23), (20, 45), (42, 72))
        ),
    ),
}


def scenario(name: str, seed: int = 1) -> tuple[Responses, Model]:
    """Simulated responses, and the model that matches them."""
    if name not in SCENARIOS:
        raise InputError(f"The scenario must be one of {', '.join(SCENARIOS)}, not {name!r}.")
    title, simulator = SCENARIOS[name]
    responses = replace(simulator, seed=seed).run()
    return replace(responses, name=f"Simulated: {title}, seed {seed}"), simulator.model()
