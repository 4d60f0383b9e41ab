"""A multidimensional fit: correlations, items as vectors and surfaces, and scores by dimension."""

from itertools import compress

import numpy as np
import pandas as pd

from irt_core.analysis.items.estimates import meaningful_items, median_items
from irt_core.analysis.items.slopes import without_difficulty
from irt_core.analysis.persons.scores import evenly_spaced, scored
from irt_core.errors import InputError
from irt_core.models.latent.dimensions import SLOPES, logits, slopes
from irt_core.models.latent.loadings import Loadings
from irt_core.posterior.fit import Fit
from irt_core.posterior.in_dimensions import DimensionIntegrator

_AXIS = np.linspace(-3, 3, 31)
_SURFACE_CELLS = 2_000_000
# Above this, two dimensions share over four fifths of their variance.
_NEARLY_ONE = 0.9


def loadings(fit: Fit) -> Loadings:
    if not fit.model.latent.multidimensional:
        raise InputError(f"{fit.model.name} has one dimension.")
    return fit.layout.loadings


def correlations(fit: Fit) -> pd.DataFrame:
    """first, second, median, hdi_low, hdi_high: between abilities, free of measurement error."""
    found = loadings(fit)
    rows = fit.population.set_index("parameter").loc[[pair.name for pair in found.correlations]]
    pairs = [(found.names[i], found.names[j]) for i, j in found.correlations.values()]
    table = pd.DataFrame(pairs, columns=["first", "second"])
    return table.join(rows[["median", "hdi_low", "hdi_high"]].reset_index(drop=True))


def correlation_verdict(table: pd.DataFrame) -> str:
    def pair(highest: str) -> str:
        row = table.loc[table[highest].idxmax()]
        size = "{median:z.2f} ({hdi_low:z.2f} to {hdi_high:z.2f})".format_map(row)
        return f"{row['first']} and {row['second']} correlate {size}"

    if table["hdi_high"].max() < _NEARLY_ONE and table["hdi_low"].min() > -_NEARLY_ONE:
        others = ", and no pair more" if len(table) > 1 else ""
        return f"The dimensions are distinct: {pair('median')}{others}."
    if table["hdi_low"].max() > _NEARLY_ONE:
        return f"Two dimensions are nearly one: {pair('hdi_low')}. One score for both loses little."
    table = table.assign(reach=np.maximum(table["hdi_high"], -table["hdi_low"]))
    return f"The data do not show that all dimensions are distinct: {pair('reach')}."


def item_table(fit: Fit) -> pd.DataFrame:
    """item, parameter (MDISC, MDIFF, slope on NAME, intercept, and the rest), and its summary."""
    names = {name: x.noun for name, x in fit.parameters.items()} | {"a": "MDISC", "b": "MDIFF"}
    names |= {SLOPES[i].name: f"slope on {name}" for i, name in enumerate(loadings(fit).names)}
    rows = meaningful_items(fit).assign(parameter=fit.items["parameter"].map(names))
    return rows[["item", "parameter", "median", "hdi_low", "hdi_high", "mean", "sd", "note"]]


def item_vectors(fit: Fit, x: str, y: str) -> pd.DataFrame:
    """Reckase's arrows, as seen in the plane of two dimensions, for the items on either.

    item, on (x, y or both), MDISC, MDIFF, angle (degrees from x), x0, y0, x1, y1. An arrow starts
    where the item is steepest, MDIFF from the origin along its direction, and is MDISC long.
    An item without a difficulty has none.
    """
    plane, items = _plane(fit, x, y), median_items(fit)
    vectors, loads = slopes(items), loadings(fit).loads[:, plane]
    unit = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))[:, plane]
    start, end = (unit * length[:, None] for length in (items["b"], items["b"] + items["a"]))
    columns = {
        "item": fit.responses.items,
        "on": np.select([loads.all(axis=1), loads[:, 0]], [f"{x} and {y}", x], y),
        "MDISC": items["a"],
        "MDIFF": items["b"],
        "angle": np.degrees(np.arctan2(unit[:, 1], unit[:, 0])),
    }
    ends = dict(zip(("x0", "y0", "x1", "y1"), np.hstack([start, end]).T, strict=True))
    drawn = loads.any(axis=1) & ~np.isin(fit.responses.items, list(without_difficulty(fit)))
    return pd.DataFrame(columns | ends)[drawn].reset_index(drop=True)


def items_in_plane(fit: Fit, x: str, y: str) -> list[str]:
    loads = loadings(fit).loads[:, _plane(fit, x, y)].sum(axis=1)
    return list(compress(fit.responses.items, loads))


def response_surface(fit: Fit, x: str, y: str, item: str | None = None) -> pd.DataFrame:
    """The share of its points to expect of an item, or with no item of the test.

    The posterior mean, with y down the rows and x across the columns. Other dimensions are at 0.
    """
    if item is not None and item not in fit.responses.items:
        raise InputError(f"No item is named {item!r}.")
    kept = [k for k, name in enumerate(fit.responses.items) if item in (None, name)]
    cells = len(kept) * (fit.responses.n_categories.max() - 1) * len(_AXIS) ** 2
    draws = fit.item_draws(int(np.clip(_SURFACE_CELLS // cells, 1, 400)))
    items = {name: values[:, kept] for name, values in draws.items()}
    abilities = np.zeros((len(_AXIS) ** 2, len(loadings(fit).names)))
    abilities[:, _plane(fit, x, y)] = np.dstack(np.meshgrid(_AXIS, _AXIS)).reshape(-1, 2)
    chances = fit.model.response.probabilities_at(items, logits(items, abilities))
    points = (np.arange(chances.shape[2]) @ chances).mean(axis=0).sum(axis=0)
    share = points / np.sum(fit.responses.n_categories[kept] - 1)
    axes = pd.Index(_AXIS, name=y), pd.Index(_AXIS, name=x)
    return pd.DataFrame(share.reshape(len(_AXIS), -1), *axes)


def score_pairs(fit: Fit, x: str, y: str, at_most: int = 2000) -> pd.DataFrame:
    """person, x, y, sd_x, sd_y, for persons evenly spaced through the file."""
    _plane(fit, x, y)
    persons = scored(fit)
    names = {f"mean[{x}]": "x", f"mean[{y}]": "y", f"sd[{x}]": "sd_x", f"sd[{y}]": "sd_y"}
    return persons.iloc[evenly_spaced(len(persons), at_most)][["person", *names]].rename(
        columns=names
    )


def likelihood_error(fit: Fit) -> float:
    """How far the summed log likelihood that LOO uses is from a finer one: an RMS over draws."""
    total = DimensionIntegrator(fit).log_likelihood_error(5)
    return float(np.sqrt(np.mean(np.square(total))))


def _plane(fit: Fit, x: str, y: str) -> list[int]:
    names = loadings(fit).names
    if x == y or not {x, y} <= set(names):
        raise InputError(f"Choose two different dimensions out of {', '.join(names)}.")
    return [names.index(x), names.index(y)]
