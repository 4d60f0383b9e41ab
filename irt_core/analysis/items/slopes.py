"""What a fit's slopes can and cannot say about its items."""

import numpy as np

from irt_core.analysis.checks.groups import Mask
from irt_core.models.item_prior.scales import has_difficulty
from irt_core.models.latent.parameters import TOTAL_SD
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.posterior.cohorts import overall_sd
from irt_core.posterior.fit import Fit

# A slope this uncertain has run away, and its sign says nothing.
_RUNAWAY_SD = 3.0
_WIDEST = 30  # SDs of ability


def ability_unit(fit: Fit, suffix: str = "") -> float:
    """The SD of ability in the population that sets the scale.

    A multilevel fit's unit is the SD among persons who are alike, so its persons spread further.
    With several dimensions it is that of overall ability, or of the one with this suffix.
    """
    if fit.model.bank or not fit.model.latent.has_regression:
        return 1.0
    if fit.model.latent.multidimensional and not suffix:
        return overall_sd(fit)
    return float(fit.population.set_index("parameter")["median"][TOTAL_SD.name + suffix])


def comparable_slopes(fit: Fit) -> Vector:
    """(draw, item): in logits per SD of ability, as of a right/wrong item that tells as much."""
    response, responses = fit.model.response, fit.responses
    factor = response.slope_factor(responses.n_categories) * ability_unit(fit) / response.link_scale
    return fit.draws["a"].reshape(-1, responses.n_items) * factor


def signed_slopes(fit: Fit) -> Mask:
    """For each item, whether its own answers were free to make its slope zero or negative."""
    model = fit.model
    if not model.item_prior.signed or model.response.common_slope:
        return np.zeros(fit.responses.n_items, bool)
    signed = fit.items["sd"][fit.items["parameter"] == "a"].to_numpy() < _RUNAWAY_SD
    signed[fit.layout.known[0]] = False
    return signed


def without_difficulty(fit: Fit) -> dict[str, str]:
    """The items whose difficulty and thresholds mean nothing, each with the reason."""
    if "b" not in fit.draws:  # it has been turned into intercepts
        return {}
    slopes = fit.draws["a"].reshape(-1, fit.responses.n_items)
    negative = (slopes < 0).mean(axis=0)
    # A slope that is only just positive can leave the difficulty anywhere.
    anywhere, falling = negative > 0, negative > 0.975
    low, high = np.quantile(fit.draws["b"].reshape(slopes.shape)[:, anywhere], [0.025, 0.975], 0)
    anywhere[negative > 0] = high - low > _WIDEST * ability_unit(fit)
    return {
        fit.responses.items[k]: "its curve falls" if falling[k] else "its curve may be flat"
        for k in np.flatnonzero(~has_difficulty(slopes) | anywhere)
    }


def item_sets(fit: Fit) -> list[Indices]:
    """The items that should agree with each other: all of them, or those of each dimension.

    An item on several dimensions goes with the first.
    """
    first = fit.layout.loadings.loads.argmax(axis=1)
    return [np.flatnonzero(first == dimension) for dimension in np.unique(first)]
