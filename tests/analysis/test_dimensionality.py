from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import irt_core as irt
from benchmarks.dimensionality import CASES, proposal, right_wrong
from irt_core.analysis.findings import fit_findings
from irt_core.analysis.items import classical
from irt_core.cli import main
from irt_core.data.examples import FOLDER
from irt_core.data.reading.scoring import reverse_items
from irt_core.models.model_file import find_model

FIVE = {name: tuple(f"{name}{k}" for k in range(1, 6)) for name in "ACENO"}
# As the inventory's own key has them.
REVERSE_KEYED = [("A1",), ("C4", "C5"), ("E1", "E2"), ("O2", "O5")]


@pytest.fixture(scope="module")
def bfi():
    return irt.load_example("bfi")


@pytest.mark.parametrize("data", ["bfi", "icar"])
def test_polychoric_correlations_are_those_of_psych(data):
    theirs = pd.read_csv(Path(__file__).parents[1] / "references" / "polychoric.csv")
    theirs = theirs[theirs["data"] == data]
    frame = irt.load_example(data).to_frame()
    ours = irt.dimensionality(frame.dropna() if data == "bfi" else frame).correlations.stack()
    gaps = ours[list(zip(theirs["item"], theirs["other"], strict=True))].array - theirs["rho"]
    print(abs(gaps).max())
    assert abs(gaps).max() < 0.001


def test_bfi_has_its_five_scales_and_a_model_of_them(bfi):
    found = irt.dimensionality(bfi)
    assert found.count == 5 and {x.name: x.items for x in found.scales} == FIVE
    assert [item[0] for item in found.correlations] == sorted("ACENO" * 5)
    found.model().check(bfi)
    assert found.model().latent.dimensions == found.scales


def test_samples_of_400_with_shuffled_names_mostly_give_the_same():
    found = pd.DataFrame(proposal("bfi, 400 persons", seed) for seed in range(10)).mean()
    assert found["right number"] >= 0.9 and found["exact"] >= 0.6 and found["items in place"] > 0.96


@pytest.mark.parametrize(
    "case", [name for name in CASES if CASES[name][0] > 1 and "bfi" not in name]
)
def test_simulated_structures_are_found(case):
    assert proposal(case, 1)["exact"] or proposal(case, 2)["exact"]


def test_a_long_test_is_sampled_and_every_item_still_gets_its_scale():
    responses, true = right_wrong(1, 1500, (90, 90))
    responses.scores[:, 0] = 1
    found = irt.dimensionality(responses)
    assert len(found.correlations) == 120 and "The other 60" in found.basis
    proposed = found.items.set_index("item")["scale"][list(responses.items)]
    assert pd.crosstab(true[1:], proposed.to_numpy()[1:]).max(axis=1).sum() >= 177


def test_weights_decide_whose_structure_it_is():
    two, one = right_wrong(1, 800, (8, 8), correlation=0)[0], right_wrong(1, 800, (16,))[0]
    both = irt.with_truth(np.vstack([two.scores, one.scores]), {})
    of_first = np.repeat([1.0, 0.01], 800)
    counts = [
        irt.dimensionality(replace(both, weights=x)).count for x in (of_first, of_first[::-1])
    ]
    assert counts == [2, 1]


@pytest.mark.parametrize("size", [(5, 4), (200, 3), (25, 40)])
def test_small_or_empty_data_get_a_verdict_and_no_scales(size):
    responses = irt.simulate(*size)
    for scores in (responses.scores, np.zeros(size), np.full(size, -1)):
        found = irt.dimensionality(replace(responses, scores=scores))
        assert found.verdict and not found.scales and found.model().name == "pooled"


def test_reversals_are_advised_within_scales(bfi):
    assert [x.opposed for x in classical.directions_by_scale(bfi)] == REVERSE_KEYED
    keyed = reverse_items(bfi, [item for items in REVERSE_KEYED for item in items])
    assert classical.directions_by_scale(keyed) == []
    assert [x.opposed for x in classical.directions_by_scale(reverse_items(keyed, ["N3"]))] == [
        ("N3",)
    ]
    rows = classical.item_statistics(keyed, irt.dimensionality(keyed).scales)
    assert rows["item_rest_correlation"].min() > 0.2


def test_a_fit_of_one_dimension_does_not_call_neuroticism_reversed(bfi):
    some = replace(
        bfi, scores=bfi.scores[:700], persons=bfi.persons[:700], covariates=pd.DataFrame()
    )
    fit = irt.fit(some, engine="mml")
    verdicts = irt.review_items(fit).set_index("item")["verdict"]
    assert "reversed" not in verdicts[list(FIVE["N"])].array and verdicts["A1"] == "reversed"
    assert not any("'N1'" in x and "Reverse" in x for x in fit_findings(fit))
    assert len(fit.plot("dimensionality").layout.shapes) == 5


def test_a_reversed_item_is_still_called_so_among_several_scales():
    planted = ["S1DoScold", "S2WantShout", "S4DoCurse"]
    responses = reverse_items(irt.load_example("verbal-aggression"), planted)
    assert irt.dimensionality(responses).are_separate
    rows = irt.review_items(irt.fit(responses, engine="mml"))
    assert sorted(rows["item"][rows["verdict"] == "reversed"]) == planted


def test_the_commands_propose_the_scales(tmp_path):
    data = str(FOLDER / "bfi.csv")
    said = CliRunner().invoke(main, ["read", data]).output
    assert "--dimension N=N1,N2,N3,N4,N5" in said and "--reverse A1" in said
    assert "--reverse N" not in said
    assert CliRunner().invoke(main, ["dimensions", data, "--out", tmp_path / "d"]).exit_code == 0
    model = find_model(tmp_path / "d" / "proposed_model.json")
    assert {x.name: x.items for x in model.latent.dimensions} == FIVE
    assert pd.read_csv(tmp_path / "d" / "correlations.csv").shape == (25, 26)
