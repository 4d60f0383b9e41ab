"""Whether another option of a multiple-choice item behaves more like the right one than its key."""

import numpy as np
import pandas as pd

from irt_core.data.responses import Responses
from irt_core.data.values import canonical
from irt_core.models.priors import Vector

# One-sided 1%. The wrong options of a sound item lie far below 0, so they never come near it.
CLEAR_Z = 2.33
_COLUMNS = ["item", "key", "key_correlation", "option", "option_correlation", "choosers", "z"]
_FEWEST_CHOOSERS = 3


def rival_options(responses: Responses) -> pd.DataFrame:
    """A row for each keyed item on which an option beats the key; z says how clearly.

    item, key, key_correlation, option, option_correlation, choosers, z. A correlation is of making
    that choice with the score on the other items. To beat the key, an option needs both a higher
    correlation and abler choosers: a hard item's tempting wrong answer may have the first alone.
    """
    if responses.options.empty:
        return pd.DataFrame(columns=_COLUMNS)
    spreads, rows = dict(zip(responses.items, _rest_sds(responses), strict=True)), []
    for item, options in responses.options.groupby("item", sort=False):
        chosen = options[(options["count"] > 0) & options["mean_score"].notna()]
        counts = chosen["weight" if "weight" in chosen else "count"].to_numpy(float)
        means = chosen["mean_score"].to_numpy()
        keyed, spread = chosen["is_key"].to_numpy(bool), spreads.get(str(item), 0)
        if len(chosen) < 2 or not spread > 0:
            continue
        total, overall = counts.sum(), np.average(means, weights=counts)
        correlations = (means - overall) / spread * np.sqrt(counts / (total - counts))
        key_mean, key_correlation = -np.inf, 0.0
        if keyed.any() and not keyed.all():
            key_mean, n = np.average(means[keyed], weights=counts[keyed]), counts[keyed].sum()
            key_correlation = (key_mean - overall) / spread * np.sqrt(n / (total - n))
        known = responses.coding_of(str(item)).scores
        answers = np.array([canonical(option) in known for option in chosen["option"]])
        rivals = answers & ~keyed & (means > key_mean) & (counts >= _FEWEST_CHOOSERS)
        best = np.where(rivals, correlations, -np.inf).argmax()
        if rivals.any() and correlations[best] > max(key_correlation, 0):
            key = " or ".join(options["option"][options["is_key"]])
            option, r = chosen["option"].iloc[best], correlations[best]
            rows.append((item, key, key_correlation, option, r, int(counts[best]), r * total**0.5))
    return pd.DataFrame(rows, columns=_COLUMNS)


def better_keys(responses: Responses) -> dict[str, str]:
    """Item -> the option that clearly beats its key."""
    rivals = rival_options(responses)
    clear = rivals[rivals["z"] > CLEAR_Z]
    return dict(zip(clear["item"], clear["option"], strict=True))


def _rest_sds(responses: Responses) -> Vector:
    """For each item, the SD among its takers of their share of the points on the other items."""
    tops = (responses.n_categories - 1).astype(np.int8)
    points = responses.scores.clip(0).sum(axis=1)
    possible, sds = (responses.answered * tops).sum(axis=1), np.zeros(responses.n_items)
    for k, top in enumerate(tops):
        takers = responses.answered[:, k] & (possible > top)
        if (weights := responses.person_weights[takers]).any():
            rest = (points[takers] - responses.scores[takers, k]) / (possible[takers] - top)
            sds[k] = np.sqrt(np.cov(rest, aweights=weights, ddof=0))
    return sds
