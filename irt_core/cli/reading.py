"""The options that answer the reader's questions, for every command that reads responses."""

from collections.abc import Callable, Collection
from functools import wraps
from pathlib import Path
from typing import Any

import click

_Command = Callable[..., Any]
_COLUMNS = {"multiple": True, "metavar": "COLUMN"}
_ITEMS = {"multiple": True, "metavar": "ITEM"}
_ROWS = {"multiple": True, "metavar": "ROW"}
_LINKS = {"multiple": True, "metavar": "ITEM=COLUMN"}
_FILE = {"type": click.Path(path_type=Path)}
_VALUES = {"multiple": True, "metavar": "[ITEM=]VALUE"}
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "reading": ("A saved reading. Other options go before it.", _FILE),
    "sheet": ("The sheet, or the object in an R file, with the responses.", {"metavar": "NAME"}),
    "transpose/--no-transpose": ("Whether each row is an item.", {"default": None}),
    "plain": ("Do not read the file as any tool's export.", {"is_flag": True, "default": None}),
    "header_row": ("The row with the columns' names; 0 for none.", {"type": click.IntRange(0)}),
    "skip_row": ("A row to leave out, by its number or its label.", _ROWS),
    "keep_row": ("A row that is a person, though it looks like a total.", _ROWS),
    "rename": ("A new name for a column.", _COLUMNS | {"metavar": "NUMBER=NAME"}),
    "split": (
        "A column with one answer to a character, and where the first one is.",
        _COLUMNS | {"metavar": "COLUMN=START"},
    ),
    "id": ("A column that identifies persons; repeat it to combine several.", _COLUMNS),
    "item": (
        "A column that is an item, a pattern such as 'M*', or a range: q1..q9.",
        _COLUMNS,
    ),
    "only_items": ("As --item, and no other column is an item.", _COLUMNS),
    "covariate": ("A column that is kept but not fitted.", _COLUMNS),
    "ignore": ("A column to leave out.", _COLUMNS),
    "count": ("The column that counts the persons with each pattern.", {"metavar": "COLUMN"}),
    "item_column": ("In a long file, the column that names the item.", {"metavar": "COLUMN"}),
    "response_column": ("In a long file, the column of responses.", {"metavar": "COLUMN"}),
    "score_column": ("The column that scores an item's answers.", _LINKS),
    "key_column": ("The column with an item's right answer, row by row.", _LINKS),
    "key": ("A file with each item's right answer.", _FILE),
    "key_row": ("The row of the data that holds the right answers.", {"metavar": "ROW"}),
    "missing": (
        "A value that means no answer, on all items, or on one item or covariate.",
        _VALUES,
    ),
    "wrong": ("A value to score as wrong.", _VALUES),
    "right": ("A value to score as right.", _VALUES),
    "scale": (
        "Ordered categories, lowest first: 1..5, or 'never<sometimes<often'.",
        {"multiple": True, "metavar": "[ITEM=]ORDER"},
    ),
    "points": ("An item whose numbers are marks, such as 0, 0.5 and 2.", _ITEMS),
    "not_given": ("A block of items: whoever has 0 on all of it was not given it.", _ITEMS),
    "omitted": (
        "Skip missing responses (the default), or score them as wrong.",
        {"type": click.Choice(["missing", "wrong"])},
    ),
    "reverse": ("An item whose scores run the other way.", _ITEMS),
    "drop": ("An item to leave out, after it has been read.", _ITEMS),
    "rekey": (
        "An item's right answer, in place of any key's.",
        {"multiple": True, "metavar": "ITEM=ANSWER"},
    ),
    "decimal": (
        "A covariate's decimal mark, point or comma. The other one separates thousands.",
        {"multiple": True, "metavar": "COLUMN=MARK"},
    ),
    "as_written": ("A covariate in which a value such as -99 is a real number.", _COLUMNS),
    "require": ("Leave out the persons who lack this covariate.", _COLUMNS),
    "weights": (
        "The column of survey weights.  [default: one that is named as such]",
        {"metavar": "COLUMN"},
    ),
    "no_weights": ("Apply no survey weights.", {"is_flag": True, "default": None}),
}


def reading_options(command: _Command, names: Collection[str] = tuple(_OPTIONS)) -> _Command:
    """Hands the command one argument, `reading`, for `read_responses(path, **reading)`."""

    @wraps(command)
    def gathered(*args: Any, **kwargs: Any) -> Any:
        given = {name: kwargs.pop(name) for name in (x.split("/")[0] for x in names)}
        reading = {name: value for name, value in given.items() if value not in (None, ())}
        if reading.pop("no_weights", False) and reading.setdefault("weights", False) is not False:
            raise click.UsageError("Give --weights or --no-weights, not both.")
        return command(*args, reading=reading, **kwargs)

    return with_options(gathered, {name: _OPTIONS[name] for name in names})


def with_options(command: _Command, options: dict[str, tuple[str, dict[str, Any]]]) -> _Command:
    """From each option's help and settings, in the order of `--help`."""
    for name, (text, settings) in reversed(options.items()):
        command = click.option(f"--{name.replace('_', '-')}", help=text, **settings)(command)
    return command


def layout_options(command: _Command) -> _Command:
    """Without those that set the coding, for a file that takes it from a fit."""
    from irt_core.data.reading.reading import CODING_OPTIONS  # which loads pandas

    names = [name for name in _OPTIONS if name.removeprefix("no_") not in CODING_OPTIONS]
    return reading_options(command, names)
