"""Runs the plainly written programs in stan/plain/: the tests' oracle and the baseline for speed."""

import tempfile
from typing import Any

import cmdstanpy
import numpy as np

from irt_core import paths
from irt_core.data.responses import Responses
from irt_core.fitting.chains import read_draws
from irt_core.fitting.result import Draws
from irt_core.models.item_priors import POPULATION
from irt_core.toolchain.build import executable

# A preset's program and its extra data. The priors are restated here, not read from the presets.
PROGRAMS: dict[str, tuple[str, dict[str, Any]]] = {
    "oh2pl": ("oh2pl", {}),
    "sh2pl": ("sh2pl", {}),
    "nh2pl1": ("nh2pl", {"meanlog": 0}),
    "nh2pl2": ("nh2pl", {"meanlog": 0.5}),
    "nh2pl3": ("nh2pl", {"meanlog": 1}),
}


def program(name: str) -> cmdstanpy.CmdStanModel:
    return cmdstanpy.CmdStanModel(exe_file=executable(paths.STAN / "plain" / f"{name}.stan"))


def cells(responses: Responses) -> dict[str, Any]:
    """stan/data/cells.stan."""
    person, item = np.nonzero(responses.answered)
    return {
        "n_persons": responses.n_persons,
        "n_items": responses.n_items,
        "n_cells": len(person),
        "person": person + 1,
        "item": item + 1,
        "y": responses.scores[person, item],
    }


def sample(name: str, data: dict[str, Any], **settings: Any) -> Draws:
    """Every variable of a plain program as (chain, draw, element)."""
    with tempfile.TemporaryDirectory() as folder:
        run = program(name).sample(data, output_dir=folder, show_progress=False, **settings)
        return read_draws(run.csv_files)


def fit_preset(responses: Responses, preset: str, **settings: Any) -> tuple[Draws, Draws]:
    """Draws of the item and population parameters in a Fit's layout, and every other variable."""
    name, extra = PROGRAMS[preset]
    values = sample(name, cells(responses) | extra, **settings)
    population = {key: values[key][..., 0] for key in POPULATION if key in values}
    return {"a": values["a"], "b": values["b"]} | population, values
