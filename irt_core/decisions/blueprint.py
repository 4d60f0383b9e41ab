"""What a short form must be like: its length, where it measures, and what it covers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from irt_core.data.files.formats import file_bytes
from irt_core.data.values import canonical, listed
from irt_core.decisions.standard import Standard
from irt_core.errors import InputError
from irt_core.models.item_prior.feature_file import feature_table
from irt_core.posterior.fit import Fit

Areas = dict[str, tuple[str, ...]]  # each content area's items, by name or pattern


@dataclass(frozen=True)
class Blueprint:
    length: int
    standard: Standard = field(default_factory=Standard)
    between: tuple[float, ...] = ()  # the abilities to measure over, if not at the pass marks
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    areas: Areas = field(default_factory=dict)
    minimum: dict[str, int] = field(default_factory=dict)  # by area

    def __post_init__(self) -> None:
        if not _is_count(self.length) or self.length < 1:
            raise InputError(f"A form's length is a whole number from 1, not {self.length!r}.")
        if self.between and not (len(self.between) == 2 and self.between[0] < self.between[1]):
            raise InputError("A range is two abilities, the lower first.")
        for area, count in self.minimum.items():
            if area not in self.areas:
                known = f"The areas are {listed(self.areas, 20)}." if self.areas else "None is set."
                raise InputError(f"There is no content area {area!r}. {known}")
            if not _is_count(count):
                raise InputError(
                    f"The minimum for {area!r} is a whole number from 0, not {count!r}."
                )


def minimums(areas: Areas, given: int | Mapping[str, int] | None, usual: int = 1) -> dict[str, int]:
    """One for all areas, or those of some by name in any letter case."""
    if isinstance(given, Mapping):
        spelt = {area.casefold(): area for area in areas}
        own = {x if x in areas else spelt.get(str(x).casefold(), x): n for x, n in given.items()}
        return dict.fromkeys(areas, usual) | own
    if given and not areas:
        raise InputError("A minimum for each content area needs the areas.")
    return dict.fromkeys(areas, usual if given is None else given)


def known_features(fit: Fit) -> pd.DataFrame:
    """What the data and the model know about the items, as text."""
    features, items = fit.model.features, list(fit.responses.items)
    table = fit.responses.item_features
    if features:
        table = features.table.combine_first(table) if len(table.columns) else features.table
    return table.reindex(items)


def content_areas(fit: Fit, column: str | None = None, file: str | Path | None = None) -> Areas:
    """Each content area's items, from a column of item features.

    Args:
        column: It may be left out if there is only one. An item whose cell is blank is in no area.
        file: A table with a row for each item. By default, the features that the fit has.
    """
    if file is None:
        return areas_in(known_features(fit), column)
    return areas_in(area_table(fit, file_bytes(file), Path(file).name), column)


def area_table(fit: Fit, data: bytes, file_name: str) -> pd.DataFrame:
    table = feature_table(data, file_name, fit.responses.items)
    return table[table.index.isin(fit.responses.items)]


def areas_in(table: pd.DataFrame, column: str | None) -> Areas:
    columns = {str(name).casefold(): name for name in table}
    if not columns:
        raise InputError(
            "This fit has no item features. Give the areas in a file, or by their items."
        )
    if column is None and len(columns) == 1:
        (column,) = columns
    if (column or "").casefold() not in columns:
        lacking = f"There is no item feature {column!r}. " if column else ""
        raise InputError(f"{lacking}Name the column of content areas: one of {listed(table, 20)}.")
    spelt, areas = dict[str, str](), dict[str, dict[str, None]]()
    for item, text in table[columns[(column or "").casefold()]].dropna().items():
        if name := " ".join(str(text).split()):
            areas.setdefault(spelt.setdefault(canonical(name), name), {})[str(item)] = None
    return {name: tuple(items) for name, items in areas.items()}


def areas_by_name(items: tuple[str, ...]) -> Areas:
    """verbal_3 and verbal12 are verbal. Empty unless that makes a few areas of several items."""
    areas: dict[str, list[str]] = {}
    for item in items:
        areas.setdefault(item.rstrip("0123456789").rstrip("_.- "), []).append(item)
    sensible = "" not in areas and 2 <= len(areas) <= len(items) / 2
    return {name: tuple(own) for name, own in areas.items()} if sensible else {}


def parse_areas(texts: Iterable[str]) -> Areas:
    """From NAME=ITEMS, where ITEMS are names, patterns or ranges between commas."""
    areas: Areas = {}
    for text in filter(None, map(str.strip, texts)):
        name, _, items = map(str.strip, text.partition("="))
        if not (name and items):
            raise InputError(f"Write an area as NAME=ITEM,ITEM or NAME=rotate_*, not {text!r}.")
        areas[name] = (*areas.get(name, ()), items)
    return areas


def parse_minimums(texts: Iterable[str], areas: Areas) -> dict[str, int]:
    """From N for each area, and AREA=N for one."""
    given = {}
    for text in texts:
        area, _, count = map(str.strip, text.rpartition("="))
        if not count.isdecimal():
            raise InputError(f"Write a minimum as N or AREA=N, such as 2, and not {text!r}.")
        given[area] = int(count)
    usual = given.pop("", None)
    return minimums(areas, given or usual, 1 if usual is None else usual)


def _is_count(value: object) -> bool:
    return pd.api.types.is_integer(value) and value >= 0  # type: ignore[operator]
