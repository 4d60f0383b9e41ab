"""The response model, as functions of arrays.

Parameters have shape (..., item) and abilities (point,); results are (..., item, point).
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from irt_core.models.priors import Vector

ITEM_PARAMETERS = {"a": "discrimination", "b": "difficulty"}
FORMULA = "P(correct) = logistic(a * (ability - b)), ability ~ Normal(0, 1)"


def logit(items: Mapping[str, Vector], abilities: Vector) -> Vector:
    return items["a"][..., None] * (abilities - items["b"][..., None])


def probability(items: Mapping[str, Vector], abilities: Vector) -> Vector:
    return expit(logit(items, abilities))


def information(items: Mapping[str, Vector], abilities: Vector) -> Vector:
    p = probability(items, abilities)
    return np.square(items["a"][..., None]) * p * (1 - p)
