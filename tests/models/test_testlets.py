"""Passages as a part of a model: how they are given, kept and refused."""

from dataclasses import replace

import numpy as np
import pytest

import irt_core as irt
from irt_core.engines.engine import check_engine
from irt_core.models import editing
from irt_core.models.description import model_text
from irt_core.models.formulas import latex
from irt_core.models.latent import testlets as module
from irt_core.models.layout import Layout
from irt_core.models.model_file import model_from_json, model_to_json
from irt_core.models.priors import HalfNormal

DATA = irt.simulate(
    30, 8, n_testlets=3, lone_items=1
)  # P1_1 to P1_3, P2_4, P2_5, P3_6, P3_7, item8


def model_of(*texts, start="pooled", **options):
    return irt.Model(start, testlets=irt.Testlets(map(module.parse_testlet, texts), **options))


def test_passages_come_from_patterns_lists_or_the_items_names():
    given = Layout.of(DATA, model_of("P1= p1_*", "P2=P2_5, P2_4,", "P3=P3_*,P3_6")).passages
    ranges = Layout.of(DATA, model_of("P1=P1_1..p1_3", "P2=P2_4 .. P2_5", "P3=P3_*")).passages
    for found in (given, ranges, Layout.of(DATA, model_of()).passages):
        assert found.names == ("P1", "P2", "P3") and list(found.lone) == [7]
        assert list(map(list, found.members)) == [[0, 1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["P1"], "Write a testlet as NAME=ITEM"),
        (["a/b=P1*"], "'a/b' cannot name a passage"),
        (["x=P1*", "x=P2*"], "Two passages are named 'x'"),
        (["x=P1*,P9_9"], "'x' lists 'P9_9', and no item has that name"),
        (["x=item8"], "2 to 100 items, and 'x' has 1"),
        (["x=P1*", "y=P1_3,P2*"], "'P1_3' is in two passages, 'x' and 'y'"),
        (["x=*"], "there must be three"),
        (["x=P1*,P2*", "y=P3*,item8"], "there must be three"),
    ],
)
def test_wrong_passages_are_refused(texts, message):
    with pytest.raises(irt.InputError, match=message):
        Layout.of(DATA, model_of(*texts))


def test_a_mapping_names_passages():
    assert irt.Testlets({"x": "P1*", "y": ["a", "b"]}) == model_of("x=P1*", "y=a,b").testlets


def test_two_passages_will_do_with_a_common_slope():
    assert Layout.of(DATA, model_of("x=P1*,P2*", "y=P3*,item8", start="1pl")).n_free == 8 + 1 + 2


def test_answers_that_cannot_show_a_passage_are_refused(monkeypatch):
    apart, alone = DATA.scores.copy(), DATA.scores.copy()
    apart[:15, 3] = apart[15:, 4] = alone[:15, :3] = alone[15:, 3:] = -1
    for scores, message in ((apart, "two items of the passage 'P2'"), (alone, "anything else")):
        with pytest.raises(irt.InputError, match=message):
            Layout.of(replace(DATA, scores=scores), model_of())
    with pytest.raises(irt.InputError, match="Assign items to passages"):
        Layout.of(irt.simulate(30, 8), model_of())
    monkeypatch.setattr(module, "MAX_SUBPATTERNS", 10)
    with pytest.raises(irt.InputError, match="different ways"):
        Layout.of(DATA, model_of())


def test_what_takes_items_for_independent_is_refused():
    model = model_of()
    for engine in ("mml", "gibbs"):
        with pytest.raises(irt.InputError, match=r"passages \(testlets\)"):
            check_engine(engine, model, DATA)
    for part in (
        {"population": irt.Waves("id", "wave")},
        {"dimensions": irt.Model("m2pl").dimensions},
    ):
        with pytest.raises(irt.InputError, match="do not combine"):
            replace(model, **part)


def test_free_parameters():
    counts = [Layout.of(DATA, model_of(bifactor=x)).n_free for x in (False, True)]
    assert counts == [16 + 3, 16 + 3 + 1 + 1]


def test_a_model_keeps_its_passages_in_its_file_name_and_text():
    model = model_of("x=P1*", "y=P2*", bifactor=True, sd=HalfNormal(2))
    assert model_from_json(model_to_json(model)) == model
    assert "testlets" not in model_to_json(irt.Model())
    assert model.name == "pooled + bifactor (2) [sd ~ half-normal(2)]"
    assert "x ('P1*')" in model_text(model) and "half-normal(2) for each passage" in model_text(
        model
    )
    assert r"\sigma_t &\sim \text{half-normal(2)}" in latex(model)
    edited = editing.with_number(model, "testlets.departure", "scale", 0.2)
    assert editing.with_preset(edited, irt.PRESETS["3pl"]).testlets.departure == HalfNormal(0.2)


def test_passages_follow_dropped_items_and_end_with_other_data():
    model = model_of("x=P1_1,P1_2,P1_3", "y=P2*", "z=P3_6,P3_7")
    kept = [1, 2, 3, 4, 5, 7]
    fewer = irt.Responses(DATA.scores[:, kept], tuple(np.take(DATA.items, kept)), DATA.persons)
    assert editing.adapted(model, DATA) == model
    assert editing.adapted(model, fewer).testlets == model_of("x=P1_2,P1_3", "y=P2*").testlets
    assert editing.adapted(model, irt.simulate(30, 8)) == irt.Model()


@pytest.mark.parametrize(
    "settings", [{"n_testlets": 5}, {"n_testlets": 2, "lone_items": -1}, {"testlet_sd": -1}]
)
def test_a_wrong_simulation_is_refused(settings):
    with pytest.raises(irt.InputError, match=r"two items for each|between 0 and 3"):
        irt.simulate(30, 8, **settings)
