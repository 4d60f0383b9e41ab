"""Tables of known item parameters. docs/file-formats.md lists the layouts."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from irt_core.data.files.formats import file_bytes
from irt_core.data.reading.header import SUMMARY_LABEL
from irt_core.data.reading.names import ITEM_COLUMN, is_named
from irt_core.data.values import BLANKS, canonical, is_number, listed
from irt_core.errors import InputError
from irt_core.models.bank import FARTHEST, LEAST_SLOPE, Bank, Known, Origin
from irt_core.models.item_prior.scales import has_difficulty
from irt_core.models.item_table import as_typed, text_rows
from irt_core.models.latent.testlets import SPECIFIC
from irt_core.models.response import Graded, PartialCredit, ResponseModel

_PARAMETER = re.compile(r"[abd]\d{0,2}|[cgu]|skew|ak\d{1,2}")
_ERROR = re.compile(r"se[ _.]?(\w+)|(\w+?)[ _.]?se")
_SYNONYMS = {"a1": "a", "g": "c", "discrimination": "a", "slope": "a", "difficulty": "b"}
_SYNONYMS |= {"guessing": "c", "intercept": "d"}
_ESTIMATES, _ERRORS = ("median", "estimate", "value", "mean"), ("se", "sd")
_NORMAL_SCORES = ndtri(np.linspace(0.005, 0.995, 100))[:, None]

Row = dict[str, str]
Values = dict[str, tuple[float, float | None]]  # parameter -> estimate and standard error


def read_bank(
    path: str | Path, response: ResponseModel | None = None, items: Sequence[str] = ()
) -> Bank:
    """Reads a table of known item parameters, such as a fit's items.csv or mirt's coefficients.

    The bank is for `response` alone, if that is given. Names take the letter case of `items`.
    """
    return bank_from_bytes(file_bytes(path), Path(path).name, response, items)


def bank_from_bytes(
    data: bytes, file_name: str, response: ResponseModel | None = None, items: Sequence[str] = ()
) -> Bank:
    rows, spelled = _rows(data, file_name)
    if any(row.get("parameter") == SPECIFIC.name for row in rows):
        raise InputError(
            "The bank comes from a fit with testlets, and a bank's items must be independent. Fit "
            "the new answers with testlets too, and link the two fits."
        )
    formula = rows[0].get("formula", "").partition("; each intercept")[0]
    formula = formula if formula.startswith("P(") else ""
    if response and formula not in ("", response.formula):
        raise InputError(
            f"The bank comes from another model than the {response.title}: {formula}. Choose that "
            "response model first."
        )
    found, flat = _values(rows, items)
    if not found:
        raise InputError("The bank has no item that rises with ability.")
    if 0 < len(lacking := [item for item in found if "a" not in found[item]]) < len(found):
        raise InputError(f"The bank lacks the slope (a) of {listed(lacking)}.")
    names = {name for values in found.values() for name in values}
    formula = formula or _formula(names, response)
    rated = response.rated if response else bool({"b1", "d1"} & names)
    known = []
    for item, values in found.items():
        converted = _converted(item, values, rated)
        # An intercept divided by a slope of nearly 0.
        if any(abs(x) > FARTHEST for name, (x, _) in converted.items() if name not in values):
            flat.append(item)
        else:
            known += [Known(item, name, *numbers) for name, numbers in converted.items()]
    if all(x.estimate == 1 for x in known if x.parameter == "u"):  # as mirt writes for any item
        known = [x for x in known if x.parameter != "u"]
    from_mirt = bool({"a1", "u"} & set(spelled))
    bank = Bank(tuple(known), origin=Origin(file_name, formula, from_mirt, tuple(flat)))
    if response:
        bank.check_model(response)
    return bank


def _formula(names: set[str], response: ResponseModel | None) -> str:
    """mirt's partial credit items have d0, and its graded items start at d1."""
    if "d0" in names or any(name.startswith("ak") for name in names):
        if isinstance(response, Graded):
            raise InputError(
                "The bank has d0 or ak, so it is of partial credit items. Choose gpcm."
            )
        return PartialCredit().formula if "d2" in names or not response else response.formula
    if "d2" in names:
        if isinstance(response, PartialCredit):
            raise InputError(
                "The bank has d1 and d2 without d0, so it is of graded items. Choose graded. If "
                "they are a partial credit model's running sums, add a column d0 of zeros."
            )
        return Graded().formula
    return response.formula if response else ""


def _values(rows: list[Row], items: Sequence[str]) -> tuple[dict[str, Values], list[str]]:
    """Those of the items that rise, and the names of the others."""
    flat: dict[str, None] = {}
    found: dict[str, Values] = {}
    spelled = {item.casefold(): item for item in items} | {item: item for item in items}
    for row in rows:
        name = as_typed(row["item"])
        item = spelled.get(name) or spelled.get(name.casefold(), name)
        if SUMMARY_LABEL.fullmatch(name.lower()) and item not in items:
            continue
        for parameter, estimate, error in _entries(row):
            if (value := _number(estimate, parameter, item)) is None:
                if "parameter" in row and parameter in ("a", "b", "b1"):
                    flat[item] = None  # as a fit's items.csv has a flat item's difficulty
                continue
            if not item:
                raise InputError(f"The bank has {parameter} = {estimate} without an item's name.")
            if parameter in found.setdefault(item, {}):
                raise InputError(f"The bank has {parameter} of {item!r} twice.")
            found[item][parameter] = value, _number(error, f"the SE of {parameter}", item)
            if parameter == "a" and not _rises(value, row, item):
                flat[item] = None
    return {item: values for item, values in found.items() if item not in flat}, list(flat)


def _rises(slope: float, row: Row, item: str) -> bool:
    """A fit's intercepts.csv has a d for every item, so there the slope's interval has to tell."""
    if slope < LEAST_SLOPE or "hdi_low" not in row:
        return slope >= LEAST_SLOPE
    if (lowest := _number(row["hdi_low"], "hdi_low", item)) is None:
        return False  # maximum likelihood ran away
    if "formula" in row and "each intercept" not in row["formula"]:
        return True
    return bool(has_difficulty(slope + (slope - lowest) / 1.96 * _NORMAL_SCORES)[0])


def _rows(data: bytes, file_name: str) -> tuple[list[Row], list[str]]:
    """By column name, with the items' names under "item"; and the file's own headings."""
    cells = text_rows(data, file_name, "The bank", fewest_cells=2)  # a title or remark has one
    needed = {"parameter", "b", "b1", "d", "d1"}
    top = next((n for n, row in enumerate(cells[:30]) if needed & set(map(_name, row))), None)
    body = [] if top is None else [row for row in cells[top + 1 :] if row != cells[top]]
    if top is None or not body:
        raise InputError(
            "The bank needs a header with item, a and b (or d, or b1, b2...), or with item, "
            "parameter and estimate, and a row for each item below it."
        )
    header = list(map(_name, cells[top]))
    if _PARAMETER.fullmatch(header[0]) and not header[-1] and any(row[-1] for row in body):
        header = ["", *header[:-1]]  # R's write.table gives the row names no heading
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"The bank has two columns for {repeated[0]!r}.")
    used = [n for n in range(len(header)) if any(row[n] for row in body)]
    named = [n for n in used if is_named(header[n], ITEM_COLUMN)]
    named += [n for n in used if header[n] in ("name", "id", "label")]
    column = (named or used)[0]
    if _PARAMETER.fullmatch(header[column]) or header[column] == "parameter":
        raise InputError("The bank has no column of item names. Add one, headed 'item'.")
    rows = [dict(zip(header, row, strict=True)) | {"item": row[column]} for row in body]
    return rows, [cell.casefold() for cell in cells[top]]


def _name(cell: str) -> str:
    return _SYNONYMS.get(cell.casefold(), cell.casefold())


def _entries(row: Row) -> Iterator[tuple[str, str, str]]:
    """Parameter, estimate and standard error, as text."""
    if "parameter" not in row:
        matches = filter(None, map(_ERROR.fullmatch, row))
        errors = {_name(match[1] or match[2]): row[match[0]] for match in matches}
        yield from ((x, row[x], errors.get(x, "")) for x in row if _PARAMETER.fullmatch(x))
        return
    if not (estimates := [row[name] for name in _ESTIMATES if name in row]):
        raise InputError(f"The bank needs a column named one of {listed(_ESTIMATES)}.")
    if not _PARAMETER.fullmatch(parameter := _name(row["parameter"])):
        raise InputError(f"The bank has {row['parameter']!r}, which is no item parameter.")
    yield parameter, estimates[0], next((row[name] for name in _ERRORS if name in row), "")


def _number(text: str, what: str, item: str) -> float | None:
    if (value := canonical(text)) in BLANKS:
        return None
    if not is_number(value):
        raise InputError(f"In the bank, {what} of {item!r} is {text!r}, which is not a number.")
    return float(value.replace(",", "."))


def _converted(item: str, values: Values, rated: bool) -> Values:
    """As a, b or b1, b2..., c and u."""
    a, a_error = values.get("a", (1.0, None))
    summed = "d0" in values or "ak1" in values  # d1, d2... are running sums over the steps
    if any(values.get(f"a{n}", (0,))[0] for n in range(2, 10)):
        raise InputError(f"The bank gives {item!r} a second slope. It must have one dimension.")
    if any(x != int(name[2:]) for name, (x, _) in values.items() if name.startswith("ak")):
        raise InputError(f"The bank's ak values for {item!r} are not 0, 1, 2... as in the GPCM.")
    locations = {name: x for name, x in values.items() if name[0] == "b"}
    for name, (d, error) in values.items():
        if name[0] == "d" and name != "d0":
            if name != "d" and summed:
                d -= values.get(f"d{int(name[1:]) - 1}", (0.0,))[0]
            error = error and math.hypot(error, d / a * (a_error or 0)) / a
            locations.setdefault(f"b{name[1:]}", (-d / a, error))
    if steps := sorted(int(name[1:]) for name in locations if name != "b"):
        locations.pop("b", None)
    elif locations and rated:
        locations = {"b1": locations["b"]}
    if not locations or steps != list(range(1, len(steps) + 1)):
        raise InputError(f"The bank lacks a difficulty or a threshold of {item!r}.")
    return (
        {"a": (a, a_error)}
        | locations
        | {name: values[name] for name in ("c", "u", "skew") if name in values}
    )
