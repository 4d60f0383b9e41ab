"""Samples that are not representative until they are weighted."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from irt_core.data.reading.weights import weights_note
from irt_core.data.responses import Responses
from irt_core.errors import InputError

MOST_OVERSAMPLING = 50
COLUMN = "survey_weight"


def informative_sample(simulation: Any) -> Responses:
    """Of a `Simulation`. The chance of being sampled is linear in the rank of ability, and
    `oversampling` times as high at the top as at the bottom. The truth is the population's."""
    n_persons, oversampling = simulation.n_persons, simulation.oversampling
    # At least half of a pool is accepted, so this many all but surely suffice.
    size = int(2.2 * n_persons) + 200
    try:
        pool = replace(simulation, n_persons=size, oversampling=1.0).run()
    except InputError as error:
        raise InputError(f"Oversampling draws from {size:,} simulated persons. {error}") from None
    rng = np.random.default_rng([simulation.seed, 3])
    rank = (pool.truth.abilities.argsort().argsort() + 0.5) / pool.n_persons
    chance = (1 + (oversampling - 1) * rank) / max(oversampling, 1)
    rows = np.flatnonzero(rng.random(pool.n_persons) < chance)[:n_persons]
    weights = (1 / chance[rows]).round(4)
    truth = replace(
        pool.truth,
        abilities=pool.truth.abilities[rows],
        settings=asdict(simulation),
        dimensions={name: values[rows] for name, values in pool.truth.dimensions.items()},
    )
    sample = replace(
        pool,
        scores=pool.scores[rows],
        persons=pool.persons[: len(rows)],
        name=f"{pool.name.replace(f'{size} ×', f'{n_persons} ×')}, weighted",
        covariates=pd.DataFrame({COLUMN: [f"{x:.4f}" for x in weights]}, dtype="str"),
        truth=truth,
        weights=weights,
        weight_column=COLUMN,
    )
    return replace(sample, notes=(*sample.notes, weights_note(sample)))
