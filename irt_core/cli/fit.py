"""What `irt-workbench fit` does with its options."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from irt_core.analysis.checks.convergence import verdict
from irt_core.analysis.findings import fit_findings
from irt_core.analysis.groups.dif import dif_items
from irt_core.analysis.items import classical
from irt_core.analysis.items.dimensionality import advice
from irt_core.analysis.items.features import findings as feature_findings
from irt_core.analysis.items.passages import passage_findings
from irt_core.analysis.persons.plausible import plausible_values
from irt_core.cli import features
from irt_core.cli.output import check_output, write_output
from irt_core.cli.provisional import set_up_stan
from irt_core.cli.structure import Structure
from irt_core.cli.testlets import with_testlet_options
from irt_core.cli.watchdog import watched
from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.engines.engine import check_engine, engine_for, nearest_for_gibbs
from irt_core.errors import InputError, lacking
from irt_core.exports import csv_bytes
from irt_core.models.editing import adapted, with_dimensions, with_structure
from irt_core.models.item_prior.feature_file import feature_notes
from irt_core.models.latent.loadings import first_draft, parse_dimension
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.model_file import find_model
from irt_core.models.presets import NAMED
from irt_core.posterior.fit import Fit
from irt_core.store.fit_folder import check_destination, write_fit
from irt_core.store.netcdf import save_draws
from irt_core.terminal import progress_bar

NOT_CONVERGED = 3  # click has 1 for a refusal and 2 for a wrong option


def fit(
    data: Path,
    out: Path,
    model: str | None,
    dimensions: tuple[str, ...],
    testlets: tuple[str, ...],
    bifactor: bool,
    engine: str | None,
    seed: int,
    cores: int | None,
    draws: Path | None,
    plausible: Path | None,
    item_features: Path | None,
    item_formula: str | None,
    structure: Structure,
    reading: dict[str, Any],
) -> None:
    chosen = find_model("pooled" if model is None else model)
    adapts = chosen.name in ("pooled", "unpooled") and not _model_file(model)
    if dimensions:
        chosen = with_dimensions(chosen, map(parse_dimension, dimensions))
    inputs, model_file = (
        [data, reading.get("key"), reading.get("reading"), structure.bank, item_features],
        _model_file(model),
    )
    check_output(draws, plausible, read=inputs, fit=out)
    check_output(draws, plausible, read=[model_file])
    responses = structure.read(data, chosen, reading)
    if model is None and engine == "gibbs" and not dimensions:
        chosen = nearest_for_gibbs(chosen)
    elif adapts:  # but for its dimensions: a mistyped item is to be refused, not dropped
        chosen = with_structure(adapted(chosen, responses), dimensions=chosen.dimensions)
    chosen = with_testlet_options(chosen, testlets, bifactor)
    chosen = structure.added_to(chosen, responses)
    chosen = features.with_item_features(chosen, responses, item_features, item_formula)
    engine = engine or engine_for(chosen)
    if engine == "mml" and chosen.features:
        raise InputError("Item features are what items are pooled by, and mml does not pool.")
    check_engine(engine, chosen, responses)
    Layout.of(responses, chosen)
    check_destination(out, chosen)
    if model_file and chosen != find_model(model_file):  # a plain refit writes the same again
        check_output(read=[model_file], fit=out)
    _before(responses, chosen)
    if model and engine != engine_for(chosen) and engine == "mml":
        click.echo(f"Maximum likelihood does not use the item prior of {chosen.name}.")

    from irt_core.engines import fitting as sampler

    with watched([out, *(file.parent for file in (draws, plausible) if file)]):
        if engine == "stan":
            set_up_stan(responses, chosen, seed)
        with progress_bar() as progress:
            result = sampler.fit(
                responses, chosen, seed=seed, engine=engine, cores=cores, progress=progress
            )
        result = write_fit(result, out)
        missing = list(result.missing)
        if draws:
            with _noted_in(missing, str(draws)):
                save_draws(result, draws)
        if plausible:
            with _noted_in(missing, str(plausible)):
                write_output(plausible, csv_bytes(plausible_values(result)))
    _after(result, out, missing)
    if missing:
        raise click.ClickException("\n".join(missing))
    if not result.diagnostics.converged:
        raise click.exceptions.Exit(NOT_CONVERGED)


def _before(responses: Responses, model: Model) -> None:
    lines = [f"Read {responses.n_persons:,} persons and {responses.n_items:,} items."]
    lines += responses.notes
    lines += [f"{note} --wave-order changes that." for note in model.population.notes(responses)]
    lines += model.bank.notes(responses) if model.bank else []
    lines += feature_notes(model.features, responses) if model.features else []
    click.echo("\n".join(lines))
    scales = first_draft(model.latent.dimensions, responses.items) if model.dimensions else None
    several = [] if model.dimensions or model.testlets else advice(responses)
    for warning in several + classical.warnings(responses, flags=True, scales=scales):
        click.echo(f"Warning: {warning}", err=True)


@contextmanager
def _noted_in(missing: list[str], what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        missing.append(lacking(what, error))


def _after(result: Fit, out: Path, missing: list[str]) -> None:
    """The verdict on convergence comes last, where it is read first."""
    lines = [f"Fitted {result.model.name} in {result.seconds:.1f} s, and saved it in {out}."]
    with _noted_in(missing, "a summary of its findings"):
        lines += fit_findings(result)
        lines += feature_findings(result) if result.model.features else []
        lines += passage_findings(result) if result.model.testlets else []
        if result.model.dif:
            flagged = dif_items(result).query("status == 'flagged'")["item"]
            lines.append(f"Flagged for DIF: {listed(flagged) or 'no item'}.")
    click.echo("\n".join(lines))
    headline, reasons = verdict(result.diagnostics)
    message = " ".join([headline, *reasons, *result.diagnostics.remedies])
    click.echo(message, err=not result.diagnostics.converged)


def _model_file(model: str | None) -> Path | None:
    return None if model is None or model.strip().lower() in NAMED else Path(model)
