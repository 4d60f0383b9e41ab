"""From a file to responses. docs/file-formats.md gives the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from irt_core.data.files.formats import file_bytes, read_grid
from irt_core.data.files.frames import grid_of
from irt_core.data.files.grid import CellGrid, Records
from irt_core.data.limits import check_size
from irt_core.data.questions import Findings, OpenQuestion, Question
from irt_core.data.reading import plausibility, saved, weights
from irt_core.data.reading.arrangement import Described, Items
from irt_core.data.reading.covariates import covariate_codes, thousands_notes, without_coded_groups
from irt_core.data.reading.distractors import with_choices
from irt_core.data.reading.edits import edited, reversed_items
from irt_core.data.reading.header import find_records, split_key_row
from irt_core.data.reading.key import load_key, match_key
from irt_core.data.reading.matching import check_values, matches
from irt_core.data.reading.new_answers import read_like
from irt_core.data.reading.orientation import has_items_in_rows
from irt_core.data.reading.persons import (
    covariate_table,
    item_features,
    long_roles,
    name_persons,
    widen,
)
from irt_core.data.reading.reading import CODING_OPTIONS, Reading
from irt_core.data.reading.roles import Roles, having, is_never_item, wide_roles, without_personal
from irt_core.data.reading.scoring import apply_maps, score_items, value_counts
from irt_core.data.responses import Responses
from irt_core.data.values import counted, listed
from irt_core.errors import InputError

Source: TypeAlias = (
    Responses | pd.DataFrame | np.ndarray | Sequence[Sequence[Any]] | str | PathLike[str]
)


@dataclass
class Outcome:
    """As much as was understood: either responses, or the questions that stand in their way."""

    grid: CellGrid | None = None  # with a person in each row
    is_transposed: bool = False
    records: Records | None = None
    key_row: int | None = None
    roles: Roles = field(default_factory=dict)
    key: dict[str, str] = field(default_factory=dict)
    first_keyed: list[str] = field(default_factory=list)  # items whose only key is `rekey`'s
    values: pd.DataFrame = field(default_factory=pd.DataFrame)  # see scoring.value_counts
    questions: tuple[Question, ...] = ()
    unmatched: dict[tuple[str, object], str] = field(default_factory=dict)  # see Findings
    unedited: Responses | None = None  # as first scored: see edits.py
    responses: Responses | None = None

    @property
    def items(self) -> list[str]:
        """Known before their values are settled."""
        return [] if self.values.empty else list(self.values["item"].unique())

    def refuse_unmatched(self, given: Reading) -> None:
        """Only what was given just now: a saved reading may say more than this file needs."""
        for (option, entry), message in self.unmatched.items():
            if entry in getattr(given, option):
                raise InputError(message)


def read_responses(
    source: Source,
    *,
    key: str | Path | Mapping[str, object] | None = None,
    like: Responses | None = None,
    reading: str | Path | None = None,
    save_reading: str | Path | None = None,
    **options: Any,
) -> Responses:
    """Scored responses from a file, a DataFrame, a 2-D array or a list of rows.

    The options are the fields of `Reading`, and go before those of a saved `reading`. Data that
    could be read in two ways raise `OpenQuestion`, which names the options that settle it. With
    `like`, the items and their coding are those of these earlier responses. `Responses` pass
    through, with any edits made.
    """
    given = Reading(key=() if key is None else load_key(key)).with_options(**options)
    earlier = saved.load(reading).options if reading else {}
    earlier = {x: earlier[x] for x in earlier if not (like and x in CODING_OPTIONS)}
    whole = Reading().with_options(**earlier).with_options(**given.options)
    if isinstance(source, Responses):
        return _read_again(source, whole, like)
    if isinstance(source, str | PathLike):
        path = Path(source)
        grid, name = read_grid(file_bytes(path), path.name, whole.sheet), path.stem
    else:
        grid, name = grid_of(source), "responses"
    outcome = interpret(grid, whole, name, like)
    outcome.refuse_unmatched(given)
    if outcome.responses is None:
        raise OpenQuestion(*outcome.questions)
    if save_reading:
        saved.write(save_reading, saved.to_json(whole, outcome.grid, outcome.records))
    return outcome.responses


def _read_again(responses: Responses, reading: Reading, like: Responses | None) -> Responses:
    edits = ("omitted", "reverse", "drop", "rekey", "require", "as_written", "weights")
    if refused := [name for name in reading.options if like or name not in edits]:
        raise InputError(f"These responses are already scored, so {refused[0]!r} cannot be set.")
    if not reading.options:
        return responses
    return edited(responses, reading.with_options(reverse=reversed_items(responses)))


def interpret(
    grid: CellGrid, reading: Reading, name: str, like: Responses | None = None
) -> Outcome:
    found = Findings()
    outcome = Outcome(grid, unmatched=found.unmatched)
    try:
        if like:
            responses = read_like(grid, reading, like, found)
        else:
            responses = _read(_described(grid, reading, outcome, found), outcome, found)
        outcome.responses = replace(responses, name=name)
    except OpenQuestion as unsettled:
        outcome.questions = unsettled.questions
    except InputError as error:
        outcome.questions = (Question(str(error)),)
    return outcome


def _described(grid: CellGrid, reading: Reading, outcome: Outcome, found: Findings) -> Described:
    """Also finds the records, turning the grid round if its rows are items."""
    file = Described.of(grid, reading, found)
    outcome.grid, outcome.is_transposed = file.grid, bool(reading.transpose)
    outcome.records = find_records(file.grid, file.reading, found)
    if file.may_be_turned(outcome.records) and has_items_in_rows(outcome.records, found):
        found.notes[:] = ["Each row of the file is an item, so it was turned round."]
        return _described(grid, replace(reading, transpose=True), outcome, found)
    return file


def _read(file: Described, outcome: Outcome, found: Findings) -> Responses:
    reading = file.reading
    persons, items = _arrange(file, outcome, found)
    check_values(file.own, items.cells.columns, persons.columns, found)
    roles = {name: outcome.roles[name] for name in persons.columns}
    persons, cells, ids = name_persons(persons, items.cells, outcome.roles, found)
    if len(persons) < 2:
        raise InputError(f"The file has {counted(len(persons), 'person')}; at least 2 are needed.")

    not_items = covariate_codes(reading, persons.columns, cells.columns)
    missing = tuple(code for code in reading.missing if code not in not_items)
    scoring = score_items(cells, outcome.key, replace(reading, missing=missing), found)
    outcome.values = value_counts(cells, scoring)
    found.stop_if_open()
    covariates = having(roles, "covariate")
    # The parts of a joint ID, such as person and wave, can each have a role in a model.
    parts = having(roles, "id") if len(having(roles, "id")) > 1 else []
    responses = Responses(
        apply_maps(cells, scoring.maps),
        items=tuple(cells.columns),
        persons=tuple(ids),
        covariates=covariate_table(persons, covariates + parts),
        item_features=item_features(outcome.records, outcome.roles),
        categories=scoring.categories,
        coding=scoring.coding,
    )
    responses = plausibility.checked(responses, persons, reading, found)
    notes = _role_notes(outcome.roles, covariates) + thousands_notes(responses.covariates)
    responses = replace(responses, notes=(*found.notes, *notes))
    answers = {} if having(roles, "count") else items.answers
    outcome.unedited = with_choices(without_coded_groups(responses, reading), cells, answers)
    column, notes = weights.recognised(outcome.unedited, reading)
    responses = edited(outcome.unedited, reading.with_options(weights=column))
    responses = replace(responses, notes=(*responses.notes, *notes))
    if rekeyed := {
        x: own.scores for x, own in responses.coding.items() if own.first_key and not own.points
    }:
        outcome.values = value_counts(cells, replace(scoring, maps=scoring.maps | rekeyed))
    return responses


def _arrange(file: Described, outcome: Outcome, found: Findings) -> tuple[Records, Items]:
    """With one row per person: the columns that are not items, and the items. Sets the key."""
    assert outcome.records
    reading = file.reading
    records, key, outcome.key_row = split_key_row(outcome.records, reading)
    if outcome.key_row and reading.key:
        raise InputError(f"Row {outcome.key_row:,} holds a key, and so does the key file. Use one.")
    if outcome.key_row:
        found.notes.append(f"Row {outcome.key_row:,} holds the key.")
    if not len(records):
        raise InputError("The file has no rows of data.")
    outcome.records, stated = records, file.stated_roles(records, found)
    named_key = reading.key if reading.key and reading.key[0].item is not None else ()

    if roles := long_roles(records, stated, bool(reading.key), found):
        outcome.roles = roles = without_personal(records, roles, stated, file.export)
        found.stop_if_open()
        persons, cells = widen(records, roles, found)
        key = match_key(named_key, cells.columns)
    else:
        found.stop_if_open()
        key = {name: key[name] for name in key if not is_never_item(name, records)}
        key |= match_key(named_key, records.columns)
        outcome.roles = roles = wide_roles(records, stated, key, reading, file.export, found)
        check_size(len(records), len(having(roles, "item")))
        found.stop_if_open()
        cells, persons = records.split(having(roles, "item"))
    _require_items(cells, records, found)
    if reading.key and not named_key:
        key = _key_in_order(reading, cells, found)
    items = Items.of(cells, records, roles, reading, key)
    first = _first_keys(reading, items, key)
    outcome.first_keyed, key = list(first), key | first
    outcome.key = {name: key[name] for name in cells.columns if name in key}
    return persons, items


def _first_keys(reading: Reading, items: Items, key: Mapping[str, str]) -> dict[str, str]:
    """`rekey` also gives a key to an item that has none."""
    free = [name for name in items.cells.columns if name not in key and name not in items.answers]
    return {
        x: answer
        for answer, given in reading.rekey
        for x in matches(str(given), items.cells.columns)
        if x in free
    }


def _require_items(items: Records, records: Records, found: Findings) -> None:
    if len(items.columns) < 2:
        found.ask(
            f"At least 2 items are needed, and {len(items.columns)} of the file's columns "
            f"({listed(records.columns, 4)}) look like items.",
            hint="Name the items with --item. If each row is one response, give --id, "
            "--item-column and --response-column. For a string of answers, give --split COLUMN=1.",
        )
        found.stop_if_open()


def _key_in_order(reading: Reading, items: Records, found: Findings) -> dict[str, str]:
    if len(reading.key) != len(items.columns):
        raise InputError(
            f"The key has {counted(len(reading.key), 'answer')} and no item names, but there are "
            f"{len(items.columns)} items. Give it two columns, 'item' and 'key'."
        )
    found.notes.append("The key names no items, so its answers are taken in the items' order.")
    return {name: code.value for name, code in zip(items.columns, reading.key, strict=True)}


def _role_notes(roles: Roles, covariates: list[str]) -> list[str]:
    ids = [] if having(roles, "count") else having(roles, "id")
    notes = [f"Persons are named by {listed(ids)}." if ids else "Persons are numbered in order."]
    if covariates:
        notes.append(f"Not items, so kept aside and not fitted: {listed(covariates, 30)}.")
    if ignored := having(roles, "ignore"):
        notes.append(f"Ignored: {listed(ignored, 12)}.")
    return notes
