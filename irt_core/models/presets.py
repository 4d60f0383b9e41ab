"""Ready-made models. The first five are König and Alexandrowicz's specifications."""

from collections.abc import Iterator
from contextlib import suppress

from irt_core.errors import InputError
from irt_core.models.item_priors import (
    ConjugateItems,
    ItemPrior,
    LKJItems,
    SeparateItems,
    WishartItems,
)
from irt_core.models.model import Model
from irt_core.models.priors import LogNormal
from irt_core.models.response import RESPONSES

_ROWS = (
    (Model(LKJItems(), "oh2pl"), "Partial pooling, half-Cauchy and LKJ priors (recommended)"),
    (Model(WishartItems(), "sh2pl"), "Partial pooling, inverse-Wishart prior"),
    (Model(SeparateItems(LogNormal(0, 1)), "nh2pl1"), "No pooling, discriminations around 1"),
    (Model(SeparateItems(LogNormal(0.5, 1)), "nh2pl2"), "No pooling, discriminations around 1.6"),
    (Model(SeparateItems(LogNormal(1, 1)), "nh2pl3"), "No pooling, discriminations around 2.7"),
    (Model(LKJItems(), "1pl", RESPONSES["1pl"]), "One slope for all items, with partial pooling"),
    (Model(LKJItems(), "3pl", RESPONSES["3pl"]), "Allows for guessing, with partial pooling"),
    (Model(LKJItems(), "gpcm", RESPONSES["gpcm"]), "Partial credit, with partial pooling"),
    (Model(LKJItems(), "graded", RESPONSES["graded"]), "Rating scales, with partial pooling"),
    (Model(LKJItems(), "m2pl", RESPONSES["m2pl"]), "Several abilities, with partial pooling"),
    (Model(LKJItems(), "m3pl", RESPONSES["m3pl"]), "Several abilities, and guessing"),
)

PRESETS = {model.name: model for model, _ in _ROWS}
DESCRIPTIONS = {model.name: description for model, description in _ROWS}

# Each kind of item prior by its title, with what it adds to a response model's name.
ITEM_PRIORS: dict[str, tuple[ItemPrior, str]] = {
    "Partial pooling, LKJ": (LKJItems(), ""),
    "Partial pooling, inverse-Wishart": (WishartItems(), "-wishart"),
    "No pooling": (SeparateItems(), "-separate"),
    "No pooling, conjugate": (ConjugateItems(), "-conjugate"),
}


def _combinations() -> Iterator[Model]:
    for name, response in RESPONSES.items():
        for prior, suffix in ITEM_PRIORS.values():
            with suppress(InputError):  # not every pair is a model
                yield Model(prior, name + suffix, response)


# Every model that has a name of its own, such as gpcm-separate. Presets come first.
NAMED = PRESETS | {model.name: model for model in _combinations() if model.name not in PRESETS}
