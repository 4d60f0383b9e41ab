"""Real data sets that come with the product. example_files/NOTICE.md gives their terms."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from irt_core.data.responses import MISSING, Responses
from irt_core.errors import InputError

FOLDER = Path(__file__).with_name("example_files")


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    credit: str
    licence: str
    covariates: tuple[str, ...] = ()


_ICAR_CREDIT = "Condon & Revelle (2014), Intelligence 43, 52–64; from the R package psychTools"

EXAMPLES = {
    "icar-100": Example(
        "ICAR pilot sample",
        "100 persons drawn at random from the ICAR ability test, 16 items. "
        "A sample this small is where pooling matters most.",
        _ICAR_CREDIT,
        "GPL ≥ 2",
    ),
    "icar": Example(
        "ICAR ability test",
        "1,525 persons and 16 items of verbal reasoning, letter series, matrices and rotation, "
        "with some responses missing.",
        _ICAR_CREDIT,
        "GPL ≥ 2",
    ),
    "lsat7": Example(
        "LSAT section 7",
        "1,000 persons and 5 items of the Law School Admission Test: the textbook example.",
        "Bock & Lieberman (1970), Psychometrika 35, 179–197; from the R package mirt",
        "GPL ≥ 3",
    ),
    "verbal-aggression": Example(
        "Verbal aggression",
        "316 persons say whether they would curse, scold or shout, or want to, in four "
        "frustrating situations: 24 items, with “perhaps” and “yes” scored 1.",
        "De Boeck & Wilson (2004), Explanatory Item Response Models, Springer; "
        "from the R package lme4",
        "GPL ≥ 2",
        covariates=("gender", "anger"),
    ),
}


def load_example(key: str) -> Responses:
    if key not in EXAMPLES:
        raise InputError(f"There is no example {key!r}. Choose from: {', '.join(EXAMPLES)}.")
    example = EXAMPLES[key]
    cells = pd.read_csv(FOLDER / f"{key}.csv", dtype=str)
    items = cells.drop(columns=["id", *example.covariates])
    return Responses(
        items.astype(float).fillna(MISSING).to_numpy(np.int8),
        items=tuple(items.columns),
        persons=tuple(cells["id"]),
        name=example.title,
        covariates=cells[list(example.covariates)],
        notes=(f"Data: {example.credit}. Licence: {example.licence}.",),
    )
