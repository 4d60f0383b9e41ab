"""One data set of each kind from benchmarks/check_rates.py, with real fits."""

import pytest

from benchmarks.check_rates import trial


@pytest.mark.parametrize(
    ("fault", "catchers"),
    [
        ("guessing on a hard test", {"Score distribution", "LOO clearly prefers the 3PL"}),
        ("dependent pair", {"Odds ratios", "Q3"}),
        ("reversed item", {"Items by score", "Odds ratios", "Latent residuals"}),
        ("second dimension", {"Q3"}),
        ("reversed item under the 1PL", {"Item infit and outfit", "Standardised residuals"}),
        ("careless persons", {"Person infit and outfit"}),
    ],
)
def test_a_planted_fault_is_caught(fault, catchers):
    assert catchers <= {name for name, spoke in trial(fault, 0).items() if spoke}


def test_clean_data_raise_nothing():
    assert {name for name, spoke in trial("clean", 25).items() if spoke} == {"Fit converged"}
