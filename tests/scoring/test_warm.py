from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit

import irt_core as irt
from irt_core.errors import InputError
from irt_core.models.response import RESPONSES
from irt_core.scoring.warm import Warm, estimated_items
from tests.known_fits import awkward_responses, known_fit

TESTS = Path(__file__).parents[1]
STORED = TESTS / "store" / "format_1" / "fits"
A, B = np.array([0.6, 1.0, 1.4, 2.1]), np.array([-1.0, 0.8, -0.2, 0.4])


def warm(model, scores, **items):
    return Warm.of(RESPONSES[model], items, 0, 1).scores(np.array(scores, np.int8))


@pytest.mark.parametrize("model", ["2pl", "gpcm"])
def test_every_pattern_scores_as_in_mirt(model):
    rows = pd.read_csv(TESTS / "references" / "warm.csv").query("model == @model")
    steps = {"b1": B - 0.5, "b2": B + 0.5} if model == "gpcm" else {}
    found = warm(model, rows.filter(like="item").fillna(-1), a=A, b=B, **steps)
    np.testing.assert_allclose(found, rows[["wle", "wle_se"]], atol=0.003)


def test_equal_items_give_the_closed_form_also_for_zero_and_perfect_scores():
    totals = np.arange(21)
    found = warm("2pl", np.arange(20) < totals[:, None], a=np.full(20, 1.5), b=np.full(20, 0.3))
    np.testing.assert_allclose(
        found[:, 0], 0.3 + np.log((totals + 0.5) / (20.5 - totals)) / 1.5, atol=0.001
    )


def test_with_guessing_it_solves_warms_own_equation():
    def equation(ability, x, c=0.2):
        star = expit(A * (ability - B))
        p, rise = c + (1 - c) * star, (1 - c) * A * star * (1 - star)
        weight = rise / (p * (1 - p))
        return (x - p) @ weight + (weight @ (rise * A * (1 - 2 * star))) / (2 * weight @ rise)

    patterns = np.array([*product((0, 1), repeat=4)])
    found = warm("3pl", patterns, a=A, b=B, c=np.full(4, 0.2))[:, 0]
    roots = [brentq(equation, x - 0.1, x + 0.1, (y,)) for x, y in zip(found, patterns, strict=True)]
    np.testing.assert_allclose(found, roots, atol=0.002)


@pytest.mark.parametrize("response", ["2pl", "graded"])
def test_it_is_not_shrunk_where_the_posterior_mean_is(response):
    responses = irt.simulate(3000, 20, response=response, seed=4)
    fit = known_fit(responses, response, sd=0.01)
    scores = irt.score(fit, responses, wle=True)
    slopes = {x: np.polyfit(responses.truth.abilities, scores[x], 1)[0] for x in ("mean", "wle")}
    assert slopes["wle"] == pytest.approx(1, abs=0.035) and slopes["mean"] < 0.94


def test_a_persons_score_is_their_own_and_on_the_reporting_scale():
    fit = known_fit(awkward_responses())
    scores = irt.score(fit, fit.responses, irt.Scale(500, 100), wle=True)
    assert scores["wle"].isna().tolist() == [True] + [False] * 59
    np.testing.assert_allclose(scores["scaled_wle"], 500 + 100 * scores["wle"])
    alone = replace(fit.responses, scores=fit.responses.scores[7:8], persons=("x",))
    assert irt.score(fit, alone, wle=True)["wle"][0] == pytest.approx(scores["wle"][7])
    assert "wle" not in irt.score(fit, alone)


def test_a_flat_item_alone_gives_a_score_at_the_end_with_a_huge_error():
    (low, high), errors = warm("2pl", [[0], [1]], a=np.array([0.01]), b=np.zeros(1)).T
    assert (low, high) == pytest.approx((-12, 12)) and errors.min() > 100


def test_with_dif_a_person_meets_their_groups_items():
    fit = irt.load_fit(STORED / "dif")
    scores = irt.score(fit, fit.responses, wle=True)
    for version in (0, 1):
        rows = fit.layout.versions == version
        expected = warm("2pl", fit.responses.scores[rows], **estimated_items(fit, version))
        np.testing.assert_allclose(scores["wle"][rows], expected[:, 0], atol=0.003)
    assert abs(estimated_items(fit, 0)["b"] - estimated_items(fit, 1)["b"]).max() > 0.05


def test_several_dimensions_are_refused():
    fit = irt.load_fit(STORED / "m2pl")
    with pytest.raises(InputError, match="several dimensions"):
        irt.score(fit, fit.responses, wle=True)
