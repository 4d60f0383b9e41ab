"""What `fit` makes of --testlet and --bifactor."""

from dataclasses import replace

import click

from irt_core.models.editing import with_structure
from irt_core.models.latent.testlets import Testlets, parse_testlet
from irt_core.models.model import Model


def with_testlet_options(model: Model, given: tuple[str, ...], bifactor: bool) -> Model:
    """A model file's own passages and priors stay, unless the options say otherwise."""
    if not (given or bifactor):
        return model
    if not (given or model.testlets):
        raise click.UsageError("--bifactor needs --testlet.")
    testlets = model.testlets or Testlets()
    if given:
        by_name = [text.strip().lower() for text in given] == ["names"]
        testlets = replace(testlets, members=() if by_name else tuple(map(parse_testlet, given)))
    return with_structure(model, testlets=replace(testlets, bifactor=bifactor or testlets.bifactor))
