import pytest

from irt_core.errors import InputError
from irt_core.models.bank_file import bank_from_bytes, read_bank
from irt_core.models.response import RESPONSES
from irt_core.store.fit_folder import save_fit


def values(text, response=None, **options):
    bank = bank_from_bytes(text.encode(), "bank.csv", RESPONSES.get(response), **options)
    return {
        (k.item, k.parameter): k.estimate for k in bank.known if k.estimate or k.parameter != "c"
    }


@pytest.mark.parametrize(
    "text",
    [
        "item,a,b\nq1,2,0.5\nq2,1,-1\nMean,1.5,-0.25",
        "Our bank\n\nB;Item;A\n0,5;Q1;2\n\n-1;q2;1,0",
        '"","a1","d","g","u"\n"q1",2,-1,0,1\n"q2",1,1,0,1',
        '"a" "b" "g" "u"\n"q1" 2 0.5 0 1\n"q2" 1 -1 0 1',
        "item,parameter,estimate,se\nq1,a,2,.1\nq1,b,.5,.1\nq2,a,1,NA\nq2,b,-1,.2",
    ],
)
def test_every_layout_gives_the_same_bank(text):
    expected = {("q1", "a"): 2, ("q1", "b"): 0.5, ("q2", "a"): 1, ("q2", "b"): -1}
    assert values(text, items=("q1", "q2")) == expected


@pytest.mark.parametrize(
    ("text", "response"),
    [
        ("item,a,b1,b2\nq1,2,-1,0.5\nq2,1,1,", None),
        (",a1,d1,d2,d\nq1,2,2,-1,NA\nq2,1,NA,NA,-1", "graded"),
        (",a1,ak0,ak1,ak2,d0,d1,d2\nq1,2,0,1,2,0,2,1\nq2,1,0,1,NA,0,-1,NA", None),
        (",a1,d1,d2\nq1,2,2,1\nq2,1,-1,NA", "gpcm"),
    ],
)
def test_intercepts_become_thresholds_as_each_model_defines_them(text, response):
    first = {("q1", "a"): 2, ("q1", "b1"): -1, ("q1", "b2"): 0.5}
    assert values(text, response) == first | {("q2", "a"): 1, ("q2", "b1"): 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,x\nq1,1", "needs a header"),
        ("a,b\n1,0\n2,1", "no column of item names"),
        ("item,a,b\nq1,1,hard", "b of 'q1' is 'hard'"),
        ("item,a,b\nq1,1,0\nq1,1,1", "a of 'q1' twice"),
        ("item,a,b\nq1,-1,0", "must be positive"),
        ("item,a,b\nq1,1,\nq2,1,1", "lacks a difficulty or a threshold of 'q1'"),
        ("item,a,b\nq1,NA,0\nq2,2,1", "lacks the slope .a. of 'q1'"),
        ("item,a1,a2,d\nq1,1,1,0", "second slope"),
        ("item,a,b,g,u\nq1,1,0,0,0.9", "upper asymptote"),
    ],
)
def test_a_bad_bank_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        values(text)


def test_a_saved_fit_is_a_bank_for_its_own_response_model(structured, tmp_path):
    fit = structured("waves")
    path = save_fit(fit, tmp_path / "fit") / "items.csv"
    bank = read_bank(path, fit.model.response)
    bank.check(fit.responses, fit.model.response)
    own = fit.items.set_index(["item", "parameter"]).loc[bank.known[1].item, "b1"]
    assert (bank.known[1].estimate, bank.known[1].se) == pytest.approx((own["median"], own["sd"]))
    with pytest.raises(InputError, match="another model"):
        read_bank(path, RESPONSES["gpcm"])
