"""Estimates against the truth that simulated responses were made from."""

import pandas as pd

from irt_core.analysis.accuracy import accuracy, beside_truth, with_errors
from irt_core.analysis.items.estimates import meaningful_items
from irt_core.analysis.names import family
from irt_core.errors import InputError
from irt_core.models.latent.shapes import KURTOSIS, SKEWNESS, TAIL_DF
from irt_core.models.parameters import suffix
from irt_core.models.presets import KINDS
from irt_core.posterior.fit import Fit

ABILITY = "ability"
_OF_SHAPES = SKEWNESS.name, KURTOSIS.name, TAIL_DF.name


def against_truth(fit: Fit) -> pd.DataFrame:
    """name, parameter, family, truth, estimate, hdi_low, hdi_high, error, covered.

    An item's estimate is its median, and so is that of the population's parameters, which follow.
    Then come the persons who answered, as parameter "ability", with their mean. Several dimensions
    add ability[NAME] for each. An item without a difficulty has no row for it.
    """
    truth = fit.responses.truth
    if truth is None:
        raise InputError("Only simulated data have a known truth.")
    known = beside_truth(fit, meaningful_items(fit)).dropna(subset="median")
    families = {name: x.family for name, x in fit.parameters.items()}
    known["family"] = known["parameter"].map(lambda name: families.get(name) or family(name))
    parts = [known.assign(name=known["item"].fillna(known["parameter"]), estimate=known["median"])]
    for label, values in [(None, truth.abilities), *truth.dimensions.items()]:
        if f"mean{suffix(label)}" in fit.persons:
            own = {
                name: fit.persons[name + suffix(label)] for name in ("mean", "hdi_low", "hdi_high")
            }
            persons = fit.persons.assign(
                **own, parameter=ABILITY + suffix(label), family=ABILITY, truth=values
            )
            persons = persons.rename(columns={"person": "name", "mean": "estimate"})
            parts.append(persons.query("answered > 0"))
    columns = ["name", "parameter", "family", "truth", "estimate", "hdi_low", "hdi_high"]
    return with_errors(pd.concat([part[columns] for part in parts]))[[*columns, "error", "covered"]]


def recovery(fit: Fit) -> pd.DataFrame:
    """parameter, estimates (how many), bias, rmse, hdi_width, coverage."""
    criteria = ("estimates", "bias", "rmse", "hdi_width", "coverage")
    return accuracy(against_truth(fit), ["parameter"], criteria)


def other_model(fit: Fit) -> str | None:
    """A caution, if the responses were simulated under another model, or on another scale."""
    truth = fit.responses.truth
    estimated = set(fit.population["parameter"][fit.population["sd"] > 0])
    needed = [name for name, x in truth.population.items() if x] if truth else []
    if not estimated.issuperset(name for name in needed if not name.startswith(_OF_SHAPES)):
        return (
            "The data were simulated with other groups, clusters, passages or another reference "
            "than this fit has, so its scale can differ from the truth's."
        )
    if not fit.model.abilities and truth and any(x.startswith(_OF_SHAPES) for x in needed):
        return (
            f"The data were simulated with {truth.settings.get('abilities', 'skewed')} abilities, "
            "and this fit takes them for normal."
        )
    true = KINDS.get(str(truth.settings.get("response"))) if truth else None
    if true is None or true.title == fit.model.title:
        return None
    return (
        f"The data were simulated under one model ({true.title}) and fitted under another "
        f"({fit.model.title}), so parameters of the same name need not agree."
    )
