"""Estimates against the truth that simulated responses were made from."""

import pandas as pd

from irt_core.errors import InputError
from irt_core.fitting.result import Fit

ABILITY = "ability"


def against_truth(fit: Fit) -> pd.DataFrame:
    """name, parameter, truth, estimate, hdi_low, hdi_high, error, covered.

    An item's estimate is its median. Persons who answered follow, as parameter "ability", with
    their mean.
    """
    truth = fit.responses.truth
    if truth is None:
        raise InputError("Only simulated data have a known truth.")
    parts = [
        rows.assign(name=rows["item"], estimate=rows["median"], truth=truth.items[str(parameter)])
        for parameter, rows in fit.items.groupby("parameter", sort=False)
        if parameter in truth.items
    ]
    if len(persons := fit.persons):
        persons = persons.rename(columns={"person": "name", "mean": "estimate"})
        parts.append(persons.assign(parameter=ABILITY, truth=truth.abilities).query("answered > 0"))
    columns = ["name", "parameter", "truth", "estimate", "hdi_low", "hdi_high"]
    rows = pd.concat([part[columns] for part in parts], ignore_index=True)
    return rows.assign(
        error=rows["estimate"] - rows["truth"],
        covered=rows["truth"].between(rows["hdi_low"], rows["hdi_high"]),
    )


def recovery(fit: Fit) -> pd.DataFrame:
    """parameter, estimates (how many), bias, rmse, hdi_width, coverage."""
    rows = against_truth(fit)
    rows = rows.assign(squared=rows["error"] ** 2, width=rows["hdi_high"] - rows["hdi_low"])
    summary = rows.groupby("parameter", sort=False).agg(
        estimates=("error", "size"),
        bias=("error", "mean"),
        rmse=("squared", "mean"),
        hdi_width=("width", "mean"),
        coverage=("covered", "mean"),
    )
    return summary.assign(rmse=summary["rmse"] ** 0.5).reset_index()
