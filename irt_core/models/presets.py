"""Ready-made models. oh2pl, sh2pl and the three nh2pl are König and Alexandrowicz's."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from irt_core.errors import InputError
from irt_core.models.item_prior.kinds import (
    ConjugateItems,
    FixedItems,
    ItemPrior,
    LKJItems,
    PooledItems,
    SeparateItems,
    WishartItems,
)
from irt_core.models.latent.dimensions import Dimensions
from irt_core.models.model import Model
from irt_core.models.priors import LogNormal
from irt_core.models.response import RESPONSES

# Each response model in one dimension or several, under the default item prior.
KINDS = {name: Model(name=name, response=response) for name, response in RESPONSES.items()} | {
    f"m{name}": Model(name=f"m{name}", response=RESPONSES[name], dimensions=Dimensions())
    for name in ("2pl", "3pl", "gpcm", "graded")
}

_ROWS = (
    (Model(PooledItems(), "pooled"), "Partial pooling that lets bad items show (recommended)"),
    (Model(FixedItems(), "unpooled"), "No pooling: the fixed prior that a careful user would pick"),
    (Model(LKJItems(), "oh2pl"), "Partial pooling, half-Cauchy and LKJ priors"),
    (Model(WishartItems(), "sh2pl"), "Partial pooling, inverse-Wishart prior"),
    (Model(SeparateItems(LogNormal(0, 1)), "nh2pl1"), "No pooling, discriminations around 1"),
    (Model(SeparateItems(LogNormal(0.5, 1)), "nh2pl2"), "No pooling, discriminations around 1.6"),
    (Model(SeparateItems(LogNormal(1, 1)), "nh2pl3"), "No pooling, discriminations around 2.7"),
    (KINDS["1pl"], "One slope for all items, with partial pooling"),
    (KINDS["3pl"], "Allows for guessing, with partial pooling"),
    (KINDS["gpcm"], "Partial credit, with partial pooling"),
    (KINDS["graded"], "Rating scales, with partial pooling"),
    (KINDS["m2pl"], "Several abilities, with partial pooling"),
    (KINDS["m3pl"], "Several abilities, and guessing"),
    (KINDS["mgpcm"], "Several abilities, with partial credit"),
    (KINDS["mgraded"], "A questionnaire with several scales"),
)

PRESETS = {model.name: model for model, _ in _ROWS}
DESCRIPTIONS = {model.name: description for model, description in _ROWS}

# Each kind of item prior, with what it adds to a response model's name.
_SUFFIXES: dict[ItemPrior, str] = {
    PooledItems(): "",
    FixedItems(): "-unpooled",
    LKJItems(): "-lkj",
    WishartItems(): "-wishart",
    SeparateItems(): "-separate",
    ConjugateItems(): "-conjugate",
}
ITEM_PRIORS = {prior.title: prior for prior in _SUFFIXES}


def _combinations() -> Iterator[Model]:
    for name, kind in KINDS.items():
        for prior, suffix in _SUFFIXES.items():
            with suppress(InputError):  # not every pair is a model
                yield replace(kind, item_prior=prior, name=name + suffix)


# Every model that has a name of its own, such as gpcm-separate. Presets come first.
NAMED = PRESETS | {model.name: model for model in _combinations() if model.name not in PRESETS}
