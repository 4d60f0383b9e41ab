"""Fits with shapes and skewed links: against a plain program, mirt, known truth and quadrature."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import irt_core as irt
from benchmarks.shapes import LINKS, REFERENCES, fit_plainly, gaps_from_mirt, real_fit, small_case
from irt_core import views
from irt_core.analysis.findings import fit_findings
from irt_core.analysis.persons.shape import shape_percentiles
from irt_core.cli import main
from irt_core.models.latent.density import SkewNormalDensity
from irt_core.posterior.sampling import STUDY
from tests.engines.test_oracle import same_posterior

SHORT = replace(STUDY, score_persons=True)
POINTS = np.linspace(-12, 12, 2401)


@pytest.fixture(scope="module")
def opposite():
    """Two groups that lean opposite ways."""
    simulator = irt.GroupSimulation(sizes=(900, 700), sds=(1.2,), n_items=8, response="graded")
    simulator = replace(simulator, abilities="skew-normal", skewness=0.9, skewnesses=(-0.9,))
    return irt.fit(simulator.run(), simulator.model(), sampling=SHORT)


def joint_by_scipy(fit, scores):
    """(group, person, point): prior times likelihood, at the posterior medians."""
    median = fit.population.set_index("parameter")["median"]
    items = fit.model.response.central(fit.item_draws(600))
    chances = fit.model.response.probabilities(items, POINTS)
    likelihood = np.where(scores[..., None] < 0, 1, chances[np.arange(8), scores]).prod(axis=1)
    priors = []
    for g in "12":
        theirs = stats.skewnorm(SkewNormalDensity(np.array(median[f"skewness[{g}]"])).direct[2])
        z = (POINTS - median[f"mean[{g}]"]) / median[f"sd[{g}]"]
        priors.append(theirs.pdf(theirs.mean() + theirs.std() * z))
    return np.array([likelihood * prior / prior.sum() for prior in priors])


def means(joint):
    return joint @ POINTS / joint.sum(axis=-1)


@pytest.mark.parametrize(
    ("shape", "response"), [("skew-t", "2pl-cloglog"), ("flexible", "2pl"), ("skew-normal", "2pl")]
)
def test_the_posterior_is_a_plain_programs(shape, response):
    oracle = partial(fit_plainly, shape, response)
    same_posterior(*small_case(shape, response), oracle, iter_warmup=150, iter_sampling=400)


@pytest.mark.parametrize(
    ("data", "name"),
    [("icar", "skew-normal"), ("icar", "2pl-cloglog"), ("agreeableness", "skew-t")],
)
def test_real_data_agree_with_mirt(data, name):
    ours = real_fit(data, name, sampling=STUDY)
    gaps = gaps_from_mirt(ours, data, name)
    assert gaps.notna().all() and gaps.abs().max() < 1


def test_each_group_has_its_own_skewness(opposite):
    rows = opposite.population.set_index("parameter").loc[["skewness[1]", "skewness[2]"]]
    assert (abs(rows["median"] - [0.9, -0.9]) < 3.5 * rows["sd"]).all() and rows["sd"].max() < 0.2
    found = " ".join(fit_findings(opposite))
    assert "long tail of high" in found.partition("in '1'")[2].partition(". A")[0]
    assert "long tail of low" in found.partition("in '2'")[2].partition(". A")[0]


def test_scores_use_each_groups_shape_and_a_strangers_their_mixture(opposite):
    responses = opposite.responses
    group = opposite.layout.design.groups.index
    joint = joint_by_scipy(opposite, responses.scores)
    own = means(joint[group, np.arange(len(group))])
    assert np.sqrt(np.mean(np.square(opposite.persons["mean"] - own))) < 0.02
    # With one answer, the prior decides the score.
    scores = np.full((2, 8), -1, np.int8)
    scores[:, 0] = 0, 3
    new = pd.DataFrame(np.where(scores < 0, np.nan, scores), columns=responses.items)
    joint = joint_by_scipy(opposite, scores)
    for answers, expected in (
        (new.assign(group="2"), means(joint[1])),
        (new, means(9 * joint[0] + 7 * joint[1])),
    ):
        assert irt.score(opposite, answers)["mean"].to_numpy() == pytest.approx(expected, abs=0.04)


def test_plausible_values_and_tables_have_the_shape(opposite):
    values, truth = irt.plausible_values(opposite, 20), opposite.responses.truth.abilities
    for group, rows in values.groupby("group"):
        drawn = rows.filter(like="pv").to_numpy()
        assert stats.skew(drawn).mean() == pytest.approx(stats.skew(truth[rows.index]), abs=0.3)
        table = shape_percentiles(opposite).query("group == @group and 5 <= percentile <= 95")
        expected = np.percentile(drawn, list(table["percentile"]))
        assert table["median"].to_numpy() == pytest.approx(expected, abs=0.1), group
    table, totals = irt.raw_score_table(opposite), opposite.responses.scores.sum(axis=1)
    seen = stats.percentileofscore(totals, table["raw_score"], "mean")
    assert abs(table["percentile"] - seen).max() < 2.5


def test_a_shaped_fit_is_saved_checked_drawn_and_reported(opposite, tmp_path):
    irt.save_fit(opposite, tmp_path / "fit")
    again = irt.load_fit(tmp_path / "fit")
    assert again.model == opposite.model
    assert np.array_equal(again.effects["shape"], opposite.effects["shape"])
    assert not again.check("total_scores").flagged
    assert "skewness[2]" in set(irt.prior_sensitivity(again).table["parameter"])
    assert "shape" in views.names(again)
    assert sum(trace.name == "Normal" for trace in again.plot("shape").data) == 2


def test_loo_prefers_the_true_shape_and_reversed_answers_reverse_the_skew():
    responses = irt.simulate(1500, 20, abilities="skew-normal", skewness=0.95)
    skewed = irt.Model("unpooled", abilities="skew-normal")
    fits = [irt.fit(responses, model, sampling=STUDY) for model in ("unpooled", skewed)]
    table = irt.compare(fits).table
    assert list(table["fit"]) == [skewed.name, "unpooled"] and table["worse"][1]
    assert table["parameters"][0] == table["parameters"][1] + 1
    mirrored = replace(responses, scores=1 - responses.scores, truth=None)
    other = irt.fit(mirrored, irt.Model(abilities="skew-normal"), sampling=STUDY)
    assert fits[1].draws["skewness"].min() > 0 > other.draws["skewness"].max()


def test_the_commands_simulate_and_fit_a_shape(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)))

    shape = "--abilities", "skew-normal"
    run("simulate", "--persons", 150, "--items", 6, *shape, "--out", tmp_path / "data")
    data = tmp_path / "data" / "responses.csv"
    done = run("fit", data, *shape, "--out", tmp_path / "fit")
    assert done.exit_code == 0 and "has a skewness of" in done.output
    assert "skewness" in set(pd.read_csv(tmp_path / "fit" / "population.csv")["parameter"])
    refused = run("fit", data, *shape, "--engine", "mml", "--out", tmp_path / "other")
    assert refused.exit_code == 1 and "not normal" in refused.output


@pytest.mark.parametrize("name", LINKS)
def test_maximum_likelihood_with_a_skewed_link_is_mirts(name):
    ours = irt.fit(irt.load_example("icar"), name, engine="mml")
    theirs = pd.read_csv(REFERENCES / "shapes.csv").set_index(["model", "parameter"])["estimate"]
    assert ours.diagnostics.log_likelihood == pytest.approx(
        theirs.loc[name].loc["log_likelihood"], abs=0.01
    )
    assert gaps_from_mirt(ours, "icar", name).abs().max() < 0.1
