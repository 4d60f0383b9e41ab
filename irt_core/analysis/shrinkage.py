"""What partial pooling did: the same data, fitted without it and with it."""

import numpy as np
import pandas as pd

from irt_core.analysis.items import item_estimates
from irt_core.analysis.names import family, noun
from irt_core.analysis.recovery import against_truth
from irt_core.errors import InputError
from irt_core.fitting.result import Fit
from irt_core.models.structure import structure

# Two runs of one model differ by a few per cent in their intervals, through sampling noise alone.
_NOTICEABLE = 0.03


def shrinkage(unpooled: Fit, pooled: Fit) -> pd.DataFrame:
    """One row per item and parameter.

    unpooled and pooled are medians, and narrowing is the share of the unpooled HDI's width that
    pooling removed. Simulated data add truth, each fit's absolute error and whether its HDI covered
    the truth, and closer.
    """
    if unpooled.responses.fingerprint != pooled.responses.fingerprint:
        raise InputError("These two fits are of different data, so they cannot be compared.")
    if unpooled.model.pooled or not pooled.model.pooled:
        raise InputError(
            "Shrinkage compares a fit without pooling to a fit with it, in that order."
        )
    if unpooled.model.response != pooled.model.response:
        raise InputError("These two fits differ in their response model, not only in pooling.")
    if structure(unpooled.model) != structure(pooled.model):
        raise InputError(
            "These two fits differ in their persons, DIF or bank, not only in pooling."
        )
    rows = _side(unpooled, "unpooled").merge(_side(pooled, "pooled"))
    if pooled.model.bank:
        rows = rows[~rows["item"].isin(pooled.model.bank.items)].reset_index(drop=True)
        if rows.empty:
            raise InputError("Every item is in the bank, so pooling has none to move.")
    if pooled.model.response.common_slope:  # one number for the whole test, which nothing pools
        rows = rows[rows["parameter"] != "a"].reset_index(drop=True)
    rows["shift"] = rows["pooled"] - rows["unpooled"]
    rows["narrowing"] = 1 - rows["pooled_width"] / rows["unpooled_width"]
    first = [*rows.filter(["item", "parameter", "between"]), "unpooled", "pooled", "shift"]
    first += ["unpooled_width", "pooled_width", "narrowing"]
    if "pooled_error" in rows and "unpooled_error" in rows:
        rows["closer"] = rows["pooled_error"] < rows["unpooled_error"]
        first += ["truth", "closer", "unpooled_error", "pooled_error"]
        first += ["unpooled_covered", "pooled_covered"]
    return rows[[*first, "rests_on_prior"]]


def in_order(one: Fit, other: Fit) -> tuple[Fit, Fit]:
    """As `shrinkage` takes them."""
    return (other, one) if one.model.pooled else (one, other)


def are_twins(one: Fit, other: Fit) -> bool:
    """Whether they can show what pooling did."""
    try:
        shrinkage(*in_order(one, other))
    except InputError:
        return False
    return True


def _side(fit: Fit, side: str) -> pd.DataFrame:
    rows = item_estimates(fit).rename(columns={"median": side, "hdi_width": f"{side}_width"})
    rows = rows.filter(["item", "parameter", "between", "rests_on_prior", side, f"{side}_width"])
    if fit.responses.truth is None:
        return rows
    known = against_truth(fit).rename(columns={"name": "item", "covered": f"{side}_covered"})
    known[f"{side}_error"] = known["error"].abs()
    columns = ["item", "parameter", "truth", f"{side}_error", f"{side}_covered"]
    return rows.merge(known[columns], how="left")


def shrinkage_summary(rows: pd.DataFrame) -> pd.DataFrame:
    """One row per parameter, with all thresholds as one. The narrowing is the median item's."""
    return pd.DataFrame(
        [
            {"parameter": parameter} | _summary(items)
            for parameter, items in rows.groupby(rows["parameter"].map(family), sort=False)
        ]
    )


def _summary(items: pd.DataFrame) -> dict[str, float]:
    sides = ("unpooled", "pooled")
    found = {
        "items": len(items),
        "narrower": int((items["narrowing"] > 0).sum()),
        "narrowing": items["narrowing"].median(),
    }
    found |= {f"{side}_spread": items[side].std() for side in sides}
    if "truth" in items and items["truth"].notna().all():
        found["closer"] = int(items["closer"].sum())
        found |= {f"{side}_rmse": np.sqrt((items[f"{side}_error"] ** 2).mean()) for side in sides}
        found |= {f"{side}_coverage": items[f"{side}_covered"].mean() for side in sides}
    return found


def headlines(summary: pd.DataFrame) -> dict[str, list[str]]:
    """For each parameter, a headline and then its details, in words that need no statistics."""
    return {row["parameter"]: _sentences(row) for _, row in summary.iterrows()}


def _sentences(row: pd.Series) -> list[str]:
    width = _change(1, 1 - row["narrowing"], "narrower", "wider")
    spread = _change(row["unpooled_spread"], row["pooled_spread"], "less", "more")
    sentences = [
        f"{noun(row['parameter']).capitalize()}: margins of error are "
        f"{width or 'about as wide'} with pooling",
        f"That is for the typical one; {row['narrower']} of {row['items']} narrowed.",
        f"Estimates are {spread or 'about as'} spread out.",
    ]
    if pd.notna(row.get("closer")):
        error = _change(row["unpooled_rmse"], row["pooled_rmse"], "smaller", "larger")
        sentences.append(
            f"{row['closer']:.0f} of {row['items']} ended closer to the truth, "
            f"and the overall error is {error or 'much the same'}."
        )
    return sentences


def _change(before: float, after: float, less: str, more: str) -> str | None:
    """Such as "25% narrower"; None when there is no change to speak of."""
    if before > 0 and abs(share := after / before - 1) >= _NOTICEABLE:
        return f"{abs(share):.0%} {less if share < 0 else more}"
    return None
