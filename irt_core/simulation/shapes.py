"""Populations of a known shape, with mean 0 and SD 1."""

import numpy as np

from irt_core.errors import InputError
from irt_core.models.latent.density import (
    NORMAL,
    Abilities,
    Density,
    SkewNormalDensity,
    SkewTDensity,
    mixed,
)
from irt_core.models.latent.shapes import (
    KURTOSIS,
    MOST_ASYMMETRY,
    NORMAL_NAME,
    SHAPES,
    SKEWNESS,
    TAIL_DF,
    Shape,
)
from irt_core.models.parameters import suffix

# Each with the largest skewness that it can have.
_MOST_SKEWED = {NORMAL_NAME: np.inf, "skew-normal": MOST_ASYMMETRY, "skew-t": 2.0, "bimodal": 2.0}
TRUE_SHAPES = tuple(_MOST_SKEWED)
USUAL_SKEWNESS = 0.8
_DF = 6.0
_BETWEEN_HUMPS = 0.75  # their share of the variance


def true_density(shape: str, skewness: float) -> Density:
    """The normal has no use for the skewness."""
    if shape not in TRUE_SHAPES:
        raise InputError(f"Simulated abilities can be {', '.join(TRUE_SHAPES)}; not {shape!r}.")
    if not abs(skewness) <= (most := _MOST_SKEWED[shape]):
        raise InputError(f"The skewness of {shape} abilities must be within ±{most:g}.")
    if shape == "skew-normal":
        return SkewNormalDensity(np.array(skewness))
    if shape == "skew-t":
        return SkewTDensity(np.array(skewness), np.array(_DF))
    if shape == "bimodal":
        lean = skewness / _BETWEEN_HUMPS**1.5
        upper = (1 - lean / np.hypot(lean, 2)) / 2
        apart = np.sqrt(_BETWEEN_HUMPS / (upper * (1 - upper)))
        humps = [Abilities(np.array(x), np.sqrt(1 - _BETWEEN_HUMPS)) for x in (0, apart)]
        return mixed([1 - upper, upper], humps).density
    return NORMAL


def true_measures(shape: str, skewness: float, group: str | None = None) -> dict[str, float]:
    """Under a fit's names."""
    found = {} if shape == NORMAL_NAME else {SKEWNESS: float(skewness)}
    if shape == "skew-t":
        found[TAIL_DF] = _DF
    if shape == "bimodal":
        found[KURTOSIS] = skewness**2 / _BETWEEN_HUMPS - 2 * _BETWEEN_HUMPS**2
    return {kind.name + suffix(group): value for kind, value in found.items()}


def matching_shape(shape: str) -> Shape | None:
    """The one that can describe such a population."""
    return SHAPES.get(shape, SHAPES["flexible"])
