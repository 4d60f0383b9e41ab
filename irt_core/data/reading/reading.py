"""A reading: all that is said about a file, by the user or by the reading of a known export."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, get_args

from irt_core.data.limits import MAX_CATEGORIES
from irt_core.data.numbers import MARKS
from irt_core.data.values import as_text, canonical
from irt_core.errors import InputError

# "scores" is a column that `score_column` or `key_column` names.
Role = Literal[
    "id", "item", "covariate", "count", "ignore", "item_column", "response_column", "scores"
]
ROLES: tuple[Role, ...] = get_args(Role)[:-1]
MEANINGS = ("missing", "wrong", "right")
_ITEM_EDITS = ("reverse", "drop", "rekey")
_COVARIATE_EDITS = ("decimal", "as_written", "require")
# A file of new persons takes these from the fit, or has no use for them.
CODING_OPTIONS = (
    *("key", "scale", "points", "omitted", "not_given", "weights"),
    *_ITEM_EDITS,
    *_COVARIATE_EDITS,
)
_NAME_LISTS = ("only_items", "points", "not_given", "reverse", "drop", "as_written", "require")
_ASSIGNMENTS = ("rename", "split", "score_column", "key_column", "rekey", "decimal")
_RANGE = re.compile(r"(-?\d{1,4})\s*(?:\.\.|-|–)\s*(-?\d{1,4})")
_FOR_ITEM = re.compile(r"([^=<]*[^=<\s])=(\S.*)")


class Code(NamedTuple):
    """A value in one item's column, or in all of them."""

    value: str
    item: str | None = None

    def __str__(self) -> str:
        return self.value if self.item is None else f"{self.item}={self.value}"


class Order(NamedTuple):
    """The categories of one item, or of any that they suit, from lowest to highest."""

    texts: tuple[str, ...]
    item: str | None = None

    @classmethod
    def between(cls, low: int, high: int, item: str | None = None) -> "Order":
        step = 1 if low < high else -1
        return cls(tuple(map(str, range(low, high + step, step))), item)

    def __str__(self) -> str:
        text, ends = "<".join(self.texts), f"{self.texts[0]}..{self.texts[-1]}"
        text = ends if _categories(ends) == self.texts else text
        return text if self.item is None else f"{self.item}={text}"


@dataclass(frozen=True)
class Reading:
    """Whatever is left unset is worked out from the file. docs/file-formats.md has the rules.

    Each field is a keyword of `read_responses` and, with hyphens, an option of the command line.
    """

    sheet: str | None = None
    transpose: bool | None = None  # whether each row is an item; rows then count after turning
    plain: bool | None = None  # not as any known export
    header_row: int | None = None  # 0 for a file without a header
    # Rows by number, or by the text that they start with.
    skip_row: tuple[int | str, ...] = ()
    keep_row: tuple[int | str, ...] = ()  # a person, though it looks like a total or a remark
    rename: tuple[Code, ...] = ()  # a new name, for the column of that number
    split: tuple[Code, ...] = ()  # where the answers start, in a column with one to a character
    # Columns by role: names, patterns such as "M*", or ranges such as "q1..q9".
    id: tuple[str, ...] = ()
    item: tuple[str, ...] = ()
    covariate: tuple[str, ...] = ()
    count: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    item_column: tuple[str, ...] = ()
    response_column: tuple[str, ...] = ()
    only_items: tuple[str, ...] = ()  # as `item`, and no other column is one
    score_column: tuple[Code, ...] = ()  # the column that scores an item's answers
    key_column: tuple[Code, ...] = ()  # the column with an item's right answer, row by row
    key: tuple[Code, ...] = ()  # each item's right answer as typed; no item means "in order"
    key_row: int | str | None = None
    missing: tuple[Code, ...] = ()
    wrong: tuple[Code, ...] = ()
    right: tuple[Code, ...] = ()
    scale: tuple[Order, ...] = ()
    points: tuple[str, ...] = ()  # items whose numbers are marks, such as 0, 0.5 and 2
    not_given: tuple[str, ...] = ()  # blocks of items; 0 on all of one means missing
    omitted: Literal["missing", "wrong"] | None = None
    reverse: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    rekey: tuple[Code, ...] = ()  # an item's right answer, in place of any key's
    # Of covariates.
    decimal: tuple[Code, ...] = ()  # "point" or "comma"
    as_written: tuple[str, ...] = ()
    require: tuple[str, ...] = ()  # persons who lack one are left out
    weights: str | Literal[False] | None = None  # the column of survey weights; False for none

    def __post_init__(self) -> None:
        if not (self.weights is None or self.weights is False or isinstance(self.weights, str)):
            raise InputError("weights must be the name of a column, or False for none.")
        if self.omitted not in (None, "missing", "wrong"):
            raise InputError(f"omitted must be 'missing' or 'wrong', not {self.omitted!r}.")
        if any(not item or not key for key, item in self.rekey):
            raise InputError("rekey needs an item and its right answer, as in q2=C.")
        if any(not name or not str(column).isdecimal() for name, column in self.rename):
            raise InputError("rename needs a column's number and its new name, as in 7=q2b.")
        if any(not column or not start.isdecimal() for start, column in self.split):
            raise InputError("split needs a column and where its answers start, as in text=6.")
        if any(not all(link) for link in self.score_column + self.key_column):
            raise InputError("score_column and key_column need an item and a column: q1=q1_points.")
        if any(not column or mark not in MARKS for mark, column in self.decimal):
            raise InputError("decimal needs a covariate and point or comma, as in income=point.")

    def with_options(self, **options: Any) -> "Reading":
        """Lists grow; a column or code that is named again loses its earlier role or meaning."""
        known = [option.name for option in fields(self)]
        if unknown := options.keys() - known:
            raise InputError(f"There is no option {min(unknown)!r}. Use: {', '.join(known)}.")
        changes = {name: value for name, value in options.items() if value is not None}
        for group, parse in (
            (ROLES, _texts),
            (MEANINGS, _codes),
            (("scale",), _orders),
            *(((name,), _texts) for name in _NAME_LISTS),
            (("skip_row", "keep_row"), _rows),
        ):
            given: dict[object, str] = {}
            for name in group:
                for entry in parse(changes.get(name, ())):
                    if given.setdefault(entry, name) != name:
                        raise InputError(
                            f"{str(entry)!r} is given as {given[entry]} and as {name}."
                        )
            for name in group:
                kept = (entry for entry in getattr(self, name) if entry not in given)
                changes[name] = (*kept, *(entry for entry in given if given[entry] == name))
        for name in _ASSIGNMENTS:
            latest = {code.item: code for code in getattr(self, name)}
            latest |= {code.item: code for code in _assignments(changes.get(name, ()))}
            changes[name] = tuple(latest.values())
        if "key_row" in changes:
            (changes["key_row"],) = _rows(changes["key_row"])
        return replace(self, **changes)

    @property
    def options(self) -> dict[str, Any]:
        """Those that are set."""
        return {name: value for name, value in vars(self).items() if value not in (None, ())}

    def without_columns(self, columns: Collection[str]) -> "Reading":
        """Forgets what was said of these columns as items or as covariates, but not their roles."""
        changes: dict[str, Any] = {
            name: tuple(x for x in getattr(self, name) if getattr(x, "item", x) not in columns)
            for name in (*MEANINGS, "scale", "points", *_ITEM_EDITS, *_COVARIATE_EDITS)
        }
        return replace(self, **changes, weights=None if self.weights in columns else self.weights)


@dataclass(frozen=True)
class Export:
    """The reading of a file that a known tool wrote. What the user says goes before it."""

    name: str  # for "Read as ..."
    roles: Mapping[str, Role]
    options: Mapping[str, Any] = field(default_factory=dict)  # other fields of a Reading
    # A quiz's roles name all its items. In a survey the general rules find them. Both hold
    # personal data, so their other columns are kept only if they cannot name a person.
    kind: Literal["quiz", "survey", "table"] = "quiz"
    notes: tuple[str, ...] = ()


def _rows(value: Any) -> tuple[int | str, ...]:
    return tuple(int(row) if row.isdecimal() else row for row in _texts(value))


def _several(value: Any) -> tuple[Any, ...]:
    single = isinstance(value, str | Code | Order) or not isinstance(value, Iterable)
    return (value,) if single else tuple(value)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(as_text, _several(value)))


def _codes(given: Any) -> tuple[Code, ...]:
    """From 9, [8, 9], "item3=8" or {"item3": [8, 9]}."""
    if isinstance(given, Mapping):
        given = [Code(value, str(item)) for item in given for value in _texts(given[item])]
    codes = []
    for entry in _several(given):
        if not isinstance(entry, Code):
            item, _, value = as_text(entry).rpartition("=")
            entry = Code(value, item) if item else Code(as_text(entry))
        codes.append(Code(canonical(entry.value), entry.item))
    return tuple(codes)


def _assignments(given: Any) -> tuple[Code, ...]:
    """From "q2=C", a list of those, {"q2": "C"} or {"q2": ["B", "D"]}."""
    if isinstance(given, Mapping):
        return tuple(Code(" or ".join(_texts(given[item])), str(item)) for item in given)
    codes = []
    for entry in _several(given):
        item, _, value = str(entry).rpartition("=")
        codes.append(entry if isinstance(entry, Code) else Code(value.strip(), item.strip()))
    return tuple(codes)


def _orders(given: Any) -> tuple[Order, ...]:
    """From "1..5", "q3=low<mid<high", a list of those, a list of categories, or a mapping."""
    if isinstance(given, Mapping):
        orders = [Order(_categories(given[item]), str(item)) for item in given]
    else:
        orders = [e if isinstance(e, Order) else _order(as_text(e)) for e in _several(given)]
        if len(orders) > 1 and all(len(o.texts) == 1 and not o.item for o in orders):
            orders = [Order(tuple(order.texts[0] for order in orders))]
    for texts, _ in orders:
        distinct = len(set(map(canonical, texts)) - {""})
        if not 2 <= distinct == len(texts) <= MAX_CATEGORIES:
            raise InputError(
                f"A scale needs 2 to {MAX_CATEGORIES} different categories, lowest first, "
                "as in 1..5 or 'low<middle<high'."
            )
    return tuple(orders)


def _order(text: str) -> Order:
    named = _FOR_ITEM.fullmatch(text)
    return Order(_categories(named[2]), named[1]) if named else Order(_categories(text))


def _categories(given: Any) -> tuple[str, ...]:
    if not isinstance(given, str):
        return _texts(given)
    if ends := _RANGE.fullmatch(given.strip()):
        return Order.between(int(ends[1]), int(ends[2])).texts
    return _texts(given.split("<" if "<" in given else ","))
