from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

import irt_core as irt
from irt_core.decisions.assembly import dependable_information
from irt_core.decisions.blueprint import areas_by_name, parse_areas, parse_minimums
from irt_core.errors import InputError
from irt_core.models.response import RESPONSES
from tests.decisions.sittings import brute_force, stored
from tests.known_fits import known_fit
from tests.long_fits import written_fit

AREAS = {"A": "item1..item4", "B": ["item4", "item5", "item6"], "C": "item1?"}
MEMBERS = {"A": {0, 1, 2, 3}, "B": {3, 4, 5}, "C": {9, 10, 11}}


@pytest.fixture(scope="module")
def exact():
    fit = known_fit(irt.simulate(600, 12, tau_a=0.4, seed=6), sd=0)
    return replace(fit, draws={name: x[:, :5] for name, x in fit.draws.items()})


@pytest.mark.parametrize(
    ("aim", "points"),
    [
        ({"ability": 0.8}, [0.8]),
        ({"ability": [-1.5, 1.5]}, [-1.5, 1.5]),
        ({"between": (-2, 2)}, np.linspace(-2, 2, 9)),
    ],
)
@pytest.mark.parametrize("constrained", [False, True])
def test_the_form_is_the_best_of_an_exhaustive_search(exact, aim, points, constrained):
    a, b = (exact.responses.truth.items[x][:, None] for x in "ab")
    chance = expit(a * (np.array(points) - b))
    information, least = a**2 * chance * (1 - chance), {"A": 2, "B": 2, "C": 1}
    forms = [
        list(form)
        for form in combinations(range(12), 5)
        if not constrained
        or (
            6 in form
            and 0 not in form
            and all(len(MEMBERS[x] & {*form}) >= least[x] for x in least)
        )
    ]
    best = max(forms, key=lambda form: information[form].sum(axis=0).min())
    rules = {"include": "item7", "exclude": ["ITEM1"], "areas": AREAS, "minimum": {"a": 2, "B": 2}}
    found = irt.short_form(exact, 5, **aim, **(rules if constrained else {}))
    assert list(found.items["item"]) == [f"item{k + 1}" for k in best]
    promised = found.figures.set_index("figure")["estimate"]["information"]
    assert promised == pytest.approx(information[best].sum(axis=0).min())
    assert found.lengths["information"].is_monotonic_increasing
    assert found.lengths["length"].iloc[[0, -1]].tolist() == ([5, 11] if constrained else [2, 12])


@pytest.mark.parametrize("kind", ["graded", "3pl", "dif"])
def test_a_forms_promise_is_that_of_brute_force(kind):
    found = irt.short_form(stored(kind), 3, 0.2)
    standard = replace(found.blueprint.standard, items=tuple(found.items["item"]))
    counted = brute_force(stored(kind), standard, 40_000)[1]
    promised = found.figures.set_index("figure")["estimate"][list(counted)].to_dict()
    assert promised == pytest.approx(counted, abs=0.012)


def test_an_uncertain_slope_earns_nothing():
    items = {"a": np.array([[1.0, -1.0], [1.0, 3.0]]), "b": np.zeros((2, 2))}
    found = dependable_information(RESPONSES["2pl"], items, np.zeros(1))
    np.testing.assert_allclose(found[:, 0], 0.25, rtol=1e-4)


def test_a_reversed_item_is_left_out_unless_it_is_forced_in():
    responses = irt.simulate(500, 8, tau_a=0.4, tau_b=0.3)
    steepest, scores = responses.truth.items["a"].argmax(), responses.scores.copy()
    scores[:, steepest] = 1 - scores[:, steepest]
    fit, name = irt.fit(replace(responses, scores=scores), engine="mml"), responses.items[steepest]
    found = irt.short_form(fit, 4, 0)
    assert name not in set(found.items["item"]) and f"“reversed”: '{name}'" in found.findings[-1]
    assert name in irt.short_form(fit, 4, 0, include=name).cautions[0]
    with pytest.raises(InputError, match=f"7 items to choose from. Unless forced in, '{name}'"):
        irt.short_form(fit, 8, 0)


def test_a_form_of_one_scale():
    found = irt.short_form(stored("m2pl"), 2, 0, dimension="B")
    assert found.items["item"].str.startswith("B").all()


@pytest.mark.parametrize(
    ("length", "settings", "message"),
    [
        (0, {}, "whole number from 1"),
        (2.5, {}, "whole number from 1"),
        (13, {}, "there are 12 items to choose from"),
        (2, {"include": "item1..item3"}, "3 items are forced in"),
        (4, {"include": "item2", "exclude": "item?"}, "'item2' cannot be both"),
        (4, {"include": "q1"}, "No item is named 'q1'"),
        (9, {"areas": AREAS, "minimum": 4}, "The area 'B' needs 4 items, and has 3"),
        (4, {"areas": AREAS, "minimum": 2}, "take 5 items, and the form has only 4"),
        (5, {"areas": AREAS, "minimum": 2, "include": "item8"}, "forced in take 6 items"),
        (4, {"areas": AREAS, "minimum": {"D": 1}}, "There is no content area 'D'"),
        (4, {"areas": AREAS, "minimum": -1}, "whole number from 0"),
        (4, {"minimum": 1}, "needs the areas"),
        (4, {"areas": "topic"}, "no item features"),
        (4, {"between": (1, -1)}, "the lower first"),
        (4, {"between": (400, 600)}, "Nobody is near"),
    ],
)
def test_what_cannot_be_met_is_named(exact, length, settings, message):
    with pytest.raises(InputError, match=message):
        irt.short_form(exact, length, 0, **settings)


def test_areas_come_from_features_a_file_names_or_patterns(tmp_path):
    fit = irt.fit(irt.load_example("verbal-aggression"), engine="mml")
    found = irt.short_form(fit, 6, 0.5, areas="Behaviour", minimum=2)
    assert found.items["area"].value_counts().to_dict() == {"curse": 2, "scold": 2, "shout": 2}
    rows = [
        f"{x.upper()};{['Do', 'do ', ''][n % 3] if 'Do' in x else 'want'}"
        for n, x in enumerate(fit.responses.items)
    ]
    (path := tmp_path / "areas.csv").write_text(
        "\n".join(["Our items", "", "Item;Area", *rows, "new;do"])
    )
    areas = irt.content_areas(fit, file=path)
    assert {name: len(items) for name, items in areas.items()} == {"want": 12, "Do": 8}
    with pytest.raises(InputError, match="Name the column"):
        irt.content_areas(fit)
    assert list(areas_by_name(irt.load_example("icar").items)) == [
        "reason",
        "letter",
        "matrix",
        "rotate",
    ]
    assert not areas_by_name(("q1", "q2", "q3", "q4"))
    typed = parse_areas(["a = q1, q2", "", "b=r*"])
    assert parse_minimums(["2", "B=0"], typed) == {"a": 2, "b": 0}


def test_what_pooling_buys_is_worked_out_from_both_fits():
    responses = irt.simulate(150, 10, tau_a=0.5)
    pooled = written_fit(responses, shape=(2, 30))
    # The rival is sure of slopes that belong to other items.
    rival = written_fit(responses, "unpooled", shape=(2, 30))
    rival = replace(rival, draws=rival.draws | {"a": rival.draws["a"][..., ::-1]})
    form = irt.short_form(pooled, 3, 0.0)
    gain = irt.pooling_gain(pooled, rival, form)
    table = gain.table.set_index("method")
    assert table["accuracy"]["Pooling"] == pytest.approx(
        form.lengths.set_index("length")["accuracy"][3]
    )
    ahead = table["accuracy"]["Pooling"] - table["by_other"]["Fixed prior"]
    assert (
        ahead > 0.01
        and f"a fixed prior, pooling decides rightly {100 * ahead:.1f} points more"
        in gain.findings[0]
    )
    assert "less often as the other does" in gain.findings[0]
    with pytest.raises(InputError, match="one pooled, and one not"):
        irt.pooling_gain(pooled, pooled, form)
