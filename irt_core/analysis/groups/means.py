"""Groups or waves of persons: their abilities, their differences, and the items that link them."""

import itertools

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import minimum_spanning_tree

from irt_core.analysis.items.curves import abilities_of, band
from irt_core.errors import InputError
from irt_core.models.latent.density import Abilities
from irt_core.models.latent.parameters import MEAN, SD, by_group
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit, thinned
from irt_core.posterior.intervals import median_and_hdi

FEWEST_COMMON_ITEMS, _FEWEST_ANSWERS = 5, 5
_DRAWS, _DENSITY_DRAWS = 4000, 400


def moments(fit: Fit, n_draws: int = _DRAWS) -> tuple[tuple[str, ...], Vector, Vector]:
    """The groups or waves, with their means and SDs as (draw, group)."""
    design, draws = fit.layout.design, thinned(fit.draws, n_draws)
    if not design.has_moments:
        raise InputError("This fit has one group of persons, with mean 0 and SD 1.")
    return design.groups.levels, by_group(draws, MEAN, design), by_group(draws, SD, design)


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
    shapes = fit.model.latent.density(thinned(fit.effects, _DENSITY_DRAWS))
    density = np.exp(Abilities(mean, sd, shapes).log_density(at))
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
    An item counts for a group if its answers vary, and more than a stray few there gave one.
    """
    layout, responses = fit.layout, fit.responses
    groups, took_part = layout.design.groups, responses.answered.any(axis=1)
    names = groups.levels if len(groups.levels) > 1 else ("these data",)
    answers = np.array(
        [responses.answered[groups.index == g].sum(axis=0) for g in range(len(names))]
    )
    enough = np.minimum(np.bincount(groups.index, took_part) / 10, _FEWEST_ANSWERS)
    seen = (answers >= enough[:, None]) & (answers > 0) & responses.varies
    met = answers > 0
    if fit.model.bank:
        names += ("the bank",)
        known = np.isin(np.arange(responses.n_items), layout.known[0])
        seen, met = np.vstack([seen, known]), np.vstack([met, known])
    common = seen.astype(int) @ seen.T
    strength = common + (met.astype(int) @ met.T > 0) / 2
    tree = minimum_spanning_tree(-np.triu(strength, 1)).toarray()
    whole = (seen[:, None] | seen).sum(axis=2)
    thin = common < np.clip(whole, 1, FEWEST_COMMON_ITEMS)
    rows = [
        (names[i], names[j], common[i, j], bool(thin[i, j]))
        for i, j in itertools.combinations(range(len(names)), 2)
        if tree[i, j] or tree[j, i]
    ]
    table = pd.DataFrame(rows, columns=["group", "other", "common_items", "thin"])
    return table.sort_values("common_items", kind="stable", ignore_index=True)
