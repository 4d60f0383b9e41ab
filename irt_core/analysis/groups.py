"""Groups or waves of persons: their abilities, their differences, and the items that link them."""

import itertools

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import minimum_spanning_tree

from irt_core.analysis.curves import abilities_of, band
from irt_core.analysis.intervals import median_and_hdi
from irt_core.errors import InputError
from irt_core.fitting.result import Fit, thinned
from irt_core.models.population.design import items_seen
from irt_core.models.priors import Vector

FEWEST_COMMON_ITEMS = 5
_DRAWS, _DENSITY_DRAWS = 4000, 400


def moments(fit: Fit, n_draws: int = _DRAWS) -> tuple[tuple[str, ...], Vector, Vector]:
    """The groups or waves, with their means and SDs as (draw, group)."""
    levels = fit.layout.design.groups.levels
    if f"mean[{levels[0]}]" not in fit.draws:
        raise InputError("This fit has one group of persons, with mean 0 and SD 1.")
    stacked = {x: np.dstack([fit.draws[f"{x}[{g}]"] for g in levels]) for x in ("mean", "sd")}
    kept = thinned(stacked, n_draws)
    return levels, kept["mean"], kept["sd"]


def group_abilities(fit: Fit) -> pd.DataFrame:
    """group, persons (who answered), reference, and mean and sd, each with its _low and _high."""
    design, (levels, mean, sd) = fit.layout.design, moments(fit)
    persons = np.bincount(design.groups.index, fit.responses.answered.any(axis=1)).astype(int)
    reference = [g == design.reference for g in range(len(levels))]
    parts = [
        median_and_hdi(x).set_axis([name, f"{name}_low", f"{name}_high"], axis=1)
        for name, x in (("mean", mean), ("sd", sd))
    ]
    return pd.DataFrame({"group": levels, "persons": persons, "reference": reference}).join(parts)


def group_differences(fit: Fit) -> pd.DataFrame:
    """group, other, median and HDI of the first's mean less the other's, probability_higher."""
    levels, mean, _ = moments(fit)
    other, group = np.triu_indices(len(levels), 1)
    gaps, names = mean[:, group] - mean[:, other], np.array(levels, object)
    pairs = pd.DataFrame({"group": names[group], "other": names[other]})
    return pairs.join(median_and_hdi(gaps)).assign(probability_higher=(gaps > 0).mean(axis=0))


def ability_densities(fit: Fit) -> pd.DataFrame:
    """group, ability, median, low, high."""
    (levels, mean, sd), at = moments(fit, _DENSITY_DRAWS), abilities_of(fit)
    z = (at - mean[..., None]) / sd[..., None]
    density = np.exp(-(z**2) / 2) / (sd[..., None] * np.sqrt(2 * np.pi))
    parts = (
        pd.DataFrame({"group": level, "ability": at} | band(density[:, g]))
        for g, level in enumerate(levels)
    )
    return pd.concat(parts, ignore_index=True)


def booklet_design(fit: Fit) -> pd.DataFrame:
    """Groups × items: the share of a group's persons who answered the item."""
    groups, answered = fit.layout.design.groups, fit.responses.answered
    took_part = answered.any(axis=1)
    shares = [
        answered[took_part & (groups.index == g)].mean(axis=0) for g in range(len(groups.levels))
    ]
    return pd.DataFrame(shares, pd.Index(groups.levels, name="group"), list(fit.responses.items))


def links(fit: Fit) -> pd.DataFrame:
    """group, other, common_items, thin: the strongest chain that joins all groups, weakest first.

    An item bank is one more group in the chain. A link is thin if few of its groups' items make it.
    """
    layout = fit.layout
    names, seen = layout.design.groups.levels, items_seen(fit.responses, layout.design.groups)
    if fit.model.bank:
        names += ("the bank",)
        seen = np.vstack([seen, np.isin(np.arange(fit.responses.n_items), layout.known[0])])
    common = seen.astype(int) @ seen.T
    tree = minimum_spanning_tree(-np.triu(common, 1).astype(float)).toarray()
    rows = [
        (names[i], names[j], n, bool(n < min(FEWEST_COMMON_ITEMS, (seen[i] | seen[j]).sum())))
        for i, j in itertools.combinations(range(len(names)), 2)
        if (tree[i, j] or tree[j, i]) and (n := common[i, j])
    ]
    table = pd.DataFrame(rows, columns=["group", "other", "common_items", "thin"])
    return table.sort_values("common_items", kind="stable", ignore_index=True)
