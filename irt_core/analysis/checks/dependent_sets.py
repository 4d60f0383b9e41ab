"""From the pairs of items that a check flagged to a model with passages."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from irt_core.errors import InputError
from irt_core.models.editing import with_structure
from irt_core.models.latent.testlets import Testlet, Testlets, named_testlets
from irt_core.models.model import Model
from irt_core.posterior.fit import Fit

# Two sets of items are joined if their pairs have this mean z. A second, stricter try keeps apart
# sets that are alike only because one strong passage has taken the ability over.
_LEAST_MEAN_Z = (2.0, 3.5)
_MOST_Z = 6.0  # so that one close pair does not pull others in
# Passages account for the flagged pairs if this share lies within them.
_MOST_PAIRS = 0.6


def model_for_pairs(fit: Fit, pairs: pd.DataFrame) -> Model | None:
    """The fit's model, with passages for the items that are more alike than it predicts.

    `pairs` is the table of `odds_ratios` or `q3`. None if there is no such model to fit.
    """
    alike = pairs[pairs["flagged"] & (pairs["z"] > 0)]
    if alike.empty or fit.model.latent.multidimensional:
        return None
    items, now = fit.responses.items, fit.model.testlets or Testlets()
    present = fit.layout.passages.spelt_out(items) if fit.layout.passages else ()
    candidates = [] if present else [_by_name(items, alike)]
    candidates += [_clustered(items, pairs, present, least) for least in _LEAST_MEAN_Z]
    start = replace(fit.model, name=Model.name)
    if not start.item_prior.proper:  # maximum likelihood cannot fit passages
        start = replace(start, item_prior=Model().item_prior)
    for members in filter(None, candidates):
        same = {x.items for x in members} == {x.items for x in present}
        if same and not _accounts_for(present, alike):
            continue
        testlets = replace(now, bifactor=True) if same else replace(now, members=members)
        with suppress(InputError):
            model = with_structure(start, testlets=testlets)
            model.check(fit.responses)
            return None if model == fit.model else model
    return None


def _by_name(items: tuple[str, ...], alike: pd.DataFrame) -> tuple[Testlet, ...]:
    try:
        members = named_testlets(items)
    except InputError:
        return ()
    return members if _accounts_for(members, alike) else ()


def _accounts_for(members: tuple[Testlet, ...], alike: pd.DataFrame) -> bool:
    passage = {item: x.name for x in members for item in x.items}
    one, other = (alike[side].astype(str).map(passage) for side in ("item", "other"))
    return bool((one == other).mean() >= _MOST_PAIRS)


def _clustered(
    items: tuple[str, ...], pairs: pd.DataFrame, present: tuple[Testlet, ...], least: float
) -> tuple[Testlet, ...]:
    """By average linkage. The present passages stay whole, and a new one has a flagged pair."""
    from scipy.cluster.hierarchy import fcluster, linkage

    names = pd.Index(items)
    i, j = (names.get_indexer(pd.Index(pairs[side].astype(str))) for side in ("item", "other"))
    distance = np.full((len(items),) * 2, _MOST_Z + 1)
    distance[i, j] -= pairs["z"].fillna(0).clip(upper=_MOST_Z)
    old = [names.get_indexer(list(x.items)) for x in present]
    for own in old:
        distance[np.ix_(own, own)] = 0
    tree = linkage(distance[np.triu_indices(len(items), 1)], "average")
    cluster = fcluster(tree, _MOST_Z + 1 - least, "distance")
    inside = (pairs["flagged"] & (pairs["z"] > 0)).to_numpy() & (cluster[i] == cluster[j])
    named = {cluster[own[0]]: x.name for own, x in zip(old, present, strict=True)}
    unused = (f"set {n}" for n in range(1, 2 * len(items)) if f"set {n}" not in named.values())
    return tuple(
        Testlet(named.get(c) or next(unused), tuple(names[cluster == c]))
        for c in dict.fromkeys(cluster)
        if c in named or c in cluster[i[inside]]
    )
