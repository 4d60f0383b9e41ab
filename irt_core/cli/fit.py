"""irt-workbench fit"""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from irt_core.analysis import classical
from irt_core.analysis.convergence import verdict
from irt_core.analysis.dif import dif_items
from irt_core.analysis.plausible import N_VALUES, plausible_values
from irt_core.cli.output import check_output, write_output
from irt_core.cli.reading import reading_options
from irt_core.cli.structure import Structure, structure_options
from irt_core.data.values import listed
from irt_core.exports import csv_bytes
from irt_core.fitting.engines import ENGINES, check_engine, nearest_for_gibbs
from irt_core.jobs.worker import kill_children
from irt_core.models.editing import suited, with_dimensions
from irt_core.models.layout import Layout
from irt_core.models.loadings import parse_dimension
from irt_core.models.model_file import find_model
from irt_core.models.presets import PRESETS
from irt_core.models.response import RESPONSES
from irt_core.store.fit_folder import check_destination, save_fit
from irt_core.store.netcdf import save_draws
from irt_core.terminal import progress_bar


@click.command()
@click.argument("data", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Folder for the fit.")
@click.option(
    "--model",
    help=f"{', '.join(dict.fromkeys([*PRESETS, *RESPONSES]))}, or a model file. Add -separate to a "
    "response model, as in gpcm-separate, for no pooling.  [default: oh2pl; for rated items, "
    "graded or gpcm]",
)
@click.option(
    "--dimension",
    "dimensions",
    multiple=True,
    metavar="NAME=ITEMS",
    help="Give it two to six times for a multidimensional 2PL or 3PL. Items are separated by "
    "commas, and * stands for any text: 'spatial=rotate_*,matrix_45'.",
)
@click.option(
    "--engine",
    default="stan",
    type=click.Choice(list(ENGINES), case_sensitive=False),
    help="gibbs fits 2pl-probit-conjugate (its default model) and 3pl-probit-conjugate.",
)
@click.option("--seed", default=1, type=click.IntRange(0, 2**31 - 1))
@click.option("--cores", type=click.IntRange(1), help="Most cores to use.  [default: all]")
@click.option(
    "--draws",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the draws to this NetCDF file, for ArviZ.",
)
@click.option(
    "--plausible-values",
    "plausible",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"Also write {N_VALUES} plausible values for each person to this CSV file.",
)
@structure_options
@reading_options
def fit(
    data: Path,
    out: Path,
    model: str | None,
    dimensions: tuple[str, ...],
    engine: str,
    seed: int,
    cores: int | None,
    draws: Path | None,
    plausible: Path | None,
    structure: Structure,
    reading: dict[str, Any],
) -> None:
    """Fit a model to a file of responses."""
    chosen = find_model("oh2pl" if model is None else model)
    if dimensions:
        chosen = with_dimensions(chosen, map(parse_dimension, dimensions))
    check_destination(out)
    responses = structure.read(data, chosen, reading)
    if model is None and not dimensions:
        chosen = nearest_for_gibbs(chosen) if engine == "gibbs" else suited(chosen, responses)
    chosen = structure.added_to(chosen, responses)
    check_engine(engine, chosen, responses)
    known = Layout.of(responses, chosen).known[0]
    check_destination(out, chosen)
    check_output(*filter(None, (draws, plausible)), read=data)
    click.echo(f"Read {responses.n_persons:,} persons and {responses.n_items:,} items.")
    if chosen.bank:
        click.echo(f"The bank has {len(known):,} of the items.")
    for note in responses.notes:
        click.echo(note)
    for warning in classical.warnings(responses):
        click.echo(f"Warning: {warning}", err=True)

    from irt_core.fitting import sampler

    with _stoppable(), progress_bar() as progress:
        result = sampler.fit(
            responses, chosen, seed=seed, engine=engine, cores=cores, progress=progress
        )
    save_fit(result, out)
    if draws:
        save_draws(result, draws)
    if plausible:
        write_output(plausible, csv_bytes(plausible_values(result)))
    if chosen.dif:
        flagged = dif_items(result).query("status == 'flagged'")["item"]
        click.echo(f"Flagged for DIF: {listed(flagged) or 'no item'}.")
    click.echo(f"Fitted {chosen.name} in {result.seconds:.1f} s, and saved it in {out}.")
    headline, reasons = verdict(result.diagnostics)
    message = " ".join([headline, *reasons, *result.diagnostics.remedies])
    click.echo(message, err=not result.diagnostics.converged)


@contextmanager
def _stoppable() -> Iterator[None]:
    """Ctrl-C and `kill` end the chains, also those that cmdstanpy starts after the signal."""
    ended = threading.Event()

    def keep_killing() -> None:
        while not ended.wait(0.02):
            kill_children(os.getpid())

    def stop(number: int, frame: object) -> None:
        kill_children(os.getpid())
        threading.Thread(target=keep_killing).start()
        raise KeyboardInterrupt

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        ended.set()
        for number, handler in before.items():
            signal.signal(number, handler)
