"""Passages in a simulated test. Items are named after them: P1_1, P1_2, P2_3, and item9 in none."""

import numpy as np
from numpy.typing import NDArray

from irt_core.errors import InputError
from irt_core.models.latent.testlets import SPECIFIC, Testlets
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.models.response.base import Items, draw_scores, linear_predictor

_CELLS_AT_ONCE = 200_000


def item_names(n_items: int, n_testlets: int, lone_items: int) -> tuple[str, ...]:
    """In equal runs, and then the items that are in no passage."""
    if not 0 <= lone_items <= n_items - 2 * n_testlets:
        raise InputError("There must be two items for each passage, beside those that are in none.")
    runs = np.array_split(np.arange(n_items - lone_items), n_testlets)
    names = [f"P{t + 1}_{k + 1}" for t, run in enumerate(runs) for k in run]
    return (*names, *(f"item{k + 1}" for k in range(len(names), n_items)))


def respond(
    response: ResponseModel,
    items: Items,
    names: tuple[str, ...],
    abilities: Vector,
    sd: float,
    departure: float,
    rng: np.random.Generator,
) -> tuple[dict[str, Vector], NDArray[np.int8], dict[str, float]]:
    """The items with their slopes on passages, persons × items scores, and the passages' SDs."""
    passages = Testlets().passages(names)
    specific = items["a"] * sd + departure * rng.standard_normal(len(names))
    specific[passages.lone] = np.nan
    for own in passages.members:  # a factor and its negative are the same
        specific[own] *= -1 if specific[own] @ items["a"][own] < 0 else 1
    items, scores = {**items, SPECIFIC.name: specific}, []
    for part in np.array_split(abilities, 1 + len(abilities) * len(names) // _CELLS_AT_ONCE):
        logits = linear_predictor(items, part)
        for own in passages.members:
            logits[own] += specific[own, None] * rng.standard_normal(len(part))
        chances = response.probabilities_at(items, logits)
        scores.append(draw_scores(chances, rng.random(logits.shape)).T)
    sds = {name: round(float(x), 5) for name, x in passages.equivalent_sds(items).items()}
    return items, np.vstack(scores), sds
