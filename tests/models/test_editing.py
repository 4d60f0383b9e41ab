from dataclasses import replace

import pytest

from irt_core.errors import InputError
from irt_core.models.description import model_text
from irt_core.models.editing import (
    NoSuchPartError,
    adapted,
    editable_numbers,
    editable_priors,
    prior_families,
    with_dif,
    with_kind,
    with_name,
    with_number,
    with_other_pooling,
    with_part,
    with_population,
)
from irt_core.models.formulas import latex
from irt_core.models.item_prior.kinds import NoItemPrior
from irt_core.models.latent import Groups, Multilevel
from irt_core.models.model import Model
from irt_core.models.model_file import find_model, model_from_json, model_to_json
from irt_core.models.naming import standard_name
from irt_core.models.presets import NAMED, PRESETS
from irt_core.models.priors import InverseGamma
from irt_core.models.response import RESPONSES
from irt_core.simulation import simulate

EDITED = with_number(PRESETS["oh2pl"], "rho", "shape", 4)


def test_an_edited_preset_loses_its_name_until_the_edit_is_undone():
    assert EDITED.name == "oh2pl [rho ~ LKJ(4)]"
    assert with_number(EDITED, "rho", "shape", 2).name == "oh2pl"


@pytest.mark.parametrize("name", ["sh2pl", " SH2PL ", "sh2pl (edited)"])
def test_a_presets_name_cannot_be_given_to_another_model(name):
    assert with_name(EDITED, name).name == EDITED.name


def test_a_name_of_ones_own_survives_edits():
    assert with_number(with_name(EDITED, "Mine"), "mu_a", "sd", 3).name == "Mine"


@pytest.mark.parametrize("name", ["oh2pl (my version)", "oh2pl [old]", "oh2pl + more"])
def test_a_name_that_only_starts_like_a_presets_is_the_users_own(name):
    assert with_number(with_name(EDITED, name), "mu_a", "sd", 3).name == name


def test_models_that_differ_have_names_that_differ_and_stay():
    base, long = PRESETS["oh2pl"], " + ".join(f"column{n}" for n in range(20))
    formulas = ["~ age", "~ age + (1 | school)", f"~ {long} + x", f"~ {long} + y"]
    models = [with_population(base, Multilevel(formula)) for formula in formulas]
    models += [with_population(base, x) for x in (Groups("a"), Groups("b"), Groups("b", "girl"))]
    models += [with_number(models[1], "population.tau", "scale", 2), EDITED]
    models += [with_number(base, "rho", "shape", 5), with_number(EDITED, "mu_a", "sd", 3)]
    assert len({model.name for model in models}) == len(models)
    assert models[7].name == "oh2pl + multilevel ~ age + (1 | school) [tau ~ half-normal(2)]"
    for model in models:
        assert find_model(model).name == standard_name(with_name(model, "Mine")) == model.name
        assert "multilevel" not in with_population(model, Groups("a")).name


@pytest.mark.parametrize("part", ["population.tau", "dif.spread_b", "df", "rho"])
def test_an_edit_of_what_the_model_lacks_is_refused(part):
    with pytest.raises(NoSuchPartError):
        with_number(PRESETS["nh2pl1"], part, "scale", 2)
    with pytest.raises(NoSuchPartError):
        with_part(PRESETS["nh2pl1"], part, 2)


def test_a_number_out_of_range_is_refused():
    with pytest.raises(InputError, match="df must be between 2"):
        with_part(PRESETS["sh2pl"], "df", 1)


def test_formulas_follow_the_priors():
    text = latex(with_part(EDITED, "tau_b", InverseGamma(2, 3)))
    assert r"\tau_b^2 &\sim \text{inverse-gamma(2, 3)}" in text
    assert r"\rho &\sim \text{LKJ(4)}" in text
    assert r"a_k &\sim \text{lognormal(0.5, 1)}" in latex(PRESETS["nh2pl2"])
    assert r"\text{inverse-Wishart}\big(3, " in latex(PRESETS["sh2pl"])


def test_no_file_or_object_passes_under_a_presets_name(tmp_path):
    forged = replace(EDITED, name="oh2pl")
    (tmp_path / "m.json").write_text(model_to_json(forged))
    assert find_model(tmp_path / "m.json").name == find_model(forged).name == EDITED.name


def test_a_ready_made_name_follows_the_kind_of_model():
    assert with_part(PRESETS["oh2pl"], "link", "probit").name == "2pl-probit-lkj"
    assert with_part(PRESETS["oh2pl"], "guessing", 0.2).name == "oh2pl [guessing = 0.2]"
    assert (
        with_number(PRESETS["3pl"], "guessing", "alpha", 2).name == "3pl [guessing ~ Beta(2, 17)]"
    )
    assert with_kind(EDITED, PRESETS["gpcm"]).name == "gpcm-lkj [rho ~ LKJ(4)]"
    assert with_kind(with_name(EDITED, "Mine"), PRESETS["gpcm"]).name == "Mine"


def test_a_twin_differs_in_pooling_alone():
    for model in NAMED.values():
        assert (with_other_pooling(model).response, with_other_pooling(model).pooled) == (
            model.response,
            not model.pooled,
        )
        assert find_model(with_other_pooling(model).name) == with_other_pooling(model)
    assert [with_other_pooling(PRESETS[x]).name for x in ("pooled", "oh2pl", "nh2pl1")] == [
        "unpooled",
        "unpooled",
        "pooled",
    ]


def test_rated_data_get_a_model_that_fits_them():
    rated = simulate(20, 4, response="gpcm")
    for model in NAMED.values():
        if not (model.dimensions and model.response.rated):  # whose items are yet to be assigned
            adapted(model, rated).check(rated)
    assert adapted(PRESETS["nh2pl1"], rated).name == "graded-separate"
    assert adapted(PRESETS["3pl"], simulate(20, 4)) == PRESETS["3pl"]


def test_a_common_slope_hides_the_priors_that_it_leaves_idle():
    assert list(editable_priors(NAMED["1pl"])) == ["mu_loading", "mu_easiness", "tau_easiness"]
    assert list(editable_priors(NAMED["pcm-lkj"])) == ["mu_a", "mu_b", "tau_b", "gap"]
    assert list(editable_numbers(NAMED["1pl-wishart"])) == ["df", "scale_b"]
    assert r"\log a &\sim" in latex(NAMED["1pl-lkj"])
    assert "rho" not in latex(NAMED["1pl-lkj"]) + latex(NAMED["1pl"])


def test_every_prior_of_every_named_model_is_in_its_formulas_and_its_methods():
    for named in (*NAMED.values(), Model(NoItemPrior(), response=RESPONSES["3pl"])):
        several = named.latent.multidimensional
        for model in (named, named if several else with_population(named, Groups("sex"))):
            formulas, words = latex(model), model_text(model)
            assert formulas.count("{") == formulas.count("}")
            for prior in map(str, editable_priors(model).values()):
                assert prior in formulas and prior in words
            assert ("takers" in formulas) == (model.item_prior.among_takers and not model.is_plain)
    assert "lognormal" not in latex(Model(NoItemPrior(), response=RESPONSES["graded"]))


def test_every_family_on_offer_makes_a_model_that_can_be_saved():
    schools = with_population(NAMED["graded-unpooled"], Multilevel("~ age + (1 + age | school)"))
    for model in (with_dif(NAMED["3pl"], "sex"), schools, PRESETS["oh2pl"], NAMED["m2pl"]):
        for part, prior in editable_priors(model).items():
            families = prior_families(model, part)
            assert type(prior) in families and (len(families) > 1) == ("tau" in part)
            for family in families:
                changed = with_part(model, part, family())
                assert model_from_json(model_to_json(changed)) == changed
