"""irt-workbench cut, and irt-workbench form"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import pandas as pd

from irt_core.cli.output import check_output
from irt_core.cli.reading import layout_options, with_options
from irt_core.cli.score import scale_option
from irt_core.decisions import pass_marks
from irt_core.decisions.blueprint import content_areas, parse_areas, parse_minimums
from irt_core.decisions.pooling import pooling_gain
from irt_core.decisions.settings import Settings, from_json, settings_of, to_json
from irt_core.decisions.short_forms import ShortForm, short_form
from irt_core.decisions.standard import RULES
from irt_core.errors import InputError
from irt_core.exports import csv_bytes
from irt_core.posterior.fit import Fit
from irt_core.scoring.persons import read_answers
from irt_core.store.atomic import write_files
from irt_core.store.fit_folder import load_fit
from irt_core.store.record import json_bytes

_FOLDER, _FILE = click.Path(path_type=Path), click.Path(dir_okay=False, path_type=Path)
_CUT_FILES, _FORM_FILES = ("cut.json", "persons.csv"), ("form.json", "form.csv", "lengths.csv")
_MARKS = {"multiple": True, "type": float, "metavar": "X"}
_ITEMS: dict[str, Any] = {"multiple": True, "metavar": "ITEMS"}
_SHARED: dict[str, tuple[str, dict[str, Any]]] = {
    "out": ("Folder for the results.", {"required": True, "type": _FOLDER}),
    "ability": ("A pass mark. Repeat it, or one of the next three, for several.", _MARKS),
    "scaled": ("A pass mark on the --reporting-scale.", _MARKS),
    "raw_score": ("The lowest total that passes.", _MARKS),
    "share": ("The share of the fit's persons who are to pass, such as 0.7.", _MARKS),
    "rule": (
        "Decide by the chance of being above the mark, by Warm's score or by the raw score.  "
        "[default: chance, but raw with --raw-score]",
        {"type": click.Choice(list(RULES))},
    ),
    "dimension": ("Of a fit with several, the one to decide on.", {"metavar": "NAME"}),
    "compare": (
        "The same model without pooling, or with it: adds what pooling buys.",
        {"type": _FOLDER, "metavar": "FIT_DIR"},
    ),
}


def _shared_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return with_options(scale_option(command), _SHARED)


@click.command()
@click.argument("folder", metavar="FIT_DIR", type=_FOLDER)
@click.argument("data", required=False, type=_FILE)
@_shared_options
@click.option(
    "--form", "items", help="Count only these items: names, patterns or a range.", **_ITEMS
)
@layout_options
def cut(
    folder: Path,
    data: Path | None,
    out: Path,
    compare: Path | None,
    reading: dict[str, Any],
    **settings: Any,
) -> None:
    """Set pass marks on a saved fit, and say how often the decisions will be right.

    persons.csv has the results of the fit's persons, or else of the new persons in DATA.
    """
    if reading and not data:
        raise click.UsageError(f"--{next(iter(reading)).replace('_', '-')} is for reading DATA.")
    check_output(*(out / name for name in _CUT_FILES), read=[data, reading.get("reading")])
    fit = load_fit(folder)
    answers = read_answers(fit, data, **reading) if data else None
    found = pass_marks.cut(fit, answers=answers, **settings)
    figures = found.judgement.figures
    cuts = [row | _numbers(figures.loc[row["cut"]]) for row in _records(found.cuts)]
    content = _numbers(figures.loc[0]) | {"cuts": cuts}
    for note in answers.notes if answers else ():
        click.echo(note)
    _finish(fit, found, compare, out, dict(zip(_CUT_FILES, (content, found.persons), strict=True)))


@click.command()
@click.argument("folder", metavar="FIT_DIR", type=_FOLDER)
@click.option("--length", required=True, type=int, help="How many items.")
@_shared_options
@click.option(
    "--between",
    type=(float, float),
    metavar="LOW HIGH",
    help="Measure over this range of ability, and not just at the pass marks.",
)
@click.option("--include", help="Items that must be in: names, patterns or a range.", **_ITEMS)
@click.option("--exclude", help="Items that must not be.", **_ITEMS)
@click.option("--area", multiple=True, metavar="NAME=ITEMS", help="A content area. Repeat it.")
@click.option("--areas-from", type=_FILE, help="A table of items, with their content areas.")
@click.option(
    "--areas-by", metavar="COLUMN", help="The column of that table, or the fit's item feature."
)
@click.option(
    "--minimum",
    multiple=True,
    metavar="[AREA=]N",
    help="The fewest items from each area, or from one. Repeat it.  [default: 1 from each]",
)
def form(
    folder: Path,
    out: Path,
    compare: Path | None,
    area: tuple[str, ...],
    areas_from: Path | None,
    areas_by: str | None,
    minimum: tuple[str, ...],
    **settings: Any,
) -> None:
    """Choose the items of a short form, which measure best at pass marks or over a range."""
    check_output(*(out / name for name in _FORM_FILES), read=[areas_from])
    fit, areas = load_fit(folder), parse_areas(area)
    if areas_from or areas_by:
        if areas:
            raise click.UsageError("Give the areas by --area, or by --areas-from and --areas-by.")
        areas = content_areas(fit, areas_by, areas_from)
    found = short_form(fit, areas=areas, minimum=parse_minimums(minimum, areas), **settings)
    content = {"items": list(found.items["item"])} | _numbers(found.figures.set_index("figure"))
    parts = content | {"cuts": _records(found.cuts)}, found.items, found.lengths
    _finish(fit, found, compare, out, dict(zip(_FORM_FILES, parts, strict=True)))
    click.echo(f"The items: {', '.join(found.items['item'])}")


def saved_settings(path: Path) -> list[Settings]:
    """Those in a folder that these commands wrote, or in one of its JSON files."""
    files = [path / names[0] for names in (_CUT_FILES, _FORM_FILES)] if path.is_dir() else [path]
    try:
        found = [from_json(json.loads(x.read_bytes())["settings"]) for x in files if x.exists()]
    except (OSError, ValueError, KeyError, TypeError):
        found = []
    if not found:
        raise InputError(f"{path} holds no decision that the cut or form command wrote.")
    return found


def _finish(
    fit: Fit,
    found: pass_marks.Classification | ShortForm,
    compare: Path | None,
    out: Path,
    parts: dict[str, Any],
) -> None:
    """`parts` is the content of the JSON file, and then the tables."""
    (name, content), *tables = parts.items()
    findings = found.findings
    if compare:
        gain = pooling_gain(fit, load_fit(compare), found)
        findings, content = findings + gain.findings, content | {"pooling": _records(gain.table)}
    content |= {"findings": findings, "warnings": found.cautions}
    files = {name: json_bytes(content | {"settings": to_json(settings_of(found))})}
    write_files(out, {x: csv_bytes(rows) for x, rows in tables} | files)
    click.echo("\n".join([*findings, f"Wrote {', '.join(parts)} in {out}."]))
    for caution in found.cautions:
        click.echo(f"Warning: {caution}", err=True)


def _numbers(figures: Any) -> dict[str, Any]:
    found = {}
    for name, row in figures.iterrows():
        found[name] = row["estimate"]
        found[f"{name}_interval"] = [row["low"], row["high"]]
        found[f"{name}_plug_in"] = row["plug_in"]
    return found


def _records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(rows.to_json(orient="records"))
