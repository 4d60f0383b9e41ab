"""A study's factors, columns and selections in words."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from irt_core.analysis.accuracy import NEGLIGIBLE
from irt_core.analysis.names import noun
from irt_core.exports import safe_file_name
from irt_core.study.catalogue import SHIPPED, is_inside, own_studies
from irt_core.study.criteria import CRITERIA
from irt_core.study.results import SelectedFits

FACTORS = {
    "n_persons": "Persons (N)",
    "n_items": "Items (K)",
    "tau_a": "True τ_a",
    "tau_b": "True τ_b",
    "rho": "Correlation ρ",
    "missing": "Share missing",
    "response": "True response model",
    "n_categories": "Categories, if rated",
    "n_dimensions": "Dimensions, if several",
    "correlation": "Correlation of dimensions",
    "n_testlets": "Passages (testlets)",
    "testlet_sd": "SD of a passage",
    "departure": "Bifactor: SD of slopes around a × SD",
    "lone_items": "Items in no passage",
    "cross_loading": "Share of items on two dimensions",
    "bad_items": "Share of bad items",
    "abilities": "True shape of abilities",
    "skewness": "Skewness, if not normal",
    "n_groups": "Groups",
    "n_waves": "Waves",
    "last_mean": "Mean of the last group or wave",
    "last_sd": "SD of the last group or wave",
    "shared_items": "Share of items in common",
    "dif_items": "Items with DIF",
    "dif_shift": "DIF: shift in difficulty",
    "wave_correlation": "Correlation of waves",
    "dropout": "Share who leave each time",
    "n_schools": "Schools",
    "classes_per_school": "Classes in a school",
    "sd_school": "SD of schools",
    "sd_class": "SD of classes",
    "age": "Effect of a year of age",
    "sd_age": "SD of age's effect over schools",
    "gender": "Girls above boys",
    "urban": "Urban schools above rural",
}
_SHORT = {"n_persons": "N", "n_items": "K", "tau_a": "τ_a", "tau_b": "τ_b", "rho": "ρ"}
_HEADINGS = {
    **FACTORS,
    **CRITERIA,
    "beyond": f"Share beyond ±{NEGLIGIBLE}",
    "truth": "True value",
    "sd": "SD",
    "q1": "Lower quartile",
    "q3": "Upper quartile",
    "hdi_low": "95% from",
    "hdi_high": "to",
    "tau_class": "Size of τ_a",
    "r": "Correlation",
    "mean_r": "Mean correlation",
    "mean_published": "Mean published correlation",
    "df": "Degrees of freedom",
    "p": "p-value",
    "eta_squared": "η²",
    "partial_eta_squared": "Partial η²",
    "rmse": "RMSE",
    "change": "Change in RMSE",
    "fit": "Fit number",
    "max_r_hat": "Highest R-hat",
    "min_ess_bulk": "Lowest bulk ESS",
    "runaway": "Ran away",
}
_LONGEST_FILE_NAME = 60


def factor_title(factor: str) -> str:
    return FACTORS.get(factor, factor.replace("_", " ").capitalize())


def short_title(factor: str) -> str:
    return _SHORT.get(factor, factor.removeprefix("n_").replace("_", " "))


def parameter_title(parameter: str) -> str:
    """The population's keep the names that they have in a fit."""
    return parameter if noun(parameter) == parameter else noun(parameter).capitalize()


def study_titles(home: Path) -> dict[str, str]:
    """By folder. A shipped study goes by its name, which outlasts an upgrade."""
    own = {str(at): at.name if is_inside(home, at) else str(at) for at in own_studies(home)}
    return SHIPPED | own


def level_text(level: object) -> str:
    return f"{level:,g}" if isinstance(level, float) else str(level)


def heading(column: str) -> str:
    """A standard error stands right after its value, in tables that are shown."""
    if column.endswith("_se"):
        return "its SE"
    return _HEADINGS.get(column, (column[:1].upper() + column[1:]).replace("_", " "))


def in_words(frame: pd.DataFrame) -> pd.DataFrame:
    """For display: each standard error beside its value, and cells in words. Columns keep names."""
    order = [x for name in frame if not name.endswith("_se") for x in (name, f"{name}_se")]
    words = {
        "parameter": noun,
        "criterion": CRITERIA.__getitem__,
        "effect": lambda effect: " × ".join(map(short_title, effect.split(" × "))),
    }
    shown = frame[[name for name in order if name in frame]]
    return shown.assign(**{name: frame[name].map(words[name]) for name in words if name in frame})


def levels_text(selection: SelectedFits, factors: Iterable[str]) -> str:
    return "; ".join(
        f"{factor_title(name)}: {', '.join(map(level_text, selection.levels(name)))}"
        for name in factors
    )


def file_name(selection: SelectedFits, what: str = "") -> str:
    """Without a suffix. It names the study and the filter; a long one ends in a hash of them."""
    choices = [
        "-".join([{"n_persons": "N", "n_items": "K"}.get(name, name), *map(level_text, levels)])
        for name, levels in selection.filters.items()
    ]
    switches = {
        "means": selection.estimate == "mean",
        "unconverged kept": selection.keep_unconverged,
        "paired": selection.paired,
    }
    parts = [selection.folder.resolve().name, what, *choices, *filter(switches.get, switches)]
    name = re.sub(r"[^\w.]+", "-", "_".join(filter(None, parts)))
    if len(name) > _LONGEST_FILE_NAME:
        start = safe_file_name("_".join(filter(None, [parts[0][:20], *parts[1:]])))
        name = f"{start[: _LONGEST_FILE_NAME - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return safe_file_name(name)
