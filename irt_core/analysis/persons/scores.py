"""Person scores, their reliability, and how they lie against the items."""

import numpy as np
import pandas as pd

from irt_core.analysis.items.estimates import item_estimates
from irt_core.analysis.items.slopes import ability_unit
from irt_core.models.parameters import DIFFICULTY, THRESHOLDS
from irt_core.posterior.fit import Fit
from irt_core.posterior.integrator import ESTIMATES

_WRIGHT_ROWS, _WRIGHT_REACH = 26, 3


def person_scores(fit: Fit) -> pd.DataFrame:
    """The fit's persons, with a note that marks those who answered nothing.

    Any dimensions come before overall ability.
    """
    rows = fit.persons[[*fit.persons.columns.drop(list(ESTIMATES)), *ESTIMATES]]
    return rows.assign(note=np.where(rows["answered"] == 0, "unanswered", ""))


def find_persons(scores: pd.DataFrame, text: str) -> pd.DataFrame:
    """The rows whose ID contains the text, in any letter case."""
    return scores[scores["person"].str.contains(text.strip(), case=False, regex=False)]


def scored(fit: Fit) -> pd.DataFrame:
    return fit.persons[fit.persons["answered"] > 0]


def scored_weights(fit: Fit) -> np.ndarray:
    """What each of the `scored` counts for in the population."""
    return fit.responses.person_weights[fit.persons["answered"] > 0]


def score_moments(fit: Fit) -> tuple[float, float, float]:
    """In the population: the scores' mean and variance, and their mean posterior variance."""
    persons, weights = scored(fit), scored_weights(fit)
    mean = float(np.average(persons["mean"], weights=weights))
    squares = (persons["mean"] - mean) ** 2, persons["sd"] ** 2
    between, within = np.average(squares, axis=1, weights=weights)
    return mean, float(between), float(within)


def typical_error(fit: Fit) -> float:
    """The median of the scores' standard errors, in the population."""
    errors = scored(fit)["sd"]
    if not fit.responses.weighted:
        return float(errors.median())
    return float(np.quantile(errors, 0.5, weights=scored_weights(fit), method="inverted_cdf"))


def reliability(fit: Fit) -> float:
    """Empirical reliability: the scores' variance over that plus their mean posterior variance."""
    _, between, within = score_moments(fit)
    return between / (between + within)


def ranked_scores(fit: Fit, at_most: int = 200) -> pd.DataFrame:
    """Persons at evenly spaced ranks, lowest and highest included, with their percentile."""
    order = np.argsort(scored(fit)["mean"].to_numpy(), kind="stable")
    weights, ranks = scored_weights(fit)[order], evenly_spaced(len(order), at_most)
    percentile = 100 * (weights.cumsum() - weights / 2) / weights.sum()
    return scored(fit).iloc[order[ranks]].assign(percentile=percentile[ranks])


def evenly_spaced(size: int, at_most: int) -> np.ndarray:
    return np.linspace(0, size - 1, min(size, at_most)).round().astype(int)


def wright_map(fit: Fit) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Persons counted by level (level, persons), and the items' level and slot.

    Rated items appear once for each threshold, and others at their difficulty. An item without
    one is left out, and one far from every person stands at the end, where `beyond` is ±1.
    """
    scores = scored(fit)["mean"].to_numpy()
    items = item_estimates(fit)
    shown = [x.name for x in (THRESHOLDS if fit.responses.rated else [DIFFICULTY])]
    items = items[items["parameter"].isin(shown)].dropna(subset="median")
    items = items.sort_values("median")
    reach = _WRIGHT_REACH * ability_unit(fit)
    positions = items["median"].clip(scores.min() - reach, scores.max() + reach)
    items = items.assign(beyond=np.sign(items["median"] - positions))
    edges = np.histogram_bin_edges(np.concatenate([scores, positions]), _WRIGHT_ROWS)
    levels = (edges[:-1] + edges[1:]) / 2
    items = items.assign(level=levels[np.digitize(items["median"], edges[1:-1])])
    items = items.assign(slot=items.groupby("level").cumcount())
    counts = np.histogram(scores, edges, weights=scored_weights(fit))[0]
    persons = pd.DataFrame({"level": levels, "persons": counts.round().astype(int)})
    return persons, items.filter(
        ["item", "parameter", "between", "median", "rests_on_prior", "level", "slot", "beyond"]
    )
