"""Densities of ability against SciPy and quadrature, and shapes as parts of a model."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

import irt_core as irt
from irt_core.engines.engine import check_engine
from irt_core.models.description import model_text
from irt_core.models.editing import presets_for, shape_variants, with_number, with_structure
from irt_core.models.latent.density import Abilities, SkewNormalDensity, SkewTDensity, mixed
from irt_core.models.latent.shapes import SHAPES
from irt_core.models.layout import Layout
from irt_core.models.model_file import find_model, model_from_json, model_to_json
from irt_core.models.response import RESPONSES
from irt_core.simulation.shapes import TRUE_SHAPES, true_density, true_measures

VALUES = {
    "skew-normal": [[-0.99], [0.0], [0.6]],
    "skew-t": [[0.9, 1.5], [0.0, 1.5], [-0.4, 5.0]],
    "flexible": np.random.default_rng(0).normal(size=(3, 16)) * [[0], [0.3], [0.5]],
}


def moments(density):
    z = np.sinh(np.linspace(-9, 9, 40_001))
    return np.array([integrate.simpson(np.exp(density.log_density(z)) * z**n, z) for n in range(5)])


@pytest.mark.parametrize("name", VALUES)
def test_a_shape_is_standardised_and_reports_its_own_moments(name):
    shape, values = SHAPES[name], np.array(VALUES[name])
    found = moments(shape.density(values))
    design = Layout.of(irt.simulate(9, 3), irt.Model(abilities=shape)).design
    reported = shape.reported(design, {"shape": values})
    assert found[:3] == pytest.approx(np.outer([1, 0, 1], np.ones(3)), abs=1e-4)
    assert found[3] == pytest.approx(reported["skewness"], abs=1e-3)
    if "kurtosis" in reported:
        assert found[4] - 3 == pytest.approx(reported["kurtosis"], abs=1e-2)


def test_the_skew_normal_is_scipys():
    z, theirs = np.linspace(-3, 5, 17), stats.skewnorm(4)
    mean, variance, skewness = theirs.stats("mvs")
    ours = Abilities(np.array(mean), np.sqrt(variance), SkewNormalDensity(np.array(skewness)))
    assert ours.log_density(z) == pytest.approx(theirs.logpdf(z))
    assert ours.cdf(z) == pytest.approx(theirs.cdf(z), abs=2e-5)
    shares = np.array([0.001, 0.1, 0.5, 0.999])
    assert ours.quantiles(shares) == pytest.approx(theirs.ppf(shares), abs=1e-4)


def test_the_skew_t_is_a_scale_mixture_of_skew_normals():
    ours, z = SkewTDensity(np.array(-1.2), np.array(7.0)), np.linspace(-6, 2, 9)
    shift, stretch, slant = ours.direct

    def given(precision):
        part = stats.skewnorm.pdf(shift + stretch * z, slant, scale=precision**-0.5)
        return stretch * part * stats.gamma.pdf(precision, 3.5, scale=1 / 3.5)

    assert np.exp(ours.log_density(z)) == pytest.approx(integrate.quad_vec(given, 0, 20)[0])


def test_the_flexible_shape_starts_as_the_normal():
    z = np.linspace(-4, 4, 33)
    ours = SHAPES["flexible"].density(np.zeros(16)).log_density(z)
    assert ours == pytest.approx(stats.norm.logpdf(z), abs=1e-6)


@pytest.mark.parametrize("name", VALUES)
def test_samples_quantiles_and_limits_agree_for_each_draw_and_for_mixed_groups(name):
    one = Abilities(np.arange(3.0), np.full(3, 1.3), SHAPES[name].density(np.array(VALUES[name])))
    for abilities in (one, mixed([np.full(3, 0.3), np.full(3, 0.7)], [one, one[::-1]])):
        drawn = abilities[:, None].sample(np.random.default_rng(1), (3, 20_000))
        shares = np.array([0.01, 0.2, 0.5, 0.9])
        cuts = abilities.quantiles(shares)
        below = (drawn[..., None] < cuts[:, None]).mean(axis=1)
        assert (abs(below - shares) < 4.5 * np.sqrt(shares * (1 - shares) / 20_000)).all()
        assert abilities.cdf(cuts) == pytest.approx(np.tile(shares, (3, 1)), abs=1e-5)
        for own in (abilities[n] for n in range(3)):
            assert np.diff(own.cdf(np.array(own.limits(5.5)))) > 1 - 5e-5


@pytest.mark.parametrize("name", TRUE_SHAPES[1:])
def test_simulated_abilities_have_the_stated_truth(name):
    found, truth = moments(true_density(name, -0.7)), true_measures(name, -0.7)
    assert found[:4] == pytest.approx([1, 0, 1, truth["skewness"]], abs=1e-5)
    assert found[4] - 3 == pytest.approx(truth.get("kurtosis", found[4] - 3), abs=1e-5)
    drawn = irt.simulate(30_000, 3, abilities=name, skewness=-0.7).truth
    assert drawn.population == truth
    assert stats.kstest(drawn.abilities, true_density(name, -0.7).cdf).pvalue > 1e-4


def test_simulated_groups_have_their_own_skewness():
    simulator = irt.GroupSimulation(
        sizes=(9000, 9000), n_items=3, abilities="skew-normal", skewnesses=(-0.5,)
    )
    truth = simulator.run().truth
    found = stats.skew(truth.abilities.reshape(2, -1), axis=1)
    assert found == pytest.approx([truth.population[f"skewness[{g}]"] for g in "12"], abs=0.15)
    assert simulator.model().abilities == irt.SkewNormal()


def test_skewed_links_are_their_distribution_functions():
    z, items = np.linspace(-4, 4, 17), {"a": np.array([1.5]), "b": np.array([0.5])}
    right = RESPONSES["2pl-cloglog"].expected_score(items, z)[0]
    assert right == pytest.approx(stats.gumbel_l.cdf(1.5 * (z - 0.5)))
    theirs = stats.skewnorm(-3)
    mean, variance, skewness = theirs.stats("mvs")
    right = RESPONSES["2pl-skew-normal"].expected_score(items | {"skew": skewness[None]}, z)[0]
    assert right == pytest.approx(theirs.cdf(mean + variance**0.5 * 1.5 * (z - 0.5)), abs=1e-9)


def test_a_shape_is_kept_in_files_names_and_presets():
    model = irt.Model("graded", population=irt.Groups("sex"), abilities="Skew t")
    assert model.name == "graded + groups by sex + skew-t abilities"
    assert "Ability is skew-t, with a mean" in model_text(model)
    edited = with_number(model, "abilities.tails", "meanlog", 1.0)
    assert "tails ~ lognormal(1, 1)" in edited.name
    assert find_model(model_from_json(model_to_json(edited))) == edited != model
    assert "abilities" not in model_to_json(irt.Model())
    alone = irt.Model(abilities="flexible")
    assert {x.abilities for x in presets_for(None, alone).values()} == {irt.FlexibleShape()}
    assert len({x.name for x in shape_variants(edited)}) == 4
    assert not shape_variants(irt.Model("m2pl"))


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"population": irt.Multilevel("~ age")}, "covariates or clusters needs normal"),
        ({"population": irt.Waves("who", "when")}, "waves needs normal"),
        ({"response": "m2pl"}, "several dimensions needs normal"),
        ({"abilities": "gamma"}, "normal, skew-normal, skew-t, flexible; not 'gamma'"),
    ],
)
def test_what_a_shape_cannot_go_with_is_refused(parts, words):
    with pytest.raises(irt.InputError, match=words):
        with_structure(irt.Model(abilities="skew-normal"), **parts)


def test_engines_without_shapes_or_skewed_links_say_so():
    responses, gibbs = irt.simulate(20, 4), find_model("2pl-probit-conjugate")
    for engine, model, words in (
        ("mml", irt.Model(abilities="flexible"), "abilities that are not normal"),
        ("gibbs", replace(gibbs, abilities=irt.SkewT()), "normal abilities"),
        ("gibbs", replace(gibbs, response=irt.SkewNormalLink()), "the probit link"),
    ):
        with pytest.raises(irt.InputError, match=words):
            check_engine(engine, model, responses)
