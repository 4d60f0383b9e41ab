"""Links between simulated pilots, against their truth."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq

import irt_core as irt
from irt_core.analysis.linking.unshrunk import item_curves
from irt_core.models.latent.density import SkewNormalDensity
from irt_core.models.response import RESPONSES
from tests.known_fits import uneven_responses
from tests.linking.pilots import SHORT, answers, changed, renamed, true_items

STORED = Path(__file__).parents[1] / "store" / "format_1" / "fits"


def mml(responses, model="2pl"):
    return irt.fit(responses, model, engine="mml")


def drifted(link):
    rows = link.anchors[link.anchors["status"] == "drifted"]
    return dict(zip(rows["item"], rows["change"], strict=True))


def assert_near(link, slope, intercept, errors=3.5):
    rows = link.constants()[:2]
    assert (abs(rows["estimate"] - [slope, intercept]) < errors * rows["se"]).all(), rows
    assert (rows["se"] < 0.15).all()


@pytest.fixture(scope="module")
def base():
    return mml(answers(true_items(), 3000, seed=2))


def test_drifted_anchors_are_left_out_unless_kept(pair):
    found, kept = irt.link(*pair), irt.link(*pair, keep_drifted=True)
    assert drifted(found).items() >= {"q4": "harder", "q5": "harder"}.items()
    assert len(drifted(found)) <= 3 and not found.warnings
    assert (found.anchors["used"] == (found.anchors["status"] == "stable")).all()
    assert_near(found, 1.3, 0.8)
    assert kept.anchors["used"].all() and "were kept" in kept.warnings[0]
    assert kept.intercept < found.intercept - 0.1


def test_the_way_back_is_the_inverse(pair):
    there, back = irt.link(*pair), irt.link(*pair[::-1])
    assert back.slope == pytest.approx(1 / there.slope, abs=1e-4)
    assert back.intercept == pytest.approx(-there.intercept / there.slope, abs=1e-4)
    assert drifted(back)["q4"] == "easier"


def test_raw_scores_follow_the_true_curves(pair):
    table, items, model = irt.link(*pair).raw_scores(), true_items(), RESPONSES["2pl"]

    def total(items, which, ability):
        return model.expected_score(items, np.array([ability]))[which].sum()

    first = changed(items, [4, 5], 1.2)
    for row in table[1:-1].itertuples():
        ability = brentq(lambda x, row=row: total(first, slice(16), x) - row.raw_score, -9, 9)
        assert abs(row.equivalent - total(items, slice(4, None), ability)) < 4 * row.se < 1.5
    assert table["equivalent"].iloc[[0, -1]].tolist() == [0, 16]
    part = irt.link(*pair).with_forms(["q6..q15"], ["Q6..Q15"]).raw_scores()
    np.testing.assert_allclose(part["equivalent"], range(11), atol=0.15)


def test_persons_and_items_move_to_the_second_scale(pair, tmp_path):
    found, truth = irt.link(*pair), true_items()
    persons, own = found.persons(), pair[0].persons
    np.testing.assert_allclose(persons["mean"], found.slope * own["mean"] + found.intercept)
    assert (persons["sd"] > found.slope * own["sd"]).all()
    new = irt.score(pair[0], pair[0].responses.to_frame()[:30].reset_index())
    np.testing.assert_allclose(found.persons(new)["mean"], persons["mean"][:30], atol=0.02)
    items = found.items().set_index(["parameter", "item"])
    for name in "ab":
        rows = items.loc[name][6:]
        assert (abs(rows["median"] - truth[name][6:16]) < 4 * rows["sd"]).all()
    found.items().to_csv(tmp_path / "bank.csv", index=False)
    assert len(irt.read_bank(tmp_path / "bank.csv", pair[0].model.response).items) == 16


def test_the_pull_of_pooling_is_taken_out():
    """Four steep, hard items among easy, flat ones. Maximum likelihood has no such pull."""
    items = changed(changed(true_items(), slice(4, None), -2, 0.6), slice(4), 1, 1.3)
    responses = answers(items, 150, seed=3)
    pooled, free = irt.fit(responses, sampling=SHORT, cores=1), item_curves(mml(responses), 600)
    plain, unshrunk = (item_curves(pooled, 600, x) for x in (False, True))

    def gap(curves):
        z = np.array([-1.0, 1.0])
        return abs(curves.scores(z)[0, :4] - free.scores(z)[0, :4]).mean()

    assert gap(unshrunk) < gap(plain) / 3
    spreads = [x.items["a"][1:].std(axis=0).mean() for x in (plain, unshrunk, free)]
    assert spreads[0] < spreads[1] == pytest.approx(spreads[2], rel=0.15)


def test_two_fits_from_one_seed_have_independent_errors(base):
    found = irt.link(mml(answers(true_items(), 3000, seed=5)), base)
    # Two means of 3,000 persons, each measured with a reliability of about 0.85.
    assert found.constants()["se"][1] == pytest.approx((2 / 3000 / 0.85) ** 0.5, rel=0.15)


def test_each_kind_of_change_is_named(base):
    items = changed(changed(true_items(), [0], factor=-1), [1], factor=0.02)
    items = changed(changed(items, [2], factor=2.5), [3], shift=-1)
    items["b"][2] = true_items()["b"][2]
    found = irt.link(mml(answers(items, 3000, 0.3, seed=4)), base)
    assert drifted(found).items() >= {"q0": "reversed", "q1": "flatter", "q3": "easier"}.items()
    assert "q2" in drifted(found) and found.anchors["steeper_by_low"][2] > 0
    assert_near(found, 1, 0.3)
    assert "'q0'" in found.form_notes()[0]


def test_anchors_that_fall_or_are_flat_in_both_fits_still_link_them():
    items = changed(changed(true_items(), slice(9), factor=-1), [9], factor=0.01)
    found = irt.link(mml(answers(items, 2000, 0.5, 1.2, seed=1)), mml(answers(items, 2000, seed=2)))
    assert len(drifted(found)) <= 1
    assert_near(found, 1.2, 0.5)


@pytest.mark.parametrize("response", ["1pl", "3pl", "graded", "gpcm", "rsm"])
def test_every_kind_of_item(response):
    items = true_items(response, 14)
    first = answers(changed(items, [0], 1.2), 1000, 0.5, 1.2, response, seed=1)
    second = answers(items, 1000, response=response, seed=2)
    found = irt.link(irt.fit(first, response, sampling=SHORT, cores=1), mml(second, response))
    assert "q0" in drifted(found) and len(drifted(found)) <= 2
    assert_near(found, 1.2, 0.5)
    table = found.raw_scores()
    assert len(table) == 1 + (first.n_categories - 1).sum()
    assert (np.diff(table["equivalent"]) > 0).all()


def test_fits_with_different_links_and_numbers_of_draws(base):
    responses = answers(true_items(), 1000, -0.5, 0.8, seed=6)
    sampling = replace(SHORT, draws=60, persist=False)
    found = irt.link(irt.fit(responses, "2pl-probit", sampling=sampling, cores=1), base)
    assert_near(found, 0.8, -0.5)
    assert len(found.draws) == 120 and "different response models" in found.notes[0]


def test_survey_weights_link_the_population_and_not_the_sample(base):
    able, others = (answers(true_items(), n, x, 0.9, seed=n) for n, x in ((1200, 0.5), (400, -0.5)))
    scores, weights = np.vstack([able.scores, others.scores]), np.repeat([1.0, 3.0], [1200, 400])
    responses = irt.Responses(scores, able.items, tuple(map(str, range(1600))), weights=weights)
    found = irt.link(irt.fit(responses, sampling=SHORT, cores=1), base)
    assert_near(found, np.hypot(0.9, 0.5), 0)
    assert found.constants()["se"][1] > (1 / 1600 + 1 / 3000) ** 0.5


@pytest.mark.parametrize("kind", ["oh2pl", "gibbs", "gpcm", "dif", "multilevel", "waves", "bank"])
def test_a_stored_fit_linked_to_itself_does_not_move(kind):
    found = irt.link(irt.load_fit(STORED / kind), irt.load_fit(STORED / kind))
    np.testing.assert_allclose(found.draws - [1, 0], 0, atol=1e-6)
    table = found.raw_scores()
    np.testing.assert_allclose(table["hdi_high"], table["raw_score"], atol=1e-6)
    assert not drifted(found) and "one and the same" in found.notes[0]
    assert "did not converge" in found.warnings[0]


def test_names_match_in_any_case_unless_that_is_ambiguous(pair):
    plain, upper = irt.link(*pair), irt.link(pair[0], renamed(pair[1], str.upper))
    assert upper.slope == plain.slope and "another letter case" in upper.notes[0]
    twins = renamed(pair[1], lambda x: {"q6": "Q7", "q8": "Q8"}.get(x, x))
    anchors = irt.link(pair[0], twins).anchors["item"]
    assert set(plain.anchors["item"]) - set(anchors) == {"q6"}


def test_items_that_cannot_be_anchors_are_named():
    first = uneven_responses()
    scores = first.scores.copy()
    scores[:, 0], scores[:, 5] = 1, scores[:, 5].clip(max=2)
    second = replace(first, scores=scores, categories=(*first.categories[:5], tuple("abc")))
    found = irt.link(*(irt.fit(x, "graded", sampling=SHORT, cores=1) for x in (first, second)))
    assert list(found.anchors["item"]) == ["item2", "item3", "item4", "item5"]
    assert "do not vary in one of the fits: 'item1'" in found.notes[0]
    assert "categories differ between the fits: 'item6'" in found.notes[1]
    assert "rests on 4 anchors" in found.warnings[-1]
    assert np.isfinite(found.raw_scores().to_numpy()).all()


def test_what_cannot_be_linked_says_why(base):
    def refused(message, *fits, **options):
        with pytest.raises(irt.InputError, match=message):
            irt.link(*fits, **options)

    refused("has 0. Items are matched by name", base, renamed(base, "x{}".format))
    refused("at least 3 common items, and this one has 2", base, base, anchors=["q1", "q2"])
    refused("No item is named 'z'", base, base, anchors=["z"])
    refused("second fit has several dimensions", base, irt.load_fit(STORED / "m2pl"))
    refused("must be a fit", "folder", base)
    mirrored = replace(base, draws=base.draws | {x: -base.draws[x] for x in "ab"})
    refused("opposite directions", mirrored, base)
    shifts = np.resize([1, -1, 2, -2], 14)
    scattered = mml(answers(changed(true_items(), slice(14), shifts), 3000, seed=7))
    refused("anchors disagree with the others", scattered, base)
    assert_near(irt.link(scattered, base, anchors=["q14..q19"]), 1, 0)
    assert irt.link(scattered, base, keep_drifted=True).warnings
    with pytest.raises(irt.InputError, match="no scores to link"):
        irt.link(base, base).persons(pd.DataFrame())


def test_skewed_abilities_and_a_skewed_link():
    items, rng = true_items("2pl-cloglog", 14), np.random.default_rng(0)
    abilities = 0.5 + 1.2 * SkewNormalDensity(np.array(0.8)).sample(rng, (1000,))
    first = answers(changed(items, [0], 1), 1000, abilities, 0, "2pl-cloglog", seed=1)
    second = answers(items, 1000, response="2pl-cloglog", seed=2)
    model = irt.Model("2pl-cloglog", abilities="skew-normal")
    found = irt.link(irt.fit(first, model, sampling=SHORT, cores=1), mml(second, "2pl-cloglog"))
    assert "q0" in drifted(found) and len(drifted(found)) <= 2
    assert_near(found, 1.2, 0.5)


def test_a_fit_with_testlets_is_linked_by_its_averaged_curves():
    responses = irt.simulate(1200, 12, n_testlets=3)
    halves = [
        irt.Responses(responses.scores[x], responses.items, responses.persons[x])
        for x in (slice(600), slice(600, None))
    ]
    model = irt.Model("pooled", testlets=irt.Testlets())
    found = irt.link(*(irt.fit(x, model, sampling=SHORT, cores=1) for x in halves))
    assert_near(found, 1, 0)
    assert "testlets" in found.notes[0]
    own, linked = (x.query("parameter == 'specific'") for x in (found.fit.items, found.items()))
    np.testing.assert_allclose(linked["median"], own["median"], atol=0.03)
