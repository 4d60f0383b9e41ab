"""How often the proposed scales are the true ones, and what the analysis costs."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.records import recorded, timed
from irt_core.analysis.items.dimensionality import dimensionality
from irt_core.data.examples import load_example
from irt_core.data.responses import MISSING, Responses
from irt_core.simulation import simulate
from irt_core.study.generator import with_truth

Case = tuple[Responses, np.ndarray]  # with each item's true scale


def bfi(seed: int, n_persons: int) -> Case:
    """Persons at random, and the items shuffled under names that say nothing."""
    rng, whole = np.random.default_rng(seed), load_example("bfi")
    rows, order = rng.permutation(whole.n_persons)[:n_persons], rng.permutation(25)
    names = tuple(f"q{k + 1}" for k in range(25))
    scores, persons = whole.scores[rows][:, order], whole.persons[:n_persons]
    return Responses(scores, names, persons, categories=whole.categories), order // 5


def right_wrong(
    seed: int,
    n_persons: int,
    lengths: tuple[int, ...],
    *,
    spread: float = 1.0,
    guessing: float = 0.0,
    slope: float = 1.3,
    correlation: float = 0.5,
    booklets: int = 0,
) -> Case:
    """With booklets, each has two neighbouring blocks of items, and abler persons than the last."""
    rng, scale = np.random.default_rng(seed), np.repeat(range(len(lengths)), lengths)
    scale = rng.permutation(scale)
    shared, own = rng.normal(size=(n_persons, 1)), rng.normal(size=(n_persons, len(lengths)))
    ability = (np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own)[:, scale]
    booklet = rng.integers(max(booklets, 1), size=(n_persons, 1))
    a, b = slope * rng.lognormal(0, 0.25, len(scale)), rng.normal(0, spread, len(scale))
    chances = guessing + (1 - guessing) * expit(a * (ability + 0.2 * booklet - b))
    scores = (rng.random(chances.shape) < chances).astype(int)
    if booklets:
        block = np.arange(len(scale)) * (booklets + 1) // len(scale)
        scores[(block != booklet) & (block != booklet + 1)] = MISSING
    return with_truth(scores, {}), scale


def rated(seed: int, n_persons: int, n_items: int) -> Case:
    responses = simulate(n_persons, n_items, response="graded", n_categories=5, seed=seed)
    return responses, np.zeros(n_items, int)


CASES: dict[str, tuple[int, Callable[[int], Case]]] = {
    "bfi, 400 persons": (100, lambda s: bfi(s, 400)),
    "bfi, 1,000 persons": (30, lambda s: bfi(s, 1000)),
    "bfi, all 2,800": (10, lambda s: bfi(s, 2800)),
    "One: 60 × 20": (40, lambda s: right_wrong(s, 60, (20,))),
    "One: 500 × 30, difficulty SD 2": (40, lambda s: right_wrong(s, 500, (30,), spread=2)),
    "One: 4,000 × 30, difficulty SD 2": (20, lambda s: right_wrong(s, 4000, (30,), spread=2)),
    "One: 3PL, 4,000 × 40, steep": (
        20,
        lambda s: right_wrong(s, 4000, (40,), spread=1.3, guessing=0.25, slope=2.2),
    ),
    "One: five booklets, 2,000 × 48": (20, lambda s: right_wrong(s, 2000, (48,), booklets=5)),
    "One: rated, 1,000 × 20": (20, lambda s: rated(s, 1000, 20)),
    "Two of 10 at 0.5, 500 persons": (40, lambda s: right_wrong(s, 500, (10, 10))),
    "Two of 10 at 0.7, 1,000 persons": (
        40,
        lambda s: right_wrong(s, 1000, (10, 10), correlation=0.7),
    ),
    "Three of 14, 7 and 5 at 0.5, 1,000 persons": (40, lambda s: right_wrong(s, 1000, (14, 7, 5))),
    "Two of 24 at 0.5 in five booklets, 3,000 persons": (
        20,
        lambda s: right_wrong(s, 3000, (24, 24), booklets=5),
    ),
    "One: rated, 20,000 × 300": (1, lambda s: rated(s, 20_000, 300)),
    "Five of 100 at 0.5, 10,000 persons": (1, lambda s: right_wrong(s, 10_000, (100,) * 5)),
}


def proposal(case: str, seed: int) -> dict[str, float]:
    responses, true = CASES[case][1](seed)
    found, seconds = timed(lambda: dimensionality(responses))
    proposed = found.items.set_index("item")["scale"][list(responses.items)].to_numpy()
    table = pd.crosstab(true, proposed).to_numpy()
    same_number, in_place = table.shape[0] == table.shape[1], table.max(axis=1).sum() / len(true)
    return {
        "right number": float(same_number),
        "exact": float(same_number and in_place == 1),
        "items in place": float(in_place),
        "CPU-seconds": seconds,
    }


def proposals() -> pd.DataFrame:
    rows = []
    for case, (count, _) in CASES.items():
        found = pd.DataFrame(recorded(proposal, case, seed) for seed in range(1, count + 1))
        rows.append({"case": case, "data sets": count, **found.mean()})
    return pd.DataFrame(rows)
