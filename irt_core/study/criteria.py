"""Bias, error, width and coverage by condition, each with its Monte Carlo standard error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from irt_core.errors import InputError
from irt_core.study.results import STATUSES, Selection

CRITERIA = {
    "bias": "Bias",
    "relative_bias": "Relative bias",
    "absolute_bias": "Absolute bias",
    "rmse": "RMSE",
    "hdi_width": "Width of the 95% HDI",
    "coverage": "Coverage of the 95% HDI",
    "eti_width": "Width of the 2.5% to 97.5% interval",
    "eti_coverage": "Coverage of the 2.5% to 97.5% interval",
}
_STANDARD_ERROR = """
    sqrt(sum(if(
        data_sets > 1,
        size * size * {x}_var / data_sets,
        inflation * ({x}_sum - size * {x}_mean) ** 2
    ))) / sum(size) AS {x}_se"""


def summary(
    selection: Selection, by: Sequence[str], criteria: Sequence[str] = tuple(CRITERIA)
) -> pd.DataFrame:
    """A row for each group and item parameter. `fits` is how many the means rest on."""
    allowed = ("model", *selection.plan.factors, "replication")
    if unknown := [name for name in by if name not in allowed]:
        raise InputError(f"Cannot group by {unknown[0]!r}. Choose from {', '.join(allowed)}.")
    groups = list(dict.fromkeys(by))
    values = ["mse" if name == "rmse" else name for name in criteria]
    table = means(selection, "scores", [*groups, "parameter"], values)
    if "rmse" in criteria:
        table["rmse"] = np.sqrt(table["mse"])
        table["rmse_se"] = table["mse_se"] / (2 * table["rmse"])
    # A group whose fits were all left out keeps its rows, to show that.
    parameters = pd.DataFrame({"parameter": selection.parameters})
    rows = counts(selection, groups).merge(parameters, how="cross")
    unused = rows["converged"] + rows["flagged"] == 0
    table = rows.merge(table, "left") if len(table) else rows.assign(fits=np.nan)
    table = table[table["fits"].notna() | unused]
    errors = [f"{name}_se" for name in criteria]
    table = table.reindex(columns=[*groups, "parameter", "fits", *criteria, *errors, *STATUSES[1:]])
    table["fits"] = table["fits"].fillna(0).astype(int)
    return selection.in_order(table, [*groups, "parameter"])


def counts(selection: Selection, by: Sequence[str] = ()) -> pd.DataFrame:
    """How many fits ended in each status."""
    columns = [*by, *(f"count(*) FILTER (status = '{name}') AS {name}" for name in STATUSES)]
    return selection.in_order(
        selection.query(f"SELECT {', '.join(columns)} FROM fits GROUP BY ALL"), by
    )


def means(
    selection: Selection,
    source: str,
    by: Sequence[str],
    values: Sequence[str],
    **frames: pd.DataFrame,
) -> pd.DataFrame:
    """Means over the fits in `source`, a table or subquery, with standard errors as VALUE_se.

    Only replications are random: the conditions are fixed, and the items and models of one data
    set share its luck. So the variance is that between the data sets within each condition. A
    condition with one data set has none, and adds its distance from the group's mean instead,
    which errs on the large side.
    """
    groups = ", ".join(by)

    def each(template: str) -> str:
        return ", ".join(template.format(x=name) for name in values)

    table = selection.query(
        f"""
        WITH by_data_set AS (
            SELECT {groups}, condition, count(*) AS n, {each("sum({x}) AS {x}")}
            FROM {source} GROUP BY {groups}, condition, replication
        ), by_condition AS (
            SELECT {groups}, count(*) AS data_sets, sum(n)::DOUBLE AS size,
                {each("sum({x}) AS {x}_sum, var_samp({x} / n) AS {x}_var")}
            FROM by_data_set GROUP BY {groups}, condition
        ), with_means AS (
            SELECT *, {each("sum({x}_sum) OVER whole / sum(size) OVER whole AS {x}_mean")},
                sum(data_sets) OVER whole / nullif(sum(data_sets) OVER whole - 1, 0) AS inflation
            FROM by_condition WINDOW whole AS (PARTITION BY {groups})
        )
        SELECT {groups}, sum(size)::INT AS fits, {each("any_value({x}_mean) AS {x}")},
            {each(_STANDARD_ERROR)}
        FROM with_means GROUP BY {groups}
        """,
        **frames,
    )
    return selection.in_order(table, by)
