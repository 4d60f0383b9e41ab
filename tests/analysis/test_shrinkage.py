from dataclasses import replace

import numpy as np
import pytest

from irt_core.analysis.shrinkage import headlines, shrinkage, shrinkage_summary
from irt_core.errors import InputError
from irt_core.simulation import simulate
from tests.known_fits import known_fit

RESPONSES = simulate(30, 10)
UNPOOLED = known_fit(RESPONSES, "nh2pl1", sd=0.4, bias=0.5)


def words(pooled):
    return " ".join(headlines(shrinkage_summary(shrinkage(UNPOOLED, pooled)))["b"])


def test_shift_narrowing_and_error_of_known_posteriors():
    pooled = known_fit(RESPONSES, sd=0.3, bias=0.1)
    rows = shrinkage(UNPOOLED, pooled).query("parameter == 'b'")
    np.testing.assert_allclose(
        rows[["shift", "narrowing", "pooled_error"]], [[-0.4, 0.25, 0.1]] * 10
    )
    assert rows["closer"].all()
    assert "25% narrower" in words(pooled)
    assert "10 of 10 ended closer to the truth, and the overall error is 80% smaller" in words(
        pooled
    )


def test_headlines_say_so_when_pooling_hurt_or_did_nothing():
    worse = words(known_fit(RESPONSES, sd=0.6, bias=-1.0))
    assert "50% wider" in worse
    assert "0 of 10 ended closer to the truth, and the overall error is 100% larger" in worse
    same = words(known_fit(RESPONSES, sd=0.4, bias=0.5))
    assert "about as wide" in same
    assert "much the same" in same


def test_real_data_make_no_claim_about_truth():
    pooled = replace(known_fit(RESPONSES), responses=replace(RESPONSES, truth=None))
    assert "truth" not in words(pooled)


def test_fits_of_different_data_or_in_the_wrong_order_are_refused():
    with pytest.raises(InputError, match="different data"):
        shrinkage(UNPOOLED, known_fit(simulate(30, 10, seed=2)))
    with pytest.raises(InputError, match="in that order"):
        shrinkage(known_fit(RESPONSES), UNPOOLED)


def test_pooling_similar_discriminations_narrows_them_and_lowers_their_error(fitted):
    summary = shrinkage_summary(shrinkage(fitted("nh2pl1"), fitted("oh2pl")))
    a = summary.set_index("parameter").loc["a"]
    assert a["narrowing"] > 0.1
    assert a["pooled_spread"] < a["unpooled_spread"]
    assert a["pooled_rmse"] < a["unpooled_rmse"]
