"""Several abilities behind one test. Items are named after their dimensions: A_1, A+B_5, B_9."""

from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from irt_core.models.latent.density import STANDARD
from irt_core.models.latent.dimensions import logits, overall, with_slopes
from irt_core.models.latent.loadings import Loadings
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.models.response.base import Items, draw_scores

# A cross-loading item's angle from its first dimension, in degrees.
_ANGLES = (15, 75)
_CELLS_AT_ONCE = 200_000


def item_names(n_items: int, n_dimensions: int, cross_loading: float) -> tuple[str, ...]:
    """In equal runs. That share of each run, at its end, is on the next dimension too."""
    names = []
    for i, run in enumerate(np.array_split(np.arange(n_items), n_dimensions)):
        own = ascii_uppercase[i]
        both = "+".join(sorted(own + ascii_uppercase[(i + 1) % n_dimensions]))
        pure = len(run) - int(cross_loading * len(run) + 0.5)
        names += [f"{own if n < pure else both}_{k + 1}" for n, k in enumerate(run)]
    return tuple(names)


def directed(items: Items, loadings: Loadings, rng: np.random.Generator) -> dict[str, Vector]:
    """With slopes for which a and b are MDISC and MDIFF."""
    loads = loadings.loads
    angle = np.radians(rng.uniform(*_ANGLES, len(loads))) * (loads.sum(axis=1) > 1)
    unit = np.where(loads.cumsum(axis=1) == 1, np.cos(angle)[:, None], np.sin(angle)[:, None])
    return with_slopes(items, items["a"][:, None] * unit, loadings)


def persons(
    loadings: Loadings, correlation: float, mean: Vector, sd: Vector, rng: np.random.Generator
) -> tuple[Vector, dict[str, Vector], dict[str, float]]:
    """Overall ability, each dimension's, and the true correlations, from (person, 1) moments."""
    size = len(loadings.names)
    matrix = correlation + (1 - correlation) * np.eye(size)
    each = mean + sd * (STANDARD.sample(rng, (len(mean), size)) @ np.linalg.cholesky(matrix).T)
    pairs = {pair.name: correlation for pair in loadings.correlations}
    return overall(each, matrix), dict(zip(loadings.names, each.T, strict=True)), pairs


def respond(
    response: ResponseModel, items: Items, abilities: Vector, rng: np.random.Generator
) -> NDArray[np.int8]:
    """Persons × items, from persons × dimensions."""
    parts = np.array_split(abilities, 1 + len(abilities) * len(items["a"]) // _CELLS_AT_ONCE)
    chances = (response.probabilities_at(items, logits(items, part)) for part in parts)
    return np.vstack([draw_scores(x, rng.random(x[:, 0].shape)).T for x in chances])
