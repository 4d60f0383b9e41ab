"""A model: an immutable description that can be saved, compared and hashed."""

from dataclasses import dataclass, field
from typing import Annotated

import pydantic

from irt_core.models.item_priors import ItemPrior, LKJItems


@pydantic.with_config(pydantic.ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Model:
    """The name is a label only: two models with the same priors are equal."""

    item_prior: Annotated[ItemPrior, pydantic.Field(discriminator="kind")] = field(
        default_factory=LKJItems
    )
    name: str = field(default="custom", compare=False)

    @property
    def pooled(self) -> bool:
        return self.item_prior.pooled
