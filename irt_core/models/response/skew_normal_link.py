"""Right/wrong items whose curves may each rise more sharply at one end than at the other."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import ndtr, owens_t

from irt_core.models.latent.density import SkewNormalDensity
from irt_core.models.latent.shapes import MOST_ASYMMETRY
from irt_core.models.parameters import Draws
from irt_core.models.priors import Beta, Vector
from irt_core.models.response.base import Extra, Items
from irt_core.models.response.dichotomous import Dichotomous

SKEW = "skew"
_TYPICAL_SKEW = Beta(2, 2)
# As in stan/kernels/other_links.hpp: the thin tail is a difference of two larger numbers.
_FLOOR = 1e-10


@dataclass(frozen=True)
class SkewNormalLink(Dichotomous):
    """P(correct) = F(a·(θ − b)), where F is a skew-normal's distribution function.

    F has mean 0, variance 1 and each item's own skewness, `skew`, within ±0.99. At 0 it is the
    probit. It takes thousands of persons to learn much about one item's skew.

    Attributes:
        skew: Its prior, which is stretched from (0, 1) to those limits.
    """

    link: Literal["skew-normal"] = field(  # type: ignore[assignment]
        default="skew-normal", repr=False
    )
    skew: Beta = _TYPICAL_SKEW
    kind: Literal["skew_normal_link"] = field(  # type: ignore[assignment]
        default="skew_normal_link", repr=False, kw_only=True
    )

    @property
    def extra_kinds(self) -> tuple[Extra, ...]:
        return *super().extra_kinds, Extra(SKEW, "skew of the curve", self.skew, _TYPICAL_SKEW)

    @property
    def latex(self) -> tuple[str, ...]:
        stretched = rf"(1 + \text{{skew}}_k / {MOST_ASYMMETRY}) / 2 &\sim \text{{{self.skew}}}"
        return *super().latex[:-1], stretched

    def parameters(self, a: Vector, b: Vector, extras: Vector) -> Draws:
        return super().parameters(a, b, extras) | {SKEW: MOST_ASYMMETRY * (2 * extras[..., -1] - 1)}

    def extras(self, items: Items) -> Vector:
        return super().extras({**items, SKEW: (1 + items[SKEW] / MOST_ASYMMETRY) / 2})

    def tails(self, items: Items, z: Vector) -> tuple[Vector, Vector]:
        skew = items[SKEW][..., None].clip(-MOST_ASYMMETRY, MOST_ASYMMETRY)
        shift, stretch, slant = SkewNormalDensity(np.asarray(skew, float)).direct
        raw = shift + stretch * z
        moved = 2 * owens_t(raw, slant)
        return ndtr(-raw) + moved + _FLOOR, ndtr(raw) - moved + _FLOOR
