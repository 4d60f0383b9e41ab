"""Data that cannot support the model get a quick answer, and sound data their full fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from irt_core.cli import main
from irt_core.data.reading.read import read_responses
from irt_core.engines.fitting import fit
from irt_core.engines.support import TRIAL_ONLY, suspicions
from irt_core.posterior.sampling import STUDY
from irt_core.simulation import simulate
from irt_core.store.fit_folder import load_fit
from tests.long_fits import adaptive


def noise(n_persons=400, n_items=10):
    scores = np.random.default_rng(1).integers(2, size=(n_persons, n_items), dtype=np.int8)
    return replace(simulate(n_persons, n_items), scores=scores, truth=None)


def guttman():
    responses = simulate(100, 8)
    scores = responses.truth.abilities[:, None] > np.linspace(-1.2, 1.2, 8)
    return replace(responses, scores=scores.astype(np.int8), truth=None)


def copied(mirrored=False):
    responses = simulate(300, 10)
    scores = responses.scores.copy()
    scores[:, 4] = scores[:, 0] ^ mirrored
    return replace(responses, scores=scores, truth=None)


@pytest.mark.parametrize(
    ("responses", "words"),
    [
        (noise(), "nothing in common"),
        (guttman(), "too orderly"),
        (copied(), "'item5' repeats 'item1'"),
        (copied(mirrored=True), "Drop 'item5'"),
    ],
)
def test_one_short_trial_names_the_cause(responses, words):
    found = fit(responses)
    run = found.diagnostics
    assert words in run.problems[0] and run.problems[1:] == (TRIAL_ONLY,)
    assert not (run.converged or run.remedies) and run.chains * run.draws_per_chain <= 300
    assert found.sampling.draws == run.draws_per_chain
    assert words in " ".join(repr(found).split())


@pytest.mark.parametrize(
    ("name", "words"),
    [("noise", "in common"), ("guttman", "too orderly"), ("subtotal_as_item", "Drop 'q9'")],
)
def test_the_command_saves_the_trial_and_exits_with_3(shared_data, tmp_path, name, words):
    file = shared_data.parent / "cases" / f"{name}.csv"
    result = CliRunner().invoke(main, ["fit", str(file), "--out", str(tmp_path / "fit")])
    assert result.exit_code == 3 and words in result.output.splitlines()[-1]
    assert len(load_fit(tmp_path / "fit").persons)


def test_a_fixed_prior_that_holds_the_slopes_gets_its_full_fit():
    assert suspicions(guttman())
    found = fit(guttman(), "unpooled")
    assert found.sampling is None and TRIAL_ONLY not in found.diagnostics.problems


def test_a_studys_fit_is_never_cut_short():
    run = fit(copied(), sampling=replace(STUDY, persist=False)).diagnostics
    assert run.draws_per_chain == STUDY.draws and TRIAL_ONLY not in run.problems
    assert "repeats" in run.problems[0]


def test_no_real_test_or_pilot_is_suspected(shared_data):
    league = shared_data.parent / "league"
    for name in ("bfi", "lsat7", "science", "timss-booklets", "verbal-aggression-rated"):
        assert not suspicions(read_responses(shared_data / f"{name}.csv")), name
    for test, pilots in pd.read_csv(league / "pilots.csv").groupby("test"):
        whole = read_responses(league / f"{test}.csv")
        assert not suspicions(whole), test
        for text in pilots["rows"]:
            scores = whole.scores[[*map(int, text.split())]]
            assert not suspicions(replace(simulate(*scores.shape), scores=scores)), test


def test_sparse_long_tiny_and_partly_reversed_tests_are_not_suspected():
    sound = [adaptive(1000, 200), simulate(30, 1000), simulate(2, 3)]
    sound += [simulate(20, 10, seed=seed) for seed in range(20)]
    sound += [simulate(300, 20, bad_items=0.5, seed=seed) for seed in range(20)]
    assert not any(map(suspicions, sound))
