"""Estimates in sentences, and columns in words."""

import re

import pandas as pd

from irt_core.analysis.names import HEADINGS
from irt_core.charts.estimates import ESTIMATE
from irt_core.digits import decimals

_MOST_FINDINGS = 6
_CODE_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_SHORT_FORMS = {"se": "standard error", "tau": "τ", "mu": "μ", "rho": "ρ"} | {
    word: word.upper() for word in ("sd", "rmse", "hdi", "ess", "dif", "mcse")
}


def heading(column: str) -> str:
    """Its entry in HEADINGS, or else its name taken apart. A dimension keeps its brackets."""
    name, bracket, rest = column.partition("[")
    if bracket:
        return f"{heading(name)} [{rest}"
    if name in HEADINGS or not _CODE_NAME.fullmatch(name):
        return HEADINGS.get(name, name)
    if name.endswith("_se"):
        return f"standard error of {heading(name.removesuffix('_se'))}"
    return " ".join(_SHORT_FORMS.get(word, word) for word in name.split("_"))


def is_share(column: str) -> bool:
    """Whether it is shown as a percentage."""
    return column.startswith(
        (
            "coverage",
            "narrowing",
            "probability",
            "p_dead",
            "p_pass",
            "p_reversed",
            "own_share",
            "information_share",
        )
    )


def blank_columns(rows: pd.DataFrame) -> list[str]:
    return [str(name) for name, x in rows.items() if len(x) and (x.isna() | x.isin([""])).all()]


def with_range(row: pd.Series) -> str:
    """All three have the decimals that the estimate needs, or its margin if that is larger."""
    digits = decimals(max(abs(row["median"]), (row["hdi_high"] - row["hdi_low"]) / 2))
    median, low, high = (f"{row[name]:z,.{digits}f}" for name in ESTIMATE)
    return f"{median} (95% range {low} to {high})"


def clarity(row: pd.Series) -> str:
    spans_zero = row["hdi_low"] < 0 < row["hdi_high"]
    return "chance could explain that" if spans_zero else "a clear difference"


def first_few(findings: list[str]) -> list[str]:
    if len(findings) <= _MOST_FINDINGS:
        return findings
    return [*findings[:_MOST_FINDINGS], f"A table has {len(findings) - _MOST_FINDINGS} more."]
