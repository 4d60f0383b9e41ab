"""What every response model provides, and the curves that follow from it.

Item parameters have shape (..., item), with NaN where an item lacks one. Abilities are (point,),
or (..., 1, point). Results are (..., item, point), or (..., item, category, point).
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.item_prior.scales import LOGISTIC_VARIANCE
from irt_core.models.parameters import DIFFICULTY, SLOPE, Draws, Parameter, Role
from irt_core.models.part import Part
from irt_core.models.priors import Beta, LogNormal, Normal, Vector

Items = Mapping[str, Vector]
Counts = NDArray[np.intp]
ExtraPrior = Normal | LogNormal | Beta

# The log probability of a category that an item does not have. Finite, so that 0 times it is 0.
IMPOSSIBLE = -1e6
_STEP = 1e-4


@dataclass(frozen=True)
class Extra:
    """One kind of item parameter beyond the slope and the location, such as guessing."""

    name: str
    noun: str
    prior: ExtraPrior
    typical: ExtraPrior  # what the simulator draws it from
    neutral: float = 0.0  # the end of its range at which the model is as if without it

    @property
    def is_probability(self) -> bool:
        """Maximum likelihood keeps the priors of these: without, there is seldom a maximum."""
        return isinstance(self.prior, Beta)


@dataclass(frozen=True)
class Response(Part):
    """An item has a slope a and a location b, which the item prior governs, and maybe *extras*.

    An item's extras lie in *slots*. Each kind has one, but the last kind fills any more.
    """

    common_slope: bool = False

    stan_code: ClassVar[int]  # its branch in stan/functions/response/log_weights.stan
    rated: ClassVar[bool] = False  # takes items with more than two categories
    shares_extras: ClassVar[bool] = False  # all items have the same

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def formula(self) -> str:
        """In plain text, for exports."""
        raise NotImplementedError

    @property
    def latex(self) -> tuple[str, ...]:
        raise NotImplementedError

    @property
    def extra_kinds(self) -> tuple[Extra, ...]:
        return ()

    @property
    def constants(self) -> dict[str, float]:
        """Item parameters that it holds at a value other than their neutral one."""
        return {}

    @property
    def takes_dimensions(self) -> bool:
        """Whether stan/multidimensional.stan has it."""
        return False

    @property
    def has_normal_residuals(self) -> bool:
        """Whether an answer is the sign of its linear predictor plus a normal, or else a guess."""
        return False

    @property
    def stan_constants(self) -> tuple[float, ...]:
        return ()

    @property
    def link_variance(self) -> float:
        """The variance of the normal distribution whose cumulative curve is nearest the link."""
        return LOGISTIC_VARIANCE

    @property
    def link_scale(self) -> float:
        """What one logit is worth on this link's scale."""
        return math.sqrt(self.link_variance / LOGISTIC_VARIANCE)

    @property
    def link_sharpness(self) -> float:
        """How much finer a grid a skewed link needs than its scale suggests."""
        return 1.0

    @property
    def has_sufficient_statistic(self) -> bool:
        """Whether it is the logistic 1PL or 2PL, which have faster formulas."""
        return False

    def n_extras(self, n_categories: Counts) -> Counts:
        return np.full_like(n_categories, len(self.extra_kinds))

    def slope_factor(self, n_categories: Counts) -> Vector:
        """Times an item's slope, that of a right/wrong item which tells as much."""
        return np.ones(len(n_categories))

    def check(self, responses: Responses) -> None:
        """Refuses items that it cannot describe."""
        widest = int(responses.n_categories.argmax())
        if responses.n_categories[widest] > 2 and not self.rated:
            raise InputError(
                f"{responses.items[widest]!r} has {responses.n_categories[widest]} categories, and "
                f"the {self.title} model is for right/wrong items. Use gpcm or graded."
            )

    def declare(self, n_categories: Counts, free: NDArray[np.bool_]) -> list[Parameter]:
        """Its parameters for these items, of which only the `free` ones are estimated."""
        by_slot = self.extra_slots(n_categories)[free].sum(axis=0)
        if self.shares_extras:
            by_slot = np.full_like(by_slot, free.all())
        slope = SLOPE.declared(1 if self.common_slope else free.sum())
        return [slope, DIFFICULTY.declared(free.sum()), *self._declare_extras(by_slot)]

    def _declare_extras(self, n_free: Counts) -> list[Parameter]:
        return [
            Parameter(extra.name, Role.ASYMPTOTE, extra.noun).declared(count, extra.prior)
            for extra, count in zip(self.extra_kinds, n_free, strict=True)
        ]

    def parameters(self, a: Vector, b: Vector, extras: Vector) -> Draws:
        """The parameters that users see, from (..., item, slot) values padded with NaN."""
        return {"a": a, "b": b} | {x.name: extras[..., n] for n, x in enumerate(self.extra_kinds)}

    def extras(self, items: Items) -> Vector:
        """The reverse of `parameters`."""
        columns = [items[extra.name] for extra in self.extra_kinds]
        return np.stack(columns, axis=-1) if columns else np.zeros((*items["a"].shape, 0))

    def log_probabilities(self, items: Items, abilities: Vector) -> Vector:
        raise NotImplementedError

    def guessing_of(self, items: Items) -> Vector:
        """Each item's lower asymptote, whether it is estimated or fixed."""
        if any(extra.name == "c" for extra in self.extra_kinds):
            return items["c"]
        return np.full(items["a"].shape, float(self.constants.get("c", 0)))

    def location(self, items: Items) -> Vector:
        return items["b"]

    def unconstrained(self, items: Items) -> Vector:
        """An item's *values*, (..., item, value): log a, b, then its extras on the real line."""
        first = np.stack([np.log(items["a"]), self.location(items)], axis=-1)
        return np.concatenate([first, self.unconstrain(self.extras(items))], axis=-1)

    def constrain(self, free: Vector) -> Vector:
        """Extras from their (..., slot) values on the real line."""
        return self.by_kind(lambda extra, x: extra.prior.constrain(x), free)

    def unconstrain(self, extras: Vector) -> Vector:
        return self.by_kind(lambda extra, x: extra.prior.unconstrain(x), extras)

    def by_kind(self, function: Callable[[Extra, Vector], ArrayLike], values: Vector) -> Vector:
        """Applies it to each kind's part of (..., slot) values."""
        result = np.empty(values.shape)
        for extra, slots in self.kind_slots():
            result[..., slots] = function(extra, values[..., slots])
        return result

    def kind_slots(self) -> list[tuple[Extra, slice]]:
        kinds = self.extra_kinds
        return [(x, slice(n, None if n == len(kinds) - 1 else n + 1)) for n, x in enumerate(kinds)]

    def central(self, items: Items) -> Draws:
        """One set of items for (draw, item) arrays: the medians of slope, intercept and extras.

        The medians of a and b would not do, since together they need not describe a flat item.
        """
        a, b = items["a"], self.location(items)
        slope, intercept, extras = (np.median(x, axis=0) for x in (a, -a * b, self.extras(items)))
        slope = np.where(slope == 0, 1e-9, slope)
        others = {name: np.median(values, axis=0) for name, values in items.items()}
        return others | self.parameters(slope, -intercept / slope, extras)

    def probabilities(self, items: Items, abilities: Vector) -> Vector:
        return np.exp(self.log_probabilities(items, abilities))

    def probabilities_at(self, items: Items, logits: Vector) -> Vector:
        """From (..., item, point) values of a·θ + d, however many abilities they come from."""
        return self.probabilities(self.at_logits(self.extras(items)), logits)

    def at_logits(self, extras: Vector) -> Draws:
        """Items with these extras, whose curves take a·θ + d in place of ability."""
        one = np.ones(extras.shape[:-1])
        return self.parameters(one, 0 * one, extras)

    def expected_score(self, items: Items, abilities: Vector) -> Vector:
        """For a right/wrong item, the chance of a right answer."""
        chances = self.probabilities(items, abilities)
        return np.arange(chances.shape[-2]) @ chances

    def information(self, items: Items, abilities: Vector) -> Vector:
        below, above = (self.log_probabilities(items, abilities + h) for h in (-_STEP, _STEP))
        slope = (above - below) / (2 * _STEP)
        return (np.exp((above + below) / 2) * slope**2).sum(axis=-2)

    def extra_slots(self, n_categories: Counts) -> NDArray[np.bool_]:
        """(item, slot): which extras each item has."""
        count = self.n_extras(n_categories)
        return np.arange(count.max()) < count[:, None]

    def extra_index(self, n_categories: Counts) -> Counts:
        """(item, slot): each extra's position among the distinct ones, or -1."""
        slots = self.extra_slots(n_categories)
        counted = (
            slots.cumsum(axis=1) if self.shares_extras else slots.cumsum().reshape(slots.shape)
        )
        return np.where(slots, counted - 1, -1)


def linear_predictor(items: Items, abilities: Vector) -> Vector:
    return items["a"][..., None] * (abilities - items["b"][..., None])


def draw_scores(probabilities: Vector, uniform: Vector) -> NDArray[np.int8]:
    """From (..., category, person) chances and (..., person) uniform numbers."""
    at_least = np.cumsum(probabilities[..., :0:-1, :], axis=-2)
    return (uniform[..., None, :] < at_least).sum(axis=-2, dtype=np.int8)
