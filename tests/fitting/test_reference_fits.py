"""Real data against mirt's marginal maximum likelihood."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from irt_core.data.reading import read_responses
from irt_core.fitting.sampler import fit
from irt_core.models.item_priors import SeparateItems
from irt_core.models.model import Model
from irt_core.models.priors import LogNormal, Normal

WEAK = Model(SeparateItems(LogNormal(0, 1), Normal(0, 4)))


@cache
def weak_fit(path):
    return fit(read_responses(path), WEAK)


@pytest.mark.parametrize(
    "name",
    ["lsat7", "icar", "icar-100", "sat12", "verbal-aggression", "pisa-math", "timss-booklets"],
)
def test_stable_items_agree_within_a_standard_error(shared_data, name):
    result = weak_fit(shared_data / f"{name}.csv")
    reference = pd.read_csv(shared_data / "reference" / f"{name}.2pl.csv")
    unstable = pd.read_csv(shared_data / "reference" / "unstable.csv").query(f"fit == '{name}.2pl'")
    both = result.items.merge(reference, on=["item", "parameter"])

    assert result.diagnostics.converged
    assert len(both) == len(reference) == len(result.items)
    stable = both[~both["item"].isin(unstable["item"])]
    assert (abs(stable["median"] - stable["estimate"]) / stable["se"]).max() < 1


@pytest.mark.parametrize("name", ["lsat7", "icar"])
def test_person_scores_agree(shared_data, name):
    persons = weak_fit(shared_data / f"{name}.csv").persons
    reference = pd.read_csv(shared_data / "reference" / f"{name}.eap.csv", dtype={"id": str})

    assert list(persons["person"]) == list(reference["id"])
    assert list(persons["mean"].isna()) == list(reference["eap"].isna())
    assert persons["mean"].corr(reference["eap"]) > 0.995
    assert np.nanmax(abs(persons["sd"] - reference["sd"])) < 0.03
