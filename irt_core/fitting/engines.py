"""The samplers that users can pick, and what each can fit."""

from pathlib import Path

from irt_core import paths
from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.editing import with_name
from irt_core.models.item_priors import ConjugateItems
from irt_core.models.model import Model
from irt_core.models.response import Dichotomous, Multidimensional

ENGINES = {"stan": "Stan", "gibbs": "Gibbs"}
# Every sweep visits every cell, and thousands of sweeps are needed.
MAX_GIBBS_CELLS = 500_000


def program_for(model: Model) -> Path:
    several = isinstance(model.response, Multidimensional)
    return paths.STAN / ("multidimensional.stan" if several else "unidimensional.stan")


def fit_title(model: Model, engine: str) -> str:
    return model.name + ", Gibbs" * (engine == "gibbs")


def check_engine(engine: str, model: Model, responses: Responses) -> None:
    if engine not in ENGINES:
        raise InputError(f"The engine must be {' or '.join(ENGINES)}, not {engine!r}.")
    if engine == "stan":
        return
    if (cells := responses.scores.size) > MAX_GIBBS_CELLS:
        raise InputError(
            f"The Gibbs sampler takes up to {MAX_GIBBS_CELLS:,} cells (persons × items), and these "
            f"data have {cells:,}. Use Stan."
        )
    if responses.n_categories.max() > 2:
        raise InputError(
            "The Gibbs sampler is for right/wrong items, and these are rated. Use Stan."
        )
    if needs := _gibbs_needs(model):
        raise InputError(
            f"The Gibbs sampler cannot fit {model.name}: its steps are exact only with "
            f"{' and '.join(needs)}. Use Stan, or the nearest model that it can fit, "
            f"{nearest_for_gibbs(model).name}."
        )


def nearest_for_gibbs(model: Model) -> Model:
    """Guessing and conjugate priors are kept, if the model has them."""
    if not _gibbs_needs(model):
        return model
    guessing = model.response.guessing if isinstance(model.response, Dichotomous) else 0.0
    prior = model.item_prior if isinstance(model.item_prior, ConjugateItems) else ConjugateItems()
    nearest = Model(prior, response=Dichotomous(link="probit", guessing=guessing))
    return with_name(nearest, f"{3 if nearest.response.extra_prior else 2}pl-probit-conjugate")


def _gibbs_needs(model: Model) -> list[str]:
    response = model.response
    rules = {
        "a model for right/wrong items": not response.rated,
        "one dimension": not isinstance(response, Multidimensional),
        "a single group of persons": model.is_plain,
        "a slope for each item": not response.common_slope,
        "the probit link": isinstance(response, Dichotomous) and response.link == "probit",
        "conjugate item priors": isinstance(model.item_prior, ConjugateItems),
    }
    return [need for need, met in rules.items() if not met]
