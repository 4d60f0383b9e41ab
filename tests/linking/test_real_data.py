"""Against sirt's linking_2groups on mirt's fits, as tests/references/linking.R has them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irt_core as irt
from irt_core.analysis.linking.stocking_lord import POINTS, stocking_lord
from irt_core.models.response import Dichotomous
from tests.linking.pilots import SHORT

REFERENCES = Path(__file__).parents[1] / "references"
SIRT = pd.read_csv(REFERENCES / "linking.csv", index_col="pair")


def two_forms(name, folder):
    if name.startswith("timss"):
        timss = pd.read_csv(folder / "timss-booklets.csv")
        booklets = (timss[timss["booklet"] == int(n)] for n in name.split("-")[1:])
        return [x.filter(regex="^M").dropna(axis=1, how="all") for x in booklets]
    icar = pd.read_csv(folder / "icar.csv").iloc[:, 1:]
    if name == "icar-halves":
        return icar.iloc[::2, :12], icar.iloc[1::2, 4:]
    return icar[icar.iloc[:, 0] == 1].iloc[:, 3:], icar[icar.iloc[:, 0] == 0].iloc[:, 1:12]


@pytest.mark.parametrize("name", SIRT.index)
def test_the_same_items_give_sirts_constants(name):
    rows = pd.read_csv(REFERENCES / "linking-anchors.csv", index_col="pair").loc[name]
    sides = ({x: rows[side + x].to_numpy()[None] for x in "ab"} for side in ("", "to_"))
    found = stocking_lord(*(Dichotomous().expected_score(x, POINTS).sum(axis=1) for x in sides))
    np.testing.assert_allclose(np.ravel(found), SIRT.loc[name, ["slope", "intercept"]], atol=2e-4)


@pytest.mark.parametrize("name", SIRT.index)
@pytest.mark.parametrize(("engine", "tolerance"), [("mml", 0.002), ("stan", 0.03)])
def test_so_do_the_products_own_fits(name, engine, tolerance, shared_data):
    fits = [
        irt.fit(x, engine=engine, sampling=SHORT, cores=1) for x in two_forms(name, shared_data)
    ]
    found = irt.link(*fits, keep_drifted=True)
    expected = SIRT.loc[name, ["slope", "intercept"]]
    np.testing.assert_allclose([found.slope, found.intercept], expected, atol=tolerance)
