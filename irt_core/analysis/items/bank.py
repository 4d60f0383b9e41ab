"""New items beside those of the bank whose scale they were put on, and the bank's drift."""

import numpy as np
import pandas as pd

from irt_core.analysis.items.estimates import meaningful_items
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.posterior import drift
from irt_core.posterior.fit import Fit

SOURCES = ("new", "bank", "bank, not in these data")


def items_on_scale(fit: Fit) -> pd.DataFrame:
    """item, source, a and b with the _low and _high of their HDIs, and bank_a and bank_b.

    A drifted anchor that was estimated afresh counts as new.
    """
    if not (bank := fit.model.bank):
        raise InputError("This fit has no item bank.")
    values = bank.values(fit.model.response)[0]
    known = pd.DataFrame({"bank_a": np.exp(values[:, 0]), "bank_b": values[:, 1]}, list(bank.items))
    items = meaningful_items(fit)
    own = [
        items[items["parameter"] == name]
        .set_index("item")[["median", "hdi_low", "hdi_high"]]
        .set_axis([name, f"{name}_low", f"{name}_high"], axis=1)
        for name in "ab"
    ]
    rows = pd.concat([*own, known], axis=1)
    is_new = rows["bank_a"].isna() | rows.index.isin(fit.layout.drifted)
    source = np.select([is_new, rows["a"].notna()], [0, 1], 2)
    rows.insert(0, "source", np.array(SOURCES)[source])
    return rows.iloc[source.argsort(kind="stable")].rename_axis("item").reset_index()


def has_drift(fit: Fit) -> bool:
    return fit.anchors is not None and bool((fit.anchors["status"] == drift.DRIFTED).any())


def drift_findings(fit: Fit) -> list[str]:
    """Which anchors drifted and what the fit did with them. Empty if none was checked."""
    if fit.anchors is None or not fit.model.bank:
        return []
    found = drift.drift_sentence(fit.anchors, "the bank")
    if fit.layout.drifted:
        found += (
            " Such an item is estimated afresh, and the other anchors set the scale. To hold it "
            "all the same, keep the drifted anchors: on the Model page, with --keep-drifted, or "
            "with the bank's keep_drifted."
        )
    elif has_drift(fit) and fit.model.bank.keep_drifted:
        found += " They were kept as you asked, so their change passes for one in ability."
    elif has_drift(fit):
        found += (
            " Too few are left to say which have kept their meaning, so all were kept, and the "
            "scale cannot be trusted. Check that the bank is for these items, scored alike, and "
            "take out of it those that have changed."
        )
    return [found]


def drift_methods(fit: Fit) -> str:
    freed = listed(fit.layout.drifted, 30)
    done = f"Estimated afresh, as drifted: {freed}." if freed else "None was estimated afresh."
    return f"The bank's anchors were first tested for drift. {drift.METHOD} {done}"
