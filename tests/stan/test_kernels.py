"""The C++ kernels' values and hand-written gradients against plain Stan and its autodiff."""

from functools import cache
from pathlib import Path
from unittest.mock import patch

import cmdstanpy
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from irt_core.data.responses import MISSING
from irt_core.models.patterns import collapse, pack
from irt_core.models.response import RESPONSES, Dichotomous
from irt_core.toolchain.build import executable

SUFFICIENT, TABLE, PLACEMENT, LOADINGS, ITEMS, PRECONDITION = range(1, 7)
MODELS = {name: RESPONSES[name] for name in ("2pl", "3pl", "4pl", "gpcm", "graded", "rsm")} | {
    "fixed guessing": Dichotomous(guessing=0.2),
    "upper asymptote": type(RESPONSES["4pl"])(guessing=0.0),
}
MISSING_DESIGNS = ("none", "some", "most", "booklets")


@cache
def program():
    return cmdstanpy.CmdStanModel(
        exe_file=executable(Path(__file__).with_name("kernel_pairs.stan"))
    )


def responses(rng, n_persons, n_categories, missing):
    """With a zero and a perfect score, and repeated patterns."""
    shape = n_persons, len(n_categories)
    scores = rng.binomial(n_categories - 1, rng.random((n_persons, 1)), shape).astype(np.int8)
    scores[0], scores[1], scores[2] = 0, n_categories - 1, scores[3]
    if missing == "booklets":
        unseen = (rng.random((3, shape[1])) < 0.6)[rng.integers(3, size=n_persons)]
    else:
        unseen = rng.random(shape) < {"none": 0, "some": 0.1, "most": 0.8}[missing]
    unseen[:2] = False
    return np.where(unseen, MISSING, scores).astype(np.int8)


def evidence(rng, kernel, n_items):
    if kernel != LOADINGS:
        return rng.uniform([-1, 0, -3, 0.01, -3, 0], [1, 200, 3, 2, 3, 200], (n_items, 6))
    numbers = rng.uniform(
        [-1, 0, -3, 0, 0, -3, 0, 0.05], [1, 50, 3, 50, 0.2, 3, 1, 1], (n_items, 8)
    )
    is_new, side, scale = (rng.choice(x, n_items) for x in ([0, 1, 1], [-1, 0, 1, 1], [0, 1]))
    return np.column_stack([numbers, is_new, side, scale])


def value_and_gradient(kernel, model, seed, n_persons, n_items, missing, steepest, plain):
    rng, response = np.random.default_rng(seed), MODELS[model]
    n_categories = rng.integers(2, 7, n_items) if response.rated else np.full(n_items, 2)
    if response.shares_extras:
        n_categories[:] = 4
    groups = rng.integers(1 + seed % 2, size=n_persons)
    patterns = collapse(responses(rng, n_persons, n_categories, missing), groups)
    group, cells = groups[patterns.first], np.arange(n_items)[None]
    # Sparse data would otherwise never reach the forms' kernel.
    with patch("irt_core.models.patterns._ANSWER_COST", np.inf):
        packed, order = pack(
            patterns, group, group.max() + 1, 0 * group, cells, n_categories, kernel == SUFFICIENT
        )
    n_extras, index = response.n_extras(n_categories), response.extra_index(n_categories)
    grid = np.linspace(-6, 5.5, 4 * rng.integers(5, 14))
    n_tilts = len(order) * (seed % 3 == 0)
    data = packed | {
        "kernel": kernel,
        "plain": int(plain),
        "n_items": n_items,
        "n_categories": n_categories,
        "response": response.stan_code,
        "n_constants": len(response.stan_constants),
        "constants": list(response.stan_constants),
        "n_extras": n_extras,
        "first_extra": index[:, :1].clip(0).sum(axis=1) + 1,
        "n_chosen": [
            patterns.count[patterns.scores[:, k] == s].sum()
            for k in range(n_items)
            for s in range(n_categories[k])
        ],
        "n_free": n_items,
        "n_directions": 3,
        "centre": rng.normal(size=n_items),
        "scale": rng.random(n_items),
        "directions": rng.normal(size=(n_items, 3)),
        "stretch_by": rng.normal(size=3),
        "n_entries": 2 * n_items + 1,
        "coordinate": rng.integers(n_items + 1, size=2 * n_items + 1) + 1,
        "y": patterns.scores[order],
        "group": group[order] + 1,
        "n_points": len(grid),
        "grid": grid,
        "n_tilts": n_tilts,
        "n_offsets": 2 * n_items * (seed % 3 > 0),
        "own_slopes": int(seed % 4 > 0),
        "evidence": evidence(rng, kernel, n_items),
        "mixture": rng.normal(size=(4 if kernel == LOADINGS else 2) * n_items + 1),
    }
    a = rng.uniform(-steepest / 2, steepest, n_items)
    slopes = rng.normal(0, steepest, n_categories.sum() * (kernel == TABLE))
    extras = rng.uniform(*((0.05, 2.5) if response.rated else (0.02, 0.4)), n_extras.sum())
    if len(response.stan_constants) == 3:
        extras[n_extras.cumsum() - 1] += 0.58
    values = {
        "extras": extras,
        "a": a,
        "d": a * rng.normal(0, 2, n_items),
        "table": np.outer(grid, slopes) + rng.normal(size=len(slopes)),
        "log_weight": -np.square(grid[:, None] - rng.normal(size=group.max() + 1)) / 2,
        "tilt": rng.normal(0, 3, n_tilts),
        "population": rng.uniform(
            [-1, -1, 0, 0.01, -0.9, 0.1, 0, 0], [1, 1, 1, 2, 0.9, 1, 0.5, 0.5]
        ),
        "offsets": rng.normal(0, 0.3, data["n_offsets"]),
    }
    if seed % 5 == 0:  # two humps, with a trough at which a walk from one peak would stop
        values["log_weight"][abs(grid) < 1.5] -= 60
    return program().log_prob(values, data, sig_figs=18).to_numpy()[0]


def assert_agreement(*case):
    ours, plain = (value_and_gradient(*case, plain) for plain in (False, True))
    assert np.isfinite(ours).all()
    assert np.count_nonzero(ours) > 2
    np.testing.assert_allclose(ours, plain, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize(
    ("kernel", "model"), [(SUFFICIENT, "2pl"), (SUFFICIENT, "gpcm"), (TABLE, "gpcm")]
)
@given(
    seed=st.integers(0, 10**6),
    n_persons=st.integers(4, 150),
    n_items=st.integers(2, 24),
    missing=st.sampled_from(MISSING_DESIGNS),
    steepest=st.sampled_from([1.0, 4.0, 20.0, 200.0]),
)
@example(seed=1, n_persons=8, n_items=1000, missing="none", steepest=4.0)
@example(seed=3, n_persons=8, n_items=1000, missing="some", steepest=4.0)
@example(seed=2, n_persons=1100, n_items=13, missing="none", steepest=2.0)
@settings(max_examples=20)
def test_likelihood(kernel, model, seed, n_persons, n_items, missing, steepest):
    assert_agreement(kernel, model, seed, n_persons, n_items, missing, steepest)


@pytest.mark.parametrize("model", MODELS)
@given(
    seed=st.integers(0, 10**6),
    n_persons=st.integers(4, 150),
    n_items=st.integers(2, 24),
    missing=st.sampled_from(MISSING_DESIGNS),
    steepest=st.sampled_from([1.0, 4.0, 20.0]),
)
@example(seed=3, n_persons=6, n_items=600, missing="some", steepest=4.0)  # products underflow
@example(seed=2, n_persons=400, n_items=13, missing="none", steepest=2.0)
@settings(max_examples=6)
def test_curves_filled_by_hand(model, seed, n_persons, n_items, missing, steepest):
    assert_agreement(ITEMS, model, seed, n_persons, n_items, missing, steepest)


@pytest.mark.parametrize("kernel", [PLACEMENT, LOADINGS, PRECONDITION])
@given(seed=st.integers(0, 10**6), n_items=st.integers(2, 30))
@example(seed=4, n_items=5)
@settings(max_examples=15)
def test_item_placement(kernel, seed, n_items):
    assert_agreement(kernel, "2pl", seed, 4, n_items, "none", 2.0)


@pytest.mark.parametrize("kernel", range(1, 7))
def test_without_vector_instructions(kernel, monkeypatch):
    monkeypatch.setenv("IRT_WORKBENCH_NO_AVX", "1")
    assert_agreement(kernel, "gpcm", 3, 60, 11, "some", 3.0)
