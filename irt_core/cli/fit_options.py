"""The options of `irt-workbench fit`. Help and usage errors need not wait for pandas and SciPy."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from irt_core.cli.loading import load
from irt_core.cli.reading import reading_options, with_options

_COLUMN, _FLAG = {"metavar": "COLUMN"}, {"is_flag": True}
_STRUCTURE: dict[str, tuple[str, dict[str, Any]]] = {
    "group": ("Give each group in this column its own mean and SD.", _COLUMN),
    "reference": ("The group at mean 0 and SD 1.  [default: the largest]", {"metavar": "VALUE"}),
    "formula": ("Covariates and clusters, as in '~ age + (1 | school)'.", {}),
    "person": ("With a row for each person in each wave: who it is.", _COLUMN),
    "wave": ("With --person: which wave it is.", _COLUMN),
    "stack_waves": ("The waves are in the items' names, as in calm_t1.", _FLAG),
    "wave_order": (
        "The waves in time, as in 'Sep<Jan<May'.  [default: as their names say]",
        {"metavar": "ORDER"},
    ),
    "covariance": (
        "Of abilities over waves: unstructured, uniform or hankel.  [default: unstructured]",
        {"type": str.lower, "metavar": "KIND"},
    ),
    "abilities": (
        "Their shape in each group: normal, skew-normal, skew-t or flexible.  [default: normal]",
        {"metavar": "SHAPE"},
    ),
    "dif": ("Test the items for DIF over this column's groups, and write dif.csv.", _COLUMN),
    "anchor": ("An item without DIF, or a pattern.", {"metavar": "ITEM", "multiple": True}),
    "bank": ("A table of known item parameters, held fixed.", {"type": click.Path(path_type=Path)}),
    "bank_as_priors": ("Use the bank's values as priors instead.", _FLAG),
    "keep_drifted": ("Hold the bank's drifted items too, instead of estimating them.", _FLAG),
}


@click.command()
@click.argument("data", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Folder for the fit.")
@click.option(
    "--model",
    help="A name, such as pooled, unpooled, oh2pl, 1pl, 3pl, gpcm or graded, or a model file. A "
    "wrong name lists the others. pooled and unpooled suit themselves to rated items. Add "
    "-unpooled to a response model, as in gpcm-unpooled, for no pooling.  [default: pooled]",
)
@click.option(
    "--dimension",
    "dimensions",
    multiple=True,
    metavar="NAME=ITEMS",
    help="Give it two to six times for several abilities or scales. Items are separated by "
    "commas, and * stands for any text: 'spatial=rotate_*,matrix_45'.",
)
@click.option(
    "--testlet",
    "testlets",
    multiple=True,
    metavar="NAME=ITEMS",
    help="Items that share a passage, written as for --dimension. Give it once for each passage, "
    "or as '--testlet names' if the items are named like whales_1 and whales_2.",
)
@click.option(
    "--bifactor", is_flag=True, help="With --testlet: each item has its own slope on its passage."
)
@click.option(
    "--engine",
    type=str.lower,
    metavar="NAME",
    help="stan; mml, which is marginal maximum likelihood with no item prior; or gibbs, for "
    "2pl-probit-conjugate (its default model) and 3pl-probit-conjugate.  [default: stan]",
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
    help="Also write plausible values for each person to this CSV file.",
)
@click.option(
    "--item-features",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A table with a row for each item.  [default: a long file's item-level columns]",
)
@click.option(
    "--item-formula",
    help="The features that items are pooled by, as in '~ mode + (1 | passage)'.",
)
@partial(with_options, options=_STRUCTURE)
@reading_options
def fit(**options: Any) -> None:
    """Fit a model to a file of responses.

    A fit that did not converge is saved too, and the exit status is then 3.
    """
    structure = load("structure:Structure")(**{name: options.pop(name) for name in _STRUCTURE})
    load("fit:fit")(structure=structure, **options)
