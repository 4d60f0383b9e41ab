"""A fit as a folder: one record that reopens it, and its main tables as files for people."""

import math
import warnings
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from irt_core.analysis.groups.dif import dif_items
from irt_core.analysis.items import intercepts
from irt_core.analysis.items.estimates import labelled_items
from irt_core.analysis.items.review import review_items
from irt_core.data.responses import Responses
from irt_core.errors import InputError, lacking
from irt_core.exports import csv_bytes
from irt_core.models.model import Model
from irt_core.models.model_file import model_to_json
from irt_core.models.structure import covariates_fingerprint
from irt_core.posterior.fit import Fit
from irt_core.store import record
from irt_core.store.atomic import write_files
from irt_core.store.migration import from_format_1

RECORD = "fit.zip"
_TABLES = tuple(field.name for field in fields(Fit) if field.type is pd.DataFrame)
_ALWAYS = (
    RECORD,
    "model.json",
    "diagnostics.json",
    "intercepts.csv",
    *(f"{t}.csv" for t in _TABLES),
)
# Not every saved fit has these, so one of them beside a fit may be the user's own. A fit's
# about.json says whether it wrote each.
_RECORDED = {"dif.csv": "dif", "review.csv": "review", "drift.csv": "drift"}
FILES = (*_ALWAYS, *_RECORDED)


def save_fit(fit: Fit, folder: str | Path) -> Path:
    """Saves a fit and its tables. It replaces an earlier fit in the folder, and no other file."""
    for note in write_fit(fit, Path(folder)).missing[len(fit.missing) :]:
        warnings.warn(note, stacklevel=2)
    return Path(folder)


def write_fit(fit: Fit, folder: Path) -> Fit:
    """Returns it as saved: a table that cannot be made is left out, and noted in `missing`."""
    check_destination(folder, fit.model)
    tables, earlier = {}, _written(folder)
    for name, make in _table_makers(fit).items():
        try:
            tables[f"{name}.csv"] = csv_bytes(make())
        except Exception as error:
            fit = replace(fit, missing=(*fit.missing, lacking(f"{name}.csv", error)))
    model = model_to_json(fit.model)
    about = about_responses(fit.responses) | {
        "model": model,
        "covariates": covariates_fingerprint(fit.model, fit.responses),
        **{key: name in tables for name, key in _RECORDED.items()},
        "seed": int(fit.seed),
        "engine": fit.engine,
        "provisional_for": fit.provisional_for and model_to_json(fit.provisional_for),
        "converged": bool(fit.diagnostics.converged),
    }
    diagnostics = {name: _json_value(x) for name, x in asdict(fit.diagnostics).items()}
    files = {
        # First, so that the folder is known as a fit's even if the rest is interrupted.
        RECORD: record.pack(record.members(fit), about),
        "model.json": model.encode(),
        "diagnostics.json": record.json_bytes(diagnostics | {"missing": fit.missing}),
    }
    write_files(folder, files | tables)
    for outdated in set(earlier) - set(files | tables):
        (folder / outdated).unlink(missing_ok=True)
    return fit


def fit_tables(fit: Fit) -> dict[str, pd.DataFrame]:
    return {name: make() for name, make in _table_makers(fit).items()}


def _table_makers(fit: Fit) -> dict[str, Callable[[], pd.DataFrame]]:
    formula = fit.model.formula
    return {
        "review": partial(review_items, fit),
        **{name: partial(getattr, fit, name) for name in _TABLES},
        "items": lambda: labelled_items(fit).assign(formula=formula),
        "intercepts": lambda: labelled_items(intercepts.as_intercepts(fit)).assign(
            formula=f"{formula}; {intercepts.FORMULA}"
        ),
        **({"dif": partial(dif_items, fit)} if fit.model.dif else {}),
        **({} if fit.anchors is None else {"drift": fit.anchors.copy}),
    }


def load_fit(folder: str | Path) -> Fit:
    """A fit as `save_fit`, `irt-workbench fit` or the dashboard saved it. Needs no Stan."""
    path = Path(folder) / RECORD
    if not path.exists():
        raise InputError(f"{folder} is not a saved fit: it has no {RECORD}.")
    fit = record.read(path, Fit)
    return from_format_1(fit) if record.read_about(path)["format_version"] == 1 else fit


def check_destination(folder: Path, model: Model | None = None) -> None:
    """Refuse a place where saving a fit would fail, or overwrite anything but an earlier fit."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Name a folder to save the fit in.")
    if (folder / RECORD).exists():
        try:
            record.read_about(folder / RECORD)
        except record.UnreadableError as error:
            raise InputError(f"{error} Choose another folder for the fit.") from None
    needed = {"dif.csv": model and model.dif, "drift.csv": model and model.bank}
    names = [name for name in FILES if needed.get(name, True)]
    ours = _written(folder)
    if taken := [name for name in names if name not in ours and (folder / name).exists()]:
        raise InputError(
            f"{folder} has a {taken[0]} that is not part of a saved fit, and saving would "
            "overwrite it. Choose another folder."
        )


def is_part_of_fit(path: Path) -> bool:
    return path.name.lower() in FILES and path.with_name(RECORD).exists()


def about_responses(responses: Responses) -> dict[str, Any]:
    return {
        "created": datetime.now(UTC).isoformat(),
        "data_name": responses.name,
        "fingerprint": responses.fingerprint,
        "n_persons": responses.n_persons,
        "n_items": responses.n_items,
    }


def _written(folder: Path) -> list[str]:
    """The files that belong to the fit in this folder, if there is one."""
    if not (folder / RECORD).exists():
        return []
    about = record.read_about(folder / RECORD)
    return [*_ALWAYS, *(name for name, key in _RECORDED.items() if about.get(key))]


def _json_value(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
