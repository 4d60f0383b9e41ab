"""irt-workbench score"""

from pathlib import Path
from typing import Any

import click

from irt_core.cli.output import check_output, write_output
from irt_core.cli.reading import layout_options
from irt_core.data.reading.read import read_responses
from irt_core.data.values import counted
from irt_core.exports import csv_bytes
from irt_core.scoring import persons
from irt_core.scoring.raw_scores import raw_score_table
from irt_core.scoring.scale import Scale
from irt_core.store.fit_folder import load_fit

_FILE = click.Path(dir_okay=False, path_type=Path)
scale_option = click.option(
    "--reporting-scale",
    "scale",
    type=(float, float),
    callback=lambda _, __, given: Scale(*given) if given else None,
    metavar="MEAN SD",
    help="Also give scores on this scale, as in 500 100.",
)


@click.command()
@click.argument("folder", metavar="FIT_DIR", type=click.Path(path_type=Path))
@click.argument("data", required=False, type=_FILE)
@click.option("--out", type=_FILE, help="CSV file for the scores of the persons in DATA.")
@click.option("--table", type=_FILE, help="CSV file for the table from raw score to ability.")
@click.option(
    "--wle",
    is_flag=True,
    help="Also give Warm's weighted likelihood score. Without DATA, of the fit's own persons.",
)
@scale_option
@layout_options
def score(
    folder: Path,
    data: Path | None,
    out: Path | None,
    table: Path | None,
    wle: bool,
    scale: Scale | None,
    reading: dict[str, Any],
) -> None:
    """Score new persons against a saved fit, by its item names and coding."""
    if bool(data or wle) != bool(out) or not (out or table):
        raise click.UsageError("Give DATA with --out, or --table, or both.")
    check_output(out, table, read=[data, reading.get("reading")])
    fit = load_fit(folder)
    files, notes = {}, [scale.meaning(fit)] if scale else []
    if table:
        files[table] = raw_score_table(fit, scale=scale)
    if data and out:
        answers = read_responses(data, like=fit.responses, **reading)
        files[out] = persons.score(fit, answers, scale, wle=wle)
        notes = [f"Read {counted(answers.n_persons, 'person')}.", *answers.notes, *notes]
        for caution in persons.cautions(fit, answers):
            click.echo(f"Warning: {caution}", err=True)
    elif out:
        files[out] = persons.own_scores(fit, scale)
    for note in notes:
        click.echo(note)
    for path, rows in files.items():
        write_output(path, csv_bytes(rows))
