from contextlib import suppress
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

import pytest

from irt_core.data.examples import load_example
from irt_core.errors import InputError
from irt_core.models.editing import with_number
from irt_core.models.item_prior.kinds import LKJItems
from irt_core.models.model import Model
from irt_core.models.presets import NAMED, PRESETS
from irt_core.models.response import RESPONSES
from irt_core.simulation import Simulation, link
from irt_core.store.store import data_id
from irt_core.teaching.workshop import experiments as experiments
from irt_core.teaching.workshop.lessons import LESSONS
from tests.structured_fits import SIMULATORS

EDITED = with_number(PRESETS["oh2pl"], "tau_a", "scale", 0.5)
FIRST_RELEASE = (
    "simulate=test&n_persons=40&n_items=12&tau_a=0.25&tau_b=1.0&rho=0.0&missing=0.0"
    "&generator=paper&seed=123&response=gpcm&n_categories=4&n_dimensions=2&correlation=0.5"
    "&cross_loading=0.0&model="
)


@pytest.mark.parametrize(
    "simulator",
    [Simulation(), Simulation(30, 6, 0.1, missing=0.2, response="gpcm"), *SIMULATORS.values()],
)
def test_a_link_gives_the_same_data_and_model(simulator):
    responses = simulator.run()
    for model in (PRESETS["sh2pl"], simulator.model() if hasattr(simulator, "model") else EDITED):
        query = dict(parse_qsl(urlencode(link.to_query(responses, model))))
        assert set(vars(simulator)) < set(query)  # also the settings that are at their defaults
        again, its_model = link.from_query(query | {"utm_source": "mail"})
        assert again.fingerprint == responses.fingerprint
        assert again.covariates.equals(responses.covariates)
        assert (its_model, its_model.name) == (model, model.name)


def test_everybody_who_follows_a_link_has_the_same_data_set():
    query = link.to_query(Simulation(40, 5).run(), PRESETS["oh2pl"])
    assert data_id(link.from_query(query)[0]) == data_id(Simulation(40, 5).run())


def test_real_data_have_no_link():
    assert link.to_query(load_example("icar-100"), EDITED) == {}
    assert link.to_query(replace(Simulation(9, 3).run(), truth=None), EDITED) == {}


@pytest.mark.parametrize(
    "query",
    [
        "simulate=other",
        "simulate=test&n_persons=many",
        "simulate=test&n_persons=999999999",
        "simulate=test&tau_a=nan",
        "simulate=test&model=pyproject.toml",
        "simulate=test&response=x",
        "simulate=groups&response=x",
        "simulate=schools&response=m2pl",
        "simulate=groups&sizes=(1,",
        "simulate=groups&sizes=()",
        "simulate=groups&means=(1e999,)",
        "simulate=groups&n_items=99999999999",
        "simulate=groups&dif_shift=1e999&dif_items=1",
        "simulate=schools&classes_per_school=0",
        "simulate=waves&means=()",
        "simulate=waves&means=(" + "1," * 500 + ")&sds=(" + "1," * 500 + ")&n_persons=5",
    ],
    ids=lambda query: query[:50],
)
def test_a_damaged_link_is_refused(query):
    with pytest.raises(InputError):
        link.from_query(link.sealed(dict(parse_qsl(query))))


def parsed(text):
    return dict(parse_qsl(text, keep_blank_values=True))


@pytest.mark.parametrize(
    "whole",
    [
        urlencode(link.to_query(Simulation(40, 12, seed=123).run(), EDITED)),
        urlencode(link.to_query(SIMULATORS["waves"].run(), NAMED["gpcm-separate"])),
        FIRST_RELEASE + "gpcm-separate",
    ],
    ids=["edited", "waves", "first release"],
)
def test_a_link_cut_off_anywhere_is_refused_or_gives_the_same_data(whole):
    responses, model = link.from_query(parsed(whole))
    for end in range(1, len(whole)):
        query = parsed(whole[:end])
        assert link.is_link(query)
        with suppress(InputError):
            again, its_model = link.from_query(query)
            assert again.fingerprint == responses.fingerprint
            assert its_model == model or its_model.name in link.caution(query, its_model)


def test_links_of_the_first_release_keep_their_meaning():
    responses, model = link.from_query(parsed(FIRST_RELEASE + "gpcm"))
    assert responses.fingerprint == "a7d40f868a9a5aec"
    assert model == Model(LKJItems(), response=RESPONSES["gpcm"])
    documented = parsed("simulate=test&n_persons=200&n_items=30&seed=1&model=oh2pl")
    assert link.from_query(documented)[1] == PRESETS["oh2pl"]


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_a_lessons_link_names_every_setting(lesson):
    for end in (0, -1):
        settings = {control.name: control.levels[end] for control in lesson.controls}
        assert experiments.from_query(experiments.to_query(lesson, settings)) == (lesson, settings)
        for run in lesson.runs(settings):
            run.model.check(run.simulator.run())
    with pytest.raises(InputError, match="must be one of"):
        experiments.from_query({"lesson": lesson.key, lesson.controls[0].name: "12345", "end": "1"})


def test_a_lessons_link_that_is_cut_off_anywhere_is_refused():
    lesson, settings = LESSONS["shrinkage"], {"n_persons": 1000, "tau_a": 0.25, "seed": 10}
    text = "&".join(f"{key}={x}" for key, x in experiments.to_query(lesson, settings).items())
    for length in range(1, text.index("&end")):
        with pytest.raises(InputError, match="cut off"):
            experiments.from_query(parsed(text[:length]))
    older = parsed("lesson=shrinkage&n_persons=1000&tau_a=0.25&seed=10")
    assert experiments.from_query(older) == (lesson, settings)
