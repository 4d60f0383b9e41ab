"""irt-workbench dimensions"""

from pathlib import Path
from typing import Any

import click

from irt_core.analysis.items import classical
from irt_core.analysis.items.dimensionality import dimensionality
from irt_core.cli.output import check_output, write_output
from irt_core.cli.reading import reading_options
from irt_core.data.reading.read import read_responses
from irt_core.data.values import listed
from irt_core.exports import csv_bytes
from irt_core.models.latent.loadings import MAX_DIMENSIONS
from irt_core.models.model_file import model_to_json

_FILES = ("correlations.csv", "eigenvalues.csv", "scales.csv", "proposed_model.json")


@click.command()
@click.argument("data", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"Folder for {', '.join(_FILES[:-1])} and {_FILES[-1]}, which fit takes as --model.",
)
@reading_options
def dimensions(data: Path, out: Path | None, reading: dict[str, Any]) -> None:
    """Count the dimensions by parallel analysis, and propose scales."""
    paths = [out / name for name in _FILES] if out else []
    check_output(*paths, read=[data, reading.get("key"), reading.get("reading")])
    responses = read_responses(data, **reading)
    found = dimensionality(responses)
    scales = [f"{scale.name}: {listed(scale.items, 30)}" for scale in found.scales]
    click.echo("\n".join(filter(None, [*responses.notes, found.basis, found.verdict, *scales])))
    if found.scales and found.flags:
        click.echo(f"To fit them, give fit {found.flags}")
    for warning in classical.warnings(responses, flags=True):
        click.echo(f"Warning: {warning}", err=True)
    if out:
        matrix = found.correlations.rename_axis("item").reset_index(allow_duplicates=True)
        contents = list(map(csv_bytes, (matrix, found.eigenvalues, found.items)))
        if len(found.scales) <= MAX_DIMENSIONS:
            contents.append(model_to_json(found.model()).encode())
        for path, content in zip(paths, contents, strict=False):
            write_output(path, content)
        click.echo(f"Wrote {listed(_FILES[: len(contents)])} in {out}.")
