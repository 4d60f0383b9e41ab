"""Covariate columns, which are stored as text, read as groups or as numbers."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector

# Words for occasions, which the alphabet would put in the wrong order.
_OCCASIONS = dict.fromkeys(("baseline", "before", "pre", "pretest"), -2)
_OCCASIONS |= {"mid": -1, "followup": 1}


@dataclass(frozen=True)
class Factor:
    name: str
    levels: tuple[str, ...]
    index: Indices  # each person's level

    def position(self, level: str) -> int:
        if (found := as_spelled(level, self.levels)) is None:
            raise InputError(f"{self.name!r} has no value {level!r}. It has {listed(self.levels)}.")
        return self.levels.index(found)


def factor(responses: Responses, *columns: str) -> Factor:
    """The combinations that occur, in natural order. Letter case does not make a new level."""
    texts = [_text(responses, column) for column in columns]
    keys = pd.MultiIndex.from_arrays([text.str.casefold() for text in texts])
    codes, _ = keys.factorize()
    firsts = np.unique(codes, return_index=True)[1]
    labels = [
        " / ".join(parts) for parts in zip(*(text.iloc[firsts] for text in texts), strict=True)
    ]
    order = sorted(range(len(labels)), key=lambda i: _natural(labels[i]))
    name = ":".join(str(text.name) for text in texts)
    return Factor(name, tuple(labels[i] for i in order), np.argsort(order)[codes])


def numbers(responses: Responses, column: str) -> Vector | None:
    """None if the column holds categories."""
    text = _text(responses, column)
    values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)
    is_number = np.isfinite(values)
    if is_number.all():
        return values
    if is_number.mean() > 0.5:
        row = int(is_number.argmin())
        raise InputError(
            f"{text.name!r} holds numbers, but person {responses.persons[row]!r} has "
            f"{text.iloc[row]!r}. Correct it, or write C({text.name}) if these are categories."
        )
    return None


def _text(responses: Responses, column: str) -> pd.Series:
    known = tuple(responses.covariates.columns)
    if (name := as_spelled(column, known)) is None:
        if as_spelled(column, responses.items):
            raise InputError(f"{column!r} was read as an item. Make it a covariate to use it here.")
        has = f"The covariates are {listed(known, 20)}." if known else "There are no covariates."
        raise InputError(f"The data have no covariate named {column!r}. {has}")
    text = responses.covariates[name].astype("str").fillna("").str.strip()
    absent, took_part = (text == "").to_numpy(), responses.answered.any(axis=1)
    if len(lacking := np.flatnonzero(absent & took_part)):
        raise InputError(
            f"{name!r} is missing for {len(lacking):,} of the persons: "
            f"{listed([responses.persons[row] for row in lacking], 5)}. Fill it in, or remove "
            "those rows; nobody is dropped automatically."
        )
    # A person with no answers adds nothing to a fit, so any value will do.
    return text.mask(absent, text.iloc[int(took_part.argmax())])


def as_spelled(wanted: str, names: tuple[str, ...]) -> str | None:
    """The name itself, or else the first that differs only in letter case."""
    loosely = (name for name in names if name.casefold() == wanted.strip().casefold())
    return wanted if wanted in names else next(loosely, None)


def _natural(label: str) -> list[str | int]:
    """So that wave 10 follows wave 2, and post follows pre."""
    parts = re.split(r"(\d{1,18})", label.casefold())
    occasion = _OCCASIONS.get(re.sub(r"[ _-]", "", label.casefold()), 0)
    return [occasion, *(int(part) if i % 2 else part for i, part in enumerate(parts))]
