"""python -m benchmarks [PART ...] measures what docs/evidence/ reports about the engine.

It carries on from benchmarks/results/; delete that folder to measure afresh.
"""

from collections.abc import Callable
from functools import partial

import click
import pandas as pd

from benchmarks import (
    accuracy,
    calibration,
    classroom,
    click_to_curves,
    command_start,
    coverage,
    decisions,
    dimensionality,
    dimensions,
    first_fit,
    league,
    linking,
    long_tests,
    mml,
    pooling,
    populations,
    redraw,
    rivals,
    sampler_growth,
    scale,
    shapes,
    speed,
    testlets,
    weights,
)
from benchmarks.records import recorded


def _redraw() -> pd.DataFrame:
    return pd.DataFrame(recorded(redraw.measure).items(), columns=["view", "CPU-seconds"])


_PARTS: dict[str, Callable[[], pd.DataFrame]] = {
    "rivals": rivals.rivals,
    "click": click_to_curves.click,
    "classroom": classroom.classroom,
    "first-fit": first_fit.first_fit,
    "sampling-cost": first_fit.sampling_cost,
    "command-start": command_start.command_start,
    "growth": scale.growth,
    "long-tests": long_tests.growth,
    "missing": scale.missing,
    "sampler-growth": sampler_growth.sampler_growth,
    "redraw": _redraw,
    "grid": accuracy.grid,
    "corners": accuracy.corners,
    "pooled-corners": partial(accuracy.corners, ["pooled"]),
    "real-pilots": league.convergence,
    "calibration": calibration.calibration,
    "league": league.league,
    "mml": mml.speed,
    "bad-items": pooling.bad_items,
    "chains": pooling.chains,
    "pooled-speed": pooling.speed,
    "slope-coverage": coverage.slopes,
    "item-speed": speed.other_models,
    "item-coverage": coverage.item_types,
    "population-speed": populations.speed,
    "population-coverage": coverage.populations,
    "promises": decisions.promises,
    "real-promises": decisions.real_tests,
    "hard-promises": decisions.hard_cases,
    "decision-growth": decisions.growth,
    "shape-coverage": shapes.coverage,
    "shape-peers": shapes.peers,
    "dif": populations.dif,
    "dimension-speed": dimensions.speed,
    "dimension-sparse": dimensions.sparse,
    "dimension-agreement": dimensions.agreement,
    "dimension-coverage": dimensions.coverage,
    "link-coverage": linking.coverage,
    "link-drift": linking.drift,
    "bank-drift": linking.banks,
    "bank-means": linking.bank_means,
    "testlet-agreement": testlets.agreement,
    "testlet-coverage": testlets.coverage,
    "testlet-speed": testlets.speed,
    "weights-coverage": weights.coverage,
    "weights-alarms": weights.false_alarms,
    "weights-speed": weights.speed,
    "dimensionality": dimensionality.proposals,
    "scenarios": populations.scenarios,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["speed", *_PARTS]))
@click.option("--largest", default=3, help="Data sets for speed at 1,200 × 40; 20 minutes each.")
def main(parts: tuple[str, ...], largest: int) -> None:
    every = {"speed": lambda: speed.two_parameter(3, largest)} | _PARTS
    for part in parts or every:
        table = every[part]().to_string(index=False, float_format="{:,.3f}".format)
        click.echo(f"\n{part}\n{table}")


if __name__ == "__main__":
    main()
