from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from irt_core.analysis.adaptive import adaptive_test, examinees
from irt_core.analysis.items import median_items
from irt_core.errors import InputError
from irt_core.fitting.sampler import fit
from irt_core.fitting.settings import STUDY
from irt_core.simulation import simulate
from irt_core.study import criteria
from irt_core.study.adaptive import TRUE_ITEMS, consequences
from irt_core.study.catalogue import find_study
from irt_core.study.planning import precision
from irt_core.study.results import Study


@pytest.fixture(scope="module")
def usual():
    return Study(find_study("planning")).select({"tau_a": [0.25]})


def test_new_tests_of_the_advised_size_have_the_wanted_precision(usual):
    found = precision(usual, 30, "a", "error")  # a length that the study does not have
    for model, needed in zip(found.models, found.needed(0.2), strict=True):
        errors = []
        for seed in range(16):
            responses = simulate(round(needed.persons), 30, tau_a=0.25, seed=seed)
            estimates = median_items(fit(responses, model, sampling=STUDY))["a"]
            errors.append(abs(estimates - responses.truth.items["a"]).mean())
        assert np.mean(errors) == pytest.approx(0.2, abs=0.02), model


@pytest.mark.parametrize(
    ("measure", "criterion", "factor"),
    [("error", "absolute_bias", 1), ("margin", "hdi_width", 0.5)],
)
def test_at_a_length_of_the_study_the_curves_are_its_means(usual, measure, criterion, factor):
    means = criteria.summary(usual.narrowed(n_items=[20]), ["model", "n_persons"])
    both = precision(usual, 20, "b", measure).table().merge(means.query("parameter == 'b'"))
    assert len(both) == 14
    np.testing.assert_allclose(both["precision"], factor * both[criterion])
    half = (both["high"] - both["low"]) / 2
    np.testing.assert_allclose(half, 1.96 * factor * both[f"{criterion}_se"], rtol=0.2)


def test_the_saving_says_when_it_is_only_a_bound(usual):
    found = precision(usual, 30, "a", "error")
    separate, pooled = found.needed(0.15)
    assert f"needs {1 - pooled.persons / separate.persons:.0%} fewer" in found.saving(0.15)
    assert "Neither way" in found.saving(0.01) and "Both ways" in found.saving(2)
    assert "at least" in found.saving(float(found.curves[0, 1, 0]) + 0.01)


def test_refusals(usual):
    for selection, length, message in (
        (usual, 81, "10 to 80 items"),
        (usual.narrowed(n_persons=[50]), 20, "two numbers of persons"),
        (usual.narrowed(model=["oh2pl"]), 20, "with and without pooling"),
        (replace(usual, _scores=usual._scores[:3]), 20, "Add replications"),
    ):
        with pytest.raises(InputError, match=message):
            precision(selection, length, "a", "error")
    with pytest.raises(InputError, match="2PL only"):
        consequences(Study(find_study("gpcm")).select())


def test_the_adaptive_test_is_the_plainly_written_one():
    rng, grid = np.random.default_rng(3), np.linspace(-7, 7, 2001)
    true = {"a": rng.lognormal(0, 0.3, 15), "b": rng.normal(size=15)}
    a, b = true["a"] * rng.lognormal(0, 0.4, 15), true["b"] + rng.normal(0, 0.3, 15)
    abilities, luck = examinees(6), rng.random((6, 15))
    sat = adaptive_test({"a": a, "b": b}, true, abilities, luck, 8)
    for person, ability in enumerate(abilities):
        density, score, left = np.exp(-(grid**2) / 2), 0, list(range(15))
        for step in range(8):
            information = a**2 * expit(a * (score - b)) * expit(-a * (score - b))
            left.remove(k := max(left, key=information.__getitem__))
            right = luck[person, k] < expit(true["a"][k] * (ability - true["b"][k]))
            density = density * expit(a[k] * (grid - b[k]) * (1 if right else -1))
            score = np.average(grid, weights=density)
            sd = np.sqrt(np.average((grid - score) ** 2, weights=density))
            assert sat.chosen[step, person] == k
            found = sat.error[step, person], sat.promised[step, person]
            assert found == pytest.approx((score - ability, sd), abs=1e-3)


def test_known_items_keep_their_promise_and_separate_estimates_break_it_most(usual):
    rows = consequences(usual.narrowed(n_persons=[50], n_items=[80])).at(10)
    excess = rows["real"] / rows["promised"] - 1
    assert abs(excess[TRUE_ITEMS]) < 3 * rows["excess_se"][TRUE_ITEMS] < 0.05
    assert rows["coverage"][TRUE_ITEMS] == pytest.approx(0.95, abs=0.015)
    assert excess["nh2pl1"] > excess["oh2pl"] + 3 * rows["excess_se"].max()
    assert rows["believed_a"]["nh2pl1"] > rows["true_a"]["nh2pl1"] + 0.2
