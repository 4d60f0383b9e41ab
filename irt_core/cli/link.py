"""irt-workbench link"""

from pathlib import Path

import click

from irt_core.analysis.linking.link import ScaleLink
from irt_core.analysis.linking.link import link as link_fits
from irt_core.cli.fit import NOT_CONVERGED
from irt_core.cli.output import check_output
from irt_core.cli.score import scale_option
from irt_core.errors import InputError
from irt_core.exports import csv_bytes
from irt_core.posterior.drift import DRIFTED
from irt_core.scoring.scale import Scale
from irt_core.store.atomic import write_files
from irt_core.store.fit_folder import load_fit
from irt_core.store.record import json_bytes

_FOLDER = click.Path(path_type=Path)
_FILES = (
    "link.json",
    "anchors.csv",
    *(f"linked_{x}.csv" for x in ("raw_scores", "persons", "items")),
)


@click.command()
@click.argument("folder", metavar="FIT_DIR", type=_FOLDER)
@click.argument("to_folder", metavar="TO_FIT_DIR", type=_FOLDER)
@click.option("--out", required=True, type=_FOLDER, help="Folder for the link's files.")
@click.option(
    "--anchor",
    "anchors",
    metavar="ITEM",
    multiple=True,
    help="Link through this item, or pattern. Repeat it.  [default: all common items]",
)
@click.option("--keep-drifted", is_flag=True, help="Use the anchors that have drifted too.")
@click.option(
    "--item",
    "items",
    metavar="ITEM",
    multiple=True,
    help="For the table of raw scores: an item of the first form, or a pattern.  [default: all]",
)
@click.option("--to-item", "to_items", metavar="ITEM", multiple=True, help="And of the second.")
@click.option(
    "--report",
    "reports",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write FILE.html, a report, or FILE.xlsx, a workbook.",
)
@scale_option
def link(
    folder: Path,
    to_folder: Path,
    out: Path,
    anchors: tuple[str, ...],
    keep_drifted: bool,
    items: tuple[str, ...],
    to_items: tuple[str, ...],
    reports: tuple[Path, ...],
    scale: Scale | None,
) -> None:
    """Put the fit in FIT_DIR on the scale of that in TO_FIT_DIR, through their common items.

    If either fit did not converge, the files are written too, and the exit status is 3.
    """
    check_output(*(out / name for name in _FILES), *reports)
    fit, to = load_fit(folder), load_fit(to_folder)
    found = link_fits(fit, to, anchors=anchors or None, keep_drifted=keep_drifted)
    found = found.with_forms(items or None, to_items or None)
    tables = {"anchors.csv": found.anchors, "linked_items.csv": found.items()}
    warnings, notes = [*found.warnings], [*found.notes]
    try:
        tables["linked_raw_scores.csv"] = found.raw_scores()
        warnings += found.form_notes()
    except InputError as error:
        warnings.append(str(error))
    if len(fit.persons):
        persons = found.persons()
        tables["linked_persons.csv"] = scale.added_to(persons, to) if scale else persons
        notes += [scale.meaning(to)] if scale else []
    files = {"link.json": _json(found, notes, warnings)}
    files |= {name: csv_bytes(rows) for name, rows in tables.items()}
    if reports:
        from irt_core.report.files import report_bytes  # which takes a second to import

        made = {path: report_bytes(found, path.suffix.lower(), scale=scale) for path in reports}
        for path, content in made.items():
            write_files(path.parent, {path.name: content})
    write_files(out, files)
    for name in set(_FILES) - set(files):  # an earlier link's would pass for this one's
        (out / name).unlink(missing_ok=True)
    written = ", ".join([f"{', '.join(files)} in {out}", *map(str, reports)])
    click.echo("\n".join([*found.findings(), *notes, f"Wrote {written}."]))
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    if not (fit.diagnostics.converged and to.diagnostics.converged):
        raise click.exceptions.Exit(NOT_CONVERGED)


def _json(found: ScaleLink, notes: list[str], warnings: list[str]) -> bytes:
    rows, anchors = found.constants().set_index("quantity"), found.anchors
    content: dict[str, object] = {}
    for name, row in rows.iterrows():
        content[str(name)] = row["estimate"]
        content[f"{name}_se"] = row["se"]
        content[f"{name}_interval"] = [row["hdi_low"], row["hdi_high"]]
    return json_bytes(
        content
        | {
            "anchors_used": int(anchors["used"].sum()),
            "drifted": list(anchors["item"][anchors["status"] == DRIFTED]),
            "notes": notes,
            "warnings": warnings,
        }
    )
