"""A data set: its source, and an immutable reading of it. Every edit sets a value."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, Literal

from irt_core.data import waves
from irt_core.data.questions import OpenQuestion, Question
from irt_core.data.reading import edits, saved
from irt_core.data.reading.matching import matches
from irt_core.data.reading.read import Outcome
from irt_core.data.reading.reading import ROLES, Code, Reading
from irt_core.data.responses import Responses
from irt_core.data.upload import Upload
from irt_core.data.values import counted
from irt_core.errors import InputError

RowRole = Literal["person", "header", "key", "left out"]


@dataclass(frozen=True, eq=False)
class DataSet:
    # A file; or the responses of an example, of a simulation, or of a file that was not kept.
    source: Upload | Responses
    source_id: str  # the same for every reading of it
    name: str  # without the edits, which `title` adds
    reading: Reading = field(default_factory=Reading)
    stacked: bool = False  # to one row per person and wave, after all else

    @classmethod
    def of_file(cls, data: bytes, file_name: str) -> "DataSet":
        source_id = hashlib.sha256(data).hexdigest()[:16]
        return cls(Upload(data, file_name), source_id, PurePath(file_name).stem)

    @classmethod
    def of_responses(cls, responses: Responses, source_id: str) -> "DataSet":
        return cls(responses, source_id, responses.name).afresh()

    @cached_property
    def upload(self) -> Upload | None:
        """The file under this reading, if there is a file."""
        return (
            replace(self.source, reading=self.reading) if isinstance(self.source, Upload) else None
        )

    @cached_property
    def outcome(self) -> Outcome:
        if isinstance(self.source, Responses):
            outcome = Outcome(unedited=self.source)
        else:
            outcome = replace((self.upload or self.source).outcome)
        try:
            if isinstance(self.source, Responses):
                outcome.responses = edits.edited(self.source, self.reading)
            if responses := outcome.responses:
                responses = waves.stack_waves(responses) if self.stacked else responses
                outcome.responses = replace(responses, name=self.title)
        except OpenQuestion as unsettled:
            outcome.responses, outcome.questions = None, unsettled.questions
        except InputError as error:
            outcome.responses, outcome.questions = None, (Question(str(error)),)
        return outcome

    @property
    def responses(self) -> Responses:
        if not self.outcome.responses:
            raise OpenQuestion(*self.outcome.questions)
        return self.outcome.responses

    @property
    def is_edited(self) -> bool:
        return self.stacked or self.reading != self.afresh().reading

    @property
    def title(self) -> str:
        """The name, and what tells this reading from others of the same source."""
        reading = self.reading
        turned = set(reading.reverse) ^ set(self.afresh().reading.reverse)
        first_keyed = self.upload.outcome.first_keyed if self.upload and reading.rekey else ()
        rekey = [code for code in reading.rekey if not matches(str(code.item), first_keyed)]
        changes = [
            _few([f"{item} keyed {key}" for key, item in rekey], "keys changed"),
            _few(sorted(turned), "items", " reversed"),
            _few(reading.drop, "items", " dropped"),
            "omissions lowest" if reading.omitted == "wrong" else "",
            _few(reading.require, "covariates", " required"),
            "" if reading.weights is None else "weighted" if reading.weights else "unweighted",
        ]
        name = f"{self.name}, by wave" if self.stacked else self.name
        return f"{name} ({'; '.join(filter(None, changes))})" if any(changes) else name

    def afresh(self) -> "DataSet":
        if isinstance(self.source, Upload):
            return replace(self, reading=Reading(sheet=self.reading.sheet), stacked=False)
        reverse = tuple(sorted(edits.reversed_items(self.source)))
        return replace(self, reading=Reading(reverse=reverse), stacked=False)

    def with_options(self, **options: Any) -> "DataSet":
        """As `Reading.with_options`. What was said of a column goes when its role changes, and all
        that was said goes with another sheet, or when the file is turned round."""
        given = Reading().with_options(**options)
        sheet = options.get("sheet", self.reading.sheet)
        turns = given.transpose not in (None, self.outcome.is_transposed)
        if sheet != self.reading.sheet or turns:
            return replace(self, reading=replace(given, sheet=sheet), stacked=False)
        roles = self.outcome.roles
        moved = [
            column
            for role in ROLES
            for pattern in getattr(given, role)
            for column in matches(pattern, roles)
            if roles[column] != role
        ]
        after = replace(self, reading=self.reading.without_columns(moved).with_options(**options))
        after.outcome.refuse_unmatched(given)
        return after

    def with_rows(self, rows: Iterable[int | str], role: RowRole) -> "DataSet":
        """Rows by their numbers. They lose any role that they had."""
        given = Reading().with_options(skip_row=list(rows))
        rows, reading, records = given.skip_row, self.reading, self.outcome.records
        if role in ("header", "key") and len(rows) != 1:
            raise InputError(f"Choose one row as the {role}.")
        was_header = records is not None and records.header_row in rows
        reading = replace(
            reading,
            skip_row=tuple(row for row in reading.skip_row if row not in rows),
            keep_row=tuple(row for row in reading.keep_row if row not in rows),
            key_row=None if reading.key_row in rows else reading.key_row,
            header_row=(0 if role == "person" else None) if was_header else reading.header_row,
        )
        option = {"person": "keep_row", "left out": "skip_row"}.get(role)
        reading = reading.with_options(**({option: rows} if option else {f"{role}_row": rows[0]}))
        return replace(self, reading=reading)

    def with_saved_reading(self, data: bytes, file_name: str) -> "DataSet":
        return replace(self, reading=saved.from_json(data, file_name), stacked=False)

    def saved_reading(self) -> bytes:
        """For the next file of this layout."""
        return saved.to_json(self.reading, self.outcome.grid, self.outcome.records)

    def with_reading(self, **fields: Any) -> "DataSet":
        return replace(self, reading=replace(self.reading, **fields))

    def omitted_as(self, wrong: bool) -> str | None:
        """The value of `Reading.omitted`. Only a file of ticks needs to be told "missing"."""
        if wrong:
            return "wrong"
        scored = self.outcome.unedited
        return "missing" if self.upload and scored and not (scored.scores == 0).any() else None

    def with_key_file(self, key: tuple[Code, ...]) -> "DataSet":
        """It takes the place of the earlier key, and of every change to that."""
        return self.with_reading(key=key, rekey=())

    def with_stacked(self, stacked: bool) -> "DataSet":
        return replace(self, stacked=stacked)

    def with_reversed(self, items: Mapping[str, bool]) -> "DataSet":
        """Whether each runs the other way from the source."""
        return self.with_reading(reverse=self._set(self.reading.reverse, items))

    def with_dropped(self, items: Mapping[str, bool]) -> "DataSet":
        return self.with_reading(drop=self._set(self.reading.drop, items))

    def with_keys(self, keys: Mapping[str, str]) -> "DataSet":
        outcome, first = self.outcome, self.outcome.unedited
        items = first.items if first else outcome.items
        answers = {x: key for key, given in self.reading.rekey for x in matches(str(given), items)}
        answers |= {column: keys[item] for item in keys for column in self.columns_of(item)}
        rekey = tuple(
            Code(key, item)
            for item, key in sorted(answers.items())
            if not first or item in outcome.first_keyed or first.coding_of(item).key != key
        )
        return self.with_reversed(dict.fromkeys(keys, False)).with_reading(rekey=rekey)

    def with_typed_key(self, text: str) -> "DataSet":
        """One answer for each item, in their order: "B D A" or "BDA". B/D means either."""
        items, answers = self.outcome.items, re.findall(r"[^\s,;]+", text)
        answers = list(answers[0]) if len(answers) == 1 else answers
        if len(answers) != len(items):
            raise InputError(
                f"The key has {counted(len(answers), 'answer')}, and there are {len(items)} items."
            )
        return self.with_keys(dict(zip(items, answers, strict=True)))

    def columns_of(self, item: str) -> list[str]:
        """The source's own items behind one: a stacked item has a column in each wave."""
        first = self.outcome.unedited
        if self.stacked and first and item not in first.items:
            return waves.columns_of(item, first.items) or [item]
        return [item]

    def _set(self, before: Iterable[str], items: Mapping[str, bool]) -> tuple[str, ...]:
        states = dict.fromkeys(before, True)
        states |= {column: items[item] for item in items for column in self.columns_of(item)}
        return tuple(sorted(column for column in states if states[column]))


def _few(names: Iterable[str], noun: str, ending: str = "") -> str:
    names = list(names)
    if not names:
        return ""
    text = ", ".join(names)
    return (text if len(text) <= 30 else f"{len(names)} {noun}") + ending
