"""The item review: a verdict on each item, and the numbers behind it.

A slope that is free to be negative speaks for itself. Under any other model an item is judged by
its item-rest correlation, since the prior or the common slope would make every item look sound.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irt_core.analysis.checks.groups import Mask
from irt_core.analysis.items import classical
from irt_core.analysis.items.dimensionality import separate_scales
from irt_core.analysis.items.estimates import meaningful_items
from irt_core.analysis.items.keys import CLEAR_Z, rival_options
from irt_core.analysis.items.slopes import (
    comparable_slopes,
    item_sets,
    signed_slopes,
    without_difficulty,
)
from irt_core.analysis.items.variation import without_variation
from irt_core.data.artefacts import computed_items
from irt_core.data.responses import Responses
from irt_core.data.values import counted, listed
from irt_core.models.patterns import Indices
from irt_core.posterior.fit import Fit

# From the gravest down.
VERDICTS = (
    CHECK_KEY,
    REVERSED,
    OTHER_SCALE,
    REDUNDANT,
    WEAK,
    TOO_STEEP,
    UNSURE,
    NOT_JUDGED,
    KEEP,
) = (
    "check key",
    "reversed",
    "other scale",
    "redundant",
    "weak",
    "too steep",
    "unsure",
    "not judged",
    "keep",
)
DEAD_SLOPE, WEAK_SLOPE, STEEP_SLOPE = 0.3, 0.5, 4.0  # see `comparable_slopes`
WEAK_CORRELATION = 0.15  # about that of a weak slope, on a test of middling length
FEWEST_ANSWERS = 10
_SURE, _SURELY_FLAT, _OWN_Z = 0.975, 0.8, 1.0
_DOUBT, _LIKELY_Z = 0.05, 1.64  # the same level, as a chance and in standard errors


def review_items(fit: Fit) -> pd.DataFrame:
    """A verdict on each item, such as keep, weak, reversed or check key, in the file's order.

    The columns are item, verdict, answered, proportion_correct (proportion_of_maximum for rated
    data), item_rest_correlation, slope with slope_low and slope_high, p_dead_or_reversed,
    p_reversed, key, suggested_key and reason. The probabilities are missing where the model cannot
    give them, and so is the slope of an item that is not judged.
    """
    responses, evidence = fit.responses, _evidence(fit)
    constant, computed = without_variation(responses), computed_items(responses)
    rivals = {rival.item: rival for rival in rival_options(responses).itertuples()}
    verdicts = []
    item: Any
    for item in evidence.itertuples():
        if not item.judged:
            why = constant.get(item.item, f"it has only {counted(item.answered, 'answer')}")
            verdict = NOT_JUDGED, f"{why[0].upper()}{why[1:]}, so nothing shows how it works."
        elif parts := computed.get(item.item):
            verdict = REDUNDANT, f"Its score follows from {listed(parts)}, so they count twice."
        else:
            verdict = _by_correlation(item) if np.isnan(item.p_reversed) else _by_slope(item)
        verdicts.append(_with_key(item, rivals.get(item.item), *verdict))
    words = pd.DataFrame(verdicts, columns=["verdict", "suggested_key", "reason"], dtype="str")
    rows = pd.concat([evidence["item"], words.pop("verdict")], axis=1)
    rows = rows.join(evidence.loc[:, "answered":"key"]).join(words)
    rows.loc[_of_other_scales(fit, rows), ["verdict", "reason"]] = (
        OTHER_SCALE,
        "It agrees with a scale of its own, which one dimension cannot hold. Do not reverse it.",
    )
    for sets in open_directions(fit, rows):
        for own, other in ((sets.opposed, sets.others), (sets.others, sets.opposed)):
            rows.loc[rows["item"].isin(own) & rows["verdict"].isin([KEEP, REVERSED]), "reason"] = (
                f"Its set of {len(own):,} runs against a set of {len(other):,}, so item-rest "
                "correlations cancel until one is reversed."
            )
    return rows


def _of_other_scales(fit: Fit, review: pd.DataFrame) -> pd.Series:
    """Items that fall only because their whole scale runs against the one that the fit follows."""
    falls = review["verdict"] == REVERSED
    if fit.model.latent.multidimensional or not falls.any() or not separate_scales(fit.responses):
        return falls & False
    found = classical.directions_by_scale(fit.responses)
    doubtful = [item for x in found for item in x.opposed + (x.others if x.balanced else ())]
    within = classical.item_statistics(fit.responses, separate_scales(fit.responses))
    return falls & ~review["item"].isin(doubtful) & (within["item_rest_correlation"] > 0)


def gravest_first(review: pd.DataFrame) -> pd.DataFrame:
    return review.sort_values("verdict", key=lambda x: x.map(VERDICTS.index), kind="stable")


def surely_reversed(review: pd.DataFrame) -> list[str]:
    sure = (review["verdict"] == REVERSED) & ~(review["p_reversed"] < _SURE)
    return list(review["item"][sure])


def open_directions(fit: Fit, review: pd.DataFrame) -> list[classical.Directions]:
    """Sets of items of which a third or more run against the others: the user must say which is up.

    There is one at most, or one for each dimension. A bank settles the direction by itself.
    """
    found = []
    for own in [] if fit.model.bank else _scales(fit, review):
        rows = review.iloc[own]
        rows = rows[~rows["verdict"].isin([NOT_JUDGED, CHECK_KEY, OTHER_SCALE])]
        opposed = rows["verdict"] == REVERSED
        sets = classical.Directions(tuple(rows["item"][opposed]), tuple(rows["item"][~opposed]))
        choice = any(map(fit.responses.is_multiple_choice, rows["item"]))  # its key sets what is up
        # Among items that all say next to nothing, half lean down by chance.
        signal = surely_reversed(rows) or (rows["verdict"] == KEEP).any()
        if sets.opposed and sets.others and sets.balanced and signal and not choice:
            found.append(sets)
    return found


def _scales(fit: Fit, review: pd.DataFrame) -> list[Indices]:
    """The fit's dimensions; or, if it has only one and some items fall, the data's own scales."""
    falls = review["verdict"].isin([REVERSED, OTHER_SCALE]).any()
    if len(sets := item_sets(fit)) == 1 and falls and (own := separate_scales(fit.responses)):
        return [np.flatnonzero(np.isin(fit.responses.items, x.items)) for x in own]
    return sets


def _evidence(fit: Fit) -> pd.DataFrame:
    """The review's numbers, up to `key`, and then what else its verdicts rest on."""
    responses, slopes, measure = (
        fit.responses,
        comparable_slopes(fit),
        classical.measure(fit.responses),
    )
    rows = classical.item_statistics(responses)[
        ["item", "answered", measure, "item_rest_correlation"]
    ]
    judged = responses.varies & (rows["answered"].to_numpy() >= FEWEST_ANSWERS)
    signed = signed_slopes(fit) & judged
    estimates = meaningful_items(fit).query("parameter == 'a'")
    columns = {"slope": "median", "slope_low": "hdi_low", "slope_high": "hdi_high"}
    rows = rows.assign(
        **{name: np.where(judged, estimates[own], np.nan) for name, own in columns.items()},
        p_dead_or_reversed=np.where(signed, (slopes < DEAD_SLOPE).mean(axis=0), np.nan),
        p_reversed=np.where(signed, (slopes < 0).mean(axis=0), np.nan),
        key=[responses.coding_of(item).key for item in responses.items],
        judged=judged,
        points=rows[measure],
        multiple_choice=[responses.is_multiple_choice(item) for item in responses.items],
        rises=~rows["item"].isin(list(without_difficulty(fit))),
        p_flat=(abs(slopes) < DEAD_SLOPE).mean(axis=0),
        p_weak=(slopes < WEAK_SLOPE).mean(axis=0),
        p_steep=(slopes > STEEP_SLOPE).mean(axis=0),
    )
    falling = rows["p_reversed"].to_numpy() > 0.5 if signed.any() else None
    return rows.join(pd.concat(_agreement(responses, own, falling) for own in item_sets(fit)))


def _by_slope(item: Any) -> tuple[str, str]:
    if item.p_reversed > 0.5 and item.p_flat < _SURELY_FLAT:
        if item.p_reversed < _SURE:
            return REVERSED, "It probably runs against the other items, but may only be flat."
        return REVERSED, "Those who score high on the other items score low on it."
    if item.p_dead_or_reversed > 0.5:
        return WEAK, "Its curve is probably flat: it says next to nothing about ability."
    if item.p_weak > 0.5:
        return WEAK, "Its curve probably rises so little that it adds little."
    # Pooling vouches for an item from the others' slopes, so its own answers must agree.
    return _sound(item, item.rises and item.p_reversed < _DOUBT and item.z > _OWN_Z)


def _by_correlation(item: Any) -> tuple[str, str]:
    if np.isnan(item.z):
        return NOT_JUDGED, "Its takers' other answers do not vary, so nothing shows how it works."
    if item.opposed or item.z < -CLEAR_Z:
        return REVERSED, "It runs against the other items, which this fit's slope cannot show."
    if item.agreement < WEAK_CORRELATION:
        return WEAK, "In these answers it hardly goes with the other items, whatever its slope."
    return _sound(item, item.rises and item.z > _LIKELY_Z)


def _sound(item: Any, clearly: bool) -> tuple[str, str]:
    if not clearly:
        return UNSURE, "It probably works, but these answers do not rule out a flat curve."
    if item.p_steep > _SURE:
        return TOO_STEEP, "It is steeper than real items are: does it repeat or sum up other items?"
    return KEEP, "Those who score high on the other items score higher on it too."


def _with_key(item: Any, rival: Any, verdict: str, reason: str) -> tuple[str, str, str]:
    """For an item that falls, a wrong key is likely beforehand, so less evidence will do."""
    if rival and rival.z > (_LIKELY_Z if verdict == REVERSED else CLEAR_Z):
        reason = (
            f"Option {rival.option!r} goes with ability better than the key, {rival.key!r}: their "
            f"item-rest correlations are {rival.option_correlation:z.2f} and "
            f"{rival.key_correlation:z.2f}."
        )
        return CHECK_KEY, rival.option, reason
    if item.key and item.answered >= FEWEST_ANSWERS and item.points == 0:
        return CHECK_KEY, "", f"Nobody chose the key, {item.key!r}, and no other option stands out."
    if verdict == REVERSED and item.multiple_choice:
        reason += " No other option stands out as the answer, so consider dropping it."
    return verdict, "", reason


def _agreement(responses: Responses, own: Indices, falling: Mask | None) -> pd.DataFrame:
    """opposed; agreement, the item-rest correlation once the opposed items are turned; and its z.

    Without that, the correlations would cancel where many items are reversed. The opposed items are
    those with falling slopes, if the model has such, or else those that the correlations show.
    """
    part = responses.of_items(own)
    if falling is None:
        found = classical.directions(part)
        opposed = np.isin(part.items, found.opposed if found else ())
    else:
        opposed = falling[own]
    tops = (part.n_categories - 1).astype(np.int8)
    part = replace(part, scores=np.where(opposed & part.answered, tops - part.scores, part.scores))
    agreement = classical.item_statistics(part)["item_rest_correlation"].to_numpy()
    z = agreement * np.sqrt(part.effective_weights @ part.answered)
    return pd.DataFrame({"opposed": opposed, "agreement": agreement, "z": z}, own)
