import numpy as np
import pandas as pd
import pytest

import irt_core as irt
from irt_core.data.data_set import DataSet
from irt_core.data.questions import OpenQuestion

RNG = np.random.default_rng(1)
WEIGHTS = RNG.lognormal(3, 0.9, 60).round(2)
KILOS = RNG.normal(72, 12, 60).round(1)
SCORES = irt.simulate(60, 5).to_frame().reset_index(drop=True)


def table(**columns):
    return pd.concat([pd.DataFrame(columns), SCORES], axis=1)


def with_first(value):
    return table(wgt=[value, *map(str, WEIGHTS[1:])])


def question(frame, **options):
    with pytest.raises(OpenQuestion) as asked:
        irt.read_responses(frame, **options)
    return asked.value.questions[0]


@pytest.mark.parametrize(
    "name", ["W_FSTUWT", "TOTWGT", "pspwght", "Survey weight", "sampleWeight", "SPFWT0", "weight"]
)
def test_a_column_named_as_a_weight_is_applied_and_can_be_turned_off(name):
    responses = irt.read_responses(table(**{name: WEIGHTS}))
    np.testing.assert_allclose(responses.weights, WEIGHTS / WEIGHTS.mean(), rtol=1e-6)
    assert f"{name!r} are applied" in responses.notes[-1]
    for source in (table(**{name: WEIGHTS}), responses):
        plain = irt.read_responses(source, weights=False)
        assert plain.fingerprint == irt.read_responses(SCORES).fingerprint != responses.fingerprint
        assert "are applied" not in " ".join(plain.notes)


def test_the_unit_of_the_weights_changes_nothing_and_equal_weights_are_none():
    found = {irt.read_responses(table(wgt=WEIGHTS * k)).fingerprint for k in (1, 1e-6, 37, 1e9)}
    assert len(found) == 1
    assert irt.read_responses(table(wgt=[7.5] * 60), weights="wgt").weights is None


@pytest.mark.parametrize("name", ["weight", "Weight (kg)", "body_weight", "birthwt", "w1"])
def test_body_weight_stays_a_covariate(name):
    responses = irt.read_responses(table(**{name: KILOS}))
    assert not responses.weighted and name in responses.covariates
    assert irt.read_responses(table(**{name: KILOS}), weights=name).weighted


def test_inverse_probabilities_are_told_from_infants_weights():
    for values in ([1.25, 5.5] * 30, [*np.linspace(1.5, 5, 59), 12]):
        assert irt.read_responses(table(weight=values)).weighted
    assert "body weight" in question(table(weight=np.linspace(2.4, 4.6, 60))).text


def test_a_doubtful_column_or_several_get_a_question():
    two_strata = table(weight=[20, 60] * 30)
    choices = [choice.flags for choice in question(two_strata).choices]
    assert choices == ["--weights weight", "--no-weights"]
    assert not irt.read_responses(two_strata, covariate="weight").weighted
    assert "Which of" in question(table(TOTWGT=WEIGHTS, SCHWGT=WEIGHTS[::-1])).text
    in_proportion = table(TOTWGT=WEIGHTS, HOUWGT=(WEIGHTS / 31).round(5))
    assert irt.read_responses(in_proportion).weight_column == "TOTWGT"


def test_replicates_are_never_the_weight():
    replicates = {f"W_FSTURWT{k}": RNG.permutation(WEIGHTS) for k in range(1, 9)}
    assert irt.read_responses(table(**replicates, W_FSTUWT=WEIGHTS)).weight_column == "W_FSTUWT"
    assert not irt.read_responses(table(**replicates)).weighted


@pytest.mark.parametrize("value", ["", "NA", "-9", "-0.5", "heavy", "9999", "250000.5"])
def test_a_weight_that_cannot_be_right_is_asked_about_and_each_answer_settles_it(value):
    asked = question(with_first(value))
    assert "person '1' in 'wgt'" in asked.text
    left_out, *others = (irt.read_responses(with_first(value), **x.options) for x in asked.choices)
    np.testing.assert_allclose(left_out.weights, WEIGHTS[1:] / WEIGHTS[1:].mean(), rtol=1e-6)
    assert [x.n_persons for x in others] == [60] * len(others) and not others[-1].weighted


def test_a_zero_weight_keeps_its_person_and_all_zeros_are_refused():
    responses = irt.read_responses(with_first("0"))
    assert responses.weights[0] == 0 and "not counted: 1 person" in responses.notes[-1]
    assert "Every weight" in question(table(wgt=[0] * 60), weights="wgt").text


def test_a_named_column_is_no_item_or_id_and_an_unknown_one_is_refused():
    responses = irt.read_responses(table(k=[1, 2] * 30), weights="K")
    assert responses.n_items == 5 and responses.weight_column == "k"
    assert irt.read_responses(table(finalwt=np.arange(60) + 100)).weighted
    with pytest.raises(irt.InputError, match="one column"):
        irt.read_responses(table(wgt=WEIGHTS), weights="wtg")


def test_a_long_file_and_decimal_commas_give_the_same_weights(write):
    wide = table(id=range(1, 61), wgt=WEIGHTS)
    long = wide.melt(["id", "wgt"], var_name="item", value_name="response")
    commas = write(wide.to_csv(sep=";", decimal=",", index=False))
    assert len({irt.read_responses(x).fingerprint for x in (wide, long, commas)}) == 1


def test_stored_responses_stay_unweighted_until_they_are_told():
    stored = irt.read_responses(table(wgt=WEIGHTS), weights=False)
    data_set = DataSet.of_responses(stored, "stored")
    assert not data_set.responses.weighted and not irt.read_responses(stored).weighted
    assert data_set.with_options(weights="wgt").responses.weighted
