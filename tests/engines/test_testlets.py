"""Testlet and bifactor fits against a plain program, mirt and known truth, and end to end."""

from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
from click.testing import CliRunner

import irt_core as irt
from benchmarks.testlets import fit_plain, gaps_from_mirt, real_test
from irt_core.analysis.items.passages import passage_findings
from irt_core.cli import main
from irt_core.engines import fitting
from irt_core.report.fit_report import fit_html
from tests.engines.test_oracle import same_posterior

SHORT = irt.Sampling(chains=2, draws=400, persist=False)


@pytest.mark.parametrize(("response", "bifactor"), [("graded", False), ("2pl", True)])
def test_the_posterior_is_the_plain_programs(response, bifactor):
    design = {"n_testlets": 2, "lone_items": 2, "testlet_sd": 1.0, "n_categories": 3}
    responses = irt.simulate(70, 7, response=response, missing=0.1, seed=2, **design)
    model = irt.Model(f"{response}-unpooled", testlets=irt.Testlets(bifactor=bifactor))
    oracle = partial(fit_plain, responses, model)
    ours, _, values = same_posterior(responses, model, oracle, iter_sampling=1000)
    assert ours.parameters.keys() == ours.draws.keys()
    scores = irt.score(ours, replace(responses, truth=None))
    assert scores["mean"].to_numpy() == pytest.approx(values["theta"].mean(axis=(0, 1)), abs=0.1)
    assert scores["sd"].mean() == pytest.approx(values["theta"].std(axis=(0, 1)).mean(), rel=0.03)


@pytest.mark.parametrize("name", ["icar", "icar-bifactor"])
def test_real_tests_agree_with_mirt(name):
    fit = irt.fit(*real_test(name), sampling=replace(SHORT, score_persons=False))
    assert gaps_from_mirt(name, fit)["gap"].abs().max() < 1


def test_without_dependence_a_fit_converges_and_says_so():
    responses = irt.simulate(1000, 9, n_testlets=3, testlet_sd=0.0, seed=2)
    fit = irt.fit(responses, irt.Model(testlets=irt.Testlets()))
    assert fit.diagnostics.converged
    assert "Every SD may be near 0" in passage_findings(fit)[0]


def test_from_the_command_line_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fitting, "fit", partial(fitting.fit, sampling=SHORT))
    run = partial(CliRunner().invoke, main, catch_exceptions=False)
    run("simulate --persons 400 --items 11 --testlets 3 --lone-items 2 --testlet-sd 1.3 --out s")
    assert "--bifactor needs --testlet" in run("fit s/responses.csv --bifactor --out f").output
    output = run("fit s/responses.csv --testlet one=P1_* --testlet two=P2_*,P3_7 --out f").output
    assert "which overstates it by" in output
    rows = pd.read_csv("f/population.csv").set_index("parameter")
    assert rows.loc["testlet_sd[one]", "median"] == pytest.approx(1.3, abs=0.8)
    fit = irt.load_fit("f")
    assert "testlet_sd[two]" in set(irt.prior_sensitivity(fit).table["parameter"])
    report = fit_html(fit).decode()
    assert "It is a testlet model" in report and "A one-dimensional fit" in report
    with pytest.raises(irt.InputError, match="a fit with testlets"):
        irt.read_bank("f/items.csv")


def test_a_study_measures_the_passages_sds(tmp_path):
    factors = {"n_persons": [150], "n_items": [9], "n_testlets": [3]}
    plan = irt.Plan(factors=factors, models=["pooled-testlets"], replications=1)
    irt.run_study(plan, tmp_path / "study", workers=1)
    rows = pd.read_parquet(tmp_path / "study" / "items").set_index("parameter")
    assert rows.loc["testlet_sd[P2]", "truth"] == pytest.approx(0.8)
