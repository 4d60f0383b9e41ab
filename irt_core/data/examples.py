"""Real data sets that come with the product. example_files/NOTICE.md gives their terms."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from irt_core.data.coding import ItemCoding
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
    file: str = ""  # if not named as the example is
    prefix: str = ""  # of the items' names, in a file of several scales
    scale: tuple[str, ...] = ()  # the labels of a rating's values, which count up from `lowest`
    lowest: int = 0
    features: Callable[[str], dict[str, str]] | None = None  # of an item, from its name


_ICAR_CREDIT = "Condon & Revelle (2014), Intelligence 43, 52–64; from the R package psychTools"
_VERBAL_CREDIT = (
    "De Boeck & Wilson (2004), Explanatory Item Response Models, Springer; from the R package lme4"
)


def _verbal_features(item: str) -> dict[str, str]:
    """From a name such as S1WantCurse. Others are to blame in the first two scenes."""
    scene, mode, behaviour = item[:2], item[2:-5].lower(), item[-5:].lower()
    situation = "other" if scene in ("S1", "S2") else "self"
    return {"mode": mode, "situation": situation, "behaviour": behaviour, "scene": scene}


def _personality(title: str, prefix: str, remark: str) -> Example:
    size = "five" if prefix else "25"
    return Example(
        title,
        f"2,800 persons rate how well {size} statements describe them, from 1 to 6. {remark}",
        "Revelle's SAPA project, with items from Goldberg's International Personality Item Pool; "
        "from the R package psychTools",
        "GPL ≥ 2",
        covariates=("gender", "age"),
        file="bfi",
        prefix=prefix,
        scale=tuple("123456"),
        lowest=1,
    )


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
        _VERBAL_CREDIT,
        "GPL ≥ 2",
        covariates=("gender", "anger"),
        features=_verbal_features,
    ),
    "verbal-aggression-rated": Example(
        "Verbal aggression, rated",
        "The same 24 items, with “no”, “perhaps” and “yes” kept apart.",
        _VERBAL_CREDIT,
        "GPL ≥ 2",
        covariates=("gender", "anger"),
        scale=("no", "perhaps", "yes"),
        features=_verbal_features,
    ),
    "bfi": _personality("Big Five personality", "", "They form five scales."),
    "bfi-agreeableness": _personality("Agreeableness", "A", "A1 is worded in reverse."),
    "bfi-neuroticism": _personality("Neuroticism", "N", "All five run the same way."),
}


def load_example(key: str) -> Responses:
    """A real data set that comes with the product. Its `notes` give its credit and licence.

    Args:
        key: Dichotomous: "icar", "icar-100", "lsat7", "verbal-aggression". Polytomous:
            "verbal-aggression-rated", "bfi-agreeableness", "bfi-neuroticism", and "bfi" with
            all five scales.
    """
    if key not in EXAMPLES:
        raise InputError(f"There is no example {key!r}. Choose from: {', '.join(EXAMPLES)}.")
    example = EXAMPLES[key]
    cells = pd.read_csv(FOLDER / f"{example.file or key}.csv", dtype=str)
    items = cells.drop(columns=["id", *example.covariates])
    items = items.loc[:, items.columns.str.startswith(example.prefix)]
    scores = {str(example.lowest + score): score for score in range(len(example.scale) or 2)}
    features = pd.DataFrame()
    if example.features:
        features = pd.DataFrame(map(example.features, items), items.columns.rename("item"))
    return Responses(
        (items.astype(float) - example.lowest).fillna(MISSING).to_numpy(np.int8),
        items=tuple(items.columns),
        persons=tuple(cells["id"]),
        name=example.title,
        covariates=cells[list(example.covariates)],
        notes=(f"Data: {example.credit}. Licence: {example.licence}.",),
        categories=(example.scale,) * items.shape[1] if example.scale else (),
        coding=dict.fromkeys(items.columns, ItemCoding(scores)),
        item_features=features,
    )
