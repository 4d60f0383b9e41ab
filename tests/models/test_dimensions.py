"""Models of several dimensions: how they are written, stored and refused."""

import json
from dataclasses import replace

import pytest

import irt_core as irt
from irt_core.models.description import model_text
from irt_core.models.editing import adapted, with_preset
from irt_core.models.layout import Layout
from irt_core.models.model_file import model_from_json, model_to_json
from irt_core.models.presets import NAMED

BOTH = {"A": ["A_*"], "B": "B_*"}


def test_dimensions_can_be_names_with_their_items():
    listed = [irt.Dimension("A", "A_*"), irt.Dimension("B", "B_*")]
    model = irt.Model("graded", dimensions=BOTH)
    assert model == irt.Model("graded", dimensions=listed)
    assert model == irt.Model("mgraded", dimensions=irt.Dimensions(listed))
    assert model_from_json(model_to_json(model)) == model
    assert with_preset(model, NAMED["mgpcm"]).dimensions == model.dimensions
    rated = irt.simulate(20, 6, response="mgraded")
    assert adapted(irt.Model(dimensions=BOTH), rated) == model


def test_a_stored_model_still_pools_all_items_together():
    written = json.loads(model_to_json(NAMED["m2pl"]))
    del written["model"]["response"]["within_scales"]
    stored = model_from_json(json.dumps(written))
    assert json.loads(model_to_json(stored)) == written
    data = irt.simulate(20, 6, response="m2pl")
    for model, within in ((stored, False), (NAMED["m2pl"], True)):
        assert ("item_sd[scale]" in Layout.of(data, model).parameters) == within
        assert ("its own mean loading" in model_text(model)) == within
    assert "within_scales" not in model_to_json(NAMED["m2pl-lkj"])


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"response": "pcm"}, "slope per item"),
        ({"population": irt.Multilevel("~ (1 | school)")}, "need one dimension"),
        ({"population": irt.Waves("pupil", "wave")}, "need one dimension"),
    ],
)
def test_what_needs_one_dimension_is_refused(parts, message):
    with pytest.raises(irt.InputError, match=message):
        irt.Model(dimensions=BOTH, **parts)


def test_every_dimension_must_link_the_groups():
    made = irt.GroupSimulation(sizes=(20, 20), n_items=8, response="mgraded")
    data, model = made.run(), made.model()
    with pytest.raises(irt.InputError, match="no anchors on 'B'"):
        Layout.of(data, replace(model, dif=irt.DIF("group", ["A_1", "A_2"])))
    scores = data.scores.copy()
    scores[20:, 4:] = -1
    with pytest.raises(irt.InputError, match="no common items on 'B'"):
        Layout.of(replace(data, scores=scores), model)


def test_each_dimension_counts_its_own_means_and_sds():
    made = irt.GroupSimulation(sizes=(20, 20), n_items=9, response="mgraded", n_dimensions=3)
    assert Layout.of(made.run(), made.model()).n_free == 9 * 4 + 3 + 2 * 3
