"""Right or wrong: the 1PL, 2PL and 3PL, with a choice of link."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, ndtr

from irt_core.errors import InputError
from irt_core.models.item_prior.scales import LOGISTIC_VARIANCE
from irt_core.models.part import field_types
from irt_core.models.priors import Beta, Vector, check_range
from irt_core.models.response.base import Extra, Items, Response, linear_predictor


class _Link(NamedTuple):
    text: str
    latex: str
    variance: float  # of the normal distribution whose cumulative curve is nearest
    sharpness: float = 1.0  # how much finer a grid it needs than that normal


# A link's position here is its code in stan/functions/response/dichotomous.stan.
_LINKS = {
    "logit": _Link("logistic({})", r"\text{logistic}", LOGISTIC_VARIANCE),
    "probit": _Link("Phi({})", r"\Phi", 1.0),
    "cloglog": _Link("(1 - exp(-exp({})))", r"\text{cloglog}^{-1}", 1.45, 1.4),
    "skew-normal": _Link("SkewNormalCDF({}; skew)", r"\Phi_{\text{skew}_k}", 1.0, 1.4),
}
_TYPICAL_GUESSING = Beta()


@dataclass(frozen=True)
class Dichotomous(Response):
    """The 1PL, 2PL and 3PL, for items scored 0 or 1. By default the 2PL.

    Attributes:
        common_slope: One estimated discrimination for all items, as in the 1PL.
        link: "logit"; "probit" for the normal ogive; or "cloglog", the complementary log-log, which
            leaves 0 slowly and reaches 1 quickly. `SkewNormalLink` estimates each item's skew.
        guessing: The lower asymptote: a fixed value, or a beta prior to estimate each item's.
    """

    link: Literal["logit", "probit", "cloglog"] = "logit"
    guessing: Beta | float = 0.0
    kind: Literal["dichotomous"] = field(default="dichotomous", repr=False, kw_only=True)
    stan_code = 1

    def __post_init__(self) -> None:
        if self.link not in get_args(field_types(self)["link"]):
            raise InputError(
                f"The link must be logit or probit or cloglog, not {self.link!r}. The skew-normal "
                "link is a response model of its own: 2pl-skew-normal, or SkewNormalLink()."
            )
        super().__post_init__()
        check_range("Fixed guessing", self.constants.get("c", 0), 0, 0.6)

    @property
    def title(self) -> str:
        return self._short_name + ("" if self.link == "logit" else f", {self.link} link")

    @property
    def formula(self) -> str:
        curve = _LINKS[self.link].text.format("a * (ability - b)")
        return f"P(correct) = {self._bounded(curve, '', ' * ')}"

    @property
    def latex(self) -> tuple[str, ...]:
        link, slope = _LINKS[self.link].latex, "a" if self.common_slope else "a_k"
        curve = self._bounded(rf"{link}\big({slope} (\theta_j - b_k)\big)", "_k", r"\,")
        priors = (rf"{x.name}_k &\sim \text{{{x.prior}}}" for x in self.extra_kinds)
        return f"P(y_{{jk}} = 1) &= {curve}", *priors

    @property
    def extra_kinds(self) -> tuple[Extra, ...]:
        if isinstance(self.guessing, Beta):
            return (Extra("c", "guessing", self.guessing, _TYPICAL_GUESSING),)
        return ()

    @property
    def constants(self) -> dict[str, float]:
        return {} if isinstance(self.guessing, Beta) or not self.guessing else {"c": self.guessing}

    @property
    def stan_constants(self) -> tuple[float, ...]:
        code = list(_LINKS).index(self.link)
        return code, -1 if isinstance(self.guessing, Beta) else self.guessing

    @property
    def link_variance(self) -> float:
        return _LINKS[self.link].variance

    @property
    def link_sharpness(self) -> float:
        return _LINKS[self.link].sharpness

    @property
    def has_sufficient_statistic(self) -> bool:
        return self.link == "logit" and not (self.extra_kinds or self.constants)

    @property
    def takes_dimensions(self) -> bool:
        return self.link == "logit" and not self.common_slope and self._reaches_one

    @property
    def has_normal_residuals(self) -> bool:
        return self.link == "probit" and self._reaches_one

    def asymptotes(self, items: Items) -> tuple[Vector | float, Vector | float]:
        """The lower and the upper, to broadcast against (..., item, point)."""
        return self.guessing_of(items)[..., None], 1.0

    def tails(self, items: Items, z: Vector) -> tuple[Vector, Vector]:
        """1 less the link's curve, and that curve, each exact where it is small."""
        if self.link == "cloglog":
            hazard = np.exp(np.minimum(z, 7))
            return np.exp(-hazard), -np.expm1(-hazard)
        link = expit if self.link == "logit" else ndtr
        return link(-z), link(z)

    def probabilities(self, items: Items, abilities: Vector) -> Vector:
        down, up = self.tails(items, linear_predictor(items, abilities))
        low, high = self.asymptotes(items)
        return np.stack([1 - high + (high - low) * down, low + (high - low) * up], axis=-2)

    def log_probabilities(self, items: Items, abilities: Vector) -> Vector:
        if self.extra_kinds or self.constants or self.link == "cloglog":
            return np.log(self.probabilities(items, abilities).clip(1e-300))
        z = linear_predictor(items, abilities)
        if self.link == "probit":
            return np.stack([log_ndtr(-z), log_ndtr(z)], axis=-2)
        wrong = log_expit(-z)
        return np.stack([wrong, wrong + z], axis=-2)

    def expected_score(self, items: Items, abilities: Vector) -> Vector:
        if self.has_sufficient_statistic:
            return expit(linear_predictor(items, abilities))
        return super().expected_score(items, abilities)

    def information(self, items: Items, abilities: Vector) -> Vector:
        if self.has_sufficient_statistic:
            chance = self.expected_score(items, abilities)
            return np.square(items["a"][..., None]) * chance * (1 - chance)
        return super().information(items, abilities)

    @property
    def _reaches_one(self) -> bool:
        return not any(extra.neutral for extra in self.extra_kinds)

    @property
    def _short_name(self) -> str:
        name = "1PL" if self.common_slope else "2PL"
        if isinstance(self.guessing, Beta):
            return f"{name} with guessing" if self.common_slope else "3PL"
        return f"{name} with guessing fixed at {self.guessing:g}" if self.guessing else name

    def _bounded(self, curve: str, index: str, times: str) -> str:
        """The curve in writing, between its asymptotes."""
        c = f"c{index}" if isinstance(self.guessing, Beta) else f"{self.guessing:g}"
        return f"{c} + (1 - {c}){times}{curve}" if self.guessing else curve
