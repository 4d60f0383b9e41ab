"""irt-workbench read"""

from pathlib import Path
from typing import Any

import click

from irt_core.analysis.items import classical
from irt_core.analysis.items.dimensionality import advice
from irt_core.cli.output import check_output, write_output
from irt_core.cli.reading import reading_options
from irt_core.data.reading.read import read_responses
from irt_core.data.values import counted
from irt_core.data.waves import stack_waves
from irt_core.exports import csv_bytes

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FILE)
@click.option("--out", type=_FILE, help="CSV file for the scores: from 0, and blank if missing.")
@click.option("--save-reading", type=_FILE, help="JSON file for the options, to use as --reading.")
@click.option("--stack-waves", "stack", is_flag=True, help="One row per person and wave.")
@reading_options
def read(
    data: Path, out: Path | None, save_reading: Path | None, stack: bool, reading: dict[str, Any]
) -> None:
    """Say how a file is read, and write its scores."""
    check_output(out, save_reading, read=[data, reading.get("key")])
    check_output(out, read=[reading.get("reading")])
    responses = read_responses(data, **reading, save_reading=save_reading)
    responses = stack_waves(responses) if stack else responses
    size = f"{counted(responses.n_persons, 'person')} and {counted(responses.n_items, 'item')}"
    click.echo("\n".join([f"Read {size}.", *responses.notes]))
    for warning in advice(responses) + classical.warnings(responses, flags=True):
        click.echo(f"Warning: {warning}", err=True)
    if save_reading:
        click.echo(f"Wrote {save_reading}.")
    if out:
        write_output(out, csv_bytes(responses.to_frame().reset_index(allow_duplicates=True)))
