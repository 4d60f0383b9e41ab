"""A fit with a bank, some of whose anchors have drifted."""

import io
import runpy
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import irt_core as irt
from irt_core.analysis.findings import fit_findings
from irt_core.analysis.items.bank import drift_findings
from irt_core.engines.bank_drift import screened
from irt_core.models.layout import Layout
from irt_core.models.model_file import model_from_json, model_to_json
from irt_core.models.response import RESPONSES
from irt_core.report.files import report_bytes
from tests.linking.pilots import SHORT, answers, bank_of, changed, true_items

ITEMS = true_items()
MODEL = irt.Model(bank=bank_of(ITEMS, 10))
KEPT = irt.Model(bank=bank_of(ITEMS, 10, keep_drifted=True))
LEAKED = answers(changed(ITEMS, [0, 1, 2], -2), 600, 0.75)


@pytest.fixture(scope="module")
def default():
    return irt.fit(LEAKED, MODEL, sampling=SHORT, cores=1)


@pytest.fixture(scope="module")
def kept():
    return irt.fit(LEAKED, KEPT, sampling=SHORT, cores=1)


def mean(fit):
    return fit.population.set_index("parameter").loc["mean[all]"]


def freed(responses, model):
    return screened(Layout.of(responses, model))[0].drifted


def test_three_of_ten_no_longer_move_the_mean(default, kept):
    assert mean(default)["median"] == pytest.approx(0.75, abs=0.15)
    assert mean(kept)["hdi_low"] > 0.75
    assert default.layout.drifted == ("q0", "q1", "q2")
    b = default.items[default.items["parameter"] == "b"]
    assert (abs(b["median"][:3] - (ITEMS["b"][:3] - 2)) < 3 * b["sd"][:3]).all()
    np.testing.assert_allclose(b["median"][3:10], ITEMS["b"][3:10], atol=1e-4)
    assert default.layout.n_free == kept.layout.n_free + 6
    assert "'q0' (easier)" in fit_findings(default)[-1] and "afresh" in fit_findings(default)[-1]
    assert "kept as you asked" in fit_findings(kept)[-1]


def test_the_saved_fit_and_its_report_say_so(default, tmp_path):
    again = irt.load_fit(irt.save_fit(default, tmp_path))
    assert again.layout.drifted == default.layout.drifted and again.model == MODEL
    assert (pd.read_csv(tmp_path / "drift.csv")["status"] == "drifted").sum() == 3
    report = report_bytes(again, ".html").decode()
    assert "3 of the 10 anchors drifted" in report and "Estimated afresh, as drifted" in report
    assert again.plot("drift").data


def test_a_script_reproduces_the_fit_whether_or_not_it_was_checked(default, kept, tmp_path):
    unchecked = replace(kept, model=MODEL, anchors=None)  # as an earlier release saved it
    for name, fit in {"new": default, "old": unchecked}.items():
        zipfile.ZipFile(io.BytesIO(report_bytes(fit, ".zip"))).extractall(tmp_path / name)
        made = runpy.run_path(str(tmp_path / name / "reproduce.py"))["fit"]
        assert made.layout.drifted == fit.layout.drifted


def test_a_model_file_names_the_setting_only_where_it_is_on():
    assert "keep_drifted" not in model_to_json(MODEL)
    assert model_from_json(model_to_json(KEPT)) == KEPT != MODEL


@pytest.mark.parametrize("response", ["1pl", "2pl-skew-normal", "3pl", "graded", "gpcm", "rsm"])
@pytest.mark.parametrize("fixed", [True, False])
def test_every_kind_of_item(response, fixed):
    items = true_items(response, 12)
    model = irt.Model(response=RESPONSES[response], bank=bank_of(items, 8, fixed=fixed))
    assert freed(answers(items, 1000, 1, 1.3, response), model) == ()
    assert freed(answers(changed(items, [3], 1.2), 1000, 1, 1.3, response), model) == ("q3",)


def test_slopes_drift_too():
    items = changed(changed(ITEMS, [0], factor=-1), [1], factor=0.2)
    assert freed(answers(items, 1000), MODEL) == ("q0", "q1")


def test_groups_that_share_no_item_are_each_placed_by_their_stable_anchors():
    items = changed(ITEMS, [0, 1], 1.5)
    scores = np.vstack([answers(items, 800, x, seed=n).scores for n, x in enumerate((-0.5, 1))])
    scores[:800, 10:] = scores[800:, :10] = -1
    forms = pd.DataFrame({"form": ["a"] * 800 + ["b"] * 800})
    responses = irt.Responses(scores, LEAKED.items, tuple(map(str, range(1600))), covariates=forms)
    model = irt.Model(population=irt.Groups("form"), bank=bank_of(ITEMS, 20))
    assert freed(responses, model) == ("q0", "q1")


def test_a_large_sample_is_not_alarmed_by_a_small_change():
    wobble = np.resize([0.1, -0.1], 10)
    assert freed(answers(changed(ITEMS, slice(10), wobble), 50_000), MODEL) == ()


def test_where_most_disagree_all_are_held_and_the_fit_warns(default):
    responses = answers(changed(ITEMS, slice(7), np.resize([1.2, -1.2, 2.4, -2.4], 7)), 2000)
    layout, anchors = screened(Layout.of(responses, MODEL))
    assert layout.drifted == () and anchors["used"].all()
    assert "cannot be trusted" in drift_findings(replace(default, anchors=anchors))[0]


def test_two_anchors_cannot_be_told_apart():
    assert screened(Layout.of(LEAKED, irt.Model(bank=bank_of(ITEMS, 2))))[1] is None


def test_a_fit_with_testlets_is_no_bank(tmp_path):
    rows = "item,parameter,median\nq0,a,1\nq0,b,0\nq0,specific,0.5"
    (tmp_path / "items.csv").write_text(rows)
    with pytest.raises(irt.InputError, match="link the two fits"):
        irt.read_bank(tmp_path / "items.csv")


@pytest.mark.parametrize("shape", ["skewed", "two peaks"])
def test_abilities_that_are_not_normal_do_not_pass_for_drift(shape):
    rng = np.random.default_rng(0)
    skewed = (rng.gamma(2, 1, 5000) - 2) / 2**0.5
    abilities = skewed if shape == "skewed" else rng.normal(rng.choice([-1.2, 1.2], 5000), 0.5)
    assert freed(answers(ITEMS, 5000, abilities, 0), MODEL) == ()
    assert freed(answers(changed(ITEMS, [4], 0.7), 5000, abilities, 0), MODEL) == ("q4",)
