"""Every parameter whose name is the same in all fits. Stored tables hold such names alone."""

import numpy as np

from irt_core.data.limits import MAX_CATEGORIES
from irt_core.models.item_prior.kinds import ITEM_POPULATION
from irt_core.models.latent.dimensions import SLOPES
from irt_core.models.latent.testlets import SPECIFIC
from irt_core.models.parameters import INTERCEPTS, Draws
from irt_core.models.response import RESPONSES

_OF_RESPONSES = [
    parameter.declared()
    for response in RESPONSES.values()
    for parameter in response.declare(np.array([MAX_CATEGORIES]), np.array([True]))
]
ITEM_PARAMETERS = {x.name: x for x in (*_OF_RESPONSES, *INTERCEPTS.values(), *SLOPES, SPECIFIC)}
PARAMETERS = ITEM_PARAMETERS | ITEM_POPULATION


def of_items(draws: Draws) -> Draws:
    """Those with a value for each item."""
    return {name: values for name, values in draws.items() if name in ITEM_PARAMETERS}
