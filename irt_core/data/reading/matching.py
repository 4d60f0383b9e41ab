"""The ways to name columns in an option, and the options that match nothing in a file."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import groupby

from irt_core.data.files.grid import Column
from irt_core.data.questions import Findings, flag
from irt_core.data.reading.reading import MEANINGS, ROLES, Code, Reading
from irt_core.data.values import canonical, is_number, listed
from irt_core.errors import InputError

_LONGEST = 30  # characters of a name in a question's answer


def matches(given: str, columns: Collection[str]) -> list[str]:
    """A name in any letter case, a pattern such as M*, a range such as q1..q9, or several of
    those between commas."""
    if given in columns:
        return [given]
    found = [name for name in columns if name.casefold() == given.casefold()]
    for pattern in (given, given.replace("[", "[[]")):  # survey tools put brackets in names
        found = found or [name for name in columns if fnmatchcase(name, pattern)]
    if not found and "," in given:
        parts = [matches(part.strip(), columns) for part in given.split(",")]
        return [name for part in parts for name in part] if all(parts) else []
    if not found and given.count("..") == 1:
        first, last = (matches(end.strip(), columns) for end in given.split(".."))
        if first and last:
            names = list(columns)
            return names[names.index(first[0]) : names.index(last[-1]) + 1]
    return found


def matching(given: str, columns: Collection[str]) -> list[str]:
    if not (found := matches(given, columns)):
        raise InputError(_no_column(given, columns))
    return found


def named_items(wanted: str | Iterable[str], items: Sequence[str]) -> list[int]:
    """The positions of all that `matches` finds, each once and in the items' order."""
    position, found = {item: k for k, item in enumerate(items)}, set[int]()
    for name in [wanted] if isinstance(wanted, str) else wanted:
        if not (matched := matches(str(name), position)):
            raise InputError(f"No item is named {name!r}. The items are {listed(items, 6)}.")
        found.update(position[item] for item in matched)
    return sorted(found)


def located(code: Code, columns: Collection[str]) -> tuple[list[str], str]:
    """A code's columns and value. The value may itself hold an equals sign, as "9=refused" does."""
    if code.item is None:
        return list(columns), code.value
    if names := matches(code.item, columns):
        return names, code.value
    item, _, value = str(code).partition("=")
    names = matches(item, columns)
    return (names, canonical(value)) if names else (list(columns), canonical(str(code)))


def briefly(names: Collection[str], columns: Collection[str]) -> list[str]:
    """What `matches` turns into these names, in few words."""
    names, brief = set(names), []
    for is_wanted, group in groupby(columns, names.__contains__):
        if is_wanted:
            run = list(group)
            span = f"{_shortened(run[0], columns)}..{_shortened(run[-1], columns)}"
            is_span = len(run) > 2 and matches(span, columns) == run
            brief += [span] if is_span else [_shortened(name, columns) for name in run]
    return brief


def _shortened(name: str, columns: Collection[str]) -> str:
    if len(name) <= _LONGEST:
        return name
    ends = (f"{name[:24]}*", f"{name[:10]}*{name[-18:]}", f"{name[:10]}*{name[-40:]}")
    short = (re.sub(r"\.\.+|,", "*", pattern) for pattern in ends)
    return next((pattern for pattern in short if matches(pattern, columns) == [name]), name)


def _no_column(given: str, columns: Collection[str]) -> str:
    return f"There is no column {given!r}. The columns are {listed(columns, 6)}."


def check_columns(reading: Reading, columns: Collection[str], found: Findings) -> None:
    """Only a column that is to be set aside may be absent, as from next term's file."""
    for option in (*ROLES, "only_items"):
        for given in getattr(reading, option):
            if option not in ("covariate", "ignore"):
                matching(given, columns)
            elif not matches(given, columns):
                found.unmatched[option, given] = _no_column(given, columns)
    for column, item in reading.score_column + reading.key_column:
        matching(column, columns)
        matching(str(item), columns)


def check_values(
    reading: Reading, items: Mapping[str, Column], others: Mapping[str, Column], found: Findings
) -> None:
    """Notes the codes and scales that no item holds. `others` may have missing codes too."""
    for given in reading.points + reading.not_given:
        matching(given, items)
    for option in MEANINGS:
        named = {**others, **items} if option == "missing" else items
        held = {}
        for code in getattr(reading, option):
            names, value = located(code, items if code.item is None else named)
            held[code] = any(named[name].spelled_like(value) for name in names)
        # A codebook's list may hold numbers that nobody needed.
        listed_for = {code.item for code in held if held[code]}
        for code in held:
            if not held[code] and not (code.item in listed_for and is_number(code.value)):
                where = "no item" if code.item is None else f"no cell of {code.item!r}"
                found.unmatched[option, code] = _unmatched(option, code, f"{where} holds it")
    for order in reading.scale:
        names = matches(order.item, items) if order.item else list(items)
        if not any(items[x].spelled_like(canonical(text)) for x in names for text in order.texts):
            found.unmatched["scale", order] = _unmatched("scale", order, "no item has such answers")


def _unmatched(option: str, entry: object, why: str) -> str:
    several = " For several values, repeat the option." if "," in str(entry) else ""
    return f"{flag(option, entry)} matches nothing: {why}.{several if option != 'scale' else ''}"
