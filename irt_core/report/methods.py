"""Models and sampling in words, for a methods paragraph."""

from collections.abc import Iterable, Mapping

from irt_core.analysis.items.bank import drift_methods
from irt_core.data.values import counted, listed
from irt_core.engines.engine import describe
from irt_core.models.description import model_text
from irt_core.models.formulas import EASINESS_TREND
from irt_core.models.latent.populations import MAX_WAVES
from irt_core.models.weights import weights_text
from irt_core.posterior.fit import HDI_PROBABILITY, Fit
from irt_core.posterior.sampling import DEFAULT, Sampling


def fit_methods(fit: Fit) -> list[str]:
    responses = fit.responses
    data = (
        f"The data have {counted(responses.n_persons, 'person')} and "
        f"{counted(responses.n_items, 'item')}; {1 - responses.answered.mean():.1%} of the "
        "responses are missing, and were skipped."
    )
    estimation = describe(fit)
    if fit.diagnostics.has_chains:
        estimation += (
            f" {rules_text(fit.sampling or DEFAULT)} Item estimates are posterior medians, and "
            "scores are posterior means that include the items' uncertainty. Intervals are "
            f"{HDI_PROBABILITY:.0%} highest-density intervals (HDIs), and a normal prior's second "
            "number is its SD."
        )
    if responses.weighted:
        estimation += f" {weights_text(fit.layout.design)}"
    model, design = model_text(fit.model), fit.layout.design
    if len(design.groups.levels) > 1 and design.reference is not None:
        reference = design.groups.levels[design.reference]
        model += f" The reference, at mean 0 and SD 1, is {reference!r}."
    if fit.anchors is not None:
        model += f" {drift_methods(fit)}"
    if fit.layout.forms_differ:
        model += (
            " Since items had different takers, their mean easiness is linear in the takers' mean "
            f"ability, with the prior {EASINESS_TREND} for the slope."
        )
    if fit.model.latent.has_waves:
        model += f" The waves are, in order, {listed(design.groups.levels, MAX_WAVES)}."
    return [
        " ".join([data, *responses.notes]),
        model,
        f"{estimation} {versions_text([fit.versions])}",
    ]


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
