"""Single files that a command writes."""

from pathlib import Path

import click

from irt_core.errors import InputError
from irt_core.store.atomic import write_files
from irt_core.store.fit_folder import is_part_of_fit


def check_output(*paths: Path, read: Path | None = None) -> None:
    """Refuse to write over what the command reads, over a saved fit, or twice in one place."""
    taken = {read.resolve()} if read else set()
    for path in map(Path.resolve, paths):
        if path in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Name a new file.")
        if is_part_of_fit(path):
            raise InputError(f"{path} is part of a saved fit. Name a new file.")
        taken.add(path)


def write_output(path: Path, content: bytes) -> None:
    write_files(path.parent, {path.name: content})
    click.echo(f"Wrote {path}.")
