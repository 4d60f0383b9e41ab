"""From one row per person, with columns such as calm_t1, to one row per person and wave."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irt_core.data.files.frames import column_of
from irt_core.data.limits import check_size
from irt_core.data.reading.distractors import with_options
from irt_core.data.reading.read import Source, read_responses
from irt_core.data.responses import MISSING, Responses
from irt_core.data.values import counted, listed
from irt_core.errors import InputError

PERSON, WAVE = "person", "wave"
_WAVE = r"(?:(?:t|w|time|wave)[ _.]?0*(?P<number>\d{1,4})|(?P<word>pre|post))"
_ITEM = r"(?P<item>.+?)"
_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (rf"{_ITEM}(?:[ _.-]|(?<=\d)){_WAVE}", rf"{_WAVE}[ _.-]{_ITEM}")
]


def has_wave_columns(responses: Responses) -> bool:
    return len({found[1] for found in map(_split, responses.items) if found}) > 1


def columns_of(item: str, columns: Iterable[str]) -> list[str]:
    """Those that stacking makes into this item."""
    return [x for x in columns if (found := _split(x)) and found[0].casefold() == item.casefold()]


def stack_waves(source: Source, **options: Any) -> Responses:
    """Turns wide longitudinal data (q1_t1, q1_t2...) into a row for each person in each wave.

    It adds the covariates `person` and `wave`. A wave that a person missed is an unanswered row.
    The source and the options are those of `read_responses`.
    """
    responses = read_responses(source, **options)
    split = [_split(name) for name in responses.items]
    if unmarked := [name for name, found in zip(responses.items, split, strict=True) if not found]:
        raise InputError(
            f"To be stacked, every item's name needs its wave, as in calm_t1, w2_calm or calm_pre. "
            f"These have none: {listed(unmarked)}."
        )
    if taken := [name for name in responses.covariates if str(name).casefold() in (PERSON, WAVE)]:
        raise InputError(f"Stacking adds a column {taken[0]!r}. Rename or ignore the one there is.")
    columns: dict[str, dict[str, int]] = defaultdict(dict)
    spelled: dict[str, str] = {}
    for at, (item, wave) in enumerate(filter(None, split)):
        if columns[spelled.setdefault(item.casefold(), item)].setdefault(wave, at) != at:
            raise InputError(f"Two columns hold {item!r} in wave {wave}.")
    waves = sorted({w for own in columns.values() for w in own}, key=_order)
    check_size(responses.n_persons * len(waves), len(columns))

    scores = np.full((responses.n_persons, len(waves), len(columns)), MISSING, np.int8)
    fullest = []
    for k, own in enumerate(columns.values()):
        fullest.append(responses.items[max(own.values(), key=responses.n_categories.__getitem__)])
        for wave, at in own.items():
            scale = _on_scale_of(fullest[-1], responses.items[at], responses)
            scores[:, waves.index(wave), k] = scale[responses.scores[:, at]]
    rows = np.repeat(np.arange(responses.n_persons), len(waves))
    person, wave_of = np.array(responses.persons, object)[rows], waves * responses.n_persons
    others = {name: column.to_numpy()[rows] for name, column in responses.covariates.items()}
    pairs = zip(columns, fullest, strict=True)
    note = (
        f"Stacked to one row per person and wave: {counted(responses.n_persons, 'person')}, "
        f"{counted(len(waves), 'wave')} and {counted(len(columns), 'item')}."
    )
    stacked = Responses(
        scores.reshape(len(rows), -1),
        items=tuple(columns),
        persons=tuple(f"{who}/{when}" for who, when in zip(person, wave_of, strict=True)),
        name=f"{responses.name}, by wave",
        covariates=pd.DataFrame({PERSON: person, WAVE: wave_of, **others}, dtype="str"),
        notes=(*responses.notes, note),
        categories=tuple(responses.labels[name] for name in fullest if responses.categories),
        coding={item: responses.coding[name] for item, name in pairs if name in responses.coding},
        as_written=responses.as_written,
        weights=responses.person_weights[rows],
        weight_column=responses.weight_column,
    )
    names = {
        x: {waves.index(w): responses.items[at] for w, at in columns[x].items()} for x in columns
    }
    return _with_options(stacked, responses, names)


def _with_options(
    stacked: Responses, wide: Responses, columns: Mapping[str, Mapping[int, str]]
) -> Responses:
    """Of the items that have one key in all their waves. `columns` has each wave's column."""
    answers, coding = {}, dict(stacked.coding)
    for item, names in columns.items():
        codings = [wide.coding_of(name) for name in names.values()]
        if (
            wide.choices.keys() >= {*names.values()}
            and len({x.key.casefold() for x in codings}) < 2
        ):
            texts = np.full((wide.n_persons, stacked.n_persons // wide.n_persons), "", object)
            for wave, name in names.items():
                options = wide.options["option"][wide.options["item"] == name]
                texts[:, wave] = np.array([*options, ""], object)[wide.choices[name]]
            answers[item] = column_of(pd.Series(texts.ravel()))
            scores = {value: score for own in codings for value, score in own.scores.items()}
            coding[item] = replace(coding[item], scores=scores)
    return with_options(replace(stacked, coding=coding), answers)


def _split(name: str) -> tuple[str, str] | None:
    match = next(filter(None, (pattern.fullmatch(name) for pattern in _NAMES)), None)
    return (match["item"], match["number"] or match["word"].lower()) if match else None


def _order(wave: str) -> float:
    return {"pre": -1.0, "post": np.inf}.get(wave) or int(wave)


def _on_scale_of(fullest: str, item: str, responses: Responses) -> np.ndarray:
    """Each score's index among the other column's categories; MISSING, being -1, picks the last."""
    scale, own = responses.labels[fullest], responses.labels[item]
    indices = [scale.index(label) for label in own if label in scale]
    turned = responses.coding_of(item).reversed != responses.coding_of(fullest).reversed
    if len(indices) < len(own) or indices != sorted(indices) or turned:
        raise InputError(
            f"{item!r} and {fullest!r} are one item, but their scales or directions differ: "
            f"{listed(own)} against {listed(scale)}. Give them the same."
        )
    return np.array([*indices, MISSING], np.int8)
