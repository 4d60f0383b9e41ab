"""What the user says about covariates: missing codes, decimal marks, and who must have them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from irt_core.data.numbers import MARKS, parse, read_numbers, with_decimal_mark
from irt_core.data.reading.matching import matches, matching
from irt_core.data.reading.reading import Code, Reading
from irt_core.data.responses import Responses
from irt_core.data.values import as_text, canonical, counted, listed
from irt_core.errors import InputError

_NO_GROUP, _MOST_GROUPS = ("-9", "-99", "-999", "-9999"), 12


def covariate_codes(
    reading: Reading, covariates: Collection[str], items: Collection[str]
) -> list[Code]:
    """The missing codes that name a covariate. All others are the items'."""
    names = {name.casefold() for name in covariates}
    named = (code for code in reading.missing if code.item and code.item not in items)
    return [code for code in named if str(code.item).casefold() in names]


def thousands_notes(covariates: pd.DataFrame) -> list[str]:
    notes = []
    for name, texts in covariates.items():
        if not texts.str.contains(r"\d[.,]\d{3}\b").any():
            continue
        numbers = read_numbers(texts)
        if numbers.grouped.any() and np.isfinite(numbers.values).mean() > 0.5:
            row = int(numbers.grouped.argmax())
            notes.append(f"In {name!r}, {texts.iloc[row]!r} is {as_text(numbers.values[row])}.")
    return notes


def without_coded_groups(responses: Responses, reading: Reading) -> Responses:
    """Among a few groups, −99 is none: nobody would be asked about it, as for a number."""
    table, notes = responses.covariates.copy(), list(responses.notes)
    for name, texts in responses.covariates.items():
        values = texts.dropna().unique()
        codes = [text for text in values[:_MOST_GROUPS] if canonical(text) in _NO_GROUP]
        signed = sum(text.startswith(("-", "−")) for text in values[:_MOST_GROUPS])
        is_stated = any(matches(given, [str(name)]) for given in reading.as_written)
        if len(values) <= _MOST_GROUPS and 0 < len(codes) == signed and not is_stated:
            table[name] = texts.mask(coded := texts.isin(codes))
            notes.append(
                f"In {name!r}, {listed(codes)} is missing ({counted(coded.sum(), 'cell')})."
            )
    return replace(responses, covariates=table, notes=tuple(notes))


def with_covariates_read(responses: Responses, reading: Reading) -> Responses:
    columns = [str(name) for name in responses.covariates]
    codes = covariate_codes(reading, columns, responses.items)
    if not (codes or reading.decimal or reading.as_written or reading.require):
        return responses
    table, notes = responses.covariates.copy(), list(responses.notes)
    for mark, given in reading.decimal:
        for name in matching(str(given), columns):
            table[name] = with_decimal_mark(table[name], MARKS[mark])
            notes.append(f"The decimal mark of {name!r} is a {mark}.")
    for value, given in codes:
        for name in matching(str(given), columns):
            if (coded := _holds(table[name], value)).any():
                table[name] = table[name].mask(coded)
                notes.append(f"In {name!r}, {value!r} is missing ({counted(coded.sum(), 'cell')}).")
    as_written = [name for given in reading.as_written for name in matching(given, columns)]
    if as_written:
        notes.append(f"Numbers taken as they are written: {listed(as_written)}.")
    responses = replace(
        responses,
        covariates=table,
        notes=tuple(notes),
        as_written=tuple(dict.fromkeys([*responses.as_written, *as_written])),
    )
    required = [name for given in reading.require for name in matching(given, columns)]
    return _with_all_of(responses, required) if required else responses


def _holds(texts: pd.Series, value: str) -> np.ndarray:
    """Numbers match by size: 99.0 is 99, and 99,000 is not."""
    numbers = parse(texts)
    same_text = (texts.fillna("").map(canonical) == value).to_numpy(bool)
    return np.where(np.isnan(numbers), same_text, numbers == parse(pd.Series([value]))[0])


def _with_all_of(responses: Responses, required: list[str]) -> Responses:
    keep = (responses.covariates[required].fillna("") != "").all(axis=1).to_numpy()
    if keep.all():
        return responses
    if keep.sum() < 2:
        raise InputError(f"Fewer than 2 persons have a value for {listed(required)}.")
    persons = np.array(responses.persons, object)
    note = (
        f"Left out for lack of {listed(required)}: {counted(int((~keep).sum()), 'person')} "
        f"({listed(persons[~keep], 3)})."
    )
    return replace(
        responses,
        scores=responses.scores[keep],
        persons=tuple(persons[keep]),
        covariates=responses.covariates[keep].reset_index(drop=True),
        choices={item: chosen[keep] for item, chosen in responses.choices.items()},
        # Without the choices, the options could not be counted again.
        options=responses.options if responses.choices else pd.DataFrame(),
        notes=(*responses.notes, note),
        truth=None,
        weights=None if responses.weights is None else responses.weights[keep],
    )
