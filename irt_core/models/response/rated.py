"""Ordered categories: the generalised partial credit and graded response models.

An item with m + 1 categories has thresholds b1 to bm, and b is their mean. The extras are the gaps
between neighbouring thresholds, in logits: a·(b2 − b1) and so on.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import log_expit

from irt_core.models.parameters import THRESHOLDS, Draws, Parameter, stacked, unstacked
from irt_core.models.priors import LogNormal, Normal, Vector
from irt_core.models.response.base import IMPOSSIBLE, Counts, Extra, Items, Response


@dataclass(frozen=True)
class _Rated(Response):
    rated = True

    @property
    def takes_dimensions(self) -> bool:
        return not self.common_slope

    def n_extras(self, n_categories: Counts) -> Counts:
        return n_categories - 2

    def _declare_extras(self, n_free: Counts) -> list[Parameter]:
        """b stands for the first threshold, and each later one adds a gap."""
        return list(map(Parameter.declared, THRESHOLDS, [0, *n_free]))

    def parameters(self, a: Vector, b: Vector, extras: Vector) -> Draws:
        logits = np.concatenate([np.zeros((*b.shape, 1)), np.cumsum(extras, axis=-1)], axis=-1)
        logits -= np.nanmean(logits, axis=-1, keepdims=True)
        return {"a": a, "b": b} | unstacked(b[..., None] + logits / a[..., None], THRESHOLDS)

    def extras(self, items: Items) -> Vector:
        return items["a"][..., None] * np.diff(stacked(items, THRESHOLDS))

    def location(self, items: Items) -> Vector:
        thresholds = stacked(items, THRESHOLDS)
        return np.nansum(thresholds, axis=-1) / np.isfinite(thresholds).sum(axis=-1)

    def _logits(self, items: Items, abilities: Vector) -> Vector:
        """(..., item, threshold, point); a threshold that an item lacks is out of reach."""
        z = items["a"][..., None, None] * (
            abilities[..., None, :] - stacked(items, THRESHOLDS)[..., None]
        )
        return np.nan_to_num(z, nan=IMPOSSIBLE, copy=False)

    def _latex(self, left: str) -> tuple[str, ...]:
        slope = "a" if self.common_slope else "a_k"
        return (
            rf"{left} &= \text{{logistic}}\big({slope} (\theta_j - b_{{ks}})\big)",
            r"b_k &= \text{mean of } b_{k1}, b_{k2}, \ldots",
            rf"{slope} (b_{{k,s+1}} - b_{{ks}}) &\sim \text{{{self.extra_kinds[0].prior}}}",
        )


@dataclass(frozen=True)
class PartialCredit(_Rated):
    """The generalised partial credit model (GPCM), for ordered polytomous items.

    Attributes:
        common_slope: One discrimination for all items, which is the partial credit model.
        gap: The prior of the difference between neighbouring step difficulties, in logits.
    """

    gap: Normal = field(default_factory=lambda: Normal(1, 2))
    kind: Literal["partial_credit"] = field(default="partial_credit", repr=False, kw_only=True)
    stan_code = 2

    @property
    def title(self) -> str:
        return "Partial credit" if self.common_slope else "Generalised partial credit"

    @property
    def formula(self) -> str:
        return "P(score s | score s - 1 or s) = logistic(a * (ability - b_s)); b is the mean b_s"

    @property
    def latex(self) -> tuple[str, ...]:
        return self._latex(r"P(y_{jk} = s \mid s - 1 \text{ or } s)")

    @property
    def extra_kinds(self) -> tuple[Extra, ...]:
        return _gaps(self.gap, Normal(0.8, 0.4))

    def slope_factor(self, n_categories: Counts) -> Vector:
        # Each step adds about as much information as a right/wrong item has.
        return np.sqrt(n_categories - 1)

    def log_probabilities(self, items: Items, abilities: Vector) -> Vector:
        weights = _padded(np.cumsum(self._logits(items, abilities), axis=-2), before=1)
        weights -= weights.max(axis=-2, keepdims=True)
        return weights - np.log(np.exp(weights).sum(axis=-2, keepdims=True))


@dataclass(frozen=True)
class Graded(_Rated):
    """The graded response model (GRM), for ordered polytomous items.

    Attributes:
        common_slope: One discrimination for all items.
        gap: The prior of the distance between neighbouring thresholds, in logits.
    """

    gap: LogNormal = field(default_factory=lambda: LogNormal(0.3, 1))
    kind: Literal["graded"] = field(default="graded", repr=False, kw_only=True)
    stan_code = 3

    @property
    def title(self) -> str:
        return "Graded response, common slope" if self.common_slope else "Graded response"

    @property
    def formula(self) -> str:
        return "P(score s or more) = logistic(a * (ability - b_s)); b is the mean b_s"

    @property
    def latex(self) -> tuple[str, ...]:
        return self._latex(r"P(y_{jk} \ge s)")

    @property
    def extra_kinds(self) -> tuple[Extra, ...]:
        return _gaps(self.gap, LogNormal(0.3, 0.3))

    def log_probabilities(self, items: Items, abilities: Vector) -> Vector:
        # σ(u) − σ(v) = σ(u) σ(−v) (1 − e^(v − u)), which loses nothing in the tails.
        z = self._logits(items, abilities)
        above = log_expit(z)
        gaps = np.nan_to_num(self.extras(items), nan=np.inf).clip(1e-12)
        width = _padded(np.log(-np.expm1(-gaps))[..., None], before=1, after=1)
        return _padded(above, before=1) + _padded(above - z, after=1) + width


def _gaps(prior: Normal | LogNormal, typical: Normal | LogNormal) -> tuple[Extra, ...]:
    return (Extra("threshold gaps", "gaps between thresholds", prior, typical),)


def _padded(values: Vector, before: int = 0, after: int = 0) -> Vector:
    """With zeros along the axis of categories."""
    return np.pad(values, [(0, 0)] * (values.ndim - 2) + [(before, after), (0, 0)])
