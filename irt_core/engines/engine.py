"""The ways to fit a model. Each says what it supports, runs, and describes what it did.

An engine's own module is imported when it runs: the server never needs it, and some take seconds.
"""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from irt_core import paths
from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.item_prior.kinds import ConjugateItems, NoItemPrior
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.naming import structure_words, with_name
from irt_core.models.priors import Beta, Prior
from irt_core.models.response import Dichotomous
from irt_core.models.weights import WITHOUT_WEIGHTS
from irt_core.posterior.fit import HDI_PROBABILITY, Estimate, Fit
from irt_core.posterior.sampling import Sampling
from irt_core.progress import Progress

# Every sweep visits every cell, and thousands of sweeps are needed.
MAX_GIBBS_CELLS = 500_000
# The information matrix has a row for each parameter, and every person adds to all of it.
MAX_MML_PARAMETERS, MAX_MML_WORK = 2_500, 10**11
# In logits. A steeper item is a step, and its likelihood hardly changes with the slope.
MML_SLOPE_LIMIT = 10.0


@dataclass(frozen=True)
class Request:
    layout: Layout
    sampling: Sampling
    seed: int
    cores: int
    progress: Progress
    program: Path | None = None


class Engine:
    title: ClassVar[str]
    module: ClassVar[str]  # has estimate(request)

    def refusal(self, model: Model, responses: Responses) -> str:
        """Why it cannot fit this model, or "" if it can."""
        raise NotImplementedError

    def supports(self, model: Model, responses: Responses) -> bool:
        return not self.refusal(model, responses)

    def as_fitted(self, model: Model) -> Model:
        return model

    def fit_title(self, model: Model) -> str:
        return self.as_fitted(model).name

    @property
    def run(self) -> Callable[[Request], Estimate]:
        return import_module(self.module).estimate

    def describe(self, fit: Fit) -> str:
        """For a methods section."""
        raise NotImplementedError


class _Sampler(Engine):
    method: ClassVar[str]

    def refusal(self, model: Model, responses: Responses) -> str:
        if not model.item_prior.proper:
            return (
                f"{self.title} needs a prior for the items, and {model.name} has none. Choose a "
                "prior, or maximum likelihood (the engine mml)."
            )
        return ""

    def describe(self, fit: Fit) -> str:
        run = fit.diagnostics
        return (
            f"The posterior was sampled by {self.method}, in {run.chains} chains of "
            f"{run.draws_per_chain:,} kept draws, from seed {fit.seed}."
        )


class _Stan(_Sampler):
    title, module = "Stan", "irt_core.engines.stan.engine"
    method = "Stan's No-U-Turn sampler, with ability integrated out"


class _Gibbs(_Sampler):
    title, module = "Gibbs", "irt_core.engines.gibbs.engine"
    method = "a Gibbs sampler with latent responses"

    def refusal(self, model: Model, responses: Responses) -> str:
        if (cells := responses.scores.size) > MAX_GIBBS_CELLS:
            return (
                f"The Gibbs sampler takes up to {MAX_GIBBS_CELLS:,} cells (persons × items), and "
                f"these data have {cells:,}. Use Stan."
            )
        if responses.weighted:
            return f"The Gibbs sampler cannot apply survey weights. Use Stan. {WITHOUT_WEIGHTS}"
        if responses.n_categories.max() > 2:
            return "The Gibbs sampler is for right/wrong items, and these are rated. Use Stan."
        if (needs := _gibbs_needs(model)) and not super().refusal(model, responses):
            return (
                f"The Gibbs sampler cannot fit {model.name}: its steps are exact only with "
                f"{' and '.join(needs)}. Use Stan, or the nearest model that it can fit, "
                f"{nearest_for_gibbs(model).name}."
            )
        return super().refusal(model, responses)

    def fit_title(self, model: Model) -> str:
        return f"{model.name}, Gibbs"


class _MaximumLikelihood(Engine):
    title, module = "Maximum likelihood", "irt_core.engines.mml.engine"

    def refusal(self, model: Model, responses: Responses) -> str:
        parts = {
            "several dimensions": model.dimensions,
            "passages (testlets)": model.testlets,
            "clusters": model.latent.has_clusters,
            "waves": model.latent.has_waves,
            "DIF": model.dif,
            "abilities that are not normal": model.abilities,
            "an item bank": model.bank,
        }
        if beyond := [name for name, present in parts.items() if present]:
            return f"Maximum likelihood cannot fit a model with {' or '.join(beyond)}. Stan can."
        size = int((2 + model.response.n_extras(responses.n_categories)).sum())
        most = min(MAX_MML_PARAMETERS, int((MAX_MML_WORK / max(responses.n_persons, 1)) ** 0.5))
        if size > most:
            return (
                f"With {responses.n_persons:,} persons, maximum likelihood takes up to {most:,} "
                f"item parameters, and this model has {size:,}. Use Stan."
            )
        return ""

    def as_fitted(self, model: Model) -> Model:
        response, population = map(_with_default_priors, (model.response, model.population))
        bare = replace(
            model, item_prior=NoItemPrior(), features=None, response=response, population=population
        )
        if bare == model and model.name != Model.name:
            return model
        name = " + ".join([f"{model.title}, MML", *structure_words(bare)])
        return with_name(bare, name)

    def describe(self, fit: Fit) -> str:
        response = fit.model.response
        priors = "No prior was used."
        if kept := [f"{x.prior} on {x.noun}" for x in response.extra_kinds if x.is_probability]:
            verb = "priors were" if len(kept) > 1 else "prior was"
            priors = f"The only {verb} {' and '.join(kept)}, as is customary."
        return (
            "The model was fitted by marginal maximum likelihood (MML), with ability integrated "
            f"out on a grid and slopes kept within ±{MML_SLOPE_LIMIT * response.link_scale:.2g}. "
            f"{priors} Standard errors come from the observed information, by the delta method, "
            f"and intervals are {HDI_PROBABILITY:.0%} Wald intervals. Scores are posterior means "
            "that take the item estimates as known. Bands and checks use draws from the "
            f"estimates' normal approximation, from seed {fit.seed}."
        )


_ENGINES: dict[str, Engine] = {"stan": _Stan(), "gibbs": _Gibbs(), "mml": _MaximumLikelihood()}
ENGINES = {name: engine.title for name, engine in _ENGINES.items()}


def find_engine(name: str) -> Engine:
    if name not in _ENGINES:
        *first, last = _ENGINES
        raise InputError(f"The engine must be {', '.join(first)} or {last}, not {name!r}.")
    return _ENGINES[name]


def engine_for(model: Model) -> str:
    """The engine to use when none is named."""
    return "stan" if model.item_prior.proper else "mml"


def check_engine(engine: str, model: Model, responses: Responses) -> None:
    if refusal := find_engine(engine).refusal(model, responses):
        raise InputError(refusal)


def as_fitted(model: Model, engine: str) -> Model:
    """The model without what the engine ignores, so that a fit claims no prior that it lacks."""
    return find_engine(engine).as_fitted(model)


def fit_title(model: Model, engine: str) -> str:
    return find_engine(engine).fit_title(model)


def describe(fit: Fit) -> str:
    return find_engine(fit.engine).describe(fit)


def program_for(model: Model) -> Path:
    if model.testlets:
        return paths.STAN / "testlets.stan"
    return paths.STAN / ("multidimensional.stan" if model.dimensions else "unidimensional.stan")


def nearest_for_gibbs(model: Model) -> Model:
    """Guessing and conjugate priors are kept, if the model has them."""
    if not _gibbs_needs(model):
        return model
    guessing = model.response.guessing if isinstance(model.response, Dichotomous) else 0.0
    prior = model.item_prior if isinstance(model.item_prior, ConjugateItems) else ConjugateItems()
    nearest = Model(prior, response=Dichotomous(link="probit", guessing=guessing))
    return with_name(nearest, f"{3 if nearest.response.extra_kinds else 2}pl-probit-conjugate")


def _with_default_priors(part: Any) -> Any:
    """Fits that differ only in priors that they ignore are then equal. Asymptotes keep theirs."""
    defaults = {
        x.name: x.default_factory() for x in fields(part) if x.default_factory is not MISSING
    }
    return replace(
        part,
        **{
            name: x
            for name, x in defaults.items()
            if isinstance(x, Prior) and not isinstance(x, Beta)
        },
    )


def _gibbs_needs(model: Model) -> list[str]:
    response = model.response
    rules = {
        "a model for right/wrong items": not response.rated,
        "one dimension": not model.dimensions,
        "no passages (testlets)": not model.testlets,
        "a single group of persons": model.is_plain,
        "normal abilities": not model.abilities,
        "a slope for each item": not response.common_slope,
        "the probit link": response.link_variance == response.link_sharpness == 1,
        "no upper asymptote": not any(extra.neutral for extra in response.extra_kinds),
        "conjugate item priors": isinstance(model.item_prior, ConjugateItems),
    }
    return [need for need, met in rules.items() if not met]
