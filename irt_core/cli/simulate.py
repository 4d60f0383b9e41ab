"""irt-workbench simulate"""

from pathlib import Path
from typing import Any, get_args

import click
from click.core import ParameterSource

from irt_core.models.presets import KINDS
from irt_core.simulation import Generator, Simulation
from irt_core.simulation.scenarios import SCENARIOS, scenario
from irt_core.simulation.shapes import TRUE_SHAPES
from irt_core.store.simulation_folder import save_simulation


@click.command()
@click.option(
    "--scenario",
    "name",
    type=click.Choice(list(SCENARIOS), case_sensitive=False),
    help="Groups, schools or waves at a set size. It takes only --seed and --out.",
)
@click.option("--persons", "n_persons", type=int)
@click.option("--items", "n_items", type=int)
@click.option(
    "--response",
    default=Simulation.response,
    type=click.Choice(list(KINDS), case_sensitive=False),
    help="The response model.",
)
@click.option(
    "--categories",
    "n_categories",
    default=Simulation.n_categories,
    help="Of each item, if the model is for rated items.",
)
@click.option(
    "--dimensions", "n_dimensions", default=Simulation.n_dimensions, help="For m2pl, mgraded etc."
)
@click.option("--correlation", default=Simulation.correlation, help="Between those dimensions.")
@click.option("--cross-loading", default=Simulation.cross_loading, help="Share of items on two.")
@click.option("--testlets", "n_testlets", default=0, help="Passages, of equal length.")
@click.option("--testlet-sd", default=Simulation.testlet_sd, help="SD of each passage.")
@click.option(
    "--departure", default=0.0, help="SD of slopes on passages around a × that, for a bifactor."
)
@click.option("--lone-items", default=0, help="Items in no passage.")
@click.option("--tau-a", default=Simulation.tau_a, help="Spread of the discriminations.")
@click.option("--tau-b", default=Simulation.tau_b, help="Spread of the difficulties.")
@click.option("--rho", default=Simulation.rho, help="Their correlation.")
@click.option("--missing", default=Simulation.missing, help="Share of responses left out.")
@click.option(
    "--bad-items", default=Simulation.bad_items, help="Share of items that are dead or reversed."
)
@click.option(
    "--oversampling",
    default=Simulation.oversampling,
    help="How much likelier the ablest are to be sampled than the least able. Adds survey weights.",
)
@click.option(
    "--abilities",
    default=Simulation.abilities,
    type=click.Choice(TRUE_SHAPES, case_sensitive=False),
    help="Their shape.",
)
@click.option("--skewness", default=Simulation.skewness, help="Of abilities that are not normal.")
@click.option(
    "--generator",
    default=Simulation.generator,
    type=click.Choice(get_args(Generator), case_sensitive=False),
    help="König and Alexandrowicz's, or one that matches the hierarchical model.",
)
@click.option("--seed", default=Simulation.seed)
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Folder to write.")
def simulate(out: Path, name: str | None, **settings: Any) -> None:
    """Simulate responses with known parameters."""
    source = click.get_current_context().get_parameter_source
    given = {option for option in settings if source(option) != ParameterSource.DEFAULT}
    if name and given - {"seed"}:
        raise click.UsageError("--scenario takes only --seed and --out.")
    if "skewness" in given and settings["abilities"] == Simulation.abilities:
        raise click.UsageError("--skewness needs --abilities, such as skew-normal.")
    if not (name or given >= {"n_persons", "n_items"}):
        raise click.UsageError("Give --persons and --items, or --scenario.")
    responses, model = (
        scenario(name, settings["seed"]) if name else (Simulation(**settings).run(), None)
    )
    save_simulation(responses, out, model)
    click.echo(f"Wrote {responses.n_persons:,} persons and {responses.n_items:,} items to {out}.")
