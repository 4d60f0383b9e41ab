"""Curves over ability: the posterior median, with a pointwise equal-tailed band."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from irt_core.analysis.items.estimates import median_items
from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.latent.parameters import SD, TOTAL_SD, by_group
from irt_core.models.priors import Vector
from irt_core.posterior.fit import HDI_PROBABILITY, Fit
from irt_core.posterior.passage_information import general_information

ABILITIES = np.linspace(-4, 4, 65)
_DRAWS = 400
_ITEMS_AT_ONCE = 10
# Draws × items × categories for a whole test's curve, where no short formula gives it.
_BUDGET, _FEWEST_DRAWS = 30_000, 100

Curve = Callable[[Mapping[str, Vector], Vector], Vector]


def abilities_of(fit: Fit) -> Vector:
    """Evenly spaced, between whole numbers that hold the persons of every group."""
    if not fit.effects:
        return ABILITIES
    mean, sd = (fit.effects[name].mean(axis=(0, 1)) for name in ("group_mean", "residual_sd"))
    if fit.model.latent.has_regression:
        sd = max(
            fit.draws[n].mean() for n, x in fit.parameters.items() if x.symbol == TOTAL_SD.symbol
        )
    elif fit.model.latent.has_waves:
        sd = by_group(fit.draws, SD, fit.layout.design).mean(axis=(0, 1))
    low, high = np.min(mean - 3.5 * sd), np.max(mean + 3.5 * sd)
    return np.linspace(np.floor(low), np.ceil(high), len(ABILITIES))


def item_curves(fit: Fit, items: Sequence[str]) -> pd.DataFrame:
    """item, ability, median, low, high: the expected score, or the chance of a right answer."""
    return _per_item(fit, items, fit.model.curves.expected_score)


def category_curves(fit: Fit, items: Sequence[str]) -> pd.DataFrame:
    """item, score, category, ability, median, low, high: the chance of each category."""
    abilities = abilities_of(fit)
    chances = fit.model.curves.probabilities(_draws_of(fit, items), abilities)
    rows = by_category(fit.responses, items, abilities, band(chances))
    return rows.reset_index(drop=True)


def by_category(
    responses: Responses, items: Sequence[str], ability: Vector, columns: Mapping[str, Vector]
) -> pd.DataFrame:
    """(item, score, point) arrays as rows, without the categories that an item lacks."""
    labels = [responses.labels[item] for item in items]
    shape = next(iter(columns.values())).shape
    exists = np.arange(shape[1]) < np.array([len(own) for own in labels])[:, None]
    item, score = np.nonzero(exists)
    names = {"item": pd.Index(items)[item], "score": score}
    rows = pd.DataFrame(names | {"category": [label for own in labels for label in own]})
    values = {"ability": np.broadcast_to(ability, shape), **columns}
    rows = rows.loc[rows.index.repeat(shape[2])]
    return rows.assign(**{name: x[exists].ravel() for name, x in values.items()})


def item_information(fit: Fit, items: Sequence[str]) -> pd.DataFrame:
    """item, ability, median, low, high."""
    return _per_item(fit, items, fit.model.curves.information)


def expected_score(fit: Fit) -> pd.DataFrame:
    """The test characteristic curve: ability, median, low, high."""
    return _summed(fit, fit.model.curves.expected_score)


def total_information(fit: Fit) -> pd.DataFrame:
    """The information of the whole test: ability, median, low, high."""
    if fit.model.testlets:  # a passage tells less than its items would apart
        abilities = abilities_of(fit)[::2]
        return pd.DataFrame({"ability": abilities} | band(general_information(fit, abilities)))
    return _summed(fit, fit.model.response.information)


def standard_error(total: pd.DataFrame) -> pd.DataFrame:
    """1 / √information, from `total_information`. Quantiles carry over, with the ends swapped."""
    errors = total[["median", "high", "low"]].pow(-0.5).set_axis(["median", "low", "high"], axis=1)
    return total[["ability"]].join(errors)


def most_informative(fit: Fit, at_most: int) -> pd.DataFrame:
    """item, ability, information at the median estimates, for the items with the highest peaks."""
    abilities = abilities_of(fit)
    curves = fit.model.curves.information(median_items(fit), abilities)
    best = np.argsort(-curves.max(axis=1), kind="stable")[:at_most]
    names = [fit.responses.items[k] for k in best]
    return _long(names, abilities, {"information": curves[best]})


def _per_item(fit: Fit, items: Sequence[str], curve: Curve) -> pd.DataFrame:
    abilities = abilities_of(fit)
    return _long(items, abilities, band(curve(_draws_of(fit, items), abilities)))


def item_positions(fit: Fit, items: Sequence[str]) -> np.ndarray:
    positions = pd.Index(fit.responses.items).get_indexer(list(items))
    if (positions < 0).any():
        raise InputError(f"No item is named {items[int(positions.argmin())]!r}.")
    return positions


def _draws_of(fit: Fit, items: Sequence[str]) -> dict[str, Vector]:
    positions = item_positions(fit, items)
    return {name: values[:, positions] for name, values in fit.item_draws(_DRAWS).items()}


def _summed(fit: Fit, curve: Curve) -> pd.DataFrame:
    """Items that nobody answered are no part of the test as it was taken."""
    used = np.flatnonzero(fit.responses.answered.any(axis=0))
    affordable = _BUDGET // (len(used) * fit.responses.n_categories.max())
    if not fit.model.testlets and (
        fit.model.response.has_sufficient_statistic or affordable >= _DRAWS
    ):
        draws, abilities = fit.item_draws(_DRAWS), abilities_of(fit)
    else:  # a sum over many items is smooth
        n_draws = _FEWEST_DRAWS if fit.model.testlets else max(affordable, _FEWEST_DRAWS)
        draws, abilities = fit.item_draws(n_draws), abilities_of(fit)[::2]
    chunks = np.split(used, range(_ITEMS_AT_ONCE, len(used), _ITEMS_AT_ONCE))
    parts = ({name: values[:, chunk] for name, values in draws.items()} for chunk in chunks)
    total = np.sum([curve(part, abilities).sum(axis=1) for part in parts], axis=0)
    return pd.DataFrame({"ability": abilities} | band(total))


def band(draws: Vector) -> dict[str, Vector]:
    tail = (1 - HDI_PROBABILITY) / 2
    median, low, high = np.quantile(draws, [0.5, tail, 1 - tail], axis=0)
    return {"median": median, "low": low, "high": high}


def _long(items: Sequence[str], abilities: Vector, columns: dict[str, Vector]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([items, abilities], names=["item", "ability"])
    return pd.DataFrame({name: x.ravel() for name, x in columns.items()}, index).reset_index()
