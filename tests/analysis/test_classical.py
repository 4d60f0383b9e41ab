from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from irt_core.analysis.items.classical import (
    alpha,
    by_total_score,
    category_statistics,
    directions,
    item_statistics,
    warnings,
)
from irt_core.data.artefacts import computed_items
from irt_core.data.examples import EXAMPLES, load_example
from irt_core.data.reading.read import read_responses
from irt_core.data.reading.scoring import reverse_items
from irt_core.simulation import simulate


def frame(responses):
    return pd.DataFrame(responses.scores, columns=responses.items).where(responses.answered)


def test_complete_data_give_the_textbook_statistics():
    responses = simulate(300, 8)
    scores = frame(responses)
    total = scores.sum(axis=1)
    statistics = item_statistics(responses)
    np.testing.assert_allclose(statistics["proportion_correct"], scores.mean())
    np.testing.assert_allclose(
        statistics["item_rest_correlation"], [scores[k].corr(total - scores[k]) for k in scores]
    )
    assert alpha(responses).value == pytest.approx(8 / 7 * (1 - scores.var().sum() / total.var()))
    rows = by_total_score(responses).rows
    np.testing.assert_allclose(
        rows.pivot(index="score", columns="item", values="proportion_correct"),
        scores.groupby(total).mean(),
    )


def test_missing_responses_are_skipped():
    responses = load_example("icar")
    scores = frame(responses)
    centred, covariance = scores - scores.mean(), scores.cov().to_numpy()
    np.testing.assert_allclose(
        item_statistics(responses)["item_rest_correlation"],
        [scores[k].corr(centred.drop(columns=k).mean(axis=1)) for k in scores],
    )
    expected = 16 / 15 * (1 - covariance.trace() / covariance.sum())
    assert alpha(responses).value == pytest.approx(expected)
    assert warnings(responses) == ["16 persons answered nothing: kept, and marked as unanswered."]


def test_everyone_answers_12_of_60_items():
    responses = simulate(1500, 60)
    shown = np.random.default_rng(1).random((1500, 60)).argsort(axis=1) < 12
    responses = replace(responses, scores=np.where(shown, responses.scores, -1))
    assert alpha(responses).value is None
    assert "20% of the items" in alpha(responses).basis
    assert item_statistics(responses)["item_rest_correlation"].mean() > 0.2
    by_score = by_total_score(responses)
    assert "different items" in by_score.basis
    assert by_score.rows["persons"].sum() == 1500 * 12
    assert warnings(responses) == []


def test_items_that_all_none_or_nobody_got_right_are_named():
    responses = simulate(100, 8)
    responses.scores[:, :3] = 1, 0, -1
    statistics = item_statistics(responses)
    assert statistics["item_rest_correlation"].isna().tolist() == [True] * 3 + [False] * 5
    assert [sentence.split(". ")[0] for sentence in warnings(responses)] == [
        "Everybody got it right: 'item1'",
        "Nobody answered it: 'item3'",
        "Nobody got it right: 'item2'",
    ]
    assert 0 < alpha(responses).value < 1
    assert by_total_score(responses).rows["item"].nunique() == 7


@pytest.mark.parametrize("seed", range(5))
def test_five_of_ten_reversed_give_the_same_two_sets_in_any_order(seed):
    reversed_ = {"item2", "item3", "item5", "item8", "item10"}
    responses = reverse_items(simulate(400, 10, missing=0.05), reversed_)
    order = np.random.default_rng(seed).permutation(10)
    items = tuple(responses.items[k] for k in order)
    found = directions(replace(responses, scores=responses.scores[:, order], items=items))
    assert found.balanced
    assert (set(found.opposed), set(found.others)) == (reversed_, set(items) - reversed_)
    assert directions(reverse_items(responses, found.opposed)) is None
    assert directions(reverse_items(responses, found.others)) is None


def test_one_reversed_item_is_named():
    responses = reverse_items(load_example("icar"), ["letter_7"])
    assert directions(responses).opposed == ("letter_7",)
    assert warnings(responses)[0].startswith("Possibly reverse-keyed: 'letter_7'.")


def test_forms_without_common_items_are_judged_apart():
    responses = simulate(1200, 12)
    responses.scores[:600, :6] = responses.scores[600:, 6:] = -1
    assert directions(responses) is None
    assert directions(reverse_items(responses, ["item2", "item9"])).opposed == ("item2", "item9")


def test_sound_data_and_noise_raise_no_alarm():
    examples = [load_example(key) for key in EXAMPLES if key not in ("bfi", "bfi-agreeableness")]
    sound = [*examples, *(simulate(50, 20, seed=seed) for seed in range(20))]
    noise = replace(simulate(200, 30), scores=np.random.default_rng(1).integers(0, 2, (200, 30)))
    assert not any(map(directions, [*sound, noise]))


def test_rated_items_give_the_textbook_statistics():
    responses = simulate(300, 6, response="gpcm")
    scores = responses.scores.copy()
    scores[:, 0] = scores[:, 0] > 1
    categories = (("0", "1"), *responses.categories[1:])
    responses = replace(responses, scores=scores, categories=categories)
    scores, tops = frame(responses), [1, 3, 3, 3, 3, 3]
    total = scores.sum(axis=1)
    statistics = item_statistics(responses)
    np.testing.assert_allclose(statistics["proportion_of_maximum"], scores.mean() / tops)
    np.testing.assert_allclose(
        statistics["item_rest_correlation"], [scores[k].corr(total - scores[k]) for k in scores]
    )
    assert alpha(responses).value == pytest.approx(6 / 5 * (1 - scores.var().sum() / total.var()))
    rows = by_total_score(responses).rows
    np.testing.assert_allclose(
        rows.pivot(index="score", columns="item", values="proportion_of_maximum"),
        scores.groupby(total).mean() / tops,
    )
    second = category_statistics(responses).query("item == 'item2'")
    rest = ((total - scores["item2"]) / 13).groupby(scores["item2"])
    np.testing.assert_allclose(second[["count", "rest_score"]], rest.agg(["size", "mean"]))


def test_the_reverse_keyed_item_of_a_real_scale_is_named():
    responses = load_example("bfi-agreeableness")
    assert directions(responses).opposed == ("A1",)
    assert directions(reverse_items(responses, ["A1"])) is None


def test_a_code_at_the_end_of_a_scale_is_pointed_out():
    responses = simulate(800, 10, response="graded")
    assert warnings(responses) == []
    scores = responses.scores.copy()
    scores[::10, 2] = 4
    categories = tuple(tuple("01234"[: 4 + (k == 2)]) for k in range(10))
    [warning] = warnings(replace(responses, scores=scores, categories=categories))
    assert warning.startswith("Out of order: '4' on 'item3'.")


def test_flat_items_do_not_make_two_reversed_ones_a_third():
    balanced = 0
    for seed in range(20):
        responses = reverse_items(simulate(400, 10, seed=seed), ["item1", "item2"])
        responses.scores[:, 8:] = np.random.default_rng(seed).integers(0, 2, (400, 2))
        balanced += directions(responses).balanced
    assert balanced <= 3


def test_the_command_line_is_told_how_to_pick_either_direction():
    responses = reverse_items(simulate(400, 4, tau_a=0.1), ["item1", "item2"])
    assert warnings(responses, flags=True)[0].endswith(
        "Give --reverse item3 --reverse item4; or --reverse item1 --reverse item2."
    )


def test_a_wrong_key_is_a_matter_of_the_key_and_never_of_reversing(shared_data):
    path = shared_data.parent / "cases" / "wrong_key.csv"
    assert directions(read_responses(path)) is None
    (warning,) = warnings(read_responses(path), flags=True)
    assert warning.endswith("Give --rekey Q2=C.")
    assert warnings(read_responses(path, rekey="Q2=C")) == []


def test_a_heap_of_rows_of_zeros_is_named():
    responses = simulate(150, 20)
    assert warnings(responses) == []
    responses.scores[:50] = 0
    assert "50 persons (33%) scored 0" in warnings(responses)[0]


@pytest.mark.parametrize(
    ("response", "compute", "parts"),
    [
        ("graded", lambda x: x.mean(axis=1).round(), 4),
        ("2pl", lambda x: x.sum(axis=1) >= 2, 3),
        ("2pl", lambda x: x[:, 0], 1),
    ],
)
def test_an_item_computed_from_others_is_named_with_them(response, compute, parts):
    responses = simulate(200, 10, response=response)
    assert computed_items(responses) == {}
    responses.scores[:, -1] = compute(responses.scores[:, :parts])
    assert computed_items(responses) == {"item10": responses.items[:parts]}
