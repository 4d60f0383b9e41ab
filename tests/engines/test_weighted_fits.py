import io
import runpy
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import logsumexp

import irt_core as irt
from benchmarks import plain
from benchmarks.weights import sample
from irt_core.analysis.checks.comparison import log_likelihood
from irt_core.cli import main
from irt_core.engines.stan import engine, sandwich
from irt_core.posterior.design_effect import widening
from irt_core.posterior.sampling import STUDY
from irt_core.report.methods import fit_methods
from irt_core.report.reproduction import reproduction_zip
from tests.engines.test_oracle import ONE_RUN, agree, same_posterior

REFERENCES = Path(__file__).parents[1] / "references"


def test_the_widening_is_the_sandwich_and_leaves_the_priors_part_alone():
    information = np.diag([1, 1, 0, 0.5, 1.4])
    variance = information * [4, 0.25, 9, 3, 0.1]
    np.testing.assert_allclose(widening(information, variance) ** 2, np.diag([4, 0.25, 1, 2, 0.1]))


def test_moved_draws_keep_the_bounds_that_they_had():
    before = np.random.default_rng(1).uniform([0.01, -0.99, -9], [0.99, 0.99, 9], (500, 3))
    wide = 3 * before - 2 * before.mean(axis=0)
    after = sandwich._within_bounds(wide, before, 1)
    assert (after[:, 0] > 0).all() and (abs(after[:, :2]) < 1).all()
    inside = (wide >= before.min(axis=0)) & (wide <= before.max(axis=0)) | [False, False, True]
    np.testing.assert_array_equal(after[inside], wide[inside])


def test_a_plain_program_has_the_same_pseudo_posterior(monkeypatch):
    rng = np.random.default_rng(1)
    whole = irt.GroupSimulation(sizes=(130, 110), means=(0.5,), n_items=5).run()
    group, total = np.repeat([1, 2], (130, 110)), whole.scores.sum(axis=1)
    weights = np.where(total < 2, 5, 1) * rng.uniform(0.8, 1.2, 240) * 100.0**group
    responses = replace(whole, weights=weights)
    model = irt.Model("nh2pl1", population=irt.Groups(whole.covariates.columns[0]))
    sums = pd.Series(weights).groupby(group).transform(lambda x: x.sum() / (x**2).sum())
    weights, grid = weights * sums.to_numpy(), np.linspace(-6, 7, 34)
    data = {"n_persons": 240, "n_items": 5, "y": whole.scores, "weight": weights}
    data |= {"n_groups": 2, "group": group, "n_points": len(grid), "grid": grid}

    def oracle(**settings):
        values = plain.sample("weighted", data, **settings)
        return {"a": values["a"], "b": values["b"]}, values

    with monkeypatch.context() as patch:
        patch.setattr(engine, "with_design_effect", lambda estimate, *_: estimate)
        pseudo, theirs, values = same_posterior(responses, model, oracle, iter_sampling=300)
    mean = next(x for x in pseudo.draws if x.startswith("mean[") and pseudo.draws[x].any())
    assert agree(pseudo, theirs | {mean: values["mean_others"]})

    # Leaving a person out divides by their likelihood to the power of their weight.
    logs = values["log_lik"].reshape(-1, 240)
    left_out = logsumexp((1 - weights) * logs, axis=0) - logsumexp(-weights * logs, axis=0)
    np.testing.assert_allclose(pseudo.loo().persons["elpd_loo"], left_out, atol=0.1)


def test_the_moved_draws_have_the_variance_of_the_infinitesimal_jackknife(monkeypatch):
    """The two are the same where the posterior is near normal, so the sample is large."""
    responses = irt.simulate(2000, 6, oversampling=30)
    moved = irt.fit(responses, "unpooled", sampling=ONE_RUN)
    monkeypatch.setattr(engine, "with_design_effect", lambda estimate, *_: estimate)
    pseudo = irt.fit(responses, "unpooled", sampling=ONE_RUN)
    after, before = (
        np.dstack([x["a"], x["a"] * x["b"]]).reshape(-1, 12) for x in (moved.draws, pseudo.draws)
    )
    influence = log_likelihood(pseudo, len(before)) @ (before - before.mean(axis=0)) / len(before)
    weights = responses.effective_weights
    expected = 1 + (weights**2 - weights) @ influence**2 / before.var(axis=0)
    print(expected.round(2), (after.var(axis=0) / before.var(axis=0)).round(2))
    assert abs(expected - 1).max() > 0.3
    np.testing.assert_allclose(after.var(axis=0) / before.var(axis=0), expected, rtol=0.06)


def test_maximum_likelihoods_errors_are_those_of_resampling_the_persons():
    responses, model = sample("covariate", 1)
    rng, found = np.random.default_rng(1), irt.fit(responses, model, engine="mml", sampling=STUDY)
    quick = replace(STUDY, draws=20)
    again = [
        irt.fit(
            replace(responses, weights=responses.weights * x), model, engine="mml", sampling=quick
        )
        for x in rng.exponential(size=(50, responses.n_persons))
    ]
    for table in ("items", "population"):
        spread = np.std([getattr(x, table)["median"] for x in again], axis=0)
        ratio = np.median((getattr(found, table)["sd"] / spread)[: 1 if table != "items" else None])
        assert ratio == pytest.approx(1, abs=0.12 if table == "items" else 0.3)


@pytest.mark.parametrize("engine_name", ["stan", "mml"])
@pytest.mark.parametrize("data", ["pisa", "groups"])
def test_real_weights_agree_with_mirt_and_tam(data, engine_name):
    groups = {"population": irt.Groups("female", "0")} if data == "groups" else {}
    model, sampling = irt.Model("gpcm-unpooled", **groups), replace(STUDY, draws=500)
    found = irt.fit(REFERENCES / "weights-pisa.csv", model, engine=engine_name, sampling=sampling)
    theirs = pd.read_csv(REFERENCES / "weights.csv").query(f"fit.str.startswith('{data}')")
    both = theirs.merge(pd.concat([found.items, found.population]), on=["item", "parameter"])
    assert len(both) == len(theirs)
    gaps = abs(both["median"] - both["estimate"]) / both["sd"]
    print(f"{gaps.groupby(both['fit']).agg(['median', 'max', 'size'])}")
    assert gaps.max() < 1
    assert engine_name == "stan" or gaps.median() < 0.15  # no prior stands between these


def test_weights_undo_an_informative_sample_and_their_unit_changes_nothing():
    responses = irt.simulate(1500, 8, oversampling=10)
    each = [
        replace(responses, weights=x) for x in (responses.weights, 730 * responses.weights, None)
    ]
    weighted, scaled, unweighted = (irt.fit(x, sampling=STUDY) for x in each)
    pd.testing.assert_frame_equal(weighted.items, scaled.items, check_exact=True)
    equal = irt.fit(replace(responses, weights=np.full(1500, 3.0)), sampling=STUDY)
    pd.testing.assert_frame_equal(equal.items, unweighted.items, check_exact=True)
    errors = [
        np.mean(np.median(x.draws["b"], axis=(0, 1)) - responses.truth.items["b"])
        for x in (weighted, unweighted)
    ]
    assert abs(errors[0]) < 0.17 and errors[1] < -0.3


def test_what_cannot_be_weighted_is_refused_with_the_way_out():
    for simulator in (irt.SchoolSimulation(), irt.WaveSimulation()):
        responses = simulator.run()
        responses = replace(responses, weights=1 + np.arange(responses.n_persons) % 3)
        with pytest.raises(irt.InputError, match="--no-weights"):
            irt.fit(responses, simulator.model())
    with pytest.raises(irt.InputError, match="--no-weights"):
        irt.fit(irt.simulate(50, 5, oversampling=3), "2pl-probit-conjugate", engine="gibbs")


def test_a_weighted_fit_is_made_saved_described_and_reproduced(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line):
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    command("simulate --persons 400 --items 6 --oversampling 5 --out s")
    assert "are applied" in command("fit s/responses.csv --engine mml --out a --plausible-values v")
    assert "turned off" in command("fit s/responses.csv --engine mml --out b --no-weights")
    weighted, unweighted = irt.load_fit("a"), irt.load_fit("b")
    assert weighted.responses.fingerprint == irt.simulate(400, 6, oversampling=5).fingerprint
    assert "survey_weight" in pd.read_csv("v")
    assert ["sandwich" in " ".join(fit_methods(x)) for x in (weighted, unweighted)] == [True, False]
    with pytest.raises(irt.InputError, match="same responses"):
        irt.compare({"a": weighted, "b": unweighted})
    zipfile.ZipFile(io.BytesIO(reproduction_zip(weighted))).extractall("again")
    runpy.run_path("again/reproduce.py")
    assert "The fit is reproduced." in capsys.readouterr().out
