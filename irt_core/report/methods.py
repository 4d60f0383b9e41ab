"""Models and sampling in words, for a methods paragraph."""

from collections.abc import Iterable, Mapping

from irt_core.data.values import counted, listed
from irt_core.fitting.result import HDI_PROBABILITY, Fit
from irt_core.fitting.settings import DEFAULT, Sampling
from irt_core.models.editing import editable_priors
from irt_core.models.item_priors import WishartItems
from irt_core.models.model import Model
from irt_core.models.population import Groups, Multilevel, Waves
from irt_core.models.priors import InverseGamma
from irt_core.models.response import Multidimensional

_NAMES = {
    "mu_a": "the mean of log discrimination",
    "mu_b": "the mean difficulty",
    "tau_a": "the SD of log discrimination",
    "tau_b": "the SD of difficulty",
    "rho": "their correlation",
    "a": "each discrimination",
    "b": "each difficulty",
    "d": "each intercept",
    "gap": "each gap between thresholds, in logits",
    "correlation": "the correlations of the dimensions",
    "population.mean": "each free mean of ability",
    "population.sd": "each free SD of ability",
    "population.coefficient": "each coefficient, per SD of its predictor",
    "population.tau": "each SD of cluster effects",
    "population.correlation": "the correlations of waves or cluster effects",
    "dif.spread_a": "the SD of an item's log discrimination over groups",
    "dif.spread_b": "the SD of an item's difficulty over groups",
}


def model_text(model: Model) -> str:
    prior, response = model.item_prior, model.response
    priors = [
        f"{part} for {'the square of ' * isinstance(part, InverseGamma)}{_NAMES.get(name, name)}"
        for name, part in editable_priors(model).items()
    ]
    if isinstance(prior, WishartItems):
        scale = f"diag({prior.scale_a:g}, {prior.scale_b:g})"
        priors.append(f"inverse-Wishart({prior.df:g}, {scale}) for the items' covariance matrix")
    pooling = "Items were estimated separately, without pooling."
    if model.pooled:
        what = "difficulties" if response.common_slope else "log discriminations and difficulties"
        pooling = f"Items were partially pooled: {what} share a normal distribution."
    return (
        f"The model {model.name!r} has the response model {response.title}: {response.formula}. "
        f"{pooling} {_persons_text(model)} The priors were {'; '.join(priors)}."
    )


def fit_methods(fit: Fit) -> list[str]:
    responses, run, rules = fit.responses, fit.diagnostics, fit.sampling or DEFAULT
    sampler = "Stan's No-U-Turn sampler, with ability integrated out"
    if fit.engine == "gibbs":
        sampler = "a Gibbs sampler with latent responses"
    data = (
        f"The data have {counted(responses.n_persons, 'person')} and "
        f"{counted(responses.n_items, 'item')}; {1 - responses.answered.mean():.1%} of the "
        "responses are missing, and were skipped."
    )
    estimation = (
        f"The posterior was sampled by {sampler}, in {run.chains} chains of "
        f"{run.draws_per_chain:,} kept draws, from seed {fit.seed}. {rules_text(rules)} Item "
        "estimates are posterior medians, and scores are posterior means that include the items' "
        f"uncertainty. Intervals are {HDI_PROBABILITY:.0%} highest-density intervals (HDIs), and a "
        f"normal prior's second number is its SD. {versions_text([fit.versions])}"
    )
    model, design = model_text(fit.model), fit.layout.design
    if len(design.groups.levels) > 1 and design.reference is not None:
        reference = design.groups.levels[design.reference]
        model += f" The reference, at mean 0 and SD 1, is {reference!r}."
    return [" ".join([data, *responses.notes]), model, estimation]


def rules_text(rules: Sampling) -> str:
    share = rules.max_divergent_share
    return (
        f"Convergence required an R-hat under {rules.max_r_hat:g} and an effective sample size of "
        f"at least {rules.min_ess:g} for every parameter, and "
        f"{f'at most {share:.0%}' if share else 'no'} divergent draws."
    )


def versions_text(versions: Iterable[Mapping[str, str]]) -> str:
    sets = (", ".join(f"{name} {number}" for name, number in x.items()) for x in versions)
    return f"Software: {'; and '.join(sets) or 'not recorded'}."


def _persons_text(model: Model) -> str:
    population, text = model.population, "Ability is normal, with mean 0 and SD 1."
    if isinstance(model.response, Multidimensional):
        text = "Abilities are multivariate normal, with means 0 and SDs 1."
    elif isinstance(population, Groups):
        text = f"Ability is normal, with a mean and an SD for each {population.column!r}."
    elif isinstance(population, Multilevel):
        text = f"Ability is normal around the centred regression {population.formula}."
    elif isinstance(population, Waves):
        text = (
            f"A person's abilities over {population.wave!r} are multivariate normal, with "
            f"{population.covariance} covariance."
        )
    elif model.bank:
        text = "Ability is normal, with an estimated mean and SD."
    if dif := model.dif:
        anchors = f", except the anchors {listed(dif.anchors, 30)}" * bool(dif.anchors)
        text += f" Items vary over {dif.column!r}{anchors}."
    if bank := model.bank:
        how = "held fixed" if bank.fixed else "used as priors"
        text += f" A bank of {counted(len(bank.items), 'item')}, {how}, sets the scale."
    return text
