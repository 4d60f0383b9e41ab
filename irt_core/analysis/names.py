"""Parameters in plain words."""

from irt_core.models.catalogue import PARAMETERS
from irt_core.models.model import Model

MML_TERMS = (
    "With maximum likelihood, a median or mean is the estimate, an SD its standard error, and an "
    "interval or HDI a 95% confidence interval. Chances take the estimates' errors as normal."
)
# Of priors that are for no one parameter, by their names in the model.
_TITLES = {
    "correlation": "Correlation of abilities",
    "gap": "Gap between thresholds, in logits",
    "sd": "SD",
    "population.mean": "Mean ability of a group or wave",
    "population.sd": "SD of ability in a group or wave",
    "population.coefficient": "Coefficient, per SD of its predictor",
    "population.tau": "τ, SD of the clusters' effects",
    "population.correlation": "Correlation between waves or effects",
    "testlets.sd": "SD of a passage",
    "testlets.departure": "How far a slope on a passage is from a × SD",
    "abilities.skewness": "Skewness of ability, cut off at ±0.99",
    "abilities.asymmetry": "Asymmetry of ability, cut off at ±0.99",
    "abilities.tails": "Degrees of freedom of ability, less 4",
    "abilities.bend": "Each bend in the shape of ability",
    "dif.spread_b": "DIF: SD of an item's difficulty over groups",
    "dif.spread_a": "DIF: SD of its log discrimination",
}
# Columns of the product's tables, as a page or a report heads them. Files keep the names.
_RANGES = ("hdi", "mean", "sd", "b", "log_a", "scaled", "slope", "a", "per_sd")
HEADINGS = {
    **{f"{name}_low": "95% from" for name in _RANGES},
    **{f"{name}_high": "to" for name in _RANGES},
    "hdi_width": "interval width",
    "eti_low": "2.5%",
    "eti_high": "97.5%",
    "r_hat": "R-hat",
    "ess_bulk": "bulk ESS",
    "ess_tail": "tail ESS",
    "sd": "SD",
    "se": "standard error",
    "rmse": "RMSE",
    "a": "discrimination",
    "b": "difficulty",
    "bank_a": "discrimination in the bank",
    "bank_b": "difficulty in the bank",
    "b_effect": "shift in difficulty",
    "log_a_effect": "shift in log discrimination",
    "scaled": "scaled score",
    "scaled_sd": "its SD",
    "wle": "Warm's score",
    "wle_se": "its standard error",
    "scaled_wle": "Warm's score, scaled",
    "p_pass": "chance: above the mark",
    **{f"p_pass_{n}": f"chance: above mark {n}" for n in range(2, 7)},
    "predictor_sd": "SD of the predictor",
    "per_sd": "effect per SD",
    "n_persons": "persons",
    "n_items": "items",
    "item_rest_correlation": "item-rest correlation",
    "p_reversed": "chance that it is reversed",
    "p_dead_or_reversed": "chance that it is dead or reversed",
    "p_value": "p-value",
    **{f"{x}_p": f"p-value of {x}" for x in ("infit", "outfit", "mean", "trend")},
    "sd_p": "p-value of SD",
    "chi_square": "χ²",
    "q3": "Q3",
    "elpd_loo": "predictive score (elpd)",
    "p_loo": "effective parameters",
    "difference_se": "its standard error",
    "pareto_k": "Pareto k",
    "max_pareto_k": "highest Pareto k",
    "high_k": "persons with a high k",
    "probability_higher": "chance that it is higher",
}


def noun(parameter: str) -> str:
    """For use inside a sentence: "difficulty"."""
    return PARAMETERS[parameter].noun if parameter in PARAMETERS else parameter


def title(name: str) -> str:
    """For an axis or a heading: "Difficulty (b)". It takes a family or a prior too."""
    if name in PARAMETERS:
        return PARAMETERS[name].title
    return _TITLES.get(name, name[:1].upper() + name[1:])


def prior_title(model: Model, part: str) -> str:
    common = {"mu_a": "Log of the common discrimination", "mu_loading": "The common loading"}
    if model.response.common_slope and part in common:
        return common[part]
    return title(part if part in PARAMETERS or part in _TITLES else part.replace("_", " "))


def step(parameter: str) -> int | None:
    """The s of a parameter that lies between scores s − 1 and s, such as 2 for b2."""
    return PARAMETERS[parameter].step if parameter in PARAMETERS else None


def family(parameter: str) -> str:
    """What shares a panel: all thresholds do, and so do the slopes on several dimensions."""
    return PARAMETERS[parameter].family if parameter in PARAMETERS else parameter
