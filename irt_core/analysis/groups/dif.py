"""Differential item functioning: which items differ between groups, and what that does."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from irt_core.analysis.items.curves import abilities_of, band, item_positions
from irt_core.analysis.items.slopes import without_difficulty
from irt_core.data.values import counted, listed
from irt_core.errors import InputError
from irt_core.models.dif import DIFDesign
from irt_core.models.item_prior.scales import has_difficulty
from irt_core.models.layout import Layout
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Draws, Fit, thinned
from irt_core.posterior.intervals import median_and_hdi
from irt_core.posterior.strata import items_in_group

NEGLIGIBLE_B, NEGLIGIBLE_A_RATIO = 0.25, 1.4
RULE = (
    "An item is flagged when it is more probable than not that two groups typically differ on it "
    f"by more than {NEGLIGIBLE_B} in difficulty, or by a factor of more than {NEGLIGIBLE_A_RATIO} "
    "in discrimination."
)
STATUSES = ("flagged", "not flagged", "anchor", "not testable")
_DRAWS, _CURVE_DRAWS, _CURVE_CELLS = 4000, 200, 30_000


def dif_items(fit: Fit) -> pd.DataFrame:
    """One row per item, the most probable DIF first. Only tested items have numbers.

    item, status, probability (of more than negligible DIF), groups (how many saw it); b_effect and
    log_a_effect, each with the _low and _high of its HDI; hardest_for. With two groups an effect is
    the other group's value less the reference's, and with more it is the range over the groups.
    """
    layout, dif = _laid_out(fit)
    shifts = thinned({name: fit.effects[f"dif_{name}"] for name in ("b", "log_a")}, _DRAWS)
    limits = {"b": NEGLIGIBLE_B, "log_a": np.log(NEGLIGIBLE_A_RATIO)}
    reference, tested = _reference(layout, dif), np.flatnonzero(dif.tested)
    effects = {name: np.empty((len(shifts["b"]), len(tested))) for name in shifts}
    beyond, hardest = np.zeros(effects["b"].shape, bool), []
    for position, item in enumerate(tested):
        groups = np.flatnonzero(dif.seen[:, item])
        own = {name: x[:, layout.cells[groups, item]] for name, x in shifts.items()}
        hardest.append(dif.groups.levels[groups[own["b"].mean(axis=0).argmax()]])
        for name, x in own.items():
            # The root mean square of all pairs' differences, which does not grow with their number.
            beyond[:, position] |= np.sqrt(2) * x.std(axis=1, ddof=1) > limits[name]
            two = len(dif.groups.levels) == 2
            effects[name][:, position] = (
                x[:, 1 - reference] - x[:, reference] if two else np.ptp(x, 1)
            )
    numbers = pd.concat(
        median_and_hdi(x).set_axis([f"{name}_{end}" for end in ("effect", "low", "high")], axis=1).T
        for name, x in effects.items()
    ).T.assign(probability=beyond.mean(axis=0), hardest_for=hardest)
    rows = numbers.set_axis(tested).reindex(range(fit.responses.n_items))
    groups = dif.seen.sum(axis=0)
    status = np.select([groups < 2, ~dif.tested, rows["probability"] > 0.5], [3, 2, 0], 1)
    # Shifting the difficulty of a flat item changes nothing, so finding no shift shows nothing.
    flat = np.isin(fit.responses.items, list(without_difficulty(fit))) | ~fit.responses.varies
    rows.loc[flat, ["b_effect", "b_low", "b_high", "hardest_for"]] = np.nan
    flat &= ~(has_difficulty(-fit.draws["a"]) & fit.responses.varies)  # a reversed one is tested
    rows.loc[flat & (status == 1)] = np.nan
    status[flat & (status == 1)] = 3
    rows = rows.assign(item=fit.responses.items, status=np.array(STATUSES)[status], groups=groups)
    order = np.lexsort((-rows["b_effect"].abs(), -rows["probability"], status))
    first = ["item", "status", "probability", "groups"]
    return rows.iloc[order][first + [name for name in rows if name not in first]].reset_index(
        drop=True
    )


def dif_verdict(items: pd.DataFrame) -> str:
    """From `dif_items`."""
    tested, unlike = (
        items[items["probability"].notna()],
        "for equally able persons of different groups",
    )
    if tested.empty:
        return "No item can be tested for DIF."
    count = counted(len(tested), "tested item")
    flagged = tested["status"] == "flagged"
    if flagged.any():
        names = listed(tested["item"][flagged])
        return f"Of {count}, these probably work differently {unlike}: {names}."
    return (
        f"None of {count} is more likely than not to work differently {unlike}; the highest chance "
        f"is {tested['probability'].max():.0%}. Small groups can hide such items."
    )


def compared_groups(fit: Fit) -> tuple[str, ...]:
    """The DIF groups, the reference first."""
    layout, dif = _laid_out(fit)
    reference = dif.groups.levels[_reference(layout, dif)]
    return reference, *(level for level in dif.groups.levels if level != reference)


def dif_curves(fit: Fit, item: str) -> pd.DataFrame:
    """group, ability, median, low, high: the item's expected score in each group that saw it."""
    layout, dif = _laid_out(fit)
    abilities, position = abilities_of(fit), item_positions(fit, [item])
    draws = fit.item_draws(_CURVE_DRAWS), thinned(fit.effects, _CURVE_DRAWS)
    curves = {
        dif.groups.levels[group]: _total(
            layout, items_in_group(layout, *draws, group), position, abilities
        )
        for group in np.flatnonzero(dif.seen[:, position[0]]).tolist()
    }
    return _bands(curves, abilities)


def total_score_effect(fit: Fit) -> pd.DataFrame:
    """group, ability, median, low, high: the points that DIF gives a group at equal ability.

    Two groups are compared on the items that both saw. Of more, each is compared with the items'
    average version, on the items that it saw.
    """
    layout, dif = _laid_out(fit)
    abilities, reference = abilities_of(fit)[::2], _reference(layout, dif)
    n_draws = int(np.clip(_CURVE_CELLS // dif.seen.sum(), 40, _CURVE_DRAWS))
    items, effects = fit.item_draws(n_draws), thinned(fit.effects, n_draws)
    two = len(dif.groups.levels) == 2
    base = items_in_group(layout, items, effects, reference) if two else items
    gains = {}
    for group in [1 - reference] if two else range(len(dif.groups.levels)):
        used = np.flatnonzero(dif.seen[group] & dif.tested)
        own, other = (
            _total(layout, version, used, abilities)
            for version in (items_in_group(layout, items, effects, group), base)
        )
        gains[dif.groups.levels[group]] = own - other
    return _bands(gains, abilities)


def _total(layout: Layout, items: Draws, used: Sequence[int] | np.ndarray, at: Vector) -> Vector:
    total = np.zeros((len(items["a"]), len(at)))
    for item in used:
        one = {name: values[:, [item]] for name, values in items.items()}
        total += layout.model.curves.expected_score(one, at)[:, 0]
    return total


def _bands(curves: dict[str, Vector], abilities: Vector) -> pd.DataFrame:
    parts = [pd.DataFrame({"group": g, "ability": abilities} | band(x)) for g, x in curves.items()]
    columns = ["group", "ability", "median", "low", "high"]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def _laid_out(fit: Fit) -> tuple[Layout, DIFDesign]:
    layout = fit.layout
    if not layout.dif:
        raise InputError("This fit's items are the same in every group. Fit a model with DIF.")
    return layout, layout.dif


def _reference(layout: Layout, dif: DIFDesign) -> int:
    return (layout.design.reference or 0) if layout.design.groups.name == dif.groups.name else 0
